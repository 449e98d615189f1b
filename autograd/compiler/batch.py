"""A program on batches of one size, for a training loop that runs it many thousand times."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isfinite

import numpy as np

from autograd.compiler.buffers import Buffers, Plan
from autograd.compiler.indexing import picked
from autograd.compiler.instructions import Assemble, Call, Instruction, Number, Reduce
from autograd.support.tables import Array


class Batch:
    """Run it under `strict()`, and in one thread only. `gradient` is free to use as scratch.

    The rows come from `tables`, which must not change. `fresh` has any further inputs, and those
    and `numbers` are read in place. `checked` takes all the inputs and gives the outputs and the
    gradient. It is used whenever anything is amiss, and always if there is no `plan`.
    """

    def __init__(
        self,
        plan: Plan | None,
        checked: Callable[[list[Array]], tuple[Array, Array]],
        tables: Sequence[Array],
        fresh: Sequence[Array],
        numbers: list[Array],
        size: int,
    ) -> None:
        self._checked, self._tables, self._fresh = checked, tables, fresh
        self._is_whole: bool | None = None  # whether its buffers are for every row, in order
        if plan is None:
            self.gradient = np.zeros(len(numbers[0]))
            return
        self._is_whole = all(len(table) == size for table in tables)
        self._picks: list[tuple[Callable[..., Array], Array]] = []
        self._calls: list[Callable[[], object]] = []
        columns = [self._columns(table, size) for table in tables]
        terms, self._scale, are_squared = _terms(plan.outputs)
        plan = plan._replace(outputs=terms, gradient=[_apart(plan.gradient[0])], rounded=[])
        arrays = [*columns, *[table.T for table in fresh], *numbers]
        buffers = Buffers(plan, arrays, size, len(tables) * self._is_whole, scribbled=True)
        self._calls += buffers.calls
        self.gradient, flat = buffers.gradient[:, 0], buffers.outputs.reshape(-1)
        self._total = partial(flat.dot, flat if are_squared else np.ones(flat.size))

    def run(self, rows: Array | None) -> float:
        """The first output summed over those rows, or over all. It fills `gradient`."""
        if (rows is None) is self._is_whole:
            for take, buffer in self._picks:
                take(rows, 0, buffer, "clip")
            try:
                for call in self._calls:
                    call()
                if isfinite(total := float(self._total())):
                    return total * self._scale
            except FloatingPointError:
                pass
        inputs = [table if rows is None else table[rows] for table in self._tables]
        outputs, self.gradient[:] = self._checked([*inputs, *self._fresh])
        return float(outputs[:, 0].sum())

    def _columns(self, table: Array, size: int) -> Array:
        """The array of floats that holds a batch from the table, with a column for each row."""
        if self._is_whole:
            return np.ascontiguousarray(table.T, float)
        rows = table[:size].copy()
        self._picks.append((table.take, rows))
        if rows.dtype == float:
            return rows.T
        columns = np.empty(rows.T.shape)
        self._calls.append(partial(columns.__setitem__, ..., rows.T))
        return columns


def _terms(outputs: Instruction) -> tuple[Instruction, float, bool]:
    """An array whose sum, or sum of squares, times a scale, is the first output's sum."""
    terms, scale = picked(outputs, np.zeros(1, np.intp)), 1.0
    while True:
        match terms:
            case Reduce(function=np.add, operands=[inner]):
                terms = inner
            case Call(function=np.divide, operands=[inner, Number(value=count)]) if count >= 1:
                terms, scale = inner, scale / count
            case Call(function=np.power, operands=[inner, Number(value=2)]):
                return inner, scale, True
            case _:
                return terms, scale, False


def _apart(array: Instruction) -> Instruction:
    """The same numbers, in memory that nothing else reads."""
    if isinstance(array, Assemble):
        return Assemble(array.size, list(zip(array.places, array.operands)))
    return Assemble(array.size, [(slice(0, array.size), array)])
