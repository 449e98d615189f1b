"""`grade`: marking a forward and a backward pass that were worked by hand."""

from collections.abc import Mapping
from functools import cached_property
from math import isfinite, nan
from typing import Any

from autograd.answers import TOLERANCE, Answer, check_tolerance, is_blank, is_right, parse_answer
from autograd.grading.marks import Mark, Marking, Verdict, asked
from autograd.grading.slips import Slip, matching_slips
from autograd.grading.working import Kind, Question, Working, dust, true_number
from autograd.text import number
from autograd.value import Value
from autograd.walking.recording import Recording

_MOST_LINES = 4  # of the right working, in one hint


def grade(
    result: Value,
    answers: Mapping[Any, Any],
    *,
    values: Mapping[Any, Any] | None = None,
    tolerance: float = TOLERANCE,
    level: str = "op",
) -> Marking:
    """Mark a student's ∂result/∂node, given for any nodes, by Value or by name, in any order.

    `values` is their forward pass. An answer within `tolerance` of the true value is right.
    `level` is that of their worksheet, whose terms the hints use.
    """
    sheet, tolerance = Recording(result, level=level), check_tolerance(tolerance)
    typed = _read(sheet, "value", {} if values is None else values)
    typed |= _read(sheet, "gradient", answers)
    if not typed:
        raise ValueError("there are no answers to mark")
    marks = _Marker(sheet, typed, tolerance).mark_all()
    return Marking([marks[question] for question in typed], sheet)


def _read(sheet: Recording, kind: Kind, answers: Mapping[Any, Any]) -> dict[Question, Answer]:
    if not hasattr(answers, "items"):  # a row of a DataFrame will do
        raise TypeError('answers and values are dicts, as in grade(L, {w: "-0.0027", "z": 0.05})')
    found: dict[Question, Answer] = {}
    for key, typed in answers.items():
        question = kind, sheet.find(key)
        name = sheet.name(question[1])
        if kind == "value" and isinstance(key, str) and "/" in key and key.strip() != name:
            raise ValueError(
                f"{key} is a gradient, so it belongs among the answers, not the values"
            )
        if question in found:
            raise ValueError(f"{asked(sheet, question)} is answered twice")
        try:
            found[question] = Answer(nan, "") if is_blank(typed) else parse_answer(typed)
        except (TypeError, ValueError) as error:
            what = "answer" if kind == "gradient" else kind
            raise type(error)(f"the {what} for {name}: {error}") from None
    return found


class _Marker:
    """Verdicts come from the graph of single operations, so they are alike at either level."""

    def __init__(self, sheet: Recording, typed: dict[Question, Answer], tolerance: float) -> None:
        self.sheet, self.typed, self.tolerance = sheet, typed, tolerance
        self.graph = sheet if sheet.level == "op" else sheet.at("op")
        self.written = {q: answer.value for q, answer in typed.items() if answer.text}
        self.dust = dust(sheet, list(typed))
        self.blamed: dict[Value, Value] = {}  # the wrong gradient that flows into a node's own

    @cached_property
    def workings(self) -> list[Working]:
        return self._both_ways(self.written)

    @cached_property
    def workings_without_zeros(self) -> list[Working]:
        return self._both_ways({q: x for q, x in self.written.items() if x})

    def _both_ways(self, written: dict[Question, float]) -> list[Working]:
        habits = (True, False) if any(kind == "value" for kind, _ in written) else (True,)
        return [Working(self.graph, written, reuse) for reuse in habits]

    @cached_property
    def workings_on_sheet(self) -> list[Working]:
        return [] if self.sheet is self.graph else [Working(self.sheet, self.written)]

    def mark_all(self) -> dict[Question, Mark]:
        marks = {q: self._mark(q) for q in self.typed if q[0] == "value"}
        for node in reversed(self.graph.nodes):
            for step in self.graph.arrivals[node] if self.blamed else ():
                if step.node in self.blamed and self.workings[0].locals[step.index]:
                    self.blamed.setdefault(node, self.blamed[step.node])
            if ("gradient", node) in self.typed:
                mark = marks["gradient", node] = self._mark(("gradient", node))
                if mark.verdict == "wrong":
                    self.blamed[node] = node
                elif mark.verdict == "right":
                    self.blamed.pop(node, None)
        return marks

    def _mark(self, question: Question) -> Mark:
        kind, node = question
        true = 0.0 if question in self.dust else true_number(self.sheet, question)
        verdict, hint = self._judge(question, true)
        return Mark(node, self.sheet.name(node), self.typed[question], true, verdict, hint, kind)

    def _judge(self, question: Question, true: float) -> tuple[Verdict, str]:
        if question not in self.written:
            return "blank", "\n  ".join(
                ["There is no answer.", *self._right_working(question, true)]
            )
        answer = self.written[question]
        if is_right(answer, true, self.tolerance) or abs(answer) <= self.dust.get(question, -1):
            return "right", f"It is within {100 * self.tolerance:g}% of the true value."
        # Or else one wrong 0 would earn credit for a whole sheet of zeros.
        workings = self.workings if answer else self.workings_without_zeros
        follows = (working.follows[question] for working in workings)
        if any(isfinite(x) and is_right(answer, x, self.tolerance) for x in follows):
            source = self.blamed.get(question[1]) if question[0] == "gradient" else None
            cause = (
                "your earlier answers"
                if source is None
                else f"the wrong {self.sheet.partial(source)}"
            )
            return "carried", f"It follows from {cause}; the true value is {number(true)}."
        workings = [self.workings[0], *self.workings_on_sheet]
        slips = matching_slips(question, answer, workings, self.sheet, self.written)
        sound = is_right(workings[0].follows[question], true, self.tolerance)
        openings = "You get" if sound else "From your earlier answers you get", "You also get"
        cause = " ".join(f"{x} {slip.in_words(self.sheet)}" for x, slip in zip(openings, slips))
        lines = self._right_working(question, true, *slips[:1])
        return "wrong", "\n  ".join([cause or self._without_slip(question, answer, true), *lines])

    def _without_slip(self, question: Question, answer: float, true: float) -> str:
        if question[0] == "gradient" and question[1] is self.sheet.root:
            return "The backward pass starts from 1."
        if not answer:
            return "It is not 0. However small a number is, write its significant digits."
        if not true:
            return "The true value is 0."
        if (answer > 0) != (true > 0):
            return "None of the usual slips gives this number, and its sign is wrong."
        off = 100 * abs(answer / true - 1)
        distance = f" It is {number(off, 3)}% off." if off < 25 else ""
        return f"None of the usual slips gives this number.{distance}"

    def _right_working(
        self, question: Question, true: float, slip: Slip | None = None
    ) -> list[str]:
        """The edges into the node, after the one with the slip if that lies further up."""
        sheet, (kind, node) = self.sheet, question
        result = f"{asked(sheet, question)} = {number(true)}"
        if kind == "value" and node.op:
            working = f"{sheet.formula(node)} = {sheet.worked_formula(node)}"
            return [f"{sheet.name(node)} = {working} = {number(true)}"]
        if kind == "value":
            return [result]
        steps = sheet.arrivals[node]
        shown = steps[:_MOST_LINES]
        if slip and slip.step and slip.step.input is not node:
            made = slip.step.node
            further = sheet.arrivals.get(slip.step.input, [])
            shown[:0] = [step for step in further if made in sheet.folded(step.node)][:1]
        lines = [step.lines()[0] for step in shown]
        if len(steps) > _MOST_LINES:
            lines.append(f"… and {len(steps) - _MOST_LINES} more")
        return lines if len(steps) == 1 else [*lines, result]
