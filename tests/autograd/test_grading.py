import math
import random
import re

import pandas as pd
import pytest

import nn
from autograd import Value, custom_op, grade, log, relu, sigmoid, sin, softmax, sqrt, tanh
from tests.autograd import students

RANKS = {"right": 2, "carried": 1, "wrong": 0}


def neuron(w=0.2, x=0.05, b=0.35, t=0.7):
    """By default ∂L/∂y = −0.221919, ∂L/∂z = ∂L/∂b = −0.0537204 and ∂L/∂w = −0.00268602."""
    z = (Value(w, "w") * Value(x, "x") + Value(b, "b")).named("z")
    return ((t - sigmoid(z).named("y")) ** 2).named("L")


def verdicts(result, answers, **options):
    return [mark.verdict for mark in grade(result, answers, **options).marks]


def hint(result, answers, **options):
    return grade(result, answers, **options).marks[-1].hint


@pytest.mark.parametrize("typed", ["-0.002686", "-0.00264", "−0,0027", "-1/372", -0.0026860182])
def test_answers_within_two_per_cent_are_right(typed):
    assert verdicts(neuron(), {"w": typed}) == ["right"]


@pytest.mark.parametrize("typed", ["0", "-0.00", 0, "0.0027", "-0.0026", "-0.00275", "-3e-3"])
def test_other_answers_are_wrong(typed):
    assert verdicts(neuron(), {"w": typed}) == ["wrong"]


def test_few_digits_buy_no_latitude():
    x = Value(1)
    assert verdicts(neuron(), {"z": "-0.1"}) == ["wrong"]
    assert verdicts(x * 2.5, {x: "2"}) == verdicts(x * 1.99, {x: 1.0}) == ["wrong"]


def test_a_student_who_truncates_at_each_step():
    assert grade(neuron(-0.11, -0.39, -1.58, 1), {"w": "0.09344", "b": "-0.2396"})


def test_the_tolerance_can_be_set():
    assert grade(neuron(), {"z": "-0.05"}, tolerance=0.1)
    assert not grade(neuron(), {"z": "-0.0535"}, tolerance=0.001)
    assert verdicts(neuron(), {"y": 1, "z": 0.25}, tolerance=0.1) == ["wrong", "carried"]
    with pytest.raises(ValueError, match="for 2%"):
        grade(neuron(), {"z": 1}, tolerance=2)


@pytest.mark.parametrize("seed", range(30))
def test_a_nearer_answer_is_never_marked_worse(seed):
    """Alone, nearer to the truth is enough. After a slip, it must be no further from its sequel."""
    rng = random.Random(seed)
    exercise = students.exercise(rng)
    slip, edge, _ = students.plant(rng, *exercise)
    loss, true = students.graph(*exercise), students.work(*exercise)[1]
    slipped = students.work(*exercise, slip=slip, edge=edge)[1]
    node = rng.choice([x for x in true if x != edge[0]])
    for others in ({}, slipped):
        follows = true[node]
        if others:
            follows = others[node] if node not in exercise[1][edge[0]][1] else None
        if follows is None:
            continue
        guesses = [0, 1e-9, -1e-3]
        for centre in (true[node], follows):
            guesses += [f"{centre * rng.gauss(1, 0.03):.{rng.randint(1, 4)}g}" for _ in range(8)]
        marked = []
        for guess in guesses:
            marks = grade(loss, others | {node: guess}).marks
            (rank,) = (RANKS[mark.verdict] for mark in marks if mark.name == node)
            marked.append(
                (abs(float(guess) - true[node]), abs(float(guess) - follows), rank, guess)
            )
        for from_truth, from_sequel, rank, guess in marked:
            further = [m for m in marked if m[0] >= from_truth]
            assert rank == 2 or all(m[2] < 2 for m in further)
            if float(guess):  # a carried 0 is the one exception
                assert all(m[2] <= rank for m in further if m[1] >= from_sequel)


def test_an_answer_between_the_truth_and_a_carried_one_earns_nothing():
    marked = [verdicts(neuron(), {"y": 0.222, "z": z})[1] for z in (-0.0537, 0.01, 0.0537)]
    assert marked == ["right", "wrong", "carried"]


def test_rounding_that_ruins_an_answer_is_only_carried():
    x = Value(1)
    a, b = (x * 1).named("a"), (x * 1).named("b")
    loss = a * 0.504 - b * 0.5
    assert verdicts(loss, {a: 0.5, b: -0.5, x: 0}) == ["right", "right", "carried"]
    assert "your earlier answers" in hint(loss, {a: 0.5, b: -0.5, x: 0})
    assert verdicts(loss, {x: 0}) == ["wrong"]


def test_zeros_all_the_way_earn_nothing():
    zeros = dict.fromkeys("yzwxb", "0")
    assert set(verdicts(neuron(), zeros)) == {"wrong"}
    values = dict.fromkeys(["v1", "z", "y", "v2", "L"], 0)
    assert set(verdicts(neuron(), zeros, values=values)) == {"wrong"}


def test_a_zero_that_follows_from_another_number_is_carried():
    z = (Value(2, "w") * 3).named("z")
    marked = verdicts(relu(z) * 5, {"z": 0, "w": 0}, values={"z": -6})
    assert marked == ["wrong", "carried", "carried"]


def test_a_slip_in_the_forward_pass_is_one_slip():
    answers = {"y": "-0.1787", "z": "-0.04249"}
    report = grade(neuron(), answers, values={"z": "0.45"})
    assert [(mark.kind, mark.name, mark.verdict) for mark in report.marks] == [
        ("value", "z", "wrong"),
        ("gradient", "y", "carried"),
        ("gradient", "z", "carried"),
    ]
    assert report.first_wrong is report.marks[0] and report.first_wrong.correct == pytest.approx(
        0.36
    )
    assert "z is the first wrong step" in str(report) and "0.01 + 0.35 = 0.36" in str(report)
    assert "close" not in str(grade(neuron(), answers))


@pytest.mark.parametrize("slope", [0.8 * 0.2, 0.589 * 0.411])
def test_the_slope_may_come_from_their_output_or_from_their_input(slope):
    marked = verdicts(neuron(), {"y": 0.2, "z": 0.2 * slope}, values={"y": 0.8, "L": 0.01})
    assert marked == ["wrong", "carried", "carried", "carried"]


def test_a_wrong_probability_is_carried_through_a_softmax():
    a, b = Value(1, "a"), Value(2, "b")
    p, _ = softmax([a, b])
    assert verdicts(p, {a: 0.4 * 0.6}, values={p: 0.4}) == ["wrong", "carried"]


def test_a_value_outside_the_domain_carries_nothing():
    x = Value(2)
    h = x * 3
    loss = log(h)
    assert verdicts(loss, {x: 7}, values={h: 0, loss: 1}) == ["wrong"] * 3


def test_values_are_carried_through_a_rule_that_works_on_numbers_only():
    wave = custom_op("wave", math.sin, math.cos)
    h = Value(1) * 2
    assert verdicts(wave(h), {h: math.cos(3)}, values={h: 3}) == ["wrong", "carried"]


@pytest.mark.parametrize("blank", ["", " ", "-", None, math.nan, pd.NA])
def test_a_blank_spoils_nothing_else(blank):
    report = grade(neuron(), {"y": "0.2219", "z": blank, "b": "0.0537"}, values={"z": blank})
    assert [mark.verdict for mark in report.marks] == ["blank", "wrong", "blank", "carried"]
    assert "1 carried, 1 wrong, 2 blank." in str(report)
    alone = grade(neuron(), {"z": blank})
    assert not alone and alone.first_wrong is None and "= −0.05372" in alone.marks[0].hint


def test_a_row_of_a_table_will_do():
    assert verdicts(neuron(), pd.Series({"y": -0.222, "z": None})) == ["right", "blank"]


def test_an_automatic_name_means_one_node_wherever_it_is_marked():
    def build():
        w = Value(3.0)
        inner = w * 2
        loss = (inner + 1) ** 2 * 5
        assert grade(loss, key)
        return loss

    key = {"v1": 70, "v2": 70, "v3": 5}
    assert grade(build(), key)


@pytest.mark.parametrize("habit", students.HABITS)
def test_simulated_students(habit):
    seen = students.survey(40, 4, habit)
    assert seen["wrong"] == seen["accused"] == 0 and seen["right"] > 0.95 * seen["answers"]
    assert seen["caught"] == seen["alone"] == 40 and seen["named"] == 40


def test_rough_work_is_not_accused_of_a_mild_slip():
    assert "output" in hint(neuron(), {"z": "-0.0509"})
    for rough in ("-0.051", "-0.0518"):
        assert re.match(
            r"None of the usual slips gives this number. It is [\d.]+% off",
            hint(neuron(), {"z": rough}),
        )


def test_every_number_in_a_hint_is_near_the_answer():
    rng, named = random.Random(0), 0
    for _ in range(300):
        answer = rng.choice([-1, 1]) * 10 ** rng.uniform(-3, 0)
        for quoted in re.findall(r"get (\S+) if", hint(neuron(), {"w": answer})):
            assert float(quoted.replace("−", "-")) == pytest.approx(answer, rel=0.021)
            named += 1
    assert 0 < named < 30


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
        ("z", 0.0537, "You get 0.05372 if the sign is flipped"),
        ("z", 0.04, "its sign is wrong"),
        ("z", -0.05, "−0.05372 is rounded too far"),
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


def test_a_missed_branch():
    x = Value(3, "x")
    loss = (x * 5).named("a") + (x * 0.3).named("b")
    assert "through a" in hint(loss, {x: "0.3"}) and "through b" in hint(loss, {x: "5.01"})
    assert "missed: s = x·x uses x more than once" in hint((x * x).named("s"), {x: 3})
    assert "but the one through c" in hint(loss + (x * 11).named("c"), {x: 11})


def test_a_second_slip_is_sought_in_the_students_own_numbers():
    second = hint(neuron(), {"y": 0.9, "z": -0.9 * 0.2421})
    assert second.startswith("From your earlier answers you get −0.2179 if the sign")


def test_a_right_answer_ends_the_blame():
    x = Value(1, "x")
    a = (x * 2).named("a")
    b = (a * 3).named("b")
    assert "your earlier" in hint(b * 5, {b: 9, a: 15.29, x: 31.1})


def test_a_wrong_answer_behind_a_flat_region_is_not_blamed():
    x = Value(1, "x")
    live = (x * 3).named("live")
    dead = relu(-x).named("dead")
    answers = {dead: 9, live: 9, x: 27}
    assert "the wrong ∂L/∂live" in hint((dead + live).named("L"), answers)


def test_a_slip_is_named_once_unless_another_gives_the_same_number():
    assert "also" not in hint(neuron(), {"z": "-0.2219"}) + hint(neuron(), {"w": "0.002686"})
    both = hint(named_neuron(), {"h": 0.4, "w": 0.256})
    assert "2 too many. You also get 0.256 if the local derivative is left out" in both


def named_neuron():
    """∂L/∂h = 0.4 and ∂h/∂w = 0.5 × (1 − 0.6²) = 0.32, as near as makes no difference."""
    h = tanh(Value(0.8, "w") * Value(0.5, "x") + Value(0.2931, "b")).named("h")
    return ((h - 0.4) ** 2).named("L")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (0.2, "the activation h = tanh(w·x + b) is forgotten"),
        (0.256, "left out on the way from w to w·x"),
        (0.4, "left out on the way from w to h"),
        (0.32, "multiply it by ∂L/∂h"),
        (0.1423, "take it at w·x + b"),
        (0.77, "None of the usual"),
    ],
)
def test_hints_at_the_named_level_use_the_terms_of_that_sheet(typed, words):
    report = grade(named_neuron(), {"h": 0.4, "w": typed}, level="named")
    assert words in report.marks[1].hint and "∂L/∂w += ∂L/∂h · (1 − h²)·x" in report.marks[1].hint
    assert not re.search(r"v\d", str(report))


def test_the_named_level_has_no_folded_nodes_to_answer():
    with pytest.raises(ValueError, match="folded into h"):
        grade(named_neuron(), {"v1": 1}, level="named")


def test_braces_in_a_label_stay_text():
    w = Value(0.5, "w_{1}")
    assert "{node} = σ(w_{1})" in hint(sigmoid(w).named("{node}") * 3, {w: 3})
    assert "value of w_{1}" in hint(sigmoid(w) * 3, {w: 0.5})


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
        sin(x * math.pi / 2),
    ]
    for loss in on_paper:
        loss.zero_grad(), loss.backward()
        assert verdicts(loss, {x: "0"}) == verdicts(loss, {x: x.grad}) == ["right"]
        assert grade(loss, {x: 1}).marks[0].correct == 0
        assert verdicts(loss, {x: "0.001"}) == ["wrong"]
    assert verdicts(x * 1e-20, {x: 0}) == verdicts(sigmoid(x * 39), {x: 0}) == ["wrong"]
    assert verdicts(relu(x - 1) + relu(1 - x), {x: 0.5}) == ["wrong"]  # a kink is not dust
    dust = x * 0.1 * 3 - 0.3
    assert dust.data and grade(dust, {}, values={dust: 0})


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
        ({"w": [1]}, TypeError, "answer for w"),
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


def test_a_gradient_among_the_values_is_refused():
    with pytest.raises(ValueError, match="belongs among the answers"):
        grade(neuron(), {}, values={"dL/dz": 0.36})
