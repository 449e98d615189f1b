"""The rules that every Value keeps."""

import math
import operator
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

import autograd as ag
from autograd import DomainError, TraceError, Value, Walk

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow]


def gradient(f, *numbers):
    xs = [Value(number) for number in numbers]
    f(*xs).backward()
    return [x.grad for x in xs]


def test_fields():
    w, x = Value(2, label="w"), Value(5)
    z = w * x
    assert z.named("z") is z and z.label == "z"
    assert (z.inputs, z.op.name, w.inputs, w.op) == ((w, x), "mul", (), None)
    assert (type(w.data), type(w.grad), w.grad) == (float, float, 0)
    w.data, w.grad = 3, 0.5
    assert (type(w.data), w.data, w.grad) == (float, 3, 0.5)
    assert (+w).data == 3 and abs(-w).data == 3


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize("number", [2, 2.0, np.float64(2), np.float32(2), np.int8(2), Fraction(2)])
def test_a_number_on_either_side_is_a_constant(op, number):
    x = Value(3)
    for result, expected in ((op(x, number), op(3, 2)), (op(number, x), op(2, 3))):
        assert type(result.data) is float and result.data == expected
        assert result.inputs == (x,) and len(Walk(result)) == 1


def test_compound_operations_are_one_node():
    a, b = Value(1), Value(2)
    for y in (a - b, a / b, ag.total([a, b, 1]), ag.dot([a, 3], [2, b], bias=1)):
        assert y.inputs == (a, b)


def test_sequence_functions_on_plain_numbers():
    results = [ag.total([1, 2]), ag.mean(x for x in (1, 2)), ag.dot([1, 2], np.array([3, 4]), 1)]
    results += [ag.maximum(1, 2), ag.leaky_relu(-1), ag.logsumexp([0]), *ag.softmax([0, 0])]
    assert results == pytest.approx([3, 1.5, 12, 2, -0.01, 0, 0.5, 0.5])
    assert {type(result) for result in results} == {float}


def test_a_second_backward_adds_to_the_leaves_alone():
    a = Value(3)
    inner = a + 2
    e = inner * 1
    e.backward()
    e.backward()
    assert (a.grad, inner.grad, e.grad) == (2, 1, 1)
    e.zero_grad()
    assert (a.grad, inner.grad, e.grad) == (0, 0, 0)


def test_two_results_that_share_a_node():
    x = Value(3)
    shared = x * x
    (shared * 2).backward()
    (shared * 5).backward()
    assert (x.grad, shared.grad) == (42, 5)


def test_gradients_belong_to_the_recorded_numbers():
    w, x = Value(2), Value(5)
    for y in (w * x, ag.dot([w], [x])):
        y.zero_grad()
        w.data = 9
        y.backward()
        assert x.grad == 2


def test_powers():
    assert gradient(operator.pow, 2, 3) == pytest.approx([12, 8 * math.log(2)])
    assert gradient(lambda x: 2**x, 3) == pytest.approx([8 * math.log(2)])
    assert gradient(lambda x: x**2, -2) == [-4]
    assert gradient(lambda x: x**0, 0) == gradient(lambda x: 0**x, 2) == [0]


def test_extreme_activations_stay_finite():
    assert gradient(ag.sigmoid, -1000) + gradient(ag.softplus, 1000) == [0, 1]
    assert [p.data for p in ag.softmax([Value(1000), Value(0)])] == [1, 0]
    assert gradient(lambda *zs: ag.softmax(zs)[0], 1000, 0) == [0, 0]
    assert gradient(lambda *zs: ag.softmax(zs)[0], 1e300, 1e300) == pytest.approx([0.25, -0.25])


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda x: x.log(), r"log\(x = -8\)"),
        (lambda x: x**0.5, r"pow\(x = -8, 0.5\)"),
        (lambda x: x / 0, r"div\(x = -8, 0\)"),
        (lambda x: 1 / (x + 8), r"div\(1, 0\)"),
        (lambda x: np.float64(1) / (x + 8), r"div\(1, 0\)"),
        (lambda x: (x * -125).exp(), r"exp\(1000\)"),
        (lambda x: x * 1e308, "mul"),
    ],
)
def test_no_silent_nan_infinity_or_complex(f, words):
    with pytest.raises(DomainError, match=words):
        f(Value(-8, "x"))


@pytest.mark.parametrize(
    "after", [lambda r: r, lambda r: r**2, lambda r: r * 0, lambda r: r - r, abs]
)
def test_an_infinite_slope_raises_and_leaves_the_gradients(after):
    x, other = Value(0, "x"), Value(1)
    x.grad = other.grad = 7.0
    with pytest.raises(DomainError, match=r"sqrt\(x = 0\)"):
        (after(x.sqrt()) + other).backward()
    assert x.grad == other.grad == 7


def test_a_gradient_that_overflows():
    with pytest.raises(DomainError, match="mul"):
        (Value(1e-300) * 1e200 * 1e200).backward()


@pytest.mark.parametrize(
    "flat",
    [ag.relu, ag.step, ag.detach, lambda r: ag.maximum(r, 1), lambda r: ag.minimum(-1, r * 2)],
)
def test_a_flat_region_cuts_the_path(flat):
    x = Value(0)
    y = flat(x.sqrt()) + 3 * x
    y.backward()
    assert x.grad == Walk(y).steps[-1].total == ag.grad(y, [x])[0].data == 3


def test_a_cut_does_not_excuse_another_path():
    root = Value(0).sqrt()
    with pytest.raises(DomainError):
        (root.relu() + root).backward()


@pytest.mark.parametrize("bad", ["3", None, [1, 2], 1j, math.nan, math.inf, 10**400, np.ones(2)])
def test_what_a_value_holds(bad):
    with pytest.raises((TypeError, ValueError), match="a Value holds"):
        Value(bad)
    x = Value(1)
    with pytest.raises((TypeError, ValueError), match="a Value holds"):
        x.data = bad
    assert x.data == 1


@pytest.mark.parametrize("op", [*OPERATORS, ag.maximum, lambda a, b: ag.total([a, b])])
@pytest.mark.parametrize("bad", ["3", None, 1j, math.nan, math.inf, 10**400], ids=type)
def test_bad_operands(op, bad):
    for operands in ((Value(1), bad), (bad, Value(1))):
        with pytest.raises((TypeError, ValueError)):
            op(*operands)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ag.dot([1, 2], [1, 2, 3]), "2 weights but 3"),
        (lambda: ag.mean([]), "at least one"),
        (lambda: ag.softmax([]), "at least one"),
        (lambda: ag.total(Value(1)), "sequence"),
        (lambda: ag.maximum([]), "at least one"),
        (lambda: ag.exp(Value(1), 2), "1 input"),
        (lambda: Value(1, label=3), "string"),
    ],
)
def test_bad_arguments(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


def test_our_errors_are_value_errors():
    assert issubclass(DomainError, ValueError) and issubclass(TraceError, ValueError)


def test_comparisons_use_data_but_equality_of_values_is_identity():
    a, twin, b = Value(1), Value(1), Value(2)
    assert a < b and b > 1.5 and a <= twin and max(a, b) is b and not a > b
    assert a == 1 and a != 2 and np.float64(1) == a and a and not Value(0)
    assert a != twin and a in [twin, a] and a not in [twin] and len({a, twin, a}) == 2


def test_formatting_and_the_refusal_to_become_a_float():
    x = Value(2 / 3)
    assert f"{x:.3f}" == "0.667"
    for drop in (float, math.exp):
        with pytest.raises(TypeError, match=r"v\.exp\(\).*v\.data"):
            drop(x)


def test_object_arrays():
    numbers, x = np.array([[0.5, -1.0], [2.0, 0.3]]), np.array([0.2, -0.4])
    weights = np.array([[Value(w) for w in row] for row in numbers])
    np.sum(np.exp(np.tanh(weights @ x))).backward()
    h = np.tanh(numbers @ x)
    expected = np.outer(np.exp(h) * (1 - h**2), x)
    assert np.array([[w.grad for w in row] for row in weights]) == pytest.approx(expected)
    assert [v.data for v in Value(2) * x] == [v.data for v in x * Value(2)] == [0.4, -0.8]


def test_a_million_node_chain_is_differentiated_and_freed():
    script = (
        "from autograd import Value\n"
        "first = Value(1)\n"
        "y = sum((Value(1) for _ in range(1_000_000)), first)\n"
        "y.backward()\n"
        "del y\n"
        "print(first.grad)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert (run.returncode, run.stdout, run.stderr) == (0, "1.0\n", "")


def test_graphs_in_separate_threads():
    def slope(k):
        return gradient(lambda x: sum(x * k for _ in range(5000)), 1)[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(slope, range(8))) == [5000 * k for k in range(8)]


def test_numpy_can_take_a_standard_deviation_and_a_value_is_no_index():
    xs = [Value(1), Value(2), Value(6)]
    assert np.std(np.array(xs)).data == pytest.approx(np.std([1, 2, 6]))
    with pytest.raises(TypeError, match="take"):
        xs[xs[0]]
