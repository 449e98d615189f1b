"""Choices, extremes and look-ups; and Values among other libraries' objects."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import micrograd.engine
import micrograd.nn
import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from autograd import DomainError, Value, Walk, maximum, minimum, take, where


def values(*numbers):
    return [Value(x) for x in numbers]


def test_extremes_of_many():
    for call in (lambda xs: maximum(*xs), maximum, lambda xs: maximum(x for x in xs)):
        xs = values(1, 7, -2, 7)
        (top := call(xs)).backward()
        assert top.data == 7 and [x.grad for x in xs] == [0, 0.5, 0, 0.5]
    assert (minimum(3, 1, 2), minimum(np.array([3, 1])), maximum(Value(4)).data) == (1, 1, 4)


@pytest.mark.parametrize(("at", "value", "slope"), [(3, 9, 6), (-3, 3, -1), (0, 0, -1)])
def test_where_passes_gradient_to_its_choice_alone(at, value, slope):
    x = Value(at)
    (y := where(x > 0, x * x, -x)).backward()
    assert (y.data, x.grad, ag.grad(y, [x])[0].data) == (value, slope, slope)


def test_where_hides_an_infinite_slope_in_the_other_branch():
    x = Value(0)
    where(x > 0, x.sqrt(), 2 * x).backward()
    assert x.grad == 2


def test_comparisons_stay_plain_bools():
    assert np.array([x > 0 for x in values(1, -1)]).dtype == bool
    assert (Value(1) < 2) is (Value(1) != 2) is (Value(1) >= Value(1)) is True
    with pytest.raises(ValueError, match="swap"):
        where(~int(Value(1) > 0), 1, 2)


@pytest.mark.parametrize("index", [1, 1.0, np.int64(1), Value(1)])
def test_take(index):
    rows = [values(1, 2), values(3, 4)]
    assert take(rows, index) is rows[1] and take(rows[0], index) is rows[0][1]
    assert list(take(np.array(rows), index)) == rows[1]
    assert take(pd.Series([5, 6], index=[1, 0]), index) == 6


@pytest.mark.parametrize("index", [2, -1, 0.5, Value(2), Value(-1), Value(1.5)])
def test_take_refuses_an_index_out_of_range_or_not_whole(index):
    with pytest.raises(IndexError, match="whole number from 0 to 1") as refusal:
        take(values(1, 2), index)
    assert isinstance(refusal.value, DomainError)


def test_saturated_slopes_keep_their_digits_and_their_textbook_formulas():
    for f, at, slope, text in (
        (ag.sigmoid, 39, 1.155e-17, "σ(x)(1 − σ(x))"),
        (ag.tanh, 18.5, 3.413e-16, "1 − tanh(x)²"),
    ):
        (y := f(x := Value(at, "x"))).backward()
        assert x.grad == pytest.approx(slope, rel=1e-3, abs=0)
        assert ag.compile(lambda xs, f=f: f(xs[0]), 1)([at])[1] == pytest.approx(x.grad, 1e-9, 0)
        assert text in repr(Walk(y).step())


@pytest.mark.parametrize("z", [17, 36, 40, 300, 700])
def test_a_saturated_probability_keeps_its_gradient(z):
    for sign, target in ((1, 0), (-1, 1)):
        p = ag.sigmoid(x := Value(sign * z))
        (loss := nn.binary_cross_entropy(p, target)).backward()
        assert p.grad == pytest.approx(sign * (1 + math.exp(z)), rel=1e-12)
        assert (loss.data, x.grad) == pytest.approx((np.logaddexp(0, z), sign / (1 + math.exp(-z))))
    p = ag.softmax(values(0, z))
    nn.cross_entropy(p, 0).backward()
    assert p[0].grad == pytest.approx(-1 - math.exp(z), rel=1e-12)


def test_part_of_a_softmax_is_no_distribution():
    z = values(0, 1, 2)
    p, other = ag.softmax(z), ag.softmax(z[1:])
    for part in (p[:2], [p[0], p[0], p[0]], [p[0], *other]):
        with pytest.raises(ValueError, match="sum to 1"):
            nn.cross_entropy(part, 0)


def test_threads_that_share_weights_add_up():
    slow = ag.custom_op("slow", lambda x: x, lambda x: time.sleep(0.001) or 1)  # lets others in
    w = Value(1)
    losses = [w * i + slow(w) for i in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(Value.backward, losses))
    assert w.grad == sum(range(40)) + 40


def test_a_gradient_that_happens_to_be_0_hides_no_infinite_slope():
    root = ag.custom_op("root", lambda x, a, b: x**0.5, lambda x, a, b: 0.5 * x**-0.5, *[max] * 2)
    with pytest.raises(DomainError, match="root"):
        (root(Value(0), 1, 1) ** 2).backward()


@pytest.mark.parametrize("huge", [1e17, -1e17])
def test_huge_logits_keep_their_shares(huge):
    assert [p.data for p in ag.softmax(values(huge, huge))] == pytest.approx([0.5, 0.5])


def test_a_sum_that_overflows_changes_nothing():
    x, y = Value(1), Value(1)
    x.grad = 1.5e308
    with pytest.raises(DomainError, match="zero_grad"):
        (y + x * 1e308).backward()
    assert (x.grad, y.grad) == (1.5e308, 0)


def test_a_method_takes_no_second_operand():
    with pytest.raises(TypeError, match="log takes 1"):
        Value(8).log(2)


@pytest.mark.parametrize("name", ["sinh", "cosh", "log2", "log10", "log1p"])
def test_numpy_functions(name):
    f = getattr(np, name)
    assert [y.data for y in f(np.array(values(0.5, 2)))] == pytest.approx(f([0.5, 2]))
    assert f(Value(2)).data == pytest.approx(f(2))


def test_our_functions_map_over_arrays():
    xs = np.array(values(-1, 2))
    np.tanh(maximum(0, xs)).sum().backward()
    assert [x.grad for x in xs] == pytest.approx([0, 1 - math.tanh(2) ** 2])
    assert ag.tanh(np.maximum(0, xs)).sum().data == math.tanh(2)


def test_an_error_gives_the_remedy():
    x = np.array(values(1, 2))
    with pytest.raises(DomainError, match="sum the squares"):
        (np.linalg.norm(x - [1, 2]) ** 2).backward()
    for masked in (lambda m: [x[0], x[1] + m], lambda m: [x[0], m]):
        with pytest.raises(ValueError, match="use -1e30"):
            ag.softmax(masked(-math.inf))
        assert [p.data for p in ag.softmax(masked(-1e30))] == [1, 0]


def test_a_tensor_of_one_number_is_a_number():
    torch = pytest.importorskip("torch")
    two = torch.tensor(2.0)
    assert (Value(two).data, (Value(1) * two).data, (two * Value(1)).data) == (2, 2, 2)
    with pytest.raises(TypeError, match=r"torch\.Tensor.*tolist"):
        Value(1) * torch.tensor(2.0, requires_grad=True)


@pytest.mark.parametrize(
    "use",
    [
        *(Value, ag.exp, ag.total, Value(1).__add__, lambda v: ag.dot([v], [Value(1)]), Walk),
        *(lambda v: ag.grad(v, []), lambda v: ag.grad(Value(1), [v]), lambda v: nn.mse(v, 1)),
    ],
)
def test_another_engines_value_is_named(use):
    with pytest.raises(TypeError, match=r"micrograd\.engine\.Value.*check_engine\(Value\)"):
        use(micrograd.engine.Value(1))


def test_habits_from_micrograd_get_advice():
    with pytest.raises(TypeError, match=r"micrograd\.nn\.MLP.*nn\.Module"):
        Walk(micrograd.nn.MLP(1, [1]))
    for theirs, ours in (("_prev", "inputs"), ("_op", "op.name")):
        with pytest.raises(AttributeError, match=ours):
            getattr(Value(1), theirs)


def test_a_dataframe_gives_its_rows_and_never_its_columns_names():
    table = pd.DataFrame([[10.0, 20.0], [30.0, 40.0]])
    assert list(take(table, 1)) == [30, 40]
    assert list(ag.mean(table)) == [20, 30]


def test_a_misspelt_role_is_refused():
    with pytest.raises(ValueError, match="not 'param'"):
        Value(1, role="param")


@pytest.mark.parametrize("prepare", [lambda f: f, ag.compile])
@pytest.mark.parametrize("compare", [lambda a, b: a == b, lambda a, b: (a != b) & (a > 0)])
def test_where_never_takes_identity_for_equal_numbers(prepare, compare):
    a, twin = values(2, 2)
    with pytest.raises(TypeError, match=r"a - b == 0|TwoNodes"):
        prepare(lambda x: where(compare(a, twin), x * a, 0))(3.0)
    assert prepare(lambda x: where(a - twin == 0, x * a, 0))(3.0).data == 6
    assert f"{a == twin} {a != twin}" == "False True" and [twin, a].index(a) == 1
