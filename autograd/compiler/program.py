"""Running a trace on rows of data, with the same results and errors as the scalar engine.

Rows first take the plain program. If NumPy flags anything there, they take a careful one, which
tells a harmless infinity from a fault. A row that fails that too goes to the scalar engine.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import isfinite
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler.buffers import Buffers
from autograd.compiler.forward import Forward
from autograd.compiler.gradient import Backward, CarefulBackward
from autograd.compiler.instructions import Argument, Assemble, Instruction, in_order
from autograd.compiler.rewrite import Rewritten
from autograd.compiler.source import source
from autograd.compiler.trace import Trace
from autograd.errors import DomainError, at_row
from autograd.passes.flow import between, flow
from autograd.passes.replay import replay
from autograd.support.tables import Array
from autograd.value import Value

_FLOATS_AT_ONCE = 1 << 20  # rows are run in slices, so that memory does not grow with the data
_FLOATS_IN_A_BATCH = 1 << 23
_FLOATS_KEPT = 1 << 21  # in the buffers that wait for the next call
_LEAST_ROUNDED = 1e-6  # a textbook slope smaller than this has lost too many digits


def places(values: Sequence[Value], among: Sequence[Value]) -> Array:
    """Where each Value stands in another list. A program keeps its parameters in its own order."""
    place = {value: i for i, value in enumerate(among)}
    return np.array([place[value] for value in values])


def strict() -> np.errstate:
    """A context in which NumPy raises at a nan or an overflow."""
    return np.errstate(all="raise", under="ignore")


class _Plan(NamedTuple):
    """What one way of running the program computes."""

    outputs: Instruction
    checks: Sequence[Instruction]  # must not be 0
    finite: Sequence[Instruction]
    rounded: Sequence[Instruction]
    gradient: Sequence[Instruction]  # one or none


class Program:
    """A trace as NumPy. `wrt` is an input's name, or "p" for `parameters`, or None.

    The gradient is that of the first output, times `seed`. A program made `like` another keeps
    the parameters in the same order, so that the two can share an array of weights.
    """

    parameters: list[Value]

    def __init__(
        self,
        trace: Trace,
        parameters: Sequence[Value] = (),
        wrt: str | None = None,
        seed: float = 1.0,
        fold_biases: bool = False,
        like: Program | None = None,
    ) -> None:
        parameters = like.parameters if like else parameters
        chosen = set(parameters)
        held = [x for x in trace.captured if x not in chosen]
        rewritten = Rewritten(trace, parameters, held, fold_biases)
        self._forward = forward = Forward(rewritten, list(trace.inputs), ordered=like is not None)
        self.parameters, self.held = (
            [values[i] for i in order] for values, order in zip((parameters, held), forward.order)
        )
        names = [*trace.inputs, *["p"] * bool(parameters), *["c"] * bool(held)]
        self._arguments: list[Any] = [forward.arguments[name].array for name in names]
        self._trace, self._wrt, self._seed = trace, wrt, seed
        self._plans: dict[Any, _Plan] = {}
        self._idle: dict[Any, _Bound] = {}
        self._planning = RLock()
        self._plan(seed)  # now, since a rule that cannot be traced should be refused now

    @cached_property
    def source(self) -> str:
        plan = self._plan(self._seed)
        return source(self._arguments, [plan.outputs, *plan.gradient])

    @cached_property
    def width(self) -> int:
        """At most how many floats each row needs."""
        plan = self._plan(self._seed)
        arrays = in_order([*self._arguments, plan.outputs, *plan.checks, *plan.gradient])
        return max(sum(array.size for array in arrays if array.batched), 1)

    def numbers(self, weights: Array | None = None) -> list[Array]:
        """The columns `p` and `c`, where present: read afresh, unless `weights` stands for `p`."""
        columns = [] if weights is None else [weights]
        for values in (self.parameters, self.held)[len(columns) :]:
            if values:
                columns.append(np.fromiter([x._data for x in values], float, len(values)))
        return [column[:, None] for column in columns]

    def run(
        self,
        inputs: Sequence[Array],
        numbers: list[Array],
        name_rows: bool = True,
        gradient: bool = True,
    ) -> tuple[Array, Array]:
        """The outputs for each row of the inputs, and the gradient: by row, or summed for `p`."""
        return self._run(inputs, numbers, name_rows, self._seed if gradient else None)

    def batch(
        self,
        tables: Sequence[Array],
        numbers: list[Array],
        size: int,
        scale: float,
        fresh: Sequence[Array] = (),
    ) -> Batch:
        return Batch(self, tables, numbers, size, scale, fresh)

    def _plan(self, seed: float | None, careful: bool = False) -> _Plan:
        with self._planning:
            if (seed, careful) not in self._plans:
                self._plans[seed, careful] = self._new_plan(seed, careful)
            return self._plans[seed, careful]

    def _new_plan(self, seed: float | None, careful: bool) -> _Plan:
        forward = self._forward
        checks = [forward.checks.array] if forward.checks else []
        finite = [step.array for step in forward.steps if step.operands and careful]
        if not self._wrt or seed is None:
            return _Plan(forward.outputs.array, checks, finite, [], [])
        back = (CarefulBackward if careful else Backward)(forward, self._wrt, seed)
        finite += back.dead_ends
        return _Plan(forward.outputs.array, checks, finite, back.rounded, [back.gradient])

    def _run(
        self, inputs: Sequence[Array], numbers: list[Array], name_rows: bool, seed: float | None
    ) -> tuple[Array, Array]:
        rows, wrt = len(inputs[0]) if inputs else 1, self._wrt if seed is not None else None
        outputs = np.empty((rows, len(self._trace.outputs)))
        by_row = (rows, len(self._trace.inputs[wrt])) if wrt and wrt != "p" else 0
        gradient = np.zeros(len(self.parameters)) if wrt == "p" else np.empty(by_row)
        size = max(_FLOATS_AT_ONCE // self.width, 1)
        pending = [(start, min(start + size, rows)) for start in reversed(range(0, rows, size))]
        while pending:
            start, stop = pending.pop()
            given = [*[table[start:stop].T for table in inputs], *numbers]
            into = outputs[start:stop], gradient if wrt == "p" else gradient[start:stop]
            if self._try(given, seed, False, *into) or self._try(given, seed, True, *into):
                continue
            if stop - start > 1:  # close in on the row at fault
                middle = (start + stop) // 2
                pending += (middle, stop), (start, middle)
            else:
                with at_row(start if name_rows else None):
                    self._store(*self._on_values(given, wrt, seed or 0.0), *into)
        if wrt == "p" and rows > 1 and not np.isfinite(gradient).all():
            raise DomainError("the gradient overflows when it is summed over the rows")
        return outputs, gradient

    def _try(
        self, given: list[Array], seed: float | None, careful: bool, outputs: Array, gradient: Array
    ) -> bool:
        """Run some rows on buffers that no other thread has, and store the results if sound."""
        key = (seed, careful, len(outputs))
        if not (bound := self._idle.pop(key, None)):
            arrays = [np.empty(array.shape, order="F") for array in given]
            bound = _Bound(self._plan(seed, careful), self._arguments, arrays, len(outputs))
            for old, other in list(self._idle.items()):
                if bound.floats + sum(x.floats for x in list(self._idle.values())) > _FLOATS_KEPT:
                    self._idle.pop(old, other)
        for buffer, array in zip(bound.arguments, given):
            buffer[...] = array
        with np.errstate(all="ignore") if careful else strict():
            is_sound = bound.run() and bound.is_accurate()
        if is_sound:
            self._store(bound.outputs, bound.gradient, outputs, gradient)
        self._idle[key] = bound
        return is_sound

    def _store(self, values: Array, slopes: Array, outputs: Array, gradient: Array) -> None:
        outputs[...] = values.T
        if self._wrt == "p" and gradient.size:
            with np.errstate(over="ignore"):
                gradient += slopes[:, 0]
        elif gradient.size:
            gradient[...] = slopes.T

    def _on_values(self, given: list[Array], wrt: str | None, seed: float) -> tuple[Array, Array]:
        """One row, by the scalar engine."""
        trace = self._trace
        leaves = {**trace.inputs, "p": self.parameters, "c": self.held}
        copies = {
            leaf: Value(number, leaf.label)
            for argument, array in zip(self._arguments, given)
            for leaf, number in zip(leaves[argument.variable], array.astype(float).ravel().tolist())
        }
        checks = {check.condition: check for check in reversed(trace.requirements)}
        for node in trace.nodes:  # each check comes when the function made it
            copies[node] = replay([node], {x: copies[x] for x in node.inputs})[node]
            if node in checks:
                replace(trace, requirements=[checks[node]]).verify(copies)
        trace.verify(copies)
        outputs = [copies[output] for output in trace.outputs]
        wanted = [copies[leaf] for leaf in leaves[wrt]] if wrt else []
        grads = flow(between(wanted, outputs[0].graph())).grads if wrt else {}
        gradient = [[seed * grads.get(leaf, 0.0)] for leaf in wanted]
        return np.array([[output.data] for output in outputs]), np.array(gradient)


class _Bound:
    """A plan on buffers, reading the arrays in `arguments`."""

    def __init__(
        self,
        plan: _Plan,
        variables: Sequence[Argument],
        arguments: list[Array],
        rows: int,
        fixed: Sequence[Argument] = (),
        scribbled: bool = False,
    ) -> None:
        parts = [[plan.outputs], *plan[1:]]
        results = [array for part in parts for array in part]
        given: dict[Instruction, Array] = dict(zip(variables, arguments))
        buffers = Buffers(results, given, rows, fixed, results[-1] if scribbled else None)
        arrays = iter(buffers.results)
        (self.outputs,), self._checks, finite, self._rounded, gradient = (
            [next(arrays) for _ in part] for part in parts
        )
        self._finite = [self.outputs, *finite, *gradient]
        self.arguments, self.gradient = arguments, gradient[0] if gradient else np.empty(0)
        self.floats = buffers.floats + sum(array.size for array in arguments)
        self._setup, self._calls = buffers.setup, buffers.calls

    def run(self) -> bool:
        """Whether it ran with no flag from NumPy and no check failing."""
        try:
            if self._setup:
                for call in self._setup:
                    call()
                self._setup = []
            for call in self._calls:
                call()
        except FloatingPointError:
            return False
        return not self._checks or np.count_nonzero(self._checks[0]) == self._checks[0].size

    def is_accurate(self) -> bool:
        return all(np.isfinite(array).all() for array in self._finite) and all(
            array.min() > _LEAST_ROUNDED for array in self._rounded
        )


class Batch:
    """A program on `size` rows at a time, with nothing left to do at each run but arithmetic.

    The rows come from `tables`, which must not change. `fresh` has any further inputs, and those
    and `numbers` are read in place. Run it under `strict()`, and in one thread only.
    """

    def __init__(
        self,
        program: Program,
        tables: Sequence[Array],
        numbers: list[Array],
        size: int,
        scale: float,
        fresh: Sequence[Array],
    ) -> None:
        self._program, self._numbers, self._scale = program, numbers, scale
        self._tables, self._fresh = tables, fresh
        self._bound: _Bound | None = None
        self.gradient = np.zeros(len(program.parameters))
        if size * program.width > _FLOATS_IN_A_BATCH:
            return
        self._is_whole = all(len(table) == size for table in tables)
        # Rows are picked in the table's own type. Only a table of floats is then ready.
        self._picked = [] if self._is_whole else [(x.take, x[:size].copy()) for x in tables]
        sources = tables if self._is_whole else [rows for _, rows in self._picked]
        arrays = [rows.astype(float, copy=False).T for rows in sources]
        if self._is_whole:
            arrays = [np.ascontiguousarray(array) for array in arrays]
        pairs = zip(arrays, self._picked)
        self._casts = [(array, rows.T) for array, (_, rows) in pairs if rows.dtype != float]
        arrays += [*[table.T for table in fresh], *numbers]
        fixed = program._arguments[: len(tables) * self._is_whole]
        plan = program._plan(scale)
        plan = plan._replace(rounded=[], gradient=[_apart(plan.gradient[0])])
        self._bound = _Bound(plan, program._arguments, arrays, size, fixed, scribbled=True)
        self.gradient = self._bound.gradient[:, 0]
        self._total = partial(self._bound.outputs[0].dot, np.ones(size))

    def run(self, rows: Array | None) -> float:
        """The first output summed over those rows, or over all. It fills `gradient`."""
        if self._bound and (rows is None) == self._is_whole:
            if rows is not None:
                for take, buffer in self._picked:
                    take(rows, 0, buffer, "clip")
                for array, buffer in self._casts:
                    array[...] = buffer
            if self._bound.run() and isfinite(total := self._total()):
                return float(total)
        inputs = [table if rows is None else table[rows] for table in self._tables]
        program, given = self._program, [*inputs, *self._fresh]
        outputs, self.gradient[:] = program._run(given, self._numbers, True, self._scale)
        return float(outputs[:, 0].sum())


def _apart(array: Instruction) -> Instruction:
    """The same numbers, in memory that nothing else reads."""
    if isinstance(array, Assemble):
        return Assemble(array.size, list(zip(array.places, array.operands)))
    return Assemble(array.size, [(slice(0, array.size), array)])
