"""What counts as a number."""

import reprlib
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from math import isfinite
from numbers import Real
from typing import Any


def is_number(candidate: Any) -> bool:
    """Whether this is one real number, from Python or NumPy."""
    if isinstance(candidate, (float, int, Real, Decimal)):
        return True
    return getattr(candidate, "shape", None) == () and candidate.dtype.kind in "biuf"


def is_row(candidate: Any) -> bool:
    """Whether this holds items in an order. A dict would give its keys, and a set has no order."""
    if isinstance(candidate, (str, bytes, Mapping, Set)) or not isinstance(candidate, Iterable):
        return False
    return not is_number(candidate)


def as_number(candidate: Any, expected: str = "a Value holds one finite real number") -> float:
    """The candidate as a finite float, or an error that starts with what was `expected`."""
    if type(candidate) is not float and not is_number(candidate):
        raise TypeError(f"{expected}, not {type(candidate).__name__} {reprlib.repr(candidate)}")
    try:
        number = float(candidate)
    except OverflowError:
        raise ValueError(f"{expected}; this one is beyond the largest float, 1.8e308") from None
    if not isfinite(number):
        raise ValueError(f"{expected}, not {number}")
    return number
