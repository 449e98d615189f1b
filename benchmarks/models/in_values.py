"""The models that people write after an MLP, in scalar Values. Each returns one row's loss.

`shapes` gives the weights, in the order of the same model's PyTorch parameters.
"""

from itertools import pairwise
from typing import ClassVar

import numpy as np

import autograd as ag
import nn
from benchmarks import gpt


class Model(nn.Module):
    shapes: ClassVar[list]
    batch = 32
    optimizer, rate = "sgd", 0.05

    def __init__(self):
        self.weights = [np.vectorize(ag.Value, [object])(w).tolist() for w in self.start()]

    @classmethod
    def start(cls):
        rng = np.random.default_rng(1)
        return [rng.normal(0, 0.2, shape) for shape in cls.shapes]


def layer(W, b, x):
    return [ag.dot(row, x, bias) for row, bias in zip(W, b)]


def labelled(rng, rows, inputs, classes):
    """Rows of numbers, each followed by its class."""
    return np.column_stack([rng.uniform(-1, 1, (rows, inputs)), rng.integers(classes, size=rows)])


class Embedding(Model):
    """Three letters, 10 numbers each, through 64 tanh neurons to the next of 27 letters."""

    shapes: ClassVar = [(27, 10), (64, 30), (64,), (27, 64), (27,)]

    @staticmethod
    def rows(rng):
        return rng.integers(27, size=(640, 4))

    def forward(self, row):
        table, W1, b1, W2, b2 = self.weights
        x = [v for token in row[:3] for v in ag.take(table, token)]
        h = [z.tanh() for z in layer(W1, b1, x)]
        return nn.cross_entropy(layer(W2, b2, h), row[3], logits=True)


class Recurrent(Model):
    """A character RNN with 32 hidden units, unrolled for 8 letters."""

    shapes: ClassVar = [(27, 16), (32, 16), (32, 32), (27, 32), (27,)]

    @staticmethod
    def rows(rng):
        return rng.integers(27, size=(640, 9))

    def forward(self, row):
        table, U, W, V, c = self.weights
        h, losses = [0.0] * len(W), []
        for token, target in pairwise(row):
            x = ag.take(table, token)
            h = [ag.tanh(ag.dot(u, x) + ag.dot(w, h)) for u, w in zip(U, W)]
            losses.append(nn.cross_entropy(layer(V, c, h), target, logits=True))
        return ag.mean(losses)


class Dropping(Model):
    """A 20-64-64-3 ReLU network with dropout after each hidden layer."""

    shapes: ClassVar = [(64, 20), (64,), (64, 64), (64,), (3, 64), (3,)]

    def __init__(self, p=0.2):
        super().__init__()
        self.drop = nn.Dropout(p)

    @staticmethod
    def rows(rng):
        return labelled(rng, 640, 20, 3)

    def forward(self, row):
        W1, b1, W2, b2, W3, b3 = self.weights
        h = self.drop([z.relu() for z in layer(W1, b1, row[:-1])])
        h = self.drop([z.relu() for z in layer(W2, b2, h)])
        return nn.cross_entropy(layer(W3, b3, h), row[-1], logits=True)


class Convolution(Model):
    """An 8×8 image, four 3×3 filters, ReLU, 2×2 max pooling, and 10 classes."""

    shapes: ClassVar = [(4, 9), (4,), (10, 36), (10,)]

    @staticmethod
    def rows(rng):
        return labelled(rng, 640, 64, 10)

    def forward(self, row):
        filters, biases, W, b = self.weights
        image = [row[i : i + 8] for i in range(0, 64, 8)]

        def patch(i, j):
            return [pixel for line in image[i : i + 3] for pixel in line[j : j + 3]]

        pooled = []
        for kernel, bias in zip(filters, biases):
            a = [[ag.dot(kernel, patch(i, j), bias).relu() for j in range(6)] for i in range(6)]
            pooled += [
                ag.maximum(a[i][j], a[i][j + 1], a[i + 1][j], a[i + 1][j + 1])
                for i in (0, 2, 4)
                for j in (0, 2, 4)
            ]
        return nn.cross_entropy(layer(W, b, pooled), row[-1], logits=True)


class Normalised(Model):
    """10-32-3 with batch norm before the tanh. Its examples affect each other, so a row is 32."""

    shapes: ClassVar = [(32, 10), (32,), (32,), (3, 32), (3,)]
    batch = 1

    @staticmethod
    def rows(rng):
        return labelled(rng, 640, 10, 3).reshape(20, -1)

    def forward(self, row):
        W1, gains, shifts, W2, b2 = self.weights
        examples = [row[i : i + 11] for i in range(0, len(row), 11)]
        units = []
        for w, gain, shift in zip(W1, gains, shifts):
            zs = [ag.dot(w, example[:-1]) for example in examples]
            centre = ag.mean(zs)
            spread = ag.sqrt(ag.mean([(z - centre) ** 2 for z in zs]) + 1e-5)
            units.append([ag.tanh(gain * (z - centre) / spread + shift) for z in zs])
        return ag.mean(
            [
                nn.cross_entropy(layer(W2, b2, h), example[-1], logits=True)
                for h, example in zip(zip(*units), examples)
            ]
        )


class Transformer(Model):
    """The GPT of `gpt.py`, one name a step."""

    batch = 1
    optimizer, rate = "adam", 0.001

    def __init__(self):
        self.gpt = gpt.CompilableGPT(ag.Value)

    @classmethod
    def start(cls):
        return [np.array(matrix) for matrix in gpt.starting_weights().values()]

    @staticmethod
    def rows(rng):
        return gpt.names(100)

    def forward(self, row):
        return self.gpt.loss(row)
