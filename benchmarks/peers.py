"""The same training run in each library: float64, tanh inside, mean squared error, plain SGD.

Each takes the starting layers and the data, and gives a function that trains for some epochs and
returns the first layer's weights. With more rows than the batch, every epoch is shuffled.
"""

import warnings

import jax
import jax.numpy as jnp
import numpy as np
import torch
from sklearn.neural_network import MLPRegressor

import nn

jax.config.update("jax_enable_x64", True)
RATE = 0.01


def batches(X, Y, size, epochs):
    rng = np.random.default_rng(0)
    for _ in range(epochs):
        if size == len(X):
            yield X, Y
        else:
            for rows in rng.permutation(len(X)).reshape(-1, size):
                yield X[rows], Y[rows]


def gradwalk(layers, X, Y, size):
    model = nn.MLP.from_weights(layers, "tanh")

    def train(epochs):
        nn.fit(model, X, Y, lr=RATE, epochs=epochs, batch_size=size, progress=False)
        return model.layers[0].neurons[0].w[0].data

    return train


def by_hand(layers, X, Y, size):
    Ws, bs = [W.T.copy() for W, _ in layers], [b.copy() for _, b in layers]

    def train(epochs):
        for x, y in batches(X, Y, size, epochs):
            hs = [x]
            for W, b in zip(Ws[:-1], bs):
                hs.append(np.tanh(hs[-1] @ W + b))
            delta = (hs[-1] @ Ws[-1] + bs[-1] - y) * (2 / y.size)
            for i in reversed(range(len(Ws))):
                dW, db = hs[i].T @ delta, delta.sum(0)
                if i:
                    delta = (delta @ Ws[i].T) * (1 - hs[i] * hs[i])
                Ws[i] -= RATE * dW
                bs[i] -= RATE * db
        return Ws[0][0, 0]

    return train


def with_jax(layers, X, Y, size):
    def loss(parameters, x, y):
        for W, b in parameters[:-1]:
            x = jnp.tanh(x @ W + b)
        return jnp.mean((x @ parameters[-1][0] + parameters[-1][1] - y) ** 2)

    @jax.jit
    def step(parameters, x, y):
        return jax.tree.map(lambda p, g: p - RATE * g, parameters, jax.grad(loss)(parameters, x, y))

    state = [[(jnp.array(W.T), jnp.array(b)) for W, b in layers]]
    data = (jnp.array(X), jnp.array(Y)) if size == len(X) else (X, Y)

    def train(epochs):
        for x, y in batches(*data, size, epochs):
            state[0] = step(state[0], x, y)
        return float(np.asarray(state[0][0][0])[0, 0])

    return train


def with_torch(layers, X, Y, size):
    parts = []
    for W, b in layers:
        linear = torch.nn.Linear(*W.shape[::-1], dtype=torch.float64)
        linear.load_state_dict({"weight": torch.tensor(W), "bias": torch.tensor(b)})
        parts += linear, torch.nn.Tanh()
    model = torch.nn.Sequential(*parts[:-1])
    optimizer = torch.optim.SGD(model.parameters(), RATE)

    def train(epochs):
        for x, y in batches(X, Y, size, epochs):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(torch.from_numpy(x)), torch.from_numpy(y)).backward()
            optimizer.step()
        return parts[0].weight[0, 0].item()

    return train


def with_sklearn(layers, X, Y, size):
    """It picks its own starting weights and scales the loss its own way, so it returns none."""

    def train(epochs):
        model = MLPRegressor(
            hidden_layer_sizes=[len(b) for _, b in layers[:-1]],
            activation="tanh",
            solver="sgd",
            alpha=0,
            momentum=0,
            batch_size=size,
            learning_rate_init=RATE,
            max_iter=epochs,
            n_iter_no_change=epochs,
            shuffle=size < len(X),
        )
        with warnings.catch_warnings(action="ignore"):
            model.fit(X, Y.squeeze())

    return train


LIBRARIES = {"JAX": with_jax, "scikit-learn": with_sklearn, "PyTorch": with_torch}
