"""Writing a trace's groups out as a NumPy function: the forward pass, then the backward pass."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.blocks import Block
from autograd.compiler.code import PEAK, Code, Scaled, constant
from autograd.compiler.grouping import Group, group
from autograd.compiler.listing import Listing
from autograd.compiler.operations import Operation, elementwise, product, reduction, with_ones
from autograd.compiler.trace import Trace
from autograd.value import Value

_SHORT_SUM = 4  # up to this many terms are added one by one, which needs no gathering
_WIDEST_FOLD = 64  # beyond this, copying the inputs to add a 1 costs more than it saves
_WASTE = 4  # a matrix product may compute this many times the entries that are used


class Writer:
    """The program takes an array for each of the trace's inputs, then `p`, then `c`.

    `p` holds `parameters` and `c` the other captured Values. Both are laid out in order of first
    use, so that a layer's weights are one slice. `wrt` names the array to differentiate by.
    With `fold_biases`, a bias is the weight of an input that is always 1: quicker, but less plain.
    """

    def __init__(
        self,
        trace: Trace,
        parameters: Sequence[Value],
        wrt: str | None,
        fold_biases: bool,
        order: Sequence[Value],
    ) -> None:
        self.listing, self._fold_biases = Listing(), fold_biases
        chosen = set(parameters)
        held = [x for x in trace.captured if x not in chosen]
        leaves = {**trace.inputs, "p": parameters, "c": held}
        self._leaves = {name: Group() for name in leaves}
        self._home: dict[Any, Group] = {}
        self._blocks: dict[Group, Block] = {}
        for name, found in self._leaves.items():
            self._home.update(dict.fromkeys(leaves[name], found))
            code = Code(name, len(leaves[name]), name in trace.inputs)
            self._blocks[found] = Block(self.listing, code, name == wrt)
            if name in trace.inputs:
                self._places(found, leaves[name])
        self._places(self._leaves["p"], order)
        self._tape: list[tuple[Block, Operation]] = []
        self.listing.width += sum(map(len, trace.inputs.values()))
        for found in group(trace, self._home):
            self._blocks[found] = self._computed(found)
        self._trace, self._wrt = trace, wrt
        self._outputs = self._gathered(trace.outputs)
        self._places(self._leaves["p"], parameters)
        self.parameters, self.held = (list(self._leaves[name].members) for name in "pc")

    def source(self, seed: float = 1.0) -> str:
        """Finish the program. The gradient is that of the output times `seed`."""
        results = self._outputs.text
        if self._wrt:
            self.listing.lines += ["", "# Backward: dz is the result's gradient with respect to z"]
            output = self._take(self._home[self._trace.outputs[0]], self._trace.outputs)
            if output.wanted:
                output.receive(Scaled(seed), self._outputs)
            for block, operation in reversed(self._tape):
                if gradient := block.gradient():
                    operation.backward(gradient, block.code)
            leaf = self._blocks[self._leaves[self._wrt]]
            results += f", {leaf.scattered().text}"
        self.listing.lines.append(f"return {results}")
        used = {"p": self.parameters, "c": self.held}
        arguments = [*self._trace.inputs, *[name for name in used if used[name]]]
        meanings = [f"{' and '.join(self._trace.inputs)}: a column for each sample"]
        meanings += ["p: the parameters"] * bool(self.parameters)
        meanings += ["c: the Values closed over"] * bool(self.held)
        return self.listing.source(arguments, "; ".join(meanings) + ".")

    def _places(self, source: Group, nodes: Sequence[Any]) -> list[int]:
        members = source.members
        return [members.setdefault(node, len(members)) for node in nodes]

    def _take(self, source: Group | None, nodes: Sequence[Any], whole: bool = False) -> Block:
        """The nodes as an array. Unless `whole`, one row stands for many that are the same."""
        if source is None:
            if not whole and len(set(nodes)) == 1:
                return Block(self.listing, constant(nodes[0]), False)
            name = self.listing.array("k", np.array(nodes).reshape(-1, 1))
            return Block(self.listing, Code(name, len(nodes)), False)
        block, places = self._blocks[source], self._places(source, nodes)
        if block.code.size == 1:
            places = [0] * len(places)  # its members may be many, but they are all alike
        if not whole and len(set(places)) == 1:
            places = places[:1]
        is_bias = not whole and source.op is None and not block.code.batched
        return block.take(places, (nodes[0].label or "w") if is_bias else None)

    def _named(self, operation: Operation, label: str | None = None) -> Block:
        code = self.listing.assign(self.listing.name(label), operation.code)
        block = Block(self.listing, code, operation.wanted)
        self._tape.append((block, operation))
        return block

    def _computed(self, found: Group) -> Block:
        assert found.op is not None
        label = next(iter(found.members)).label
        columns = list(zip(*found.operands))
        if not found.op.variadic or found.op in (ops.maximum, ops.minimum, ops.take):
            operands = [self._take(*pair) for pair in zip(found.sources, columns)]
            return self._named(elementwise(found.op, operands), label)
        method, pairwise = ("max", ops.maximum) if found.op is PEAK else ("sum", ops.add)
        parts: list[Operation] = []
        if self._fold_biases and (layer := self._folded_layer(found)):
            return self._named(layer, label)
        for sources, members in zip(found.sources, columns):
            if len(sources) == 2:
                parts.append(self._products(sources, members))
            else:
                parts += self._terms(sources[0], [terms for (terms,) in members], method)
        code = self.listing.combine([part.code for part in parts], pairwise)

        def backward(gradient: Scaled, result: Code) -> None:
            if gradient.array and gradient.scale != 1 and len(parts) > 1:
                gradient = Scaled(1.0, self.listing.assign(f"d{result.text}", gradient.code()))
            for part in parts:
                if part.wanted:
                    part.backward(gradient.summed(result, part.code), part.code)

        wanted = found.op is not PEAK and any(part.wanted for part in parts)
        return self._named(Operation(code, wanted, backward), label)

    def _folded_layer(self, found: Group) -> Operation | None:
        """W @ x + b as the one product [W b] @ [x 1], if that is what the group computes."""
        p = self._leaves["p"]
        if len(found.sources) != 2 or found.sources[1] != (p,) or found.sources[0][:-1] != (p,):
            return None
        (_, xs), (biases,) = found.operands[0]
        shared = all(pairs[1] == xs for pairs, _ in found.operands)
        if not shared or len(biases) > 1 or len(xs) > _WIDEST_FOLD:
            return None
        weights = [w for (ws, _), (bias,) in found.operands for w in (*ws, *bias)]
        inputs = self._named(with_ones(self._take(found.sources[0][1], xs, whole=True)))
        shape = (len(found.operands), len(xs) + 1, 1)
        return product(self._take(p, weights, whole=True), inputs, shape)

    def _terms(self, source: Group | None, rows: list[Any], method: str) -> list[Operation]:
        count = len(rows[0])
        is_whole_layer = len(rows) == 1 and count > 1 and source and source.op
        if count <= _SHORT_SUM and not is_whole_layer:
            return [_passed(self._take(source, column)) for column in zip(*rows)]
        return [reduction(self._take(source, list(chain(*rows))), count, len(rows), method)]

    def _products(self, sources: Sequence[Group | None], members: Sequence[Any]) -> Operation:
        """Each member's Σ a·b: one matrix product if the members share their a's and b's."""
        sides = [[tuple(row) for row in side] for side in zip(*members)]
        distinct = [{row: i for i, row in enumerate(dict.fromkeys(side))} for side in sides]
        batched = [bool(source and self._blocks[source].code.batched) for source in sources]
        a, b = (1, 0) if batched[0] > batched[1] else (0, 1)
        m, k, n = len(distinct[a]), len(sides[0][0]), len(distinct[b])
        if m * n > _WASTE * len(members) or (batched[a] and m * n == 1):
            operands = [self._take(s, list(chain(*side))) for s, side in zip(sources, sides)]
            return reduction(self._named(elementwise(ops.mul, operands)), k, len(members), "sum")
        left = self._take(sources[a], list(chain(*distinct[a])), whole=True)
        right = self._take(sources[b], list(chain(*zip(*distinct[b]))), whole=True)
        operation = product(left, right, (m, k, n))
        places = [distinct[a][u] * n + distinct[b][v] for u, v in zip(sides[a], sides[b])]
        if places == list(range(m * n)):
            return operation
        return _passed(self._named(operation).take(places))

    def _gathered(self, outputs: Sequence[Value]) -> Code:
        by_source: dict[Group, list[int]] = {}
        for place, output in enumerate(outputs):
            by_source.setdefault(self._home[output], []).append(place)
        codes = [self._take(s, [outputs[i] for i in at]).code for s, at in by_source.items()]
        if len(codes) == 1:
            return codes[0].spread(len(outputs), True)
        self.listing.lines.append(f"out = np.empty(({len(outputs)}, rows))")
        for code, places in zip(codes, by_source.values()):
            self.listing.lines.append(f"out[{self.listing.index(places)}] = {code.text}")
        return Code("out")


def _passed(block: Block) -> Operation:
    """A block as one part of a sum."""
    return Operation(block.code, block.wanted, block.receive)
