"""MLPs through `nn.fit`, beside NumPy by hand, JAX, scikit-learn and PyTorch."""

import math
import statistics
from functools import partial

import numpy as np

import nn
from benchmarks import peers
from benchmarks.choosing import chosen
from benchmarks.functions import NETWORKS
from benchmarks.timing import best_times, duration, print_table

TRAINERS = {"gradwalk": peers.gradwalk, "NumPy": peers.by_hand, **peers.LIBRARIES}


def step_times(sizes, batch, batches, quick):
    """A long run less a one-epoch run, over the steps between them; and our one-epoch run."""
    rng = np.random.default_rng(0)
    X, Y = (rng.uniform(-1, 1, (batch * batches, size)) for size in (sizes[0], sizes[-1]))
    layers = nn.MLP(sizes[0], sizes[1:], "tanh", seed=0).weights()
    trainers = {name: make(layers, X, Y, batch) for name, make in TRAINERS.items()}
    landed = [weight for train in trainers.values() if (weight := train(3)) is not None]
    assert all(math.isclose(weight, statistics.mean(landed)) for weight in landed), landed
    epochs = (1000 if sizes[0] > 500 else 2000) // batches // (2 if quick else 1)
    jobs = {
        (name, n): partial(train, n) for name, train in trainers.items() for n in (1, epochs + 1)
    }
    times = best_times(jobs, rounds=2 if quick else 5)
    steps = {
        name: (times[name, epochs + 1] - times[name, 1]) / epochs / batches for name in trainers
    }
    return steps, times["gradwalk", 1]


def training_rows(networks, batches, quick):
    for name, (sizes, batch) in networks.items():
        steps, setup = step_times(sizes, batch, batches, quick)
        ours, fastest = steps["gradwalk"], min(steps[name] for name in peers.LIBRARIES)
        yield (
            f"{name}, {batch}",
            *[f"{seconds * 1e6:.1f}" for seconds in steps.values()],
            f"{steps['NumPy'] / ours:.2f}×",
            f"{fastest / ours:.2f}×",
            duration(setup),
        )


if __name__ == "__main__":
    networks, quick = chosen({"-".join(map(str, row[0])): row for row in NETWORKS})
    header = ("Network, batch", *TRAINERS, "vs NumPy", "vs best library", "One-epoch fit")
    for batches, title in ((1, "one batch"), (20, "20 batches, shuffled")):
        print(f"µs a step, {title}\n")
        print_table(header, training_rows(networks, batches, quick))
