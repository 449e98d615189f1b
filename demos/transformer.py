"""A character-level transformer from scalar Values: check its gradients, train it, sample it."""

import random
from typing import Any

import nn
from autograd import Value, dot, gradcheck, mean, softmax, sqrt
from demos.lesson import heading, say

TEXT = "the cat sat on the mat. the rat ate the hat. " * 3
LETTERS = sorted(set(TEXT))
CONTEXT, WIDTH, HEADS = 6, 8, 2

Vector = list[Value]


def matrix(rows: int, columns: int) -> list[Vector]:
    return [[Value(random.gauss(0, columns**-0.5)) for _ in range(columns)] for _ in range(rows)]


def times(W: list[Vector], x: Vector) -> Vector:
    return [dot(row, x) for row in W]


def plus(a: Vector, b: Vector) -> Vector:
    return [p + q for p, q in zip(a, b)]


def normalised(x: Vector) -> Vector:
    centre = mean(x)
    x = [a - centre for a in x]
    spread = sqrt(mean([a * a for a in x]) + 1e-5)
    return [a / spread for a in x]


def one_hot(text: str) -> list[float]:
    """A model's row is flat, so the letters' one-hot rows are laid end to end."""
    return [float(letter == known) for letter in text for known in LETTERS]


def by_position(row: list[Any]) -> list[list[Any]]:
    return [row[i : i + len(LETTERS)] for i in range(0, len(row), len(LETTERS))]


class Head:
    def __init__(self) -> None:
        self.projections = [matrix(WIDTH // HEADS, WIDTH) for _ in range(3)]

    def attend(self, xs: list[Vector]) -> list[Vector]:
        queries, keys, values = ([times(W, x) for x in xs] for W in self.projections)
        mixtures = []
        for seen, q in enumerate(queries, 1):  # a position sees only itself and those before it
            weights = softmax([dot(q, k) / len(q) ** 0.5 for k in keys[:seen]])
            mixtures.append([dot(weights, column) for column in zip(*values[:seen])])
        return mixtures


class Transformer(nn.Module):
    def __init__(self) -> None:
        self.embedding, self.positions = matrix(WIDTH, len(LETTERS)), matrix(CONTEXT, WIDTH)
        self.heads, self.mix = [Head() for _ in range(HEADS)], matrix(WIDTH, WIDTH)
        self.mlp = nn.MLP(WIDTH, [2 * WIDTH, WIDTH], activation="gelu")
        self.readout = matrix(len(LETTERS), WIDTH)

    def forward(self, x: Vector) -> Vector:
        xs = [plus(times(self.embedding, c), p) for c, p in zip(by_position(x), self.positions)]
        scaled = [normalised(x) for x in xs]
        heard = zip(*[head.attend(scaled) for head in self.heads])
        joined = [[v for mixture in mixtures for v in mixture] for mixtures in heard]
        xs = [plus(x, times(self.mix, extra)) for x, extra in zip(xs, joined)]
        xs = [plus(x, self.mlp(normalised(x))) for x in xs]
        return [logit for x in xs for logit in times(self.readout, normalised(x))]


def loss(logits: Vector, targets: list[Any]) -> Any:
    pairs = zip(by_position(logits), by_position(targets))
    return mean([nn.cross_entropy(z, t, logits=True) for z, t in pairs])


def main() -> None:
    random.seed(0)
    model, starts = Transformer(), range(len(TEXT) - CONTEXT)
    X, Y = ([one_hot(TEXT[i + ahead :][:CONTEXT]) for i in starts] for ahead in (0, 1))

    heading(f"A transformer with {len(model.parameters())} weights")
    report = gradcheck(loss(model(X[0]), Y[0]))
    say(f"Finite differences agree with backpropagation: {report.ok}")

    history = nn.fit(model, X, Y, loss, "adam", lr=0.01, epochs=250, batch_size=32)
    first, last = history.loss[0], history.loss[-1]
    say(f"Guessing each next letter, the loss falls from {first:.2f} to {last:.2f}.")

    text = TEXT[:CONTEXT]
    for _ in range(60):
        logits = by_position(model(one_hot(text[-CONTEXT:])))[-1]
        text += LETTERS[logits.index(max(logits))]
    say(f"Taking its likeliest letter each time: {text}")


if __name__ == "__main__":
    main()
