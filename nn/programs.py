"""Compiling a model, where that can be done without changing what it computes."""

import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any

from autograd import TraceError, Value
from autograd.compiler.program import Program
from autograd.compiler.randomness import no_random_draws
from autograd.compiler.tracing import Trace, trace
from autograd.names import is_ours
from nn.layers import Layer, Neuron
from nn.mlp import MLP
from nn.module import Module


def compile_model(
    model: Module,
    function: Callable[..., Sequence[Any]],
    sizes: dict[str, int],
    trusted: bool,
    *options: Any,
) -> Program | None:
    """A function of the model as a Program with those options, or None and a line saying why.

    The function is `trusted` if, the model aside, it runs none of the user's code.
    """
    try:
        if trusted and _is_stock(model):
            return Program(trace(function, sizes), *options)
        return Program(_guarded_trace(model, function, sizes), *options)
    except TraceError as reason:
        cause = str(reason).partition(". ")[0]
        frames = traceback.walk_tb(reason.__traceback__)
        places = [f" ({f.f_code.co_name}, line {line})" for f, line in frames if not is_ours(f)]
        place = places[-1] if places else ""
        print(f"The model cannot be traced{place}, so it runs eagerly: {cause}.", file=sys.stderr)
        return None


def _guarded_trace(
    model: Module, function: Callable[..., Sequence[Any]], sizes: dict[str, int]
) -> Trace:
    attributes = dict(vars(model))
    try:
        with no_random_draws(function):
            first, second = trace(function, sizes), trace(function, sizes)
    finally:
        vars(model).clear()  # forward() may have stored symbols
        vars(model).update(attributes)
    if any(x.op for x in first.captured):
        raise TraceError("it uses a result that was computed outside forward()")
    if _shape(first) != _shape(second):
        raise TraceError("it computes something different at each call")
    return first


def _is_stock(model: Any) -> bool:
    """Whether it is made wholly of our own parts, which neither branch nor draw numbers."""
    if "forward" in vars(model):
        return False
    if type(model) is Neuron:
        return isinstance(model.activation, str)
    parts = model.layers if type(model) is MLP else model.neurons if type(model) is Layer else None
    return parts is not None and all(map(_is_stock, parts))


def _shape(traced: Trace) -> list[Any]:
    """All that a trace computes, in a form that can be compared."""
    own = [*[x for symbols in traced.inputs.values() for x in symbols], *traced.nodes]
    keys: dict[Any, Any] = {node: (i,) for i, node in enumerate(own)}
    keys |= {x: (i, x._data) for i, x in enumerate(traced.captured)}
    steps: list[tuple[Any, Sequence[Value]]] = [(node.op, node.operands) for node in traced.nodes]
    steps.append((None, traced.outputs))
    return [(op and op.name, list(map(keys.get, operands, operands))) for op, operands in steps]
