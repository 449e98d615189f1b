"""Seeded random graphs through backward, Walk, grad and compile, against mpmath.

`python -m tests.stress.graphs 100000` is the full run; the tests take a slice.
"""

import random
import sys
from collections import Counter

import mpmath as mp

import autograd as ag
from autograd import DomainError, Value, Walk
from autograd.compiler.compiled import Compiled
from autograd.compiler.program import Program
from autograd.compiler.trace import trace

EPSILON = 2.0**-52
TINY = 1e-300


class RoundingDecidesError(Exception):
    """No digit of the result means anything: 1 / (tan(arctan(x)) − x), or the tan of 1e30·x."""


def _step(x):
    return mp.mpf(x > 0)


def _sigmoid(x):
    return 1 / (1 + mp.exp(-x))


def _tie(a, b):
    return (1 + mp.sign(a - b)) / 2


def _cdf(x):
    return mp.ncdf(max(min(x, 1e4), -1e4))


def _shares(*xs):
    powers = [mp.exp(x - max(xs)) for x in xs]
    return [power / sum(powers) for power in powers]


def _power_slopes(a, b):
    return (b * a ** (b - 1) if b else 0), (a**b * mp.log(a) if a > 0 else 0)


# name: (arity, ours, the value in mpmath, its slopes). The slopes are written afresh here.
OPS = {
    "add": (2, lambda a, b: a + b, lambda a, b: a + b, lambda a, b: (1, 1)),
    "sub": (2, lambda a, b: a - b, lambda a, b: a - b, lambda a, b: (1, -1)),
    "mul": (2, lambda a, b: a * b, lambda a, b: a * b, lambda a, b: (b, a)),
    "div": (2, lambda a, b: a / b, lambda a, b: a / b, lambda a, b: (1 / b, -a / b**2)),
    "pow": (2, lambda a, b: a**b, lambda a, b: a**b, _power_slopes),
    "square": (1, lambda a: a**2, lambda a: a**2, lambda a: (2 * a,)),
    "neg": (1, lambda a: -a, lambda a: -a, lambda a: (-1,)),
    "abs": (1, abs, abs, lambda a: (mp.sign(a),)),
    "exp": (1, ag.exp, mp.exp, lambda a: (mp.exp(a),)),
    "log": (1, ag.log, mp.log, lambda a: (1 / a,)),
    "sqrt": (1, ag.sqrt, mp.sqrt, lambda a: (0.5 / mp.sqrt(a),)),
    "sin": (1, ag.sin, mp.sin, lambda a: (mp.cos(a),)),
    "cos": (1, ag.cos, mp.cos, lambda a: (-mp.sin(a),)),
    "tan": (1, ag.tan, mp.tan, lambda a: (mp.sec(a) ** 2,)),
    "arctan": (1, ag.arctan, mp.atan, lambda a: (1 / (1 + a * a),)),
    "tanh": (1, ag.tanh, mp.tanh, lambda a: (mp.sech(a) ** 2,)),
    "sigmoid": (1, ag.sigmoid, _sigmoid, lambda a: (_sigmoid(a) * _sigmoid(-a),)),
    "softplus": (1, ag.softplus, lambda a: mp.log1p(mp.exp(a)), lambda a: (_sigmoid(a),)),
    "gelu": (1, ag.gelu, lambda a: a * _cdf(a), lambda a: (_cdf(a) + a * mp.npdf(a),)),
    "relu": (1, ag.relu, lambda a: a * _step(a), lambda a: (_step(a),)),
    "leaky": (1, ag.leaky_relu, lambda a: max(a, a * 0.01), lambda a: (1 if a > 0 else 0.01,)),
    "step": (1, ag.step, _step, lambda a: (0,)),
    "detach": (1, ag.detach, lambda a: a, lambda a: (0,)),
    "maximum": (2, ag.maximum, max, lambda a, b: (_tie(a, b), _tie(b, a))),
    "minimum": (2, ag.minimum, min, lambda a, b: (_tie(b, a), _tie(a, b))),
    "total": (3, lambda *xs: ag.total(xs), lambda *xs: sum(xs), lambda *xs: (1, 1, 1)),
    "mean": (2, lambda *xs: ag.mean(xs), lambda a, b: (a + b) / 2, lambda *xs: (0.5, 0.5)),
    "dot": (
        5,
        lambda a, b, c, d, e: ag.dot([a, b], [c, d], e),
        lambda a, b, c, d, e: a * c + b * d + e,
        lambda a, b, c, d, e: (c, d, a, b, 1),
    ),
    "logsumexp": (
        3,
        lambda *xs: ag.logsumexp(xs),
        lambda *xs: max(xs) + mp.log(sum(mp.exp(x - max(xs)) for x in xs)),
        _shares,
    ),
    "softmax": (
        2,
        lambda *xs: ag.softmax(xs)[0],
        lambda a, b: _sigmoid(a - b),
        lambda a, b: (slope := _sigmoid(a - b) * _sigmoid(b - a), -slope),
    ),
}
NAMES = [*OPS, *["add", "mul", "sub"] * 3]


def random_number(rng, wild):
    kind = rng.random()
    if kind < 0.2:
        return rng.choice([0.0, 1.0, -1.0, 2.0, 0.5])  # kinks, ties and edges
    if kind < 0.45 and wild:
        return rng.choice([-1, 1]) * 10 ** rng.uniform(*rng.choice([(-12, 12), (-300, 300)]))
    return rng.uniform(-3, 3)


def random_graph(seed):
    """Inputs, and steps of (operation, operands): an int is a node, a float a constant."""
    rng = random.Random(seed)
    wild = rng.random() < 0.4
    inputs = [random_number(rng, wild) for _ in range(rng.randint(1, 4))]
    steps = []
    for size in range(len(inputs), len(inputs) + rng.randint(1, 12)):
        name = rng.choice(NAMES)
        operands = [rng.randrange(max(size - 3, 0), size)]
        operands += [
            random_number(rng, wild) if rng.random() < 0.2 else rng.randrange(size)
            for _ in range(OPS[name][0] - 1)
        ]
        rng.shuffle(operands)
        steps.append((name, operands))
    used = {len(inputs) + len(steps) - 1}
    for node, (_, operands) in reversed(list(enumerate(steps, len(inputs)))):
        used |= {x for x in operands if type(x) is int and node in used}
    return inputs, {node: step for node, step in enumerate(steps, len(inputs)) if node in used}


def build(steps, xs):
    nodes = dict(enumerate(xs))
    for node, (name, operands) in steps.items():
        nodes[node] = OPS[name][1](*[nodes[x] if type(x) is int else x for x in operands])
    return nodes[node]


def reference(inputs, steps, rng=None):
    """The value and gradient in mpmath, and the size of the terms that each gradient adds up.

    With `rng`, every result is first blurred by a rounding error, to show the conditioning.
    """

    def blur(x, scale=0):
        if not rng:
            return x
        noise = rng.choice([-1, 1]) * rng.uniform(1, 2)
        return x + noise * (EPSILON * (abs(x) + scale) + TINY)

    values, slopes = dict(enumerate(map(mp.mpf, inputs))), {}
    for node, (name, operands) in steps.items():
        xs = [values[x] if type(x) is int else mp.mpf(x) for x in operands]
        if name in ("exp", "pow") and abs(xs[-1]) > 1e20:
            raise OverflowError
        largest = max(map(abs, xs))
        if name == "dot":
            largest = abs(xs[0] * xs[2]) + abs(xs[1] * xs[3]) + abs(xs[4])
        sums = name in ("add", "total", "mean", "dot", "logsumexp")  # which may be reordered
        if (name == "div" and not xs[1]) or (name == "tan" and abs(xs[0]) > 1 / EPSILON):
            raise RoundingDecidesError
        values[node] = blur(OPS[name][2](*xs), (largest + (name == "logsumexp")) * sums)
        if not isinstance(values[node], mp.mpf):
            raise ArithmeticError
        # These slopes are 1 − y or the like, so they are good to an absolute rounding error.
        floor = name in ("tanh", "sigmoid", "softmax", "gelu")
        if name in ("softmax", "logsumexp"):
            values[node] = blur(values[node], min(largest, 1000) * values[node] * (not sums))
        slopes[node] = [blur(slope, floor) for slope in OPS[name][3](*xs)]
        if not all(map(mp.isfinite, slopes[node])):
            raise ArithmeticError
    grads, sizes = Counter({node: 1}), Counter({node: 1})
    for later, (_, operands) in reversed(steps.items()):
        for x, slope in zip(operands, slopes[later]):
            if type(x) is int:
                grads[x] = blur(grads[x] + grads[later] * slope)
                sizes[x] += sizes[later] * abs(slope)
    leaves = range(len(inputs))
    return [values[node], *[grads[i] for i in leaves]], [0, *[sizes[i] for i in leaves]]


def _backward(result, xs):
    result.backward()
    return [x.grad for x in xs]


def _walk(result, xs):
    walk, used = Walk(result), result.graph()
    while walk.step():
        pass
    return [walk.grad(x) if x in used else 0.0 for x in xs]


def _grad(result, xs):
    return [slope.data for slope in ag.grad(result, xs)]


def outcomes(inputs, steps):
    """From each of the four ways: the value and the gradient, or the DomainError's message."""

    def eager(way):
        xs = [Value(x, f"x{i}") for i, x in enumerate(inputs, 1)]
        result = build(steps, xs)
        return [result.data, *way(result, xs)]

    def compiled(_):
        # `compile` without its scan for random generators, which would take most of the time.
        traced = trace(lambda xs: [build(steps, xs)], {"x": len(inputs)})
        value, gradient = Compiled(Program(traced, wrt="x"), len(inputs), None)(inputs)
        return [value, *gradient]

    found = []
    for run, way in ((eager, _backward), (eager, _walk), (eager, _grad), (compiled, None)):
        try:
            found.append(run(way))
        except DomainError as error:
            found.append(str(error))
    return found


def check(seed):
    """How the graph came out. An AssertionError if the four ways or the reference disagree."""
    inputs, steps = random_graph(seed)
    found = outcomes(inputs, steps)
    context = (seed, inputs, steps, found)
    if any(isinstance(outcome, str) for outcome in found):
        assert all(outcome == found[0] for outcome in found), context
        return "the same DomainError"
    assert found[0] == found[1], context
    with mp.workdps(60):
        try:
            exact, sizes = reference(inputs, steps)
            blurred = [reference(inputs, steps, random.Random(i))[0] for i in range(8)]
        except RoundingDecidesError:
            return "not compared: rounding decides every digit"
        except ArithmeticError:  # on the edge of a domain, where rounding decides
            for other in found[2:]:
                assert all(mp.almosteq(a, b, 1e-6, 1e-9) for a, b in zip(found[0], other)), context
            return "agree with each other, at an edge"
        tight = True
        for i, truth in enumerate(exact):
            spread = max(abs(other[i] - truth) for other in blurred)
            allowed = 64 * (spread + EPSILON * (abs(truth) + sizes[i])) + TINY
            assert all(abs(outcome[i] - truth) <= allowed for outcome in found), (i, truth, context)
            tight &= allowed <= 1e-9 * max(abs(truth), 1)
    return "match mpmath to 1e-9" if tight else "match mpmath as far as conditioning allows"


if __name__ == "__main__":
    tally = Counter()
    for seed in range(int(sys.argv[1])):
        try:
            tally[check(seed)] += 1
        except AssertionError as disagreement:
            tally["DISAGREE"] += 1
            print(disagreement)
    print(*(f"{count:>7} {kind}" for kind, count in tally.most_common()), sep="\n")
    sys.exit(bool(tally["DISAGREE"]))
