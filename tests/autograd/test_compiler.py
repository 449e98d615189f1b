"""The compiler's back end, from a trace to running arrays, against the scalar engine."""

import math
import random

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

import autograd as ag
import nn
from autograd import DomainError, TraceError, Value
from autograd.compiler import group
from autograd.compiler.program import Program, strict
from autograd.compiler.trace import trace
from autograd.ops import TABLE
from tests.autograd.samples import cases
from tests.nn.models import OWN_MODELS


def rosenbrock(x):
    return sum(100 * (b - a**2) ** 2 + (1 - a) ** 2 for a, b in zip(x, x[1:]))  # noqa: RUF007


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


def test_flat_regions_and_saturation_raise_nothing():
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
