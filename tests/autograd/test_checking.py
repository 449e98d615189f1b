import io
import itertools
import math
import random
from itertools import pairwise

import micrograd.engine
import micrograd.nn
import numpy as np
import pytest

import nn
from autograd import (
    DomainError,
    StaleGraphError,
    Value,
    compile,
    custom_op,
    detach,
    dot,
    exp,
    gradcheck,
    log,
    logsumexp,
    maximum,
    mean,
    minimum,
    ops,
    relu,
    sigmoid,
    sin,
    sqrt,
    step,
    take,
    total,
    where,
)
from autograd.checking.long_sums import Again
from tests.autograd.programs import check_plain, check_recorded, survey

BAD_CUBE = custom_op("cube", lambda x: x**3, lambda x: 3.003 * x**2)
both_forms = pytest.mark.parametrize("check", [gradcheck, check_recorded])


def verdicts(report):
    return [row.verdict for row in report.rows]


def test_rows_hold_both_slopes():
    report = gradcheck(lambda a, b: a * b.exp(), [1.5, -0.3])
    slopes = [math.exp(-0.3), 1.5 * math.exp(-0.3)]
    assert report and report.ok
    assert [row.name for row in report.rows] == ["a", "b"]
    assert [row.analytic for row in report.rows] == pytest.approx(slopes, rel=1e-15)
    assert [row.numeric for row in report.rows] == pytest.approx(slopes, rel=1e-7)


@both_forms
@pytest.mark.parametrize(
    ("f", "x", "slope"),
    [
        (log, 1e-6, 1e6),
        (log, 1e-200, 1e200),
        (sqrt, 1e6, 5e-4),
        (sin, 1e6, math.cos(1e6)),
        (exp, 1e-6, math.exp(1e-6)),
        (exp, 5e-324, 1),
        (exp, 0, 1),
        (exp, 709.78, math.exp(709.78)),
        (lambda x: sin(1 / x), 1e-6, -1e12 * math.cos(1e6)),
        (lambda x: sqrt(1 - x), 1 - 2**-30, -(2**14)),
        (lambda x: x**1.5, 0, 0),
        (lambda x: x**2, 0, 0),
        (lambda x: x**3, 0, 0),
        (lambda x: 1 + 2e-7 * sin(x), 1, 2e-7 * math.cos(1)),
        (lambda x: 1e9 + x**3, 1.5, 6.75),
        (relu, 1e-9, 1),
        (relu, -1e-9, 0),
        (lambda x: abs(x - 1), 1 + 1e-9, 1),
        (step, 0.5, 0),
    ],
)
def test_right_rules_are_confirmed_in_awkward_places(check, f, x, slope):
    (row,) = check(f, [x]).rows
    assert (row.verdict, row.note) == ("ok", "")
    assert row.numeric == pytest.approx(slope, rel=1e-4, abs=0 if slope else 1e-8)


@both_forms
@pytest.mark.parametrize("x", [1e-6, 1.5, -3, 1e6])
@pytest.mark.parametrize("offset", [0, 1e6, 1e15])
def test_an_error_of_a_thousandth_is_caught_and_named(check, x, offset):
    report = check(lambda x, y: BAD_CUBE(x) + y + offset, [x, 2])
    assert not report and verdicts(report) == ["wrong", "ok"]
    assert "cube" in report.rows[0].note and "cube" in str(report)


def test_the_faulty_input_of_an_operation_is_named():
    ratio = custom_op("ratio", lambda a, b: a / b, lambda a, b: 1 / b, lambda a, b: a / b**2)
    report = gradcheck(ratio, [1, 2])
    assert verdicts(report) == ["ok", "wrong"]
    assert "for input 2" in report.rows[1].note


@both_forms
@pytest.mark.parametrize(
    "f", [relu, abs, step, lambda x: maximum(x, 2 * x), lambda x: relu(x) - relu(-x)]
)
def test_a_kink_is_not_a_bug(check, f):
    report = check(f, [0])
    assert report.ok and verdicts(report) == ["kink"]


def test_a_python_branch_is_a_kink_too():
    assert verdicts(gradcheck(lambda x: x if x > 1 else 2 * x - 1, [1])) == ["kink"]


@both_forms
def test_a_kink_hides_no_bug(check):
    steep = custom_op("steep", relu, lambda x: 2)
    always_on = custom_op("always_on", relu, lambda x: 1)
    assert not check(steep, [0])
    assert not check(always_on, [-1e-3])
    assert verdicts(check(always_on, [0])) == ["kink"]
    assert not check(lambda x: relu(x) + BAD_CUBE(x + 1), [0])


@pytest.mark.parametrize(
    "f",
    [
        lambda x: x * x.data,
        lambda x: x * Value(x.data),
        lambda x: math.exp(x.data),
        lambda x: 1 + 2e-7 * Value(x.data),
        lambda x: relu(x - 3) + 5 * x.data,
        lambda x: x + 0.001 * x.data,
    ],
)
def test_a_gradient_lost_through_data(f):
    report = gradcheck(f, [3])
    assert verdicts(report) == ["wrong"] and ".data" in report.rows[0].note


def test_the_operation_that_took_the_lost_number_is_named():
    assert "in mul(" in gradcheck(lambda x: sin(x) * x.data + 1, [3]).rows[0].note


def test_a_result_computed_outside_the_function():
    w = Value(2)
    loss = w * w
    assert "outside the function" in gradcheck(lambda: loss, [w]).rows[0].note


@both_forms
def test_detach_differs_from_finite_differences_and_says_why(check):
    (row,) = check(lambda x: x * detach(x), [3]).rows
    assert (row.analytic, row.verdict) == (3, "wrong") and row.numeric == pytest.approx(6)
    assert "on purpose" in row.note and "agrees" in row.note


@both_forms
def test_a_pass_by_noise_says_so(check):
    report = check(lambda x: 1e20 + x, [1])
    assert report.ok and report.rows[0].swamped and "swamp" in str(report)


@pytest.mark.parametrize("x", [1e-6, 1e-3])
def test_cancellation_inside_a_custom_operation(x):
    assert gradcheck(custom_op("expm1", lambda x: exp(x) - 1, exp), [x])
    assert gradcheck(custom_op("soft", lambda x: log(1 + exp(x)), sigmoid), [x - 30])
    assert not gradcheck(custom_op("expm1", lambda x: exp(x) - 1, lambda x: 1.001 * exp(x)), [x])


@pytest.mark.parametrize("check", [gradcheck, check_recorded, check_plain])
def test_random_graphs(check):
    tally = survey(400, check)
    assert tally["false alarms"] == 0
    assert tally["spoiled rule matters"] > 150
    if check is check_plain:  # it cannot check an operation alone where noise swamps the whole
        assert tally["misses"] <= 10 and tally["misses without a note"] <= 1
    else:
        assert tally["misses"] <= 2 and tally["misses without a note"] == 0


def test_every_way_to_pass_a_models_parameters():
    model = nn.MLP(2, [3, 1], activation="tanh", seed=0)
    parameters = model.parameters()

    def loss():
        return nn.mse(model([0.5, -1]), 1)

    loss().backward()
    for f in (loss, lambda *_: loss(), lambda _: loss()):
        report = gradcheck(f, iter(parameters))
        assert report.ok and [row.name for row in report.rows] == [p.label for p in parameters]
        assert [r.numeric for r in report.rows] == pytest.approx([p.grad for p in parameters], 1e-6)


@pytest.mark.parametrize("inputs", [[3], [3, 0], np.array([3, 0]), (Value(3), 0), 3, Value(3)])
def test_a_function_of_one_list(inputs):
    assert gradcheck(lambda xs: total(xs) ** 2, inputs).rows[0].numeric == pytest.approx(6)


def test_unused_and_repeated_inputs():
    x = Value(3)
    report = gradcheck(lambda a, b, unused: a * b, [x, x, 1])
    assert report.ok and [row.analytic for row in report.rows] == [6, 6, 0]


@pytest.mark.parametrize("error", [RuntimeError, ValueError, KeyboardInterrupt])
def test_everything_is_restored_when_the_function_raises(error):
    w = Value(0.1)
    w.grad = 7.0

    def f():
        (w * w).backward()
        if w != 0.1:
            raise error
        return w * w

    with pytest.raises(error):
        gradcheck(f, [w])
    assert (w.data, w.grad) == (0.1, 7.0)


def test_a_recorded_graph_keeps_its_numbers_and_is_left_alone():
    w, x = Value(3), Value(2)
    z = w * x
    loss = z * w
    loss.backward()
    w.data = 9
    before = [(node.data, node.grad) for node in loss.graph()]
    assert [row.numeric for row in gradcheck(loss).rows] == pytest.approx([12, 9])
    assert [row.numeric for row in gradcheck(loss, ["z", loss]).rows] == pytest.approx([3, 1])
    assert [(node.data, node.grad) for node in loss.graph()] == before
    with pytest.raises(StaleGraphError):
        gradcheck(loss * w)


def test_a_deep_graph():
    y = Value(0.3)
    for _ in range(5000):
        y = y * 1.0001
    assert gradcheck(y).rows[0].numeric == pytest.approx(1.0001**5000)


@pytest.mark.parametrize("seed", range(20))
def test_a_random_function_is_refused(seed):
    rng = random.Random(seed)
    with pytest.raises(ValueError, match="same inputs"):
        gradcheck(lambda x: x * (rng.random() < 0.5), [1])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((sin,), TypeError, "list of numbers"),
        ((sin, []), ValueError, "at least one"),
        ((Value(1), []), ValueError, "at least one"),
        ((sin, ["1"]), TypeError, "finite number"),
        ((sin, [math.nan]), ValueError, "finite number"),
        ((lambda a, b: a, [1, 2, 3]), TypeError, "cannot take 3"),
        ((lambda: Value(1), [1]), TypeError, "closes over"),
        ((lambda x: [x, x], [1]), TypeError, "one Value"),
        ((lambda x: math.exp(x), [1]), TypeError, "drop the gradient"),
        ((3.0,), TypeError, "one Value"),
        ((sqrt, [0]), DomainError, "sqrt"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        gradcheck(*arguments)


def test_the_report_is_a_table_in_a_terminal_and_a_notebook(monkeypatch):
    report = gradcheck(relu(Value(0, "<b>")) - Value(1, "σ"))
    assert str(report).split()[:5] == ["input", "analytic", "numeric", "error", "verdict"]
    assert "<table" in report._repr_html_() and "<b>" not in report._repr_html_()
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), encoding="cp1252"))
    assert "-1" in str(report).encode("cp1252").decode("ascii")


def test_a_long_report_puts_the_wrong_rows_first():
    xs = [Value(i + 1, f"x{i}") for i in range(100)]
    report = gradcheck(total(xs) + BAD_CUBE(xs[77]))
    lines = str(report).splitlines()
    assert lines[2].startswith("x77") and len(lines) < 30 and len(report.table().rows) == 100


def signed(xs):
    result = xs[0]
    for i, x in enumerate(xs):
        result = (result + x, result - 2 * x, x - result)[i % 3]
    return result


LONG_SUMS = {
    "total": total,
    "mean": mean,
    "dot": lambda xs: dot(xs[::2], xs[1::2], xs[0]),
    "sum": sum,
    "signed": signed,
    "squares": lambda xs: sum((a - b) ** 2 for a, b in pairwise(xs)) / len(xs),
    "logsumexp": logsumexp,
    "maximum": maximum,
    "minimum": minimum,
}


def leaves(count):
    rng = random.Random(count)
    return [Value(rng.uniform(-1, 1)) for _ in range(count)]


@pytest.mark.parametrize("name", LONG_SUMS)
def test_a_long_sum_has_the_slopes_of_the_function_itself(name):
    def f(xs):
        return sin(LONG_SUMS[name](xs))

    xs = leaves(100)
    short_cut, whole = gradcheck(f(xs), xs).rows, gradcheck(f, xs).rows
    assert {(row.verdict, row.note) for row in short_cut} == {("ok", "")}
    assert [r.numeric for r in short_cut] == pytest.approx([r.numeric for r in whole], 1e-5, 1e-9)


@pytest.mark.parametrize("after", [sin, BAD_CUBE])
@pytest.mark.parametrize("name", LONG_SUMS)
def test_work_on_a_long_sum_grows_with_its_length(name, after, monkeypatch):
    def work(count):
        result, read = after(LONG_SUMS[name](leaves(count))), []
        with monkeypatch.context() as patch:
            for op in {node.op for node in result.graph()} - {None}:

                def counted(*xs, value=op.value, variadic=op.variadic):
                    read.append(len(xs[0]) if variadic else 1)
                    return value(*xs)

                patch.setattr(op, "value", counted)
            assert gradcheck(result).ok is (after is sin)
        return sum(read)

    assert work(600) < 9 * work(100)


@pytest.mark.parametrize(
    ("f", "op"), [(total, ops.total), (sum, ops.add), (LONG_SUMS["dot"], ops.dot), (mean, ops.mean)]
)
def test_a_long_sum_does_not_trust_its_own_rule(f, op, monkeypatch):
    slopes = op.slopes
    monkeypatch.setattr(op, "slopes", lambda xs, y: [1.001 * s for s in slopes(xs, y)])
    monkeypatch.setattr(op, "derivatives", (lambda a, b, y: 1.0, lambda a, b, y: 1.001))
    report = gradcheck(f(leaves(100)))
    assert verdicts(report).count("wrong") >= 99 and f"of {op.name}(" in report.rows[-1].note


def test_a_partial_sum_that_is_used_again_or_asked_about():
    xs = leaves(100)
    half = sum(xs[:50])
    inner = half - xs[50]
    report = gradcheck(sum(xs[51:], inner) * half, [xs[0], xs[50], inner])
    whole = sum(x.data for x in xs) - 2 * xs[50].data
    slopes = [whole + half.data, -half.data, half.data]
    assert report.ok and [row.numeric for row in report.rows] == pytest.approx(slopes)


@both_forms
@pytest.mark.parametrize("others", [1, 50])
def test_ties_among_many_are_kinks(check, others):
    report = check(lambda *xs: maximum(xs), [2, 2, 2, *[1] * others])
    assert verdicts(report) == ["kink"] * 3 + ["ok"] * others
    assert verdicts(check(lambda x: minimum([x, x, *[3] * others]), [2])) == ["ok"]


@both_forms
def test_where(check):
    report = check(lambda x, y: where(x > 0, x * y, sqrt(y)), [2, 0])
    assert verdicts(report) == ["ok", "ok"] and report.rows[1].numeric == pytest.approx(2)
    assert not check(lambda x: where(x > 0, BAD_CUBE(x), x), [2])


def test_a_where_that_turns_at_the_point_is_a_kink():
    assert verdicts(gradcheck(lambda x: where(x > 0, x, 1), [0])) == ["kink"]
    both = gradcheck(lambda x: where(x > 0, x, 0) + where(x < 0, x, 0), [0])
    assert verdicts(both) == ["kink"] and "where(" in both.rows[0].note
    assert not gradcheck(lambda x: where(x > 0, x, 0) * x.data, [1])


@pytest.mark.parametrize("index", [0, 1])
def test_an_index_is_held_fixed(index):
    report = gradcheck(lambda a, b, i: take([a, b], i) ** 2, [3, 3, index])
    assert verdicts(report) == ["ok"] * 3 and report.rows[index].numeric == pytest.approx(6)
    assert "index" in report.rows[2].note and not report.rows[2].swamped
    row = gradcheck(lambda i: take([5, 5], i) * i, [index]).rows[0]
    assert row.verdict == "ok" and row.numeric == pytest.approx(5)
    assert not gradcheck(lambda i: take([5, 5], i) * BAD_CUBE(i + 1), [index])
    assert gradcheck(lambda z, i: nn.cross_entropy([z, -z], i, logits=True), [0.3, index])


@both_forms
@pytest.mark.parametrize("z", [17, 30, 40, 800])
def test_saturated_losses(check, z):
    assert check(lambda z: nn.binary_cross_entropy(sigmoid(z), 0), [z])
    assert check(lambda z: nn.cross_entropy([100 * z, z], 1, logits=True), [z])


def test_a_compiled_function():
    table, w = [Value(0.5), Value(-1.5)], Value(0)

    @compile
    def loss(tokens):
        return total([sin(take(table, i)) for i in tokens]) + relu(w) + 2 * relu(-w) * table[1]

    for report in (gradcheck(lambda: loss([1, 1]), [*table, w]), gradcheck(loss([1, 1]))):
        assert verdicts(report) == ["ok", "ok", "kink"]
        assert report.rows[1].numeric == pytest.approx(2 * math.cos(-1.5))
    assert verdicts(gradcheck(lambda i: loss([i]), [1])) == ["ok"]
    spoiled = gradcheck(compile(lambda k: BAD_CUBE(k * table[0]))(2))
    assert not spoiled and "__wrapped__" in spoiled.rows[0].note


def test_a_stored_gradient_that_is_not_this_graphs():
    w, x = Value(3), Value(2)
    loss = w * x
    assert not gradcheck(loss).stale and ".grad" not in str(gradcheck(loss))
    loss.backward()
    assert not gradcheck(loss).stale
    loss.backward()
    report = gradcheck(loss)
    assert report.ok and report.stale == {"w": (4, 2), "x": (6, 3)}
    assert "2 calls of backward()" in " ".join(str(report).split())
    assert "stale" in str(report).splitlines()[-1]
    x.grad = 0
    other = w * w + x
    other.backward()
    report = gradcheck(other)
    assert report.stale == {"w": (10, 6)} and "earlier pass" in " ".join(str(report).split())
    w.grad = 0  # as a model's zero_grad does, which leaves the other nodes alone
    assert not gradcheck(other).stale


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((micrograd.engine.Value(1),), "micrograd.engine.Value.*check_engine"),
        ((sin, [micrograd.engine.Value(1)]), "micrograd.engine.Value.*check_engine"),
        ((lambda x: micrograd.engine.Value(x.data), [1]), "micrograd.engine.Value.*check_engine"),
        ((Value(1), [micrograd.engine.Value(1)]), "micrograd.engine.Value.*check_engine"),
        ((sin, [micrograd.engine.Value(1)], sin), "micrograd.engine.Value.*check_engine"),
        ((sin, micrograd.nn.MLP(1, [1])), "micrograd.nn.MLP.*nn.Module"),
        ((micrograd.nn.MLP(1, [1]),), "micrograd.nn.MLP.*nn.Module"),
        ((micrograd.nn.MLP(2, [1]), [1, 2]), "micrograd.nn.MLP.*nn.Module"),
    ],
)
def test_another_engines_objects(arguments, message):
    with pytest.raises(TypeError, match=message):
        gradcheck(*arguments)


def test_tensors():
    torch = pytest.importorskip("torch")
    w = torch.ones(2, requires_grad=True)
    for arguments in ((w.sum(),), (sum, w), (sum, [w]), (sum, [w], w), (sum, [w.detach()], sum)):
        with pytest.raises(TypeError, match=r"torch\.Tensor.*tolist"):
            gradcheck(*arguments)
    with pytest.raises(TypeError, match=r"torch\.nn\.modules\.linear\.Linear.*nn\.Module"):
        gradcheck(torch.nn.Linear(2, 1), [1, 2])


def recurrence(steps, first):
    """Every input reaches every later step. The last input goes through `first` on its way in."""
    xs = [Value(math.sin(t)) for t in range(steps)]
    h = Value(0.1)
    for x in xs:
        h = 0.999 * h + (first(x) if x is xs[-1] else x)
    return h * h, xs


def test_a_long_recurrence_costs_work_in_proportion(monkeypatch):
    calls, finish = itertools.count(), Again.finish
    monkeypatch.setattr(Again, "finish", lambda *args: [next(calls), finish(*args)][1])
    L, xs = recurrence(2000, lambda x: x)
    report = gradcheck(L, xs)
    assert next(calls) < 700_000  # nudging the result for every input takes 8 million
    assert report.ok and "each operation's own" in " ".join(str(report).split())
    true = [2 * L.inputs[0].data * 0.999**t for t in reversed(range(2000))]
    assert [row.numeric for row in report.rows] == pytest.approx(true, rel=1e-4)


@pytest.mark.parametrize(
    ("first", "verdict", "words"),
    [
        (custom_op("cube", lambda x: x**3, lambda x: 3.003 * x**2), "wrong", "cube"),
        (lambda x: abs(x - x.data), "kink", "no single slope"),
        (lambda x: x * detach(x), "wrong", "on purpose"),
    ],
)
def test_trouble_is_found_where_slopes_are_put_together(first, verdict, words):
    report = gradcheck(*recurrence(800, first))
    *others, last = report.rows
    assert report.notes and {row.verdict for row in others} == {"ok"}
    assert last.verdict == verdict and words in last.note
