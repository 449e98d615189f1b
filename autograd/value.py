"""`Value`: a number that remembers how it was computed, and can run the chain rule in reverse.

The lesson is the first three parts: the node, the forward pass and the backward pass.
"""

from __future__ import annotations

from math import isfinite, nan
from operator import attrgetter
from typing import Any, Literal, TypeAlias

from autograd import ops
from autograd.copying import reduce_value
from autograd.op import UNDEFINED, Node, Op, serials
from autograd.passes.flow import store_gradients
from autograd.support.scalars import NotANumberError, as_number, is_number, micrograd_name

Operand: TypeAlias = "Value | float"


class Value(Node):
    """One real number in a computation graph.

    A leaf has no `op`. Any other node was made by `op` from the operands `left` and `right`, each
    a Value or a plain constant. They held `a` and `b` then, and the result was `y`; so a later
    change to `.data` cannot alter the gradient. An operation on a list, such as `dot`, has all
    its operands in `left` and their numbers in `a`. `serial` counts up as Values are made.
    """

    # The node

    __slots__ = ("_data", "a", "b", "grad", "label", "left", "op", "right", "role", "serial", "y")
    left: Any
    right: Any
    a: Any
    b: Any
    y: Any

    def __init__(
        self,
        data: float,
        label: str | None = None,
        role: Literal["input", "parameter"] | None = None,
    ) -> None:
        self._data = data if type(data) is float and isfinite(data) else as_number(data)
        self.grad = 0.0
        self.op: Op | None = None
        self.left = self.right = self.a = self.b = self.y = None
        self.serial = next(serials)
        self.label, self.role = label, role
        if label is not None:
            self.named(label)

    # The forward pass

    @staticmethod
    def record(op: Op, left: Any, right: Any = None) -> Value:
        """Apply an operation, and return a node that remembers it."""
        a: Any
        b = None
        try:
            if op.arity == 2:
                a = left._data if isinstance(left, Value) else op.constant(left)
                b = right._data if isinstance(right, Value) else op.constant(right)
                y = op.compute(a, b)
            elif op.arity == 1:
                y = op.compute(a := left._data)
            else:
                a = tuple([x._data if isinstance(x, Value) else op.constant(x) for x in left])
                y = op.compute(a)
        except NotANumberError:
            return NotImplemented  # type: ignore[no-any-return]  # an array, say, knows what to do
        except UNDEFINED:
            y = nan
        if not isfinite(y):
            raise op.refusal(left, right)
        node = object.__new__(Value)
        node.op, node.left, node.right = op, left, right
        node.a, node.b, node.y = a, b, y
        node._data, node.grad, node.serial = y, 0.0, next(serials)
        node.label = node.role = None
        return node

    # The backward pass

    def graph(self) -> list[Value]:
        """This Value and all that it depends on, oldest first: inputs before their consumers."""
        nodes, seen = [self], {self}
        for node in nodes:
            for x in node.left if type(node.left) is tuple else (node.left, node.right):
                if isinstance(x, Value) and x not in seen:
                    seen.add(x)
                    nodes.append(x)
        nodes.sort(key=attrgetter("serial"))
        return nodes

    @staticmethod
    def _chain_rule(nodes: list[Value]) -> None:
        """Along every edge, input.grad += node.grad × local derivative.

        Newest first, so a node has heard from all its consumers before it passes anything on.
        """
        for node in nodes:
            node.grad = 0.0
        nodes[-1].grad = 1.0
        for node in reversed(nodes):
            op = node.op
            if op is None:
                continue
            if op.arity == 2:
                if isinstance(node.left, Value):
                    node.left.grad += node.grad * op.derivatives[0](node.a, node.b, node.y)
                if isinstance(node.right, Value):
                    node.right.grad += node.grad * op.derivatives[1](node.a, node.b, node.y)
            elif op.arity == 1:
                node.left.grad += node.grad * op.derivatives[0](node.a, node.y)
            elif node.grad or not op.variadic:  # the sum of a dead neuron has nothing to pass on
                for x, local in zip(node.left, op.slopes(node.a, node.y)):
                    if isinstance(x, Value):
                        x.grad += node.grad * local

    def backward(self) -> None:
        """Add ∂self/∂leaf to every leaf's `.grad`. Inner nodes hold this pass alone.

        If a gradient is not finite, it raises DomainError and changes nothing.
        """
        store_gradients(self.graph(), self._chain_rule)

    def zero_grad(self) -> None:
        """Clear the gradient of this Value and of everything under it."""
        for node in self.graph():
            node.grad = 0.0

    # Each operator and method records one entry of the table in ops.py

    # fmt: off
    def __add__(self, other: Operand) -> Value: return self.record(ops.add, self, other)
    def __sub__(self, other: Operand) -> Value: return self.record(ops.sub, self, other)
    def __mul__(self, other: Operand) -> Value: return self.record(ops.mul, self, other)
    def __truediv__(self, other: Operand) -> Value: return self.record(ops.div, self, other)
    def __pow__(self, other: Operand) -> Value: return self.record(ops.power, self, other)
    def __radd__(self, other: Operand) -> Value: return self.record(ops.add, other, self)
    def __rsub__(self, other: Operand) -> Value: return self.record(ops.sub, other, self)
    def __rmul__(self, other: Operand) -> Value: return self.record(ops.mul, other, self)
    def __rtruediv__(self, other: Operand) -> Value: return self.record(ops.div, other, self)
    def __rpow__(self, other: Operand) -> Value: return self.record(ops.power, other, self)
    def __neg__(self) -> Value: return self.record(ops.neg, self)
    def __abs__(self) -> Value: return self.record(ops.absolute, self)
    def __pos__(self) -> Value: return self
    def exp(self) -> Value: return self.record(ops.exp, self)
    def log(self) -> Value: return self.record(ops.log, self)
    def log2(self) -> Value: return self.record(ops.log2, self)
    def log10(self) -> Value: return self.record(ops.log10, self)
    def log1p(self) -> Value: return self.record(ops.log1p, self)
    def sqrt(self) -> Value: return self.record(ops.sqrt, self)
    def sin(self) -> Value: return self.record(ops.sin, self)
    def cos(self) -> Value: return self.record(ops.cos, self)
    def tan(self) -> Value: return self.record(ops.tan, self)
    def arctan(self) -> Value: return self.record(ops.arctan, self)
    def sinh(self) -> Value: return self.record(ops.sinh, self)
    def cosh(self) -> Value: return self.record(ops.cosh, self)
    def erf(self) -> Value: return self.record(ops.erf, self)
    def tanh(self) -> Value: return self.record(ops.tanh, self)
    def sigmoid(self) -> Value: return self.record(ops.sigmoid, self)
    def softplus(self) -> Value: return self.record(ops.softplus, self)
    def gelu(self) -> Value: return self.record(ops.gelu, self)
    def relu(self) -> Value: return self.record(ops.relu, self)
    def step(self) -> Value: return self.record(ops.step, self)
    def detach(self) -> Value: return self.record(ops.detach, self)
    def leaky_relu(self, slope: Operand = 0.01) -> Any: return ops.leaky_relu(self, slope)
    # fmt: on

    # Reading a node

    @property
    def data(self) -> float:
        """The number itself."""
        return self._data

    @data.setter
    def data(self, number: float) -> None:
        self._data = number if type(number) is float and isfinite(number) else as_number(number)

    @property
    def operands(self) -> tuple[Any, ...]:
        """What the operation was applied to, in order: Values, and floats for constants."""
        if type(self.left) is tuple:
            return tuple([x if isinstance(x, Value) else a for x, a in zip(self.left, self.a)])
        left = self.left if isinstance(self.left, Value) else self.a
        right = self.right if isinstance(self.right, Value) else self.b
        return () if left is None else (left,) if right is None else (left, right)

    @property
    def numbers(self) -> tuple[float, ...]:
        """The number that each operand held when this node was recorded, and then the result."""
        if type(self.a) is tuple:
            return (*self.a, self.y)
        return tuple([x for x in (self.a, self.b, self.y) if x is not None])

    @property
    def edges(self) -> list[tuple[int, Value]]:
        """Each operand that is no constant, with its position."""
        operands = self.left if type(self.left) is tuple else (self.left, self.right)
        return [(position, x) for position, x in enumerate(operands) if isinstance(x, Value)]

    @property
    def inputs(self) -> tuple[Value, ...]:
        """The Values that this one came from, in order."""
        return tuple([x for _, x in self.edges])

    def named(self, label: str) -> Value:
        """Set the label and return the same Value."""
        if not isinstance(label, str):
            raise TypeError(f"a label is a string, not {type(label).__name__}")
        self.label = label
        return self

    # Getting on with Python, NumPy and habits from micrograd

    def _compare(self, relation: Op, *sides: Any) -> Any:
        return relation.value(*[x.data if isinstance(x, Value) else x for x in sides]) == 1

    # fmt: off
    def __lt__(self, other: Operand) -> Any: return self._compare(ops.less, self, other)
    def __gt__(self, other: Operand) -> Any: return self._compare(ops.less, other, self)
    def __le__(self, other: Operand) -> Any: return self._compare(ops.at_most, self, other)
    def __ge__(self, other: Operand) -> Any: return self._compare(ops.at_most, other, self)
    # fmt: on

    def __eq__(self, other: object) -> Any:
        # Two Values are equal only if they are the same one, so `w in parameters` is exact.
        return self._compare(ops.equal, self, other) if is_number(other) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return self._compare(ops.unequal, self, other) if is_number(other) else NotImplemented

    def __bool__(self) -> bool:
        return self.data != 0

    def __float__(self) -> float:
        raise TypeError(
            "float(v) would drop the gradient. Write v.exp() or autograd.exp(v) rather than "
            "math.exp(v), or v.data for the number"
        )

    def __index__(self) -> int:
        raise TypeError("a Value is no index: write take(table, i) for table[i]")

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self._data!r}, grad={self.grad!r}{label})"

    __hash__, __reduce__, conjugate = object.__hash__, reduce_value, __pos__
    _prev, _op = micrograd_name("_prev", "v.inputs"), micrograd_name("_op", "v.op.name")
