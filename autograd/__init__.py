"""A scalar autograd engine. To see how it works, read `ops.py` and then `value.py`."""

from typing import TYPE_CHECKING

from autograd import text
from autograd.custom import custom_op
from autograd.errors import DomainError, StaleGraphError, TraceError
from autograd.functions import dot, leaky_relu, logsumexp, mean, softmax, total
from autograd.higher import grad, hessian
from autograd.ops import (
    arctan,
    cos,
    detach,
    exp,
    gelu,
    log,
    maximum,
    minimum,
    relu,
    sigmoid,
    sin,
    softplus,
    sqrt,
    step,
    tan,
    tanh,
)
from autograd.support.lazy import on_first_use
from autograd.value import Value
from autograd.walking.steps import Step
from autograd.walking.walk import Walk

if TYPE_CHECKING:
    from autograd.checking import gradcheck
    from autograd.compiler import compile
    from autograd.explaining import explain
    from autograd.grading import grade
else:
    __getattr__, __dir__ = on_first_use(
        globals(), gradcheck="checking", compile="compiler", explain="explaining", grade="grading"
    )

__all__ = [
    "DomainError",
    "StaleGraphError",
    "Step",
    "TraceError",
    "Value",
    "Walk",
    "arctan",
    "compile",
    "cos",
    "custom_op",
    "detach",
    "dot",
    "exp",
    "explain",
    "gelu",
    "grad",
    "gradcheck",
    "grade",
    "hessian",
    "leaky_relu",
    "log",
    "logsumexp",
    "maximum",
    "mean",
    "minimum",
    "relu",
    "sigmoid",
    "sin",
    "softmax",
    "softplus",
    "sqrt",
    "step",
    "tan",
    "tanh",
    "text",
    "total",
]
