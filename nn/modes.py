"""What `fit` and `predict` tell every Module while they run it, without changing any."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

from autograd.support.tables import Array

T = TypeVar("T")

evaluating = ContextVar("evaluating", default=False)  # whatever each Module's own mode is
mask_generator: ContextVar[np.random.Generator | None] = ContextVar("masks", default=None)


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def draw_mask(rng: np.random.Generator, p: float | Array, mask: Array) -> Array:
    """Fill it with 0 at the rate p, and otherwise with 1 / (1 − p), so that the mean stays 1."""
    rng.random(out=mask)
    return np.divide(mask >= p, 1 - p, out=mask)
