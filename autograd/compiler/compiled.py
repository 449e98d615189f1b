"""`compile`: a scalar function as a NumPy program for its value and gradient."""

from collections.abc import Callable, Iterable
from numbers import Integral
from time import perf_counter
from typing import Any, overload

from autograd.compiler.decorated import Decorated, one_output, with_draws
from autograd.compiler.program import Program, places
from autograd.compiler.trace import Trace, trace
from autograd.compiler.tracking import Tracked
from autograd.higher import checked_values
from autograd.support.scalars import described
from autograd.support.tables import Array, as_table
from autograd.text import Text
from autograd.value import Value


class Compiled:
    """Call it on one point or on rows of points. `source` is the program that it runs."""

    def __init__(self, f: Callable[..., Any], n: int, parameters: list[Value] | None) -> None:
        self._n, self._parameters = n, parameters
        self._order: tuple[Program | None, Any] = None, None
        self._tracked = Tracked(
            lambda: trace(lambda x: one_output(f(x)), {"x": n}), self._program, [f]
        )

    def _program(self, traced: Trace) -> Program:
        if not self._parameters:
            return Program(traced, wrt="x")
        if inner := [x for x in traced.captured if x.op]:
            raise ValueError(
                f"{inner[0].label or 'a Value'} was computed outside the function, so no gradient "
                "would pass through it to the parameters; compute it inside"
            )
        return Program(traced, list(dict.fromkeys(self._parameters)), "p")

    @property
    def source(self) -> Text:
        return Text(self._tracked.current().program.source)

    def __call__(self, x: Any) -> tuple[Any, Array]:
        rows, flat = as_table(x, "x")
        points = rows.T if flat else rows
        if points.shape[1] != self._n:
            shape = (len(rows),) if flat else rows.shape
            raise ValueError(f"x must have shape ({self._n},) or (rows, {self._n}), not {shape}")
        traced, program = self._tracked.current()
        start = perf_counter()
        values, gradient = program.run(with_draws(points, traced), program.numbers(), not flat)
        self._tracked.ran(perf_counter() - start)
        if self._parameters:
            if (order := self._order)[0] is not program:
                order = self._order = program, places(self._parameters, program.parameters)
            gradient = gradient[order[1]]
        elif flat:
            gradient = gradient[0]
        return (float(values[0, 0]) if flat else values[:, 0]), gradient

    def __repr__(self) -> str:
        return f"<compiled function of {self._n} input(s); see .source>"


@overload
def compile(f: Callable[..., Any]) -> Decorated: ...
@overload
def compile(
    f: Callable[[list[Value]], Any], n: int, parameters: Iterable[Value] | None = None
) -> Compiled: ...
def compile(f: Any, n: int | None = None, parameters: Iterable[Value] | None = None) -> Any:
    """Trace `f`, which returns one Value, into a NumPy program.

    As `@compile`, it gives the same function of numbers. Its result is a Value whose `backward()`
    fills the `.grad` of the Values that `f` closes over.

    With `n`, `f` takes a list of `n` Values. The result maps x, of shape (n,) or (rows, n), to the
    value and the gradient with respect to x. Given `parameters`, Values that `f` closes over, the
    gradient is with respect to those instead, summed over the rows.
    """
    if not callable(f):
        raise TypeError(f"compile takes a function, not {described(f)}")
    if n is None and parameters is None:
        return Decorated(f)
    if not isinstance(n, Integral):
        raise TypeError(f"n is the number of inputs, not {n!r}")
    if n < 1:
        raise ValueError(f"n is the number of inputs, at least 1, not {n}")
    chosen = None if parameters is None else checked_values(parameters)
    if chosen is not None and not chosen:
        raise ValueError("parameters is empty; leave it out to differentiate with respect to x")
    return Compiled(f, int(n), chosen)
