"""From a trace as it was written to a graph of what it computes.

A sum is one node however it was bracketed, and its products are one `dot` however they were
spelled. Softmax and the logarithms of probabilities take forms that cannot overflow.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from autograd import ops
from autograd.compiler.elementwise import SHIFT
from autograd.compiler.group import CONSTANTS, HELD, PARAMETERS, Graph, Vector
from autograd.compiler.trace import Trace
from autograd.op import Op
from autograd.value import Value

_WIDEST_FOLD = 64  # beyond this, copying the inputs to add a 1 costs more than it saves
_SUMS = (ops.add, ops.total, ops.dot)

# An index that is sure to be in the table. It equals the one given only if that was good.
_SAFE_INDEX = Op(
    "index",
    "index({0}, {1})",
    lambda i, last: min(max(i // 1, 0), last),
    *ops.equal.derivatives,
    array="np.fmin(np.fmax(np.floor({0}), 0), {1})",
    flat=True,
)


class Sum(NamedTuple):
    """Σ left·right + Σ terms."""

    left: tuple[Any, ...]
    right: tuple[Any, ...]
    terms: tuple[Any, ...]


class Softmax(NamedTuple):
    top: int  # the greatest logit
    whole: int  # Σ exp(logit − top)
    logits: frozenset[int]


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
        self._vectors: dict[tuple[Any, ...], Vector] = {}
        self._indices: dict[tuple[int, int], int] = {}
        self._fold_biases = fold_biases
        steps = _with_flat_sums(trace)
        sums = [step for step in steps.values() if type(step) is Sum and step.left]
        self._uses = Counter(side for step in sums for side in (step.left, step.right))
        self._biases = Counter(
            (side, step.terms) for step in sums * fold_biases for side in (step.left, step.right)
        )
        for value, step in steps.items():
            node[value] = made = self._rewritten(value, step)
            if value.label:
                kind = graph.kinds[graph.kind[made]]
                kind.label = kind.label or value.label
        self.outputs = [node[output] for output in trace.outputs]
        self.checks = [node[check] for check in trace.checks]
        self.checks += [graph.node(ops.equal, i, safe) for (i, _), safe in self._indices.items()]

    def _rewritten(self, value: Value, operands: Any) -> int:
        op, node, make = value.op, self._node, self.graph.node
        assert op is not None
        if type(operands) is Sum:
            whole = self._sum(operands)
            count = len(value.operands) if op is ops.mean else 1
            return make(ops.div, whole, node[float(count)]) if count > 1 else whole
        if op in _STABLE and (stable := _STABLE[op](self, value, *operands)) is not None:
            return stable
        if op is ops.take:
            return self._take(node[operands[0]], self._vector(operands[1:]))
        return make(op, *map(node.__getitem__, operands))

    def _vector(self, values: tuple[Any, ...]) -> Vector:
        if (vector := self._vectors.get(values)) is None:
            nodes = tuple(map(self._node.__getitem__, values))
            vector = self._vectors[values] = self.graph.vector(nodes)
        return vector

    def _take(self, index: int, column: Vector) -> int:
        last = self._node[len(column.nodes) - 1.0]
        safe = self._indices[index, last] = self.graph.node(_SAFE_INDEX, index, last)
        return self.graph.node(ops.take, safe, column)

    # Sums

    def _sum(self, step: Sum) -> int:
        graph, terms = self.graph, [*map(self._node.__getitem__, step.terms)]
        if not step.left:
            return graph.node(ops.total, *terms) if terms else self._node[0.0]
        left, right = self._vector(step.left), self._vector(step.right)
        if not self._is_one_product(left, right, step):
            return graph.node(ops.total, *self._products_by_kind(left, right), *terms)
        weights = step.left
        if (left.batched, max(left.kinds)) > (right.batched, max(right.kinds)):
            left, right, weights = right, left, step.right
        if (
            self._fold_biases
            and left.kinds == {PARAMETERS}
            and len(weights) <= _WIDEST_FOLD
            and self._biases[weights, step.terms] == self._uses[weights]
            and [graph.kind[term] for term in terms] == [PARAMETERS]
            and (len(weights) > 1 or self._uses[step.left] + self._uses[step.right] > 2)
        ):
            left = graph.vector((*left.nodes, terms.pop()))
            right = graph.vector((*right.nodes, self._node[1.0]))
        product = self._product(left, right)
        return graph.node(ops.total, product, *terms) if terms else product

    def _is_one_product(self, left: Vector, right: Vector, step: Sum) -> bool:
        """Whether its products belong together, unlike those of W·x + gate·h."""
        if len(left.kinds) == len(right.kinds) == 1:
            return True
        for weights, inputs in (left, right), (right, left):
            if weights.kinds in ({PARAMETERS}, {HELD}) and len(inputs.kinds - {CONSTANTS}) == 1:
                return True  # inputs with padding
        if self._uses[step.left] == 1 or self._uses[step.right] == 1:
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
        return [self._product(*map(self.graph.vector, zip(*pairs))) for pairs in parts.values()]

    def _product(self, left: Vector, right: Vector) -> int:
        make = self.graph.node
        for factors, rest in (left.nodes, right.nodes), (right.nodes, left.nodes):
            if len(factors) > 1 and factors[0] == factors[-1] and len(set(factors)) == 1:
                return make(ops.mul, factors[0], make(ops.total, *rest))
        return make(ops.dot, left, right)

    # Stable forms. Each gives None where its pattern does not match.

    def _logsumexp(self, value: Value, *operands: Any) -> int:
        make, logits = self.graph.node, [*map(self._node.__getitem__, operands)]
        top = make(SHIFT, make(ops.maximum, *logits))
        whole = make(ops.total, *[make(ops.exp, make(ops.sub, z, top)) for z in logits])
        self._softmaxes[value] = Softmax(top, whole, frozenset(logits))
        return make(ops.add, top, make(ops.log, whole))

    def _share(self, _: Value, logit: Any, normaliser: Any) -> int | None:
        if not (softmax := self._softmax_of(logit, normaliser)):
            return None
        make = self.graph.node
        power = make(ops.exp, make(ops.sub, self._node[logit], softmax.top))
        return make(ops.div, power, softmax.whole)

    def _softmax_of(self, logit: Any, normaliser: Any) -> Softmax | None:
        """The softmax with that normaliser, if this is one of its logits or a choice of them."""
        softmax = self._softmaxes.get(normaliser)
        if softmax and self._node[logit] not in softmax.logits:
            choices = self._operands(logit, ops.take)[1:]
            if not choices or not softmax.logits.issuperset(self._vector(choices).nodes):
                return None
        return softmax

    def _surprise_at_logit(self, logit: int, softmax: Softmax) -> int:
        make = self.graph.node
        return make(ops.sub, make(ops.log, softmax.whole), make(ops.sub, logit, softmax.top))

    def _surprise(self, p: Any) -> int | None:
        """−log(p), for a p that comes from a softmax or a sigmoid."""
        node, make = self._node, self.graph.node
        if logit := self._operands(p, ops.sigmoid):
            return make(ops.softplus, make(ops.neg, node[logit[0]]))
        difference = self._operands(p, ops.sub)
        if difference and node[difference[0]] == node[1.0]:
            logit = self._operands(difference[1], ops.sigmoid)
            return make(ops.softplus, node[logit[0]]) if logit else None
        index, *shares = self._operands(p, ops.take) or (None, p)
        pairs = [self._operands(share, ops.share) for share in shares]
        if not all(pair and self._softmax_of(*pair) for pair in pairs):
            return None
        logits, normalisers = zip(*pairs)
        if len(set(normalisers)) > 1:
            return None
        chosen = node[logits[0]] if index is None else self._take(node[index], self._vector(logits))
        return self._surprise_at_logit(chosen, self._softmaxes[normalisers[0]])

    def _log(self, _: Value, p: Any) -> int | None:
        surprise = self._surprise(p)
        return None if surprise is None else self.graph.node(ops.neg, surprise)

    def _neg(self, _: Value, x: Any) -> int | None:
        p = self._operands(x, ops.log)
        return self._surprise(*p) if p else None

    def _sub(self, _: Value, a: Any, b: Any) -> int | None:
        if a in self._softmaxes and (softmax := self._softmax_of(b, a)):
            return self._surprise_at_logit(self._node[b], softmax)
        if b in self._softmaxes and (softmax := self._softmax_of(a, b)):
            return self.graph.node(ops.neg, self._surprise_at_logit(self._node[a], softmax))
        return None

    def _operands(self, x: Any, op: Any) -> tuple[Any, ...]:
        """The operands of x, if the trace made it by that operation."""
        made = isinstance(x, Value) and x.op is op and self.graph.kind[self._node[x]] != HELD
        return x.operands if made else ()


_STABLE: dict[Op, Callable[..., int | None]] = {
    ops.logsumexp: Rewritten._logsumexp,
    ops.share: Rewritten._share,
    ops.log: Rewritten._log,
    ops.neg: Rewritten._neg,
    ops.sub: Rewritten._sub,
}


def _with_flat_sums(trace: Trace) -> dict[Value, Any]:
    """Each node's operands, or a Sum that has taken in the sums and products only it uses."""
    steps: dict[Value, Any] = {node: node.operands for node in trace.nodes}
    uses = Counter(chain(trace.outputs, trace.checks, chain.from_iterable(steps.values())))
    for root in reversed(trace.nodes):
        if (root.op not in _SUMS and root.op is not ops.mean) or root not in steps:
            continue
        left: list[Any] = []
        right: list[Any] = []
        terms, pending = [], [root]
        while pending:
            x = pending.pop()
            if x is not root and (uses[x] > 1 or x not in steps):
                if isinstance(x, Value) or x:
                    terms.append(x)
                continue
            if x.op is ops.mul:
                a, b = steps.pop(x)
                left.append(a)
                right.append(b)
            elif x.op is ops.dot:
                weights, inputs, bias = ops.split_dot(steps[x] if x is root else steps.pop(x))
                left += weights
                right += inputs
                pending.append(bias)
            elif x is root or x.op in _SUMS:
                pending += (steps[x] if x is root else steps.pop(x))[::-1]
            else:
                terms.append(x)
        steps[root] = Sum(tuple(left), tuple(right), tuple(terms))
    return steps
