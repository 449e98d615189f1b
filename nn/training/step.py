"""Gradient steps on batches of rows, with the weights held in one flat array."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from autograd import DomainError, Value
from autograd.compiler.program import Program, places
from autograd.errors import at_row
from autograd.passes.flow import flow
from autograd.support.tables import Array
from nn.optimizers import Optimizer, assign

Rows = Array | None  # the row numbers in a batch; None is every row, in order
Snapshot = tuple[Array, Array, int]  # weights, the optimiser's state, its steps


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
        weights, state, update = self.weights, self.state, self._update
        batch = self._program.batch(self._tables, self._program.numbers(weights), size, 1 / size)

        def step(rows: Rows) -> float:
            try:
                loss = batch.run(rows)
            except DomainError:
                return np.nan
            update(weights, batch.gradient, state)
            return loss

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
