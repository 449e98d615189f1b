"""`@compile`: the same function, with one program for each shape of its arguments."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial, update_wrapper
from time import perf_counter
from types import MethodType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from autograd.compiler.plain import as_plain_numbers
from autograd.compiler.program import Program
from autograd.compiler.trace import Trace, trace
from autograd.compiler.tracking import Tracked
from autograd.errors import DomainError, TraceError
from autograd.op import Op
from autograd.passes.flow import add_gradients
from autograd.passes.symbols import tracing
from autograd.support.scalars import NotANumberError, as_number, is_number, is_row
from autograd.support.tables import Array
from autograd.text import Text
from autograd.value import Value

_MOST_SHAPES = 500  # programs that are kept; the oldest makes way


class Decorated:
    """`source` is the program of the latest call, and `__wrapped__` the function as written."""

    __wrapped__: Callable[..., Any]

    def __init__(self, f: Callable[..., Any]) -> None:
        update_wrapper(self, f, updated=())
        self._tracked: dict[Any, Tracked] = {}
        self._latest: Program | None = None

    def __get__(self, owner: Any, _: type | None = None) -> Any:
        return self if owner is None else MethodType(self, owner)

    @property
    def source(self) -> Text:
        if self._latest is None:
            raise ValueError("the program depends on the arguments' shape: call the function first")
        return Text(self._latest.source)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        numbers: list[float] = []
        others: list[Any] = []
        shape = _shape((args, kwargs), numbers, others)
        if tracing.get() or any(isinstance(x, Value) for x in others):
            return self.__wrapped__(*args, **kwargs)  # it is part of a larger graph
        if not (tracked := self._tracked.get(shape)):
            traced = partial(self._trace, shape, len(numbers), others)
            roots = [self.__wrapped__, *others]
            tracked = self._tracked[shape] = Tracked(traced, _program, roots, fills_grad=True)
            if len(self._tracked) > _MOST_SHAPES:
                self._tracked.pop(next(iter(self._tracked)), None)
        current, self._latest = tracked.current()
        start = perf_counter()
        result = _run(self, self._latest, with_draws(np.array([numbers]), current))
        tracked.ran(perf_counter() - start)
        return result

    def _trace(self, shape: Any, count: int, others: list[Any]) -> Trace:
        def call(symbols: list[Value]) -> list[Any]:
            args, kwargs = _filled(shape, iter(symbols), iter(others))
            with as_plain_numbers(symbols):
                return one_output(self.__wrapped__(*args, **kwargs))

        try:
            return trace(call, {"x": max(count, 1)})
        except NotANumberError as error:
            if not re.search(r"not \w+ Symbol\(", str(error)):
                raise
            raise TraceError(
                "traced arguments are Values already: write x, not Value(x)"
            ) from error

    def __reduce__(self) -> Any:
        """A copy makes its own programs. A decorated function goes by its name, as any does."""
        name = getattr(self, "__name__", "")
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return Decorated, (self.__wrapped__,)

    def __repr__(self) -> str:
        return f"<compiled function {getattr(self, '__name__', '')}; see .source>"


class _Other(NamedTuple):
    """An argument that is no number, and so is part of the program."""

    key: Any


def _shape(argument: Any, numbers: list[float], others: list[Any]) -> Any:
    """The argument's nesting. What it holds is added to `numbers` or to `others`."""
    if isinstance(argument, np.ndarray) and argument.ndim:
        return np.ndarray, tuple([_shape(x, numbers, others) for x in _unflagged(argument)])
    if isinstance(argument, (list, tuple, range)):
        return type(argument), tuple([_shape(x, numbers, others) for x in _unflagged(argument)])
    if type(argument) is dict:
        return tuple(argument), tuple([_shape(x, numbers, others) for x in argument.values()])
    if not isinstance(argument, bool) and is_number(argument):
        numbers.append(as_number(argument, "a compiled function takes finite numbers"))
        return None
    if (hasattr(argument, "__array__") and is_row(argument)) or isinstance(argument, Iterator):
        raise TypeError(
            "a compiled function takes numbers, or lists or NumPy arrays of them, not "
            f"{type(argument).__name__}; convert it with list() or np.asarray()"
        )
    others.append(argument)
    return _Other(argument if isinstance(argument, (bool, str)) else (id(argument),))


def _unflagged(row: Any) -> Any:
    """A bool in a list or an array is data. One on its own is a flag, with a program for each."""
    if isinstance(row, tuple):
        return row
    cells = row.tolist() if isinstance(row, np.ndarray) else row
    return [float(x) if type(x) is bool else x for x in cells]


def _filled(shape: Any, symbols: Iterator[Value], others: Iterator[Any]) -> Any:
    if shape is None or isinstance(shape, _Other):
        return next(symbols if shape is None else others)
    kind, parts = shape[0], [_filled(part, symbols, others) for part in shape[1]]
    if isinstance(kind, tuple):
        return dict(zip(kind, parts))
    if kind is np.ndarray:
        return np.array(parts, object)
    return parts if kind is range else getattr(kind, "_make", kind)(parts)


def one_output(result: Any) -> list[Any]:
    if is_row(result):
        raise TypeError("the function must return one Value; add several with total()")
    return [result]


def with_draws(rows: Array, traced: Trace) -> list[Array]:
    """The tables that the program takes: these rows, and fresh numbers for any nn.Dropout."""
    tables = [rows if rows.size else np.zeros((1, 1))]
    if traced.draws:
        fresh = [[x for xs, draw in traced.draws for x in draw(len(xs))] for _ in tables[0]]
        tables.append(np.array(fresh))
    return tables


def _program(traced: Trace) -> Program:
    outer = [x for x in traced.captured if x.serial < traced.started]
    return Program(traced, outer, "p" if outer else None)


def _run(function: Decorated, program: Program, tables: list[Array]) -> Value:
    columns = program.numbers()
    slopes: Sequence[float] | DomainError
    try:
        values, gradient = program.run(tables, columns, name_rows=False)
        slopes = gradient.tolist()
    except DomainError as fault:  # if the value is there, it is `backward` that should say so
        values, slopes = program.run(tables, columns, name_rows=False, gradient=False)[0], fault
    if not program.parameters:
        return Value(values.item())
    call = _Call(getattr(function, "__name__", "f"), program, tables, columns, slopes)
    return Result(call, values.item())


class _Call(Op):
    """One call of a compiled function, as one operation on the Values that it closes over."""

    def __init__(
        self,
        name: str,
        program: Program,
        tables: list[Array],
        columns: list[Array],
        gradient: Sequence[float] | DomainError,
    ) -> None:
        def value(weights: Sequence[float]) -> float:
            given = [np.array(weights, float)[:, None], *columns[1:]]
            return float(program.run(tables, given, name_rows=False, gradient=False)[0].item())

        def unknown(*_: Any) -> NoReturn:
            raise self._opaque("differentiated again")

        def slopes(operands: Sequence[Any], result: Any) -> Sequence[Any]:
            if isinstance(result, Value):  # a slope can be named, but has no formula
                return [*map(Op(f"∂{name}", f"∂{written}/∂{{0}}", unknown, unknown), operands)]
            if isinstance(gradient, DomainError):
                raise gradient
            return gradient

        written = name.replace("{", "{{").replace("}", "}}")
        super().__init__(name, f"{written}({{0}})", value, slopes, variadic=True)
        self.operands, self.numbers = tuple(program.parameters), tuple(columns[0][:, 0].tolist())

    def _opaque(self, what: str) -> TypeError:
        return TypeError(
            f"the result of the compiled {self.name} is one node, which cannot be {what}; "
            f"for the whole graph call {self.name}.__wrapped__"
        )

    def __deepcopy__(self, _: Any) -> _Call:
        return self

    def __reduce__(self) -> NoReturn:
        raise self._opaque("pickled")


class Result(Value):
    """What a compiled function returns. As a graph's root it hands out its gradient directly."""

    __slots__ = ()

    def __init__(self, call: _Call, number: float) -> None:
        super().__init__(number)
        self.op, self.left, self.a, self.b, self.y = call, call.operands, call.numbers, None, number

    def backward(self) -> None:
        assert self.op is not None
        if add_gradients(self.left, self.op.slopes(self.a, self.y)):
            self.grad = 1.0
        else:
            super().backward()
