"""Noticing that a traced function draws random numbers, which a trace would freeze."""

import gc
import os
import pickle
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any

import numpy as np

from autograd.errors import TraceError


@contextmanager
def no_random_draws(function: object) -> Iterator[None]:
    """Raise TraceError afterwards if the function, called within, has drawn a number.

    Comparing two traces is not enough: two dropout masks can agree by chance. Calls into `random`
    and for fresh entropy are watched. NumPy's calls cannot be, so its generators are compared.
    """
    draws = []

    def watch(_frame: Any, event: str, called: Any) -> None:
        if event == "c_call" and (
            called is os.urandom or isinstance(getattr(called, "__self__", None), random.Random)
        ):
            draws.append(called)

    kinds: set[type] = set(np.random.BitGenerator.__subclasses__())
    kinds.add(np.random.RandomState)  # it holds back every second normal draw
    watching = sys.getprofile() is None  # a running profiler could not be put back
    if not watching or threading.active_count() == 1:
        kinds.add(random.Random)
    everything = gc.get_objects()
    generators = list(compress(everything, map(kinds.__contains__, map(type, everything))))
    del everything
    before = list(map(_state, generators))
    if watching:
        sys.setprofile(watch)
    try:
        yield
    finally:
        if watching:
            sys.setprofile(None)
    moved = {id(g) for g, state in zip(generators, before) if _state(g) != state}
    if draws or (moved and (threading.active_count() == 1 or _reaches(function, moved))):
        raise TraceError(
            "the function draws random numbers, and a trace would reuse one draw for ever. "
            "Draw them outside it and pass them in as inputs"
        )


def _state(generator: Any) -> bytes:
    return pickle.dumps(getattr(generator, "state", None) or generator.__getstate__())


def _reaches(start: object, targets: set[int]) -> bool:
    """A generator that the function cannot reach was moved by another thread."""
    seen, layer = {id(start)}, [start]
    while layer and seen.isdisjoint(targets):
        fresh = {id(x): x for x in gc.get_referents(*layer) if id(x) not in seen}
        seen.update(fresh)
        layer = list(fresh.values())
    return not seen.isdisjoint(targets)
