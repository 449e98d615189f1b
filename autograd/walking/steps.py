"""One edge of a pass, and how it is written on the board."""

from __future__ import annotations

from dataclasses import dataclass

from autograd.text import factor, number, printable
from autograd.value import Value
from autograd.walking.graph import Graph
from autograd.walking.notation import PRODUCT


@dataclass(slots=True, repr=False, eq=False)
class Step:
    """The edge from `input` into `node`, which is number `position` of the node's.

    It carries the derivative `upstream` from `source` to `target`. `contribution` is `upstream` ×
    `local`, and `total` is the target's running sum with it added. A step is `cut` if no
    derivative reaches its source: then it contributes 0 even if `local` is undefined, or nan.
    """

    recording: Graph
    index: int
    arrivals: list[Step]  # all the steps that add to the same sum
    rank: int  # this one's place among them
    node: Value
    position: int
    input: Value
    upstream: float
    local: float
    contribution: float
    total: float
    cut: bool

    @property
    def source(self) -> Value:
        return self.input if self.recording.forward else self.node

    @property
    def target(self) -> Value:
        return self.node if self.recording.forward else self.input

    @property
    def final(self) -> bool:
        """Whether nothing more will be added to the target's derivative."""
        return self.arrivals[-1] is self

    @property
    def local_formula(self) -> str:
        """The local derivative in symbols, bracketed for use as a factor."""
        return self.recording.local_term(self.node, self.position).within(PRODUCT, leading=False)

    @property
    def in_symbols(self) -> str:
        """`∂L/∂z += ∂L/∂ŷ · σ(z)(1 − σ(z))`"""
        partial = self.recording.partial
        return f"{partial(self.target)} += {partial(self.source)} · {self.local_formula}"

    @property
    def in_numbers(self) -> str:
        """`−0.2219 × 0.2421`"""
        digits = self.recording.digits
        return f"{number(self.upstream, digits)} × {factor(self.local, digits)}"

    @property
    def running_sum(self) -> str:
        """The sum building up, for a target with more than one contribution; else empty."""
        if len(self.arrivals) == 1:
            return ""
        digits = self.recording.digits
        amount = number(self.total, digits)
        if self.rank:
            earlier = number(self.arrivals[self.rank - 1].total, digits)
            amount = f"{earlier} + {factor(self.contribution, digits)} = {amount}"
        state = ", complete" if self.final else " so far"
        count = f"{self.rank + 1} of {len(self.arrivals)} contributions"
        return f"{self.recording.partial(self.target)} = {amount}{state} ({count})"

    def lines(self) -> list[str]:
        """The chain rule for this edge, then the running sum if there is one."""
        amount = number(self.contribution, self.recording.digits)
        blocked = self.cut and not self.recording.forward
        note = " (a flat region cuts this path)" if blocked else ""
        rule = f"{self.in_symbols} = {self.in_numbers} = {amount}{note}"
        return [rule, self.running_sum] if self.running_sum else [rule]

    def __repr__(self) -> str:
        return printable("\n    ".join(self.lines()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        graph = self.recording
        return graph.root, graph.seed, graph.level, self.node, self.position
