"""Putting the user's objects back as they were, after calls that the user did not ask for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from autograd import Value
from autograd.compiler.watching import Watch
from nn import modes
from nn.parameters import holdings, is_stock


class Undo(Watch):
    """A Watch that also puts back the numbers in the model's Values."""

    def __init__(self, model: Any, *others: object) -> None:
        super().__init__(model, *others)
        self._numbers = [(x, x.data) for x in holdings(model) if isinstance(x, Value)]

    def restore(self) -> None:
        super().restore()
        for value, number in self._numbers:
            value._data = number


@contextmanager
def rehearsal(model: Any, user_loss: object = None) -> Iterator[None]:
    """Whatever the model or the loss changes or draws within is undone."""
    undo = None if user_loss is None and is_stock(model) else Undo(model, user_loss)
    try:
        with modes.setting(modes.mask_generator, np.random.default_rng(0)):
            yield
    finally:
        if undo:
            undo.restore()
