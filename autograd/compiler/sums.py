"""A sum is one node, however it was written.

`flattened` sees to that once a function has been traced. But most of a network's nodes are the
products and partial sums of `sum(w * x for ...)`, and it is far quicker never to keep those. So
under `with_running_sums`, such a sum is recorded as one node from the start.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any, NoReturn

from autograd import ops
from autograd.errors import TraceError
from autograd.op import Op, serials
from autograd.passes.symbols import Symbol
from autograd.value import Node, Value


class Side:
    """The left or the right factors of some sums of products, and how many sums have them."""

    __slots__ = ("factors", "uses", "vector")

    def __init__(self, factors: tuple[Any, ...]) -> None:
        self.factors, self.uses = factors, 0
        self.vector: Any = None  # for `rewrite` to fill in


class Sides(dict[tuple[Any, ...], Side]):
    def __missing__(self, factors: tuple[Any, ...]) -> Side:
        side = self[factors] = Side(factors)
        return side


class Sum:
    """Σ left·right + Σ terms."""

    __slots__ = ("left", "right", "terms")

    def __init__(self, left: Side, right: Side, terms: tuple[Any, ...]) -> None:
        self.left, self.right, self.terms = left, right, terms


class _StepByStep(Op):
    """A dot that is replayed as the products and additions that were written."""

    def __call__(self, *operands: Any) -> Any:
        return self.value(operands)


_RUNNING_SUM = _StepByStep("running_sum", "", ops.dot.value, *ops.dot.derivatives, variadic=True)
_SUMS = {ops.add, ops.total, ops.dot, _RUNNING_SUM}


def flattened(nodes: Sequence[Any], results: Sequence[Value], sides: Sides) -> dict[Value, Any]:
    """Each node's operands, or a Sum that has taken in the sums and products only it uses."""
    steps: dict[Value, Any] = {}
    used, roots, nothing = list(results), [], sides[()]
    for node in nodes:
        if (op := node.op) is _RUNNING_SUM:
            left, right, bias = node.weights, node.signals, node.bias
        elif op is ops.dot:
            left, right, bias = ops.split_dot(node.operands)
        else:
            steps[node] = operands = node.operands
            used += operands
            if op in _SUMS or op is ops.mean:
                steps[node] = Sum(nothing, nothing, operands)
                roots.append(node)
            continue
        terms = () if type(bias) is float and not bias else (bias,)
        steps[node] = Sum(sides[left], sides[right], terms)
        if terms:
            used.append(bias)
            roots.append(node)
    uses = Counter(chain(used, *sides))  # only a term is taken in, so a factor need count just once
    for root in reversed(roots):
        if root in steps:
            _take_in(steps[root], steps, uses, sides)
    return steps


def _take_in(step: Sum, steps: dict[Value, Any], uses: Counter[Any], sides: Sides) -> None:
    left, right, terms = list(step.left.factors), list(step.right.factors), []
    pending = list(reversed(step.terms))
    while pending:
        x = pending.pop()
        if uses[x] > 1 or x not in steps or not (x.op in _SUMS or x.op is ops.mul):
            if type(x) is not float or x:
                terms.append(x)
        elif x.op is ops.mul:
            a, b = steps.pop(x)
            left.append(a)
            right.append(b)
        else:
            inner = steps.pop(x)
            left += inner.left.factors
            right += inner.right.factors
            pending += reversed(inner.terms)
    step.terms = tuple(terms)
    if len(left) > len(step.left.factors):
        step.left, step.right = sides[tuple(left)], sides[tuple(right)]


@dataclass
class _Running:
    has_begun: bool = False
    is_spoiled: bool = False


class _Spoiled(BaseException):
    """The function looks at its own graph, as `grad` does, so it needs every node."""


_running: ContextVar[_Running | None] = ContextVar("running", default=None)


def with_running_sums(attempt: Callable[[], Any]) -> Any:
    """What `attempt` returns. If it needs the nodes that were left out, it is called again."""
    token = _running.set(state := _Running())
    try:
        result = attempt()
        if not state.is_spoiled:  # it may have swallowed the exception
            return result
    except _Spoiled:
        pass
    finally:
        _running.reset(token)
    token = _running.set(None)
    try:
        return attempt()
    finally:
        _running.reset(token)


def _spoil(*_: Any) -> NoReturn:
    if not (state := _running.get()):
        raise TraceError("this is left over from a trace, and has no graph")
    state.is_spoiled = True
    raise _Spoiled


def _graph(result: Value) -> list[Value]:
    state = _running.get()
    return _spoil() if state and state.has_begun else Value.graph(result)


_add, _mul = Symbol.recorder(ops.add), Symbol.recorder(ops.mul)


def _product(left: Any, right: Any) -> Any:
    if not isinstance(right, Value):
        return _mul(left, right)
    node = _Product()
    node.left, node.right, node.serial = left, right, next(serials)
    node.label = node.role = None
    return node


def _weighted(right: Any, left: Any) -> Any:
    if type(left) is not Value:
        return _mul(left, right)
    node = _Product()
    node.left, node.right, node.serial = left, right, next(serials)
    node.label = node.role = None
    return node


class _Product(Symbol):
    """Of two Values. Added to another, to 0 or to a bias, it begins a PartialSum."""

    __slots__ = ()
    __init__ = object.__init__
    op, a, b = ops.mul, None, None

    def __add__(self, other: Any) -> Any:
        if type(other) is _Product and _running.get():
            return self.__radd__(0) + other
        return _add(self, other)

    def __radd__(self, bias: Any) -> Any:
        is_zero = type(bias) in (int, float) and not bias
        if not ((is_zero or type(bias) is Value) and (state := _running.get())):
            return _add(bias, self)
        state.has_begun = True
        node = PartialSum()
        node.left, node.b = [0.0 if is_zero else bias, self.left, self.right], 3
        node.serial, node.label, node.role = next(serials), None, None
        return node


class PartialSum(Symbol):
    """The first `b` entries of the list [bias, w1, x1, w2, x2, ...], which later ones extend."""

    __slots__ = ()
    __init__ = object.__init__
    op, right = _RUNNING_SUM, None
    operands = edges = property(_spoil)

    def __add__(self, other: Any) -> Any:
        entries = self.left
        if type(other) is not _Product or len(entries) != self.b:
            return _add(self, other)
        entries.append(other.left)
        entries.append(other.right)
        node = PartialSum()
        node.left, node.b, node.serial = entries, self.b + 2, next(serials)
        node.label = node.role = None
        return node


class _SettledSum(Symbol):
    """It reads as a dot does, but shares its tuples of factors with other sums."""

    __slots__ = ()
    op, right = _RUNNING_SUM, None
    weights, signals, bias = vars(Node)["a"], vars(Node)["b"], vars(Node)["y"]  # slots, renamed

    @property
    def left(self) -> tuple[Any, ...]:
        return (*self.weights, *self.signals, self.bias)


class Settling:
    """Fixes the operands of those partial sums that a result turns out to need."""

    def __init__(self) -> None:
        self._needed: list[Any] = []
        self._reached: dict[int, int] = {}

    def need(self, node: Value) -> Any:
        """Its operands, but for those that another partial sum of the same list has given."""
        self._needed.append(node)
        start = self._reached.get(key := id(node.left), 0)
        self._reached[key] = max(start, node.b)
        return node.left[start : node.b]

    def settle(self) -> None:
        """Each starts from the one before, so that a cumulative sum stays linear in size."""
        shared: dict[Any, Any] = {}
        latest: dict[int, Any] = {}
        has_prefixes = len(self._needed) > len(self._reached)
        for node in sorted(self._needed, key=attrgetter("b")):
            entries, stop = node.left, node.b
            start, bias = latest.get(id(entries)) or (1, entries[0])
            if has_prefixes:
                latest[id(entries)] = stop, node
            weights, signals = tuple(entries[start:stop:2]), tuple(entries[start + 1 : stop : 2])
            node.left, node.__class__, node.bias = None, _SettledSum, bias
            node.weights = shared.setdefault(weights, weights)
            node.signals = shared.setdefault(signals, signals)


Symbol.__mul__, Symbol.__rmul__ = _product, _weighted
Symbol.graph = _graph  # type: ignore[method-assign, assignment]
