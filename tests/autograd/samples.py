"""Sample points, kinks and errors for every operation, with a reference written in mpmath."""

from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp


class Samples(NamedTuple):
    reference: Callable  # the value, taking one mpmath number for each operand
    smooth: list  # operands at which every derivative exists
    kinks: tuple = ()  # (operands, value, slopes), by PyTorch's conventions
    no_value: tuple = ()  # operands with no finite real result
    no_slope: tuple = ()  # operands with a result, but no finite gradient
    stops_gradient: bool = False  # its slope is 0 by decree


def _each(*xs):
    return [(float(x),) for x in xs]


def _ties(loser):
    return [((2.0, 2.0), 2, (0.5, 0.5)), ((2.0, loser, 2.0, 2.0), 2, (1 / 3, 0, 1 / 3, 1 / 3))]


def _dot(*xs):
    n = len(xs) // 2
    return mp.fdot(xs[:n], xs[n:-1]) + xs[-1]


ANYWHERE = _each(-3, -0.7, -1e-6, 1e-6, 0.4, 2.5)
WITH_ZERO = [*ANYWHERE, (0.0,)]
POSITIVE = _each(1e-6, 0.3, 1, 7, 1e6)
PAIRS = [(1.5, -0.3), (-2.0, 0.7), (1e-6, 3.0), (1e6, -4.0)]
LISTS = [(0.4,), (1.5, -0.3), (0.2, -1.0, 3.0, 0.0, 2.5, -0.6)]
HUGE = 1.5e308

SAMPLES = {
    "add": Samples(lambda a, b: a + b, PAIRS, no_value=[(HUGE, HUGE)]),
    "sub": Samples(lambda a, b: a - b, PAIRS, no_value=[(HUGE, -HUGE)]),
    "mul": Samples(lambda a, b: a * b, [*PAIRS, (0.0, 0.0)], no_value=[(1e200, 1e200)]),
    "div": Samples(
        lambda a, b: a / b,
        [*PAIRS, (0.0, 2.0)],
        no_value=[(1.0, 0.0), (0.0, 0.0), (1e200, 1e-200)],
        no_slope=[(1.0, 1e-200)],
    ),
    "neg": Samples(lambda x: -x, WITH_ZERO),
    "pow": Samples(
        mp.power,
        [(2.0, 3.0), (0.5, -1.5), (3.0, 0.0), (3.0, 1.0), (1.0, 2.0), (1e-6, 0.5), (1e6, 2.0)],
        kinks=[((0.0, 1.0), 0, (1, 0)), ((0.0, 2.0), 0, (0, 0))],
        no_value=[(-8.0, 0.5), (0.0, -1.0), (10.0, 400.0)],
        no_slope=[(0.0, 0.5), (0.0, 0.0), (-2.0, 2.0)],
    ),
    "exp": Samples(mp.exp, WITH_ZERO + _each(-700, 700), no_value=_each(1000)),
    "log": Samples(mp.log, POSITIVE, no_value=_each(0, -1), no_slope=_each(5e-324)),
    "log2": Samples(lambda x: mp.log(x, 2), POSITIVE, no_value=_each(0, -1)),
    "log10": Samples(mp.log10, POSITIVE, no_value=_each(0, -1)),
    "log1p": Samples(mp.log1p, POSITIVE + _each(0, -0.9, 1e-20), no_value=_each(-1, -2)),
    "sinh": Samples(mp.sinh, WITH_ZERO + _each(700), no_value=_each(-1000)),
    "cosh": Samples(mp.cosh, WITH_ZERO + _each(-700), no_value=_each(1000)),
    "erf": Samples(mp.erf, WITH_ZERO + _each(5, -1000)),
    "sqrt": Samples(mp.sqrt, POSITIVE, no_value=_each(-1e-300), no_slope=_each(0)),
    "sin": Samples(mp.sin, WITH_ZERO + _each(100)),
    "cos": Samples(mp.cos, WITH_ZERO + _each(100)),
    "tan": Samples(mp.tan, WITH_ZERO + _each(1.5)),
    "arctan": Samples(mp.atan, WITH_ZERO + _each(1e6, -1e200)),
    "tanh": Samples(mp.tanh, WITH_ZERO + _each(-1000, 18.5, -25, 1000)),
    "sigmoid": Samples(lambda x: 1 / (1 + mp.exp(-x)), WITH_ZERO + _each(-1000, -40, 39, 1000)),
    "softplus": Samples(lambda x: mp.log1p(mp.exp(x)), WITH_ZERO + _each(-1000, -40, 1000)),
    "gelu": Samples(lambda x: x * mp.ncdf(x), WITH_ZERO + _each(-10, -1000, 1000)),
    "relu": Samples(lambda x: max(x, 0), ANYWHERE, kinks=[((0.0,), 0, (0,))]),
    "leaky_relu": Samples(
        lambda x, slope: x if x > 0 else slope * x,
        [(2.0, 0.01), (-2.0, 0.01), (-0.5, 3.0), (-0.5, 0.0)],
        kinks=[((0.0, 0.01), 0, (0.01, 0))],
    ),
    "abs": Samples(abs, ANYWHERE, kinks=[((0.0,), 0, (0,))]),
    "maximum": Samples(lambda *xs: max(xs), PAIRS + LISTS, kinks=_ties(-1.0)),
    "minimum": Samples(lambda *xs: min(xs), PAIRS + LISTS, kinks=_ties(3.0)),
    "where": Samples(
        lambda c, a, b: a if mp.nint(c) else b,
        [(1.0, 1.5, -0.3)],
        kinks=[((0.0, 1.0, 2.0), 2, (0, 0, 1))],
    ),
    "take": Samples(lambda i, *xs: xs[int(mp.nint(i))], [(0.0, 0.4), (2.0, 1.5, -0.3, 7.0)]),
    "step": Samples(lambda x: int(x > 0), ANYWHERE, kinks=[((0.0,), 0, (0,))]),
    "detach": Samples(lambda x: x, WITH_ZERO, stops_gradient=True),
    "total": Samples(lambda *xs: mp.fsum(xs), LISTS, no_value=[(HUGE, HUGE)]),
    "mean": Samples(lambda *xs: mp.fsum(xs) / len(xs), LISTS),
    "dot": Samples(
        _dot,
        [(0.3,), (2.0, -3.0, 0.5), (0.5, -0.4, 0.25, 1.0, 2.0, 3.0, 0.1)],
        no_value=[(1e200, 1e200, 0.0)],
    ),
    "logsumexp": Samples(
        lambda *xs: mp.log(mp.fsum(map(mp.exp, xs))),
        [*LISTS, (2.0, 2.0), (1000.0, 999.0), (-2000.0, -2001.0), (1000.0, 0.0)],
    ),
    "softmax": Samples(lambda z, n: mp.exp(z - n), [(0.3, 1.2), (-2.0, 0.0), (999.0, 1000.0)]),
    "sign": Samples(mp.sign, ANYWHERE, kinks=[((0.0,), 0, (0,))]),
    "sech": Samples(mp.sech, WITH_ZERO + _each(-30, 1000)),
    "gauss": Samples(lambda x: mp.exp(-(x**2)), WITH_ZERO + _each(20, 1e200)),
    "residue": Samples(lambda x: 0, _each(0, 1000)),
    "less": Samples(lambda a, b: int(a < b), PAIRS, kinks=[((1.0, 1.0), 0, (0, 0))]),
    "at_most": Samples(lambda a, b: int(a <= b), PAIRS, kinks=[((1.0, 1.0), 1, (0, 0))]),
    "equal": Samples(lambda a, b: int(a == b), PAIRS, kinks=[((1.0, 1.0), 1, (0, 0))]),
    "unequal": Samples(lambda a, b: int(a != b), PAIRS, kinks=[((1.0, 1.0), 0, (0, 0))]),
    "bell": Samples(lambda x: 1 / (1 + x**2), WITH_ZERO + _each(1e6, 1e200)),
    "normal_pdf": Samples(mp.npdf, WITH_ZERO + _each(-30, 1000)),
    "normal_cdf": Samples(mp.ncdf, WITH_ZERO + _each(-30, 1000)),
}


def cases(field):
    """(name, case) for each entry in this field of every operation."""
    return [(name, case) for name, samples in SAMPLES.items() for case in getattr(samples, field)]
