"""The steps of a pass over a graph. Walks, pictures, pages and marking all read them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from copy import copy
from functools import cached_property
from math import isfinite, nan

from autograd.errors import DomainError, StaleGraphError
from autograd.passes.flow import Flow, between, flow, local_derivatives
from autograd.value import Value
from autograd.walking.folding import slopes_across
from autograd.walking.graph import Graph, Nodes
from autograd.walking.notation import Term, Writer, number_term
from autograd.walking.steps import Step


class Recording(Graph):
    """A graph with the numbers it was recorded with, and its backward or forward-mode pass.

    It changes no `.grad` and no `.data`. The pass is made when first asked for, so the values
    of a graph with no finite gradient can still be shown.
    """

    def __init__(
        self,
        root: Value,
        digits: int = 4,
        level: str = "op",
        *,
        keep: Nodes = (),
        boxes: Nodes | None = None,
        forward_from: Value | str | None = None,
    ) -> None:
        super().__init__(root, digits)
        if forward_from is not None:
            self.seed, self.forward = self.locate(forward_from), True
        self.choose_boxes(level, keep, boxes)
        self.data = self._recorded_numbers()

    def at(self, level: str, *, keep: Nodes = (), boxes: Nodes | None = None) -> Recording:
        """The same graph, names and pass at another level."""
        other = copy(self)
        other.choose_boxes(level, keep, boxes)
        for of_this_level in ("flow", "_steps"):
            vars(other).pop(of_this_level, None)
        return other

    def _recorded_numbers(self) -> dict[Value, float]:
        data = {self.root: self.root.data} if self.root.op is None else {}
        for node in self.operations:
            if node.op is not None:
                numbers = node.numbers
                data[node] = numbers[-1]
                for position, x in node.edges:
                    if data.setdefault(x, used := numbers[position]) != used:
                        raise StaleGraphError(
                            f"this graph is stale: it uses {self.name(x)} both as {data[x]} and, "
                            f"after a change to its .data, as {used}. Compute the result again"
                        )
        return data

    def worked_formula(
        self, node: Value, in_full: bool = False, show: Callable[[Value], Term] | None = None
    ) -> str:
        """How the node is made, in numbers; empty for a leaf. `show` may write each input."""
        writer = Writer(show or self._number_term, self.digits, in_numbers=True)
        return self._written(node, writer, in_full)

    def _number_term(self, node: Value) -> Term:
        return number_term(self.data[node], self.digits)

    @cached_property
    def _account(self) -> Flow:
        """The pass over every operation."""
        return _forward(self.operations, self.seed) if self.forward else flow(self.operations)

    @cached_property
    def flow(self) -> Flow:
        """The account at this level. `slopes[node][position]` belongs to one of `edges(node)`."""
        if self.level == "op":
            return self._account
        grads, slopes = self._account
        across = {}
        for node, fold in self._folds.items():
            reached = slopes_across(fold, slopes)
            across[node] = [reached.get(x, 0.0) for x in fold.inputs]
        return Flow({node: grads[node] for node in self.nodes if node in grads}, dict(across))

    def slope(self, node: Value, position: int) -> float:
        """The local derivative along one edge."""
        return self.flow.slopes[node][position]

    def grad(self, node: Value) -> float:
        """The node's finished derivative."""
        return self._account.grads.get(node, 0.0)

    @property
    def arrivals(self) -> dict[Value, list[Step]]:
        """For each box, the steps that add to its derivative, in order."""
        return self._steps[1]

    def arrived(self, node: Value, taken: int) -> int:
        """How many of the node's arrivals are among the first `taken` steps."""
        return bisect_left(self.arrivals[node], taken, key=lambda step: step.index)

    @property
    def steps(self) -> list[Step]:
        """One step for each edge: newest consumer first, or oldest in forward mode, and then
        its inputs from left to right."""
        return self._steps[0]

    @cached_property
    def _steps(self) -> tuple[list[Step], dict[Value, list[Step]]]:
        (grads, slopes), forward = self.flow, self.forward
        steps: list[Step] = []
        arrivals: dict[Value, list[Step]] = {node: [] for node in self.nodes}
        for node in self.nodes if forward else reversed(self.nodes):
            if forward and node is self.seed:  # it is given, however it was made
                continue
            for position, x in self.edges(node):
                source, earlier = (x, arrivals[node]) if forward else (node, arrivals[x])
                upstream, local = grads.get(source, 0.0), slopes[node][position]
                cut = source not in grads
                amount = upstream * local + 0.0  # + 0.0 turns −0 into 0
                if not isfinite(amount):
                    amount = self._without_number(node, x, local, cut)
                total = earlier[-1].total + amount if earlier else amount
                edge = (node, position, x, upstream, local, amount, total, cut)
                steps.append(Step(self, len(steps), earlier, len(earlier), *edge))
                earlier.append(steps[-1])
        for node, sum_ in arrivals.items():
            if sum_:  # folding regroups the arithmetic, which must not move the last digit
                sum_[-1].total = grads.get(node, 0.0)
        return steps, arrivals

    def _without_number(self, node: Value, x: Value, local: float, cut: bool) -> float:
        """The contribution of an edge on which upstream × local is undefined."""
        if self.forward and not cut and not isfinite(self.grad(node)):
            return nan  # a flat region cuts it off later
        if cut or (self.forward and not local):
            return 0.0
        raise DomainError(
            f"the derivative across {self.name(node)} = {self.formula(node)} overflows for "
            f'{self.name(x)}; level="op" takes it in smaller steps'
        )


def _forward(nodes: list[Value], seed: Value) -> Flow:
    """Forward mode: along every edge, ∂node/∂seed += ∂input/∂seed × local derivative.

    Oldest first, so a node's inputs are finished before it is begun. A derivative that is
    undefined is carried along as nan, for a flat region may yet cut it off from the result.
    """
    flow(between([seed], nodes))  # raises where reverse mode would, naming the operation
    derivatives, slopes = {seed: 1.0}, {}
    for node in nodes:
        if node.op is not None:
            slopes[node] = local_derivatives(node)
            for x, local in zip(node.operands, slopes[node]):
                if x in derivatives and (local or not node.op.flat):
                    derivatives[node] = derivatives.get(node, 0.0) + derivatives[x] * local
    if not isfinite(derivatives.get(nodes[-1], 0.0)):
        raise DomainError("the derivative overflows on its way forward; reverse mode can find it")
    return Flow(derivatives, slopes)
