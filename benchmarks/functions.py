"""Every public function at a usual size and at ten times that, to show how its time grows."""

import copy
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import autograd as ag
import nn
import viz
from benchmarks.bare import Bare
from benchmarks.timing import best_times, duration, print_table

NETWORKS = [
    ((2, 2, 1), 4),
    ((4, 3, 3), 120),
    ((2, 16, 16, 1), 100),
    ((256, 8, 10), 32),
    ((784, 64, 10), 64),
]
SCRATCH = tempfile.TemporaryDirectory()
FILE = Path(SCRATCH.name) / "model.json"


def data(rows, inputs=5):
    X = np.random.default_rng(0).normal(size=(rows, inputs))
    return X, np.arange(rows) % 3


def network(width=7, inputs=5):
    return nn.MLP(inputs, [width, 6, 3], "tanh", "softmax", seed=0)


def loss(rows):
    model = network()
    return ag.mean([nn.cross_entropy(model(x), t) for x, t in zip(*data(rows))]), model.parameters()


def recurrence(x, steps):
    h = x[0]
    for i in range(steps):
        h = ag.sin(h * x[1] + i) + 0.5 * h
    return h


def chain(steps):
    x = [ag.Value(0.3, "h"), ag.Value(0.8, "w")]
    return recurrence(x, steps), x


def named_chain(steps):
    h, w = ag.Value(0.3, "h0"), ag.Value(0.8, "w")
    for i in range(1, steps + 1):
        h = ag.tanh(w * h + i).named(f"h{i}")
    return lambda: ag.formula(h, w).latex


def answers(rows):
    result, _ = loss(rows)
    walk = ag.Walk(result)
    walk.position = len(walk)
    return result, {node: f"{walk.grad(node):.3g}" for node in result.graph()}


def saved(inputs):
    return network(20, inputs).save(FILE)


def fit(X, y):
    nn.fit(network(), X, y, "cross_entropy", "adam", epochs=20, batch_size=32, progress=False)


def array_check(size):
    w = np.linspace(-1, 1, size)
    return partial(ag.gradcheck, lambda w: np.sin(w).sum(), [w], gradient=lambda w: [np.cos(w)])


def engine_check(terms):
    def f(a, b):
        return sum((a * i - b) ** 2 for i in range(terms))

    return partial(ag.check_engine, Bare, f, [1.5, -2])


def decorated_step(width):
    model = network(width)
    row_loss = ag.compile(lambda x, label: nn.cross_entropy(model(x), label))
    return lambda: row_loss([1, 2, 3, 4, 5], 1).backward()


def on_loss(job):
    """A job that takes a loss and its parameters, sized by the loss's rows."""
    return lambda rows: partial(job, *loss(rows))


def on_chain(job):
    return lambda steps: partial(job, *chain(steps))


# What is timed, the unit of its size, the usual size, and a maker of the job for a size.
JOBS = [
    ("`Walk`", "rows", 10, on_loss(lambda L, _: ag.Walk(L))),
    ("`Walk.table`", "rows", 10, on_loss(lambda L, _: ag.Walk(L).table())),
    ("`Walk`, named level", "rows", 10, on_loss(lambda L, _: ag.Walk(L, level="named"))),
    ("`Walk`, forward", "rows", 10, on_loss(lambda L, ws: ag.Walk(L, forward_from=ws[0]))),
    ("`formula`, with LaTeX", "links", 3, named_chain),
    ("`grad`", "rows", 10, on_loss(ag.grad)),
    ("`hessian` of 111 weights", "rows", 2, on_loss(ag.hessian)),
    ("`gradcheck`", "rows", 2, on_loss(lambda L, _: ag.gradcheck(L))),
    ("`gradcheck`", "links", 100, on_chain(lambda L, _: ag.gradcheck(L))),
    ("`gradcheck` of arrays", "weights", 100, array_check),
    ("`check_engine` on a function", "terms", 20, engine_check),
    ("`explain`", "rows", 10, on_loss(lambda L, ws: ag.explain(L, ws[0]))),
    ("`explain`", "links", 100, on_chain(lambda L, ws: ag.explain(L, ws[1]))),
    ("`grade`, every node", "row", 1, lambda n: partial(ag.grade, *answers(n))),
    ("`deepcopy`", "links", 1000, on_chain(lambda L, _: copy.deepcopy(L))),
    ("`pickle` and back", "links", 1000, on_chain(lambda L, _: pickle.loads(pickle.dumps(L)))),
    ("`draw`", "rows", 10, on_loss(lambda L, _: viz.draw(L).svg)),
    ("`draw`", "links", 4, on_chain(lambda L, _: viz.draw(L).svg)),
    ("`stepper`", "links", 4, on_chain(lambda L, _: viz.stepper(L).html)),
    (
        "`worksheet`",
        "links",
        4,
        on_chain(lambda L, _: viz.worksheet(L).save(FILE.with_suffix(".md"))),
    ),
    ("`network`", "neurons", 7, lambda n: partial(lambda m: viz.network(m).svg, network(n))),
    ("`compile`", "links", 100, lambda n: partial(ag.compile, partial(recurrence, steps=n), 2)),
    (
        "a compiled call",
        "rows",
        1000,
        lambda n: partial(ag.compile(partial(recurrence, steps=10), 2), data(n, 2)[0]),
    ),
    ("an `@compile` call and `backward`", "neurons", 7, decorated_step),
    ("`fit`: Adam, cross-entropy, 20 epochs", "rows", 1000, lambda n: partial(fit, *data(n))),
    ("`predict`", "rows", 60_000, lambda n: partial(network().predict, data(n)[0])),
    ("`MLP`", "inputs", 200, lambda n: partial(network, 20, n)),
    ("`summary`", "inputs", 200, lambda n: network(20, n).summary),
    ("`save`", "inputs", 200, lambda n: partial(network(20, n).save, FILE)),
    ("`load`", "inputs", 200, lambda n: partial(nn.load, saved(n))),
]


def growth_rows():
    for name, unit, size, make in JOBS:
        usual, large = (best_times({name: make(n)}, rounds=5)[name] for n in (size, 10 * size))
        yield name, f"{size:,} {unit}", duration(usual), duration(large), f"{large / usual:.1f}"


def compile_rows():
    for sizes, _ in NETWORKS:
        model, n = nn.MLP(sizes[0], sizes[1:], "tanh", seed=0), sizes[0]

        def row_loss(x, model=model, n=n):
            return nn.mse(model(x[:n]), x[n:])

        job = partial(ag.compile, row_loss, n + sizes[-1], model.parameters())
        yield "-".join(map(str, sizes)), duration(best_times({"compile": job})["compile"])


def start_rows():
    formula = ["z = w*x + b; L = (y - sigmoid(z))^2", "w=0.2", "x=0.05", "b=0.3", "y=0.7"]
    commands = {
        "Python alone": ["-c", "pass"],
        **{f"`import {name}`": ["-c", f"import {name}"] for name in ("autograd", "nn", "viz")},
        "`gradwalk`": ["-m", "viz", *formula],
        "`gradwalk -o graph.svg`": ["-m", "viz", *formula, "-o", FILE.with_suffix(".svg")],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    jobs = {name: partial(run, [sys.executable, *words]) for name, words in commands.items()}
    return [(name, duration(seconds)) for name, seconds in best_times(jobs).items()]


def picture_rows():
    hand_set = [([[5, 5], [-7, -7]], [-8, 3]), ([[-11, -11]], [6])]
    xor = nn.MLP.from_weights(hand_set, "sigmoid", "sigmoid")
    losses = {"XOR": nn.mse(xor([1, 1]), 0)}
    for inputs, *sizes in ((2, 16, 16, 1), (256, 8, 10)):
        model = nn.MLP(inputs, sizes, seed=0)
        for rows in (1, 100):
            errors = [nn.mse(model(x), [0] * sizes[-1]) for x in data(rows, inputs)[0]]
            losses[f"{'-'.join(map(str, model.sizes))}, {rows} row{'s' * (rows > 1)}"] = ag.mean(
                errors
            )
    jobs = {name: partial(lambda L: viz.draw(L).svg, L) for name, L in losses.items()}
    return [(name, duration(seconds)) for name, seconds in best_times(jobs, rounds=3).items()]


if __name__ == "__main__":
    print_table(("Function", "Usual size", "Time", "At 10×", "Growth"), growth_rows())
    print_table(("`compile` of a row's loss", "Time"), compile_rows())
    print_table(("Picture of a loss", "Time"), picture_rows())
    print_table(("A new process", "Time"), start_rows())
