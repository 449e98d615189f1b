"""The compiler's back end, from a trace to running arrays, against the scalar engine."""

import math
import random
import re
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from threading import Barrier

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

import autograd as ag
import nn
from autograd import DomainError, TraceError, Value
from autograd.compiler import group
from autograd.compiler.buffers import Buffers
from autograd.compiler.program import Program, strict
from autograd.compiler.trace import trace
from autograd.ops import TABLE
from tests.autograd.samples import cases
from tests.nn.models import OWN_MODELS


def rosenbrock(x, add=sum):
    return add([100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in pairwise(x)])


def matrix(rows, columns, seed=0):
    numbers = np.random.default_rng(seed).normal(0, 0.5, (rows, columns))
    return [[Value(w) for w in row] for row in numbers.tolist()]


def flat(*matrices):
    return [w for rows in matrices for row in rows for w in row]


def tree(terms):
    half = len(terms) // 2
    return tree(terms[:half]) + tree(terms[half:]) if half else terms[0]


def eager(f, rows, parameters=()):
    """Values, gradients by row, and the parameters' gradient summed over the rows."""
    for parameter in parameters:
        parameter.grad = 0.0
    results, gradients = [], []
    for row in rows:
        xs = [Value(x) for x in row]
        result = f(xs)
        result.backward()
        results.append(result.data)
        gradients.append([x.grad for x in xs])
    return results, gradients, [parameter.grad for parameter in parameters]


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-11)


def program_of(f, n, parameters=(), **options):
    traced = trace(lambda x: [f(x)], {"x": n})
    return Program(traced, parameters, "p" if parameters else "x", **options)


def run(program, X):
    values, gradient = program.run([np.array(X)], program.numbers())
    return values[:, 0], gradient


def run_source(program, X):
    namespace = {}
    exec(program.source, namespace)
    with np.errstate(over="ignore"):
        values, gradient = namespace["program"](np.array(X, float).T, *program.numbers())
    return values[0], gradient[:, 0] if program.parameters else gradient.T


@pytest.fixture
def only_arrays(monkeypatch):
    """The scalar engine would hide a program that gives nan where it should not."""
    monkeypatch.setattr(Program, "_on_values", lambda *_: pytest.fail("it left the arrays"))


def assert_agrees(f, n, parameters, rows=3, X=None):
    """By x and by the parameters: run, as source, and as a batch whose buffers are reused."""
    X = np.random.default_rng(0).uniform(-1, 1, (rows, n)) if X is None else np.array(X)
    results, by_x, _ = eager(f, X, parameters)
    for fold, wrt in (False, ()), (False, parameters), (True, parameters):
        program = program_of(f, n, wrt, fold_biases=fold)
        expected = [parameter.grad for parameter in program.parameters] if wrt else by_x
        for runner in run, run_source:
            values, gradient = runner(program, X)
            close(values, results)
            close(gradient, expected)
    weights = np.full(len(parameters), 0.3)
    table = np.vstack([X[::-1], X])
    batches = [program.batch([x], program.numbers(weights), len(X), 0.5) for x in (X, table)]
    weights[:] = [parameter.data for parameter in program.parameters]
    for batch, chosen in [*zip(batches, [None, np.arange(len(X), len(table))])] * 2:
        with strict():
            close(batch.run(chosen), sum(results))
        close(2 * batch.gradient, expected)
        batch.gradient[:] = 7


def test_rosenbrock_matches_scipy_and_fits_minimize():
    fast, x = ag.compile(rosenbrock, 300), np.linspace(-2, 2, 300)
    value, gradient = fast(x)
    assert type(value) is float
    close(value, rosen(x))
    close(gradient, rosen_der(x))
    assert minimize(ag.compile(rosenbrock, 3), [-1, 1, 0], jac=True).x == pytest.approx(1, 1e-4)


@pytest.mark.parametrize("kind", OWN_MODELS)
@pytest.mark.parametrize("rows", [1, 4])
def test_own_modules_agree_with_the_engine(kind, rows, only_arrays):
    model = kind()
    assert_agrees(lambda x: nn.mse(model(x[:6]), x[6:]), 8, model.parameters(), rows)


@pytest.mark.parametrize("kind", OWN_MODELS)
def test_the_source_does_not_grow_with_the_width(kind):
    def lines(model):
        source = ag.compile(lambda x: nn.sse(model(x[:6]), x[6:]), 8, model.parameters()).source
        assert " @ " in source
        return len(source.splitlines())

    assert lines(kind(40)) <= lines(kind(20)) + 2


def random_network(seed):
    """Layers of random kinds over inputs, parameters and constants, freely shared and mixed."""
    rng = random.Random(seed)
    parameters = [Value(rng.uniform(-1, 1)) for _ in range(rng.choice([1, 4, 12]))]
    held = [Value(rng.uniform(-1, 1)) for _ in range(3)]

    def f(x):
        rng = random.Random(seed)
        pools = [x, parameters, held, [0.5, -1.0, 0.0, 2.0]]

        index = ag.step(rng.choice(x + parameters))

        def pick(count):
            pool = rng.choice([*pools, pools[-1], pools[0] + pools[1] + pools[3] + pools[-1]])
            start = rng.randrange(len(pool))
            regular = [pool[(start + i) % len(pool)] for i in range(count)]
            return rng.choice([regular, regular, rng.choices(pool, k=count), regular[:1] * count])

        for _ in range(rng.randint(1, 4)):
            m, k, n = rng.randint(1, 5), rng.randint(1, 6), rng.randint(1, 3)
            left, right = pick(m * k), pick(n * k)
            ws, xs = [left[i * k :][:k] for i in range(m)], [right[i * k :][:k] for i in range(n)]
            pairs = [(w, v) for w in ws for v in xs]
            pairs = rng.choice([pairs, pairs[::-1], pairs[::2]])
            combine = rng.choice(
                [
                    ag.dot,
                    lambda w, v, b: sum((p * q for p, q in zip(w, v)), b),
                    lambda w, v, b: ag.total([*w, *v]) * b,
                    lambda w, v, b: ag.logsumexp(w) - ag.mean([*v, b]),
                    lambda w, v, b: ag.softmax([*w, b])[0] + v[0] * v[0],
                    lambda w, v, b: ag.dot(w[: (k := rng.randint(1, len(w)))], v[:k]) + b * v[-1],
                    lambda w, v, b: tree([b, *[q * p for p, q in zip(w, v)]]),
                    lambda w, v, b: ag.maximum([*w, *v][: rng.randint(1, 9)]) - ag.minimum(*v, b),
                    lambda w, v, b: ag.take([*w, b], index) * ag.where(v[0] > 0.1, w[0], b),
                    lambda w, v, b: ag.log(ag.take(ag.softmax([*v, b]), index)),
                    lambda w, v, b: nn.cross_entropy(ag.softmax([*v, b]), index),
                    lambda w, v, b: nn.binary_cross_entropy(ag.sigmoid(b), ag.sigmoid(v[0])),
                    lambda w, v, b: ag.log(1 - ag.sigmoid(b)) - ag.log(ag.sigmoid(v[0] * w[0])),
                ]
            )
            activate = rng.choice(
                [ag.tanh, ag.sigmoid, ag.sin, ag.gelu, ag.softplus, ag.detach, ag.relu, lambda z: z]
            )
            layer = [activate(combine(w, v, b)) for (w, v), b in zip(pairs, pick(len(pairs)))]
            pools.append(layer)
        return ag.total([*pools[-1], *pick(2), rng.choice(x + parameters)])

    return f, parameters


def test_random_networks_agree_with_the_engine(only_arrays):
    for seed in range(300):
        f, parameters = random_network(seed)
        assert_agrees(f, 6, parameters, rows=[1, 2, 3, 30][seed % 4 if seed % 5 == 0 else seed % 3])


def test_buffers_keep_an_array_that_is_also_seen_through_a_view():
    layer = nn.Layer(3, 2, "tanh", seed=0)

    def f(x):
        h = [v.sin() * layer.neurons[0].b.cos() for v in x]
        early = h[1].detach()
        return ag.total(layer(h)) * early

    assert_agrees(f, 3, layer.parameters())


def test_an_mlp_reads_as_the_textbook_matrix_form():
    model = nn.MLP(3, [4, 2], activation="tanh", seed=0)
    source = ag.compile(lambda x: nn.sse(model(x[:3]), x[3:]), 5, model.parameters()).source
    for line in ("W2 @ h1 + b2", "dh1 = W2.T @ dy1", "dW2 = dy1 @ h1.T", "dh1 * (1 - h1 ** 2)"):
        assert line in source


def test_the_source_is_the_program():
    fast, namespace = ag.compile(lambda x: ag.dot([1, 2, 4], x[::-1]).sin(), 3), {}
    exec(fast.source, namespace)
    value, gradient = namespace["program"](np.array([[1.0], [2.0], [3.0]]))
    close(value, [[math.sin(11)]])
    close(gradient[:, 0], math.cos(11) * np.array([4, 2, 1]))


def test_labels_never_become_code():
    def f(x):
        return ((x[0] * 2).named("x\nraise 1").exp().named("np").sin().named("dx") * 3).named("権")

    close(ag.compile(f, 1)([0.5])[0], 3 * math.sin(math.e))


def test_custom_ops_and_grad_compile():
    hypot = ag.custom_op(
        "hypot",
        lambda a, b: ag.sqrt(ag.total([a * a, b * b])),
        lambda a, b: a / ag.sqrt(ag.dot([a, b], [a, b])),
        lambda a, b: b / hypot(a, b),
    )
    value, gradient = ag.compile(lambda x: hypot(*x), 2)([3, 4])
    close([value, *gradient], [5, 0.6, 0.8])
    value, gradient = ag.compile(lambda x: ag.grad(x[0] ** 3 + x[0].relu(), x)[0], 1)([2])
    close([value, *gradient], [13, 12])


def test_a_custom_op_that_needs_floats_is_named():
    erf = ag.custom_op("erf", math.erf, lambda x: 2 / math.pi**0.5 * math.exp(-x * x))
    with pytest.raises(TraceError, match="rules of erf"):
        ag.compile(lambda x: erf(x[0]), 1)


def test_results_that_ignore_the_inputs():
    for f, expected in ((lambda x: 3, [3, 0, 0]), (lambda x: x[1], [7, 0, 1])):
        values, gradients = ag.compile(f, 2)([[5, 7], [5, 7]])
        close(np.c_[values, gradients], [expected] * 2)


@pytest.mark.parametrize(
    ("f", "bad", "message"),
    [
        (lambda x: x[0].log(), -1, r"row 70: log\(x1 = -1\)"),
        (lambda x: x[0].sqrt() ** 2, 0, r"row 70: sqrt\(x1 = 0\) has no finite derivative"),
        (lambda x: x[0].exp().tanh(), 1000, r"row 70: exp\(x1 = 1000\)"),
        (lambda x: (1 / x[0]).step(), 0, r"row 70: div\(1, x1 = 0\)"),
        (lambda x: 0 * x[0].sqrt(), 0, "row 70: sqrt"),
        (lambda x: (-2) ** x[0].step(), 0, "row 0: pow"),
    ],
)
def test_a_domain_error_names_the_operation_and_the_first_row(f, bad, message):
    X = np.ones((100, 1))
    X[[70, 90]] = bad
    with pytest.raises(DomainError, match=message):
        ag.compile(f, 1)(X)


def test_flat_regions_and_saturation_raise_nothing(only_arrays):
    values, gradients = ag.compile(lambda x: (x[0].sqrt() - 1).relu(), 1)([[4], [0], [9]])
    close(np.c_[values, gradients], [[1, 0.25], [0, 0], [2, 1 / 6]])
    values, gradients = ag.compile(lambda x: x[0].sigmoid(), 1)([[-1000], [0], [1000]])
    close(np.c_[values, gradients], [[0, 0], [0.5, 0.25], [1, 0]])
    fast = ag.compile(lambda x: nn.cross_entropy(ag.softmax(x), 1), 2)
    values, gradients = fast([[1000, -1000], [1e17, 1e17]])
    close(np.c_[values, gradients], [[2000, 1, -1], [math.log(2), 0.5, -0.5]])


def test_results_are_not_overwritten_by_a_later_call():
    fast, x = ag.compile(lambda x: x[0] * x[1], 2), np.array([2.0, 3.0])
    gradient = fast(x)[1]
    fast([5, 7])
    assert (gradient.tolist(), x.tolist()) == ([3, 2], [2, 3])


def test_long_chains_compile_up_to_the_limit(monkeypatch):
    def chain(x):
        terms = [x[0]]
        for _ in range(1500):
            terms.append(terms[-1].sin())
        return ag.total(terms)

    results, gradients, _ = eager(chain, [[1.0]])
    value, gradient = ag.compile(chain, 1)([1.0])
    close([value, *gradient], [*results, *gradients[0]])
    monkeypatch.setattr(group, "MAX_KINDS", 1000)
    with pytest.raises(TraceError, match="1,000 array operations"):
        ag.compile(chain, 1)


@pytest.mark.parametrize(
    ("name", "point"), cases("smooth") + [(name, kink[0]) for name, kink in cases("kinks")]
)
def test_every_operation_compiles(name, point):
    def f(x):
        return TABLE[name](*x)

    results, gradients, _ = eager(f, [point])
    value, gradient = ag.compile(f, len(point))(point)
    np.testing.assert_allclose([value, *gradient], [*results, *gradients[0]], 1e-12, 1e-300)


@pytest.mark.parametrize(("name", "point"), cases("no_value") + cases("no_slope"))
def test_every_operation_fails_alike_when_compiled(name, point):
    with pytest.raises(DomainError, match=name):
        ag.compile(lambda x: TABLE[name](*x), len(point))(point)


# Grouping by what is computed


LAYERS = [
    lambda W, b, x: [sum(w * v for w, v in zip(row, x)) + c for row, c in zip(W, b)],
    lambda W, b, x: [sum((v * w for w, v in zip(row, x)), c) for row, c in zip(W, b)],
    lambda W, b, x: [tree([c, *[w * v for w, v in zip(row, x)]]) for row, c in zip(W, b)],
    lambda W, b, x: [ag.total([w * v for w, v in zip(row, x)]) + c for row, c in zip(W, b)],
    lambda W, b, x: np.array(W) @ np.array(x) + np.array(b),
    lambda W, b, x: (np.array(W) * np.array(x)).sum(1) + b,
    lambda W, b, x: np.array(b) + np.dot(x, np.array(W).T),
]


@pytest.mark.parametrize("spelling", LAYERS)
def test_every_spelling_of_a_layer_gives_one_program(spelling):
    W, V, (b, c) = matrix(4, 3), matrix(4, 4, 1), matrix(2, 4, 2)

    def source(layer):
        def f(x):
            return ag.total([z**2 for z in layer(V, c, [z.tanh() for z in layer(W, b, x)])])

        return program_of(f, 3, flat(W, V, [b, c])).source

    assert source(spelling) == source(lambda W, b, x: [*map(ag.dot, W, [x] * 4, b)])


@pytest.mark.parametrize("add", [tree, ag.total, lambda terms: np.array(terms).sum()])
def test_a_sum_is_one_sum_however_it_is_bracketed(add):
    assert program_of(lambda x: rosenbrock(x, add), 50).source == program_of(rosenbrock, 50).source


def attention(Q, K, V, out):
    """Two causal blocks. The first position is a special case, so its history differs."""

    def times(W, x):
        return [sum(w * v for w, v in zip(row, x)) for row in W]

    def f(x):
        xs = [x[i : i + 4] for i in range(0, len(x), 4)]
        for _ in range(2):
            keys, values, heard = [times(K, x) for x in xs], [times(V, x) for x in xs], []
            for seen, x in enumerate(xs[1:], 2):
                query = times(Q, x)
                shares = ag.softmax([ag.dot(query, key) for key in keys[:seen]])
                heard.append([ag.dot(shares, column) for column in zip(*values[:seen])])
            xs = [[z.tanh() for z in times(out, h)] for h in [values[0], *heard]]
        return ag.mean([v**2 for x in xs for v in x])

    return f


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_positions_share_their_products_after_attention(rows, only_arrays):
    weights = [matrix(4, 4, seed) for seed in range(4)]
    f, parameters = attention(*weights), flat(*weights)
    assert_agrees(f, 20, parameters, rows)
    short, long = (program_of(f, 4 * length, parameters).source for length in (5, 12))
    assert len(re.findall("@|einsum", long)) == len(re.findall("@|einsum", short)) <= 36


def test_a_recurrence_reads_out_all_its_steps_at_once(only_arrays):
    table, W, V = matrix(5, 3), matrix(4, 7, 1), matrix(5, 4, 2)

    def f(tokens):
        h, losses = [0.0] * 4, []
        for token, target in pairwise(tokens):
            h = [ag.dot(row, [*ag.take(table, token), *h]).tanh() for row in W]
            losses.append(nn.cross_entropy(ag.softmax([ag.dot(row, h) for row in V]), target))
        return ag.mean(losses)

    assert_agrees(f, 7, flat(table, W, V), X=np.random.default_rng(0).integers(5, size=(4, 7)))
    assert program_of(f, 7, flat(table, W, V)).source.count("np.exp") == 1


def test_a_product_of_another_kind_does_not_break_up_a_layer():
    W = matrix(30, 30)

    def f(x):
        gated = [sum(w * v for w, v in zip(row, x)) + u.sin() * u.cos() for row, u in zip(W, x)]
        return ag.total([z.tanh() for z in gated])

    assert_agrees(f, 30, flat(W))
    assert program_of(f, 30, flat(W)).width < 30 * 30


def test_sums_and_maxima_of_very_different_lengths(only_arrays):
    (w,) = matrix(1, 40)

    def f(x):
        h = [a * b.sin() for a, b in zip(w, x)]
        lists = [h, *[h[i : i + 2] for i in range(30)], h[:1] * 3]
        return ag.total([ag.total(xs).sin() + ag.minimum(xs).cos() for xs in lists])

    assert_agrees(f, 40, w)


# Sums that are recorded as one node


def test_a_cumulative_sum_of_products_stays_linear():
    (w,) = matrix(1, 200)

    def f(x):
        sums = list(accumulate((a * b for a, b in zip(w, x)), initial=0))
        branch = sums[5] + w[0] * x[7]
        return ag.total([s.sin() for s in sums[1:]]) * branch

    assert_agrees(f, 200, w)
    assert sum(len(node.operands) for node in trace(lambda x: [f(x)], {"x": 200}).nodes) < 2000


@pytest.mark.parametrize("swallowed", [False, True])
def test_grad_sees_every_product_and_partial_sum(swallowed):
    (w,) = matrix(1, 3)

    def f(x):
        product = w[1] * x[1]
        part = w[0] * x[0] + product
        whole = (part + w[2] * x[2]).sin()
        try:
            return ag.total(ag.grad(whole, [product, part]))
        except BaseException:
            if not swallowed:
                raise
            return whole

    assert_agrees(f, 3, w)


def test_an_overflow_in_a_sum_of_products_names_what_was_written():
    w = Value(1e200, "w")
    with pytest.raises(DomainError, match=r"mul\(w = 1e\+200, x2 = 1e\+200\)"):
        run(program_of(lambda x: sum(w * v for v in x), 2), [[1, 1e200]])


# Choices


@pytest.mark.parametrize("length", [2, 4, 9])
def test_ties_split_evenly(length, only_arrays):
    w = Value(2.0)
    X = np.random.default_rng(0).integers(3, size=(30, length))
    assert_agrees(lambda x: w * ag.maximum(x) + ag.minimum([*x, w]) ** 2, length, [w], X=X)


def test_take_from_weights_inputs_and_constants(only_arrays):
    table, which = matrix(3, 2), Value(1.0)

    def f(x):
        row = ag.take(table, x[0])
        chosen = ag.take([x[2].sin(), row[0], 5.0], x[1]) * ag.take(x[2:], which)
        return chosen * row[1] + ag.take([1, 2, 4], x[0]) * ag.take(table, which)[0]

    X = [[i, j, 0.3 * i, 1.0 - j] for i in range(3) for j in range(3)]
    assert_agrees(f, 4, flat(table), X=X)


@pytest.mark.parametrize("bad", [-1, 3, 0.5, 1e300, -1e-9])
def test_a_bad_index_is_an_error_even_where_its_entry_is_multiplied_by_0(bad):
    (table,) = matrix(1, 3)
    program = program_of(lambda x: 0 * ag.take(table, x[0]), 1, table)
    X = np.ones((50, 1))
    X[[17, 30]] = bad
    with pytest.raises(IndexError, match="row 17: take needs a whole number from 0 to 2"):
        run(program, X)
    for size, rows in (50, None), (20, np.arange(20)):
        with strict(), pytest.raises(IndexError, match="row 17"):
            program.batch([X], program.numbers(), size, 1.0).run(rows)


def test_a_failed_check_raises_what_the_loss_would():
    program = program_of(lambda x: nn.cross_entropy(x[:2], x[2:], logits=True), 4)
    with pytest.raises(ValueError, match=r"targets must sum to 1, not 0\.7"):
        run(program, [[1, 2, 0, 1], [1, 2, 0.2, 0.5]])
    with pytest.raises(ValueError, match="p must be from 0 to 1, not -3"):  # before log(-3)
        run(program_of(lambda x: nn.binary_cross_entropy(x[0], 1), 1), [[-3]])


# The edges of floating point


def test_rows_behind_a_flat_region_stay_on_arrays(only_arrays):
    W = matrix(3, 2)
    X = np.random.default_rng(0).uniform(5, 9, (40, 2)) * (np.arange(40) % 2)[:, None]

    def f(x):
        roots = [v.sqrt() for v in x]
        dead = ag.total([(ag.dot([w * w for w in row], roots) - 0.01).relu() for row in W])
        return dead + ag.where(x[0] > 0, roots[0], 1) + ag.maximum([*roots, 0.1, 0.2, 0.3])

    results, by_x, _ = eager(f, X)
    values, gradients = run(program_of(f, 2), X)
    close(values, results)
    close(gradients, by_x)


def test_a_gradient_that_is_0_by_chance_hides_no_infinite_slope():
    with pytest.raises(DomainError, match="row 1: sqrt"):
        run(program_of(lambda x: (x[0].sqrt() * x[1] + 1).relu(), 2), [[1, 1], [0, 0]])


def test_saturated_slopes_keep_their_digits(only_arrays):
    slopes = run(program_of(lambda x: x[0].sigmoid() + x[1].tanh(), 2), [[39, 18.5]])[1]
    np.testing.assert_allclose(slopes[0], [math.exp(-39), 4 * math.exp(-37)], 1e-12)


SATURATED = [
    (lambda x: nn.cross_entropy(ag.softmax(x[:2]), x[2]), [800, -800, 1]),
    (lambda x: nn.cross_entropy(ag.softmax(x[:2]), [x[2], 1 - x[2]]), [800, -800, 0.25]),
    (lambda x: nn.cross_entropy(x[:2], x[2], logits=True), [1e175, 1e175, 1]),
    (lambda x: nn.cross_entropy(x[:2], 0, logits=True), [1e17, 1e17, 0]),
    (lambda x: ag.softmax(x[:2])[0], [1e175, 1e175, 0]),
    (lambda x: ag.softmax([2.5, *x])[0], [1, 2, 3]),
    (lambda x: nn.binary_cross_entropy(x[0].sigmoid(), x[2]), [-800, 0, 0.5]),
    (lambda x: nn.binary_cross_entropy(x[0].sigmoid(), x[2]), [800, 0, 0.5]),
    (lambda x: nn.binary_cross_entropy(x[0].sigmoid(), 0), [30, 0, 0]),
]


@pytest.mark.parametrize("on_arrays", [True, False])
@pytest.mark.parametrize(("f", "point"), SATURATED)
def test_saturated_probabilities_are_as_in_the_engine(f, point, on_arrays, monkeypatch):
    monkeypatch.setattr(Program, "_on_values" if on_arrays else "_try", lambda *_: False)
    results, by_x, _ = eager(f, [point])
    values, gradients = run(program_of(f, 3), [point])
    close(values, results)
    close(gradients, by_x)


@pytest.mark.parametrize(
    "p", [lambda z: ag.softmax([z, 0])[1], lambda z: (-z).sigmoid(), lambda z: 1 - z.sigmoid()]
)
def test_a_logarithm_of_ones_own_fails_where_the_engines_does(p):
    with pytest.raises(DomainError, match=r"row 1: log\(0\)"):
        run(program_of(lambda x: -ag.log(p(x[0])), 1), [[1], [900]])


def test_a_gradient_that_overflows_only_in_the_sum_over_rows():
    w = Value(1e-300)
    with pytest.raises(DomainError, match="summed over the rows"):
        run(program_of(lambda x: w * x[0], 1, [w]), [[1e308]] * 2)


# Running


def test_memory_does_not_grow_with_the_rows():
    model = nn.MLP(2, [100, 1], "tanh", seed=0)
    program, X = program_of(model, 2, model.parameters()), np.ones((50_000, 2))
    tracemalloc.start()
    try:
        run(program, X)
        for rows in range(1000, 1100):
            run(program, X[:rows])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30e6  # one hidden layer for all the rows would take 40 MB


def test_threads_that_run_one_program_at_once_have_their_own_buffers(monkeypatch):
    program, points = program_of(rosenbrock, 30), np.random.default_rng(0).normal(size=(6, 1, 30))
    run(program, points[0])
    filled, alone = Barrier(2, timeout=30), Buffers.run
    monkeypatch.setattr(Buffers, "run", lambda buffers: filled.wait() >= 0 and alone(buffers))
    with ThreadPoolExecutor(2) as pool:
        gradients = [gradient[0] for _, gradient in pool.map(lambda X: run(program, X), points)]
    close(gradients, [rosen_der(X[0]) for X in points])


def test_programs_made_alike_share_one_order():
    W, places, unused = matrix(3, 3), matrix(6, 3, 1), Value(1.0)
    parameters = [unused, *flat(places, W)]

    def f(x):
        shifted = [[v + p for p in place] for v, place in zip(x, places)]
        return ag.total([ag.dot(row, h).tanh() for h in shifted for row in W])

    first = program_of(f, 2, parameters)
    second = program_of(f, 6, parameters, like=first)
    assert second.parameters == first.parameters != parameters
    assert set(first.parameters) == set(parameters)
    X = np.random.default_rng(0).normal(size=(3, 6))
    close(run(second, X)[1], eager(f, X, first.parameters)[2])


def test_the_forward_pass_alone_raises_no_error_of_the_backward_pass():
    program = program_of(lambda x: x[0].sqrt(), 1)
    assert program.run([np.array([[0], [4]])], [], gradient=False)[0].tolist() == [[0], [2]]


@pytest.mark.parametrize("limit", [1, 1 << 23])
def test_a_batch_reads_any_type_of_table_and_its_fresh_inputs(limit, monkeypatch):
    monkeypatch.setattr("autograd.compiler.program._FLOATS_IN_A_BATCH", limit)
    w, mask = Value(3.0), np.zeros((2, 1))
    traced = trace(lambda x, r: [(w * x[0] - x[1]) * r[0]], {"x": 2, "r": 1})
    program = Program(traced, [w], "p")
    X = np.array([[True, False], [False, True], [True, True]])
    batch = program.batch([X], program.numbers(), 2, 0.5, [mask])
    mask[:] = [[10], [100]]
    with strict():
        assert batch.run(np.array([2, 1])) == 20 - 100
    assert batch.gradient.tolist() == [5]


def test_a_batch_raises_for_an_overflow_that_a_later_step_would_hide():
    w = Value(1.0)
    for f in lambda x: (w * x[0]).exp().step() + w, lambda x: x[0].exp().step() + w:
        program = program_of(f, 1, [w])
        with strict(), pytest.raises(DomainError, match="row 1: exp"):
            program.batch([np.array([[0.0], [1000.0]])], program.numbers(), 2, 1.0).run(None)


def test_a_probability_computed_outside_is_only_a_number():
    p = Value(0.3).sigmoid()
    for parameters in (), [p]:
        values, gradient = run(
            program_of(lambda x: -x[0] * nn.binary_cross_entropy(p, 1), 1, parameters), [[2]]
        )
        close(values, 2 * math.log(p.data))
    close(gradient, 2 / p.data)


def test_the_rules_of_a_custom_op_may_choose_and_normalise():
    def value(i, a, b):
        return ag.take([a, b], i) - ag.logsumexp([a, b])

    def slope(k):
        return lambda i, a, b: ag.take([1 - k, k], i) - ag.softmax([a, b])[k]

    log_share, w = ag.custom_op("log_share", value, lambda i, a, b: 0, slope(0), slope(1)), Value(2)
    assert_agrees(lambda x: log_share(x[0], x[1], w), 2, [w], X=[[0, 1], [1, 900]])
    with pytest.raises(DomainError, match="row 1"):
        run(program_of(lambda x: log_share(x[0], x[1], w), 2), [[0, 1], [2, 1]])


def test_a_batch_notices_an_overflow_that_numpy_does_not_flag():
    w = Value(1e200)
    program = program_of(lambda x: w * x[0], 1, [w])
    with np.errstate(all="ignore"), pytest.raises(DomainError, match="row 0: mul"):
        program.batch([np.array([[1e200]])], program.numbers(), 1, 1.0).run(None)


def test_a_gradient_that_two_arrays_receive_is_not_added_to_in_place():
    (w,) = matrix(1, 6)

    def f(x):
        early = [(a * v).sin() for a, v in zip(w, x)]
        late = [v.tanh() for v in x]
        return ag.total([(a - (b - c)).exp() for (a, b), c in zip(pairwise(late), early)])

    assert_agrees(f, 6, w)


@pytest.mark.parametrize(
    "f",
    [
        lambda x: nn.binary_cross_entropy(0.99 - x[0].sigmoid(), 1),
        lambda x: nn.binary_cross_entropy(
            ag.take([ag.softmax(x)[0], ag.softmax(x[1:])[0]], x[0].step()), 1
        ),
        lambda x: ag.logsumexp(x[:2]) - x[2],
        lambda x: nn.binary_cross_entropy(ag.ops.share(x[2] - 2, ag.logsumexp(x[:2])), 1),
    ],
)
def test_what_only_looks_like_a_stable_form(f, only_arrays):
    w = Value(0.5)
    assert_agrees(lambda x: w * f(x), 3, [w], X=[[-0.5, 0.2, 0.9], [0.3, -0.8, 0.9]])


def test_constant_factors_are_not_merged_out_of_range(only_arrays):
    gradient = run(program_of(lambda x: x[0] * 1e-200 * 1e-200 * x[1], 2), [[1, 1e300]])[1]
    assert gradient[0, 0] == pytest.approx(1e-100, abs=0, rel=1e-12)
