import math

import pytest

from autograd import DomainError, Value, Walk, custom_op, gradcheck, hessian, sqrt

cube = custom_op("cube", lambda x: x**3, lambda x: 3 * x**2)
hypot = custom_op(
    "hypot",
    lambda a, b: sqrt(a * a + b * b),
    lambda a, b: a / sqrt(a * a + b * b),
    lambda a, b: b / sqrt(a * a + b * b),
)


def test_it_is_one_node_with_its_own_rule():
    x = Value(2)
    y = cube(x)
    y.backward()
    assert (y.data, y.op.name, y.inputs, x.grad) == (8, "cube", (x,), 12)
    assert type(cube(2)) is float and hessian(y, [x]).tolist() == [[12]]
    assert "3·x²" in repr(Walk(y).step())


def test_the_rule_given_is_the_rule_used():
    x = Value(0.4)
    custom_op("straight_through", round, lambda x: 1)(x).backward()
    assert x.grad == 1 and type(x.grad) is float


def test_two_inputs_and_constants():
    a, b = Value(3), Value(4)
    (hypot(a, b) + hypot(4, a)).backward()
    assert (a.grad, b.grad) == pytest.approx((1.2, 0.8))
    assert hessian(hypot(a, b), [a, b])[0, 1] == pytest.approx(-12 / 125)
    assert gradcheck(hypot, [3, 4])


def test_rules_on_floats_alone_serve_the_first_order():
    x = Value(0.5)
    y = custom_op("sinh", math.sinh, math.cosh)(x)
    assert Walk(y).step().total == math.cosh(0.5) and "1.128" in Walk(y).table()
    with pytest.raises(TypeError, match="gradient"):
        hessian(y, [x])


def test_a_rule_that_branches():
    ramp = custom_op("ramp", lambda x: max(x, 0), lambda x: 1 if x > 0 else 0)
    assert repr(Walk(ramp(Value(2))).step()).endswith("= 1")


def test_a_name_with_braces():
    x = Value(1)
    y = custom_op("f{0}", lambda x: x, lambda x: 1)(x)
    assert Walk(y).recording.formula(y) == "f{0}(x)"


@pytest.mark.parametrize("bad", [lambda x: x**0.5, lambda x: math.nan, lambda x: 1 / (x + 1), sqrt])
def test_no_silent_nan_infinity_or_complex(bad):
    x = Value(-1, "x")
    with pytest.raises(DomainError, match=r"odd\(x = -1\)"):
        custom_op("odd", bad, lambda x: 1)(x)
    with pytest.raises(DomainError, match=r"odd\(x = -1\)"):
        custom_op("odd", lambda x: x, bad)(x).backward()


def test_a_rule_that_raises_leaves_the_gradients():
    x = Value(1)
    x.grad = 7.0
    with pytest.raises(KeyError):
        (custom_op("odd", lambda x: x, lambda x: {}[x])(x) + x).backward()
    assert x.grad == 7


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: custom_op(abs, abs), "name first"),
        (lambda: custom_op("f", abs), "one derivative for each"),
        (lambda: custom_op("f", abs, 3), "functions"),
        (lambda: custom_op("f", lambda a, b: a, lambda a, b: 1), "one derivative for each"),
        (lambda: cube(1, 2), "1 input"),
        (lambda: custom_op("f", lambda x: None, abs)(Value(1)), "must give a number"),
        (lambda: custom_op("f", lambda x: x * Value(2), abs)(Value(1)), "not among its inputs"),
    ],
)
def test_bad_definitions(call, words):
    with pytest.raises(TypeError, match=words):
        call()
