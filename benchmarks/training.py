"""`nn.fit` and `compile` beside NumPy by hand, JAX, scikit-learn, PyTorch and CasADi."""

import math
import statistics
from functools import partial

import casadi
import numpy as np

import autograd
import nn
from benchmarks import peers
from benchmarks.engine import rosenbrock_of
from benchmarks.functions import NETWORKS
from benchmarks.timing import best_times, duration, print_table

TRAINERS = {"gradwalk": peers.gradwalk, "NumPy": peers.by_hand, **peers.LIBRARIES}


def step_times(sizes, batch, batches):
    """A long run less a one-epoch run, over the steps between them; and our one-epoch run."""
    rng = np.random.default_rng(0)
    X, Y = (rng.uniform(-1, 1, (batch * batches, size)) for size in (sizes[0], sizes[-1]))
    layers = nn.MLP(sizes[0], sizes[1:], "tanh", seed=0).weights()
    trainers = {name: make(layers, X, Y, batch) for name, make in TRAINERS.items()}
    landed = [weight for train in trainers.values() if (weight := train(3)) is not None]
    assert all(math.isclose(weight, statistics.mean(landed)) for weight in landed), landed
    epochs = (1000 if sizes[0] > 500 else 3000) // batches
    jobs = {
        (name, n): partial(train, n) for name, train in trainers.items() for n in (1, epochs + 1)
    }
    times = best_times(jobs, rounds=5)
    steps = {
        name: (times[name, epochs + 1] - times[name, 1]) / epochs / batches for name in trainers
    }
    return steps, times["gradwalk", 1]


def training_rows(batches):
    for sizes, batch in NETWORKS:
        steps, setup = step_times(sizes, batch, batches)
        ours, fastest = steps["gradwalk"], min(steps[name] for name in peers.LIBRARIES)
        yield (
            f"{'-'.join(map(str, sizes))}, {batch}",
            *[f"{seconds * 1e6:.1f}" for seconds in steps.values()],
            f"{steps['NumPy'] / ours:.2f}×",
            f"{fastest / ours:.2f}×",
            duration(setup),
        )


def rosenbrock_row(n=20_000):
    symbols, x = casadi.SX.sym("x", n), np.sin(np.arange(n))
    height = rosenbrock_of(casadi.vertsplit(symbols))
    function = casadi.Function("f", [symbols], [height, casadi.gradient(height, symbols)])
    (buffer, evaluate), value, gradient = function.buffer(), np.zeros(1), np.zeros(n)
    buffer.set_arg(0, memoryview(x))
    buffer.set_res(0, memoryview(value))
    buffer.set_res(1, memoryview(gradient))
    fast = autograd.compile(rosenbrock_of, n)
    ours, theirs = best_times({"ours": partial(fast, x), "theirs": evaluate}, calls=200).values()
    np.testing.assert_allclose(fast(x)[1], gradient, atol=1e-9)
    return "Rosenbrock, 20,000 variables", duration(ours), duration(theirs), f"{theirs / ours:.1f}×"


if __name__ == "__main__":
    header = ("Network, batch", *TRAINERS, "vs NumPy", "vs best library", "One-epoch fit")
    for batches, title in ((1, "one batch"), (20, "20 batches, shuffled")):
        print(f"µs a step, {title}\n")
        print_table(header, training_rows(batches))
    print_table(("Value and gradient", "compile", "CasADi SX", "Faster by"), [rosenbrock_row()])
