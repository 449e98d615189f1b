import math
from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import rosen_hess

import autograd as ag
from autograd import DomainError, Value, Walk, grad, hessian


def derivatives(f, at, orders):
    x = Value(at)
    y, found = f(x), []
    for _ in range(orders):
        (y,) = grad(y, [x])
        found.append(y.data)
    return found


@pytest.mark.parametrize(
    ("f", "reference"),
    [
        (lambda x: ag.sin(x) * ag.exp(x), lambda x: mp.sin(x) * mp.exp(x)),
        (lambda x: x**x, lambda x: x**x),
        (ag.tanh, mp.tanh),
        (ag.arctan, mp.atan),
        (ag.gelu, lambda x: x * mp.ncdf(x)),
        (lambda x: ag.softmax([x, 0])[0], lambda x: 1 / (1 + mp.exp(-x))),
    ],
)
def test_to_the_fifth_order(f, reference):
    with mp.workdps(40):
        expected = [float(mp.diff(reference, mp.mpf(0.7), n)) for n in range(1, 6)]
    assert derivatives(f, 0.7, 5) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("x", [0, -2])
def test_a_polynomial_runs_out(x):
    assert derivatives(lambda x: x**3, x, 5) == [3 * x**2, 6 * x, 6, 0, 0]


def test_rosenbrock_against_scipy():
    point = [1.2, -0.7, 0.3, 2.0]
    xs = [Value(x) for x in point]
    y = ag.total(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(xs))
    matrix = hessian(y, xs)
    assert isinstance(matrix, np.ndarray) and matrix == pytest.approx(rosen_hess(np.array(point)))


def test_a_gradient_is_a_value_like_any_other():
    w, x = Value(2, "w"), Value(5, "x")
    (dw,) = grad(w * x, [w])
    dw.named("dw").backward()
    assert (dw.data, x.label, x.grad, w.grad) == (5, "x", 1, 0) and len(Walk(dw)) > 0


def test_unused_repeated_and_inner_inputs():
    x, unused = Value(3), Value(1)
    inner = x * x
    y = inner * x
    assert [g.data for g in grad(y, [x, unused, x, inner, y])] == [27, 0, 27, 3, 1]
    assert hessian(y, [x, unused]).tolist() == [[18, 0], [0, 0]]
    assert hessian(y, []).shape == (0, 0)


def test_nothing_is_written():
    x = Value(3)
    y = x.exp()
    x.grad = 7.0
    assert hessian(y, [x])[0, 0] == math.exp(3)
    assert (x.data, x.grad, y.grad) == (3, 7, 0)


@pytest.mark.parametrize("differentiate", [grad, hessian])
def test_old_and_new_numbers_are_never_mixed(differentiate):
    w = Value(3)
    y = w * w
    w.data = 9
    with pytest.raises(ValueError, match="stale"):
        differentiate(y, [w])


def test_only_the_paths_asked_about_need_a_finite_slope():
    w, x = Value(2), Value(0)
    assert grad(w * w + x.sqrt(), [w])[0].data == 4


def test_an_infinite_second_derivative():
    x = Value(0)
    assert grad(x**1.5, [x])[0].data == 0
    with pytest.raises(DomainError):
        hessian(x**1.5, [x])


def test_detach_holds_at_every_order():
    assert derivatives(lambda x: x * x * x.detach(), 3, 3) == [18, 6, 0]


def test_a_deep_chain():
    def chain(y):
        for _ in range(3000):
            y = y * 1.0001
        return y * y

    assert derivatives(chain, 1, 2) == pytest.approx([2 * 1.0001**6000] * 2)


@pytest.mark.parametrize("arguments", [(Value(1), Value(1)), (Value(1), [1.0]), (1.0, [Value(1)])])
def test_bad_arguments(arguments):
    with pytest.raises(TypeError, match="Value"):
        grad(*arguments)
