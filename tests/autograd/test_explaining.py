import decimal
import math

import pytest

import nn
from autograd import (
    DomainError,
    Value,
    detach,
    erf,
    explain,
    gelu,
    maximum,
    relu,
    sigmoid,
    sqrt,
    step,
    tanh,
    where,
)
from autograd.walking.recording import Recording
from tests.autograd.programs import program


def every_product(recording, node):
    if node is recording.root:
        return [1.0]
    return [s.local * p for s in recording.arrivals[node] for p in every_product(recording, s.node)]


def test_paths_run_from_the_node_to_the_result():
    x = Value(2)
    square, triple = x**2, x * 3
    loss = square - triple
    found = explain(loss, "x")
    assert [path.nodes for path in found.paths] == [(x, square, loss), (x, triple, loss)]
    assert [(path.factors, path.product) for path in found.paths] == [([4, 1], 4), ([3, -1], -3)]
    assert (found.gradient, found.rest, found.count, found.reason) == (1, 0, 2, "")
    assert "x → triple → loss" in str(found) and "3 × (−1) = −3" in str(found)


def test_parallel_edges_are_two_paths():
    x = Value(3)
    assert [path.product for path in explain(x * x, x).paths] == [3, 3]


def test_the_result_explains_itself():
    x = Value(3)
    assert [(path.nodes, path.product) for path in explain(x, x).paths] == [((x,), 1)]
    assert "∂x/∂x = 1" in str(explain(x, x))


def test_the_strongest_are_those_of_a_full_listing():
    compared = 0
    for seed in range(300):
        inputs, f, _ = program(seed)
        result = f(*map(Value, inputs))
        x = result.graph()[0]
        try:
            found = explain(result, x, top=3)
        except DomainError:
            continue
        assert str(found)
        products = sorted(every_product(Recording(result), x), key=abs, reverse=True)
        if all(map(math.isfinite, products)):
            compared += len(products) > 3
            assert found.count == len(products)
            sizes = [abs(path.product) for path in found.paths]
            assert sizes == pytest.approx([abs(p) for p in products[:3]], rel=1e-12, abs=1e-300)
            whole = sum(path.product for path in found.paths) + found.rest
            assert whole == pytest.approx(found.gradient, abs=1e-12 * sizes[0] + 1e-300)
    assert compared > 30


@pytest.mark.parametrize(
    ("block", "at", "words"),
    [
        (sigmoid, 12, "saturated"),
        (sigmoid, 1000, "saturated"),
        (tanh, -6, "saturated"),
        (relu, -1, "dead ReLU"),
        (step, 1, "flat"),
        (detach, 1, "on purpose"),
        (lambda z: maximum(z, 5), 1, "lost"),
        (lambda z: maximum(3, z, 5), 1, "lost"),
        (lambda z: where(z > 5, z, 0), 1, "where(false, v1, 0) did not choose v1"),
        (lambda z: where(z, 2, 0), 1, "only chooses by v1"),
        (erf, 4, "saturated"),
        (sigmoid, 39, "its slope is 1.155e-17"),
        (lambda z: z * Value(0, "pixel"), 1, "pixel = 0"),
        (lambda z: relu(sqrt(z) - 1), 0, "dead ReLU"),
    ],
)
def test_the_culprit(block, at, words):
    w = Value(at)
    h = block(w * 1)
    found = explain(h * 0.7 + 1, w)
    assert found.culprit is h and words in found.reason


def test_paths_that_cancel():
    x = Value(3)
    assert "Paths 1 and 2 cancel" in explain(x * 2 - x * 2, x).reason
    assert "nearly cancel" in explain(x * 2 - x * 1.999, x).reason
    assert "paths cancel" in explain(x * x - 6 * x, x).reason


def test_saturation_that_the_loss_undoes_is_not_blamed():
    z = Value(-12)
    assert explain(nn.binary_cross_entropy(sigmoid(z), 1), z).reason == ""


def test_a_product_that_underflows_is_still_ranked_and_shown():
    x = Value(1)
    weak, strong = x * 0.5, x * 2
    y = weak + strong
    for _ in range(5000):
        y = y * 0.1
    found = explain(y, x)
    assert [path.nodes[1] for path in found.paths] == [strong, weak]
    assert "2.5e-5000" in str(found) and len(str(found)) < 2500
    assert found.culprit is None and "fades" in found.reason


def test_exponentially_many_paths():
    x = y = Value(1)
    for _ in range(1100):
        y = y * 0.75 + y * 0.25
    with decimal.localcontext(prec=2):  # the user's own setting must not leak in
        found = explain(y, x)
        assert "1.36e331 paths" in str(found)
    assert found.paths[0].product == pytest.approx(0.75**1100, rel=1e-12, abs=0)
    assert found.rest == pytest.approx(1)


def test_a_loss_over_a_hundred_rows():
    model = nn.MLP(2, [16, 16, 1], seed=0)
    loss = nn.mse([model([i / 50 - 1, i % 7 / 3]) for i in range(100)], [1] * 100)
    loss.backward()
    w = model.parameters()[0]
    found = explain(loss, w)
    assert found.count == 1600
    assert sum(path.product for path in found.paths) + found.rest == pytest.approx(w.grad)


def test_recorded_numbers_are_used_and_nothing_is_written():
    w = Value(3, "<w>")
    y = w * w
    w.data = 9
    found = explain(y, w)
    assert (found.gradient, w.data, w.grad) == (6, 9, 0)
    assert "&lt;w&gt;" in found._repr_html_() and "<w>" not in found._repr_html_()


def test_bad_arguments():
    x, stranger = Value(1), Value(2)
    with pytest.raises(ValueError, match="does not depend on stranger"):
        explain(x * 2, stranger)
    with pytest.raises(ValueError, match="top"):
        explain(x * 2, x, top=0)
    with pytest.raises(TypeError, match="one Value"):
        explain([x], x)


def test_a_minimum_is_not_saturation_and_a_tie_is_not_a_loss():
    x = Value(-0.75)
    assert "multiplies it by" in explain(gelu(x), x).reason
    assert "saturated" in explain(gelu(far := Value(-4)), far).reason
    assert "lost" not in explain(maximum(x, *[-0.75] * 200), x).reason
