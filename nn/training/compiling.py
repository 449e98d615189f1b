"""Compiling a model, where that can be done without changing what it computes."""

import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from autograd import DomainError, TraceError, Value
from autograd.compiler.program import Program
from autograd.compiler.randomness import no_random_draws
from autograd.compiler.trace import Trace, trace
from autograd.errors import at_row
from autograd.passes.symbols import symbol
from autograd.support.scalars import as_number, is_number
from autograd.support.tables import Array
from autograd.walking.names import is_ours
from nn.mlp import is_stock
from nn.module import Module
from nn.parameters import restored

RowFunction: TypeAlias = Callable[..., Sequence[Any]]  # takes a row of each table

_TRIAL_ROWS = 6


def compile_model(
    model: Module, function: RowFunction, tables: Sequence[Array], trusted: bool, **options: Any
) -> Program | None:
    """A function of the model as a Program with those options, or None and a line saying why.

    The function is `trusted` if, the model aside, it runs none of the user's code.
    """
    sizes = {name: table.shape[1] for name, table in zip("xt", tables)}
    try:
        if trusted and is_stock(model):
            return Program(trace(function, sizes), **options)
        program = Program(_guarded_trace(model, function, sizes), **options)
        _try_out(model, function, program, tables)
    except Exception as reason:  # if it is a real fault, the eager run will meet it too
        cause = str(reason).partition(". ")[0].partition("\n")[0]
        frames = traceback.walk_tb(reason.__traceback__)
        places = [f" ({f.f_code.co_name}, line {line})" for f, line in frames if not is_ours(f)]
        place = places[-1] if places else ""
        print(f"The model cannot be traced{place}, so it runs eagerly: {cause}.", file=sys.stderr)
        return None
    return program


def row_by_row(function: RowFunction, tables: Sequence[Array]) -> Array:
    """The function's outputs for each row of the tables, by the scalar engine."""
    results = []
    for row, arguments in enumerate(zip(*tables)):
        with at_row(row):
            outputs = function(*[x.astype(float).tolist() for x in arguments])
        results.append([y.data if isinstance(y, Value) else as_number(y) for y in outputs])
    return np.array(results)


def _guarded_trace(model: Module, function: RowFunction, sizes: dict[str, int]) -> Trace:
    with restored(model) as stores, no_random_draws(function):
        first = trace(function, sizes)
        # A number that forward() changes becomes a symbol: counting is harmless, using it is not.
        for store, before in stores:
            for key in before if isinstance(store, dict) else ():
                if is_number(now := store.get(key)) and now != before[key]:
                    store[key] = symbol()
        second = trace(function, sizes)
    if any(x.op for x in first.captured):
        raise TraceError("it uses a result that was computed outside forward()")
    if _shape(first) != _shape(second):
        raise TraceError("it computes something different at each call")
    return first


def _shape(traced: Trace) -> list[Any]:
    """All that a trace computes, in a form that can be compared."""
    own = [*[x for symbols in traced.inputs.values() for x in symbols], *traced.nodes]
    keys: dict[Any, Any] = {node: (i,) for i, node in enumerate(own)}
    keys |= {x: (i, x._data) for i, x in enumerate(traced.captured)}
    steps: list[tuple[Any, Sequence[Value]]] = [(node.op, node.operands) for node in traced.nodes]
    steps.append((None, traced.outputs))
    return [(op and op.name, list(map(keys.get, operands, operands))) for op, operands in steps]


def _try_out(
    model: Module, function: RowFunction, program: Program, tables: Sequence[Array]
) -> None:
    """Compare on real rows, from the least target to the greatest, for what no trace can see."""
    ranked = np.argsort(tables[-1][:, 0], kind="stable")
    rows = ranked[np.unique(np.linspace(0, len(ranked) - 1, _TRIAL_ROWS).astype(int))]
    sample = [table[rows] for table in tables]
    try:
        with restored(model):
            expected = row_by_row(function, sample)
    except DomainError:
        return  # the real run will name the row
    if not np.allclose(program.run(sample, program.numbers())[0], expected, 1e-7, 1e-9):
        raise TraceError("it computes something different on real numbers")
