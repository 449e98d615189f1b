"""`grade`: marking gradients that were worked by hand."""

from __future__ import annotations

from collections.abc import Mapping
from math import isfinite
from typing import Any

from autograd.answers import Answer, parse_answer
from autograd.grading.handwork import Handwork, clean_sum
from autograd.grading.marks import Mark, Marking, Verdict
from autograd.grading.slips import Slip, slips
from autograd.text import number
from autograd.value import Value
from autograd.walking.recording import Recording

_UNSEEN_DRIFT = 0.05  # how far rounding that is not written down may move an answer
_SEEN_DRIFT = 0.25  # and how far that of the student's own earlier answers may


def grade(result: Value, answers: Mapping[Any, Any]) -> Marking:
    """Mark a student's ∂result/∂node, given for any nodes, by Value or by name, in any order."""
    recording = Recording(result)
    if not isinstance(answers, Mapping):
        raise TypeError('the answers are a dict, as in grade(L, {w: "-0.0027", "z": 0.05})')
    if not answers:
        raise ValueError("there are no answers to mark")
    parsed: dict[Value, Answer] = {}
    for key, typed in answers.items():
        node = recording.find(key)
        if node in parsed:
            raise ValueError(f"{recording.name(node)} is answered twice, by name and by Value")
        try:
            parsed[node] = parse_answer(typed)
        except (TypeError, ValueError) as error:
            raise type(error)(f"the answer for {recording.name(node)}: {error}") from None
    marks = _Marker(recording, parsed).mark_all()
    return Marking([marks[node] for node in parsed], recording)


class _Marker:
    """Goes down the backward pass beside the student.

    A student carries on either from an answer as written, or from the digits left in the
    calculator. `written` follows the first habit, and `meant` the second.
    """

    def __init__(self, recording: Recording, answers: dict[Value, Answer]) -> None:
        self.recording, self.answers = recording, answers
        self.truth = Handwork(recording, {})
        values = {node: answer.value for node, answer in answers.items()}
        self.hand = Handwork(recording, values)
        self.written = self.hand.expected | values
        self.meant: dict[Value, float] = {}
        self.doubt: dict[Value, float] = {}  # in `meant`, from digits that we could not infer
        self.source: dict[Value, Value | None] = {}  # the wrong answer that a node inherits
        self.coarsest: Answer | None = None  # the most heavily rounded answer accepted so far
        self.truncates = any(
            answer.fits(x) and not answer.rounds(x)
            for node, answer in answers.items()
            for x in (self.truth.expected[node], self.hand.expected[node])
        )

    def mark_all(self) -> dict[Value, Mark]:
        marks = {}
        for node in reversed(self.recording.nodes):
            steps = [s for s in self.recording.arrivals[node] if s.local and isfinite(s.local)]
            terms = [self.meant[s.node] * s.local for s in steps]
            self.meant[node] = 1.0 if node is self.recording.root else clean_sum(terms)
            self.doubt[node] = sum(self.doubt[s.node] * abs(s.local) for s in steps)
            sources = (self.source[s.node] for s in steps)
            self.source[node] = next((x for x in sources if x is not None), None)
            if answer := self.answers.get(node):
                name, correct = self.recording.name(node), self.truth.expected[node]
                marks[node] = Mark(node, name, answer, correct, *self._judge(node, answer))
        return marks

    def _judge(self, node: Value, answer: Answer) -> tuple[Verdict, str]:
        correct, source = self.truth.expected[node], self.source[node]
        shown = number(correct)
        if answer.fits(correct) or (answer.value == 0 and self._is_dust(node)):
            self._accept(node, answer)
            return "right", "It matches, to the digits written."
        meant, doubt = self.meant[node], self.doubt[node]
        follows = answer.fits(self.hand.expected[node])
        inherits = source is not None and answer.fits_between(meant - doubt, meant + doubt)
        slip = None if follows or inherits else self._likeliest_slip(node, answer)
        # Rounding that we cannot see is no excuse for a number that a slip clearly gives.
        excusable = not (slip and answer.rounds(slip.gives) and _distinct(slip, answer, meant))
        follows = follows or (excusable and self._by_rounding(node, answer, self.hand))
        if source is not None and (follows or inherits):
            cause = self.recording.partial(source)
            return "carried", f"It follows from the wrong {cause}; the true value is {shown}."
        if follows and abs(answer.value - correct) > _SEEN_DRIFT * abs(correct):
            return "carried", f"It follows, but earlier rounding took it far from {shown}."
        if follows or (excusable and self._by_rounding(node, answer, self.truth)):
            self._accept(node, answer)
            return "right", f"It follows from rounded working; without rounding it is {shown}."
        hint = "\n  ".join([self._cause(node, answer, slip), *self._right_steps(node, slip)])
        self._reject(node, answer, slip)
        return "wrong", hint

    def _is_dust(self, node: Value) -> bool:
        """Whether the gradient is 0 on paper, and only floating point says otherwise."""
        tiny = abs(self.truth.expected[node]) < 1e-12
        return tiny and 0 in self.truth.outcomes(node, 15, 400, truncating=False)

    def _accept(self, node: Value, answer: Answer) -> None:
        correct = self.truth.expected[node]
        self.meant[node], self.doubt[node], self.source[node] = correct, 0.0, None
        rounded = answer.unit and abs(answer.value - correct) > 1e-9 * abs(correct)
        if rounded and (self.coarsest is None or answer.digits < self.coarsest.digits):
            self.coarsest = answer

    def _reject(self, node: Value, answer: Answer, slip: Slip | None) -> None:
        self.meant[node], self.source[node] = slip.gives if slip else answer.value, node
        self.doubt[node] = answer.unit / 2 if not slip and answer.digits > 1 else 0.0

    def _by_rounding(self, node: Value, answer: Answer, work: Handwork) -> bool:
        """Whether the working gives this, rounded no more coarsely than the student's answers."""
        expected = work.expected[node]
        if not answer.unit:  # a fraction or 0 claims to be exact
            return False
        # A lone short answer says little about the working behind it, so assume three digits.
        digits = max(answer.digits, 2 if len(self.answers) > 1 else 3)
        places = answer.places + digits - answer.digits
        if self.coarsest and self.coarsest.digits < digits:
            digits, places = max(self.coarsest.digits, 2), self.coarsest.places
        outcomes = work.outcomes(node, min(digits, 17), places, self.truncates)
        near = [x for x in outcomes if abs(x - expected) <= _UNSEEN_DRIFT * abs(expected)]
        return bool(near) and answer.fits_between(min(near), max(near))

    def _cause(self, node: Value, answer: Answer, slip: Slip | None) -> str:
        meant = self.meant[node]
        if slip:
            return slip.hint
        if answer.value == 0 and abs(meant) < 0.1:
            return "It is small, but not 0: write at least one significant digit."
        close = abs(answer.value - meant) <= _UNSEEN_DRIFT * abs(meant)
        advice = " It is close: keep more digits in the working." if close else ""
        return f"None of the usual slips gives this number.{advice}"

    def _likeliest_slip(self, node: Value, answer: Answer) -> Slip | None:
        """The first that rounds to the answer; failing that, the first that comes close."""
        if node is self.recording.root:
            return Slip(answer.value, "The backward pass starts from 1.")
        habits = ((self.meant[node], self.meant), (self.hand.expected[node], self.written))
        suspects = [s for h in habits for s in slips(self.recording, node, *h, self.answers)]
        rounded = (s for s in suspects if answer.rounds(s.gives))
        close = (s for s in suspects if answer.fits_between(*_around(s.gives)))
        return next(rounded, None) or next(close, None)

    def _right_steps(self, node: Value, slip: Slip | None) -> list[str]:
        """The edges into the node, after the one with the slip if that lies further up."""
        steps = self.recording.arrivals[node]
        earlier = [slip.step] if slip and slip.step and slip.step not in steps[:4] else []
        lines = [step.lines()[0] for step in (*earlier, *steps[:4])]
        if len(steps) > 4:
            lines.append(f"… and {len(steps) - 4} more")
        if len(steps) != 1:
            lines.append(f"{self.recording.partial(node)} = {number(self.truth.expected[node])}")
        return lines


def _distinct(slip: Slip, answer: Answer, expected: float) -> bool:
    """Whether the answer has the digits to tell the slip from the effects of rounding."""
    return answer.digits >= (3 if abs(slip.gives - expected) > abs(expected) / 100 else 4)


def _around(x: float) -> tuple[float, float]:
    """A slip is made with rounded numbers too."""
    return x - abs(x) / 200, x + abs(x) / 200
