"""The public functions that take sequences or defaults. The rest are the table's own entries."""

from collections.abc import Iterable, Sequence
from typing import Any

from autograd import ops
from autograd.errors import TraceError
from autograd.op import Op, place
from autograd.passes.symbols import Symbol, has_number, surely
from autograd.support.scalars import as_number, described, is_number, is_row
from autograd.value import Operand, Value

_HUGE_LOGIT = 1000


def total(xs: Iterable[Operand]) -> Any:
    """The sum of a sequence, as one node."""
    operands = _listed(xs, "total", may_be_empty=True)
    return ops.total(*operands) if operands else 0.0


def mean(xs: Iterable[Operand]) -> Any:
    """The mean of a sequence."""
    return ops.mean(*_listed(xs, "mean"))


def dot(ws: Iterable[Operand], xs: Iterable[Operand], bias: Operand = 0) -> Any:
    """w1·x1 + w2·x2 + … + bias, as one node."""
    if type(ws) is not list or type(xs) is not list:
        ws, xs = _listed(ws, "dot", may_be_empty=True), _listed(xs, "dot", may_be_empty=True)
    if len(ws) != len(xs):
        raise ValueError(f"dot got {len(ws)} weights but {len(xs)} inputs")
    return ops.dot(*ws, *xs, bias)


def maximum(*xs: Any) -> Any:
    """The greatest of several operands, or of one sequence. A tie splits the gradient evenly."""
    return _extreme(ops.maximum, xs)


def minimum(*xs: Any) -> Any:
    """The least of several operands, or of one sequence. A tie splits the gradient evenly."""
    return _extreme(ops.minimum, xs)


def logsumexp(xs: Iterable[Operand]) -> Any:
    """ln Σ exp(x), without overflow."""
    return ops.logsumexp(*_listed(xs, "logsumexp"))


def softmax(xs: Iterable[Operand]) -> list[Any]:
    """exp(x − logsumexp(xs)) for each x: n + 1 nodes, where a full Jacobian needs n² edges."""
    logits, normaliser = normalised(_listed(xs, "softmax"))
    return [ops.share(x, normaliser) for x in logits]


def normalised(xs: Sequence[Any]) -> tuple[list[Any], Any]:
    """Logits with their logsumexp. Shifting them all alike changes no probability, and keeps the
    digits that huge ones would round away. Ordinary ones are left alone, for a simpler graph."""
    logits = [x if isinstance(x, Value) else ops.share.constant(x) for x in xs]
    normaliser = ops.logsumexp(*logits)
    if surely((normaliser > _HUGE_LOGIT) | (normaliser < -_HUGE_LOGIT)):
        top = ops.detach(ops.maximum(*logits))
        logits = [x - top for x in logits]
        normaliser = ops.logsumexp(*logits)
    return logits, normaliser


def leaky_relu(x: Operand, slope: Operand = 0.01) -> Any:
    """x above 0, else slope·x."""
    return ops.leaky_relu(x, slope)


def where(condition: Any, a: Operand, b: Operand) -> Any:
    """a if the condition holds, else b, as in `where(x > 0, a, b)`. The other gets no gradient."""
    if is_number(condition) and condition not in (0, 1):
        raise ValueError(
            f"where takes a comparison first, not {condition}. To reverse one, swap a and b: "
            "~True is -2 in Python"
        )
    return ops.where(condition, a, b)


def take(table: Any, i: Any) -> Any:
    """table[i], for a list of Values or of rows. `i` is a whole number, or a Value holding one."""
    rows = table if hasattr(table, "shape") and not hasattr(table, "iloc") else None
    rows = _listed(table, "take") if rows is None else rows
    if has_number(i):
        index = i.data if isinstance(i, Value) else as_number(i, "take's index is a whole number")
        _mark_as_steering(i)
        return rows[place(index, len(rows))]
    return _taken(list(rows), i)


def _mark_as_steering(index: Any) -> None:
    """The entry comes back as it is, so a live page could not otherwise know what chose it."""
    waiting = [index] if isinstance(index, Value) else []
    while waiting:
        if not hasattr(node := waiting.pop(), "steers"):
            node.steers = True
            waiting += node.inputs


def _taken(entries: Sequence[Any], i: Value) -> Any:
    """With an index that is not known yet, each column of the table becomes one node."""
    first = entries[0]
    if isinstance(first, Value) or not is_row(first):
        record = (i if isinstance(i, Symbol) else Symbol).recorder(ops.take)
        if (node := record((i, *entries))) is NotImplemented:
            raise TraceError("to be traced, take needs a table of Values or numbers")
        return node
    if not all(is_row(row) and len(row) == len(first) for row in entries):
        raise TraceError("to be traced, take needs rows of one length")
    row = [_taken(column, i) for column in zip(*entries)]
    if hasattr(first, "__array_ufunc__"):  # the row of an array is an array, and adds as one
        import numpy as np

        return np.array(row, object)
    return tuple(row) if isinstance(first, tuple) else row


def _extreme(op: Op, xs: tuple[Any, ...]) -> Any:
    if len(xs) != 1:
        return op(*_listed(xs, op.name))
    return op(*_listed(xs[0], op.name)) if is_row(xs[0]) else op(*xs)


def _listed(xs: Any, name: str, may_be_empty: bool = False) -> list[Any]:
    if type(xs) is not list:
        if not is_row(xs):
            raise TypeError(f"{name} takes a sequence, as in {name}([a, b]), not {described(xs)}")
        xs = list(xs.to_numpy() if hasattr(xs, "columns") else xs)  # its rows, not their names
    if not xs and not may_be_empty:
        raise ValueError(f"{name} needs at least one input")
    return xs  # type: ignore[no-any-return]
