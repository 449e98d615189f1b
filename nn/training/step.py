"""Gradient steps on batches of rows, with the weights held in one flat array."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from autograd import DomainError, Value
from autograd.compiler.program import Program, places
from autograd.compiler.taping import Tape, buffer_of
from autograd.errors import at_row
from autograd.passes.flow import flow
from autograd.support.tables import Array
from nn.optimizers import SGD, Optimizer, assign

Rows = Array | None  # the row numbers in a batch; None is every row, in order
Snapshot = tuple[Array, Array, int]  # weights, the optimiser's state, its steps

_FLOATS_ON_TAPE = 1 << 23  # a bigger batch is run in slices, so that memory stays bounded


class Descent:
    """Moves `weights`, which stand for `parameters` until `finish` writes them back.

    `row_loss(x, t)` lists one row's loss. `program`, if there is one, is the same compiled, with
    the gradient scaled for a batch of `batch_size`.
    """

    def __init__(
        self,
        row_loss: Callable[[Any, Any], Any],
        program: Program | None,
        optimizer: Any,
        parameters: list[Value],
        tables: Sequence[Array],
        batch_size: int,
    ) -> None:
        self._row_loss, self._program, self._optimizer = row_loss, program, optimizer
        self._tables, self.rows, self.batch_size = tables, len(tables[0]), batch_size
        self.parameters = program.parameters if program else parameters
        self.weights = np.array([p.data for p in self.parameters])
        self._steps: dict[int, Callable[[Rows], float]] = {}
        if isinstance(optimizer, Optimizer) and type(optimizer).step is Optimizer.step:
            self._order: Array | None = places(self.parameters, optimizer.parameters)
            self.state = np.ascontiguousarray(optimizer.state[:, self._order])
            self._update: Callable[..., None] = optimizer.update
        else:
            self._order, self.state, self._update = None, np.zeros(0), self._update_through_values

    @property
    def can_rewind(self) -> bool:
        """Whether steps may run unchecked, to be undone and repeated if they go wrong."""
        return self._program is not None and self._order is not None

    def snapshot(self) -> Snapshot:
        return self.weights.copy(), self.state.copy(), getattr(self._optimizer, "steps", 0)

    def rewind(self, snapshot: Snapshot) -> None:
        self.weights[:], self.state[:] = snapshot[:2]
        if self._order is not None:
            self._optimizer.steps = snapshot[2]

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.weights).all() and np.isfinite(self.state).all())

    def finish(self) -> None:
        assign(self.parameters, self.weights)
        if self._order is not None:
            self._optimizer.state[:, self._order] = self.state

    def stepper(self, size: int, checked: bool) -> Callable[[Rows], float]:
        """A function that steps on a batch of that size and returns its total loss."""
        if checked:
            return self._checked_step
        if size not in self._steps:
            self._steps[size] = self._taped_step(size)
        return self._steps[size]

    def _taped_step(self, size: int) -> Callable[[Rows], float]:
        assert self._program is not None
        if size * self._program.width > _FLOATS_ON_TAPE:
            return self._checked_step
        weights, state, update = self.weights, self.state, self._update
        X, T = self._tables
        x, t, tape = X[:size].copy(), T[:size].copy(), Tape()
        columns = [x.T, t.T] if size == len(X) else [tape.watch(x.T), tape.watch(t.T)]
        columns = [c if a.dtype == float else c.astype(float) for c, a in zip(columns, (x, t))]
        held = self._program.numbers(weights)[1:]
        results = self._program.function(*columns, tape.watch(weights[:, None]), *held)
        losses, gradient = (buffer_of(result).reshape(-1) for result in results)
        if size != self.batch_size:
            slopes = tape.watch(gradient)
            slopes *= self.batch_size / size
        steady = type(self._optimizer) is SGD  # the same calls every time, so they go on the tape
        if steady:
            update(*map(tape.watch, (weights, gradient, state)))
        calls, ones = tape.calls(), np.ones(size)

        def step(rows: Rows) -> float:
            if rows is not None:
                X.take(rows, 0, x, "clip")
                T.take(rows, 0, t, "clip")
            for call in calls:
                call()
            if not steady:
                update(weights, gradient, state)
            return losses.dot(ones)  # type: ignore[no-any-return]

        return step

    def mean_loss(self, count: int) -> float:
        """Of the first `count` rows, without a step."""
        rows = None if count >= self.rows else np.arange(count)
        return self._loss_and_gradient(rows)[0] / min(count, self.rows)

    def _checked_step(self, rows: Rows) -> float:
        loss, gradient = self._loss_and_gradient(rows)
        self._update(self.weights, gradient, self.state)
        if not self.is_finite():
            raise DomainError("the weights overflow")
        return loss

    def _loss_and_gradient(self, rows: Rows) -> tuple[float, Array]:
        batch = [table if rows is None else table[rows] for table in self._tables]
        if self._program:
            with suppress(DomainError):  # the model itself has the last word
                return self._compiled(batch)
        return self._eager(batch, rows)

    def _compiled(self, batch: list[Array]) -> tuple[float, Array]:
        assert self._program is not None
        losses, gradient = self._program.run(batch, self._program.numbers(self.weights))
        return float(losses.sum()), gradient * (self.batch_size / len(losses))

    def _eager(self, batch: list[Array], rows: Rows) -> tuple[float, Array]:
        assign(self.parameters, self.weights)
        whole, gradient = 0.0, np.zeros(len(self.parameters))
        for i, (x, t) in enumerate(zip(*batch)):
            with at_row(i if rows is None else rows[i]):
                loss = self._row_loss(x.astype(float).tolist(), t.astype(float).tolist())[0]
                grads = flow(loss.graph()).grads
            whole += loss.data
            gradient += [grads.get(p, 0.0) for p in self.parameters]
        return whole, gradient / len(batch[0])

    def _update_through_values(self, weights: Array, gradient: Array, _state: Array) -> None:
        """For the user's own optimiser, which knows only `.data`, `.grad` and `step()`."""
        earlier = [p.grad for p in self.parameters]
        for parameter, slope in zip(self.parameters, gradient.tolist()):
            parameter.grad = slope
        try:
            self._optimizer.step()
        finally:
            for parameter, slope in zip(self.parameters, earlier):
                parameter.grad = slope
        weights[:] = [p.data for p in self.parameters]
