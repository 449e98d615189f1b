"""`Value`: a number that remembers how it was computed, and can run the chain rule in reverse."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from itertools import count
from math import isfinite
from typing import Any, Literal

from autograd import ops
from autograd.errors import TraceError
from autograd.op import UNDEFINED, Node, Op
from autograd.support.scalars import as_number, is_number

tracing = ContextVar("tracing", default=False)  # true while `compile` runs a function on symbols
_next_serial = count().__next__
_allocate = object.__new__

# The gradient of a node that nothing has flowed into. It is told by identity from a sum that
# happens to be 0, because only the first may hide an infinite slope further on.
_UNREACHED = float("0")


def record(op: Op, operands: Sequence[Any]) -> Value:
    """Apply an operation and return the new node. This is the whole forward pass."""
    operands = tuple([x if type(x) is Value else _operand(op, x) for x in operands])
    numbers = [x if type(x) is float else x._data for x in operands]
    result = None if None in numbers else op.evaluate(numbers, operands)
    return new_node(result, op, operands, (*numbers, result))


def _operand(op: Op, x: Any) -> Any:
    return x if (type(x) is float and isfinite(x)) or isinstance(x, Value) else op.constant(x)


def new_node(data: Any, op: Op | None, operands: tuple[Any, ...], numbers: Any) -> Value:
    """A Value with these fields, unchecked. One whose data is None is a symbol."""
    node = _allocate(Value)
    node._data = data
    node.grad = 0.0
    node.label = node.role = None
    node.op = op
    node.operands = operands
    node.numbers = numbers
    node.serial = _next_serial()
    return node


# Short cuts to `record` for one and two operands. Anything unusual is left to `record` itself.
def _unary(op: Op) -> Callable[[Value], Value]:
    compute = op.value

    def method(a: Value) -> Value:
        try:
            if isfinite(result := compute(x := a._data)):
                return new_node(result, op, (a,), (x, result))
        except (TypeError, *UNDEFINED):
            pass
        return record(op, (a,))

    return method


def _binary(op: Op, reflected: bool = False) -> Callable[[Value, Value | float], Value]:
    compute = op.value

    def method(a: Any, b: Any) -> Any:
        x = a._data
        try:
            if type(b) is Value:
                y = b._data
            elif type(b) is int or (type(b) is float and isfinite(b)):
                y = b = float(b)
            elif isinstance(b, Value) or is_number(b):
                y = None
            else:
                return NotImplemented  # an array of Values, say, knows what to do
            if reflected:
                a, b, x, y = b, a, y, x
            if isfinite(result := compute(x, y)):
                return new_node(result, op, (a, b), (x, y, result))
        except (TypeError, *UNDEFINED):
            pass
        return record(op, (b, a) if reflected and not isinstance(b, Value) else (a, b))

    return method


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Value, Value | float], bool]:
    return lambda a, b: compare(a.data, b.data if isinstance(b, Value) else b)


class Value(Node):
    """One real number in a computation graph.

    `op` made it from `operands`, which are Values and plain constants. `numbers` holds what the
    operands and the result were at that moment, so a later change to `.data` cannot alter the
    gradient. `serial` counts up as Values are made. `role` tells pictures what a leaf is.
    """

    __slots__ = ("_data", "grad", "label", "numbers", "op", "operands", "role", "serial")
    _record = staticmethod(record)

    def __init__(
        self,
        data: float,
        label: str | None = None,
        role: Literal["input", "parameter"] | None = None,
    ) -> None:
        self._data: Any = data if type(data) is float and isfinite(data) else as_number(data)
        self.grad = 0.0
        self.label = label
        self.role = role
        self.op: Op | None = None
        self.operands: tuple[Any, ...] = ()
        self.numbers: tuple[float, ...] = ()
        self.serial = _next_serial()
        if label is not None:
            self.named(label)

    @property
    def data(self) -> float:
        """The number itself."""
        number: float | None = self._data
        if number is None or tracing.get():
            raise TraceError(
                "a traced Value has no number yet, so it cannot be compared, branched on or read "
                "with .data. Choose with maximum, minimum, relu or step, and use detach() to "
                "stop a gradient"
            )
        return number

    @data.setter
    def data(self, number: float) -> None:
        if tracing.get():
            raise TraceError("a traced function cannot assign .data; return a new Value instead")
        self._data = as_number(number)

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The Values that this one came from, in order."""
        return tuple([x for x in self.operands if type(x) is not float])

    def named(self, label: str) -> Value:
        """Set the label and return the same Value."""
        if not isinstance(label, str):
            raise TypeError(f"a label is a string, not {type(label).__name__}")
        self.label = label
        return self

    def graph(self) -> list[Value]:
        """This Value and all that it depends on, oldest first: inputs before their consumers."""
        nodes, seen = [self], {self}
        for node in nodes:
            operands = node.operands
            if len(operands) > 4 and seen.issuperset(operands):
                continue  # most neurons: their weights and inputs have been met already
            for x in operands:
                if x not in seen and type(x) is not float:
                    seen.add(x)
                    nodes.append(x)
        nodes.sort(key=_by_serial)
        return nodes

    def backward(self) -> None:
        """Add ∂self/∂leaf to every leaf's `.grad`. Inner nodes hold this pass alone."""
        self.data  # noqa: B018 - a symbol has no gradient to compute
        nodes = self.graph()
        earlier = [node.grad for node in nodes]
        try:
            _chain_rule(nodes)
            for node, amount in zip(nodes, earlier):
                if node.op is None:
                    node.grad += amount
                if not isfinite(node.grad):
                    raise OverflowError
        except BaseException as failure:
            for node, amount in zip(nodes, earlier):
                node.grad = amount
            if not isinstance(failure, UNDEFINED):
                raise
            from autograd.passes.flow import first_fault

            raise first_fault(nodes) from None

    def zero_grad(self) -> None:
        """Clear the gradient of this Value and of everything under it."""
        for node in self.graph():
            node.grad = 0.0

    __add__, __radd__ = _binary(ops.add), _binary(ops.add, reflected=True)
    __sub__, __rsub__ = _binary(ops.sub), _binary(ops.sub, reflected=True)
    __mul__, __rmul__ = _binary(ops.mul), _binary(ops.mul, reflected=True)
    __truediv__, __rtruediv__ = _binary(ops.div), _binary(ops.div, reflected=True)
    __pow__, __rpow__ = _binary(ops.power), _binary(ops.power, reflected=True)
    __neg__, __abs__ = _unary(ops.neg), _unary(ops.absolute)
    exp, log, sqrt = _unary(ops.exp), _unary(ops.log), _unary(ops.sqrt)
    sin, cos, tan, arctan = _unary(ops.sin), _unary(ops.cos), _unary(ops.tan), _unary(ops.arctan)
    tanh, sigmoid, relu = _unary(ops.tanh), _unary(ops.sigmoid), _unary(ops.relu)
    softplus, gelu = _unary(ops.softplus), _unary(ops.gelu)
    step, detach = _unary(ops.step), _unary(ops.detach)

    def leaky_relu(self, slope: Value | float = 0.01) -> Value:
        return record(ops.leaky_relu, (self, slope))

    def __pos__(self) -> Value:
        return self

    conjugate = __pos__  # NumPy's var and std ask for it

    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        # Two Values are equal only if they are the same one, so `w in parameters` is exact.
        return bool(self.data == other) if is_number(other) else NotImplemented

    def __bool__(self) -> bool:
        return self.data != 0

    def __float__(self) -> float:
        advice = "Write v.exp() or autograd.exp(v) rather than math.exp(v)"
        if tracing.get():
            raise TraceError(f"a traced Value cannot become a float. {advice}")
        raise TypeError(f"float(v) would drop the gradient. {advice}, or v.data for the number")

    def __index__(self) -> int:
        raise TypeError("a Value is no index: use int(v.data), or dot with a one-hot row")

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self._data!r}, grad={self.grad!r}{label})"

    def __reduce__(self) -> tuple[Any, ...]:
        from autograd.copying import reduce_value

        return reduce_value(self)


_by_serial = operator.attrgetter("serial")


def _chain_rule(nodes: list[Value]) -> None:
    """Reverse mode: along every edge, input.grad += node.grad × local derivative.

    Newest first, so a node has heard from all its consumers before it passes anything on.
    """
    for node in nodes:
        node.grad = _UNREACHED
    nodes[-1].grad = 1.0
    for node in reversed(nodes):
        op, upstream = node.op, node.grad
        if op is None or upstream is _UNREACHED:
            continue
        numbers = node.numbers
        if op.variadic:
            for x, local in zip(node.operands, op.derivatives[0](numbers[:-1], numbers[-1])):
                if type(x) is not float:
                    x.grad += upstream * local
        else:
            position = 0
            for x in node.operands:
                if type(x) is not float:
                    local = op.derivatives[position](*numbers)
                    if local or not op.flat:  # a flat region cuts the path
                        x.grad += upstream * local
                position += 1  # noqa: SIM113 - enumerate costs a tenth of the pass
