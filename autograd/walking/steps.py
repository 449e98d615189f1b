"""One edge of a backward pass, and how it is written on the board."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from autograd.text import factor, number, printable
from autograd.value import Value
from autograd.walking.notation import PRODUCT, local_formula

if TYPE_CHECKING:
    from autograd.walking.recording import Recording


@dataclass(slots=True, repr=False, eq=False)
class Step:
    """The edge from `input` into `node`, where it is operand number `position`.

    `contribution` is `upstream` × `local`, and `total` is the input's running sum with it added.
    Behind a flat region the contribution is 0 even if `local` is undefined, which is nan.
    """

    recording: Recording
    index: int
    node: Value
    position: int
    upstream: float
    local: float
    contribution: float
    total: float

    @property
    def input(self) -> Value:
        operand: Value = self.node.operands[self.position]
        return operand

    @property
    def final(self) -> bool:
        """Whether nothing more will be added to the input's gradient."""
        return self.recording.arrivals[self.input][-1] is self

    @property
    def cut(self) -> bool:
        """Whether a flat region nearer the result stops all gradient from reaching this edge."""
        return self.node not in self.recording.flow.grads

    @property
    def local_formula(self) -> str:
        """The local derivative in symbols, bracketed for use as a factor."""
        term = local_formula(self.node, self.position, self.recording.name, self.recording.digits)
        return term.within(PRODUCT, leading=False)

    @property
    def in_symbols(self) -> str:
        """`∂L/∂z += ∂L/∂ŷ · σ(z)(1 − σ(z))`"""
        partial = self.recording.partial
        return f"{partial(self.input)} += {partial(self.node)} · {self.local_formula}"

    @property
    def in_numbers(self) -> str:
        """`−0.2219 × 0.2421`"""
        digits = self.recording.digits
        return f"{number(self.upstream, digits)} × {factor(self.local, digits)}"

    @property
    def running_sum(self) -> str:
        """The sum building up, for an input that is used more than once; else empty."""
        arrivals, digits = self.recording.arrivals[self.input], self.recording.digits
        if len(arrivals) == 1:
            return ""
        before = self.recording.arrived(self.input, self.index)
        amount = number(self.total, digits)
        if before:
            earlier = number(arrivals[before - 1].total, digits)
            amount = f"{earlier} + {factor(self.contribution, digits)} = {amount}"
        state = ", complete" if self.final else " so far"
        count = f"{before + 1} of {len(arrivals)} contributions"
        return f"{self.recording.partial(self.input)} = {amount}{state} ({count})"

    def lines(self) -> list[str]:
        """The chain rule for this edge, then the running sum if there is one."""
        amount = number(self.contribution, self.recording.digits)
        note = " (a flat region cuts this path)" if self.cut else ""
        rule = f"{self.in_symbols} = {self.in_numbers} = {amount}{note}"
        return [rule, self.running_sum] if self.running_sum else [rule]

    def __repr__(self) -> str:
        return printable("\n    ".join(self.lines()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[Value, Value, int]:
        return self.recording.root, self.node, self.position
