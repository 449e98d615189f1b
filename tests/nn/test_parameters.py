"""Every weight trains, or `fit` names it."""

import collections
import dataclasses
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import nn
from autograd import Value, detach
from nn.parameters import holdings
from tests.nn.by_hand import Formula, weights

X = np.linspace(-1, 1, 9)
Y = 3 * X + 1


@dataclasses.dataclass(slots=True)
class Slotted:
    slope: Value


class Private:
    __slots__ = ("__slope", "unset")

    def __init__(self, slope):
        self.__slope = slope


@pytest.mark.parametrize(
    "hold",
    [
        Slotted,
        Private,
        lambda v: pd.Series({"slope": v}),
        lambda v: pd.DataFrame({"n": [1], "slope": [v]}),
        lambda v: collections.deque([v]),
        lambda v: np.array([[v]]),
        lambda v: [[0.0] * 50] * 50 + [[1.0, ({"deep": [[v]]},)]],
        lambda v: [np.zeros(2), np.array([v])],
        lambda v: type("Config", (), {"slope": v})(),
    ],
)
def test_a_weight_trains_wherever_the_model_holds_it(hold):
    slope = Value(0.1)
    model = Formula(lambda m, x: slope * x[0] + m.w, holder=hold(slope))
    nn.fit(model, X, Y, epochs=300)
    assert weights(model) == pytest.approx([1, 3])


def test_class_attributes_are_the_models_own():
    class Shared(nn.Module):
        first, rest = Value(2), (Value(3),)
        named: ClassVar = {"w": Value(4)}

        def __init__(self):
            self.own = Value(1)

    assert weights(Shared()) == [1, 2, 3, 4]


def test_data_that_a_model_holds_is_not_visited_cell_by_cell():
    rows = [[[1.0, 2], "label"] for _ in range(1000)]
    model = Formula(None, rows=rows, records=[{"a": 1.5}] * 1000, arrays=list(np.eye(99)))
    assert len(list(holdings(model))) < 20 and weights(model) == [0.5]


@pytest.mark.parametrize("branching", [False, True])
def test_an_outer_weight_is_named(branching):
    def line(m, x):
        return m.w if branching and x[0] < 0.5 else slope * x[0] + m.w

    slope = Value(0.1)
    with pytest.raises(ValueError, match=r"Value\(0.1\) in slope.*parameters\(\) lacks"):
        nn.fit(Formula(line), X, Y)


def test_an_outer_weight_that_only_long_rows_use_is_named():
    extra = Value(0.1, "extra")
    with pytest.raises(ValueError, match="extra"):
        nn.fit(Formula(lambda m, x: m.w * x[0] * (extra if len(x) > 1 else 1)), [[1], [1, 2]])


def test_a_slope_in_an_activation_or_a_loss_is_named():
    slope = Value(0.25)
    with pytest.raises(ValueError, match=r"Value\(0.25\)"):
        nn.fit(nn.MLP(1, [3, 1], lambda z: z.leaky_relu(slope)), X, Y)
    with pytest.raises(ValueError, match=r"Value\(0.25\)"):
        nn.fit(nn.MLP(1, [1]), X, Y, lambda y, t: (y - t) ** 2 * slope)


@pytest.mark.parametrize("make", [lambda m: Value(1) * 0.1, lambda m: m.w * 2])
def test_a_weight_that_was_computed_is_named(make):
    model = Formula(lambda m, x: m.slope * x[0] + m.w)
    model.slope = make(model)
    with pytest.raises(ValueError, match=r"in Formula.slope.*result of an operation"):
        nn.fit(model, X, Y)
    assert model.w.data == 0.5


def test_freezing_on_purpose(capsys):
    inside, marked, detached = Value(3), Value(3, role="input"), Value(3)
    for formula in (
        lambda m, x: marked * x[0] + m.w,
        lambda m, x: detach(detached) * x[0] + m.w,
        lambda m, x: Value(3) * x[0] + m.w,
    ):
        nn.fit(model := Formula(formula), X, Y)
        assert model.w.data == pytest.approx(1)
    model = Formula(lambda m, x: m.slope * x[0] + m.w, slope=inside)
    nn.fit(model, X, 2 * X + 1, optimizer=nn.SGD([model.w]))
    assert weights(model) == [pytest.approx(1), 3] and not capsys.readouterr().err


def test_an_optimisers_own_list_decides_about_an_outer_weight(capsys):
    slope = Value(0.1)
    model = Formula(lambda m, x: slope * x[0] + m.w)
    nn.fit(model, X, Y, optimizer=nn.SGD(model.parameters()))
    assert slope.data == 0.1 and capsys.readouterr().err.count("Value(0.1) in slope") == 1
    nn.fit(model, X, Y, optimizer=nn.SGD([model.w, slope]), epochs=300)
    assert slope.data == pytest.approx(3) and not capsys.readouterr().err


def test_weights_that_the_first_call_makes_are_trained():
    def lazy(m, x):
        if not hasattr(m, "slopes"):
            m.slopes = [Value(0) for _ in x]
        return m.slopes[0] * x[0] + m.w

    nn.fit(model := Formula(lazy), X, Y, epochs=300)
    assert weights(model) == pytest.approx([1, 3])


def test_state_left_by_an_earlier_call_is_no_lost_weight():
    def recurrent(m, x):
        m.state = (m.w * x[0] + detach(m.state) / 2 + 0 * m.state).tanh()
        return m.state

    model = Formula(recurrent, state=0.0)
    nn.fit(model, X, X, epochs=2)
    assert len(nn.fit(model, X, X, epochs=2).loss) == 2 and model.w.data > 0.5
