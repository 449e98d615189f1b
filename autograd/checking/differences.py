"""The slope of a function of one number, by finite differences that know how sure they are.

A small step drowns in rounding noise. A large one feels curvature, and any kink or edge that lies
nearby. So steps climb a ladder from tiny to large, until their estimates start to drift.
"""

import sys
from collections.abc import Callable, Iterator
from itertools import pairwise
from math import frexp, inf, isfinite, ldexp, nan
from typing import NamedTuple

from autograd.errors import DomainError
from autograd.op import UNDEFINED

ROUNDING = 2 * sys.float_info.epsilon  # a generous relative error for one operation
TOLERANCE = 1e-6  # slopes that differ by less than this share are the same
SHARP = 3e-4  # a slope known to within this share shows an error of 0.1%
_RATIO = 4  # between one step of the ladder and the next
_CENTRAL, _LEFT, _RIGHT = (-1, 1), (-1, 0), (0, 1)  # the ends of a difference, in steps from x


class Estimate(NamedTuple):
    slope: float
    margin: float  # how far off the slope may be; infinite if there is none, as at a jump
    step: float


class Slopes(NamedTuple):
    """A function's slope at a point. At a kink, `sides` holds the left and the right one."""

    best: Estimate
    sides: tuple[Estimate, ...] = ()

    def allow(self, claim: float) -> bool:
        """Whether the claim is this slope or, at a kink, lies between the two."""
        estimates, slack = self.sides or (self.best,), TOLERANCE * abs(claim)
        if any(e.margin == inf for e in estimates):
            return True
        low = min(e.slope - e.margin for e in estimates)
        high = max(e.slope + e.margin for e in estimates)
        return low - slack <= claim <= high + slack

    def widened(self, extra: float) -> "Slopes":
        best, *sides = (e._replace(margin=e.margin + extra) for e in (self.best, *self.sides))
        return Slopes(best, tuple(sides))

    def confirm(self, claim: float) -> bool:
        """Whether the claim is the slope, measured finely enough to show an error of 0.1%."""
        sharp = self.best.margin <= (SHARP * abs(claim) if claim else TOLERANCE)
        return sharp and not self.sides and self.allow(claim)


class Probe:
    """A function near x, where its value is y, give or take `noise`."""

    def __init__(self, f: Callable[[float], float], x: float, y: float, noise: float) -> None:
        self._f, self.x, self._values = f, x, {0.0: y}
        self.noise = noise + sys.float_info.min
        self._scale = max(abs(x), 1.0)
        self._smallest = max(_power_of_two(x or 1e-6) * 2**-44, sys.float_info.min)
        self._refusal: Exception | None = None

    def at(self, offset: float) -> float:
        """f(x + offset), or nan outside the function's domain."""
        if offset not in self._values:
            try:
                self._values[offset] = self._f(self.x + offset)
            except UNDEFINED as refusal:
                self._values[offset], self._refusal = nan, refusal
        return self._values[offset]

    def central(self, step: float) -> float:
        """A first look at the slope, with no care for noise or kinks."""
        return self._difference(_CENTRAL, step).slope

    def slopes(self, claim: float) -> Slopes:
        """Measure the slope. The claim only picks the steps; a right one needs just two calls."""
        if claim:
            above_noise = min(10 * self.noise / TOLERANCE / abs(claim), self._scale / 8)
            if match := self._match(claim, max(1e-6 * abs(self.x), above_noise, 1e-300)):
                return match
        else:
            step = self._scale / 128
            if all(self.at(h) == self.at(0) for h in (step, -step, step / 1000, -step / 1000)):
                return Slopes(Estimate(0.0, ROUNDING * abs(self.at(0)) / step, step))
        measured = self._measure()
        if measured.confirm(claim) or not claim:
            return measured
        # The function may hide a cancellation, as exp(x) − 1 does, and be noisier than we were
        # told. Then its smallest steps mislead, but six matching digits are still no accident.
        for step in self._ladder(self._scale / 100):
            if match := self._match(claim, step):
                return match
        if measured.best.margin > SHARP * abs(measured.best.slope):
            self.noise = max(self.noise, ROUNDING * self._scale)
            return self._measure()
        return measured

    def _match(self, claim: float, step: float) -> Slopes | None:
        """The slope at about this step, if it is the claim and there is no kink."""
        step = _power_of_two(step)
        best, bend = self._difference(_CENTRAL, step), self._bend(step)
        if abs(best.slope - claim) > TOLERANCE / 2 * abs(claim):
            best = _extrapolate(best, self._difference(_CENTRAL, 2 * step), growth=4)
        close = abs(best.slope - claim) + best.margin <= TOLERANCE * abs(claim)
        if close and (bend <= 1e-3 * abs(claim) or self._bend(2 * step) > 1.9 * bend):
            return Slopes(best)
        return None

    def _bend(self, step: float) -> float:
        """The gap between left and right. On a curve it grows with the step; at a kink it stays."""
        return abs(self._difference(_RIGHT, step).slope - self._difference(_LEFT, step).slope)

    def _measure(self) -> Slopes:
        central, left, right = (self._settle(ends) for ends in (_CENTRAL, _LEFT, _RIGHT))
        if left and right and central:
            doubt = left.margin + right.margin + TOLERANCE * min(abs(left.slope), abs(right.slope))
            if doubt == inf or abs(left.slope - right.slope) > doubt:
                return Slopes(central, (left, right))
        if best := central or left or right:  # one side is enough on the edge of a domain
            return Slopes(best)
        if self._refusal and not isinstance(self._refusal, DomainError):
            raise self._refusal  # at every nudge: a fault in the function, not the edge of a domain
        nothing = Estimate(inf, inf, self._smallest)
        return Slopes(nothing, (nothing, nothing))

    def _settle(self, ends: tuple[int, int]) -> Estimate | None:
        """The estimate at the step where the error from curvature overtakes that from noise."""
        for rung in (0, 2):
            near, far = (
                self._difference(ends, self._smallest * _RATIO**k) for k in (rung, rung + 4)
            )
            if abs(near.slope) > max(1e3 * near.margin, 4 * abs(far.slope)):
                return Estimate(
                    inf, inf, near.step
                )  # a jump: the rise does not shrink with the step
        # One side converges slowly on the edge of a domain: x^1.1 at 0 does so as the step^0.1.
        growth, caution = (_RATIO**2, 2) if ends == _CENTRAL else (_RATIO, 10)
        differences = (self._difference(ends, step) for step in self._ladder(4 * self._scale))
        estimates = (_extrapolate(near, far, growth) for near, far in pairwise(differences))
        best = None
        for estimate, following in pairwise(estimates):
            drift = abs(estimate.slope - following.slope)
            if not isfinite(drift):
                break
            if not best or estimate.margin + caution * drift < best.margin:
                best = estimate._replace(margin=estimate.margin + caution * drift)
            if drift > estimate.margin / 2 or best.margin < TOLERANCE / 100 * abs(best.slope):
                break
        return best

    def _difference(self, ends: tuple[int, int], step: float) -> Estimate:
        before, after = self.at(ends[0] * step), self.at(ends[1] * step)
        noise = self.noise + ROUNDING * abs(after - before)
        run = (self.x + ends[1] * step) - (self.x + ends[0] * step) or nan
        return Estimate((after - before) / run, 2 * noise / run, step)

    def _ladder(self, largest: float) -> Iterator[float]:
        step = self._smallest
        while step <= min(largest, sys.float_info.max):
            yield step
            step *= _RATIO


def _extrapolate(near: Estimate, far: Estimate, growth: float) -> Estimate:
    """Richardson: the far step has `growth` times the error of the near one, so it cancels."""
    slope = near.slope + (near.slope - far.slope) / (growth - 1)
    return Estimate(slope, 1.5 * near.margin, near.step)


def _power_of_two(x: float) -> float:
    """The largest one up to |x|. Such a step is added to a float without rounding."""
    return ldexp(0.5, frexp(x)[1])
