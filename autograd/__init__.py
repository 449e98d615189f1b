"""A scalar autograd engine. To see how it works, read `value.py` and `ops.py`."""

from typing import TYPE_CHECKING

from autograd import text
from autograd.custom import custom_op
from autograd.errors import DomainError, StaleGraphError, TraceError
from autograd.functions import (
    dot,
    leaky_relu,
    logsumexp,
    maximum,
    mean,
    minimum,
    softmax,
    take,
    total,
    where,
)
from autograd.higher import grad, hessian
from autograd.ops import (
    arctan,
    cos,
    cosh,
    detach,
    erf,
    exp,
    gelu,
    log,
    log1p,
    log2,
    log10,
    relu,
    sigmoid,
    sin,
    sinh,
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
    from autograd.checking import check_engine, gradcheck
    from autograd.compiler import compile
    from autograd.explaining import explain
    from autograd.formulas import formula
    from autograd.grading import grade
else:
    __getattr__, __dir__ = on_first_use(
        globals(),
        gradcheck="checking",
        check_engine="checking",
        formula="formulas",
        compile="compiler",
        explain="explaining",
        grade="grading",
    )

__all__ = [
    "DomainError",
    "StaleGraphError",
    "Step",
    "TraceError",
    "Value",
    "Walk",
    "arctan",
    "check_engine",
    "compile",
    "cos",
    "cosh",
    "custom_op",
    "detach",
    "dot",
    "erf",
    "exp",
    "explain",
    "formula",
    "gelu",
    "grad",
    "gradcheck",
    "grade",
    "hessian",
    "leaky_relu",
    "log",
    "log1p",
    "log2",
    "log10",
    "logsumexp",
    "maximum",
    "mean",
    "minimum",
    "relu",
    "sigmoid",
    "sin",
    "sinh",
    "softmax",
    "softplus",
    "sqrt",
    "step",
    "take",
    "tan",
    "tanh",
    "text",
    "total",
    "where",
]
