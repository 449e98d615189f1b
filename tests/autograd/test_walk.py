import os
import subprocess
import sys

import pytest

from autograd import StaleGraphError, Value, Walk, relu, sigmoid, sqrt
from autograd.text import number, width

SESSION = """\
from autograd import Value, Walk, sigmoid
z = Value(0.36)
y = sigmoid(z).named("\\u0177")
L = (0.7 - y) ** 2
walk = Walk(L)
walk.to(y)
walk.step()
walk.step()
walk.back()
walk.table()
"""
LINE = "∂L/∂z += ∂L/∂ŷ · σ(z)(1 − σ(z)) = −0.2219 × 0.2421 = −0.05372"


def type_into(arguments, encoding, **variables):
    run = subprocess.run(
        [sys.executable, *arguments],
        input=SESSION,
        capture_output=True,
        encoding=encoding,
        env=os.environ | {"PYTHONIOENCODING": encoding} | variables,
    )
    assert "Error" not in run.stdout + run.stderr
    assert "backward pass is complete" in run.stdout and "chain rule" in run.stdout
    return run.stdout


def test_a_plain_repl():
    assert LINE in type_into(["-i", "-q"], "utf-8").splitlines()


def test_a_windows_pipe():
    shown = type_into(["-i", "-q"], "cp1252")
    assert "dL/dz += dL/dy_hat * sigmoid(z)(1 - sigmoid(z)) = -0.2219 * 0.2421 = -0.05372" in shown


def test_ipython(tmp_path):
    arguments = ["-m", "IPython", "--simple-prompt", "--no-banner", "--colors=nocolor"]
    assert LINE in type_into(arguments, "utf-8", IPYTHONDIR=str(tmp_path))


def shared():
    x = Value(3, "x")
    square = (x * x).named("s")
    return x, square, (square * 5).named("L")


def test_one_step_is_one_edge():
    x, square, loss = shared()
    walk = Walk(loss)
    assert len(walk) == 3
    fields = [
        (s.node, s.input, s.upstream, s.local, s.contribution, s.total, s.final) for s in walk
    ]
    assert fields == [
        (loss, square, 1, 5, 5, 5, True),
        (square, x, 5, 3, 15, 15, False),
        (square, x, 5, 3, 15, 30, True),
    ]
    assert [walk.step() for _ in range(3)] == list(Walk(loss))


def test_a_sum_is_shown_building_up():
    _, first, second = map(repr, Walk(shared()[2]))
    assert "15 so far" in first and "15 + 15 = 30, complete" in second


def test_moving_about():
    x, square, loss = shared()
    walk = Walk(loss)
    assert (walk.grad(loss), walk.grad(square), walk.grad(x), walk.back()) == (1, None, None, None)
    assert walk.to(x).final and walk.grad(x) == 30
    assert walk.step() is None and walk.grad(x) == 30
    walk.back()
    assert walk.grad("x") == 15
    walk.to("s")
    assert (walk.grad(square), walk.grad(x)) == (5, None)
    walk.reset()
    assert walk.grad(square) is None and walk.step().node is loss


def test_a_leaf_has_no_steps():
    walk = Walk(Value(1))
    assert len(walk) == 0 and walk.step() is None and "chain rule" in walk.table()


def test_a_walk_uses_the_recorded_numbers_and_writes_nothing():
    x, square, loss = shared()
    x.data, x.grad = 9, 7.0
    assert Walk(loss).to(x).total == 30
    assert (x.data, x.grad, square.grad, loss.grad) == (9, 7, 0, 0)
    with pytest.raises(StaleGraphError, match="stale"):
        Walk(loss * x)


def test_bad_arguments():
    walk = Walk(shared()[2])
    with pytest.raises(ValueError, match="does not depend"):
        walk.to(Value(1))
    with pytest.raises(ValueError, match="names are x, s, L"):
        walk.grad("q")
    with pytest.raises(TypeError, match="one Value"):
        Walk([Value(1)])


def test_names_are_labels_then_variables_then_numbers_and_unique():
    labelled, held, twin = Value(1, "v1"), Value(2), Value(3, "v1")
    walk = Walk(labelled * held + twin)
    assert list(walk.recording.names.values()) == ["v1", "held", "v1#2", "v2", "v3"]


def test_the_same_expression_gives_the_same_steps():
    def steps():
        xs = [Value(i) for i in range(20)]
        return [repr(step) for step in Walk(sum(a * b for a in xs for b in xs[:3]))]

    assert steps() == steps()


def test_a_constant_is_shown_inside_its_operation():
    _, _, loss = shared()
    assert Walk(loss).recording.formula(loss) == "s × 5"


def test_a_small_gradient_never_reads_as_zero():
    walk = Walk(Value(1) * 2e-7)
    assert repr(walk.step()).endswith("= 2e-7") and "2e-7" in walk.table()


@pytest.mark.parametrize("x", [12345.0, 99999.0, 123456.0, 0.00012345, 1e21, 5e-324, 0.99999])
def test_numbers_read_back_to_four_digits(x):
    assert float(number(-x).replace("−", "-")) == pytest.approx(-x, rel=5e-4, abs=0)


def test_a_cut_path_says_so():
    *_, last = Walk(relu(sqrt(Value(0))))
    assert last.contribution == 0 and "cuts this path" in repr(last) and "nan" not in repr(last)


@pytest.mark.parametrize(
    "label", ["a:b", "<x>", r"\nabla", '"&amp;"', "{a|b}", "가중치", "น้ำหนัก", "權重"]
)
def test_labels_are_shown_as_typed(label):
    walk = Walk(sigmoid(Value(1, label)) * 2)
    table = walk.table()
    assert label in repr(walk.to(label)) and label in table
    assert len({width(line) for line in table.splitlines()[2:]}) == 1
    assert "<table" in table._repr_html_() and "<x>" not in table._repr_html_()


def test_a_deep_chain():
    x = y = Value(1)
    for _ in range(5000):
        y = y + x
    assert Walk(y).to(x).total == 5001
