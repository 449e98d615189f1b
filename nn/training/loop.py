"""The training loop: shuffling, recording, verifying, and stopping safely."""

import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from math import inf, isfinite
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from autograd import DomainError
from autograd.compiler.program import strict
from nn.epochs import History
from nn.training.step import Descent, Snapshot
from nn.training.undoing import Undo

_STEPS_BETWEEN_CHECKPOINTS = 256
_WORK_FOR_EACH_CHECK = 10  # times as long as the last check took
_BLOW_UP = 1e9  # a loss this many times the starting one (or 1, if larger) has diverged
_SPOT_CHECK = 32  # rows
_QUIET_SECONDS = 2  # a run shorter than this shows no bar


class _Best(NamedTuple):
    next_loss: float
    epochs: int
    snapshot: Snapshot


class _Verified(NamedTuple):
    """All that it takes to repeat the run from a point at which its programs were true."""

    epochs: int
    steps: int
    snapshot: Snapshot
    generators: list[Any]
    user_state: Undo | None
    best: _Best


class Run:
    """Epochs of one descent. `validate` gives the validation loss and, perhaps, accuracy."""

    def __init__(
        self,
        descent: Descent,
        batch_size: int,
        rng: np.random.Generator,
        validate: Callable[[], tuple[float, float | None]] | None,
        on_epoch: Callable[[History], object] | None,
        started: float,  # when the first tracing began
    ) -> None:
        self._descent, self._rng, self._validate, self._on_epoch = descent, rng, validate, on_epoch
        self._rows, self._batch_size = len(descent.rows), batch_size
        self.history = History()
        self._done = self._epoch = 0  # the epochs finished, and the last one begun
        self._is_released = False  # while `on_epoch` runs, the Values are ahead of the descent
        self._start = descent.snapshot()
        self._best = _Best(inf, 0, self._start)
        self._verified = self._mark()
        self._put_off_check(started)

    def train(self, epochs: int, progress: bool) -> History:
        """Whatever stops the run, the model is left with finite weights."""
        descent, history, started, bar = self._descent, self.history, monotonic(), None
        try:
            while self._done < epochs and self._advance(epochs):
                if progress and monotonic() - started > _QUIET_SECONDS:
                    bar = bar or _bar(epochs, self._done)
                    bar.set_postfix_str(history.latest(), refresh=False)
                    bar.update(self._done - bar.n)
        except KeyboardInterrupt:
            history.interrupted = True
            self._verify()
            if self._validate:
                del history.loss[len(history.val_loss) :]
        finally:
            if bar:
                bar.close()
            if not descent.is_finite():
                descent.rewind(self._best.snapshot)
            if not self._is_released:
                descent.release()
        if history.interrupted:
            kept = "the model keeps what it has learned"
            print(f"Interrupted after {len(history.loss)} epochs; {kept}.", file=sys.stderr)
        return history

    def _advance(self, epochs: int) -> bool:
        """Some epochs, and all that follows them. Returns whether to go on."""
        stride = max(_STEPS_BETWEEN_CHECKPOINTS * self._batch_size // self._rows, 1)
        if self._descent.careful or self._validate or self._on_epoch:
            stride = 1
        try:
            self._epochs(min(stride, epochs - self._done))
            if self._done == epochs or self._validate:
                self._check_newest_step()
        except (DomainError, FloatingPointError) as cause:
            if self._verify():
                raise self._stopped(cause) from None
            return True
        if self._validate:
            loss, accuracy = self._validate()
            self.history.val_accuracy += [] if accuracy is None else [accuracy]
            self.history.val_loss.append(loss)
        is_due = self._done == epochs or monotonic() > self._next_check
        if (is_due or self._on_epoch) and not self._verify(thorough=is_due):
            return True
        if self._on_epoch:
            self._descent.release()
            self._is_released = True
            try:
                self._on_epoch(self.history)
            except StopIteration:
                return False
            if self._done < epochs:
                self._descent.resume()
                self._is_released, self._verified = False, self._mark()
        return True

    def _epochs(self, count: int) -> None:
        descent, rows, size = self._descent, self._rows, self._batch_size
        before, done, short = descent.snapshot(), self._done, rows % size
        quick = descent.quick_step(size)
        step = quick or descent.step
        last_step = (short and descent.quick_step(short)) or descent.step
        losses: list[float] = []
        try:
            with strict() if quick else nullcontext():
                for _ in range(count):
                    if size == rows:
                        loss = step(None) / rows
                    else:
                        order = self._rng.permutation(rows)
                        loss = sum(map(step, order[: rows - short].reshape(-1, size)))
                        loss = (loss + last_step(order[-short:]) if short else loss) / rows
                    if not -_BLOW_UP < loss < _BLOW_UP:
                        self._check(loss)
                    losses.append(loss)
        finally:
            self.history.loss += losses
            self._done, self._epoch = done + len(losses), done + min(len(losses) + 1, count)
        if not descent.is_finite():
            raise FloatingPointError
        if abs(losses[0]) < self._best.next_loss:
            self._best = _Best(abs(losses[0]), done, before)

    def _mark(self) -> _Verified:
        descent, programs = self._descent, self._descent.programs
        user_state = None
        if (descent.careful or descent.schedule) and not programs.eager:
            user_state = Undo(
                programs.model, programs.user_loss, descent.optimizer.step, descent.schedule
            )
        generators = [rng.bit_generator.state for rng in (self._rng, descent.masks)]
        return _Verified(
            self._done, descent.steps, descent.snapshot(), generators, user_state, self._best
        )

    def _verify(self, thorough: bool = True) -> bool:
        """Trace again. On a difference, go back to the last verified point, to carry on eagerly."""
        descent, started, back = self._descent, monotonic(), self._verified
        if self._is_released:
            return True
        if descent.verify(thorough, f" from epoch {back.epochs + 1}"):
            if not self._on_epoch and descent.is_finite():
                self._verified = self._mark()
            if thorough:
                self._put_off_check(started)
            return True
        if back.user_state:
            back.user_state.restore()
        descent.rewind(back.snapshot)
        self._done, descent.steps, self._best = back.epochs, back.steps, back.best
        self._rng.bit_generator.state, descent.masks.bit_generator.state = back.generators
        for numbers in (self.history.loss, self.history.val_loss, self.history.val_accuracy):
            del numbers[back.epochs :]
        return False

    def _put_off_check(self, started: float) -> None:
        now = monotonic()
        self._next_check = now + _WORK_FOR_EACH_CHECK * (now - started)

    def _check_newest_step(self) -> None:
        """No epoch's loss has seen it. A failure at the starting weights too is not its fault."""
        try:
            self._check(self._descent.mean_loss(_SPOT_CHECK))
        except DomainError:
            if not isinstance(self._starting_loss, DomainError):
                raise

    def _check(self, loss: float) -> None:
        if abs(loss) < _BLOW_UP:
            return
        start = self._starting_loss
        if not isfinite(loss) or (isinstance(start, float) and abs(loss) > _BLOW_UP * start):
            raise DomainError(f"the loss has grown to {loss:.3g}")

    @cached_property
    def _starting_loss(self) -> float | DomainError:
        """Costs a pass over the data, so it is measured only once something looks wrong."""
        now = self._descent.snapshot()
        self._descent.rewind(self._start)
        try:
            return abs(self._descent.mean_loss(self._rows))
        except DomainError as fault:
            return fault
        finally:
            self._descent.rewind(now)

    def _stopped(self, cause: Exception) -> DomainError:
        _, done, snapshot = self._best
        self._descent.rewind(snapshot)
        if isinstance(self._starting_loss, DomainError):
            return self._starting_loss  # a row fails even then, so the rate is not to blame
        kept = f"its weights from epoch {done}" if done else "its starting weights"
        why = cause if isinstance(cause, DomainError) else "the weights overflow"
        return DomainError(
            f"training diverged in epoch {self._epoch} ({why}). Try a smaller learning rate (lr), "
            f"or scale the data. The model has {kept}"
        )


def _bar(epochs: int, done: int) -> Any:
    from tqdm import tqdm

    return tqdm(total=epochs, initial=done, unit="epoch")
