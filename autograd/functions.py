"""The public functions that take sequences or defaults. The rest are the table's own entries."""

from collections.abc import Iterable
from math import isfinite
from typing import Any, TypeAlias, overload

from autograd import ops
from autograd.op import Op
from autograd.support.scalars import is_row
from autograd.value import Value, new_node

Operand: TypeAlias = Value | float


class _Reduction:
    """An operation over a whole sequence, recorded as one node."""

    def __init__(self, op: Op, doc: str) -> None:
        self._op = op
        self.__doc__ = doc

    @overload
    def __call__(self, xs: Iterable[float]) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, xs: Iterable[Operand]) -> Value: ...
    def __call__(self, xs: Any) -> Any:
        operands = _listed(xs, self._op.name, may_be_empty=self._op is ops.total)
        return _reduce(self._op, operands) if operands else 0.0

    def __repr__(self) -> str:
        return repr(self._op)


total = _Reduction(ops.total, "The sum of a sequence.")
mean = _Reduction(ops.mean, "The mean of a sequence.")
logsumexp = _Reduction(ops.logsumexp, "ln Σ exp(x), without overflow.")


def dot(ws: Iterable[Operand], xs: Iterable[Operand], bias: Operand = 0) -> Any:
    """w1·x1 + w2·x2 + … + bias, as one node."""
    if type(ws) is not list or type(xs) is not list:
        ws, xs = _listed(ws, "dot", may_be_empty=True), _listed(xs, "dot", may_be_empty=True)
    if len(ws) != len(xs):
        raise ValueError(f"dot got {len(ws)} weights but {len(xs)} inputs")
    return _reduce(ops.dot, (*ws, *xs, bias))


def softmax(xs: Iterable[Operand]) -> list[Any]:
    """Probabilities in proportion to exp(x), without overflow."""
    logits = _listed(xs, "softmax")
    return ops.softmax([x if isinstance(x, Value) else ops.share.constant(x) for x in logits])


def leaky_relu(x: Operand, slope: Operand = 0.01) -> Any:
    """x above 0, else slope·x."""
    return ops.leaky_relu(x, slope)


def _listed(xs: Any, name: str, may_be_empty: bool = False) -> tuple[Any, ...]:
    if type(xs) is not list and not is_row(xs):
        raise TypeError(f"{name} takes a sequence, as in {name}([a, b]), not {type(xs).__name__}")
    items = tuple(xs)
    if not items and not may_be_empty:
        raise ValueError(f"{name} needs at least one input")
    return items


def _reduce(op: Op, operands: tuple[Any, ...]) -> Any:
    """A short cut to `op(*operands)` for the usual case, where all of them are Values."""
    try:
        numbers = [x._data for x in operands]
        if isfinite(result := op.value(numbers)):
            numbers.append(result)
            return new_node(result, op, operands, tuple(numbers))
    except (AttributeError, TypeError):
        pass
    return op(*operands)
