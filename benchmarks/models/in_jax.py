"""The models of `in_values.py` in JAX. Each gives a function of (weights, rows, random key)."""

import jax
import jax.numpy as jnp

from benchmarks import gpt


def cross_entropy(logits, labels):
    picked = jnp.take_along_axis(jax.nn.log_softmax(logits), labels.astype(int)[..., None], -1)
    return -picked.mean()


def Embedding():
    def loss(weights, rows, key):
        table, W1, b1, W2, b2 = weights
        h = jnp.tanh(table[rows[:, :3]].reshape(len(rows), -1) @ W1.T + b1)
        return cross_entropy(h @ W2.T + b2, rows[:, 3])

    return loss


def Recurrent():
    def loss(weights, rows, key):
        table, U, W, V, c = weights

        def advance(h, x):
            h = jnp.tanh(x @ U.T + h @ W.T)
            return h, h

        _, hs = jax.lax.scan(advance, jnp.zeros((len(rows), len(W))), table[rows.T[:-1]])
        return cross_entropy(hs @ V.T + c, rows.T[1:])

    return loss


def Dropping(p=0.2):
    def loss(weights, rows, key):
        W1, b1, W2, b2, W3, b3 = weights
        masks = jax.random.bernoulli(key, 1 - p, (2, len(rows), len(b1))) / (1 - p)
        h = jax.nn.relu(rows[:, :-1] @ W1.T + b1) * masks[0]
        h = jax.nn.relu(h @ W2.T + b2) * masks[1]
        return cross_entropy(h @ W3.T + b3, rows[:, -1])

    return loss


def Convolution():
    def loss(weights, rows, key):
        filters, biases, W, b = weights
        images, kernels = rows[:, :-1].reshape(-1, 1, 8, 8), filters.reshape(4, 1, 3, 3)
        a = jax.nn.relu(jax.lax.conv(images, kernels, (1, 1), "VALID") + biases[:, None, None])
        pooled = a.reshape(-1, 4, 3, 2, 3, 2).max((3, 5))
        return cross_entropy(pooled.reshape(len(rows), -1) @ W.T + b, rows[:, -1])

    return loss


def Normalised():
    def loss(weights, rows, key):
        W1, gains, shifts, W2, b2 = weights
        examples = rows.reshape(-1, 11)
        z = examples[:, :-1] @ W1.T
        h = jnp.tanh(gains * (z - z.mean(0)) / jnp.sqrt(z.var(0) + 1e-5) + shifts)
        return cross_entropy(h @ W2.T + b2, examples[:, -1])

    return loss


def Transformer():
    def norm(x):
        return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    def loss(weights, rows, key):
        letters, places, *projections, mix, up, down, readout = weights
        tokens, targets = rows[0, :-1], rows[0, 1:]
        x = norm(letters[tokens] + places[: len(tokens)])
        q, k, v = ((norm(x) @ W.T).reshape(-1, gpt.HEADS, gpt.HEAD) for W in projections)
        scores = jnp.einsum("ihd,jhd->hij", q, k) / gpt.HEAD**0.5
        shares = jax.nn.softmax(jnp.where(jnp.tri(len(tokens), dtype=bool), scores, -jnp.inf))
        x = x + jnp.einsum("hij,jhd->ihd", shares, v).reshape(x.shape) @ mix.T
        x = x + jax.nn.relu(norm(x) @ up.T) @ down.T
        return cross_entropy(x @ readout.T, targets)

    return loss
