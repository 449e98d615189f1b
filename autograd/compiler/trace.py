"""Running a function once on symbols, to get its graph."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from autograd.errors import TraceError
from autograd.ops import TABLE
from autograd.passes.symbols import symbol
from autograd.support.scalars import as_number
from autograd.value import Value, tracing


@dataclass
class Trace:
    inputs: dict[str, list[Value]]  # the symbols of each argument, by its name
    outputs: list[Value]
    nodes: list[Value]  # the operations that lead to the outputs, oldest first
    captured: list[Value]  # Values from outside, to be read at each call


def trace(function: Callable[..., Sequence[Any]], sizes: dict[str, int]) -> Trace:
    """Call the function with a list of symbols for each of `sizes`. It returns its outputs."""
    start = symbol().serial
    inputs = {name: [symbol(f"{name}{i + 1}") for i in range(n)] for name, n in sizes.items()}
    outputs = [
        y if isinstance(y, Value) else Value(as_number(y, "the function must return one Value"))
        for y in symbolically(function, *map(list, inputs.values()))
    ]
    seen: set[Any] = {x for symbols in inputs.values() for x in symbols}
    nodes, captured = [], []
    pending: list[Sequence[Any]] = [outputs]
    for operands in pending:
        fresh = [x for x in dict.fromkeys(operands) if x not in seen and type(x) is not float]
        seen.update(fresh)
        made_here = [x for x in fresh if x.op and x.serial > start]
        captured += [x for x in fresh if not x.op or x.serial < start]
        nodes += made_here
        pending += [x.operands for x in made_here]
    if None in [x._data for x in captured]:
        raise TraceError("the function uses something that it kept from an earlier call")
    for op in {node.op for node in nodes if node.op} - set(TABLE.values()):
        for rule in (op.value, *op.derivatives):  # only so that any random draw happens now
            with suppress(TypeError, ValueError):
                symbolically(rule, *[symbol() for _ in op.derivatives])
    return Trace(inputs, outputs, sorted(nodes, key=lambda node: node.serial), captured)


def symbolically(function: Callable[..., Any], *args: Any) -> Any:
    """Call it with every Value's number hidden, so that none can be frozen into the program."""
    token = tracing.set(True)
    try:
        return function(*args)
    finally:
        tracing.reset(token)
