"""From a trace as it was written to a graph of what it computes.

A sum is one node however it was bracketed, and its products are one `dot` however they were
spelled. Softmax and the logarithms in the cross-entropies take forms that cannot overflow.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from autograd import ops
from autograd.compiler.elementwise import LOG_OF_PROBABILITY, SHIFT
from autograd.compiler.group import CONSTANTS, HELD, PARAMETERS, Graph, Vector
from autograd.compiler.sums import Side, Sides, Sum, flattened
from autograd.compiler.trace import Trace
from autograd.op import Op
from autograd.value import Value

_NO_MATCH = -1
_WIDEST_FOLD = 64  # beyond this, copying the inputs to add a 1 costs more than it saves

# An index that is sure to be in the table. It equals the one given only if that was good.
_SAFE_INDEX = Op(
    "index",
    "index({0}, {1})",
    lambda i, last: min(max(i // 1, 0), last),
    *ops.equal.derivatives,
    array="np.fmin(np.fmax(np.floor({0}), 0), {1})",
    flat=True,
)


class Softmax(NamedTuple):
    top: int  # the greatest logit
    whole: int  # Σ exp(logit − top)


class _Numbering(dict[Any, int]):
    """The node for each Value. A constant gets one when it is first met."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def __missing__(self, constant: float) -> int:
        node = self[constant] = self._graph.constant(constant)
        return node


class Rewritten:
    """A trace as a Graph, with the nodes of its `outputs` and its `checks`.

    With `fold_biases`, a bias is the weight of an input that is always 1: quicker, but less plain.
    """

    def __init__(
        self, trace: Trace, parameters: Sequence[Value], held: Sequence[Value], fold_biases: bool
    ) -> None:
        self.graph = graph = Graph()
        self._node = node = _Numbering(graph)
        for values in trace.inputs.values():
            node.update(zip(values, graph.leaves(len(values))))
        node.update(zip(parameters, graph.leaves(len(parameters), PARAMETERS)))
        node.update(zip(held, graph.leaves(len(held), HELD)))
        self._softmaxes: dict[Value, Softmax] = {}
        self._sides = Sides()
        self._indices: dict[tuple[int, int], int] = {}
        self._steps = steps = flattened(trace.nodes, [*trace.outputs, *trace.checks], self._sides)
        self._biases: Counter[Any] = Counter()
        for step in steps.values():
            if type(step) is Sum:
                step.left.uses += 1
                step.right.uses += 1
                if fold_biases and step.terms:
                    self._biases[step.left, step.terms] += 1
                    self._biases[step.right, step.terms] += 1
        for value, step in steps.items():
            op: Any = value.op
            if type(step) is Sum:
                made = self._sum(step)
                if op is ops.mean:
                    made = graph.node(ops.div, (made, node[float(len(value.operands))]))
            elif op not in _SPECIAL or (made := _SPECIAL[op](self, value, *step)) == _NO_MATCH:
                made = graph.node(op, tuple(map(node.__getitem__, step)))
            node[value] = made
            if value.label:
                kind = graph.kinds[graph.kind[made]]
                kind.label = kind.label or value.label
        self.outputs = [node[output] for output in trace.outputs]
        self.checks = [node[check] for check in trace.checks]
        self.checks += [self._make(ops.equal, i, safe) for (i, _), safe in self._indices.items()]

    def _make(self, op: Op, *operands: Any) -> int:
        return self.graph.node(op, operands)

    def _vector(self, side: Side) -> Vector:
        if side.vector is None:
            side.vector = self.graph.vector(tuple(map(self._node.__getitem__, side.factors)))
        vector: Vector = side.vector
        return vector

    def _take(self, _: Value, index: Any, *column: Any) -> int:
        key = self._node[index], self._node[len(column) - 1.0]
        safe = self._indices[key] = self.graph.node(_SAFE_INDEX, key)
        return self._make(ops.take, safe, self._vector(self._sides[column]))

    # Sums

    def _sum(self, step: Sum) -> int:
        graph, weights = self.graph, step.left
        terms = tuple(map(self._node.__getitem__, step.terms)) if step.terms else ()
        if not weights.factors:
            return graph.node(ops.total, terms) if terms else self._node[0.0]
        left = weights.vector or self._vector(weights)
        right = step.right.vector or self._vector(step.right)
        if (left.is_mixed or right.is_mixed) and not self._is_one_product(left, right, step):
            return graph.node(ops.total, (*self._products_by_kind(left, right), *terms))
        if left.rank > right.rank:
            left, right, weights = right, left, step.right
        if len(terms) == 1 and self._can_fold(step, weights, terms[0]):
            left, terms = graph.vector((*left.nodes, *terms)), ()
            right = graph.vector((*right.nodes, self._node[1.0]))
        product = self._product(left, right)
        return graph.node(ops.total, (product, *terms)) if terms else product

    def _can_fold(self, step: Sum, weights: Side, bias: int) -> bool:
        """Whether the bias goes with these weights wherever they are used, as in a layer."""
        size = len(weights.factors)
        return (
            self._biases[weights, step.terms] == weights.uses
            and weights.vector.kinds == {PARAMETERS}
            and self.graph.kind[bias] == PARAMETERS
            and size <= _WIDEST_FOLD
            and (size > 1 or step.left.uses + step.right.uses > 2)
        )

    def _is_one_product(self, left: Vector, right: Vector, step: Sum) -> bool:
        """Whether products of mixed kinds belong together, unlike those of W·x + gate·h."""
        for weights, inputs in (left, right), (right, left):
            if weights.kinds in ({PARAMETERS}, {HELD}) and len(inputs.kinds - {CONSTANTS}) == 1:
                return True  # inputs with padding
        if step.left.uses == 1 or step.right.uses == 1:
            return False
        batched = [self.graph.kinds[kind].batched for kind in left.kinds | right.kinds]
        return not (left.batched and right.batched) or all(batched)

    def _products_by_kind(self, left: Vector, right: Vector) -> list[int]:
        kind, kinds = self.graph.kind, self.graph.kinds
        parts: dict[tuple[int, int], list[tuple[int, int]]] = {}
        for a, b in zip(left.nodes, right.nodes):
            if (kinds[kind[a]].batched, kind[a]) > (kinds[kind[b]].batched, kind[b]):
                a, b = b, a
            parts.setdefault((kind[a], kind[b]), []).append((a, b))
        return [
            self._product(*map(self.graph.vector, zip(*pairs)))
            if len(pairs) > 1
            else self.graph.node(ops.mul, pairs[0])
            for pairs in parts.values()
        ]

    def _product(self, left: Vector, right: Vector) -> int:
        if left.is_uniform or right.is_uniform:  # the common factor goes outside the sum
            factors, rest = (left, right) if left.is_uniform else (right, left)
            return self._make(ops.mul, factors.nodes[0], self.graph.node(ops.total, rest.nodes))
        return self.graph.node(ops.dot, (left, right))

    # Stable forms. Each gives _NO_MATCH where its pattern does not match.

    def _logsumexp(self, value: Value, *operands: Any) -> int:
        make, logits = self._make, [*map(self._node.__getitem__, operands)]
        top = make(SHIFT, make(ops.maximum, *logits))
        whole = make(ops.total, *[make(ops.exp, make(ops.sub, z, top)) for z in logits])
        self._softmaxes[value] = Softmax(top, whole)
        return make(ops.add, top, make(ops.log, whole))

    def _share(self, _: Value, logit: Any, normaliser: Any) -> int:
        if not (softmax := self._softmaxes.get(normaliser)):
            return _NO_MATCH
        make = self._make
        power = make(ops.exp, make(ops.sub, self._node[logit], softmax.top))
        return make(ops.div, power, softmax.whole)

    def _surprise_at_logit(self, logit: int, softmax: Softmax) -> int:
        make = self._make
        return make(ops.sub, make(ops.log, softmax.whole), make(ops.sub, logit, softmax.top))

    def _surprise(self, p: Any) -> int:
        """−log(p), for a p that comes from a softmax or a sigmoid."""
        node, make = self._node, self._make
        if logit := self._operands(p, ops.sigmoid):
            return make(ops.softplus, make(ops.neg, node[logit[0]]))
        difference = self._operands(p, ops.sub)
        if difference and node[difference[0]] == node[1.0]:
            logit = self._operands(difference[1], ops.sigmoid)
            return make(ops.softplus, node[logit[0]]) if logit else _NO_MATCH
        index, *shares = self._operands(p, ops.take) or (None, p)
        pairs = [self._operands(share, ops.share) for share in shares]
        if not all(pair and pair[1] in self._softmaxes for pair in pairs):
            return _NO_MATCH
        logits, normalisers = zip(*pairs)
        if len(set(normalisers)) > 1:
            return _NO_MATCH
        chosen = node[logits[0]] if index is None else self._take(p, index, *logits)
        return self._surprise_at_logit(chosen, self._softmaxes[normalisers[0]])

    def _log(self, _: Value, p: Any) -> int:
        surprise = self._surprise(p)
        if surprise == _NO_MATCH:
            return self._make(ops.log, self._node[p])
        return self._make(ops.neg, surprise)

    def _neg(self, _: Value, x: Any) -> int:
        p = self._operands(x, LOG_OF_PROBABILITY)
        return self._surprise(*p) if p else _NO_MATCH

    def _sub(self, _: Value, a: Any, b: Any) -> int:
        if a is b:  # exactly 0, which regrouping would spoil
            return _NO_MATCH
        if softmax := self._softmaxes.get(a):
            return self._surprise_at_logit(self._node[b], softmax)
        if softmax := self._softmaxes.get(b):
            return self._make(ops.neg, self._surprise_at_logit(self._node[a], softmax))
        return _NO_MATCH

    def _operands(self, x: Any, op: Any) -> tuple[Any, ...]:
        """The operands of x, if the trace made it by that operation."""
        return x.operands if x in self._steps and x.op is op else ()


_SPECIAL: dict[Op, Callable[..., int]] = {
    ops.take: Rewritten._take,
    ops.logsumexp: Rewritten._logsumexp,
    ops.share: Rewritten._share,
    LOG_OF_PROBABILITY: Rewritten._log,
    ops.neg: Rewritten._neg,
    ops.sub: Rewritten._sub,
}
