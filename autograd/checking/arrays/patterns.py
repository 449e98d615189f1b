"""What is wrong with a whole array of gradients: a sign, a factor, a transpose, a lost term."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from autograd.checking.arrays.inputs import Input
from autograd.support.tables import Array
from autograd.text import number


class Measured(NamedTuple):
    """The slope at one entry, by its place in the flattened array."""

    place: int
    slope: float
    margin: float
    wrong: bool


class _Slopes:
    def __init__(self, x: Input, claim: Array, measured: Sequence[Measured]) -> None:
        self.shape = x.numbers.shape
        table = np.array(measured, float).reshape(-1, 4)
        self.places, self.wrong = table[:, 0].astype(int), table[:, 3].astype(bool)
        self.slopes, self.margins = table[:, 1], table[:, 2]
        self.errors = np.abs((self.of(claim) if claim.shape == self.shape else inf) - self.slopes)

    def of(self, array: Array) -> Array:
        return np.take(array, self.places)

    def are(self, array: Array) -> bool:
        """Whether this array would have been the right gradient."""
        if array.shape != self.shape or not (np.abs(self.slopes) > 100 * self.margins).any():
            return False
        allowed = self.margins + 1e-5 * np.abs(self.slopes) + 1e-7 * np.abs(self.slopes).max()
        gaps = np.abs(self.of(array) - self.slopes)
        no_nearer = self.wrong & (gaps > self.margins) & (gaps > self.errors / 10)
        return bool((gaps <= allowed).all() and not no_nearer.any())


def explain(x: Input, claims: dict[Input, Array], measured: Sequence[Measured]) -> str:
    claim, slopes = claims[x], _Slopes(x, claims[x], measured)
    shapes = f"the gradient has shape {claim.shape}, but {x.name} has shape {slopes.shape}"
    with np.errstate(all="ignore"):
        mends = (why for mended, why in _mends(x, claims) if slopes.are(mended))
        if claim.shape != slopes.shape:
            return f"{shapes}; {next(mends, 'it needs one number for each entry')}"
        return next(mends, None) or _arithmetic(x, claim, slopes) or _scattered(x, claim, slopes)


def _mends(x: Input, claims: dict[Input, Array]) -> Iterator[tuple[Array, str]]:
    """Rearrangements that may make the gradient right, each with what that would mean."""
    claim, shape = claims[x], x.numbers.shape
    yield -claim, "the gradient has the wrong sign throughout"
    yield claim.T, "the gradient is transposed"
    yield -claim.T, "the gradient is transposed, and has the wrong sign"
    if claim.ndim > 2:
        yield claim.swapaxes(-1, -2), "the gradient's last two axes are transposed"
    if claim.size == x.numbers.size:
        yield claim.reshape(shape), "its numbers are right once reshaped"
        yield (
            claim.reshape(shape[::-1]).T,
            "the gradient was reshaped where it should be transposed",
        )
    for axis in range(claim.ndim):
        if claim.size == x.numbers.size * claim.shape[axis] > x.numbers.size:
            yield claim.sum(axis).reshape(shape), f"it is right once summed over axis {axis}"
            yield claim.mean(axis).reshape(shape), f"it is right once averaged over axis {axis}"
    for other, theirs in claims.items():
        if other is not x:
            yield theirs, f"its gradient is given in the place of {other.name}'s; check their order"


def _arithmetic(x: Input, claim: Array, slopes: _Slopes) -> str | None:
    yours, true = slopes.of(claim), slopes.slopes
    if not np.isfinite(claim).all():
        return f"the gradient is nan or infinite in {np.sum(~np.isfinite(claim)):,} of its entries"
    if not len(true):
        return None
    if not true.any():
        return "f does not change with it. If it should, f must use its arguments, not globals"
    if not claim.any():
        return "the gradient is 0 throughout, but f does change"
    strongest = np.argmax(np.abs(true))
    factor = float(yours[strongest] / true[strongest])
    # One entry is always off by some factor, so that says something only if it is a round one.
    size = max(abs(factor), 1 / abs(factor)) if factor else 0.5
    whole = abs(size - round(size)) < min(1e-4 * size, 0.02) and 1.5 < size < 1e7
    if factor and (whole or np.count_nonzero(true) > 1) and slopes.are(claim / factor):
        note = (
            f"the gradient is off by a constant factor: it is {number(factor, 5)} times the slope"
        )
        lost = "division" if abs(factor) > 1 else "multiplication"
        where = "in the derivative of a square, or " * (round(size) == 2)
        hint = f". Look for a lost {lost} by {round(size)}, as {where}between a sum and a mean"
        return note + hint * whole
    numbers = slopes.of(x.numbers)
    if len(set(numbers.tolist())) > 2:
        biggest = np.argmax(np.abs(numbers))
        rate = float((true - yours)[biggest] / numbers[biggest])
        if slopes.are(claim + rate * x.numbers):
            return f"the gradient lacks a term {number(rate)}·{x.name}, such as a weight penalty's"
    return None


def _scattered(x: Input, claim: Array, slopes: _Slopes) -> str:
    places, true = slopes.places[slopes.wrong], slopes.slopes[slopes.wrong]
    if not len(places):
        return "the gradient lies outside the slopes on the left and on the right"
    errors = slopes.errors[slopes.wrong]
    indices = np.transpose(np.unravel_index(places, slopes.shape or (1,)))
    worst = x.entry(tuple(indices[np.argmax(errors)].tolist())[: claim.ndim])
    if errors.max() < 1e-4 * np.abs(slopes.slopes).max() and np.median(errors / abs(true)) < 0.01:
        return f"the gradient is slightly off, most at {worst}. It may leave out an epsilon in f"
    if not claim.ndim:
        return "the gradient is not the slope of f"
    note = f"the gradient is wrong in {len(places)} of the {len(slopes.places)} entries compared"
    shared = [str(column[0]) if len(set(column)) == 1 else ":" for column in indices.T.tolist()]
    if len(places) > 1 and len(set(shared)) > 1 and min(slopes.shape) > 1:
        note += f", all in {x.name}[{', '.join(shared)}]"
    return f"{note}, most of all at {worst}" if len(places) > 1 else f"{note}: {worst}"
