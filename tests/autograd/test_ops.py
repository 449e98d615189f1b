"""Every entry of the table, against mpmath and against finite differences."""

import mpmath as mp
import numpy as np
import pytest

import autograd
from autograd import DomainError, Value, Walk, grad, gradcheck, hessian
from autograd.ops import TABLE
from tests.autograd.samples import SAMPLES, cases

smooth = pytest.mark.parametrize(("name", "point"), cases("smooth"), ids=str)


def recorded(name, point):
    xs = [Value(x, f"x{i}") for i, x in enumerate(point)]
    return xs, TABLE[name](*xs)


def reference(name, point, *wrt):
    """The value, differentiated once for each position in `wrt`."""
    if wrt and SAMPLES[name].stops_gradient:
        return 0
    with mp.workdps(60):
        orders = [wrt.count(i) for i in range(len(point))]
        return float(mp.diff(SAMPLES[name].reference, [*map(mp.mpf, point)], orders))


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-40)


def test_every_operation_has_samples():
    assert {name for name, samples in SAMPLES.items() if samples.smooth} == set(TABLE)


@smooth
def test_value(name, point):
    plain = TABLE[name](*point)
    assert type(plain) is float and plain == pytest.approx(reference(name, point), 1e-12, 1e-300)
    assert recorded(name, point)[1].data == plain


@smooth
def test_first_derivatives(name, point):
    expected = close([reference(name, point, i) for i in range(len(point))])
    xs, y = recorded(name, point)
    y.backward()
    assert [x.grad for x in xs] == expected and all(type(x.grad) is float for x in xs)
    assert [g.data for g in grad(y, xs)] == expected
    assert [step.local for step in Walk(y)] == expected


@smooth
def test_second_derivatives(name, point):
    xs, y = recorded(name, point)
    places = range(len(point))
    expected = np.array([[reference(name, point, i, j) for j in places] for i in places])
    assert hessian(y, xs) == close(expected)


@pytest.mark.parametrize(
    ("name", "point"),
    [c for c in cases("smooth") if not SAMPLES[c[0]].stops_gradient and c[0] != "take"],
    ids=str,
)
def test_finite_differences_at_both_orders(name, point):
    op = TABLE[name]
    assert {row.verdict for row in gradcheck(op, point).rows} == {"ok"}
    for i in range(len(point)):
        assert gradcheck(lambda *xs, i=i: grad(op(*xs), xs)[i], point)


@smooth
def test_any_operand_may_be_a_constant(name, point):
    for i, number in enumerate(point):
        x = Value(number)
        y = TABLE[name](*point[:i], x, *point[i + 1 :])
        y.backward()
        (step,) = Walk(y)
        assert y.inputs == (x,) and x.grad == close(reference(name, point, i))
        assert "+=" in repr(step)


@pytest.mark.parametrize(("name", "kink"), cases("kinks"), ids=str)
def test_kinks(name, kink):
    point, value, slopes = kink
    xs, y = recorded(name, point)
    y.backward()
    assert y.data == value
    assert tuple(x.grad for x in xs) == tuple(g.data for g in grad(y, xs)) == slopes
    assert gradcheck(y)


@pytest.mark.parametrize(("name", "point"), cases("no_value"), ids=str)
def test_no_value(name, point):
    with pytest.raises(DomainError, match=rf"{name}\(x0 = "):
        recorded(name, point)
    with pytest.raises(DomainError, match=name):
        TABLE[name](*point)


@pytest.mark.parametrize(("name", "point"), cases("no_slope"), ids=str)
def test_no_slope(name, point):
    xs, y = recorded(name, point)
    for differentiate in (y.backward, lambda: grad(y, xs), lambda: Walk(y)):
        with pytest.raises(DomainError, match=rf"{name}\(x0 = "):
            differentiate()


@pytest.mark.parametrize(
    "name",
    [
        *["exp", "log", "sqrt", "sin", "cos", "tan", "arctan", "tanh", "sigmoid", "relu"],
        *["leaky_relu", "softplus", "gelu", "step", "detach"],
        *["erf", "sinh", "cosh", "log2", "log10", "log1p"],
    ],
)
def test_function_and_method_are_one_operation(name):
    function, x = getattr(autograd, name), Value(0.4)
    assert function(x).op is getattr(x, name)().op is TABLE[name]
    assert function(x).data == getattr(x, name)().data == function(0.4)
    with pytest.raises(TypeError, match=name):
        function("0.4")
