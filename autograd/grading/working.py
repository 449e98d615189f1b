"""The recorded steps with a student's numbers put in, and what is 0 on paper."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from math import nan
from random import Random
from typing import Any, Literal, TypeAlias

from autograd import ops
from autograd.op import UNDEFINED
from autograd.passes.flow import flow
from autograd.value import Value
from autograd.walking.expressions import Expression, Part, within
from autograd.walking.recording import Recording
from autograd.walking.steps import Step

Kind: TypeAlias = Literal["value", "gradient"]
Question: TypeAlias = tuple[Kind, Value]

_NUDGE = 1e-12  # well above the rounding of a float, and far below any tolerance
_MOST_DUST = 1e-9  # a larger change means that the nudge crossed a kink


class Working:
    """What each number comes to if the `written` ones before it are believed.

    `follows` holds those numbers, and `used` the ones that later steps go on from. `keep` is
    applied to each that is not written. In σ(z)(1 − σ(z)), a student may `reuse` their value of
    σ(z), or work it out again from z.
    """

    def __init__(
        self,
        recording: Recording,
        written: Mapping[Question, float],
        reuse: bool = True,
        keep: Callable[[float], float] | None = None,
    ) -> None:
        self.recording, self._written, self._keep = recording, written, keep or float
        self.follows: dict[Question, float] = {}
        self.used: dict[Question, float] = {}
        self._forward()
        self.locals = [step.local for step in recording.steps]
        if keep or any(kind == "value" for kind, _ in written):
            self._put_values_into_locals(reuse)
        self._backward()

    def _write(self, question: Question, number: float) -> None:
        self.follows[question] = number
        self.used[question] = self._written.get(question, self._keep(number))

    def _forward(self) -> None:
        for node in self.recording.operations:
            numbers = [
                self.used["value", x] if isinstance(x, Value) else self._keep(x)
                for x in node.operands
            ]
            number = _apply(node, numbers) if node.op else self.recording.data[node]
            if node.op is ops.dot:  # by hand, each product is written down first
                weights, inputs, bias = ops.split_dot(numbers)
                number = sum([self._keep(w * x) for w, x in zip(weights, inputs)], bias)
            self._write(("value", node), number)

    def _put_values_into_locals(self, reuse: bool) -> None:
        recording = self.recording
        known: dict[Part, float] = {node: self.used["value", node] for node in recording.nodes}
        if reuse:
            known |= {recording.definition(x): known[x] for x in recording.nodes if x.op}
        self.locals = [self._keep(local_at(step, known)) for step in recording.steps]

    def _backward(self) -> None:
        for node in reversed(self.recording.nodes):
            total = float(node is self.recording.root)
            for step in self.recording.arrivals[node]:
                total = self._keep(total + self._keep(self.contribution(step)))
            self._write(("gradient", node), total)

    def contribution(self, step: Step) -> float:
        upstream = self.used["gradient", step.node]
        return upstream and upstream * self.locals[step.index]  # 0 even if there is no slope


def local_at(step: Step, known: dict[Part, float]) -> float:
    """The step's printed derivative at these numbers. `known` gains the parts worked out."""
    whole = step.recording.local_derivative(step.node, step.position)
    for part in () if whole in known else within(whole):
        if part not in known:
            known[part] = _apply(
                part, [x if isinstance(x, float) else known[x] for x in part.parts]
            )
    return whole if isinstance(whole, float) else known[whole]


def _apply(node: Value | Expression, numbers: list[float]) -> float:
    """The node's operation on other numbers, or nan if they are outside its domain."""
    assert node.op is not None
    try:
        return node.op.evaluate(numbers, numbers)
    except (*UNDEFINED, IndexError):
        return nan


def true_number(recording: Recording, question: Question) -> float:
    kind, node = question
    return recording.data[node] if kind == "value" else recording.grad(node)


def dust(recording: Recording, questions: list[Question]) -> dict[Question, float]:
    """Those that are 0 on paper, like 0.1 + 0.2 − 0.3, with how far off a computer may be.

    They are the ones that move by more than their own size when every number's last digits do.
    """
    tiny = {q: x for q in questions if abs(x := true_number(recording, q)) < _MOST_DUST}
    moved: dict[Question, float] = {}
    random = Random(0)
    copies: dict[Any, Any] = {}
    with suppress(*UNDEFINED, IndexError):  # on the edge of a domain there is no room to move
        for node in recording.operations if tiny else ():
            operands = [copies[x] if isinstance(x, Value) else x for x in node.operands]
            copy = node.op(*operands) if node.op else Value(recording.data[node])
            copies[node] = copy * (1 + _NUDGE * random.uniform(-1, 1))
        grads = flow(copies[recording.root].graph()).grads if tiny else {}
        for (kind, node), true in tiny.items():
            nudged = copies[node].data if kind == "value" else grads.get(copies[node], 0.0)
            moved[kind, node] = abs(nudged - true)
    return {q: by for q, by in moved.items() if abs(tiny[q]) <= by < _MOST_DUST}
