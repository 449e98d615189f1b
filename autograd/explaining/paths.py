"""The paths from a node to the result. A gradient is the sum of their products."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from heapq import nlargest
from math import isfinite
from typing import NamedTuple

from autograd.passes.flow import between
from autograd.text import number
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step

# A thousand small factors underflow a float, and paths outnumber its range. Decimals hold both.
WIDE = Context(prec=34, Emin=MIN_EMIN, Emax=MAX_EMAX)


@dataclass(frozen=True, repr=False)
class Path:
    """The edges from an input to the result. `exact` is their product, safe from underflow."""

    steps: tuple[Step, ...]
    exact: Decimal
    nodes: tuple[Value, ...]

    @property
    def factors(self) -> list[float]:
        return [step.local for step in self.steps]

    @property
    def product(self) -> float:
        return float(self.exact) + 0.0

    def __repr__(self) -> str:
        return f"Path({len(self.steps)} edges, product={self.product!r})"


class _Tail(NamedTuple):
    """A path from some node on. Of two with a factor of 0, the one with fewer is stronger."""

    unblocked: int  # minus the count of zero factors
    size: Decimal  # of the product of the others
    product: Decimal
    step: Step | None
    rest: _Tail | None


class Paths(NamedTuple):
    strongest: list[Path]
    number: Decimal  # of all the paths
    total: Decimal
    rest: Decimal  # the total without the strongest


def find_paths(recording: Recording, start: Value, most: int) -> Paths:
    """Keep only the strongest few tails at each node, so the work is edges × `most`."""
    root, one = recording.root, Decimal(1)
    tails, counts, totals = {root: [_Tail(0, one, one, None, None)]}, {root: one}, {root: one}
    with localcontext(WIDE):
        for node in reversed(between([start], recording.nodes)[:-1]):
            longer, counts[node], totals[node] = [], Decimal(0), Decimal(0)
            for step in recording.arrivals[node]:
                # An undefined slope can only lie behind a flat region, which cuts the path anyway.
                local = Decimal(step.local if isfinite(step.local) else 0)
                counts[node] += counts[step.node]
                totals[node] += local * totals[step.node]
                blocked, size = not local, abs(local) or one
                longer += [
                    _Tail(t.unblocked - blocked, t.size * size, t.product * local, step, t)
                    for t in tails[step.node]
                ]
            tails[node] = nlargest(most, longer, key=lambda tail: tail[:2])
        strongest = [_unrolled(start, tail) for tail in tails[start]]
        rest = totals[start] - sum(path.exact for path in strongest)
        if counts[start] == len(strongest) or abs(rest) < abs(strongest[0].exact).scaleb(-25):
            rest = Decimal(0)
        return Paths(strongest, counts[start], totals[start], rest)


def _unrolled(start: Value, tail: _Tail) -> Path:
    product, steps = tail.product, []
    while tail.step and tail.rest:
        steps.append(tail.step)
        tail = tail.rest
    return Path(tuple(steps), product, (start, *[step.node for step in steps]))


def wide_number(x: Decimal, digits: int = 4) -> str:
    """As `number`, beyond the range of a float too."""
    if not x or abs(x.adjusted()) < 300:
        return number(float(x), digits)
    return f"{number(float(x.scaleb(-x.adjusted(), WIDE)), digits)}e{x.adjusted()}"
