"""A recorded graph under small changes: its result, its rounding noise and its rules."""

from collections.abc import Iterator
from functools import cached_property
from heapq import heappop, heappush
from math import isfinite

from autograd import ops
from autograd.checking.differences import ROUNDING, Probe, Slopes
from autograd.value import Value
from autograd.walking.recording import Recording

Edge = tuple[Value, int]  # a consumer, and a position among its operands


class Nudger:
    """Works on the recorded numbers alone, so it writes to no Value."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._local: dict[Edge, Slopes] = {}
        self.noise = sum(
            abs(upstream) * self._rounding(node) for node, upstream in recording.flow.grads.items()
        )

    def _rounding(self, node: Value) -> float:
        """The error that one operation may add. A long sum rounds at every term."""
        size = abs(self.recording.data[node])
        if node.op and node.op.variadic:
            slopes = self.recording.flow.slopes[node]
            size += sum(abs(x * slope) for x, slope in zip(node.numbers, slopes))
        return ROUNDING * size

    @cached_property
    def _uses(self) -> dict[Value, list[Edge]]:
        uses: dict[Value, list[Edge]] = {node: [] for node in self.recording.nodes}
        for node in self.recording.nodes:
            for position, x in enumerate(node.operands):
                if type(x) is not float:
                    uses[x].append((node, position))
        return uses

    def result(self, x: Value, number: float, hold_detached: bool = False) -> float:
        """The result if x were this number. Only nodes whose operands change are computed again."""
        root, data = self.recording.root, self.recording.data
        waiting: list[tuple[int, Value]] = []
        operands: dict[Value, list[float]] = {}
        while x is not root:
            if number != data.get(x, number) and not (hold_detached and x.op is ops.detach):
                for node, position in self._uses[x]:
                    if node not in operands:
                        operands[node] = list(node.numbers[:-1])
                        heappush(waiting, (node.serial, node))
                    operands[node][position] = number
            if not waiting:
                return data[root]
            x = heappop(waiting)[1]
            assert x.op is not None
            number = x.op.evaluate(operands.pop(x), x.operands)
        return data[root] if hold_detached and root.op is ops.detach else number

    def edges_from(self, x: Value) -> Iterator[Edge]:
        """The edges that a change in x reaches, nearest first, stopping where it dies out."""
        reached, seen = [x], {x}
        for operand in reached:
            for edge in self._uses.get(operand, ()):
                yield edge
                local = self.measured(edge)
                if edge[0] not in seen and (local.best.slope or local.sides or self.claimed(edge)):
                    seen.add(edge[0])
                    reached.append(edge[0])

    def claimed(self, edge: Edge) -> float:
        """The local derivative that the operation's rule gives."""
        node, position = edge
        slope = self.recording.flow.slopes[node][position]
        return slope if isfinite(slope) else 0.0  # it lies behind a flat region, and is never used

    def measured(self, edge: Edge) -> Slopes:
        """The same derivative by finite differences on that one operation."""
        if edge not in self._local:
            node, position = edge
            op, (*numbers, y) = node.op, node.numbers
            assert op is not None

            def nudged(number: float) -> float:
                return op.evaluate([*numbers[:position], number, *numbers[position + 1 :]], ())

            probe = Probe(nudged, numbers[position], y, self._rounding(node))
            self._local[edge] = probe.slopes(self.claimed(edge))
        return self._local[edge]
