"""Symbols: Values with no number. Run on them, the table's rules give expressions."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

from autograd import ops
from autograd.errors import TraceError
from autograd.op import Op, serials
from autograd.support.scalars import NotANumberError
from autograd.value import Value, reflected


class Check(NamedTuple):
    """Where `condition` is 0, the error is `complaint`, with the number of `subject` put in."""

    condition: Value
    complaint: str
    subject: Value


class Draw(NamedTuple):
    """Symbols that stand for `source(len(symbols))`, which is to be called at every run."""

    symbols: list[Value]
    source: Callable[[int], Sequence[float]]


@dataclass
class Tracing:
    """What a function that is being traced has asked for, besides its results."""

    checks: list[Check] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)
    refusals: list[TraceError] = field(default_factory=list)  # kept, since it may swallow them


tracing: ContextVar[Tracing | None] = ContextVar("tracing", default=None)

NO_NUMBER = (
    "a traced Value has no number yet, so it cannot be branched on or read with .data. "
    "For `a if x > 0 else b` write where(x > 0, a, b), joining conditions with & or |; "
    "for max(v.data for v in xs) or max(xs) write maximum(xs); and detach(v) stops a gradient"
)


def refuse(message: str) -> NoReturn:
    """Raise TraceError, and spoil the trace in progress even if the error is caught."""
    error = TraceError(message)
    if progress := tracing.get():
        progress.refusals.append(error)
    raise error


class Symbol(Value):
    """Operations on it are recorded but not computed, and so are its comparisons."""

    __slots__ = ()
    grad, y = 0.0, None

    def __init__(self, label: str | None = None) -> None:
        self.op = self.left = self.right = None
        self.label, self.role, self.serial = label, "input", next(serials)

    @staticmethod
    @lru_cache
    def recorder(op: Op) -> Callable[..., Value]:  # type: ignore[override]
        arity, constant, new = op.arity, op.constant, object.__new__

        def record(left: Any, right: Any = None) -> Any:
            a: Any = None
            b = None
            try:
                if arity == 2:
                    if not isinstance(left, Value):
                        a, left = constant(left), None
                    if not isinstance(right, Value):
                        b, right = constant(right), None
                elif right is not None:
                    raise TypeError(f"{op.name} takes 1 input, but got 2")
                elif arity != 1:
                    a = left = tuple([x if isinstance(x, Value) else constant(x) for x in left])
            except NotANumberError:
                return NotImplemented
            node = new(Symbol)
            node.op, node.left, node.right, node.serial = op, left, right, next(serials)
            node.a, node.b = a, b  # its constants
            node.label = node.role = None
            return node

        return record

    @property
    def operands(self) -> tuple[Any, ...]:
        left, right = self.left, self.right  # a list has its constants among it already
        if left is None or right is None:
            return left if type(left) is tuple else super().operands
        return left, right

    @property
    def _data(self) -> float:  # type: ignore[override]
        raise NotANumberError("a symbol has no number")  # so Value's recorder leaves it to us

    @property
    def data(self) -> float:
        refuse(NO_NUMBER)

    @data.setter
    def data(self, _: float) -> None:
        refuse("a traced function cannot assign .data; return a new Value instead")

    def backward(self) -> None:
        refuse("a traced function cannot call backward(); use grad(L, inputs)")

    def _compare(self, relation: Op, *sides: Any) -> Any:
        return Symbol.recorder(relation)(*sides)

    def __and__(self, other: Any) -> Any:
        return (other and self) if type(other) is bool else self * other

    def __or__(self, other: Any) -> Any:
        return (other or self) if type(other) is bool else ops.maximum(self, other)

    __rand__, __ror__ = __and__, __or__

    def __float__(self) -> float:
        raise TraceError(
            "a traced Value cannot become a float. Write v.exp() or autograd.exp(v) rather than "
            "math.exp(v)"
        )

    def __index__(self) -> int:
        refuse("a traced Value is no index. For W[token] write take(W, token)")

    def __repr__(self) -> str:
        return f"Symbol({self.label!r})" if self.label else "Symbol()"


def _record_on_symbols() -> None:
    """Give Symbol its own copy of each operator and method that Value has from the table."""
    for op in ops.TABLE.values():
        name = "truediv" if op is ops.div else op.name
        record = Symbol.recorder(op)
        for method, own in (
            (name, record),
            (f"__{name}__", record),
            (f"__r{name}__", reflected(record)),
        ):
            if method in vars(Value) and op.arity and op is not ops.leaky_relu:
                setattr(Symbol, method, own)


_record_on_symbols()


def has_number(x: Any) -> bool:
    """Whether code may look at its number. In a trace no Value's will stay what it is now."""
    return not isinstance(x, Value) or not (isinstance(x, Symbol) or tracing.get())


def surely(condition: Any) -> bool:
    """Whether a comparison is known to be true, which one of symbols never is."""
    return has_number(condition) and bool(condition)


def require(condition: Any, complaint: str, subject: Any) -> None:
    """Raise ValueError unless the comparison is true: now or, in a trace, for each row."""
    if has_number(condition):
        if not condition:
            raise ValueError(complaint.format(subject))
    elif progress := tracing.get():
        progress.checks.append(Check(condition, complaint, subject))


def drawn(count: int, source: Callable[[int], Sequence[float]]) -> Sequence[Any]:
    """`source(count)`: random numbers, which a trace takes as further inputs."""
    if not (progress := tracing.get()):
        return source(count)
    progress.draws.append(Draw([Symbol() for _ in range(count)], source))
    return progress.draws[-1].symbols


def derivative(
    op: Op,
    position: int,
    operands: Sequence[Any],
    result: Any,
    textbook: bool = False,
    guarded: bool = True,
) -> Any:
    """One local derivative, for whatever the operands are: floats, Values or symbols.

    `textbook` gives the forms that books print. Unless `guarded`, the operation's `level` is left
    out, which matters only at single points.
    """
    if op.variadic:
        return op.slopes(operands, result)[position]
    rule = op.derivatives[position]
    level = guarded and op.level is not None and op.level(*operands)[position]
    if not has_number(level):  # there the rule is given 1s, so that it stays finite
        safe = [ops.where(level, 1.0, x) for x in (*operands, result)]
        return ops.where(level, 0.0, rule(*safe))
    slope = 0.0 if level else rule(*operands, result)
    return _as_in_books(slope, result) if textbook and op in (ops.sigmoid, ops.tanh) else slope


def _as_in_books(slope: Any, y: Value) -> Any:
    """An activation's slope in terms of its result: σ(−x) is 1 − y, and sech(x)² is 1 − y²."""
    if not isinstance(slope, Value) or slope is y or slope.op is None:
        return slope
    if slope.op is ops.sigmoid:
        return 1 - y
    if slope.op is ops.power and slope.left.op is ops.sech:
        return 1 - y**2
    return slope.op(*[_as_in_books(x, y) for x in slope.operands])


def simplify(expression: Any, atoms: Container[Value]) -> Any:
    """A rule's expression without its `× 1`, `+ 0` and `^1`. Nothing under `atoms` is visited."""
    if not isinstance(expression, Value):
        return float(expression)
    if expression.op is None or expression in atoms:
        return expression
    return simplified(expression.op, *[simplify(x, atoms) for x in expression.operands])


def simplified(op: Op, *operands: Any) -> Any:
    """`op(*operands)`, or something shorter that equals it."""
    first, last = (None if isinstance(x, Value) else x for x in (operands[0], operands[-1]))
    if op is ops.mul:
        if first == 0 or last == 0:
            return 0.0
        if first in (1, -1):
            return operands[1] if first == 1 else simplified(ops.neg, operands[1])
        if last is not None and first is None:
            return simplified(op, last, operands[0])
    if last == 0 and op in (ops.add, ops.sub):
        return operands[0]
    if first == 0 and op is ops.add:
        return operands[1]
    if last == 1 and op in (ops.div, ops.power):
        return operands[0]
    if last == 0 and op is ops.power:
        return 1.0
    return op(*operands)
