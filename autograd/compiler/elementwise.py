"""The table's operations on arrays: their values in NumPy, and their rules run on symbols."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, reduce
from importlib import import_module
from math import isfinite
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from autograd import ops
from autograd.compiler.instructions import Instruction, Number, added, call
from autograd.compiler.trace import symbolically
from autograd.errors import TraceError
from autograd.op import UNDEFINED, Op, Rule
from autograd.passes.symbols import Symbol, derivative, simplify
from autograd.value import Value

COMPARISONS = (np.less, np.less_equal, np.equal, np.not_equal)

# What softmax takes from every logit. No gradient goes to it, since all that it got would cancel.
SHIFT = Op("shift", "{0}", float, lambda x, y: 0.0, array="{0}", flat=True)

# The logarithm in a cross-entropy. On Values, that loss turns to the logits if a probability is too
# small; it cannot choose in a trace, so it marks where the compiler is to do so.
LOG_OF_PROBABILITY = Op(
    "log", ops.log.notation, ops.log.value, *ops.log.derivatives, array=ops.log.array
)

# Operations on a list that NumPy takes a pair at a time.
FOLDED: dict[Op, np.ufunc] = {ops.total: np.add, ops.maximum: np.maximum, ops.minimum: np.minimum}

# The compiler meets these only inside the rules of a custom_op, where they are spelled out.
_SPELLED_OUT: dict[Op, Rule] = {
    ops.logsumexp: lambda xs: (
        (top := ops.maximum(*xs)) + ops.log(ops.total(*[ops.exp(x - top) for x in xs]))
    ),
    ops.take: lambda xs: (
        ops.total(*[ops.equal(xs[0], i) * x for i, x in enumerate(xs[1:])])
        / ops.total(*[ops.equal(xs[0], i) for i in range(len(xs) - 1)])
    ),
}


class _Recorder(NDArrayOperatorsMixin):
    """Stands for an array in an operation's NumPy form, and turns each call into an instruction."""

    def __init__(self, array: Instruction) -> None:
        self.array = array

    def __array_ufunc__(self, function: Any, _method: str, *operands: Any) -> "_Recorder":
        arrays = [x.array if isinstance(x, _Recorder) else Number(x) for x in operands]
        if function is np.multiply and type(operands[0]) is float and operands[0] == 1:
            return _Recorder(arrays[1])  # a comparison's result is a number already
        return _Recorder(call(function, *arrays))

    def __array_function__(self, function: Any, _types: Any, args: Any, _kwargs: Any) -> Any:
        return self.__array_ufunc__(function, "__call__", *args)


@cache
def _numpy_form(template: str, arity: int) -> Any:
    """The `array` of one of the table's entries, as a function."""
    names = "abc"[:arity]
    special = {name: partial(_special, name) for name in ("erf", "erfc")}
    return eval(f"lambda {', '.join(names)}: {template.format(*names)}", {"np": np, **special})


def _special(name: str, x: Any) -> Any:
    return getattr(import_module("scipy.special"), name)(x)


def value(op: Op, operands: Sequence[Instruction]) -> Instruction:
    """An operation's value, entry by entry."""
    first, last = operands[0], operands[-1]
    if op in FOLDED:
        return reduce(partial(call, FOLDED[op]), operands)
    if op is ops.unequal and is_comparison(first) and isinstance(last, Number) and not last.value:
        return first
    if op.array:
        result: Instruction = _numpy_form(op.array, op.arity)(*map(_Recorder, operands)).array
        return result
    symbols, arrays = _stand_ins(operands)
    rule = _SPELLED_OUT.get(op, op.value)
    return _evaluated(_run(op, rule, *([symbols] if op.variadic else symbols)), arrays)


def slope(
    op: Op,
    position: int,
    operands: Sequence[Instruction],
    result: Instruction,
    textbook: bool,
    total: Callable[[Sequence[Instruction]], Instruction] = added,
) -> Instruction:
    """One local derivative, from its rule in the table. `total` does any sum that the rule has."""
    (*symbols, y), arrays = _stand_ins([*operands, result])
    local = _run(op, derivative, op, position, tuple(symbols), y, textbook)
    return _evaluated(_run(op, simplify, local, arrays), arrays, total)


def is_comparison(array: Instruction) -> bool:
    return getattr(array, "function", None) in COMPARISONS


def _stand_ins(operands: Sequence[Instruction]) -> tuple[list[Any], dict[Value, Instruction]]:
    symbols = [array.value if isinstance(array, Number) else Symbol() for array in operands]
    return symbols, {x: array for x, array in zip(symbols, operands) if isinstance(x, Value)}


def _run(op: Op, rule: Rule, *args: Any) -> Any:
    try:
        return symbolically(rule, *args)
    except (TraceError, TypeError) as error:
        raise TraceError(f"in the rules of {op.name}: {error}") from None
    except UNDEFINED:
        return float("nan")  # its constants alone rule out a result, as in x / 0


def _evaluated(
    expression: Any,
    arrays: Mapping[Value, Instruction],
    total: Callable[[Sequence[Instruction]], Instruction] = added,
) -> Instruction:
    if not isinstance(expression, Value):
        # NumPy notices a nan that it makes, but not one that it is given.
        return Number(expression) if isfinite(expression) else call(np.sqrt, Number(-1))
    if expression in arrays:
        return arrays[expression]
    if expression.op is None:
        raise TypeError("a custom_op uses a Value that is not among its inputs; pass it in as one")
    operands = [_evaluated(x, arrays, total) for x in expression.operands]
    return total(operands) if expression.op is ops.total else value(expression.op, operands)
