import math
import random
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

import pytest

import nn
from autograd import Value, grade, relu, sigmoid, sqrt, tanh


def neuron(w=0.2, x=0.05, b=0.35, t=0.7):
    """By default ∂L/∂y = −0.221919, ∂L/∂z = ∂L/∂b = −0.0537204 and ∂L/∂w = −0.00268602."""
    z = (Value(w, "w") * Value(x, "x") + Value(b, "b")).named("z")
    return ((t - sigmoid(z).named("y")) ** 2).named("L")


def verdicts(result, answers):
    return [mark.verdict for mark in grade(result, answers).marks]


@pytest.mark.parametrize(
    "typed",
    ["-0.002686", "-0.00269", "-0.00268", "−0,0027", "-0.0026", "-3e-3", -0.002, -0.0026860182],
)
def test_rounded_and_truncated_answers_are_right(typed):
    assert verdicts(neuron(), {"w": typed}) == ["right"]


@pytest.mark.parametrize(
    "typed", ["0", "-0.00", 0, "0.0027", "-0.0025", "-0.0028", "-0.00275", "-0.002700", "-1/372"]
)
def test_other_answers_are_wrong(typed):
    assert verdicts(neuron(), {"w": typed}) == ["wrong"]


def test_rounding_may_be_carried_forward():
    assert grade(neuron(), {"y": "-0.22", "z": "-0.0528", "w": "-0.00264"})
    assert grade(neuron(), {"y": "-0.2", "z": "-0.048", "w": "-0.0024"})
    assert not grade(neuron(), {"y": "-0.2", "z": "-0.0510"})


def test_rounding_that_ruins_an_answer_is_only_carried():
    x = Value(1)
    a, b = (x * 1).named("a"), (x * 1).named("b")
    loss = a * 0.504 - b * 0.5
    assert verdicts(loss, {a: 0.5, b: -0.5, x: 0}) == ["right", "right", "carried"]
    assert verdicts(loss, {x: 0}) == ["wrong"]


def by_hand(w, x, b, t, digits, mode):
    """A student who writes every number to so many digits and goes on from what is written."""

    def keep(number):
        return float(Context(prec=digits, rounding=mode).plus(Decimal(f"{number:.12g}")))

    y = keep(1 / (1 + math.exp(-keep(w * x + b))))
    dy = keep(-2 * (t - y))
    dz = keep(dy * keep(y * (1 - y)))
    return {n: f"{g:.{digits - 1}e}" for n, g in {"y": dy, "z": dz, "w": keep(dz * x)}.items()}


def exercises(count):
    rng = random.Random(0)
    for _ in range(count):
        yield (*[rng.choice([-1, 1]) * rng.randint(1, 9) / 10 for _ in "wxb"], rng.randint(0, 1))


@pytest.mark.parametrize("digits", [3, 4])
@pytest.mark.parametrize("shown", ["yzw", "w"])
def test_honest_students(digits, shown):
    for numbers in exercises(60):
        answers = by_hand(*numbers, digits, ROUND_HALF_UP)
        assert grade(neuron(*numbers), {name: answers[name] for name in shown}), numbers


def test_a_student_who_is_seen_to_truncate_may_do_so_unseen():
    assert grade(neuron(), by_hand(0.2, 0.05, 0.35, 0.7, 3, ROUND_DOWN))
    assert grade(neuron(b=0.4), by_hand(0.2, 0.05, 0.4, 0.7, 2, ROUND_DOWN))
    assert not grade(neuron(), {"z": "-0.0534"})


@pytest.mark.parametrize("off_by", [0.97, 1.03, 1.2, -1, 2])
def test_a_wrong_answer_among_right_ones_is_never_right(off_by):
    for numbers in exercises(40):
        answers = by_hand(*numbers, 3, ROUND_HALF_UP)
        answers["z"] = f"{float(answers['z']) * off_by:.2e}"
        assert grade(neuron(*numbers), answers).first_wrong.name == "z", numbers


def test_marks_keep_the_order_given_and_the_first_wrong_step_is_found():
    report = grade(neuron(), {"w": "0.00265", "y": "0,22", "b": 0.0537, "z": "0.053", "x": 0.5})
    assert [mark.name for mark in report.marks] == ["w", "y", "b", "z", "x"]
    assert [m.verdict for m in report.marks] == ["carried", "wrong", "carried", "carried", "wrong"]
    assert report.first_wrong.name == "y" and not report
    assert "∂L/∂y" in report.marks[0].hint and "∂L/∂y is the first wrong step" in str(report)


def test_a_number_from_nowhere_is_carried_through_unanswered_nodes():
    assert verdicts(neuron(), {"y": "0.9", "w": "0.0109"}) == ["wrong", "carried"]
    assert verdicts(neuron(), {"y": "0.9", "w": "0.0125"}) == ["wrong", "wrong"]
    assert verdicts(neuron(), {"y": "0.9", "w": "-0.0027"}) == ["wrong", "right"]


@pytest.mark.parametrize(
    ("name", "typed", "words"),
    [
        ("z", 0.05, "sign"),
        ("z", "-0.2219", "forgotten"),
        ("w", "-0.0111", "forgotten"),
        ("z", "-0.05094", "take it at z"),  # σ′(y)
        ("z", "-0.05113", "uses the output y"),  # z(1 − z)
        ("z", "-0.1307", "σ itself"),
        ("z", "-0.02686", "factor of 2 is missing"),
        ("z", "-0.1074", "factor of 2 too many"),
        ("z", "0.2421", "local derivative alone"),
        ("w", "0.05", "local derivative alone"),
        ("w", "-0.01074", "other factor"),
        ("y", "0.589", "value of y"),
        ("w", "-0.0002686", "decimal point"),
        ("w", "0", "significant digit"),
        ("L", "0.0123", "starts from 1"),
        ("z", "0.777", "None of the usual slips"),
    ],
)
def test_the_slip_is_named(name, typed, words):
    (mark,) = grade(neuron(), {name: typed}).marks
    assert mark.verdict == "wrong" and words in mark.hint


def test_the_right_step_is_shown():
    (mark,) = grade(neuron(), {"z": "0.777"}).marks
    assert "∂L/∂z += ∂L/∂y · σ(z)(1 − σ(z)) = −0.2219 × 0.2421 = −0.05372" in mark.hint


def test_a_missed_branch_however_small():
    x = Value(3)
    loss = (x * 5).named("a") + (x * 0.01).named("b")
    assert "through a" in grade(loss, {x: "0.01"}).marks[0].hint
    assert "through b" in grade(loss, {x: "5.00"}).marks[0].hint
    assert "branch" in grade(x * x, {x: 3}).marks[0].hint


def test_a_forgotten_relu_or_tanh():
    x = Value(-1)
    for activation in (relu, tanh):
        assert "forgotten" in grade(activation(x * 3) * 7, {x: 21}).marks[0].hint


def test_true_zeros():
    x = Value(1)
    on_paper = [
        relu(-x),
        relu(sqrt(x - 1) - 1),
        x * 0.1 + x * 0.2 - x * 0.3,
        (x * 0.1 * 3 - 0.3) ** 2,
    ]
    for loss in on_paper:
        assert verdicts(loss, {x: "0"}) == ["right"]
        assert verdicts(loss, {x: "0.001"}) == ["wrong"]
    assert verdicts(x * 1e-20, {x: 0}) == verdicts(sigmoid(x * 30), {x: 0}) == ["wrong"]


def test_large_graphs():
    model = nn.MLP(2, [8, 1], activation="tanh", seed=0)
    loss = nn.mse([model([i / 50 - 1, i % 7 / 3]) for i in range(100)], [1] * 100)
    loss.backward()
    assert grade(loss, {p: f"{p.grad:.3g}" for p in model.parameters()})
    assert set(verdicts(loss, {p: -p.grad for p in model.parameters()})) == {"wrong"}
    x = y = Value(1)
    for _ in range(2000):
        y = y * 0.5 + y * 0.5
    assert verdicts(y, {x: 1}) + verdicts(y, {x: 7}) == ["right", "wrong"]


def test_extreme_answers():
    x = Value(1)
    h = x * 1e10
    assert verdicts(h * 2, {h: "1e308", x: "5e-324"}) == ["wrong", "wrong"]


def test_recorded_numbers_are_used_and_nothing_is_written():
    w = Value(3, "<w>")
    y = w * w
    w.data = 9
    assert grade(y, {w: 6}) and (w.data, w.grad) == (9, 0)
    assert "<w>" not in grade(y, {w: 18})._repr_html_()


@pytest.mark.parametrize(
    ("answers", "error", "message"),
    [
        ({"q": 1}, ValueError, "names are w, x"),
        ({"w": "1,234"}, ValueError, "answer for w.*1.234 or 1234"),
        ({"w": None}, TypeError, "answer for w"),
        ({}, ValueError, "no answers"),
        ([0.1], TypeError, "dict"),
    ],
)
def test_bad_answers(answers, error, message):
    with pytest.raises(error, match=message):
        grade(neuron(), answers)


def test_one_node_answered_twice():
    w = Value(1)
    with pytest.raises(ValueError, match="twice"):
        grade(w * 2, {w: 2, "w": 3})


def test_answers_may_be_keyed_as_printed_and_unnamed_nodes_are_spelled_out():
    w = Value(3, "w")
    marking = grade(((w * 2) ** 2).named("L"), {"∂L/∂w": 24, "dL/dv1": 12})
    assert marking.ok
    assert "Here v1 = w × 2." in str(marking)
