"""Running a trace on rows of data, with the same results and errors as the scalar engine.

Rows first take the plain program. If NumPy flags anything there, they take a careful one, which
tells a harmless infinity from a fault. A row that fails that too goes to the scalar engine.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, partial
from threading import RLock
from typing import Any

import numpy as np

from autograd.compiler.batch import Batch
from autograd.compiler.buffers import Buffers, Plan, strict
from autograd.compiler.fallback import on_values
from autograd.compiler.forward import Forward
from autograd.compiler.gradient import Backward, CarefulBackward
from autograd.compiler.instructions import in_order
from autograd.compiler.rewrite import Rewritten
from autograd.compiler.source import source
from autograd.compiler.trace import Trace
from autograd.errors import DomainError, at_row
from autograd.passes.flow import between, flow
from autograd.support.tables import Array
from autograd.value import Value

__all__ = ["Program", "places", "strict"]

_FLOATS_AT_ONCE = 1 << 20  # rows are run in slices, so that memory does not grow with the data
_FLOATS_IN_A_BATCH = 1 << 23
_FLOATS_KEPT = 1 << 21  # in the buffers that wait for the next call


def places(values: Sequence[Value], among: Sequence[Value]) -> Array:
    """Where each Value stands in another list. A program keeps its parameters in its own order."""
    place = {value: i for i, value in enumerate(among)}
    return np.array([place[value] for value in values])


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
        self._plans: dict[Any, Plan] = {}
        self._idle: dict[Any, Buffers] = {}
        self._planning = RLock()
        self._plan(seed)  # now, since a rule that cannot be traced should be refused now

    @cached_property
    def source(self) -> str:
        plan = self._plan(self._seed)
        return source(self._arguments, [plan.outputs, *plan.gradient])

    @cached_property
    def width(self) -> int:
        """At most how many floats each row needs."""
        arrays = in_order([*self._arguments, *self._plan(self._seed).results])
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
        """The program on `size` rows of the tables at a time, with the gradient times `scale`."""
        plan = self._plan(scale) if size * self.width <= _FLOATS_IN_A_BATCH else None
        checked = partial(self._run, numbers=numbers, name_rows=True, seed=scale)
        return Batch(plan, checked, tables, fresh, numbers, size)

    def _plan(self, seed: float | None, careful: bool = False) -> Plan:
        with self._planning:
            if (seed, careful) not in self._plans:
                self._plans[seed, careful] = self._new_plan(seed, careful)
            return self._plans[seed, careful]

    def _new_plan(self, seed: float | None, careful: bool) -> Plan:
        forward = self._forward
        checks = [forward.checks.array] if forward.checks else []
        finite = [step.array for step in forward.steps if step.operands and careful]
        plan = Plan(self._arguments, forward.outputs.array, checks, finite)
        if not self._wrt or seed is None:
            return plan
        back = (CarefulBackward if careful else Backward)(forward, self._wrt, seed)
        finite += back.dead_ends
        return plan._replace(rounded=back.rounded, gradient=[back.gradient])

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
        if not (buffers := self._idle.pop(key, None)):
            arrays = [np.empty(array.shape, order="F") for array in given]
            buffers = Buffers(self._plan(seed, careful), arrays, len(outputs))
            kept = buffers.floats
            for other, idle in reversed(self._idle.copy().items()):
                if (kept := kept + idle.floats) > _FLOATS_KEPT:
                    self._idle.pop(other, None)
        for buffer, array in zip(buffers.arguments, given):
            buffer[...] = array
        with np.errstate(all="ignore") if careful else strict():
            is_sound = buffers.run()
        if is_sound:
            self._store(buffers.outputs, buffers.gradient, outputs, gradient)
        self._idle[key] = buffers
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
        outputs = on_values(trace, copies)
        wanted = [copies[leaf] for leaf in leaves[wrt]] if wrt else []
        grads = flow(between(wanted, outputs[0].graph())).grads if wrt else {}
        gradient = [[seed * grads.get(leaf, 0.0)] for leaf in wanted]
        return np.array([[output.data] for output in outputs]), np.array(gradient)
