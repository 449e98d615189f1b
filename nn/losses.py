"""How wrong a prediction is. Given plain numbers, each loss returns a float."""

from itertools import zip_longest
from typing import Any

from autograd import Value, dot, log, mean, ops, softplus, take, total
from autograd.compiler.elementwise import LOG_OF_PROBABILITY
from autograd.functions import normalised
from autograd.passes.symbols import has_number, require, surely
from autograd.support.scalars import as_number, is_row

_SMALLEST_P = 1e-305  # below this, the gradient 1/p is about to overflow
_FEW_DIGITS = 1e-7  # below this, 1 − p has lost half its digits


def mse(outputs: Any, targets: Any) -> Any:
    """The mean of (t − y)²."""
    squares = _squared_errors(outputs, targets)
    return mean(squares) if len(squares) > 1 else squares[0]


def sse(outputs: Any, targets: Any) -> Any:
    """The sum of (t − y)²."""
    return summed(_squared_errors(outputs, targets))


def cross_entropy(probabilities: Any, label: Any, logits: bool = False) -> Any:
    """−ln p of the right class. `label` is the class's index, or a one-hot row."""
    listed = probabilities if _is_row(probabilities) else [probabilities]
    outputs = [_operand(p, "an output") for p in listed]
    if len(outputs) < 2:
        raise ValueError(
            "cross_entropy takes an output for each class; for one, use binary_cross_entropy"
        )
    if logits:
        outputs, normaliser = normalised(outputs)
    elif not _is_softmax(outputs):
        _check_distribution(outputs, "the probabilities", "; for raw scores, pass logits=True")
    if _is_row(label):
        pairs = [(t, y) for t, y in zip(_one_hot(label, len(outputs)), outputs) if not _is(t, 0)]
    else:
        pairs = [(1, take(outputs, _class_index(label, len(outputs))))]
    return _weighted([(t, normaliser - y if logits else _surprise(y)) for t, y in pairs])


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
    if not logits and not _made_by(ops.sigmoid, p):
        _check_probability(p, "p", "; for a raw score, pass logits=True")
    terms = []
    if not _is(t, 0):
        terms.append((t, softplus(-p) if logits else _surprise(p)))
    if not _is(t, 1):
        terms.append((1 - t, softplus(p) if logits else _surprise_at_not(p)))
    return _weighted(terms)


def _surprise(p: Any) -> Any:
    """−ln p: through p, as in a textbook, unless it is too small to have a finite gradient."""
    if _made_by(ops.share, p) and surely(p < _SMALLEST_P):
        logit, normaliser = p.operands
        return normaliser - logit
    if _made_by(ops.sigmoid, p) and surely(p < _SMALLEST_P):
        return softplus(-p.operands[0])
    return -_log(p)


def _surprise_at_not(p: Any) -> Any:
    """−ln(1 − p), likewise. Near 1, the digits that p has rounded away are put back."""
    if _made_by(ops.sigmoid, p) and surely(p > 1 - _FEW_DIGITS):
        (logit,) = p.operands
        rest = 1 - p + ops.residue(logit)
        return softplus(logit) if rest < _SMALLEST_P else -log(rest)
    return -_log(1 - p)


def _log(p: Any) -> Any:
    return log(p) if has_number(p) else LOG_OF_PROBABILITY(p)


def _made_by(op: Any, x: Any) -> bool:
    return isinstance(x, Value) and x.op is op


def _is_softmax(ps: list[Any]) -> bool:
    """Whether these are all the outputs of one softmax, and so need no checking."""
    if not all(_made_by(ops.share, p) for p in ps):
        return False
    logits, normalisers = zip(*[p.operands for p in ps])
    return (
        len(set(normalisers)) == 1
        and _made_by(ops.logsumexp, normalisers[0])
        and all(a is b for a, b in zip_longest(logits, normalisers[0].operands))
    )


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
    row = [_operand(t, "a target") for t in label]
    if len(row) != size:
        raise ValueError(f"{size} outputs need a one-hot row of {size}, not of {len(row)}")
    _check_distribution(row, "the targets")
    return row


def _class_index(label: Any, size: int) -> Any:
    if isinstance(label, Value):
        return label  # `take` checks it
    if as_number(label, "the label is a class's index or a one-hot row") not in range(size):
        raise ValueError(f"with {size} outputs the label is from 0 to {size - 1}, not {label}")
    return label


def _check_probability(p: Any, what: str, advice: str = "") -> None:
    require((p >= 0) & (p <= 1), f"{what} must be from 0 to 1, not {{:.6g}}{advice}", p)


def _check_distribution(ps: list[Any], what: str, advice: str = "") -> None:
    for p in ps:
        _check_probability(p, what, advice)
    whole = total(ps)
    require(abs(whole - 1) <= 1e-6, f"{what} must sum to 1, not {{:.7g}}{advice}", whole)
