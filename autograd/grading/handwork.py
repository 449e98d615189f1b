"""The backward pass as a student does it: from their own answers, rounding as they go."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from functools import cache, partial
from itertools import product
from math import isfinite

from autograd.copying import _rebuild
from autograd.errors import DomainError
from autograd.passes.flow import local_derivatives
from autograd.value import Value
from autograd.walking.recording import Recording

Rounder = Callable[[float], float]
Slopes = Mapping[Value, Sequence[float]]

_MOST_NODES = 1000  # nobody works a larger graph by hand, and each way of rounding is a whole pass


class Handwork:
    """`expected` holds what each gradient comes to if the `written` ones upstream are believed."""

    def __init__(self, recording: Recording, written: Mapping[Value, float]) -> None:
        self._recording, self._written = recording, written
        self.expected = self._backward(recording.flow.slopes)
        self._passes = cache(self._rounded_passes)

    def outcomes(self, node: Value, digits: int, places: int, truncating: bool) -> list[float]:
        """What the gradient may come to, working to these significant digits or decimal places."""
        return [self.expected[node], *[p[node] for p in self._passes(digits, places, truncating)]]

    def _rounded_passes(
        self, digits: int, places: int, truncating: bool
    ) -> list[dict[Value, float]]:
        if len(self._recording.nodes) > _MOST_NODES:
            return []
        passes = []
        modes = [ROUND_HALF_UP, *[ROUND_DOWN] * truncating]
        for mode, decimal_places in product(modes, (None, places)):
            keep = partial(_rounded, digits=digits, places=decimal_places, mode=mode)
            forwards = [self._forward(keep, carry) for carry in (False, True)]
            for slopes in (self._recording.flow.slopes, *forwards):
                rounded = {node: [*map(keep, row)] for node, row in slopes.items()}
                passes += [self._backward(slopes), self._backward(rounded)]
                passes.append(self._backward(rounded, keep))
        return passes

    def _forward(self, keep: Rounder, carry: bool) -> Slopes:
        """The slopes at rounded values: read off a sheet or, with `carry`, worked out in turn."""
        data, slopes = dict(self._recording.data), {}
        for node in self._recording.nodes:
            if node.op is not None:
                numbers = [x if type(x) is float else data[x] for x in node.operands]
                try:
                    y = data[node] = keep(node.op.evaluate(numbers, ()) if carry else data[node])
                except DomainError:  # rounded out of the domain: no student got an answer this way
                    return self._recording.flow.slopes
                slopes[node] = local_derivatives(
                    _rebuild(0, Value, y, node.op, node.operands, (*numbers, y), 0, 0, 0)
                )
        return slopes

    def _backward(self, slopes: Slopes, keep: Rounder = float) -> dict[Value, float]:
        arriving = defaultdict(list, {self._recording.root: [1.0]})
        expected = {}
        for node in reversed(self._recording.nodes):
            expected[node] = clean_sum(arriving.pop(node, []))
            upstream = self._written.get(node, keep(expected[node]))
            for x, local in zip(node.operands, slopes.get(node, ())):
                if type(x) is not float and isfinite(local):
                    arriving[x].append(keep(upstream * local))
        return expected


def clean_sum(terms: Sequence[float]) -> float:
    """The sum, or 0 if the terms cancel but for the dust that 0.1 + 0.2 − 0.3 leaves."""
    whole = sum(terms, 0.0)
    return 0.0 if abs(whole) < 1e-14 * sum(map(abs, terms)) else whole


def _rounded(x: float, digits: int, places: int | None, mode: str) -> float:
    """To significant digits, or to decimal places but never to fewer than two digits."""
    if not isfinite(x):
        return x
    decimal = Decimal(f"{x:.15g}")
    if places is not None:
        digits = max(decimal.adjusted() + 1 + places, 2)
    return float(Context(prec=digits, rounding=mode).plus(decimal))
