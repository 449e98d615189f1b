"""Simulated students, with arithmetic and calculus of their own, and how `grade` marks them.

`python -m tests.autograd.students 300` prints the figures in docs/reference/marking.md.
"""

import math
import random
import sys
from collections import Counter, defaultdict
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

from autograd import Value, exp, grade, relu, sigmoid, tanh

# For each operation: its value, its slopes from the operands and the result, and the real one.
RULES = {
    "+": (lambda a, b: a + b, lambda a, b, y: (1, 1), None),
    "-": (lambda a, b: a - b, lambda a, b, y: (1, -1), None),
    "*": (lambda a, b: a * b, lambda a, b, y: (b, a), None),
    "²": (lambda a: a**2, lambda a, y: (2 * a,), None),
    "σ": (lambda a: 1 / (1 + math.exp(-a)), lambda a, y: (y * (1 - y),), sigmoid),
    "tanh": (math.tanh, lambda a, y: (1 - y * y,), tanh),
    "relu": (lambda a: max(a, 0), lambda a, y: (float(a > 0),), relu),
    "exp": (math.exp, lambda a, y: (y,), exp),
}
# For each slip: the operations where it can be made, and the words of the hints that name it.
SLIPS = {
    "sign": (RULES, ["sign is flipped"]),
    "activation": (["σ", "tanh", "relu", "exp"], ["is forgotten"]),
    "at the output": (["σ", "tanh"], ["taken at the output"]),
    "branch": (RULES, ["branch is missed"]),
    "factor of 2": (["²"], ["factor of 2 is missing"]),
    "own factor": (["*"], ["other factor"]),
    "local alone": (RULES, ["local derivative alone"]),
}
HABITS = {"rounds": ROUND_HALF_UP, "truncates": ROUND_DOWN}


def exercise(rng):
    """Leaves and operations by name: a neuron, a 2-2-1 network or two steps of an RNN."""
    leaves, steps = {}, {}

    def leaf():
        leaves[name := f"a{len(leaves)}"] = rng.choice([-1, 1]) * rng.randint(5, 150) / 100
        return name

    def do(op, *operands):
        steps[name := f"n{len(steps)}"] = op, operands
        return name

    def neuron(activation, weights, inputs):
        z = leaf()
        for w, x in zip(weights, inputs):
            z = do("+", do("*", w, x), z)
        return do(activation, z)

    hidden, shape = rng.choice(["σ", "tanh", "relu"]), rng.randrange(3)
    xs = [leaf(), leaf()]
    if shape == 1:
        xs = [neuron(hidden, [leaf(), leaf()], xs) for _ in range(2)]
    if shape == 2:
        weights, h = [leaf(), leaf()], leaf()
        for x in xs:
            h = neuron(hidden, weights, [h, x])
        xs = [h]
    y = neuron(rng.choice(["σ", "tanh", "exp"]), [leaf() for _ in xs], xs)
    do("²", do("-", y, leaf()))
    return leaves, steps


def graph(leaves, steps):
    nodes = {name: Value(x, name) for name, x in leaves.items()}
    for name, (op, operands) in steps.items():
        value, _, real = RULES[op]
        nodes[name] = (real or value)(*[nodes[x] for x in operands]).named(name)
    return nodes[name]


def work(leaves, steps, digits=15, habit="rounds", slip=None, edge=None):
    """The values and gradients of one who keeps so many digits, and makes a slip on one edge."""

    def keep(x):
        return float(Context(prec=digits, rounding=HABITS[habit]).plus(Decimal(f"{x:.15g}")))

    values = dict(leaves)
    for name, (op, operands) in steps.items():
        values[name] = keep(RULES[op][0](*[values[x] for x in operands]))
    grads = defaultdict(float, {name: 1.0})
    for name, (op, operands) in reversed(steps.items()):
        value, slopes, _ = RULES[op]
        y = values[name]
        for i, (x, local) in enumerate(zip(operands, slopes(*[values[x] for x in operands], y))):
            upstream = grads[name]
            if (name, i) == edge:
                if slip == "local alone":
                    upstream = 1
                elif slip == "at the output":
                    (local,) = slopes(y, value(y))
                else:
                    wrong = {"sign": -local, "activation": 1, "branch": 0, "factor of 2": local / 2}
                    local = wrong.get(slip, values[x])
            grads[x] = keep(grads[x] + keep(upstream * keep(local)))
    return {name: values[name] for name in steps}, dict(grads)


def plant(rng, leaves, steps):
    """A slip that moves a gradient by a tenth or more and not to 0, its edge, and that node."""
    uses = Counter(x for _, operands in steps.values() for x in operands)
    _, true = work(leaves, steps)
    while True:
        slip, name = rng.choice(list(SLIPS)), rng.choice(list(steps))
        op, operands = steps[name]
        x = operands[i := rng.randrange(len(operands))]
        if op in SLIPS[slip][0] and (slip != "branch" or uses[x] > 1):
            spoiled = work(leaves, steps, slip=slip, edge=(name, i))[1][x]
            if spoiled and abs(spoiled - true[x]) > abs(true[x]) / 10:
                return slip, (name, i), x


def survey(count, digits, habit, with_values=True, seed=0):
    """Counts of what happens to `count` honest students, and to as many who make one slip."""
    rng, seen = random.Random(seed), Counter()
    for _ in range(count):
        leaves, steps = exercise(rng)
        loss = graph(leaves, steps)
        values, grads = work(leaves, steps, digits, habit)
        marks = grade(loss, grads, values=values if with_values else None).marks
        seen["answers"] += len(marks)
        seen.update(mark.verdict for mark in marks)
        named = [m for m in marks if "ou get" in m.hint and "rounded too far" not in m.hint]
        seen["accused"] += len(named)

        slip, edge, node = plant(rng, leaves, steps)
        values, grads = work(leaves, steps, digits, habit, slip, edge)
        marks = grade(loss, grads, values=values if with_values else None).marks
        (mark,) = (m for m in marks if (m.name, m.kind) == (node, "gradient"))
        seen["caught"] += mark.verdict == "wrong"
        seen["alone"] += [m for m in marks if m.verdict == "wrong"] == [mark]
        if any(words in mark.hint for words in SLIPS[slip][1]):
            seen["named"] += 1
        elif "ou get" in mark.hint:
            seen["another"] += 1
    return seen


if __name__ == "__main__":
    count = int(sys.argv[1])
    for with_values in (True, False):
        print("With values=" if with_values else "Gradients alone")
        print("digits habit: right carried wrong accused; caught alone named another")
        for digits in (4, 3, 2):
            for habit in HABITS:
                seen = survey(count, digits, habit, with_values, seed=2)
                honest = [
                    seen[x] / seen["answers"] for x in ("right", "carried", "wrong", "accused")
                ]
                slipped = [seen[x] / count for x in ("caught", "alone", "named", "another")]
                print(digits, habit, *[f"{x:.2%}" for x in honest], *[f"{x:.1%}" for x in slipped])
