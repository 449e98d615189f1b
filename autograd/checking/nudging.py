"""A recorded graph under small changes: its result, its rounding noise and its rules."""

from collections.abc import Container
from functools import cache, cached_property
from heapq import heappop, heappush
from math import inf, isfinite
from typing import Any, NamedTuple

from autograd import ops
from autograd.checking.differences import ROUNDING, Estimate, Probe, Slopes
from autograd.checking.long_sums import Again, Chain, chains
from autograd.value import Value
from autograd.walking.recording import Recording

Edge = tuple[Value, int]  # a consumer, and a position among its operands
_WORK, _WORK_PER_EDGE = 300_000, 20  # operations computed again; one edge alone costs about 20


class Trouble(NamedTuple):
    """The first edge of each kind that a change in some node reaches."""

    fault: Edge | None = None  # its rule is not its slope
    kink: Edge | None = None
    detach: Edge | None = None


def is_compiled(node: Value) -> bool:
    """Whether this is a call of a `@compile` function, which hides a whole graph."""
    return node.op is not None and node.op.variadic and node.op is not ops.TABLE.get(node.op.name)


class Nudger:
    """Works on the recorded numbers alone, so it writes to no Value."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._troubles: dict[Value, Trouble] = {}
        self._again = cache(Again.of)
        self._rounding = cache(self._rounding_in)
        self.measured = cache(self._measure)
        self.chained = cache(self._chain)
        self._work_left = _WORK + _WORK_PER_EDGE * sum(len(x.operands) for x in recording.nodes)

    @property
    def spent(self) -> bool:
        """Whether `result` has cost more than `chained` will. Its work can grow as the square."""
        return self._work_left < 0

    def _rounding_in(self, node: Value) -> float:
        """The error that one operation may add. A long sum rounds at every term."""
        size = abs(self.recording.data[node])
        if node.op and node.op.variadic:
            slopes = self.recording.flow.slopes[node]
            size += sum(abs(x * slope) for x, slope in zip(node.numbers, slopes))
        return ROUNDING * size

    def _noise(self, skipped: Container[Value]) -> float:
        grads = self.recording.flow.grads
        return sum(abs(grads[x]) * self._rounding_in(x) for x in grads if x not in skipped)

    @cached_property
    def whole_noise(self) -> float:
        """How far rounding may move the result when every operation is computed again."""
        return self._noise(())

    @cached_property
    def noise(self) -> float:
        """The same for `result`, which passes over the partial sums of a long chain."""
        return self._noise({node for node, chain in self._chains.items() if node is not chain.node})

    @cached_property
    def _chains(self) -> dict[Value, Chain]:
        return chains(self.recording.nodes)

    @cached_property
    def _uses(self) -> dict[Value, list[Edge]]:
        uses: dict[Value, list[Edge]] = {node: [] for node in self.recording.nodes}
        for node in self.recording.nodes:
            for position, x in node.edges:
                if position or node.op is not ops.take:  # an index cannot be nudged
                    uses[x].append((node, position))
        return uses

    @cached_property
    def _routes(self) -> dict[Value, list[tuple[Again, int]]]:
        """As `_uses`, but with each long chain as one node."""
        chained = self._chains
        routes = {
            x: [(self._again(node), position) for node, position in uses if node not in chained]
            for x, uses in self._uses.items()
        }
        for chain in dict.fromkeys(chained.values()):
            for position, (x, _, _) in enumerate(chain.terms):
                routes[x].append((chain, position))
        return routes

    def result(self, x: Value, number: float, hold_detached: bool = False) -> float:
        """The result if x were this number. Only nodes whose operands change are computed again."""
        root, data = self.recording.root, self.recording.data
        waiting: list[tuple[int, Again]] = []
        changes: dict[Again, Any] = {}
        while x is not root:
            if number != data.get(x, number) and not (hold_detached and x.op is ops.detach):
                for user, position in self._routes[x]:
                    if user not in changes:
                        changes[user] = user.blank()
                        heappush(waiting, (user.node.serial, user))
                    changes[user][position] = number
            if not waiting:
                return data[root]
            user = heappop(waiting)[1]
            self._work_left -= 1
            x, number = user.node, user.finish(changes.pop(user))
        return data[root] if hold_detached and root.op is ops.detach else number

    def _chain(self, hold_detached: bool) -> dict[Value, Estimate]:
        """The result's slope for every node: the chain rule on each operation's measured slope."""
        *others, root = self.recording.nodes
        found = {root: Estimate(1.0, 0.0, 0.0)}
        for x in reversed(others):
            slope = margin = 0.0
            for edge in self._uses[x]:
                above, op = found[edge[0]], edge[0].op
                held = op is ops.residue or (hold_detached and op is ops.detach)
                if held or not any(above) or not self._carries(edge):
                    continue
                local, kinked = self.measured(edge)
                if kinked or above.margin == inf:
                    margin = inf
                else:
                    margin += abs(above.slope) * local.margin + above.margin * abs(local.slope)
                slope += above.slope * local.slope
            found[x] = Estimate(slope, margin, 0.0)
        return found

    def trouble(self, x: Value) -> Trouble:
        """Check each operation that a change in x reaches on its own. Each is visited once."""
        troubles = self._troubles
        reached = [x] if x in self._uses and x not in troubles else []
        onward: dict[Value, list[Value]] = {}
        for operand in reached:
            if operand not in onward:
                onward[operand] = [edge[0] for edge in self._uses[operand] if self._carries(edge)]
                reached += [node for node in onward[operand] if node not in troubles]
        for operand in sorted(onward, key=lambda node: -node.serial):
            found = [
                *map(self._trouble_at, self._uses[operand]),
                *map(troubles.get, onward[operand]),
            ]
            troubles[operand] = Trouble(*[next(filter(None, kind), None) for kind in zip(*found)])
        return troubles.get(x, Trouble())

    def _carries(self, edge: Edge) -> bool:
        local = self.measured(edge)
        return bool(local.best.slope or local.sides or self.claimed(edge))

    def _trouble_at(self, edge: Edge) -> Trouble:
        node = edge[0]
        if node.op is ops.detach:
            return Trouble(detach=edge)
        if node.op is ops.residue:  # it is made of rounding error, which has no slope to measure
            return Trouble()
        local = self.measured(edge)
        disputed = self.recording.grad(node) and not local.allow(self.claimed(edge))
        if local.sides and is_compiled(node):
            disputed = False  # where several kinks meet, a right slope may lie outside both sides
        return Trouble(edge if disputed else None, edge if local.sides else None)

    def claimed(self, edge: Edge) -> float:
        """The local derivative that the operation's rule gives."""
        node, position = edge
        slope = self.recording.flow.slopes[node][position]
        return slope if isfinite(slope) else 0.0  # it lies behind a flat region, and is never used

    def _measure(self, edge: Edge) -> Slopes:
        """The same derivative by finite differences on that one operation."""
        node, position = edge
        again = self._again(node)

        def nudged(number: float) -> float:
            changed = again.blank()
            changed[position] = number
            return again.finish(changed)

        x, y = again.numbers[position], self.recording.data[node]
        return Probe(nudged, x, y, self._rounding(node)).slopes(self.claimed(edge))
