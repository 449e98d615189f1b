"""Telling quickly that something is only data, and so holds no Values."""

import gc
from collections.abc import Collection
from typing import Any

import numpy as np

PLAIN = (int, float, str, bytes, type(None), np.generic)
_DEEPEST_DATA = 4


def is_data(items: Collection[Any]) -> bool:
    """Whether they are all plain, or rows of such. A model may hold a million of them."""
    for _ in range(_DEEPEST_DATA):
        kinds = set(map(type, items))
        if all(issubclass(kind, PLAIN) for kind in kinds):
            return True
        if kinds == {np.ndarray}:
            return all(row.dtype != object for row in items)
        if not all(issubclass(kind, (*PLAIN, list, tuple, dict)) for kind in kinds):
            return False
        items = gc.get_referents(*items)  # what they all contain, gathered in one call
    return False
