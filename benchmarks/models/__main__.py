"""A training step of each model through `nn.fit`, beside PyTorch and jitted JAX, in float64."""

import time
from functools import partial
from itertools import count

import jax
import jax.numpy as jnp
import numpy as np
import torch

import nn
from benchmarks.choosing import chosen
from benchmarks.models import in_jax, in_torch, in_values
from benchmarks.timing import best_times, duration, print_table

jax.config.update("jax_enable_x64", True)
MODELS = {
    "gpt": (in_values.Transformer, "the GPT, one name, Adam"),
    "embedding": (in_values.Embedding, "an embedding MLP"),
    "rnn": (in_values.Recurrent, "a character RNN"),
    "dropout": (in_values.Dropping, "an MLP with dropout"),
    "cnn": (in_values.Convolution, "a small CNN"),
    "batchnorm": (in_values.Normalised, "batch norm over a batch"),
}


def batches(rows, size, epochs):
    """In the order that `fit` takes them."""
    rng = np.random.default_rng(0)
    for _ in range(epochs):
        for picked in rng.permutation(len(rows)).reshape(-1, size):
            yield rows[picked] if size > 1 else np.asarray(rows[picked[0]])[None]


# Each of these gives a function that trains for some epochs and returns all the weights.


def with_fit(kind, rows, **settings):
    model = kind(**settings)
    options = {"optimizer": kind.optimizer, "lr": kind.rate, "batch_size": kind.batch}

    def train(epochs):
        nn.fit(model, rows, epochs=epochs, progress=False, **options)
        return np.array([w.data for w in model.parameters()])

    return train


def with_torch(kind, rows, **settings):
    model = getattr(in_torch, kind.__name__)(**settings).double()
    for weight, start in zip(model.parameters(), kind.start(), strict=True):
        weight.data = torch.tensor(start).view(weight.shape)
    rule = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam}[kind.optimizer]
    optimizer = rule(model.parameters(), kind.rate)

    def train(epochs):
        for batch in batches(rows, kind.batch, epochs):
            optimizer.zero_grad()
            model(torch.from_numpy(batch)).backward()
            optimizer.step()
        return torch.nn.utils.parameters_to_vector(model.parameters()).detach().numpy()

    return train


def with_jax(kind, rows, **settings):
    loss, steps = getattr(in_jax, kind.__name__)(**settings), count(1)

    def sgd(t, g, w):
        return (w - kind.rate * g,)

    def adam(t, g, w, m, v):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        return w - kind.rate * m / (1 - 0.9**t) / (jnp.sqrt(v / (1 - 0.999**t)) + 1e-8), m, v

    update, memory = {"sgd": (sgd, 0), "adam": (adam, 2)}[kind.optimizer]
    state = [(jnp.array(w), *[jnp.zeros(w.shape)] * memory) for w in kind.start()]

    @jax.jit
    def step(state, batch, t):
        key = jax.random.fold_in(jax.random.key(0), t)
        gradients = jax.grad(loss)([own[0] for own in state], batch, key)
        return [update(t, g, *own) for g, own in zip(gradients, state)]

    def train(epochs):
        nonlocal state
        for batch in batches(rows, kind.batch, epochs):
            state = step(state, batch, next(steps))
        return np.concatenate([np.ravel(own[0]) for own in state])

    return train


def timed(train):
    start = time.perf_counter()
    return train(1), time.perf_counter() - start


def row(kind, title, quick):
    """A step's time is a long run less a one-epoch run. The quick form leaves out JAX."""
    rows = kind.rows(np.random.default_rng(0))
    makers = [with_fit, with_torch] if quick else [with_fit, with_torch, with_jax]
    # Each library draws its own dropout masks, so they can only be matched with nothing dropped.
    matched = {"p": 0.0} if kind is in_values.Dropping else {}
    trainers = [make(kind, rows, **matched) for make in makers]
    reached, setups = zip(*map(timed, trainers))
    for weights in reached[1:]:
        np.testing.assert_allclose(reached[0], weights, rtol=1e-6, atol=1e-8)
    if matched:
        trainers = [make(kind, rows) for make in makers]

    # Every `fit` compiles afresh, so ours needs the longer run for its steps to stand out.
    counts = [3000, 500] if quick else [10_000, 1000, 2000]
    if kind is in_values.Transformer:  # and it has a program to compile for each length of name
        counts[0] *= 4
    jobs = {}
    for train, steps in zip(trainers, counts):
        jobs[train, 0] = partial(train, 1)
        jobs[train, steps] = partial(train, 1 + steps * kind.batch // len(rows))
    times = best_times(jobs, rounds=1 if quick else 3)
    ours, *theirs = [(times[t, steps] - times[t, 0]) / steps for t, steps in zip(trainers, counts)]
    cells = [title, duration(ours), duration(setups[0])]
    for seconds in theirs:
        cells += duration(seconds), f"{seconds / ours:.2f}×"
    return cells + (["", "", ""] if quick else [duration(setups[2])])


if __name__ == "__main__":
    models, quick = chosen(MODELS)
    print_table(
        ("A step of", "gradwalk", "First epoch", "PyTorch", "vs", "JAX", "vs", "JAX's first epoch"),
        (row(kind, title, quick) for kind, title in models.values()),
    )
