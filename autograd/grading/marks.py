"""What `grade` found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from autograd.answers import Answer
from autograd.grading.working import Kind, Question
from autograd.support.reports import Readable
from autograd.text import Table, number, printable
from autograd.value import Value
from autograd.walking.recording import Recording

Verdict: TypeAlias = Literal["right", "carried", "wrong", "blank"]
_MOST_HINTS = 30


def asked(recording: Recording, question: Question) -> str:
    """`z` or `∂L/∂z`."""
    kind, node = question
    return recording.name(node) if kind == "value" else recording.partial(node)


@dataclass(frozen=True, repr=False)
class Mark:
    """One answer. "carried" means a right step from an earlier answer that was off."""

    node: Value
    name: str
    answer: Answer
    correct: float
    verdict: Verdict
    hint: str
    kind: Kind

    def __repr__(self) -> str:
        name = self.name if self.kind == "gradient" else f"the value of {self.name}"
        verdict = f"{self.answer.text} is {self.verdict}" if self.answer.text else self.verdict
        return printable(f"{name}: {verdict}. {self.hint}")


@dataclass(frozen=True, repr=False)
class Marking(Readable):
    """`marks` follow the order of the values, then the answers. It is true if all are right."""

    marks: list[Mark]
    recording: Recording = field(compare=False)

    @property
    def ok(self) -> bool:
        return all(mark.verdict == "right" for mark in self.marks)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def first_wrong(self) -> Mark | None:
        """The wrong answer that the forward and then the backward pass meets first."""
        return next((mark for mark in self._in_turn() if mark.verdict == "wrong"), None)

    def _in_turn(self) -> list[Mark]:
        marks = sorted(self.marks, key=lambda mark: mark.node.serial)
        gradients = [mark for mark in reversed(marks) if mark.kind == "gradient"]
        return [mark for mark in marks if mark.kind == "value"] + gradients

    def parts(self) -> list[str]:
        marks, first, recording = self._in_turn(), self.first_wrong, self.recording
        rows, hints = [], []
        for mark in marks:
            what = asked(recording, (mark.kind, mark.node))
            rows.append((what, mark.answer.text, number(mark.correct), mark.verdict))
            if mark.verdict in ("wrong", "carried"):
                hints.append(
                    f"{what}{' is the first wrong step.' if mark is first else ':'} {mark.hint}"
                )
        heading = "gradient" if marks[0].kind == "gradient" else "quantity"
        table = Table.of((heading, "answer", "correct", "verdict"), rows, right=(1, 2))
        if len(hints) > _MOST_HINTS:
            hints[_MOST_HINTS:] = ["The other hints are in .marks."]
        counts = Counter(mark.verdict for mark in marks)
        tally = [f"{counts[verdict]} {verdict}" for verdict in get_args(Verdict) if counts[verdict]]
        meanings = {
            f"{m.name} = {recording.formula(m.node) or number(recording.data[m.node])}": None
            for m in marks[:_MOST_HINTS]
            if recording.is_anonymous(m.node)
        }
        key = [f"Here {'; '.join(meanings)}."] if meanings else []
        return [table, *key, *hints, f"{', '.join(tally)}."]
