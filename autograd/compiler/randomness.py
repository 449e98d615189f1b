"""Noticing that a traced function draws random numbers, which a trace would freeze."""

import gc
import os
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any

import numpy as np

from autograd.errors import TraceError


@contextmanager
def no_random_draws() -> Iterator[None]:
    """Raise TraceError afterwards if a generator has moved on, or a fresh one was seeded.

    Comparing two traces is not enough: two dropout masks can agree by chance.
    """
    generators = _live_generators()
    before = _states(generators)
    entropy_calls = []

    def watch(_frame: Any, event: str, called: Any) -> None:
        if event == "c_call" and (called is os.urandom or called.__qualname__ == "Random.seed"):
            entropy_calls.append(called)

    watching = sys.getprofile() is None  # a running profiler cannot be put back
    if watching:
        sys.setprofile(watch)
    try:
        yield
    finally:
        if watching:
            sys.setprofile(None)
    if entropy_calls or _states(generators) != before:
        raise TraceError(
            "the function draws random numbers, and a trace would reuse one draw for ever. "
            "Draw them outside it and pass them in as inputs"
        )


def _live_generators() -> list[Any]:
    kinds = {random.Random, *random.Random.__subclasses__()} - {random.SystemRandom}
    kinds |= {np.random.RandomState, *np.random.BitGenerator.__subclasses__()}
    everything = gc.get_objects()
    return list(compress(everything, map(kinds.__contains__, map(type, everything))))


def _states(generators: list[Any]) -> list[bytes]:
    return [pickle.dumps(getattr(g, "state", None) or g.__getstate__()) for g in generators]
