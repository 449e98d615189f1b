"""Running a function once on symbols, to get its graph."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from math import isfinite
from operator import attrgetter
from typing import Any

from autograd.compiler.sums import PartialSum, Settling, with_running_sums
from autograd.errors import TraceError
from autograd.op import TABLE, Op
from autograd.passes.symbols import NO_NUMBER, Check, Draw, Symbol, Tracing, refuse, tracing
from autograd.support.scalars import as_number
from autograd.value import Value

_step = attrgetter("op", "operands")


@dataclass
class Trace:
    inputs: dict[str, list[Value]]  # the symbols of each argument, by its name
    outputs: list[Value]
    nodes: list[Value]  # the operations that lead to the outputs and the checks, oldest first
    captured: list[Value]  # leaves, and results from before the trace, to be read at each call
    requirements: list[Check] = field(default_factory=list)
    draws: list[Draw] = field(default_factory=list)  # together, they are the last input, "r"
    started: int = 0  # a Value with a later serial was made by the function

    def __post_init__(self) -> None:
        # A custom operation's rules are the user's code too, and may read numbers or draw them.
        used = dict.fromkeys([node.op for node in self.nodes])
        self._rules = [_spelled_out(op) for op in used if op and TABLE.get(op.name) is not op]

    @property
    def checks(self) -> list[Value]:
        """Conditions that are 0 on a row which the function would have refused."""
        return [check.condition for check in self.requirements]

    def verify(self, copies: Mapping[Value, Any]) -> None:
        """Raise what the function would have, given each node's counterpart on one row."""
        for condition, complaint, subject in self.requirements:
            if not copies[condition]:
                raise ValueError(complaint.format(copies[subject]))

    def same_as(self, other: "Trace") -> bool:
        """Whether the two compute the same thing, from the same Values."""
        return self._rules == other._rules and self._steps == other._steps

    @cached_property
    def _steps(self) -> list[Any]:
        own = [*[x for symbols in self.inputs.values() for x in symbols], *self.nodes]
        keys: dict[Any, Any] = {node: (i,) for i, node in enumerate(own)}
        for i, x in enumerate(self.captured):
            keys[x] = (i, x._data) if x.serial > self.started else (None, x.serial)
        steps = chain(map(_step, self.nodes), [(None, self.outputs), (None, self.checks)])
        # Tuples of plain things, which the garbage collector soon stops looking at.
        return [(op and op.name, *map(keys.get, xs, xs)) for op, xs in steps]


def trace(function: Callable[..., Sequence[Any]], sizes: dict[str, int]) -> Trace:
    """Call the function with a list of symbols for each of `sizes`. It returns its outputs."""
    traced: Trace = with_running_sums(lambda: _trace(function, sizes))
    return traced


def _trace(function: Callable[..., Sequence[Any]], sizes: dict[str, int]) -> Trace:
    start, progress = Symbol().serial, Tracing()
    inputs: dict[str, list[Value]] = {
        name: [Symbol(f"{name}{i + 1}") for i in range(n)] for name, n in sizes.items()
    }
    outputs = [
        y if isinstance(y, Value) else Value(as_number(y, "the function must return one Value"))
        for y in _traced(progress, function, *map(list, inputs.values()))
    ]
    if progress.draws:
        inputs["r"] = [x for draw in progress.draws for x in draw.symbols]
    seen: set[Any] = {x for symbols in inputs.values() for x in symbols}
    nodes: list[Value] = []
    captured: list[Value] = []
    sums = Settling()
    pending: list[Sequence[Any]] = [outputs, [check.condition for check in progress.checks]]
    while pending:
        if seen.issuperset(operands := pending.pop()):
            continue
        for x in operands:
            if x not in seen:
                seen.add(x)
                if not isinstance(x, Value):
                    continue
                if x.op is None or x.serial < start:
                    captured.append(x)
                    continue
                nodes.append(x)
                if type(x) is PartialSum:
                    pending.append(sums.need(x))
                else:
                    pending.append(x.operands)
    sums.settle()
    if any(isinstance(x, Symbol) for x in captured):
        raise TraceError("the function uses something that it kept from an earlier call")
    nodes.sort(key=attrgetter("serial"))
    return Trace(inputs, outputs, nodes, captured, progress.checks, progress.draws, start)


def _spelled_out(op: Op) -> list[Any]:
    """What its rules compute, as far as they run on symbols, in a form that can be compared."""
    stand_ins: list[Value] = [Symbol() for _ in range(op.arity + 1)]

    def spelled(x: Any) -> Any:
        if not isinstance(x, Value):
            return x
        if x.op is None:
            return stand_ins.index(x) if x in stand_ins else None
        return [x.op.name, *map(spelled, x.operands)]

    rules = []
    for rule in (op.value, *op.derivatives):
        with suppress(TypeError, ValueError):  # writing the program will say what is wrong
            rules.append(spelled(symbolically(rule, *stand_ins)))
    return rules


def symbolically(function: Callable[..., Any], *args: Any) -> Any:
    """Call it with every Value's number hidden, so that none can be frozen into the program."""
    return _traced(Tracing(), function, *args)


def _traced(progress: Tracing, function: Callable[..., Any], *args: Any) -> Any:
    token = tracing.set(progress)
    try:
        return function(*args)
    finally:
        tracing.reset(token)
        if progress.refusals:  # whatever the function made of it
            raise progress.refusals[0] from None


def _hide_numbers_from_traces() -> None:
    """Make an ordinary Value answer as a symbol does, in a thread that is tracing.

    A weight's number will have changed by the time the program runs. This is added from here so
    that `Value`, which students read, knows nothing of tracing.
    """
    plain, compare, reduce = vars(Value)["data"], Value._compare, vars(Value)["__reduce__"]

    def read(x: Value) -> float:
        return refuse(NO_NUMBER) if tracing.get() else x._data

    def write(x: Value, number: float) -> None:
        if type(number) is float and isfinite(number) and not tracing.get():
            x._data = number  # a hand-written optimiser comes here for every weight
        else:
            (vars(Symbol)["data"] if tracing.get() else plain).fset(x, number)

    def compared(x: Value, relation: Op, *sides: Any) -> Any:
        return Symbol.recorder(relation)(*sides) if tracing.get() else compare(x, relation, *sides)

    def copied(x: Value) -> Any:
        if tracing.get():
            refuse("a traced Value has no number to copy; detach(v) stops a gradient")
        return reduce(x)

    Value.__reduce__ = copied  # type: ignore[method-assign, assignment]
    Value.data = property(read, write, doc=plain.__doc__)  # type: ignore[method-assign, assignment]
    Value._compare = compared  # type: ignore[method-assign, assignment]


_hide_numbers_from_traces()
