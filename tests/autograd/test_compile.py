"""`compile` as users call it: what may be traced, what is noticed afterwards, and `@compile`."""

import array
import copy
import gc
import itertools
import math
import pickle
import random
import sys
import threading
import time
from collections import deque, namedtuple
from dataclasses import dataclass
from functools import partial
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from autograd import DomainError, TraceError, Value, take, where
from autograd.compiler import decorated, tracking
from autograd.passes.symbols import drawn

W = Value(2.0)
TABLE = [[Value(1.0), Value(2.0)], [Value(3.0), Value(4.0)], [Value(5.0), Value(6.0)]]


@pytest.mark.parametrize(
    ("f", "advice"),
    [
        (lambda x: x[0] if x[0] > 0 else -x[0], r"where\(x > 0, a, b\)"),
        (lambda x: x[0] if x[0] else 1, "where"),
        (lambda x: 1 if x[0] == 0 else x[0], "where"),
        (lambda x: where(0 < x[0] < 1, x[0], 0), "&"),
        (lambda x: max(x), r"maximum\(xs\)"),
        (lambda x: x[0] - max(v.data for v in x), r"maximum\(xs\)"),
        (lambda x: x[0] * W.data, "detach"),
        (lambda x: x[0] * copy.deepcopy([W])[0], "no number to copy"),
        (lambda x: x[0] if W > 0 else x[1], "where"),
        (lambda x: setattr(W, "data", 5), "assign"),
        (lambda x: TABLE[x[0]][0], r"take\(W, token\)"),
        (lambda x: np.array(TABLE)[x[0]][0], r"take\(W, token\)"),
        (lambda x: math.exp(x[0]), r"v\.exp\(\)"),
        (lambda x: x[0].backward(), "grad"),
        (lambda x: take([[W, W], [W]], x[0])[0], "one length"),
    ],
)
def test_a_decision_is_never_frozen(f, advice):
    with pytest.raises(TraceError, match=advice):
        ag.compile(f, 2)
    assert W.data == 2


@pytest.mark.parametrize("subject", [lambda x: x[0], lambda x: W])
def test_a_swallowed_refusal_still_spoils_the_trace(subject):
    def guarded(x):
        try:
            if subject(x) <= 0:
                raise ValueError
            return x[0].log()
        except ValueError:
            return 1e9

    with pytest.raises(TraceError, match="no number"):
        ag.compile(guarded, 1)


def test_a_method_may_be_called_through_the_class():
    assert ag.compile(lambda x: ag.total(map(Value.relu, x)), 2)([-1, 3])[0] == 3


def test_a_comparison_of_a_weight_is_made_at_each_call():
    w = Value(1.0)
    fast = ag.compile(lambda x: where((w > 0) & (x[0] != 5), x[0], -x[0]), 1)
    assert (fast([3])[0], fast([5])[0]) == (3, -5)
    w.data = -1
    assert fast([3])[0] == -3


def test_compiled_targets_are_refused_as_the_engine_refuses_them():
    def loss(x):
        return nn.cross_entropy(x[:2], x[2:], logits=True)

    for row in ([1, 2, 5, 5], [1, 2, 0.5, 0.25]):
        with pytest.raises(ValueError) as eager:
            loss([Value(x) for x in row])
        with pytest.raises(ValueError) as compiled:
            ag.compile(loss, 4)(row)
        assert str(eager.value) == str(compiled.value)


GENERATOR, LEGACY, OWN = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)
DRAWS = [random.random, np.random.rand, GENERATOR.random, LEGACY.rand, OWN.random]
DRAWS += [lambda: random.gauss(5, 1), lambda: np.random.uniform(), random.SystemRandom().random]


@pytest.mark.parametrize("draw", DRAWS)
def test_a_draw_is_refused_even_if_it_seldom_matters(draw):
    gc.freeze()
    try:
        with pytest.raises(TraceError, match="draws random"):
            ag.compile(lambda x: x[0] * (draw() > 1e-12), 1)
    finally:
        gc.unfreeze()


def test_a_librarys_draw_from_the_shared_generator(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 1)
    hidden = partial(eval, "__import__('random').random()")
    with pytest.raises(TraceError, match="draws random"):
        ag.compile(lambda x: x[0] * (hidden() > 1e-12), 1)


def test_declared_draws_are_fresh_at_every_call():
    counted = partial(next, itertools.count(1))

    def f(x):
        return x[0] * drawn(1, lambda count: [counted()])[0]

    assert ag.compile(f, 1)([[10], [10]])[0].tolist() == [10, 20]
    fast = ag.compile(f)
    assert [fast([10]).data, fast([10]).data] == [30, 40]


def test_a_draw_from_torch():
    torch = pytest.importorskip("torch")
    with pytest.raises(TraceError, match="draws random"):
        ag.compile(lambda x: x[0] * (torch.rand(1).item() > 1e-12), 1)


@pytest.mark.parametrize(
    "source",
    [lambda: np.random.default_rng().random(), time.perf_counter, partial(next, itertools.count())],
)
def test_what_cannot_be_watched_is_caught_by_tracing_again(source, monkeypatch):
    monkeypatch.setattr(tracking, "_REPEATING", 60)
    with pytest.raises(TraceError, match="different at each call"):
        ag.compile(lambda x: x[0] * source(), 1)


def test_a_later_change_that_cannot_be_watched_is_caught_too(tmp_path, monkeypatch):
    monkeypatch.setattr(tracking, "_PATIENCE", 0)
    (file := tmp_path / "scale").write_text("2")
    fast = ag.compile(lambda x: x[0] * float(file.read_text()), 1)
    assert fast([1])[0] == fast([1])[0] == 2
    file.write_text("3")
    with pytest.raises(TraceError, match="different at each call"):
        fast([1])


def test_another_threads_draws_do_not_count():
    ready, go = threading.Event(), threading.Event()

    def elsewhere():
        ready.set()
        go.wait()
        random.random()
        np.random.rand()

    other = threading.Thread(target=elsewhere)
    other.start(), ready.wait()
    wait = partial(lambda: go.set() or time.sleep(0.02))
    assert ag.compile(lambda x: wait() or x[0], 1)([2])[0] == 2
    other.join()


def test_checking_leaves_a_loops_own_draws_alone(monkeypatch):
    monkeypatch.setattr(tracking, "_PATIENCE", 0)
    fast = ag.compile(lambda x: x[0] * 2 if x is not random else random.random(), 1)
    random.seed(0)
    found = [fast([random.random()])[0] / 2 for _ in range(5)]
    random.seed(0)
    assert found == [random.random() for _ in range(5)]


SCALE = 1.0


@dataclass(slots=True)
class Slotted:
    scale: float = 1.0


class Holder:
    shared = 1.0

    def __init__(self):
        self.own = 1.0

    @property
    def both(self):
        return self.own * self.shared


def helper():
    return SCALE


def settings():
    """Ways to keep a number, each as a reader and a writer."""
    scale, listed, keyed, cells = 1.0, [[1.0]], {"scale": 1.0}, np.ones(2)
    spaced, slotted, holder, series = SimpleNamespace(k=1.0), Slotted(), Holder(), pd.Series([1.0])
    hiding, kind = Holder(), type("Kind", (), {"k": 1.0})
    packed, script = array.array("d", [1.0]), {"k": 1.0}

    def rebind(number):
        nonlocal scale
        scale = number

    yield lambda: scale, rebind
    yield helper, partial(globals().__setitem__, "SCALE")
    yield lambda: listed[0][0], partial(listed[0].__setitem__, 0)
    yield lambda: keyed["scale"], partial(keyed.__setitem__, "scale")
    yield lambda: cells[1], partial(cells.__setitem__, 1)
    yield lambda: packed[0], partial(packed.__setitem__, 0)
    yield eval("lambda: globals()['k']", script), partial(script.__setitem__, "k")
    yield lambda: series.iloc[0], partial(series.iloc.__setitem__, 0)
    yield lambda: spaced.k, partial(setattr, spaced, "k")
    yield lambda: getattr(spaced, "".join("k")), partial(setattr, spaced, "k")
    yield lambda: slotted.scale, partial(setattr, slotted, "scale")
    yield lambda: holder.both, partial(setattr, holder, "own")
    yield lambda: hiding.both, partial(setattr, hiding, "shared")
    yield lambda: kind().k, partial(setattr, kind, "k")


@pytest.mark.parametrize(("read", "write"), list(settings()))
def test_a_plain_number_that_has_changed_is_noticed(read, write, monkeypatch):
    monkeypatch.setattr(tracking, "_PATIENCE", math.inf)
    fast, direct = ag.compile(lambda x: read() * x[0], 1), ag.compile(lambda x: read() * x * W)
    for number in (1.0, 10.0, -3.0, 1.0):
        write(number)
        assert fast([2])[0] == 2 * number and direct(2).data == 4 * number


def test_a_module_that_the_function_imports_is_watched(monkeypatch):
    monkeypatch.setitem(sys.modules, "config", module := ModuleType("config"))

    @ag.compile
    def f(x):
        from config import scale

        return scale * x * W

    for number in (1, 5):
        module.scale = number
        assert f(1).data == 2 * number


def test_a_custom_operations_rules_are_watched_too():
    gain = 2
    scaled = ag.custom_op("scaled", lambda x: gain * x, lambda x: gain)
    fast = ag.compile(lambda x: scaled(x[0]), 1)
    gain = 5
    assert fast([3]) == (15, [5])
    noisy = ag.custom_op("noisy", lambda x: x, lambda x: random.random())
    with pytest.raises(TraceError, match="draws random"):
        ag.compile(lambda x: noisy(x[0]), 1)


def test_a_value_that_is_replaced_is_noticed():
    weights = [Value(0.0)]
    fast = ag.compile(lambda x: weights[0] * x)
    fast(3).backward()
    old, weights[0] = weights[0], Value(0.0)
    fast(5).backward()
    assert (old.grad, weights[0].grad) == (3, 5)


def test_a_failed_trace_is_tried_again():
    divisor = [2.0]
    fast = ag.compile(lambda x: x[0] * (1 / divisor[0]), 1)
    divisor[0] = 0.0
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            fast([1])


def test_closed_over_values_are_read_afresh():
    w = Value(2.0)
    fast = ag.compile(lambda x: ag.softmax([w * w, Value(0)])[0] * x[0], 1)
    w.data = 0.0
    assert fast([4])[0] == 2 and w.grad == 0


def test_a_count_of_calls_may_be_kept_but_not_used():
    calls = 0

    def counted(x, used):
        nonlocal calls
        calls += 1
        return 2 * x[0] if used and calls > 100 else x[0]

    assert ag.compile(partial(counted, used=False), 1)([3])[0] == 3 and calls == 1
    with pytest.raises(TraceError):
        ag.compile(partial(counted, used=True), 1)
    assert calls == 1


def test_no_symbol_is_left_behind():
    recent, cells, holder = deque([1.0], 2), np.zeros(1, object), Holder()

    def f(x):
        recent.append(x[0])
        cells[0] = holder.last = x[0]
        return x[0] * 2

    assert ag.compile(f, 1)([3])[0] == 6
    assert (list(recent), cells.tolist(), vars(holder)) == ([1.0], [0], {"own": 1.0})


@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([1, 2, 3], r"shape \(2,\) or \(rows, 2\), not \(3,\)"),
        ([[1], [2]], r"not \(2, 1\)"),
        ([[1, 2], [3, math.nan]], "missing value at row 1, column 1"),
        ([[1, "2"]], "text '2'"),
        ([], "no rows"),
    ],
)
def test_bad_points_are_refused(x, message):
    with pytest.raises(ValueError, match=message):
        ag.compile(lambda x: x[0] * x[1], 2)(x)


def bigram():
    rng = random.Random(0)
    table = [[Value(rng.gauss(0, 1)) for _ in range(3)] for _ in range(3)]

    def loss(tokens, scale=1.0):
        pairs = itertools.pairwise(tokens)
        return scale * ag.mean([nn.cross_entropy(ag.softmax(take(table, a)), b) for a, b in pairs])

    return loss, [w for row in table for w in row]


def gradients(result, weights):
    for w in weights:
        w.grad = 0.0
    result.backward()
    return [result.data, *[w.grad for w in weights]]


def test_a_hand_written_loop_reaches_the_same_weights():
    reached = []
    for prepare in (lambda f: f, ag.compile):
        (loss, weights), rng = bigram(), random.Random(1)
        loss, optimizer = prepare(loss), nn.Adam(weights, 0.1)
        for _ in range(60):
            optimizer.zero_grad()
            loss(rng.choices(range(3), k=rng.randint(2, 5))).backward()
            optimizer.step()
        reached.append([w.data for w in weights])
    assert reached[0] == pytest.approx(reached[1], rel=1e-7)


def test_one_program_for_each_shape():
    traced = []

    @ag.compile
    def f(xs, flip=False):
        """Its own words."""
        traced.append(len(xs))
        return (-W if flip else W) * ag.total(xs)

    calls = [[1, 2], [3, 4], [1, 2, 3], [5, 6], [True, False]]
    assert [f(xs).data for xs in calls] == [6, 14, 12, 22, 2] and traced == [2, 3]
    assert f([1, 2], flip=True).data == -6
    assert (f.__name__, f.__doc__) == ("f", "Its own words.") and "def program" in f.source


def test_the_oldest_program_makes_way(monkeypatch):
    monkeypatch.setattr(decorated, "_MOST_SHAPES", 2)
    traced = []
    fast = ag.compile(lambda xs: traced.append(len(xs)) or W * ag.total(xs))
    for size in (1, 2, 3, 3, 1):
        assert fast([1] * size).data == 2 * size
    assert traced == [1, 2, 3, 1]


def test_arguments_keep_their_nesting():
    Pair = namedtuple("Pair", "x y")

    def f(matrix, pair, named, mode, *, scale):
        rows = matrix @ np.array([W, W * W]) if mode == "product" else matrix[0]
        return scale * (ag.total(rows) + pair.x * named["k"][1] - pair.y)

    for mode in ("product", "row"):
        arguments = np.array([[1, 2], [3, 4]]), Pair(W.data, 5), {"k": (0, 7)}, mode
        expected = f(*arguments, scale=0.5) * Value(1)
        assert ag.compile(f)(*arguments, scale=0.5).data == expected.data


def test_a_method_and_a_function_of_no_arguments():
    class Line(nn.Module):
        def __init__(self, slope):
            self.slope, self.power = Value(slope), 2

        @ag.compile
        def loss(self):
            return self.slope**self.power

    a, b = Line(3), Line(5)
    b.power = 3
    assert gradients(a.loss(), [a.slope]) == [9, 6] and gradients(b.loss(), [b.slope]) == [125, 75]


@ag.compile
def doubled(x):
    return W * x


class Scaled(nn.Module):
    def __init__(self):
        self.w, self.loss, self.other = Value(1.0), ag.compile(self.as_written), doubled

    def as_written(self, x):
        return self.w * x * Value(2.0)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_model_may_hold_a_compiled_function(copied):
    model = Scaled()
    assert model.loss(3).data == model.other(3).data == 6 and model.parameters() == [model.w]
    twin = copied(model)
    twin.w.data = 5
    assert (twin.loss(3).data, model.loss(3).data, twin.other) == (30, 6, doubled)


def test_its_result_is_a_value_like_any_other():
    loss, weights = bigram()
    fast, rows = ag.compile(loss), ([0, 1, 2], [2, 2])
    expected = gradients((loss(rows[0]) + loss(rows[1])) / 2 + weights[0] ** 2, weights)
    whole = (fast(rows[0]) + fast(rows[1])) / 2 + weights[0] ** 2
    assert gradients(whole, weights) == pytest.approx(expected)
    assert ag.gradcheck(whole).ok and ag.Walk(whole).table() and copy.deepcopy(whole).data
    result = fast(rows[0])
    once = gradients(result, weights)
    weights[1].data += 1  # the gradient belongs to the recorded numbers
    result.backward()
    assert [w.grad for w in weights] == [2 * g for g in once[1:]] and result.grad == 1
    for refused in (lambda: ag.grad(fast(rows[0]), weights), lambda: pickle.dumps(result)):
        with pytest.raises(TypeError, match="__wrapped__"):
            refused()


def test_gradient_passes_through_a_result_from_outside_and_through_arguments():
    w, x = Value(3.0), Value(5.0)
    square = w * w
    fast = ag.compile(lambda x: square * x + w)
    assert gradients(fast(5), [w]) == [48, 31]
    assert gradients(fast(x), [w, x]) == [48, 31, 9]
    assert ag.compile(lambda x: fast(x[0]), 1)([5])[1] == [9]


def test_errors_come_when_the_engine_would_raise_them():
    w = Value(0.0, "w")
    result = ag.compile(lambda x: w.sqrt() + x)(1)
    with pytest.raises(DomainError, match=r"sqrt\(w = 0\) has no finite derivative"):
        result.backward()
    assert (result.data, w.grad) == (1, 0)
    fast = ag.compile(lambda i: take(TABLE, i)[0])
    for index in (3, -1, 0.5):
        with pytest.raises(IndexError, match="from 0 to 2"):
            fast(index)


@pytest.mark.parametrize(
    ("f", "argument", "error", "words"),
    [
        (lambda x: W * x, math.nan, ValueError, "finite"),
        (lambda x: W * Value(x), 1, TraceError, r"not Value\(x\)"),
        (lambda x: [W * x], 1, TypeError, "one Value"),
        (lambda x: W * x[0], pd.Series([1.0]), TypeError, "Series"),
    ],
)
def test_bad_calls(f, argument, error, words):
    with pytest.raises(error, match=words):
        ag.compile(f)(argument)


@pytest.mark.parametrize(
    "f",
    [
        lambda a, b: where(a == b, W, -W),
        lambda a, b: W * (a + 1 != 2 * b),
        lambda a, b: where(W == a, W, b) * W,  # noqa: SIM300
        lambda a, b: W * ((a > 1) | (b == a)),
    ],
)
def test_arguments_are_compared_as_the_numbers_that_they_are(f):
    fast = ag.compile(f)
    for pair in itertools.product(range(4), repeat=2):
        assert gradients(fast(*pair), [W]) == gradients(f(*pair), [W])


@pytest.mark.parametrize(
    ("f", "words"),
    [
        (lambda xs: W * (xs[0] in {0, 3}), "dict or a set"),
        (lambda xs: W * {2: 5}.get(xs[0] - 1, 1), "dict or a set"),
        (lambda xs: W * len(set(xs)), "dict or a set"),
        (lambda xs: W * (xs[0] in xs[1:]), "where"),
        (lambda xs: W * (xs[0] & 1), "only 0 and 1, not 3"),
        (lambda xs: W * (xs[0] % 2), "pass it in"),
        (lambda xs: sum(W for _ in range(xs[0])), r"len\(\)"),
    ],
)
def test_what_only_a_plain_number_can_do_is_refused(f, words):
    with pytest.raises(ValueError, match=words):
        ag.compile(f)([3, 3])


def test_truths_that_are_passed_in_may_be_joined():
    fast = ag.compile(lambda m: W * (m[0] & m[1] | m[2]))
    for a, b, c in itertools.product([False, True], repeat=3):
        assert fast([a, b, c]).data == 2 * ((a and b) or c)


def test_a_global_is_not_mistaken_for_an_attribute_of_its_name(monkeypatch):
    monkeypatch.setattr(tracking, "_PATIENCE", math.inf)
    script = {"model": SimpleNamespace(loss=lambda x: W * x), "loss": 0}
    fast, traces = ag.compile(eval("lambda x: model.loss(x)", script)), []
    fast(1)
    monkeypatch.setattr(decorated, "trace", traces.append)
    script["loss"] = fast(2)
    assert fast(3).data == 6 and not traces


@pytest.mark.parametrize(
    "clear",
    [lambda w, o: o.zero_grad(), lambda w, o: w.zero_grad(), lambda w, o: (w * w).backward()],
)
def test_a_gradient_is_not_cleared_at_the_first_call_alone(clear):
    w = Value(1.0)
    optimizer = nn.SGD([w])
    with pytest.raises(TraceError, match=r"changes a \.grad"):
        ag.compile(lambda x: clear(w, optimizer) or w * x)(1)


def test_a_function_may_call_grad():
    w = Value(3.0)
    fast = ag.compile(lambda x: ag.grad(w**3 * x, [w])[0])
    assert gradients(fast(2), [w]) == [54, 36]


def test_an_iterator_is_refused_even_if_its_first_items_agree():
    steps = itertools.count()
    with pytest.raises(TraceError, match="iterator steps"):
        ag.compile(lambda x: W * x * (next(steps) > 1000))(1)


def test_a_penalty_on_parameters_follows_them_but_not_the_models_records(monkeypatch):
    monkeypatch.setattr(tracking, "_PATIENCE", math.inf)
    model = nn.Neuron(1, seed=0)
    model.optimizer, model.losses, model.later = nn.Adam(model.parameters()), [0.0], []

    def penalty():
        return ag.total([p * p for p in model.parameters()])

    fast = ag.compile(penalty)
    fast()
    with monkeypatch.context() as patch:
        patch.setattr(decorated, "trace", None)
        for _ in range(3):
            model.losses.append(fast().data)
            model.optimizer.step()
    model.later.append(Value(3.0))
    assert fast().data == pytest.approx(penalty().data)


@pytest.mark.parametrize(
    "condition",
    [
        lambda a, b: a * b == 2 * b,
        lambda a, b: a * b == b * a,
        lambda a, b: a * b + a * a != b * b + 1,
        lambda a, b: W * a == b,
        lambda a, b: 0 + W * a + W * b != b,
        lambda a, b: ag.maximum(a, b) == ag.maximum(b, 2),
        lambda a, b: ag.sqrt(a * a) == ag.total([b, -1]),
        lambda a, b: ag.take([5, 6, 7, 7], a) == ag.take([5, 6, 7, 7], b),
        lambda a, b: (a > 1) == (b > 1),
        lambda a, b: ((a > 1) & (b > 1) & (a < 3)) == ((a > 2) | (b > 2)),
    ],
)
def test_what_is_computed_from_arguments_compares_as_a_number(condition):
    def chosen(a, b):
        return where(condition(a, b), W, -W)

    fast = ag.compile(chosen)
    for pair in ((a, b) for a in range(4) for b in range(4)):
        assert fast(*pair).data == chosen(*pair).data, pair
    with pytest.raises(TraceError):
        ag.compile(lambda a, b: W if condition(a, b) else -W)(2, 3)


@pytest.mark.parametrize("key", [lambda a, b: a * b, lambda a, b: ag.total([a, b])])
def test_what_is_computed_from_arguments_is_no_key(key):
    with pytest.raises(TraceError, match="dict or a set"):
        ag.compile(lambda a, b: W if key(a, b) in {5, 6} else -W)(2, 3)
