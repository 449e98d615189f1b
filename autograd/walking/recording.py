"""The one account of a backward pass. Walks, pictures, pages and marking all read it."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property

from autograd.errors import StaleGraphError
from autograd.passes.flow import Flow, flow
from autograd.text import check_digits
from autograd.value import Value
from autograd.walking.names import callers_variables, unique_names
from autograd.walking.notation import formula, worked_formula
from autograd.walking.steps import Step


class Recording:
    """A graph with the numbers it was recorded with, its names, and its backward pass.

    It changes no `.grad` and no `.data`. The pass is made when first asked for, so the forward
    half of a graph with no finite gradient can still be shown.
    """

    def __init__(self, root: Value, digits: int = 4) -> None:
        self.root = check_result(root)
        self.digits = check_digits(digits)
        self.nodes = root.graph()
        self._variables = callers_variables()
        self.data = self._recorded_numbers()

    def _recorded_numbers(self) -> dict[Value, float]:
        data = {self.root: self.root.data} if self.root.op is None else {}
        for node in self.nodes:
            if node.op is not None:
                data[node] = node.numbers[-1]
                for x, used in zip(node.operands, node.numbers):
                    if type(x) is not float and data.setdefault(x, used) != used:
                        raise StaleGraphError(
                            f"this graph is stale: it uses {self.name(x)} both as {data[x]} and, "
                            f"after a change to its .data, as {used}. Compute the result again"
                        )
        return data

    @cached_property
    def names(self) -> dict[Value, str]:
        return unique_names(self.nodes, self._variables)

    def name(self, node: Value) -> str:
        return self.names[node]

    def is_anonymous(self, node: Value) -> bool:
        return not node.label and node not in self._variables

    @cached_property
    def _by_name(self) -> dict[str, Value]:
        return {name: node for node, name in self.names.items()}

    def find(self, node: Value | str) -> Value:
        """The node itself or the one with that name, if it is in this graph."""
        if not isinstance(node, (Value, str)):
            raise TypeError(f"expected a Value or its name, not {type(node).__name__}")
        if isinstance(node, Value):
            if node not in self.data:
                what = node.label or callers_variables().get(node) or repr(node)
                raise ValueError(f"{self.name(self.root)} does not depend on {what}")
            return node
        if node not in self._by_name:  # it may be written as a gradient: ∂L/∂w or dL/dw
            node = re.sub(rf"^[∂d]{re.escape(self.name(self.root))}\s*/\s*[∂d]", "", node.strip())
        if node not in self._by_name:
            known = list(self._by_name)
            listed = ", ".join(known[:20]) + (", ..." if len(known) > 20 else "")
            raise ValueError(f"no node is called {node!r}; the names are {listed}")
        return self._by_name[node]

    def formula(self, node: Value) -> str:
        """How the node is made, in symbols; empty for a leaf."""
        return formula(node, self.name, self.digits) if node.op else ""

    def worked_formula(self, node: Value) -> str:
        """How the node is made, in numbers; empty for a leaf."""
        return worked_formula(node, self.digits) if node.op else ""

    def partial(self, node: Value) -> str:
        """`∂L/∂node`."""
        return f"∂{self.name(self.root)}/∂{self.name(node)}"

    @cached_property
    def flow(self) -> Flow:
        return flow(self.nodes)

    def grad(self, node: Value) -> float:
        """The node's finished gradient."""
        return self.flow.grads.get(node, 0.0)

    @cached_property
    def arrivals(self) -> dict[Value, list[Step]]:
        """For each node, the steps that add to its gradient, in order."""
        return self._steps[1]

    def arrived(self, node: Value, taken: int) -> int:
        """How many of the node's arrivals are among the first `taken` steps."""
        return bisect_left(self.arrivals[node], taken, key=lambda step: step.index)

    @property
    def steps(self) -> list[Step]:
        """One step for each edge: newest consumer first, then its inputs from left to right."""
        return self._steps[0]

    @cached_property
    def _steps(self) -> tuple[list[Step], dict[Value, list[Step]]]:
        grads, slopes = self.flow
        steps: list[Step] = []
        arrivals: dict[Value, list[Step]] = {node: [] for node in self.nodes}
        for node in reversed(self.nodes):
            if node.op is None:
                continue
            upstream, cut = grads.get(node, 0.0), node not in grads
            for position, (x, local) in enumerate(zip(node.operands, slopes[node])):
                if type(x) is not float:
                    earlier = arrivals[x]
                    amount = 0.0 if cut else upstream * local + 0.0  # + 0.0 turns −0 into 0
                    total = earlier[-1].total + amount if earlier else amount
                    step = Step(self, len(steps), node, position, upstream, local, amount, total)
                    steps.append(step)
                    earlier.append(step)
        return steps, arrivals


def check_result(root: object) -> Value:
    """The one Value to differentiate."""
    if isinstance(root, Value):
        return root
    advice = ": pick one, or add them with total()" if isinstance(root, (list, tuple)) else ""
    raise TypeError(f"expected one Value, such as a loss, not {type(root).__name__}{advice}")
