"""Gradient steps on batches of rows, with the weights held in one flat array."""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from autograd import DomainError, Value
from autograd.compiler.batch import Batch
from autograd.compiler.program import places, strict
from autograd.compiler.watching import Watch
from autograd.errors import at_row
from autograd.support.tables import Array
from nn import modes
from nn.optimizers import SGD, Adam, Optimizer, assign, weights_of, within
from nn.training.compiling import Compiled, Programs
from nn.training.strays import Strays
from nn.training.task import Task
from nn.training.undoing import rehearsal

Picked: TypeAlias = Array | None  # the row numbers in a batch; None is every row, in order
Schedule: TypeAlias = Callable[[int], float]
Snapshot: TypeAlias = tuple[Array, Array, int]  # weights, the optimiser's state, its steps

_FEW = 16  # rows; the scalar engine does about this many while a small program is built


class _Bound(NamedTuple):
    """A program on fixed buffers."""

    compiled: Compiled
    scale: float  # of the gradient
    batch: Batch
    numbers: list[Array]
    masks: list[Array]  # one or none


class Descent:
    """Moves `weights`, which stand for the parameters until `write` puts them back.

    It is `careful` if the user's code could notice that, or could change the model between steps.
    Each step then goes through the Values and `optimizer.step()`, as a hand-written loop does.
    """

    def __init__(
        self,
        task: Task,
        programs: Programs,
        optimizer: Any,
        schedule: Schedule | None,
        masks: np.random.Generator,
        strays: Strays,
    ) -> None:
        self._row_loss, self.rows = task.row_loss, task.rows
        self.programs, self._strays = programs, strays
        self.optimizer, self.schedule, self.masks = optimizer, schedule, masks
        self.steps = 0  # for the schedule, so `quick_step` does not count them
        self._told = False
        self._released = 0  # the serial number that Values had reached at the last `release`
        self._bound: dict[tuple[int, int], _Bound] = {}  # by group and number of rows
        watch = self._schedule_watch = Watch(schedule, ignore=[optimizer]) if schedule else None
        self._trace_all()
        self.parameters = programs.parameters
        self.weights, self.state, self._order = np.empty(len(self.parameters)), np.zeros(0), None
        if isinstance(optimizer, Optimizer):
            self._listed = list(optimizer.parameters)
            self._order = places(self.parameters, self._listed)
        is_ours = type(optimizer) in (SGD, Adam) and not {"step", "update"} & set(vars(optimizer))
        sees_weights = watch is not None and (watch.holds(Value) or watch.holds(Optimizer))
        self._is_meddled_with = sees_weights or not is_ours
        self.careful = self._needs_care()
        self.read()

    def read(self) -> None:
        """Take the weights from the Values, and the optimiser's state."""
        self.weights[:] = weights_of(self.parameters)
        if self._order is not None:
            if self.optimizer.parameters != self._listed:
                raise ValueError(
                    "the optimiser's list of parameters has changed during fit. End the run by "
                    "raising StopIteration in on_epoch, and call fit again with a new optimiser"
                )
            self.state = self.optimizer.state.take(self._order, 1)

    def write(self) -> None:
        assign(self.parameters, self.weights)
        if self._order is not None:
            self.optimizer.state[:, self._order] = self.state

    def release(self) -> None:
        """Bring the Values and the optimiser up to date, for the user's code to see."""
        self._released = Value(0).serial
        if not self.careful:
            self.write()

    def resume(self) -> None:
        """Take in whatever the user's code has changed since `release`."""
        if self.programs.refresh() or self.programs.eager:
            self._strays.note_newcomers(self._released)
            self._trace_all()
        self.careful = self._needs_care()
        self.read()
        self._read_held()

    def verify(self, thorough: bool, consequence: str) -> bool:
        """Whether the steps so far were the scalar engine's. If not, the caller must rewind."""
        self.settle()
        verified = self.programs.verify(thorough, consequence)
        self.settle()
        return verified

    def settle(self) -> None:
        """Before and after using `programs` between steps."""
        if self.careful:
            self.programs.refresh()
            self.read()
        elif self._needs_care():
            self.write()
            self.careful = True

    def snapshot(self) -> Snapshot:
        if self.careful:
            self.read()
        return self.weights.copy(), self.state.copy(), getattr(self.optimizer, "steps", 0)

    def rewind(self, snapshot: Snapshot) -> None:
        self.weights[:], self.state[:] = snapshot[:2]
        if self._order is not None:
            self.optimizer.steps = snapshot[2]
        if self.careful:
            self.write()

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.weights).all() and np.isfinite(self.state).all())

    def mean_loss(self, count: int) -> float:
        """Of the first `count` rows, with no step, and no mark left on the user's state."""
        self.settle()
        programs, rows = self.programs, self.rows.first(count)
        is_compiled = all(programs.get(self._row_loss, tables) for tables in rows.groups)
        with nullcontext() if is_compiled else rehearsal(programs.model, programs.user_loss):
            losses = programs.outputs(self._row_loss, rows, self.weights)
        self.settle()
        with np.errstate(over="ignore"):
            return float(np.mean(losses))

    def quick_step(self, size: int) -> Callable[[Picked], float] | None:
        """`step` without its decisions, for `size` rows under `strict()`, if none can arise."""
        if self.careful or self.schedule or self.rows.homes:
            return None
        compiled = self.programs.get(self._row_loss, self.rows.groups[0])
        if not compiled or len(compiled.rates):
            return None
        optimizer, weights, state = self.optimizer, self.weights, self.state
        plain = type(optimizer) is SGD and not optimizer.momentum
        batch = self._batch(compiled, 0, size, (optimizer.lr if plain else 1) / size).batch
        run, gradient, update, subtract = batch.run, batch.gradient, optimizer.update, np.subtract

        def step(picked: Picked) -> float:
            try:
                loss = run(picked)
            except DomainError:
                return self.step(picked)  # which names the row
            if plain:
                subtract(weights, gradient, weights)
            else:
                update(weights, gradient, state)
            optimizer.steps += 1
            return loss

        return step

    def step(self, picked: Picked) -> float:
        """One step on a batch. Returns the batch's total loss."""
        if self.schedule:
            self._set_rate(self.schedule)
        if self.careful:
            self.programs.refresh()
            self.weights[:] = weights_of(self.parameters)
            self._read_held()
        loss, gradient = self._loss_and_gradient(picked)
        if self.careful:
            self._step_through_values(gradient)
        else:
            with strict():
                self.optimizer.update(self.weights, gradient, self.state)
            self.optimizer.steps += 1
        self.steps += 1
        return loss

    def _trace_all(self) -> None:
        for tables in self.rows.groups:
            if compiled := self.programs.get(self._row_loss, tables):
                self._strays.check(compiled.trace.outputs[0], compiled.trace.captured)

    def _needs_care(self) -> bool:
        return self._is_meddled_with or self.programs.eager or self.programs.reads_optimizer

    def _set_rate(self, schedule: Schedule) -> None:
        self.optimizer.lr = within(schedule(self.steps), f"lr({self.steps})", np.inf)
        if not self.careful and self._schedule_watch and self._schedule_watch.changed():
            self._is_meddled_with = True
            self.settle()

    def _read_held(self) -> None:
        """The Values that a program uses but does not train."""
        for bound in self._bound.values():
            if (program := bound.compiled.program) and program.held:
                bound.numbers[-1][:] = program.numbers(self.weights)[-1]

    def _batch(self, compiled: Compiled, group: int, size: int, scale: float) -> _Bound:
        bound = self._bound.get((group, size))
        if not bound or bound.compiled is not compiled or bound.scale != scale:
            assert compiled.program
            numbers = compiled.program.numbers(self.weights)
            masks = compiled.masks(None, size)
            batch = compiled.program.batch(self.rows.groups[group], numbers, size, scale, masks)
            bound = self._bound[group, size] = _Bound(compiled, scale, batch, numbers, masks)
        return bound

    def _loss_and_gradient(self, picked: Picked) -> tuple[float, Array]:
        """The batch's total loss, and the gradient of its mean."""
        rows: Any = range(len(self.rows)) if picked is None else picked
        group, within_group = 0, picked
        if self.rows.homes:
            if len(rows) > 1:
                return self._group_by_group(rows)
            group, place = self.rows.homes[rows[0]]
            within_group = np.array([place])
        tables = self.rows.groups[group]
        if not (compiled := self._compiled(group, len(rows))):
            return self._row_by_row(rows)
        _, _, batch, _, masks = self._batch(compiled, group, len(rows), 1 / len(rows))
        if masks:
            modes.draw_mask(self.masks, compiled.rates, masks[0])
        try:
            with strict():
                return batch.run(within_group), batch.gradient
        except DomainError:
            inputs = [table if picked is None else table[within_group] for table in tables]
            compiled.run([*inputs, *masks], rows, self.weights, True)  # to name the row
            raise

    def _group_by_group(self, rows: Sequence[int]) -> tuple[float, Array]:
        """A batch whose rows differ in length. Masks are drawn row after row, as eagerly."""
        homes, members = self.rows.homes, dict[int, list[int]]()
        for row in rows:
            members.setdefault(homes[row][0], []).append(row)
        found = {group: self._compiled(group, len(own)) for group, own in members.items()}
        ready = {group: compiled for group, compiled in found.items() if compiled}
        if len(ready) < len(found):
            return self._row_by_row(rows)
        masks: dict[int, list[Array]] = {group: [] for group in ready}
        for row in rows:
            masks[homes[row][0]] += ready[homes[row][0]].masks(self.masks, 1)
        whole, gradient = 0.0, np.zeros(len(self.weights))
        for group, compiled in ready.items():
            within_group = [homes[row][1] for row in members[group]]
            inputs = [table[within_group] for table in self.rows.groups[group]]
            inputs += [np.concatenate(masks[group])] if masks[group] else []
            losses, slopes = compiled.run(inputs, members[group], self.weights, True)
            whole, gradient = whole + float(losses.sum()), gradient + slopes
        return whole, gradient / len(rows)

    def _compiled(self, group: int, rows: int) -> Compiled | None:
        replaced = self.programs.replaced
        compiled = self.programs.get(self._row_loss, self.rows.groups[group], rows < _FEW)
        if not self.careful and self._needs_care():
            self.settle()
        if self.programs.replaced > replaced and not self._told:
            self._told = True
            print(
                "The model or its loss changed between steps, so it is traced again "
                "at each change, which is slower.",
                file=sys.stderr,
            )
        return compiled

    def _row_by_row(self, rows: Sequence[int]) -> tuple[float, Array]:
        """On the scalar engine, one graph at a time. Each `.grad` is only borrowed."""
        if not self.careful:
            assign(self.parameters, self.weights)
        whole, now, borrowed = 0.0, Value(0).serial, dict[Value, float]()
        try:
            with modes.setting(modes.mask_generator, self.masks):
                for row in rows:
                    with at_row(row):
                        (loss,) = self._row_loss(*self.rows[row])
                        older = [x for x in loss.graph() if x.serial < now and x not in borrowed]
                        self._strays.check(loss, older)
                        for x in older:
                            borrowed[x], x.grad = x.grad, 0.0
                        loss.backward()
                    whole += loss.data
            gradient = np.array([p.grad if p in borrowed else 0.0 for p in self.parameters])
        finally:
            for x, grad in borrowed.items():
                x.grad = grad
        return whole, gradient / len(rows)

    def _step_through_values(self, gradient: Array) -> None:
        earlier = [p.grad for p in self.parameters]
        for parameter, slope in zip(self.parameters, gradient.tolist()):
            parameter.grad = slope
        try:
            self.optimizer.step()
        finally:
            for parameter, slope in zip(self.parameters, earlier):
                parameter.grad = slope
