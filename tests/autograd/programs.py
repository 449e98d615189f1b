"""Seeded random functions, each with a custom operation whose derivative can be spoiled.

`python -m tests.autograd.programs 5000` counts gradcheck's false alarms and misses on them.
"""

import operator
import random
import sys
from collections import Counter

import autograd as ag
from autograd import DomainError, Value, custom_op, gradcheck

UNARY = [
    *[ag.exp, ag.log, ag.sqrt, ag.sin, ag.cos, ag.tan, ag.arctan, ag.tanh, ag.sigmoid, ag.relu],
    *[ag.leaky_relu, ag.softplus, ag.gelu, ag.step, abs, operator.neg],
    *[ag.erf, ag.sinh, ag.cosh, ag.log2, ag.log10, ag.log1p],
    *[lambda x: x**2, lambda x: x + 1e6, lambda x: x * 1e-6, lambda x: 1 / x],
]
BINARY = [
    *[operator.add, operator.sub, operator.mul, operator.mul, operator.truediv, operator.pow],
    *[ag.maximum, ag.minimum, lambda a, b: ag.logsumexp([a, b]), lambda a, b: ag.mean([a, b, a])],
    *[lambda a, b: ag.softmax([a, b])[0], lambda a, b: ag.dot([a, b], [b, 2], a)],
    *[lambda a, b: ag.maximum(a, b, 0, a), lambda a, b: ag.where(a > 0, a, b)],
    *[lambda a, b: ag.take([a, b], ag.step(a - 0.3)), lambda a, b: sum([a, b] * 20)],
]


def customs(k):
    return [
        custom_op("cube", lambda x: x**3, lambda x: k * 3 * x**2),
        custom_op("wave", ag.sin, lambda x: k * ag.cos(x)),
        custom_op("squash", ag.tanh, lambda x: k * (1 - ag.tanh(x) ** 2)),
    ]


RIGHT, SPOILED = customs(1), customs(1.001)


def program(seed):
    """Inputs, a function with right rules, and the same with one off by 0.1%."""
    rng = random.Random(seed)

    def awkward():
        return rng.choice([0, 1, -1, 1e-6, 1e6, rng.gauss(0, 1) * 10 ** rng.uniform(-8, 8)])

    inputs = [
        awkward() if rng.random() < 0.3 else rng.gauss(0, 1.5) for _ in range(rng.randint(1, 4))
    ]
    length = rng.randint(2, 14)
    custom_at, lines = rng.randrange(length), []

    def run(table, values):
        values = list(values)
        for op, places in lines:
            values.append((table[op] if type(op) is int else op)(*[values[i] for i in places]))
        return values[-1]

    while len(lines) < length:
        size = len(inputs) + len(lines)
        a, b = size - 1 if rng.random() < 0.7 else rng.randrange(size), rng.randrange(size)
        line = rng.choice([(rng.choice(UNARY), [a]), (rng.choice(BINARY), [a, b])])
        lines.append((rng.randrange(3), [a]) if len(lines) == custom_at else line)
        try:
            run(RIGHT, map(Value, inputs))
        except DomainError:
            lines.pop()
    return inputs, lambda *xs: run(RIGHT, xs), lambda *xs: run(SPOILED, xs)


def survey(count, check):
    """A spoiled rule "matters" if it moves some gradient by more than 1 in 100,000."""
    tally = Counter()
    for seed in range(count):
        inputs, right, spoiled = program(seed)
        try:
            right(*map(Value, inputs)).backward()
        except DomainError:
            continue
        good, bad = check(right, inputs), check(spoiled, inputs)
        tally["graphs"] += 1
        tally["false alarms"] += not good.ok
        tally["rows"] += len(good.rows)
        tally["swamped rows"] += sum(row.swamped for row in good.rows)
        pairs = [(p.analytic, q.analytic) for p, q in zip(good.rows, bad.rows)]
        # A factor of 1.001 turns a gradient into 0 only if that was rounding error to begin with.
        if any(q and abs(p - q) > 1e-5 * abs(p) for p, q in pairs):
            tally["spoiled rule matters"] += 1
            tally["misses"] += bad.ok
            tally["misses without a note"] += not any(row.note for row in bad.rows)
    return tally


def check_recorded(f, inputs):
    return gradcheck(f(*map(Value, inputs)))


def check_plain(f, inputs):
    """With the graph out of sight, as for backpropagation that is written by hand."""

    def gradient(*numbers):
        leaves = [Value(x) for x in numbers]
        f(*leaves).backward()
        return [x.grad for x in leaves]

    return gradcheck(lambda *numbers: f(*map(Value, numbers)).data, inputs, gradient=gradient)


if __name__ == "__main__":
    for form in (gradcheck, check_recorded, check_plain):
        print(form.__name__, dict(survey(int(sys.argv[1]), form)))
