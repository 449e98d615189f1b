"""A GPT of 4,192 weights in scalar Values, trained by a hand-written loop, beside a bare class.

It is written as a learner would write it, with no thought for the compiler.
"""

import math
import operator
import random
import sys
import time
from functools import partial
from itertools import pairwise

import autograd
import nn
from benchmarks.bare import Bare
from benchmarks.choosing import chosen
from benchmarks.timing import best_times, duration, print_table

TOKENS, BLOCK, WIDTH, HEADS, HIDDEN = 27, 16, 16, 4, 64
HEAD = WIDTH // HEADS
EDGE = 26  # the token that begins and ends a name
RATE, BETAS, EPS = 0.01, (0.85, 0.99), 1e-8
SHAPES = {
    "letters": (TOKENS, WIDTH),
    "places": (BLOCK, WIDTH),
    **dict.fromkeys(("query", "key", "value", "mix"), (WIDTH, WIDTH)),
    "up": (HIDDEN, WIDTH),
    "down": (WIDTH, HIDDEN),
    "readout": (TOKENS, WIDTH),
}


def names(count):
    """Made-up names as tokens: 2 to 15 letters, most of them 5 to 7, and every length in 100."""
    rng = random.Random(0)
    lengths = [min(max(round(rng.lognormvariate(1.78, 0.23)), 2), 15) for _ in range(count)]
    lengths[1:100:7] = [*range(2, 16), 6][: len(lengths[1:100:7])]

    def name(length):
        first = rng.random() < 0.25
        kinds = ("bcdfghjkllmnnpqrrssttvwxz", "aaaeeiiouy")
        return [ord(rng.choice(kinds[(first + i) % 2])) - ord("a") for i in range(length)]

    return [[EDGE, *name(length), EDGE] for length in lengths]


def starting_weights():
    rng = random.Random(1)
    return {
        name: [[rng.gauss(0, 0.08) for _ in range(columns)] for _ in range(rows)]
        for name, (rows, columns) in SHAPES.items()
    }


def linear(W, x):
    return [sum(w * xi for w, xi in zip(row, x)) for row in W]


def rms_norm(x):
    scale = (sum(xi * xi for xi in x) / len(x) + 1e-5) ** -0.5
    return [xi * scale for xi in x]


class GPT:
    def __init__(self, Value):
        self.W = {
            name: [[Value(w) for w in row] for row in matrix]
            for name, matrix in starting_weights().items()
        }

    def weights(self):
        return [w for matrix in self.W.values() for row in matrix for w in row]

    look_up = staticmethod(operator.getitem)

    def largest(self, scores):
        return max(score.data for score in scores)

    def softmax(self, scores):
        top = self.largest(scores)
        powers = [(score - top).exp() for score in scores]
        whole = sum(powers)
        return [power / whole for power in powers]

    def next_letter(self, token, place, keys, values):
        W = self.W
        x = rms_norm([t + p for t, p in zip(self.look_up(W["letters"], token), W["places"][place])])

        h = rms_norm(x)
        query = linear(W["query"], h)
        keys.append(linear(W["key"], h))
        values.append(linear(W["value"], h))
        heard = []
        for start in range(0, WIDTH, HEAD):
            head = range(start, start + HEAD)
            scores = [sum(query[j] * key[j] for j in head) / HEAD**0.5 for key in keys]
            shares = self.softmax(scores)
            heard += [sum(s * value[j] for s, value in zip(shares, values)) for j in head]
        x = [a + b for a, b in zip(linear(W["mix"], heard), x)]

        h = [z.relu() for z in linear(W["up"], rms_norm(x))]
        x = [a + b for a, b in zip(linear(W["down"], h), x)]
        return self.softmax(linear(W["readout"], x))

    def loss(self, tokens):
        keys, values, losses = [], [], []
        for place, (token, target) in enumerate(pairwise(tokens)):
            chances = self.next_letter(token, place, keys, values)
            losses.append(-self.look_up(chances, target).log())
        return sum(losses) / len(losses)


class CompilableGPT(GPT):
    """The two lines that the compiler asks to have changed."""

    def look_up(self, table, token):
        return autograd.take(table, token)

    def largest(self, scores):
        return autograd.maximum(scores)


def one_row():
    """For each class, a job that runs 7 tokens forward and backward and returns one gradient."""

    def job(model):
        weight = model.W["key"][3][5]
        weight.grad = 0.0
        model.loss([EDGE, 12, 0, 17, 8, 14, 13, EDGE]).backward()
        return weight.grad

    return {"gradwalk": partial(job, GPT(autograd.Value)), "bare": partial(job, GPT(Bare))}


def adam_by_hand(loss, weights, rows):
    means, squares = [0.0] * len(weights), [0.0] * len(weights)
    beta1, beta2 = BETAS
    for step, tokens in enumerate(rows):
        loss(tokens).backward()
        rate = RATE * (1 - step / len(rows))
        early1, early2 = 1 - beta1 ** (step + 1), 1 - beta2 ** (step + 1)
        for i, w in enumerate(weights):
            means[i] = beta1 * means[i] + (1 - beta1) * w.grad
            squares[i] = beta2 * squares[i] + (1 - beta2) * w.grad**2
            w.data -= rate * (means[i] / early1) / ((squares[i] / early2) ** 0.5 + EPS)
            w.grad = 0.0


def adam_from_nn(loss, weights, rows):
    optimizer = nn.Adam(weights, RATE, BETAS, EPS)
    for step, tokens in enumerate(rows):
        optimizer.zero_grad()
        loss(tokens).backward()
        optimizer.lr = RATE * (1 - step / len(rows))
        optimizer.step()


def trained(model, prepare, loop, rows):
    """The seconds that one whole run takes, and the weights that it reaches."""
    start = time.perf_counter()
    loop(prepare(model.loss), model.weights(), rows)
    return time.perf_counter() - start, [w.data for w in model.weights()]


def pass_rows(quick):
    jobs = one_row()
    assert math.isclose(*[job() for job in jobs.values()])
    # Many in a row, as in training: only a later collection frees the bare class's graph.
    ours, theirs = best_times(jobs, rounds=3 if quick else 7, calls=20).values()
    yield "7 tokens, forward and backward", ours, theirs


def loop_rows(quick):
    """Quickly, the bare class is timed and matched on 20 steps, and scaled up by the tokens."""
    rows = names(1000)
    checked = rows[:20] if quick else rows
    theirs, goal = trained(GPT(Bare), lambda loss: loss, adam_by_hand, checked)
    theirs *= sum(len(row) - 1 for row in rows) / sum(len(row) - 1 for row in checked)
    for title, loop in (("`nn.Adam`", adam_from_nn), ("Adam by hand", adam_by_hand)):
        ours, reached = trained(CompilableGPT(autograd.Value), autograd.compile, loop, checked)
        assert (gap := math.dist(reached, goal)) < 1e-5, f"the weights end {gap:g} apart"
        if quick:
            ours, _ = trained(CompilableGPT(autograd.Value), autograd.compile, loop, rows)
        yield f"1,000 steps with `@compile` and {title}, compiling included", ours, theirs


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)  # the bare class's backward pass recurses
    parts, quick = chosen({"pass": pass_rows, "loop": loop_rows})
    print_table(
        ("The GPT", "gradwalk", "Bare class", "Faster by"),
        (
            (work, duration(ours), duration(theirs), f"{theirs / ours:.1f}×")
            for part in parts.values()
            for work, ours, theirs in part(quick)
        ),
    )
