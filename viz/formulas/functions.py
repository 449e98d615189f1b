"""The functions that a formula may call, under each name that books give them."""

import math
from collections.abc import Callable
from typing import Any
from unicodedata import normalize

import autograd
from autograd import ops

Function = Callable[..., Any]


def numbers(*inputs: Any) -> tuple[Any, ...]:
    if any(isinstance(x, list) for x in inputs):
        raise ValueError("a list stands where one number is needed (write 0.5, not 0,5)")
    return inputs


def _of_list(function: Function) -> Function:
    """It takes `a, b, c` or `[a, b, c]`."""
    return lambda *xs: function(
        numbers(*(xs[0] if len(xs) == 1 and isinstance(xs[0], list) else xs))
    )


def _of_one(name: str, function: Function) -> Function:
    def call(*xs: Any) -> Any:
        if len(xs) != 1:
            raise TypeError(f"{name} takes 1 input, but got {len(xs)}")
        return function(*numbers(*xs))

    return call


def _dot(*xs: Any) -> Any:
    if len(xs) not in (2, 3):
        raise ValueError("write dot([w1, w2], [x1, x2]) or dot([w1, w2], [x1, x2], b)")
    weights, inputs = (numbers(*x) if isinstance(x, list) else [x] for x in xs[:2])
    return autograd.dot(weights, inputs, *numbers(*xs[2:]))


def _arcsin(x: Any) -> Any:
    return 2 * ops.arctan(ops.div(x, 1 + ops.sqrt(1 - x**2)))


_ARCSIN = autograd.custom_op("arcsin", _arcsin, lambda x: 1 / ops.sqrt(1 - x**2))
_UNARY = {op.name: op for op in ops.TABLE.values() if op.name in autograd.__all__ and op.arity == 1}
_UNARY |= {op.name: op for op in (ops.absolute, ops.sign, ops.sech)}
_COMPOSED: dict[str, Function] = {
    "sec": lambda x: ops.div(1, ops.cos(x)),
    "csc": lambda x: ops.div(1, ops.sin(x)),
    "cot": lambda x: ops.div(ops.cos(x), ops.sin(x)),
    "csch": lambda x: ops.div(1, ops.sinh(x)),
    "coth": lambda x: ops.div(1, ops.tanh(x)),
    "arcsin": _ARCSIN,
    "arccos": lambda x: math.pi / 2 - _ARCSIN(x),
}
OF_ONE = {name: _of_one(name, function) for name, function in (_UNARY | _COMPOSED).items()}
FUNCTIONS: dict[str, Function] = {
    **OF_ONE,
    "pow": lambda *xs: ops.power(*numbers(*xs)),
    "leaky_relu": lambda *xs: (ops.leaky_relu if xs[1:] else autograd.leaky_relu)(*numbers(*xs)),
    "dot": _dot,
    **{
        name: _of_list(getattr(autograd, name))
        for name in ("maximum", "minimum", "total", "mean", "logsumexp", "softmax")
    },
}
_ALIASES = {
    "σ": "sigmoid", "ln": "log", "log_e": "log", "log_2": "log2", "log_10": "log10",
    "max": "maximum", "min": "minimum", "Σ": "total", "sum": "total", "sgn": "sign",
    "atan": "arctan", "asin": "arcsin", "acos": "arccos", "cosec": "csc", "leakyrelu": "leaky_relu",
}  # fmt: skip


def function_called(name: str) -> str | None:
    """The key in FUNCTIONS that a name stands for, if any."""
    name = normalize("NFKC", name)  # 𝜎, pasted from a PDF, is σ
    name = name.lower() if name.isascii() else name  # ReLU is relu, but Σ is not σ
    name = _ALIASES.get(name, name)
    return name if name in FUNCTIONS else None
