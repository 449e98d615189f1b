"""Seeded random graphs through backward, grad, compile and three kinds of Walk, against mpmath.

`python -m tests.stress.graphs 100000` is the full run; the tests take a slice.
"""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import mpmath as mp
import numpy as np

import autograd as ag
from autograd import DomainError, Value, Walk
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


def _winners(pick):
    return lambda *xs: [mp.mpf(x == pick(xs)) / xs.count(pick(xs)) for x in xs]


def _clipped(x):
    return max(min(x, mp.mpf(1e4)), mp.mpf(-1e4))


def _cdf(x):
    return mp.ncdf(_clipped(x))


def _nothing(*xs):
    """0, from each of these, so that an operand which was not chosen is still in the graph."""
    return 0 * ag.total([ag.step(x) for x in xs])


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
    "log2": (1, ag.log2, lambda a: mp.log(a, 2), lambda a: (1 / (a * mp.ln2),)),
    "log10": (1, ag.log10, mp.log10, lambda a: (1 / (a * mp.ln10),)),
    "log1p": (1, ag.log1p, mp.log1p, lambda a: (1 / (1 + a),)),
    "sinh": (1, ag.sinh, mp.sinh, lambda a: (mp.cosh(a),)),
    "cosh": (1, ag.cosh, mp.cosh, lambda a: (mp.sinh(a),)),
    "erf": (
        1,
        ag.erf,
        lambda a: mp.erf(_clipped(a)),
        lambda a: (2 / mp.sqrt(mp.pi) * mp.exp(-(_clipped(a) ** 2)),),
    ),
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
    "maximum": (2, ag.maximum, max, _winners(max)),
    "minimum": (2, ag.minimum, min, _winners(min)),
    "maximum of 4": (4, ag.maximum, max, _winners(max)),
    "minimum of 3": (3, ag.minimum, min, _winners(min)),
    "where": (
        3,
        lambda c, a, b: ag.where(c > 0, a, b) + _nothing(c),
        lambda c, a, b: a if c > 0 else b,
        lambda c, a, b: (0, int(c > 0), int(c <= 0)),
    ),
    "take": (
        3,
        lambda c, a, b: ag.take([a, b], ag.step(c)) + _nothing(c, a, b),
        lambda c, a, b: b if c > 0 else a,
        lambda c, a, b: (0, int(c <= 0), int(c > 0)),
    ),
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
        if name in ("exp", "pow", "sinh", "cosh") and abs(xs[-1]) > 1e20:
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
        # Compiled, these slopes may be 1 − y or the like: good to an absolute rounding error.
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


def _walk(result, xs, **options):
    walk, used = Walk(result, **options), result.graph()
    while walk.step():
        pass
    return [walk.grad(x) if x in used else 0.0 for x in xs]


def _named(result, xs):
    for node in result.graph()[::3]:
        node.label = node.label or "kept"
    return _walk(result, xs, level="named")


def _forward(result, xs):
    def slope(x):
        walk = Walk(result, forward_from=x)
        walk.to(result)
        return walk.grad(result)

    return [slope(x) if x in result.graph() else 0.0 for x in xs]


def _grad(result, xs):
    return [slope.data for slope in ag.grad(result, xs)]


def outcomes(inputs, steps):
    """From each way: the value and the gradient, or the DomainError's message."""

    def eager(way):
        xs = [Value(x, f"x{i}") for i, x in enumerate(inputs, 1)]
        result = build(steps, xs)
        return [result.data, *way(result, xs)]

    def compiled(_):
        # `compile` without its watch on the function's state, which would take most of the time.
        program = Program(trace(lambda xs: [build(steps, xs)], {"x": len(inputs)}), wrt="x")
        value, gradient = program.run([np.array([inputs])], program.numbers(), name_rows=False)
        return [value.item(), *gradient[0]]

    found = []
    ways = [(eager, _backward), (eager, _walk), (eager, _grad), (compiled, None)]
    for run, way in (*ways, (eager, _named), (eager, _forward)):
        try:
            found.append(run(way))
        except DomainError as error:
            found.append(str(error).replace("kept = ", ""))
    return found


def check(seed):
    """How the graph came out. An AssertionError if the ways or the reference disagree."""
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


# The graphs among the first 100,000 on which the ways part, each looked into.
EXPLAINED = {
    29893: "two operations have no slope, and forward mode names the other",
    39922: "forward mode adds (1 − 2x) + 2x at x = −3e105, and rounding takes the 1",
    51874: "at 4e255 the engine rounds x − logsumexp(x, x, x) to 0, and compile keeps −ln 3",
    56119: "a slope across a folded box overflows, which the named level says",
}


def verdict(seed):
    try:
        return check(seed)
    except AssertionError as disagreement:
        if seed in EXPLAINED:
            return f"differs: {EXPLAINED[seed]}"
        print(disagreement)
        return "DISAGREE"


if __name__ == "__main__":
    tally = Counter()
    with ProcessPoolExecutor() as pool:
        tally.update(pool.map(verdict, range(int(sys.argv[1])), chunksize=500))
    print(*(f"{count:>7} {kind}" for kind, count in tally.most_common()), sep="\n")
    sys.exit(bool(tally["DISAGREE"]))
