"""What `grade` found."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from autograd.answers import Answer
from autograd.support.reports import Readable
from autograd.text import Table, number, printable
from autograd.value import Value
from autograd.walking.recording import Recording

Verdict: TypeAlias = Literal["right", "carried", "wrong"]
_MOST_HINTS = 30


@dataclass(frozen=True, repr=False)
class Mark:
    """One answer. "carried" means a right step from an earlier answer that was off."""

    node: Value
    name: str
    answer: Answer
    correct: float
    verdict: Verdict
    hint: str

    def __repr__(self) -> str:
        return printable(f"{self.name}: {self.answer.text} is {self.verdict}. {self.hint}")


@dataclass(frozen=True, repr=False)
class Marking(Readable):
    """`marks` are in the order of the answers. It is true if all of them are right."""

    marks: list[Mark]
    recording: Recording = field(compare=False)

    @property
    def ok(self) -> bool:
        return all(mark.verdict == "right" for mark in self.marks)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def first_wrong(self) -> Mark | None:
        """The wrong answer that the backward pass meets first."""
        return next((mark for mark in self._backwards() if mark.verdict == "wrong"), None)

    def _backwards(self) -> list[Mark]:
        return sorted(self.marks, key=lambda mark: -mark.node.serial)

    def parts(self) -> list[str]:
        marks, partial, first = self._backwards(), self.recording.partial, self.first_wrong
        rows = [(partial(m.node), m.answer.text, number(m.correct), m.verdict) for m in marks]
        table = Table.of(("gradient", "answer", "correct", "verdict"), rows, right=(1, 2))
        hints = [
            f"{partial(m.node)}{' is the first wrong step.' if m is first else ':'} {m.hint}"
            for m in marks
            if m.verdict != "right"
        ]
        if len(hints) > _MOST_HINTS:
            hints[_MOST_HINTS:] = ["The other hints are in .marks."]
        counts = Counter(mark.verdict for mark in marks)
        tally = [f"{counts[v]} {v}" for v in ("right", "carried", "wrong") if counts[v]]
        # v1, v2, … depend on which variables are in scope, so say which nodes were marked.
        meanings = [
            f"{m.name} = {self.recording.formula(m.node) or number(self.recording.data[m.node])}"
            for m in marks[:_MOST_HINTS]
            if self.recording.is_anonymous(m.node)
        ]
        key = [f"Here {'; '.join(meanings)}."] if meanings else []
        return [table, *key, *hints, f"{', '.join(tally)}."]
