"""A character-level transformer from scalar Values: check its gradients, train it, sample it."""

import random
from itertools import pairwise
from typing import Any

import nn
from autograd import Value, dot, gradcheck, mean, softmax, sqrt, take
from demos.lesson import heading, say

UNITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
NUMBERS = UNITS + TENS + [f"{ten}-{unit}" for ten in TENS for unit in UNITS]
LETTERS = [".", *sorted(set("".join(NUMBERS)))]  # token 0 begins and ends a word
CONTEXT = max(map(len, NUMBERS)) + 1
WIDTH, HEADS = 16, 2
EPOCHS, RATE = 60, 0.01

Vector = list[Value]


def matrix(rows: int, columns: int) -> list[Vector]:
    return [[Value(random.gauss(0, columns**-0.5)) for _ in range(columns)] for _ in range(rows)]


def times(W: list[Vector], x: Vector) -> Vector:
    return [dot(row, x) for row in W]


def plus(a: Vector, b: Vector) -> Vector:
    return [p + q for p, q in zip(a, b)]


def normalised(x: Vector) -> Vector:
    size = sqrt(mean([a * a for a in x]) + 1e-5)
    return [a / size for a in x]


class Head:
    def __init__(self) -> None:
        self.query, self.key, self.value = (matrix(WIDTH // HEADS, WIDTH) for _ in range(3))

    def attend(self, x: Vector, memory: list[tuple[Vector, Vector]]) -> Vector:
        """A mixture of the values so far, weighted by how well their keys match this query."""
        memory.append((times(self.key, x), times(self.value, x)))
        query, (keys, values) = times(self.query, x), zip(*memory)
        weights = softmax([dot(query, key) / len(query) ** 0.5 for key in keys])
        return [dot(weights, column) for column in zip(*values)]


class Transformer(nn.Module):
    def __init__(self) -> None:
        self.letters, self.places = matrix(len(LETTERS), WIDTH), matrix(CONTEXT, WIDTH)
        self.heads, self.mix = [Head() for _ in range(HEADS)], matrix(WIDTH, WIDTH)
        self.mlp = nn.MLP(WIDTH, [2 * WIDTH, WIDTH], activation="relu")
        self.readout = matrix(len(LETTERS), WIDTH)

    def scores(self, token: Any, memories: list[list[Any]]) -> Vector:
        """A score for each letter that might follow. Each head remembers the tokens before."""
        x = plus(take(self.letters, token), self.places[len(memories[0])])
        h = normalised(x)
        heard = [v for head, memory in zip(self.heads, memories) for v in head.attend(h, memory)]
        x = plus(x, times(self.mix, heard))
        x = plus(x, self.mlp(normalised(x)))
        return times(self.readout, normalised(x))

    def forward(self, x: list[Any]) -> Any:
        """The loss of one word: how much each of its tokens surprises the model."""
        memories: list[list[Any]] = [[] for _ in self.heads]
        return mean(
            [
                nn.cross_entropy(self.scores(token, memories), following, logits=True)
                for token, following in pairwise(x)
            ]
        )

    def sample(self) -> str:
        memories: list[list[Any]] = [[] for _ in self.heads]
        word, token = "", 0
        while len(word) < CONTEXT:
            chances = [p.data for p in softmax(self.scores(token, memories))]
            (token,) = random.choices(range(len(LETTERS)), chances)
            if token == 0:
                break
            word += LETTERS[token]
        return word


def tokens(word: str) -> list[int]:
    return [LETTERS.index(letter) for letter in f".{word}."]


def main() -> None:
    random.seed(0)
    model, seen = Transformer(), random.sample(NUMBERS, 70)

    heading(f"A transformer with {len(model.parameters()):,} weights")
    say(f"""It reads {len(seen)} of {len(NUMBERS)} English numbers, a letter at a time.
        As tokens, "six" is {tokens("six")}, and take() picks each token's row of weights.""")
    say(f"Finite differences agree with backpropagation: {gradcheck(model(tokens('six'))).ok}")
    say(f"Untrained, it writes: {' '.join(model.sample() for _ in range(4))}")

    heading("Training")
    steps = EPOCHS * len(seen)
    history = nn.fit(
        model,
        [tokens(word) for word in seen],
        optimizer="adam",
        lr=lambda step: RATE * (1 - step / steps),
        epochs=EPOCHS,
        batch_size=1,
    )
    first, last = history.loss[0], history.loss[-1]
    say(f"In {steps:,} steps of one word, the loss falls from {first:.2f} to {last:.2f}.")

    heading("Sampling")
    words = [model.sample() for _ in range(40)]
    right = [word for word in words if word in NUMBERS]
    say("\n".join(" ".join(words[i : i + 5]) for i in range(0, len(words), 5)))
    say(f"{len(right)} of these {len(words)} are numbers.")
    if new := sorted(set(right) - set(seen)):
        say(f"It was never shown {', '.join(new)}.")


if __name__ == "__main__":
    main()
