"""The training loop: shuffling, recording, and stopping safely."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from math import isfinite
from time import monotonic
from typing import Any

import numpy as np

from autograd import DomainError
from nn.descent import Descent
from nn.optimizers import Array

_STEPS_BETWEEN_CHECKS = 256
_BLOW_UP = 1e12  # a loss this many times the first epoch's (or 1, if larger) has diverged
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


class Run:
    """Epochs of one descent. `validate` gives the validation loss and, perhaps, accuracy."""

    def __init__(
        self,
        descent: Descent,
        rows: int,
        batch_size: int,
        rng: np.random.Generator,
        validate: Callable[[], tuple[float, float | None]] | None,
    ) -> None:
        self._descent, self._rows, self._batch_size = descent, rows, batch_size
        self._rng, self._validate = rng, validate
        self.history = History()
        self._last = descent.snapshot()
        self._best = (np.inf, 0, self._last)  # a loss, the epochs before it, and the weights then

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
                    if progress and monotonic() - started > _QUIET_SECONDS:
                        bar = bar or _bar(epochs, done)
                        bar.set_postfix_str(history.latest(), refresh=False)
                        bar.update(len(history.loss) - done)
        except KeyboardInterrupt:
            history.interrupted = True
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
        """Run unchecked and look at the end: a nan, once in the weights, stays there."""
        descent, history = self._descent, self.history
        shuffled, done = self._batch_size < self._rows, len(history.loss)
        orders = [self._rng.permutation(self._rows) if shuffled else None for _ in range(epochs)]
        self._last = descent.snapshot()
        try:
            if not (descent.can_rewind and self._unchecked(orders)):
                del history.loss[done:]
                descent.rewind(self._last)
                for order in orders:
                    self._epochs([order], checked=True)
                    if not self._is_tame(history.loss[-1:]):
                        raise DomainError(f"the loss has grown to {history.loss.pop():.3g}")
        except DomainError as cause:
            raise self._stopped(cause) from None
        if history.loss[done] < self._best[0]:
            self._best = (history.loss[done], done, self._last)
        if self._validate:
            loss, accuracy = self._validate()
            history.val_loss.append(loss)
            history.val_accuracy += [] if accuracy is None else [accuracy]

    def _unchecked(self, orders: list[Array | None]) -> bool:
        try:
            self._epochs(orders, checked=False)
        except DomainError:
            return False
        return self._descent.is_finite() and self._is_tame(self.history.loss[-len(orders) :])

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

    def _is_tame(self, losses: list[float]) -> bool:
        limit = _BLOW_UP * max(abs(self.history.loss[0]), 1)
        return isfinite(sum(losses)) and max(losses) < limit

    def _stopped(self, cause: DomainError) -> DomainError:
        descent, (_, done, best) = self._descent, self._best
        moved = not np.array_equal(descent.weights, best[0])
        descent.rewind(best)
        if not (moved or self.history.loss):
            return cause  # the first step failed, so the rate is not to blame
        kept = f"its weights from epoch {done}" if done else "its starting weights"
        return DomainError(
            f"training diverged in epoch {len(self.history.loss) + 1} ({cause}). Try a smaller "
            f"learning rate (lr), or scale the data. The model has {kept}"
        )


def _bar(epochs: int, done: int) -> Any:
    from tqdm import tqdm

    return tqdm(total=epochs, initial=done, unit="epoch")
