"""Dropout: silencing units at random while training, so that none can lean on another."""

from typing import Any

import numpy as np

from autograd.passes.symbols import drawn
from autograd.support.scalars import is_row
from nn import modes
from nn.layers import Seed, generator
from nn.module import Module
from nn.optimizers import within


class Dropout(Module):
    """Multiplies each Value by 0 with probability p, and otherwise by 1 / (1 − p).

    It does nothing after `eval()`. Within `fit`, that function's seed takes the place of `seed`.
    """

    def __init__(self, p: float = 0.5, seed: Seed = None) -> None:
        self.p = within(p, "p, the chance of dropping a unit,", 1)
        self._rng = None if seed is None else generator(seed)

    def forward(self, x: Any) -> Any:
        if not self.training or not self.p:
            return x
        if not is_row(x):
            return self.forward([x])[0]
        if len(x) and is_row(x[0]):
            return [self(row) for row in x]
        return [unit * kept for unit, kept in zip(x, drawn(len(x), self.mask))]

    def mask(self, count: int) -> Any:
        if not (rng := modes.mask_generator.get()):
            rng = self._rng = self._rng or generator(None)
        return modes.draw_mask(rng, within(self.p, "p", 1), np.empty(count)).tolist()

    def __repr__(self) -> str:
        return f"Dropout({self.p:g})"
