"""Nudging a plain function's inputs. With no graph to read, its rounding noise is measured."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from math import ceil, inf, isfinite, nan
from typing import Any

import numpy as np

from autograd.checking.arrays.inputs import Input, PlainFunction
from autograd.checking.arrays.patterns import Measured, explain
from autograd.checking.calling import check_repeatable
from autograd.checking.differences import ROUNDING, SHARP, TOLERANCE, Probe, Slopes
from autograd.checking.report import Report, Row, Verdict, kink_note
from autograd.op import UNDEFINED
from autograd.support.tables import Array
from autograd.text import is_short

MOST_ENTRIES = 500  # of one array that are nudged one at a time
_GROUPS = 32  # into which the other entries are divided, to be nudged together
_ENOUGH = 8  # wrong entries; once there are this many, less care goes into excusing the rest


def check_arrays(f: Callable[..., Any], inputs: Any, gradient: Any) -> Report:
    function = PlainFunction(f, inputs, gradient)
    claims = dict(zip(function.inputs, function.gradient()))
    check_repeatable(function.value, function.first)
    notes = [
        f"{x.name} is not checked, since its gradient is None." for x in claims if claims[x] is None
    ]
    claimed = {x: claim for x, claim in claims.items() if claim is not None and x.numbers.size}
    if not claimed:
        raise ValueError("the gradient is None for every input, so there is nothing to check")
    nudgers = [_Nudger(function, x, claim) for x, claim in claimed.items()]
    noise = max(nudger.measure_noise() for nudger in nudgers)
    largest = max(nudger.largest for nudger in nudgers)
    rows: list[Row] = []
    for nudger in nudgers:
        found = nudger.check(noise, largest)
        if any(row.verdict == "wrong" for row in found):
            why = explain(nudger.input, claimed, nudger.measured)
            found = [replace(row, note=why) if row.verdict == "wrong" else row for row in found]
        rows += found
        notes += [nudger.coverage] * bool(nudger.coverage)
    return Report(rows, notes)


class _Nudger:
    """The checks on one input."""

    def __init__(self, function: PlainFunction, x: Input, claim: Array) -> None:
        self.function, self.input, self.flat = function, x, x.numbers.reshape(-1)
        fits = claim.shape == x.numbers.shape
        self.claims = claim.reshape(-1) if fits else np.full(x.numbers.size, nan)
        finite = self.claims[np.isfinite(self.claims)]
        self.largest = float(np.abs(finite).max(initial=0))
        with np.errstate(over="ignore"):
            single = bool((finite.astype(np.float32) == finite).all())
        single = single and not all(map(is_short, finite))  # 2.5 fits a float32 by chance
        self.precision = float(np.finfo(np.float32 if single else np.float64).eps)
        self.typical = float(np.abs(self.flat).mean()) or 1.0
        self.rng = np.random.default_rng(0)
        self.measured: list[Measured] = []
        self.coverage = ""
        self._wrong = 0
        self._coarse = 1e-4 * max(abs(function.first), 1)  # more than rounding usually does

    @contextmanager
    def _moved(self, entries: Any, numbers: Any) -> Iterator[None]:
        before, self.flat[entries] = self.flat[entries], numbers
        try:
            yield
        finally:
            self.flat[entries] = before

    def _value(self, entries: Any, numbers: Any) -> float:
        with self._moved(entries, numbers):
            return self.function.value()

    def _line(self, entries: Array, sizes: Any) -> tuple[Callable[[float], float], Array]:
        """f as these entries move together in a random direction. They are at rest at 1."""
        count, start = len(entries), self.flat[entries]
        direction = sizes * self.rng.choice([-1, 1], count) * self.rng.uniform(0.5, 1, count)
        return lambda t: self._value(entries, start + (t - 1) * direction), direction

    def measure_noise(self) -> float:
        """How far f strays from a smooth curve. It may round to single precision inside, say."""
        y, sizes = self.function.first, np.abs(self.flat) + self.typical * (self.flat == 0)
        probe = Probe(self._line(np.arange(self.flat.size), sizes)[0], 1.0, y, 0)
        noise = _roughness(probe, (1.3e-6, 1.3e-4))
        if not noise < self._coarse:  # that may be a jump or a tight curve; look closer
            noise = _roughness(probe, (1.3e-13, 1.3e-11, 1.3e-9))
        return max(2 * ROUNDING * abs(y), noise)

    def check(self, noise: float, largest: float) -> list[Row]:
        self._noise, self._negligible = noise, TOLERANCE * (largest or 1)
        order = np.arange(size := self.flat.size)
        if size > MOST_ENTRIES:  # at random, but the ends and the largest or undefined claim first
            keys = self.rng.random(size)
            keys[[0, -1, int(np.argmax(np.abs(self.claims)))]] = -1
            order = np.argsort(keys)
        rows = [self._row(i) for i in sorted(order[:MOST_ENTRIES].tolist())]
        if size > MOST_ENTRIES:
            self.coverage = (
                f"{self.input.name} has {size:,} entries. {MOST_ENTRIES} were nudged one at a time"
            )
            if not self._wrong:
                rows += self._check_together(order[MOST_ENTRIES:])
            self.coverage += "."
        return rows

    def _check_together(self, entries: Array) -> list[Row]:
        """Rows for the entries that spoil their group's slope along a random direction."""
        self._unsure = 0
        suspects = (i for group in self._groups(entries) for i in self._suspects(group))
        rows = [self._row(i) for i in islice(suspects, _ENOUGH)]
        self.coverage += ", and the rest in groups"
        if not self._wrong and (self._unsure or len(rows) == _ENOUGH):
            self.coverage += ", where kinks or noise could hide an error in a few entries"
        return rows

    def _groups(self, entries: Array) -> Iterator[Array]:
        """Entries whose gradients are of like size, since a large one would drown a small one."""
        shares = np.abs(self.claims[entries]) / (self.largest or 1)
        bands = np.log10(shares + self.precision) // 2
        for band in np.unique(bands):
            alike = entries[bands == band]
            yield from np.array_split(
                alike, min(ceil(_GROUPS * len(alike) / len(entries)), len(alike))
            )

    def _suspects(self, entries: Array) -> Iterator[int]:
        line, direction = self._line(entries, self.typical)
        claim = float(self.claims[entries] @ direction)
        slopes = Probe(line, 1.0, self.function.first, self._noise).slopes(claim)
        slopes = slopes.widened(64 * self.precision * self.largest * self.typical)
        if slopes.allow(claim):
            self._unsure += not slopes.confirm(claim)
        elif len(entries) == 1:
            yield int(entries[0])
        else:
            for half in np.array_split(entries, 2):
                yield from self._suspects(half)

    def _row(self, i: int) -> Row:
        x, claim, y = float(self.flat[i]), float(self.claims[i]), self.function.first
        probe = Probe(lambda number: self._value(i, number), x, y, self._noise)
        step = 1e-5 * max(abs(x), self.typical)
        guess = claim
        if self._wrong >= _ENOUGH or not isfinite(claim):  # a right guess takes far fewer calls
            guess = (probe.at(step) - probe.at(-step)) / (2 * step)
        slopes = probe.slopes(guess if isfinite(guess) else 0.0)
        if not slopes.confirm(claim) and guess == claim:  # the noise may have been overrated
            probe.noise = 2 * ROUNDING * abs(y)
            slopes = fine if claim and (fine := probe.slopes(claim)).confirm(claim) else slopes
        zero = max(abs(claim), abs(slopes.best.slope)) <= slopes.best.margin <= self._negligible
        if not slopes.allow(claim):
            # The claim is rounded too, and so are the numbers that it was worked from.
            bend = abs(probe.at(step) + probe.at(-step) - 2 * y) / step * 1e5
            slopes = slopes.widened(self.precision * (64 * self.largest + 8 * np.nan_to_num(bend)))
            if min(self._noise, abs(claim) * step * 1e-4) > self._coarse:
                slopes = slopes.widened(inf)  # as for sin(x) at 1e20: no step is small enough
        verdict: Verdict = "ok"
        note, allowed = "", isfinite(claim) and slopes.allow(claim)
        if not allowed and not self._right_on_both_sides(i, slopes):
            verdict, self._wrong = "wrong", self._wrong + 1
        elif slopes.sides or not allowed:
            verdict, note = "kink", kink_note("", slopes)
        elif slopes.best.margin > SHARP * abs(claim) and not zero:
            note = "rounding noise could hide an error of 0.1%"
            note += ". Compute in float64 if you can" * (self._noise > 1e-5 * self._coarse)
        if not slopes.sides:
            self.measured.append(
                Measured(i, slopes.best.slope, slopes.best.margin, verdict == "wrong")
            )
        index = tuple(map(int, np.unravel_index(i, self.input.numbers.shape)))
        name = self.input.entry(index)
        swamped, array = verdict == "ok" and bool(note), self.input.name * (verdict != "kink")
        return Row(x, name, claim, slopes.best.slope, verdict, note, swamped, index, array)

    def _right_on_both_sides(self, i: int, slopes: Slopes) -> bool:
        """Where several kinks meet, a right gradient may lie outside the left and right slopes.

        It then jumps to those slopes as soon as the entry moves.
        """
        claim, place = self.claims[i], self.function.inputs.index(self.input)
        if not isfinite(claim) or (self._wrong >= _ENOUGH and not slopes.sides):
            return False
        agreed = []
        for sign, side in zip((-1, 1), slopes.sides or (slopes.best, slopes.best)):
            beside = self.flat[i] + sign * 1e-7 * max(abs(self.flat[i]), self.typical)
            with self._moved(i, beside), suppress(*UNDEFINED):
                if isfinite(self.function.value()):
                    gap = abs(np.asarray(self.function.gradient()[place]).flat[i] - side.slope)
                    agreed.append(gap <= side.margin + 1e-4 * abs(claim - side.slope))
        return bool(agreed) and all(agreed)


def _roughness(probe: Probe, steps: tuple[float, ...]) -> float:
    """The scatter of 20 values at the first spacing that moves them at all."""
    for step in steps:
        values = np.array([probe.at(step * k) for k in range(1, 21)])  # a kink may lie at 0
        if (gaps := np.abs(np.diff(values))).any():
            stairs = 0 if gaps.all() else gaps[gaps != 0].min()
            return float(max(np.median(np.abs(np.diff(values, 4))), stairs))
    return 0.0
