"""Modules as users write them, which the compiler has never been told about."""

import random

import autograd as ag
import nn
from autograd import Value


def values(rng, *shape):
    if not shape:
        return Value(rng.uniform(-0.8, 0.8))
    return [values(rng, *shape[1:]) for _ in range(shape[0])]


class Plain(nn.Module):
    """Written as in micrograd, with no dot."""

    def __init__(self, width=5):
        rng = random.Random(0)
        self.W, self.b, self.V = values(rng, width, 6), values(rng, width), values(rng, 2, width)

    def forward(self, x):
        h = [sum((w * v for w, v in zip(ws, x)), b).tanh() for ws, b in zip(self.W, self.b)]
        return [sum(v * w for w, v in zip(ws, h)) for ws in self.V]


class Skip(nn.Module):
    def __init__(self, width=5):
        self.inner = nn.Layer(6, width, "gelu", seed=0)
        self.back = nn.Layer(width, 6, "linear", seed=1)
        self.out = nn.Layer(6 + width + 1, 2, "linear", seed=2)
        self.gain = Value(0.7)

    def forward(self, x):
        h = self.inner(x)
        return self.out([*[a + self.gain * b for a, b in zip(x, self.back(h))], *h, 1.0])


class Tied(nn.Module):
    """One matrix is used twice, and then transposed."""

    def __init__(self, width=5):
        rng = random.Random(1)
        self.W, self.unused = values(rng, width, 6), Value(3)

    def forward(self, x):
        for _ in range(2):
            h = [ag.dot(row, x).sigmoid() for row in self.W]
            x = [ag.dot(column, h) for column in zip(*self.W)]
        return x[:2]


class Convolution(nn.Module):
    def __init__(self, width=5):
        rng = random.Random(2)
        self.kernels, self.slope = values(rng, 2, width, 2), Value(0.2)

    def forward(self, x):
        first, second = self.kernels
        maps = [[ag.dot(k, x[i : i + 2]).leaky_relu(self.slope) for i in range(5)] for k in first]
        pooled = [ag.dot(k, m[i : i + 2]) for k, m in zip(second, maps) for i in range(4)]
        return [ag.mean(pooled), ag.logsumexp(pooled) + ag.maximum(x[0], pooled[0])]


class Attention(nn.Module):
    def __init__(self, width=5):
        self.q, self.k, self.v = (nn.Layer(2, width, "linear", seed=i) for i in range(3))
        self.out = nn.Layer(width, 2, "tanh", seed=3)

    def forward(self, x):
        tokens = [x[0:2], x[2:4], x[4:6]]
        q, k, v = ([layer(token) for token in tokens] for layer in (self.q, self.k, self.v))
        mixed = []
        for query in q:
            weights = ag.softmax([ag.dot(query, key) / 2 for key in k])
            mixed.append([ag.dot(weights, column) for column in zip(*v)])
        return self.out([ag.mean(column) for column in zip(*mixed)])


OWN_MODELS = [Plain, Skip, Tied, Convolution, Attention]
