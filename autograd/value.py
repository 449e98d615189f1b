"""`Value`: a number that remembers how it was computed, and can run the chain rule in reverse.

The lesson is the first three parts: the node, the forward pass and the backward pass.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from math import isfinite, nan
from operator import attrgetter
from typing import Any, Literal, TypeAlias

from autograd import ops
from autograd.copying import reduce_value
from autograd.op import UNDEFINED, Op, Recordable, serials
from autograd.passes.flow import store_gradients
from autograd.support.scalars import NotANumberError, TwoNodes, as_number, is_number, micrograd_name


class Node(Recordable):
    """One number in a computation graph, and how it came about."""

    __slots__ = ("_data", "a", "b", "grad", "label", "left", "op", "right", "role", "serial", "y")

    _data: float  # the number, which users reach as `.data`
    grad: float  # ∂result/∂node, once `backward` has run
    op: Op | None  # the operation that made it, from the table in ops.py; None for a leaf
    left: Any  # its inputs, as in `left + right`; None where there is a constant, or nothing
    right: Any
    a: Any  # the numbers as they were then, y = op(a, b), whatever becomes of `.data`
    b: Any
    y: Any
    serial: int  # counts up as nodes are made
    # An operation on a whole list, such as `dot`, has the list in `left` and its numbers in `a`.


def recorder(op: Op) -> Callable[..., Value]:
    """The forward pass: a function that applies `op`, and returns a node that remembers it."""
    arity, compute, constant, new = op.arity, op.compute, op.constant, object.__new__

    def record(left: Any, right: Any = None) -> Any:
        try:
            if arity == 2:
                if isinstance(left, Value):
                    a: Any = left._data
                else:
                    a, left = constant(left), None
                if isinstance(right, Value):
                    b = right._data
                else:
                    b, right = constant(right), None
            elif right is not None:
                raise TypeError(f"{op.name} takes 1 input, but got 2")
            elif arity == 1:
                a, b = left._data, None
            else:
                a = tuple([x._data if isinstance(x, Value) else constant(x) for x in left])
                b = None
        except NotANumberError:  # an array, say, knows what to do
            return op(left) if arity == 1 else NotImplemented
        try:
            y = compute(a) if b is None else compute(a, b)
        except UNDEFINED:
            y = nan
        if not isfinite(y):
            op.refuse(op.unpacked(a, b), op.unpacked(left, right))
        node = new(Value)
        node.op, node.left, node.right = op, left, right
        node.a, node.b, node.y = a, b, y
        node._data, node.grad, node.serial = y, 0.0, next(serials)
        node.label = node.role = None
        return node

    return record


def chain_rule(nodes: list[Value]) -> None:
    """The backward pass: along every edge, input.grad += node.grad × local derivative.

    `nodes` are oldest first, and start with gradients of 0. Going through them in reverse, a node
    has heard from all its consumers before it passes anything on.
    """
    nodes[-1].grad = 1.0
    for node in reversed(nodes):
        op = node.op
        if op is None:
            if not isfinite(node.grad):
                raise OverflowError
        elif op.arity == 2:
            if node.left is not None:
                node.left.grad += node.grad * op.derivatives[0](node.a, node.b, node.y)
            if node.right is not None:
                node.right.grad += node.grad * op.derivatives[1](node.a, node.b, node.y)
        elif op.arity == 1:
            node.left.grad += node.grad * op.derivatives[0](node.a, node.y)
        elif node.grad or not op.variadic:  # the sum of a dead neuron has nothing to pass on
            for x, local in zip(node.left, op.slopes(node.a, node.y)):
                if isinstance(x, Value):
                    x.grad += node.grad * local


def reflected(method: Callable[..., Value]) -> Callable[..., Value]:
    return lambda self, other: method(other, self)


class Value(Node):
    """One finite real number that records what is done with it. `role` tells pictures what a
    leaf is."""

    __slots__ = ("steers",)
    steers: bool  # set only if an index for `take` depends on it, which no edge records

    def __init__(
        self,
        data: float,
        label: str | None = None,
        role: Literal["input", "parameter"] | None = None,
    ) -> None:
        self._data = data if type(data) is float and isfinite(data) else as_number(data)
        self.op = self.left = self.right = None
        self.grad, self.serial = 0.0, next(serials)
        self.label, self.role = label, role
        if label is not None:
            self.named(label)
        if role not in (None, "input", "parameter"):
            raise ValueError(f'a role is "input" or "parameter", not {role!r}')

    def backward(self) -> None:
        """Add ∂self/∂leaf to every leaf's `.grad`. Inner nodes hold this pass alone.

        If a gradient is not finite, it raises DomainError and changes nothing.
        """
        store_gradients(self.graph(), chain_rule)

    def graph(self) -> list[Value]:
        """This Value and all that it depends on, oldest first: inputs before their consumers."""
        nodes: list[Value] = []
        seen: set[Any] = {None}
        waiting = [self]
        while waiting:
            node = waiting.pop()
            while node not in seen:  # down the right operands, leaving the left ones for later
                seen.add(node)
                nodes.append(node)
                if type(node.left) is tuple:
                    waiting += [x for x in node.left if isinstance(x, Value) and x not in seen]
                elif node.left not in seen:
                    waiting.append(node.left)
                node = node.right
        nodes.sort(key=_by_age)
        return nodes

    def zero_grad(self) -> None:
        """Clear the gradient of this Value and of everything under it."""
        for node in self.graph():
            node.grad = 0.0

    # Each operator and method records one entry of the table.
    recorder = staticmethod(lru_cache(recorder))
    __add__, __sub__, __mul__ = recorder(ops.add), recorder(ops.sub), recorder(ops.mul)
    __truediv__, __pow__ = recorder(ops.div), recorder(ops.power)
    __radd__, __rsub__, __rmul__ = reflected(__add__), reflected(__sub__), reflected(__mul__)
    __rtruediv__, __rpow__ = reflected(__truediv__), reflected(__pow__)
    __neg__, __abs__, sqrt = recorder(ops.neg), recorder(ops.absolute), recorder(ops.sqrt)
    exp, log, log1p = recorder(ops.exp), recorder(ops.log), recorder(ops.log1p)
    log2, log10, erf = recorder(ops.log2), recorder(ops.log10), recorder(ops.erf)
    sin, cos, tan = recorder(ops.sin), recorder(ops.cos), recorder(ops.tan)
    arctan, sinh, cosh = recorder(ops.arctan), recorder(ops.sinh), recorder(ops.cosh)
    tanh, sigmoid, relu = recorder(ops.tanh), recorder(ops.sigmoid), recorder(ops.relu)
    softplus, gelu = recorder(ops.softplus), recorder(ops.gelu)
    step, detach = recorder(ops.step), recorder(ops.detach)

    def leaky_relu(self, slope: Operand = 0.01) -> Value:
        return ops.leaky_relu(self, slope)  # type: ignore[no-any-return]

    def __pos__(self) -> Value:
        return self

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
        if self.op is None:
            return ()
        left = self.a if self.left is None else self.left
        return self.op.unpacked(left, self.b if self.right is None else self.right)

    @property
    def numbers(self) -> tuple[float, ...]:
        """The number that each operand held when this node was recorded, and then the result."""
        return (*self.op.unpacked(self.a, self.b), self.y) if self.op else ()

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
        return self._equality(ops.equal, other)

    def __ne__(self, other: object) -> Any:
        return self._equality(ops.unequal, other)

    def _equality(self, relation: Op, other: object) -> Any:
        if type(other).__eq__ is not Value.__eq__:  # a number, or a thing with its own rule
            return self._compare(relation, self, other) if is_number(other) else NotImplemented
        # Two Values are equal only if they are the same one, so `w in parameters` is exact.
        as_nodes = (self is other) == (relation is ops.equal)
        is_plain = self is other or self._compare(relation, self, other) is as_nodes
        return as_nodes if is_plain else TwoNodes(as_nodes)

    def __bool__(self) -> bool:
        return self.data != 0

    def __float__(self) -> float:
        raise TypeError(
            "float(v) would drop the gradient. Write v.exp() or autograd.exp(v) rather than "
            "math.exp(v), or v.data for the number"
        )

    def __index__(self) -> int:
        raise TypeError("a Value is no index: write take(table, i) for table[i], or use v.data")

    def __format__(self, spec: str) -> str:
        return format(self.data, spec) if spec else repr(self)

    def __repr__(self) -> str:
        label = f", label={self.label!r}" if self.label else ""
        return f"Value(data={self._data!r}, grad={self.grad!r}{label})"

    __hash__, __reduce__, conjugate = object.__hash__, reduce_value, __pos__
    _prev, _op = micrograd_name("_prev", "v.inputs"), micrograd_name("_op", "v.op.name")


Operand: TypeAlias = Value | float
_by_age = attrgetter("serial")
