"""What counts as a number, and what to say about something that does not."""

import reprlib
from collections.abc import Iterable, Mapping, Set
from decimal import Decimal
from math import inf, isfinite
from numbers import Real
from typing import Any, NoReturn


class NotANumberError(TypeError):
    """Something that may yet know how to combine itself with a Value, as an array does."""


class TwoNodes:
    """`a == b` or `a != b`, for two Values that may hold one number.

    To `if` and `in` they differ. Arithmetic and `where` would mean their numbers, so refuse it.
    """

    def __init__(self, truth: bool) -> None:
        self.truth = truth

    def __bool__(self) -> bool:
        return self.truth

    def __eq__(self, other: object) -> bool:
        return other == self.truth

    def __repr__(self) -> str:
        return repr(self.truth)


def is_number(candidate: Any) -> bool:
    """Whether this is one real number: Python's, or an array or a tensor with no dimensions."""
    if isinstance(candidate, (float, int)):
        return True
    if getattr(candidate, "shape", None) != () or not hasattr(candidate, "item"):
        return isinstance(candidate, (Real, Decimal))
    if getattr(candidate, "requires_grad", False):  # its own gradient would be lost
        return False
    return getattr(candidate.dtype, "kind", "f") in "biuf" and isinstance(candidate.item(), Real)


def is_row(candidate: Any) -> bool:
    """Whether this holds items in an order. A dict would give its keys, and a set has no order."""
    if isinstance(candidate, (str, bytes, Mapping, Set)) or not isinstance(candidate, Iterable):
        return False
    return getattr(candidate, "shape", None) != ()


def as_number(candidate: Any, expected: str = "a Value holds one finite real number") -> float:
    """The candidate as a finite float, or an error that starts with what was `expected`."""
    if type(candidate) not in (int, float) and not is_number(candidate):
        if _advice(candidate):
            raise TypeError(f"{expected}, not {described(candidate)}")
        raise NotANumberError(f"{expected}, not {described(candidate)} {reprlib.repr(candidate)}")
    try:
        number = float(candidate)
    except OverflowError:
        raise ValueError(f"{expected}; this one is beyond the largest float, 1.8e308") from None
    if not isfinite(number):
        mask = ". To mask a logit, leave it out of the softmax, or use -1e30" * (number == -inf)
        raise ValueError(f"{expected}, not {number}{mask}")
    return number


def described(thing: Any) -> str:
    """Its type, to follow "not" in an error. Another engine's is given in full, with advice."""
    kind = type(thing)
    if advice := _advice(thing):
        return f"{kind.__module__}.{kind.__qualname__}. {advice}"
    return kind.__name__


def _advice(thing: Any) -> str:
    """What to use in place of another engine's tensor, Value or model; else nothing."""
    homes = {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}
    if isinstance(thing, TwoNodes):
        return "Between Values, == asks if they are one node; for their numbers write a - b == 0"
    if isinstance(thing, type) or homes & {"autograd", "nn"}:
        return ""
    if hasattr(thing, "requires_grad"):
        return "Gradients do not pass between engines: take a tensor's numbers with .tolist()"
    if hasattr(thing, "backward") and hasattr(thing, "grad"):
        return (
            "That is another engine's: use autograd.Value here, or compare the two engines with "
            f"check_engine({type(thing).__name__})"
        )
    if hasattr(thing, "parameters") and callable(thing):
        return (
            "That is another library's model: subclass nn.Module, or copy its weights with "
            "nn.MLP.from_weights"
        )
    return ""


def micrograd_name(theirs: str, ours: str) -> property:
    """An attribute that only says what to write in its place."""

    def refuse(_: object) -> NoReturn:
        raise AttributeError(
            f"autograd.Value has no {theirs}, which is micrograd's: write {ours}. "
            "For a picture, viz.draw(L) takes the place of draw_dot(L)"
        )

    return property(refuse)
