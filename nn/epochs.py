"""The training loop: shuffling, recording, and stopping safely."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from autograd import DomainError
from autograd.support.tables import Array
from nn.training.step import Descent, Snapshot

_STEPS_BETWEEN_CHECKS = 256
_BLOW_UP = 1e9  # a loss this many times the starting one (or 1, if larger) has diverged
_SPOT_CHECK = 32  # rows
_QUIET_SECONDS = 2  # a run shorter than this shows no bar


@dataclass(repr=False)
class History:
    """One number an epoch. `loss` is the mean over the rows, each as its batch met it."""

    loss: list[float] = field(default_factory=list)
    val_loss: list[float] = field(default_factory=list)
    val_accuracy: list[float] = field(default_factory=list)
    interrupted: bool = False

    def latest(self) -> str:
        lists = {name: getattr(self, name) for name in ("loss", "val_loss", "val_accuracy")}
        return ", ".join(f"{name} {found[-1]:.4g}" for name, found in lists.items() if found)

    def __repr__(self) -> str:
        return f"<History of {len(self.loss)} epochs{': ' * bool(self.loss)}{self.latest()}>"


class _Checkpoint(NamedTuple):
    next_loss: float
    epochs: int
    snapshot: Snapshot


class Run:
    """Epochs of one descent. `validate` gives the validation loss and, perhaps, accuracy."""

    def __init__(
        self,
        descent: Descent,
        rng: np.random.Generator,
        validate: Callable[[], tuple[float, float | None]] | None,
    ) -> None:
        self._descent, self._rng, self._validate = descent, rng, validate
        self._rows, self._batch_size = descent.rows, descent.batch_size
        self.history = History()
        self._start = self._last = descent.snapshot()
        self._best = _Checkpoint(np.inf, 0, self._start)

    def train(self, epochs: int, progress: bool) -> History:
        """Whatever stops the run, the model is left with finite weights."""
        descent, history, started, bar = self._descent, self.history, monotonic(), None
        stride = 1
        if descent.can_rewind and not self._validate:
            stride = max(_STEPS_BETWEEN_CHECKS * self._batch_size // self._rows, 1)
        try:
            with np.errstate(all="ignore"):
                while (done := len(history.loss)) < epochs:
                    self._advance(min(stride, epochs - done))
                    self._measure(is_last=len(history.loss) == epochs)
                    if progress and monotonic() - started > _QUIET_SECONDS:
                        bar = bar or _bar(epochs, done)
                        bar.set_postfix_str(history.latest(), refresh=False)
                        bar.update(len(history.loss) - done)
        except KeyboardInterrupt:
            history.interrupted = True
            if self._validate:
                del history.loss[len(history.val_loss) :]
        finally:
            if bar:
                bar.close()
            if not descent.is_finite():
                descent.rewind(self._last)
            descent.finish()
        if history.interrupted:
            kept = "the model keeps what it has learned"
            print(f"Interrupted after {len(history.loss)} epochs; {kept}.", file=sys.stderr)
        return history

    def _advance(self, epochs: int) -> None:
        """Run unchecked; at any sign of trouble, go back and repeat it step by checked step."""
        descent, losses = self._descent, self.history.loss
        shuffled, done = self._batch_size < self._rows, len(losses)
        orders = [self._rng.permutation(self._rows) if shuffled else None for _ in range(epochs)]
        self._last = descent.snapshot()
        if not (descent.can_rewind and self._unchecked(orders)):
            del losses[done:]
            descent.rewind(self._last)
            for epoch, order in enumerate(orders, done + 1):
                try:
                    self._epochs([order], checked=True)
                    self._check(losses[-1:])
                except DomainError as cause:
                    raise self._stopped(epoch, cause) from None
        if abs(losses[done]) < self._best.next_loss:
            self._best = _Checkpoint(abs(losses[done]), done, self._last)

    def _unchecked(self, orders: list[Array | None]) -> bool:
        try:
            with np.errstate(all="raise", under="ignore"):
                self._epochs(orders, checked=False)
            self._check(self.history.loss[-len(orders) :])
        except (DomainError, FloatingPointError):
            return False
        return self._descent.is_finite()

    def _epochs(self, orders: list[Array | None], checked: bool) -> None:
        rows, size, record = self._rows, self._batch_size, self.history.loss.append
        step = self._descent.stepper(size, checked)
        short = rows % size
        for order in orders:
            if order is None:
                whole = step(None)
            else:
                whole = sum(map(step, order[: rows - short].reshape(-1, size)))
                if short:
                    whole += self._descent.stepper(short, checked)(order[-short:])
            record(float(whole) / rows)

    def _measure(self, is_last: bool) -> None:
        """Validate. No epoch's loss has seen the newest step, so look at that first."""
        if is_last or self._validate:
            try:
                self._check([self._descent.mean_loss(_SPOT_CHECK)])
            except DomainError as cause:
                raise self._stopped(len(self.history.loss), cause) from None
        if self._validate:
            loss, accuracy = self._validate()
            self.history.val_accuracy += [] if accuracy is None else [accuracy]
            self.history.val_loss.append(loss)

    def _check(self, losses: list[float]) -> None:
        worst = max(map(abs, losses))
        if not isfinite(sum(losses)) or (
            worst > _BLOW_UP and worst > _BLOW_UP * self._starting_loss
        ):
            raise DomainError(f"the loss has grown to {max(losses, key=abs):.3g}")

    @cached_property
    def _starting_loss(self) -> float:
        """Costs a pass over the data, so it is measured only once something looks wrong."""
        now = self._descent.snapshot()
        self._descent.rewind(self._start)
        try:
            return abs(self._descent.mean_loss(self._rows))
        finally:
            self._descent.rewind(now)

    def _stopped(self, epoch: int, cause: DomainError) -> DomainError:
        _, done, snapshot = self._best
        self._descent.rewind(snapshot)
        try:
            self._starting_loss  # noqa: B018
        except DomainError as fault:
            return fault  # a row fails even at the starting weights, so the rate is not to blame
        kept = f"its weights from epoch {done}" if done else "its starting weights"
        return DomainError(
            f"training diverged in epoch {epoch} ({cause}). Try a smaller learning rate (lr), "
            f"or scale the data. The model has {kept}"
        )


def _bar(epochs: int, done: int) -> Any:
    from tqdm import tqdm

    return tqdm(total=epochs, initial=done, unit="epoch")
