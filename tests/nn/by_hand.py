"""The loop that `fit` stands for, on the scalar engine."""

import copy

import numpy as np
import pytest

import autograd as ag
import nn

RNG = np.random.default_rng(0)
X6, Y2 = RNG.uniform(-1, 1, (11, 6)), RNG.uniform(-1, 1, (11, 2))
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def weights(model):
    return [p.data for p in model.parameters()]


def by_hand(model, optimizer, loss, X, Y, epochs, batch_size, lr=None, on_epoch=None):
    rng, history, step = np.random.default_rng(0), nn.History(), 0
    for _ in range(epochs):
        order = rng.permutation(len(X)) if batch_size < len(X) else np.arange(len(X))
        whole = 0
        for start in range(0, len(X), batch_size):
            if lr:
                optimizer.lr = lr(step)
            rows = order[start : start + batch_size]
            losses = [model(X[i]) if Y is None else loss(model(X[i]), Y[i]) for i in rows]
            optimizer.zero_grad()
            ag.mean(losses).backward()
            optimizer.step()
            whole, step = whole + ag.total(losses).data, step + 1
        history.loss.append(whole / len(X))
        if on_epoch:
            on_epoch(history)
    return history.loss


def assert_fit_matches(model, make, loss=nn.mse, Y=Y2, batch_size=4, named=None):
    twin = copy.deepcopy(model)
    expected = by_hand(twin, make(twin.parameters()), loss, X6, Y, 3, batch_size)
    optimizer = make(model.parameters())
    history = nn.fit(model, X6, Y, named or loss, optimizer, epochs=3, batch_size=batch_size)
    assert history.loss == pytest.approx(expected, rel=1e-9)
    assert weights(model) == pytest.approx(weights(twin), rel=1e-7, abs=1e-10)


def assert_runs_alike(build, X=X6, Y=Y2, epochs=3, batch_size=4):
    """`build()` gives a new model and fit's arguments for it. Returns (fitted, by hand)."""
    twin, options = build()
    options = {"optimizer": nn.SGD(twin.parameters()), "loss": nn.mse} | options
    expected = by_hand(twin, X=X, Y=Y, epochs=epochs, batch_size=batch_size, **options)
    model, options = build()
    history = nn.fit(model, X, Y, epochs=epochs, batch_size=batch_size, progress=False, **options)
    assert history.loss == pytest.approx(expected, rel=1e-8)
    assert weights(model) == pytest.approx(weights(twin), rel=1e-7, abs=1e-10)
    return model, twin


class Formula(nn.Module):
    def __init__(self, formula, **attributes):
        self.w, self.formula = ag.Value(0.5), formula
        vars(self).update(attributes)

    def forward(self, x):
        return self.formula(self, x)


class Wrapped(nn.Module):
    def __init__(self, change=lambda model, y: y, **attributes):
        self.net, self.change = nn.MLP(6, [3, 2], seed=0), change
        vars(self).update(attributes)

    def forward(self, x):
        return [self.change(self, y) for y in self.net(x)]


class Halving:
    """An optimiser that owes nothing to ours."""

    def __init__(self, parameters, rate=0.2):
        self.values, self.rate = parameters, rate

    def step(self):
        self.rate /= 2
        for value in self.values:
            value.data -= self.rate * value.grad

    def zero_grad(self):
        for value in self.values:
            value.grad = 0.0
