"""Sorting the scalar nodes into groups, each of which one array operation can compute.

Nodes are of a kind if they apply one operation to operands of the same kinds, however many. So a
layer's weighted sums are one kind, at every position of a sequence, and its activations the next.
Kinds with different histories still join one group if they do the same at the same distance
from the result.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from autograd import ops
from autograd.errors import TraceError
from autograd.op import Op

MAX_KINDS = 50_000

CONSTANTS, PARAMETERS, HELD = range(3)  # the first kinds; those of the inputs come next


@dataclass(eq=False)
class Group:
    """Nodes with the same operation, or leaves. `detail` is anything else that they must share."""

    op: Op | None
    batched: bool = False
    sources: Sequence[int] = ()  # the kinds of their operands
    detail: Any = None
    label: str | None = None
    members: list[int] = field(default_factory=list)


class Vector:
    """One side of a sum of products, or the column that `take` chooses from."""

    __slots__ = ("batched", "is_mixed", "is_uniform", "kinds", "nodes", "rank")

    def __init__(self, nodes: tuple[int, ...], kinds: frozenset[int], batched: bool) -> None:
        self.nodes, self.kinds, self.batched = nodes, kinds, batched
        self.is_mixed = len(kinds) > 1
        self.is_uniform = nodes.count(nodes[0]) == len(nodes) > 1
        self.rank = max(kinds) + batched * 2 * MAX_KINDS  # weights rank below what they multiply


class Graph:
    """Nodes by number. Asking twice for the same computation gives the same node."""

    def __init__(self) -> None:
        self.kinds = [Group(None) for _ in (CONSTANTS, PARAMETERS, HELD)]
        self.kind: list[int] = []  # of each node
        self.operands: list[Any] = []  # of each node: nodes and Vectors; a constant's number
        self._nodes: dict[Op | None, dict[Any, int]] = defaultdict(dict)
        self._mixes: dict[frozenset[int], tuple[frozenset[int], bool]] = {}
        self._kinds: dict[Any, int] = {}
        self._vectors: dict[tuple[int, ...], Vector] = {}

    def leaves(self, count: int, kind: int | None = None) -> range:
        """New leaves of that kind, or else a new input."""
        if kind is None:
            kind = len(self.kinds)
            self.kinds.append(Group(None, batched=True))
        nodes = range(len(self.kind), len(self.kind) + count)
        self.kind += [kind] * count
        self.operands += [None] * count
        self.kinds[kind].members += nodes
        return nodes

    def constant(self, number: float) -> int:
        if number not in (known := self._nodes[None]):
            (node,) = self.leaves(1, CONSTANTS)
            known[number], self.operands[node] = node, number
        return known[number]

    def vector(self, nodes: tuple[int, ...]) -> Vector:
        if (vector := self._vectors.get(nodes)) is None:
            kinds = frozenset(map(self.kind.__getitem__, nodes))
            if kinds not in self._mixes:
                self._mixes[kinds] = kinds, any(self.kinds[kind].batched for kind in kinds)
            vector = self._vectors[nodes] = Vector(nodes, *self._mixes[kinds])
        return vector

    def node(self, op: Op, operands: tuple[Any, ...]) -> int:
        kind_of = self.kind
        count = len(kind_of)
        if (node := self._nodes[op].setdefault(operands, count)) < count:
            return node
        first, last = operands[0], operands[-1]
        key: tuple[Any, ...]
        if 0 < op.arity < 3:  # NumPy is quick with one exponent for all
            exponent = last if op is ops.power and kind_of[last] == CONSTANTS else None
            key = op, exponent, kind_of[first], kind_of[last]
        elif op is ops.dot:
            key = op, first.batched, first.kinds, last.kinds
        elif op is ops.take:
            key = op, last.batched, kind_of[first], last.kinds
        elif op.variadic:  # short lists are kept from long ones, whose length they are padded to
            kinds = frozenset(map(kind_of.__getitem__, operands))
            key = op, (len(operands) >> 6).bit_length(), kinds
        else:
            key = op, None, *map(kind_of.__getitem__, operands)
        kind = self._kinds.get(key) or self._new_kind(key)
        self.kinds[kind].members.append(node)
        kind_of.append(kind)
        self.operands.append(operands)
        return node

    def _new_kind(self, key: tuple[Any, ...]) -> int:
        if len(self._kinds) == MAX_KINDS:
            raise TraceError(
                f"the function needs over {MAX_KINDS:,} array operations, one after "
                "another, which is compile's limit. Use backward() on it instead"
            )
        op, detail, *parts = key
        sources = [k for part in parts for k in ([part] if type(part) is int else sorted(part))]
        kind = self._kinds[key] = len(self.kinds)
        self.kinds.append(Group(op, any(self.kinds[k].batched for k in sources), sources, detail))
        return kind

    def groups(self, results: Iterable[int]) -> list[Group]:
        """The groups that the results need, in an order fit to compute."""
        distance = {self.kind[node]: 0 for node in results}
        for kind in reversed(range(len(self.kinds))):
            if kind in distance:
                for source in self.kinds[kind].sources:
                    distance[source] = max(distance.get(source, 0), distance[kind] + 1)
        groups: dict[Any, Group] = {}
        for kind in sorted(distance, key=lambda kind: (-distance[kind], kind)):
            if (found := self.kinds[kind]).op:
                key = distance[kind], found.op, found.detail, found.batched, self._origins(found)
                group = groups.setdefault(key, Group(found.op, label=found.label))
                group.members += found.members
        return list(groups.values())

    def _origins(self, group: Group) -> Any:
        """Its sources, with all the computed ones that are batched taken as the same."""
        origins = [
            (self.kinds[kind].batched,) if self.kinds[kind].op else kind for kind in group.sources
        ]
        return frozenset(origins) if group.op and group.op.variadic else tuple(origins)
