"""How wrong a prediction is. Given plain numbers, each loss returns a float."""

from collections.abc import Callable
from typing import Any

from autograd import TraceError, Value, dot, log, mean, ops, softplus, sqrt, total
from autograd.op import Op
from autograd.support.scalars import as_number, is_row
from autograd.value import tracing
from nn.module import as_list

# Below these a probability has saturated: 1/p² is about to overflow, or 1 − p has few digits left.
_SMALLEST_P = 1e-150
_SMALLEST_COMPLEMENT = 1e-7


def _requirement(name: str, slack: Callable[[Any], Any]) -> Op:
    """A check that survives tracing: 0, with no gradient, unless the slack is negative."""
    return Op(name, f"{name}({{0}})", lambda x: 0 * sqrt(slack(x)), lambda *_: 0.0, flat=True)


_REQUIRE_SUM = _requirement("require_probabilities_sum_to_1", lambda s: 1e-6 - abs(s - 1))
_REQUIRE_RANGE = _requirement("require_probability_from_0_to_1", lambda p: p * (1 - p))


def mse(outputs: Any, targets: Any) -> Any:
    """The mean of (t − y)²."""
    squares = _squared_errors(outputs, targets)
    return mean(squares) if len(squares) > 1 else squares[0]


def sse(outputs: Any, targets: Any) -> Any:
    """The sum of (t − y)²."""
    return summed(_squared_errors(outputs, targets))


def cross_entropy(probabilities: Any, label: Any, logits: bool = False) -> Any:
    """−ln p of the right class. `label` is the class's index, or a one-hot row."""
    outputs = [_operand(p, "an output") for p in as_list(probabilities)]
    if len(outputs) < 2:
        raise ValueError(
            "cross_entropy takes an output for each class; for one, use binary_cross_entropy"
        )
    if logits:
        outputs, normaliser = ops.normalised(outputs)
    else:
        _check_distribution(outputs, "the probabilities", "; for raw scores, pass logits=True")
    weights = _one_hot(label, len(outputs))
    terms = [
        (t, normaliser - output if logits else _surprise(output))
        for t, output in zip(weights, outputs)
        if not _is(t, 0)
    ]
    if tracing.get() and not logits and any(getattr(p, "op", 0) is not ops.share for p in outputs):
        terms += [
            (1, check) for check in (_REQUIRE_SUM(total(outputs)), *map(_REQUIRE_RANGE, outputs))
        ]
    return _weighted(terms)


def binary_cross_entropy(p: Any, target: Any, logits: bool = False) -> Any:
    """−t·ln p − (1 − t)·ln(1 − p), for one probability p and a target t from 0 to 1."""
    pairs = _pairs(p, target)
    if len(pairs) > 1:
        raise ValueError(
            f"binary_cross_entropy takes one output, not {len(pairs)}; "
            "apply it to each and combine them with total() or mean()"
        )
    ((p, t),) = pairs
    _check_probability(t, "the target")
    if not logits:
        _check_probability(p, "p", "; for a raw score, pass logits=True")
    terms = []
    if not _is(t, 0):
        terms.append((t, softplus(-p) if logits else _surprise(p)))
    if not _is(t, 1):
        terms.append((1 - t, softplus(p) if logits else _surprise_at_not(p)))
    if tracing.get() and not logits and getattr(p, "op", None) is not ops.sigmoid:
        terms.append((1, _REQUIRE_RANGE(p)))
    return _weighted(terms)


def _surprise(p: Any) -> Any:
    """−ln p: through p, as in a textbook, unless p has underflowed (or, in a trace, might)."""
    op = getattr(p, "op", None)
    if op in (ops.share, ops.sigmoid) and (tracing.get() or p < _SMALLEST_P):
        return p.operands[1] - p.operands[0] if op is ops.share else softplus(-p.operands[0])
    return -log(p)


def _surprise_at_not(p: Any) -> Any:
    """−ln(1 − p), likewise."""
    if getattr(p, "op", None) is ops.sigmoid and (tracing.get() or p > 1 - _SMALLEST_COMPLEMENT):
        return softplus(p.operands[0])
    return -log(1 - p)


def _weighted(terms: list[tuple[Any, Any]]) -> Any:
    if len(terms) == 1 and _is(terms[0][0], 1):
        return terms[0][1]
    return dot([t for t, _ in terms], [surprise for _, surprise in terms])


def summed(terms: list[Any]) -> Any:
    """Their total, with no node of its own for a single term."""
    return total(terms) if len(terms) > 1 else terms[0]


def _is(x: Any, constant: float) -> bool:
    return not isinstance(x, Value) and x == constant


def _squared_errors(outputs: Any, targets: Any) -> list[Any]:
    return [ops.power(t - y, 2.0) for y, t in _pairs(outputs, targets)]


def _pairs(outputs: Any, targets: Any) -> list[tuple[Any, Any]]:
    """Each output with its target. The two must match in shape: nothing is broadcast."""
    if not (_is_row(outputs) or _is_row(targets)):
        return [(_operand(outputs, "an output"), _operand(targets, "a target"))]
    ys, ts = (list(x) if _is_row(x) else [x] for x in (outputs, targets))
    if len(ys) != len(ts) or not ys:
        raise ValueError(
            f"each output needs a target, but got {len(ys)} output(s) and {len(ts)} target(s)"
        )
    return [pair for y, t in zip(ys, ts) for pair in _pairs(y, t)]


def _is_row(x: Any) -> bool:
    if hasattr(x, "columns"):
        raise TypeError("a loss takes lists or arrays; use .to_numpy() on a DataFrame")
    return is_row(x)


def _operand(x: Any, what: str) -> Any:
    return x if isinstance(x, Value) else as_number(x, f"{what} is a Value or a finite number")


def _one_hot(label: Any, size: int) -> list[Any]:
    if _is_row(label):
        row = [_operand(t, "a target") for t in label]
        if len(row) != size:
            raise ValueError(f"{size} outputs need a one-hot row of {size}, not of {len(row)}")
        _check_distribution(row, "the targets")
        return row
    if isinstance(label, Value) and tracing.get():
        raise TraceError("a traced Value cannot pick a class; pass the label as a one-hot row")
    index = as_number(label, "the label is a class's index or a one-hot row")
    if index not in range(size):
        raise ValueError(f"with {size} outputs the label is from 0 to {size - 1}, not {label}")
    return [float(i == index) for i in range(size)]


def _check_probability(p: Any, what: str, advice: str = "") -> None:
    if not (isinstance(p, Value) and tracing.get()) and not 0 <= p <= 1:
        raise ValueError(f"{what} must be from 0 to 1, not {p:.6g}{advice}")


def _check_distribution(ps: list[Any], what: str, advice: str = "") -> None:
    if tracing.get() and any(isinstance(p, Value) for p in ps):
        return
    for p in ps:
        _check_probability(p, what, advice)
    whole = sum(p.data if isinstance(p, Value) else p for p in ps)
    if abs(whole - 1) > 1e-6:
        raise ValueError(f"{what} must sum to 1, not {whole:.7g}{advice}")
