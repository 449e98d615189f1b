"""Computing a node again after a nudge. A long sum is not added up again for one term's sake.

Only the operations' values are used, never their derivative rules, which are what is on trial.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

from autograd import ops
from autograd.value import Value

_LONG_LIST, _LONG_CHAIN = 90, 16  # anything shorter is as quickly computed again
_SUMS, _REGROUPABLE = (ops.total, ops.mean, ops.dot), (ops.maximum, ops.minimum, ops.logsumexp)


class Again:
    """A node, to be computed again. Put new numbers into a `blank()` by position, then `finish`."""

    def __init__(self, node: Value) -> None:
        assert node.op is not None
        self.node, self._op, self._operands = node, node.op, node.operands
        *self.numbers, self._y = node.numbers

    @staticmethod
    def of(node: Value) -> "Again":
        long = node.op in (*_SUMS, *_REGROUPABLE) and len(node.operands) > _LONG_LIST
        return _LongList(node) if long else Again(node)

    def blank(self) -> Any:
        return self.numbers.copy()

    def finish(self, changed: Any) -> float:
        return self._op.evaluate(changed, self._operands)


class _LongList(Again):
    """The result moves as the operation on the changed operands alone does."""

    def blank(self) -> Any:
        return {}

    def finish(self, changed: dict[int, float]) -> float:
        op, numbers = self._op, self.numbers
        if 8 * len(changed) > len(numbers):
            return super().finish([*map(changed.get, range(len(numbers)), numbers)])
        kept, rest = list(changed), []
        if op is ops.dot:  # each changed weight or input, with its partner
            weights, inputs, bias = ops.split_dot(range(len(numbers)))
            pairs = {position % len(weights) for position in changed if position != bias}
            kept = [*[weights[i] for i in pairs], *[inputs[i] for i in pairs], bias]
        elif op in _REGROUPABLE:  # max(a, b, c, d) is max(max(a, b), c, d)
            first, last = min(changed), max(changed)
            before, after = self._running
            kept = list(range(first, last + 1))
            rest = before[max(first - 1, 0) : first] + after[last + 1 : last + 2]
        old = op.value([numbers[i] for i in kept] + rest)
        new = super().finish([changed.get(i, numbers[i]) for i in kept] + rest)
        return self._y + float(new - old) * (len(kept) / len(numbers) if op is ops.mean else 1)

    @cached_property
    def _running(self) -> tuple[list[float], list[float]]:
        """The operation on the operands up to each position, and on those from it onwards."""
        before, after = (
            list(accumulate(numbers, lambda a, b: self._op.value((a, b))))
            for numbers in (self.numbers, self.numbers[::-1])
        )
        return before, after[::-1]


class Chain(Again):
    """A run of + and −, as Python's `sum` makes. A change in a term goes straight to its end."""

    def __init__(self, end: Value) -> None:
        super().__init__(end)
        self.terms: list[tuple[Value, float, float]] = []  # with its number, and its sign

    def blank(self) -> Any:
        return {}

    def finish(self, changed: dict[int, float]) -> float:
        terms = self.terms
        return self._y + sum([terms[i][2] * (new - terms[i][1]) for i, new in changed.items()])


def chains(nodes: Sequence[Value]) -> dict[Value, Chain]:
    """The long chain that each + or − belongs to, if any. Its partial sums count as terms too."""
    uses = Counter(x for node in nodes for x in node.inputs)
    places: dict[Value, tuple[Chain, float]] = {}
    for node in reversed(nodes):
        if node.op is ops.add or node.op is ops.sub:
            chain, sign = places[node] = places.get(node) or (Chain(node), 1.0)
            for position, x in node.edges:
                own = node.op.value(0.0, sign) if position else node.op.value(sign, 0.0)
                chain.terms.append((x, node.numbers[position], own))
                if x.op in (ops.add, ops.sub) and uses[x] == 1:
                    places[x] = chain, own
    return {node: chain for node, (chain, _) in places.items() if len(chain.terms) > _LONG_CHAIN}
