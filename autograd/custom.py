"""Operations that users define."""

import inspect
import os
from collections.abc import Callable
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

from autograd.op import Op, Rule
from autograd.support.scalars import is_number
from autograd.value import Value

_defined: WeakValueDictionary[bytes, Op] = WeakValueDictionary()


def custom_op(name: str, value: Rule, *derivatives: Rule) -> Op:
    """A new operation, from its value and one derivative for each input.

    Each function takes all the inputs: `custom_op("cube", lambda x: x**3, lambda x: 3 * x**2)`.
    Written with gradwalk's functions, they also serve `grad`, `compile` and printed formulas.
    """
    if not isinstance(name, str) or not name:
        raise TypeError("custom_op takes a name first, then the value and the derivatives")
    if not derivatives:
        raise TypeError(f"custom_op {name!r} needs one derivative for each input")
    for rule in (value, *derivatives):
        _check_inputs(name, rule, len(derivatives))
    escaped = name.replace("{", "{{").replace("}", "}}")
    notation = f"{escaped}({', '.join(f'{{{i}}}' for i in range(len(derivatives)))})"
    count = len(derivatives)
    op = _CustomOp(name, notation, *[_guarded(name, rule, count) for rule in (value, *derivatives)])
    frame = inspect.currentframe()
    op.module = str(frame and frame.f_back and frame.f_back.f_globals.get("__name__"))
    op.token = os.urandom(16)
    _defined[op.token] = op
    return op


def _check_inputs(name: str, rule: Rule, count: int) -> None:
    if not callable(rule):
        raise TypeError(f"custom_op {name!r} takes functions, not {type(rule).__name__}")
    try:
        inspect.signature(rule).bind(*range(count))
    except ValueError:
        pass  # a built-in function may have no signature to check
    except TypeError:
        raise TypeError(
            f"custom_op {name!r} has {count} derivative(s), so each of its functions must take "
            f"{count} input(s): give one derivative for each input, each taking all the inputs"
        ) from None


def _guarded(name: str, rule: Rule, count: int) -> Callable[..., Any]:
    """The rule, made to return a real number for numbers, and to ignore the result `y`."""

    def guarded(*operands: Any) -> Any:
        result = rule(*operands[:count])
        if is_number(result):
            return float(result)
        if isinstance(result, complex):
            raise ValueError("not real")
        if not isinstance(result, Value):
            raise TypeError(f"{name} must give a number, not {type(result).__name__}")
        if not any(isinstance(x, Value) for x in operands):
            raise TypeError(f"{name} uses a Value that is not among its inputs; pass it in as one")
        return result

    return guarded


class _CustomOp(Op):
    """Pickled by reference, as functions are, since its rules are usually lambdas."""

    module: str
    token: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return _look_up, (self.token, self.module, self.name)


def _look_up(token: bytes, module: str, name: str) -> Op:
    if token in _defined:
        return _defined[token]
    for candidate in vars(import_module(module)).values():
        if isinstance(candidate, _CustomOp) and candidate.name == name:
            return candidate
    raise ValueError(f"to unpickle this, define the custom_op {name!r} at the top of {module}")
