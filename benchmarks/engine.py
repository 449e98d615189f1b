"""The scalar engine beside micrograd: forward, backward and freeing, garbage collector on."""

import math
import random
import sys
import tracemalloc
from functools import partial
from itertools import pairwise

import micrograd.engine
import micrograd.nn

import autograd
import nn
from benchmarks.timing import best_times, duration, print_table

ENGINES = {"gradwalk": autograd.Value, "micrograd": micrograd.engine.Value}


def expression(Value):
    """30 operations, of the kinds that micrograd has."""
    a, b, c = Value(1.5), Value(-0.7), Value(2.0)
    u = (a * b + c).relu() - a / c
    v = (u * u + b**2) / (1 + a**2)
    w = 3 * v - (u - b).relu() * c + 0.5
    q = (w - a) ** 2 + (v * b - 2) ** 2
    result = -q / (c + w * w) + u * v
    result.backward()
    return a.grad


def rosenbrock_of(x):
    return sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(x))


def rosenbrock(Value):
    x = [Value(math.sin(i)) for i in range(20_000)]
    rosenbrock_of(x).backward()
    return x[7].grad


def networks():
    rng = random.Random(0)
    rows = [([rng.uniform(-1, 1), rng.uniform(-1, 1)], rng.choice([-1, 1])) for _ in range(100)]
    ours, theirs = nn.MLP(2, [16, 16, 1], seed=0), micrograd.nn.MLP(2, [16, 16, 1])
    for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        other.data = mine.data

    def step(model):
        model.zero_grad()
        (sum((model(x) - t) ** 2 for x, t in rows) / len(rows)).backward()
        return model.layers[0].neurons[0].b.grad

    return {"gradwalk": partial(step, ours), "micrograd": partial(step, theirs)}


def peak_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows():
    def on_both(work):
        return {name: partial(work, Value) for name, Value in ENGINES.items()}

    for work, jobs, calls in (
        ("an expression of 30 operations", on_both(expression), 2000),
        ("Rosenbrock, 20,000 variables", on_both(rosenbrock), 1),
        ("2-16-16-1 MLP, 100 rows", networks(), 3),
    ):
        assert math.isclose(*[job() for job in jobs.values()])
        ours, theirs = best_times(jobs, calls=calls).values()
        memory = peak_memory(jobs["gradwalk"]) / peak_memory(jobs["micrograd"])
        yield work, duration(ours), duration(theirs), f"{theirs / ours:.1f}×", f"{memory:.0%}"


if __name__ == "__main__":
    sys.setrecursionlimit(1_000_000)  # micrograd's backward pass recurses
    print_table(("Work", "gradwalk", "micrograd", "Faster by", "Memory"), rows())
