# ruff: noqa: E501
import functools
import math
import re

import numpy as np
import pytest

from autograd import Value, gradcheck

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(12, 4)), rng.integers(3, size=12)
SHAPES = {"W1": (4, 4), "b1": (4,), "W2": (4, 3), "b2": (3,)}
WEIGHTS = [rng.normal(size=shape) for shape in SHAPES.values()]


def forward(W1, b1, W2, b2, X=X):
    h = np.maximum(0, X @ W1 + b1)
    z = h @ W2 + b2
    p = np.exp(z - z.max(1, keepdims=True))
    return h, p / p.sum(1, keepdims=True)


def loss(W1, b1, W2, b2, X=X):
    return -np.log(forward(W1, b1, W2, b2, X)[1][np.arange(len(X)), Y]).mean()


def backprop(W1, b1, W2, b2, X=X):
    h, dz = forward(W1, b1, W2, b2, X)
    dz[np.arange(len(X)), Y] -= 1
    dz /= len(X)
    dh = (dz @ W2.T) * (h > 0)
    return [X.T @ dh, dh.sum(0), h.T @ dz, dz.sum(0)]


def spoiled(place, change, gradient=backprop):
    return lambda *ws: [change(g) if i == place else g for i, g in enumerate(gradient(*ws))]


def wrong(report):
    return [row.name for row in report.rows if row.verdict == "wrong"]


def text(report):
    return " ".join(str(report).split())


def test_a_right_network_has_a_clean_row_for_each_entry():
    report = gradcheck(loss, WEIGHTS, gradient=backprop)
    assert report.ok and {(row.verdict, row.note) for row in report.rows} == {("ok", "")}
    assert [report.rows[i].name for i in (1, 16, 34)] == ["W1[0, 1]", "b1[0]", "b2[2]"]
    true = np.concatenate([g.ravel() for g in backprop(*WEIGHTS)])
    assert [row.numeric for row in report.rows] == pytest.approx(true, rel=1e-5, abs=1e-12)


def bump(index, factor=1.001):
    def change(g):
        g[index] *= factor
        return g

    return change


@pytest.mark.parametrize(
    ("place", "change", "words"),
    [
        (0, lambda g: -g, "W1: the gradient has the wrong sign"),
        (0, lambda g: g.T, "W1: the gradient is transposed"),
        (2, lambda g: g.T, "shape (3, 4), but W2 has shape (4, 3); the gradient is transposed"),
        (2, lambda g: g.T.reshape(4, 3), "reshaped where it should be transposed"),
        (2, lambda g: g * 12, "12 times the slope. Look for a lost division by 12"),
        (3, lambda g: g / 2, "0.5 times the slope"),
        (3, lambda g: g * 1.001, "constant factor: it is 1.001 times"),
        (3, lambda g: g[:, None], "shape (3, 1), but b2 has shape (3,); its numbers are right"),
        (3, lambda g: np.array([g / 4, 3 * g / 4]), "right once summed over axis 0"),
        (3, lambda g: g.sum(), "shape (), but b2 has shape (3,)"),
        (2, lambda g: g - 0.1 * WEIGHTS[2], "lacks a term 0.1·W2"),
        (1, lambda g: g * 0, "b1: the gradient is 0 throughout"),
        (1, bump(2, math.nan), "nan or infinite in 1 of"),
        (2, bump((1, 2), 2), "1 of the 12 entries compared: W2[1, 2]"),
        (2, bump(1, 2), "all in W2[1, :]"),
    ],
)
def test_it_says_how_an_array_is_wrong(place, change, words):
    report = gradcheck(loss, WEIGHTS, gradient=spoiled(place, change))
    assert not report and words in text(report)
    assert {name.partition("[")[0] for name in wrong(report)} == {list(SHAPES)[place]}


def test_gradients_in_the_wrong_order():
    report = gradcheck(
        lambda a, b: a @ b**2,
        [[1, 2] * np.ones(2), np.array([3, 5])],
        lambda a, b: (2 * a * b, b**2),
    )
    assert "in the place of b's" in text(report)


def test_plain_numbers():
    def f(x, y):
        assert type(x) is type(y) is float
        return x * math.log(y)

    assert gradcheck(f, [2, 1e-6], gradient=lambda x, y: (math.log(y), x / y))
    report = gradcheck(f, [2, 3], gradient=lambda x, y: (math.log(y), x * y))
    assert wrong(report) == ["y"] and report.rows[1].numeric == pytest.approx(2 / 3)


W = np.array([[1.0, -2.0, 0.5]])


@pytest.mark.filterwarnings("ignore:the matrix subclass")
@pytest.mark.parametrize(
    ("f", "inputs", "g", "first"),
    [
        (lambda W: (W**3).sum(), [W], lambda W: 3 * W**2, "W[0, 0]"),
        (lambda W: (W**3).sum(), [W], lambda W: [3 * W**2], "W[0, 0]"),
        (lambda W: (W**3).sum(), W, lambda W: (3 * W**2).tolist(), "W[0, 0]"),
        (lambda W: (W**3).sum(), [W], [3 * W**2], "W[0, 0]"),
        (lambda W: (W * W.T).item(), [W.view(np.matrix)], lambda W: 2 * W, "W[0, 0]"),
        (lambda W: W @ W.T, [W], lambda W: {"dW": 2 * W}, "W[0, 0]"),
        (lambda W: sum(w * w for w in W[0] + W[1]), [[[1, 2], [3, 4]]], lambda W: 2 * np.array(W), "W[0, 0]"),
        (lambda x: x[0] * x[1], [2, 3], lambda x: x[::-1], "x[0]"),
        (lambda x: x[0] ** 2, [3], lambda x: [2 * x[0]], "x[0]"),
        (lambda x: x**2, 3, lambda x: 2 * x, "x"),
        (lambda a, b: a * b, np.array([2, 3]), lambda a, b: np.array([b, a]), "a"),
        (lambda ps: ps[0].sum() * ps[1], [W, 2], lambda ps: [ps[1] + 0 * W, ps[0].sum()], "ps[0][0, 0]"),
        (lambda p: p["W"].sum() * p["b"], {"W": W, "b": 2}, lambda p: {"db": p["W"].sum(), "dW": p["b"] + 0 * W}, "p['W'][0, 0]"),
        (lambda r: r[0][0] * r[1][1], [[[2], [1, 3]]], lambda r: [[r[1][1]], [0, r[0][0]]], "r[0][0]"),
    ],
)  # fmt: skip
def test_inputs_and_gradients_as_people_write_them(f, inputs, g, first):
    report = gradcheck(f, inputs, gradient=g)
    assert report.ok and report.rows[0].name == first and report.rows[0].analytic
    assert not gradcheck(_doubled(f), inputs, gradient=g)


def _doubled(f):
    return functools.wraps(f)(lambda *xs: 2 * f(*xs))


def test_functions_that_write_to_their_arguments_or_reuse_a_buffer():
    given, buffer = np.array([1.0, 2.0]), np.zeros(2)

    def f(x):
        x -= 3
        buffer[:] = 0
        return x @ x

    def g(x):
        x -= 3
        buffer[:] = 2 * x
        return buffer

    report = gradcheck(f, [given], gradient=g)
    assert report.ok and [row.analytic for row in report.rows] == [-4, -2]
    assert given.tolist() == [1, 2]


@pytest.mark.parametrize("kind", [int, np.uint8, np.float32, np.float16])
def test_narrow_arrays_are_nudged_as_doubles(kind):
    x = np.array([1, 2, 3], kind)
    assert not any(
        row.note for row in gradcheck(lambda x: (1 / x).sum(), [x], lambda x: -1 / x**2).rows
    )
    assert not gradcheck(lambda x: (1 / x).sum(), [x], gradient=lambda x: -1.001 / x**2)


def test_labels_stay_whole_if_their_gradient_is_none():
    def f(z, labels):
        return (z[labels] ** 2).sum()

    def g(z, labels):
        return np.bincount(labels, 2 * z[labels], 3), None

    report = gradcheck(f, [np.array([1, 2, 3]), np.array([2, 0, 2])], gradient=g)
    assert [row.numeric for row in report.rows] == pytest.approx([2, 0, 12])
    assert report.ok and "labels is not checked" in text(report)
    with pytest.raises(IndexError, match="give None"):
        gradcheck(f, [W[0], np.array([2])], gradient=lambda z, labels: (z, labels))


@pytest.mark.parametrize("seed", range(3))
def test_a_network_that_computes_in_single_precision(seed):
    weights = [np.random.default_rng(seed).normal(size=shape) for shape in SHAPES.values()]

    def single(f):
        return lambda *ws: f(*[np.float32(w) for w in ws], np.float32(X))

    assert gradcheck(single(loss), weights, gradient=single(backprop))
    assert gradcheck(loss, weights, gradient=single(backprop))
    assert not gradcheck(single(loss), weights, gradient=spoiled(0, lambda g: 1.02 * g))


def test_a_kink_is_no_bug_and_hides_none():
    def f(x):
        return np.maximum(x, 0).sum()

    rows = gradcheck(f, [[0, 1, -1e-9]], gradient=lambda x: np.greater(x, 0)).rows
    assert [row.verdict for row in rows] == ["kink", "ok", "ok"]
    assert wrong(gradcheck(f, [[0, -1e-3]], gradient=lambda x: [2, 1])) == ["x[0]", "x[1]"]


def test_many_kinks_at_once_as_with_weights_of_zero():
    weights = [0 * WEIGHTS[0], 0 * WEIGHTS[1], *WEIGHTS[2:]]
    report = gradcheck(loss, weights, gradient=backprop)
    assert report.ok and {row.verdict for row in report.rows[:20]} == {"kink"}


def test_a_gradient_that_is_zero_but_for_rounding():
    w = np.linalg.lstsq(X, t := X @ [0.1, 0.2, 0.3, 0.7])[0]
    assert gradcheck(lambda w: ((X @ w - t) ** 2).sum(), [w], lambda w: 2 * X.T @ (X @ w - t))


def test_noise_and_the_edge_of_a_domain():
    report = gradcheck(lambda x: 1e20 + x, [1], gradient=lambda x: 1)
    assert report.ok and report.rows[0].swamped
    for f in (lambda x: x**1.5, lambda x: np.sqrt(x) ** 3, lambda x: math.sqrt(x) ** 3):
        assert gradcheck(f, [0], gradient=lambda x: 0) and not gradcheck(f, [0], lambda x: 1)


def test_a_function_too_steep_for_any_step_is_swamped():
    for x in (0.3, 0.7, 1.1):
        row = gradcheck(
            lambda x: math.sin(1e20 * x), [x], lambda x: 1e20 * math.cos(1e20 * x)
        ).rows[0]
        assert row.verdict != "wrong" and row.note


def test_a_function_that_ignores_its_argument():
    assert "must use its arguments" in text(gradcheck(lambda _: (W**2).sum(), [W], [2 * W]))


@pytest.mark.parametrize("index", [None, (0, 0), (17, 133), (150, 2)])
def test_one_bad_entry_among_many_is_found_in_few_calls(index):
    A, calls = np.random.default_rng(1).uniform(1, 2, (200, 200)), []

    def f(A):
        calls.append(1)
        return np.vdot(A, A)

    report = gradcheck(f, [A], gradient=lambda A: bump(index, 1.01)(2 * A) if index else 2 * A)
    assert wrong(report) == ([f"A{list(index)}"] if index else [])
    assert (
        len(calls) < 3000 and "40,000 entries" in text(report) and "could hide" not in text(report)
    )


@pytest.mark.parametrize(
    ("f", "inputs", "g", "error", "message"),
    [
        (loss, WEIGHTS, lambda *ws: backprop(*ws)[:3], ValueError, "W1, b1, W2, b2, but it gave 3"),
        (loss, WEIGHTS, lambda *ws: None, TypeError, "returned None"),
        (loss, WEIGHTS, lambda *ws: [None] * 4, ValueError, "nothing to check"),
        (loss, WEIGHTS, lambda *ws: {"dW1": 0}, ValueError, "nothing for b1"),
        (loss, WEIGHTS[:2], backprop, TypeError, "cannot take 2"),
        (loss, None, backprop, TypeError, "inputs too"),
        (np.sin, [W], np.cos, TypeError, "not an array of shape (1, 3)"),
        (lambda x: (x, 1), [1], lambda x: 1, TypeError, "(loss, gradients)"),
        (lambda x: np.log(x), [-1], lambda x: 1, ValueError, "no finite"),
        (lambda x: x + rng.random(), [1], lambda x: 1, ValueError, "same inputs"),
        (lambda x: 0, [[1, math.nan]], lambda x: x, ValueError, "x[1] is nan"),
        (lambda x: 0, [["1"]], lambda x: x, TypeError, "plain number"),
        (lambda x: 0, [np.array([1j])], lambda x: x, TypeError, "plain number"),
        (lambda x: 0, [[]], lambda x: x, ValueError, "at least one"),
        (lambda x: x, [Value(1)], lambda x: 1, TypeError, "not Value"),
        (Value(1), [1], lambda x: 1, TypeError, "f is a function"),
        (loss, WEIGHTS, None, TypeError, "gradient=g"),
    ],
)
def test_bad_arguments(f, inputs, g, error, message):
    with pytest.raises(error, match=re.escape(message)):
        gradcheck(f, inputs, gradient=g)


@pytest.mark.parametrize("large", [1e4, 1e7, 1e10 + 0.1])
@pytest.mark.parametrize("claim", [2.5, -2, 0])
def test_a_wrong_entry_beside_a_large_one_is_found_and_given_no_false_cause(large, claim):
    report = gradcheck(
        lambda w: large * w[0] + w[1] ** 2, [np.array([0.0, 1.0])], gradient=[large, claim]
    )
    assert [row.verdict for row in report.rows] == ["ok", "wrong"]
    assert report.rows[1].note == "the gradient is wrong in 1 of the 2 entries compared: w[1]"


@pytest.mark.parametrize("size", [1e-7, 1e-10])
def test_a_small_wrong_entry_is_not_drowned_by_its_group(size):
    scales, w = np.ones(3000), np.linspace(-0.01, 0.01, 3000)
    scales[1234] = size
    claim = scales * np.cos(w)
    claim[1234] *= 2
    report = gradcheck(lambda w: scales @ np.sin(w), [w], gradient=claim)
    assert [row.index for row in report.rows if row.verdict == "wrong"] == [(1234,)]


def test_a_small_entry_that_is_only_roughly_known_says_so():
    report = gradcheck(
        lambda a, b: math.sin(a) + 1e-13 * math.sin(b), [1, 1], gradient=[math.cos(1), 5.41e-14]
    )
    assert report.ok and [row.swamped for row in report.rows] == [False, True]
