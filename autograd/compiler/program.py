"""Running generated source on rows of data, with the same results and errors as the engine."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from autograd.compiler.trace import Trace
from autograd.compiler.writing import Writer
from autograd.errors import DomainError, at_row
from autograd.passes.flow import between, flow
from autograd.passes.replay import replay
from autograd.support.tables import Array
from autograd.value import Value

_FLOATS_AT_ONCE = 1 << 20  # rows are run in slices, so that memory does not grow with the data


def places(values: Sequence[Value], among: Sequence[Value]) -> Array:
    """Where each Value stands in another list. A program keeps its parameters in its own order."""
    place = {value: i for i, value in enumerate(among)}
    return np.array([place[value] for value in values])


def strict() -> np.errstate:
    return np.errstate(all="raise", under="ignore")


class Batch:
    def __init__(
        self,
        program: "Program",
        tables: Sequence[Array],
        numbers: list[Array],
        scale: float,
        fresh: Sequence[Array],
    ) -> None:
        self._program, self._tables, self._numbers = program, tables, numbers
        self._scale, self._fresh = scale, fresh
        self.gradient = np.zeros(len(program.parameters))

    def run(self, rows: Array | None) -> float:
        inputs = [table if rows is None else table[rows] for table in self._tables]
        losses, gradient = self._program.run([*inputs, *self._fresh], self._numbers)
        self.gradient[:] = self._scale * gradient
        return float(losses[:, 0].sum())


class Program:
    """A trace as NumPy. `wrt` is an input's name, or "p" for `parameters`, or None.

    The gradient is multiplied by `seed`.
    `function(*inputs, *numbers())` is the bare program; `run` adds the checks.
    """

    def __init__(
        self,
        trace: Trace,
        parameters: Sequence[Value] = (),
        wrt: str | None = None,
        seed: float = 1.0,
        fold_biases: bool = False,
        like: "Program | None" = None,
    ) -> None:
        writer = Writer(trace, parameters, wrt, fold_biases, like.parameters if like else ())
        self.source = writer.source(seed)
        self.parameters, self.held = writer.parameters, writer.held
        self.width, self._arrays = writer.listing.width, writer.listing.arrays
        self._trace, self._wrt, self._seed = trace, wrt, seed
        self._slice = max(_FLOATS_AT_ONCE // writer.listing.width, 1)
        self.function = self._define(self.source)

    @cached_property
    def _revealing(self) -> Any:
        """The same function, returning every variable after its results."""
        return self._define(f"{self.source.rstrip()}, *locals().values()")

    def _define(self, source: str) -> Any:
        namespace = dict(self._arrays)
        exec(compile(source, "<compiled by gradwalk>", "exec"), namespace)
        return namespace["program"]

    def numbers(self, weights: Array | None = None) -> list[Array]:
        """The columns `p` and `c`, where present: read afresh, unless `weights` stands for `p`."""
        columns = [] if weights is None else [weights]
        for values in (self.parameters, self.held)[len(columns) :]:
            if values:
                columns.append(np.array([x._data for x in values]))
        return [column[:, None] for column in columns]

    def run(
        self,
        inputs: Sequence[Array],
        numbers: list[Array],
        name_rows: bool = True,
        gradient: bool = True,
    ) -> tuple[Array, Array]:
        """The outputs for each row of the inputs, and the gradient: by row, or summed for `p`."""
        program = self if gradient else Program(self._trace, self.parameters, like=self)
        return program._run(inputs, numbers, name_rows)

    def batch(
        self,
        tables: Sequence[Array],
        numbers: list[Array],
        size: int,
        scale: float,
        fresh: Sequence[Array] = (),
    ) -> "Batch":
        return Batch(self, tables, numbers, scale / self._seed, fresh)

    def _run(
        self, inputs: Sequence[Array], numbers: list[Array], name_rows: bool
    ) -> tuple[Array, Array]:
        rows, summed = len(inputs[0]), self._wrt == "p"
        outputs = np.empty((rows, len(self._trace.outputs)))
        by_row = inputs[0].shape if self._wrt else 0
        gradient = np.zeros(len(self.parameters)) if summed else np.empty(by_row)
        starts = range(0, rows, self._slice)
        pending = [(start, min(start + self._slice, rows)) for start in reversed(starts)]
        while pending:
            start, stop = pending.pop()
            columns = [np.asarray(x[start:stop], float).T for x in inputs]
            results = self._if_finite(columns, numbers)
            # A nan or an overflow may be an error, or lie on a path that is cut. Close in on its
            # row, and let the scalar engine decide.
            if not results and stop - start > 1:
                middle = (start + stop) // 2
                pending += (middle, stop), (start, middle)
                continue
            if not results:
                with at_row(start if name_rows else None):
                    results = self._on_values(columns, numbers)
            outputs[start:stop] = results[0].T
            if summed:
                with np.errstate(over="ignore"):
                    gradient += results[1][:, 0]
            elif self._wrt:
                gradient[start:stop] = results[1].T
        if summed and not np.isfinite(gradient).all():
            raise DomainError("the gradient overflows when it is summed over the rows")
        return outputs, gradient

    def _if_finite(self, columns: list[Array], numbers: list[Array]) -> Sequence[Array]:
        """The results, or nothing if any variable of the program is not finite."""
        try:
            with np.errstate(all="raise", under="ignore"):
                results = self.function(*columns, *numbers)
                results = results if self._wrt else (results,)
        except FloatingPointError:  # perhaps harmless, like the exp inside a saturated sigmoid
            with np.errstate(all="ignore"):
                results = self._revealing(*columns, *numbers)
        return results if all(np.isfinite(array).all() for array in results) else ()

    def _on_values(self, inputs: list[Array], numbers: list[Array]) -> tuple[Array, Array]:
        """One row, by the scalar engine."""
        leaves = {**self._trace.inputs, "p": self.parameters, "c": self.held}
        copies = {
            leaf: Value(number, leaf.label)
            for values, array in zip(filter(None, leaves.values()), (*inputs, *numbers))
            for leaf, number in zip(values, array.ravel().tolist())
        }
        copies = replay(self._trace.nodes, copies)
        outputs = [copies[output] for output in self._trace.outputs]
        wanted = [copies[leaf] for leaf in leaves[self._wrt]] if self._wrt else []
        grads = flow(between(wanted, outputs[0].graph())).grads
        gradient = [[self._seed * grads.get(leaf, 0.0)] for leaf in wanted]
        return np.array([[output.data] for output in outputs]), np.array(gradient)
