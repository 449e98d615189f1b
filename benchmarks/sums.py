"""The compiled value and gradient of Rosenbrock's function, however it is summed, beside CasADi."""

from functools import partial
from itertools import pairwise

import casadi
import numpy as np

import autograd
from benchmarks.choosing import chosen
from benchmarks.timing import best_times, duration, print_table


def tree(terms):
    half = len(terms) // 2
    return tree(terms[:half]) + tree(terms[half:]) if half else terms[0]


# The row's title, our way to add, and CasADi's.
SUMS = {
    "row": ("in a row", sum, sum),
    "total": ("by `total`", autograd.total, sum),
    "tree": ("as a tree", tree, tree),
}


def rosenbrock(x, add):
    return add([100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(x)])


def row(title, our_sum, their_sum, quick, n=20_000):
    symbols, x = casadi.SX.sym("x", n), np.sin(np.arange(n))
    height = rosenbrock(casadi.vertsplit(symbols), their_sum)
    function = casadi.Function("f", [symbols], [height, casadi.gradient(height, symbols)])
    (buffer, evaluate), value, gradient = function.buffer(), np.zeros(1), np.zeros(n)
    buffer.set_arg(0, memoryview(x))
    buffer.set_res(0, memoryview(value))
    buffer.set_res(1, memoryview(gradient))
    fast = autograd.compile(partial(rosenbrock, add=our_sum), n)
    jobs = {"ours": partial(fast, x), "theirs": evaluate}
    ours, theirs = best_times(jobs, rounds=3 if quick else 7, calls=200).values()
    np.testing.assert_allclose(np.hstack(fast(x)), np.hstack([value, gradient]), atol=1e-9)
    return title, duration(ours), duration(theirs), f"{theirs / ours:.1f}×"


if __name__ == "__main__":
    sums, quick = chosen(SUMS)
    header = ("Rosenbrock, 20,000 variables, summed", "compile", "CasADi SX", "Faster by")
    print_table(header, (row(*way, quick) for way in sums.values()))
