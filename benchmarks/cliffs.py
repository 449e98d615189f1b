"""Pairs of jobs that differ by one small thing, which should cost little."""

from functools import partial

import numpy as np
import pandas as pd

import autograd as ag
import nn
from benchmarks.choosing import chosen
from benchmarks.timing import best_times, duration, print_table


def table(rows, columns):
    return np.random.default_rng(0).normal(size=(rows, columns))


def gelu():
    X = table(640, 8)

    def fit(activation):
        model = nn.MLP(8, [32, 32, 1], activation, seed=0)
        nn.fit(model, X, X[:, 0], lr=0.01, epochs=50, batch_size=64, progress=False)

    return "`fit` with relu, then with gelu", partial(fit, "relu"), partial(fit, "gelu")


def bools():
    model, floats = nn.MLP(5, [8, 1], seed=0), pd.DataFrame(table(100_000, 5))
    floats[4] = (floats[4] > 0).astype(float)
    jobs = (partial(model.predict, frame) for frame in (floats, floats.astype({4: bool})))
    return "`predict` on 100,000 rows of floats, then with a bool column", *jobs


def dead():
    fast = ag.compile(lambda x: ag.relu(ag.sqrt(x[0]) - 1) * x[1], 2)
    alive = abs(table(100_000, 2)) + 0.1
    halved = alive.copy()
    halved[::2, 0] = 0
    title = "100,000 compiled rows, then with half behind a dead `relu` over `sqrt(0)`"
    return title, partial(fast, alive), partial(fast, halved)


def few():
    model, X = nn.MLP(2, [16, 16, 1], seed=0), table(4, 2)
    return (
        "`predict` on 3 rows, then on 4",
        partial(model.predict, X[:3]),
        partial(model.predict, X),
    )


def holding():
    plain, holder = (nn.MLP(10, [16, 1], seed=0) for _ in range(2))
    holder.rows = table(100_000, 10).tolist()
    title = "`zero_grad`, then on a model that holds 100,000 rows in lists"
    return title, plain.zero_grad, holder.zero_grad


def long_sum():
    def check(terms):
        return partial(ag.gradcheck, sum(ag.Value(0.5 + i / terms) ** 2 for i in range(terms)))

    return "`gradcheck` of a sum of 300 terms, then of 3,000", check(300), check(3000)


def row(title, first, second, quick):
    before, after = best_times({1: first, 2: second}, rounds=2 if quick else 5).values()
    return title, duration(before), duration(after), f"{after / before:.1f}×"


if __name__ == "__main__":
    pairs, quick = chosen({f.__name__: f for f in (gelu, bools, dead, few, holding, long_sum)})
    rows = (row(*pair(), quick) for pair in pairs.values())
    print_table(("Work", "First", "Second", "Ratio"), rows)
