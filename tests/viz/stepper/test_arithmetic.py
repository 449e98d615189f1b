"""Every operation, in the browser, against the engine."""

import json
import math
import random

import pytest

import autograd as ag
import nn
from autograd import DomainError, Value, custom_op
from autograd.ops import TABLE
from autograd.walking.recording import Recording
from tests.autograd.samples import SAMPLES
from viz.steppers.arithmetic import Arithmetic
from viz.steppers.graph import graph_of, why_read_only

RUN = """([rules, told, points]) => {
  window.RULES = new Function(`${rules}; return RULES`)();
  const graph = readGraph(JSON.parse(told));
  return JSON.parse(points).map((point) => {
    const numbers = graph.numbers.slice();
    graph.leaves.forEach((leaf, i) => { numbers[leaf] = point[i]; });
    const { values, grads, fault } = runPass(graph, numbers);
    return fault?.message ?? [values[graph.root], ...graph.leaves.map((leaf) => grads[leaf] ?? 0)];
  });
}"""


def leaves(point):
    """Every second one has a label, for an error shows labels."""
    return [Value(x, None if i % 2 else f"x<{i}") for i, x in enumerate(point)]


def in_the_browser(page, f, start, points):
    """Record f at `start`, and edit its numbers to each of the points."""
    recording = Recording(f(*leaves(start)))
    places = {node: place for place, node in enumerate(recording.operations)}
    arithmetic = Arithmetic(recording.operations)
    assert not why_read_only(recording, arithmetic)
    graph = graph_of(recording, places, arithmetic)
    return page.evaluate(RUN, [str(arithmetic), json.dumps(graph), json.dumps(points)])


def in_the_engine(f, point):
    try:
        result = f(*(xs := leaves(point)))
        result.backward()
    except DomainError as refusal:
        return str(refusal)
    return pytest.approx([result.data, *[x.grad for x in xs]], rel=1e-12, abs=1e-300)


def agree(page, f, start, points):
    for point, found in zip(points, in_the_browser(page, f, start, points), strict=True):
        assert found == in_the_engine(f, point), point


@pytest.mark.parametrize("name", TABLE)
def test_every_operation(scripts, name):
    samples, draw = SAMPLES[name], random.Random(name)
    points = [
        *samples.smooth,
        *[x for x, *_ in samples.kinks],
        *samples.no_value,
        *samples.no_slope,
    ]
    for count in {len(point) for point in points}:
        chosen = [point for point in points if len(point) == count]
        if name not in ("take", "residue"):  # an index is whole, and a residue is all rounding
            chosen += [[draw.gauss(0, 3) for _ in range(count)] for _ in range(20)]
        agree(scripts, TABLE[name], [0.0 if name == "take" else 0.5] * count, chosen)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x**2 + x**0 + 2**x + 0 ** (x * x + 1),
        lambda x: ag.relu(ag.sqrt(x * x) - 1),  # at 0 a flat region hides the infinite slope
        lambda x: ag.sqrt(ag.relu(x)) + ag.where(ag.step(x), x * x, -x),
        lambda x: ag.log(x * 1e-200) * 1e105,
        lambda x: ag.log(ag.total([x * k for k in range(14)])) + ag.dot([x] * 7, [x] * 7, 1),
    ],
)
def test_constants_flat_regions_and_overflow(scripts, f):
    agree(scripts, f, [2.0], [[x] for x in (-2.0, 0.0, 0.5, 1.0, 1e-5, 1e154, 1e308)])


def test_a_custom_op_is_generated(scripts):
    swish = custom_op(
        "swish",
        lambda x: x * ag.sigmoid(x),
        lambda x: ag.sigmoid(x) * (1 + x * (1 - ag.sigmoid(x))),
    )
    huber = custom_op(
        "</script>",
        lambda x, d: ag.where(abs(x) < d, x * x / 2, d * (abs(x) - d / 2)) + 0 * ag.log(d),
        lambda x, d: ag.maximum(-d, ag.minimum(x, d)),
        lambda x, d: ag.relu(abs(x) - d) + 0 * swish(d),
    )
    points = [[x, d] for x in (-3.0, 0.2, 4.0) for d in (-1.0, 0.5, 2.0)]
    agree(scripts, lambda x, d: huber(swish(x), d), [1.0, 1.0], points)


def swallowing(x):
    try:
        return x if x > 0 else -x
    except Exception:
        return x


@pytest.mark.parametrize(
    "value, slope",
    [
        (lambda x: math.exp(x), lambda x: ag.exp(x)),
        (lambda x: x * x, lambda x: 2 * x if x > 0 else 0),
        (lambda x: x + random.random(), lambda x: 1),
        (lambda x: x * x if isinstance(x, float) else x, lambda x: 2 * x),
        (swallowing, lambda x: 1),
        (round, lambda x: 1),
    ],
)
def test_a_custom_op_that_symbols_cannot_follow_makes_the_page_read_only(value, slope):
    recording = Recording(custom_op("mine", value, slope)(Value(2.0)))
    assert "read-only: it cannot compute mine" in why_read_only(
        recording, Arithmetic(recording.operations)
    )


def test_saturated_losses_are_followed(scripts):
    def classes(*logits):
        return nn.cross_entropy(ag.softmax(logits), 1)

    def binary(z):
        return nn.binary_cross_entropy(ag.sigmoid(z), 0)

    agree(scripts, classes, [5000.0, 4999.0], [[1.0, 2.0], [1e15, 1e15 + 1], [-7000.0, -7001.0]])
    agree(scripts, classes, [900.0, 0.0], [[1.0, 2.0], [-3.0, 0.5]])
    agree(scripts, binary, [30.0], [[-1.0], [2.0], [35.0], [300.0]])
    agree(scripts, binary, [800.0], [[-1.0], [2.0], [35.0], [900.0]])

    # Recorded at ordinary numbers, the graph lacks the care that the engine takes at these.
    (huge,) = in_the_browser(scripts, classes, [1.0, 2.0], [[1e17, 1e17]])
    near_1 = in_the_browser(scripts, binary, [1.0], [[35.0], [40.0]])
    assert all("would lose its digits" in refusal for refusal in (huge, *near_1))
