"""The forward pass: each group becomes a step on arrays, and each node a row of one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.elementwise import FOLDED, value
from autograd.compiler.group import CONSTANTS, HELD, PARAMETERS, Group, Vector
from autograd.compiler.indexing import Route, collected, extreme
from autograd.compiler.instructions import (
    Argument,
    Constant,
    Index,
    Instruction,
    Lookup,
    Number,
    Product,
    Slice,
    added,
    reshaped,
    spread,
)
from autograd.compiler.matrices import Stack, stacks
from autograd.compiler.rewrite import Rewritten
from autograd.op import Op

_SHORT_LIST = 4  # a maximum of up to this many is taken a pair at a time
_ROW_BITS = 32  # a node's address is the number of its step, then this many bits for its row
_ROW_MASK = (1 << _ROW_BITS) - 1
_UNPLACED = -1


@dataclass(eq=False)
class Step:
    """An array that holds nodes. The kinds below keep what the backward pass will need."""

    array: Instruction
    operands: Sequence[Step] = ()


@dataclass(eq=False, kw_only=True)
class Applied(Step):
    op: Op


@dataclass(eq=False, kw_only=True)
class Extreme(Step):
    op: Op
    owners: Index  # the row of the result that each row of the operand competes for


@dataclass(eq=False, kw_only=True)
class Collected(Step):
    routes: list[Route]  # one from each operand


@dataclass(eq=False, kw_only=True)
class Multiplied(Step):
    product: Product


@dataclass(eq=False, kw_only=True)
class LookedUp(Step):
    positions: Instruction


class Forward:
    """The `steps`, oldest first, with the `arguments`, `outputs` and `checks` among them.

    Unless they are `ordered` already, parameters take their places in order of first use, so that
    a layer's weights are one slice. So do the held Values. `order` gives both arrangements.
    """

    def __init__(self, rewritten: Rewritten, inputs: Sequence[str], ordered: bool) -> None:
        self._graph = graph = rewritten.graph
        self._zero = graph.constant(0.0)
        self._addresses = np.full(len(graph.kind), _UNPLACED)
        self._kinds = np.array(graph.kind)
        self._filled = {PARAMETERS: 0, HELD: 0}
        self._gathers: dict[Any, Step] = {}
        constants = graph.kinds[CONSTANTS].members
        self._constants = np.array([graph.operands[node] for node in constants])
        self.steps = [Step(Number(0))]  # stands for the constants, which need no array
        self._addresses[constants] = np.arange(len(constants))
        self.arguments: dict[str, Step] = {}
        for name, kind in zip(["p", "c", *inputs], graph.kinds[PARAMETERS:]):
            step = self.arguments[name] = Step(Argument(name, len(kind.members), kind.batched))
            if kind.batched or (ordered and name == "p"):
                self._settle(kind.members, step, np.arange(len(kind.members)), optional=True)
            else:
                self.steps.append(step)
        for group in graph.groups([*rewritten.outputs, *rewritten.checks]):
            self._compute(group)
        outputs, rows = self._gather(rewritten.outputs, True), np.arange(len(rewritten.outputs))
        routes = [Route(outputs.array, rows, rows)]
        self.outputs = Collected(spread(outputs.array, len(rows), True), [outputs], routes=routes)
        self.steps.append(self.outputs)
        self.checks = self._gather(rewritten.checks, whole=True) if rewritten.checks else None
        self.order = [
            self._located(graph.kinds[kind].members).argsort().tolist() for kind in self._filled
        ]
        del self._graph, self._gathers  # a program keeps its steps, but need not keep every node

    def _settle(
        self, nodes: Any, step: Step, rows: Index, label: str | None = None, optional: bool = False
    ) -> None:
        """Make these rows of the step the nodes' home. It gets a name, unless that is optional."""
        if label or not optional:
            step.array.named(label or "v")
        self._addresses[nodes] = (len(self.steps) << _ROW_BITS) + rows * (step.array.size != 1)
        self.steps.append(step)

    def _located(self, nodes: Any) -> Index:
        """The nodes' addresses. Leaves that have none get the next ones free."""
        nodes = np.asarray(nodes, np.intp)
        addresses: Index = self._addresses[nodes]
        if len(nodes) and addresses.min() == _UNPLACED:
            new = np.array([*dict.fromkeys(nodes[addresses == _UNPLACED].tolist())])
            for kind, start in self._filled.items():
                leaves = new[self._kinds[new] == kind]
                self._filled[kind] += len(leaves)
                self._addresses[leaves] = (kind << _ROW_BITS) + start + np.arange(len(leaves))
            addresses = self._addresses[nodes]
        return addresses

    def _gather(self, nodes: Any, whole: bool = False) -> Step:
        """The nodes as one array. Unless `whole`, a lone row stands for many that are the same."""
        addresses = self._located(nodes)
        if not whole and addresses[0] == addresses[-1] and (addresses == addresses[0]).all():
            addresses = addresses[:1]
        key = addresses.tobytes(), whole
        if key not in self._gathers:
            step = self._collect(addresses, np.arange(len(addresses)), len(addresses), whole)
            if step.operands and step.operands[0].array is step.array:
                step = step.operands[0]
            else:
                self.steps.append(step)
            self._gathers[key] = step
        return self._gathers[key]

    def _collect(self, addresses: Index, targets: Index, size: int, whole: bool = True) -> Step:
        """A step whose row `targets[i]` is the sum of what is at `addresses[i]`."""
        operands, routes, constants = [], [], []
        for source, chosen in _by_source(addresses >> _ROW_BITS):
            places = addresses[chosen] & _ROW_MASK
            if source != CONSTANTS:
                operands.append(self.steps[source])
                routes.append(Route(operands[-1].array, places, targets[chosen]))
            elif (numbers := self._constants[places]).any():
                known = Number(numbers[0]) if (numbers == numbers[0]).all() else Constant(numbers)
                constants.append(Route(known, np.arange(len(places)), targets[chosen]))
        array = collected(size, [*routes[::-1], *constants])
        return Collected(
            spread(array, size, array.batched) if whole else array, operands, routes=routes
        )

    def _compute(self, group: Group) -> None:
        op, members = group.op, np.array(group.members)
        assert op is not None
        operands = [*map(self._graph.operands.__getitem__, group.members)]
        if op is ops.dot:
            matrices, loose = stacks(operands, self._rank)
            for stack in matrices:
                self._multiply(members[stack.members], stack, group.label)
            if loose:
                self._multiply_loose(members[loose], [operands[i] for i in loose], group.label)
        elif op is ops.take:
            self._look_up(members, operands, group.label)
        elif op is ops.total or (op.variadic and not _are_short_and_even(operands)):
            self._reduce(op, members, operands, group.label)
        else:
            step, rows = self._apply(op, np.array(operands).T)
            self._settle(members, step, rows, group.label)

    def _rank(self, vector: Vector) -> int:
        return int(self._addresses[vector.nodes[0]]) if vector.batched else 0

    def _apply(self, op: Op, columns: Any) -> tuple[Step, Index]:
        """The operation on a column of nodes for each operand, and the row of each result.

        The rows follow those of the operand that varies most, which then need not be moved.
        """
        rows = np.zeros(1, np.intp)
        if columns.shape[1] > 1:
            placed = self._addresses[columns]
            variety = [len({*row}) * (row[0] > _ROW_MASK) for row in placed.tolist()]
            order = placed[variety.index(max(variety))].argsort(kind="stable")
            columns, rows = columns[:, order], order.argsort()
        operands = [self._gather(column) for column in columns]
        if op is ops.mul and operands[0] is operands[1]:
            op, operands = ops.power, [operands[0], Step(Number(2))]
        arrays = [operand.array for operand in operands]
        # A rule may ignore an operand, but the result still has an entry for each of its rows.
        size, batched = max(x.size for x in arrays), any(x.batched for x in arrays)
        return Applied(spread(value(op, arrays), size, batched), operands, op=op), rows

    def _reduce(self, op: Op, members: Index, lists: list[Any], label: str | None) -> None:
        counts = np.array([*map(len, lists)])
        nodes = np.fromiter(chain.from_iterable(lists), np.intp, counts.sum())
        rows = _ranks(np.maximum.reduceat(self._addresses[nodes], counts.cumsum() - counts))
        owners = rows.repeat(counts)
        if op is ops.total:
            order = owners.argsort(kind="stable")
            step = self._collect(self._located(nodes[order]), owners[order], len(members))
            last = step.array.operands[-1:]
            if last and isinstance(last[0], Slice) and not last[0].operands[0].operands:
                last[0].named(None if last[0].batched else "b")
        else:
            order = self._located(nodes).argsort(kind="stable")
            rivals, owners = self._gather(nodes[order], whole=True), owners[order]
            array = spread(
                extreme(FOLDED[op], rivals.array, owners), len(members), rivals.array.batched
            )
            step = Extreme(array, [rivals], op=op, owners=owners)
        self._settle(members, step, rows, label)

    def _multiply(self, members: Index, stack: Stack, label: str | None) -> None:
        def padded(vectors: list[Vector]) -> Any:
            zeros = (self._zero,) * stack.length
            nodes = chain.from_iterable([x.nodes + zeros[len(x.nodes) :] for x in vectors])
            return np.fromiter(nodes, np.intp).reshape(stack.count, -1, stack.length)

        sides = padded(stack.rows), padded(stack.columns).transpose(0, 2, 1)
        left, right = operands = [self._gather(side.ravel(), whole=True) for side in sides]
        shapes = [side.shape[stack.count == 1 :] for side in sides]
        arrays = [left.array, right.array]
        if left.array.batched:
            shapes = [(*side.shape, 1) for side in sides]
            arrays[1] = spread(right.array, right.array.size, True)
        a, b = (reshaped(array, *shape) for array, shape in zip(arrays, shapes))
        product = Product(a.named("A" if a.batched else "W"), b, (False, False))
        step = Multiplied(reshaped(product, product.size, 1), operands, product=product)
        self._settle(members, step, np.array(stack.places), label, optional=True)

    def _multiply_loose(self, members: Index, pairs: list[Any], label: str | None) -> None:
        """Sums of products that share no factors: multiply entry by entry, then add up."""
        columns = np.array([[x for vector in side for x in vector.nodes] for side in zip(*pairs)])
        products, places = self._apply(ops.mul, columns)
        if len(places) == len(members):
            return self._settle(members, products, places, label, optional=True)
        counts = np.array([len(left.nodes) for left, _ in pairs])
        rows = _ranks(places[counts.cumsum() - counts])
        addresses = (len(self.steps) << _ROW_BITS) + places * (products.array.size != 1)
        self.steps.append(products)
        step = self._collect(addresses, rows.repeat(counts), len(members))
        return self._settle(members, step, rows, label, optional=True)

    def _look_up(self, members: Index, pairs: list[Any], label: str | None) -> None:
        """The columns go end to end in one table, so a position is an index plus a start."""
        starts, size = {}, 0
        for _, column in pairs:
            if column not in starts:
                starts[column], size = size, size + len(column.nodes)
        nodes = np.fromiter(chain.from_iterable([x.nodes for x in starts]), np.intp, size)
        indices = np.array([index for index, _ in pairs])
        offsets = np.array([starts[column] for _, column in pairs])
        order = np.lexsort((self._addresses[indices], offsets))
        table, chosen = self._gather(nodes, whole=True), self._gather(indices[order]).array
        if len(starts) > 1:
            chosen = added([chosen, Constant(offsets[order])])
        positions = spread(chosen, len(members), chosen.batched)
        step = LookedUp(Lookup(table.array, positions), [table], positions=positions)
        self._settle(members, step, order.argsort(), label)


def _by_source(sources: Index) -> Iterator[tuple[int, Any]]:
    """Each distinct source, in order, with an index for the entries that have it."""
    if len(sources) == 1 or (sources == sources[0]).all():
        yield int(sources[0]), slice(None)
    else:
        order = sources.argsort(kind="stable")
        ends = np.flatnonzero(np.diff(sources[order])) + 1
        for chosen in np.split(order, ends):
            yield int(sources[chosen[0]]), chosen


def _ranks(keys: Index) -> Index:
    return keys.argsort(kind="stable").argsort()


def _are_short_and_even(lists: list[Any]) -> bool:
    lengths = set(map(len, lists))
    return len(lengths) == 1 and lengths.pop() <= _SHORT_LIST
