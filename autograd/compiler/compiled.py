"""`compile`: a scalar function's value and gradient, for many rows at once."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any

from autograd.compiler.program import Program, places
from autograd.compiler.randomness import no_random_draws
from autograd.compiler.trace import trace
from autograd.higher import checked_values
from autograd.support.scalars import is_row
from autograd.support.tables import Array, as_table
from autograd.text import Text
from autograd.value import Value


class Compiled:
    """Call it on one point or on rows of points. `source` is the program that it runs."""

    def __init__(self, program: Program, n: int, parameters: list[Value] | None) -> None:
        self.source = Text(program.source)
        self._program, self._n = program, n
        self._order = None if parameters is None else places(parameters, program.parameters)

    def __call__(self, x: Any) -> tuple[Any, Array]:
        rows, flat = as_table(x, "x")
        points = rows.T if flat else rows
        if points.shape[1] != self._n:
            shape = (len(rows),) if flat else rows.shape
            raise ValueError(f"x must have shape ({self._n},) or (rows, {self._n}), not {shape}")
        values, gradient = self._program.run([points], self._program.numbers(), not flat)
        if self._order is not None:
            gradient = gradient[self._order]
        elif flat:
            gradient = gradient[0]
        return (float(values[0, 0]) if flat else values[:, 0]), gradient

    def __repr__(self) -> str:
        return f"<compiled function of {self._n} input(s); see .source>"


def compile(
    f: Callable[[list[Value]], Any], n: int, parameters: Iterable[Value] | None = None
) -> Compiled:
    """Trace `f`, which takes a list of `n` Values and returns one, into a NumPy program.

    The result maps x, of shape (n,) or (rows, n), to the value and the gradient with respect to
    x. Given `parameters`, Values that `f` closes over, the gradient is with respect to those
    instead, summed over the rows.
    """
    if not callable(f):
        raise TypeError(f"compile takes a function of a list of Values, not {type(f).__name__}")
    if not isinstance(n, Integral):
        raise TypeError(f"n is the number of inputs, not {n!r}")
    if n < 1:
        raise ValueError(f"n is the number of inputs, at least 1, not {n}")
    chosen = None if parameters is None else checked_values(parameters)
    if chosen is not None and not chosen:
        raise ValueError("parameters is empty; leave it out to differentiate with respect to x")

    def output(x: list[Value]) -> list[Any]:
        if is_row(result := f(x)):
            raise TypeError("the function must return one Value; add several with total()")
        return [result]

    with no_random_draws(f):
        traced = trace(output, {"x": int(n)})
    if chosen and (inner := next((x for x in traced.captured if x.op), None)):
        raise ValueError(
            f"{inner.label or 'a Value'} was computed outside the function, so no gradient would "
            "pass through it to the parameters; compute it inside"
        )
    program = Program(traced, list(dict.fromkeys(chosen or ())), "p" if chosen else "x")
    return Compiled(program, int(n), chosen)
