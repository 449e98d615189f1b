"""`fit` and `predict` compile unasked, so they must compute what the scalar engine would."""

import collections
import gc
import itertools
import os
import pickle
import random
import types
import weakref
from functools import partial

import numpy as np
import pytest

import autograd as ag
import nn
from autograd import Value
from nn.training import compiling, loop
from tests.nn.by_hand import (
    GATE,
    RNG,
    X6,
    Y2,
    Formula,
    Halving,
    Wrapped,
    assert_fit_matches,
    assert_runs_alike,
)

Y = [0, 1, 1, 0]


@pytest.fixture
def counts(monkeypatch):
    """How many traces were made and how many programs built."""
    counted = collections.Counter()

    def counting(name, function):
        return lambda *args, **kwargs: counted.update([name]) or function(*args, **kwargs)

    for name in ("trace", "Program"):
        monkeypatch.setattr(compiling, name, counting(name, getattr(compiling, name)))
    return counted


@pytest.mark.parametrize(
    "change",
    [
        lambda model, y: y if y > 0 else 0.5 * y,
        lambda model, y: y * (random.random() > 1e-12),  # any two traces agree
        lambda model, y: y * (RNG.random() > 1e-12),
        lambda model, y: y * model.net.layers[0].neurons[0].w[0].data,
    ],
)
def test_what_cannot_be_traced_trains_eagerly_with_one_line(change, capsys):
    assert_fit_matches(Wrapped(change), nn.SGD)
    assert capsys.readouterr().err.count("eagerly") == 1


def prune(model, x):
    model.w.data = 0
    return model.w * x[0]


DROP = ag.custom_op("drop", lambda x: x * (random.random() > 1e-12), lambda x: 1)
NOISY = ag.custom_op("noisy", lambda x: x, lambda x: 1.0 * (random.random() > 1e-12))
ROUND = ag.custom_op("round", lambda x: round(x), lambda x: 1)


@pytest.mark.parametrize(
    ("formula", "loss"),
    [
        (prune, "mse"),
        (lambda m, x: DROP(m.w * x[0]), "mse"),
        (lambda m, x: NOISY(m.w * x[0]), "mse"),
        (lambda m, x: ROUND(m.w * x[0]), "mse"),
        (lambda m, x: m.w * x[0], lambda y, t: (y - t) ** 2 * {1: 5}.get(t, 1)),
        (lambda m, x: m.w * x[0], lambda y, t: (y - t) ** 2 * [1, 5][int(t)]),
    ],
)
def test_subtler_things_that_a_trace_would_freeze(formula, loss, capsys):
    nn.fit(Formula(formula), GATE, Y, loss, epochs=1)
    assert "eagerly" in capsys.readouterr().err


@pytest.mark.parametrize(
    "weight", [lambda t: {3: 5}.get(t[0], 1), lambda t: ag.where(t[0] == t[1], 5, 1)]
)
def test_a_loss_may_single_out_a_rare_target(weight):
    targets = np.c_[np.arange(11.0), np.full(11, 3)]
    assert_runs_alike(
        lambda: (nn.MLP(6, [2], seed=0), {"loss": lambda y, t: weight(t) * nn.mse(y, t) / 9}),
        Y=targets,
    )


@pytest.mark.parametrize("kind", [nn.SGD, nn.Adam])
@pytest.mark.parametrize(
    "share",
    [
        lambda opt: min(1, opt.steps / 5),
        lambda opt: 3 if opt.steps == 7 else 0,  # only for a while
        lambda opt: {4: 2}.get(opt.steps, 1),
        lambda opt: float(opt.state.sum() > 0),
    ],
)
def test_a_loss_that_reads_the_optimiser(share, kind, capsys):
    def build():
        model = Wrapped()
        optimizer = kind(model.parameters(), 0.05)
        first = model.parameters()[0]
        return model, {
            "optimizer": optimizer,
            "loss": lambda y, t: nn.mse(y, t) + share(optimizer) * first**2,
        }

    assert_runs_alike(build, epochs=5)
    assert len(capsys.readouterr().err.splitlines()) <= 1


def test_holding_an_optimiser_without_reading_it_costs_no_traces(counts, capsys):
    model = Wrapped()
    model.optimizer = nn.Adam(model.parameters())

    def decayed(y, t):
        return nn.mse(y, t) + ag.mean([p**2 for p in model.parameters()])

    nn.fit(model, X6, Y2, decayed, model.optimizer, epochs=300)
    assert counts["trace"] < 100 and not capsys.readouterr().err
    assert type(model.optimizer) is nn.Adam


SETTINGS = types.ModuleType("settings")


@pytest.mark.parametrize("course", [lambda step: 0.9**step, lambda step: 1 + (step in (4, 5))])
@pytest.mark.parametrize("mover", ["step", "update", "schedule"])
@pytest.mark.parametrize("place", ["attribute", "Value", "module"])
def test_a_temperature_that_is_moved_between_steps(course, mover, place, capsys):
    def build():
        SETTINGS.T = 1.0
        model = Wrapped(
            lambda m, y: y * m.T * m.held * SETTINGS.T, T=1.0, held=Value(1, role="input")
        )
        where = {
            "attribute": (model, "T"),
            "Value": (model.held, "data"),
            "module": (SETTINGS, "T"),
        }

        def move(step):
            setattr(*where[place], course(step))
            return 0.1

        def moving(self, *arrays):
            getattr(nn.SGD, mover)(self, *arrays)
            move(self.steps)

        if mover == "schedule":
            return model, {"lr": move}
        return model, {"optimizer": type("Moving", (nn.SGD,), {mover: moving})(model.parameters())}

    assert_runs_alike(build, epochs=4)
    assert capsys.readouterr().err.count("traced again") == (place != "Value")


def test_a_number_that_an_own_operation_reads_is_not_frozen():
    def build():
        scale = [1.0]
        scaled = ag.custom_op("scaled", lambda x: x * scale[0], lambda x: scale[0])
        return Wrapped(lambda m, y: scaled(y)), {
            "on_epoch": lambda _: scale.insert(0, scale[0] / 2)
        }

    assert_runs_alike(build)


def test_a_schedule_that_changes_the_loss_for_a_while():
    def build():
        weight = 1

        def rate(step):
            nonlocal weight
            weight = 3 if step == 4 else 1
            return 0.1

        return nn.MLP(6, [2], seed=0), {"lr": rate, "loss": lambda y, t: weight * nn.mse(y, t)}

    assert_runs_alike(build)


def test_a_temperature_that_ends_at_zero_is_no_divergence():
    model = Formula(lambda m, x: m.w * x[0] / m.T, T=1.0)

    class Cooling(nn.SGD):
        def step(self):
            super().step()
            model.T -= 0.5

    history = nn.fit(model, GATE, Y, optimizer=Cooling([model.w]), epochs=2)
    assert len(history.loss) == 2 and model.T == 0


@pytest.fixture
def hidden(tmp_path):
    """A number that no snapshot can see."""
    name = str(tmp_path / "scale")

    def scale(new=None):
        with open(name, "r" if new is None else "w") as file:
            return float(file.read()) if new is None else file.write(str(new))

    scale(1)
    return scale


@pytest.mark.parametrize("make", [nn.Adam, type("Own", (nn.Adam,), {}), Halving])
def test_a_change_out_of_reach_is_found_and_the_run_goes_back(make, hidden, capsys):
    def build():
        hidden(1)
        model, seen = Wrapped(lambda m, y: y * hidden()), []
        calls.append(seen)

        def on_epoch(history):
            seen.append(history.loss[-1])
            hidden(2 if len(history.loss) == 2 else 1)

        return model, {"optimizer": make(model.parameters(), 0.05), "on_epoch": on_epoch}

    calls = []
    assert_runs_alike(build, epochs=5)
    assert calls[1] == pytest.approx(calls[0])
    assert capsys.readouterr().err.count("eagerly from epoch 3") == 1


@pytest.mark.parametrize("patience", [0, 1e9])
def test_a_change_out_of_reach_is_found_on_the_way_or_at_the_end(
    patience, hidden, monkeypatch, capsys
):
    """The scale changes as epoch 1025 begins, just after a check."""

    def validate(run):
        if run._done == 1024:
            hidden(2)

    def advance(run, epochs, real=loop.Run._advance):
        validate(run)
        return real(run, epochs)

    monkeypatch.setattr(loop.Run, "_advance", advance)
    monkeypatch.setattr(loop, "_WORK_FOR_EACH_CHECK", patience)
    model = Formula(lambda m, x: m.w * x[0] * hidden())
    history = nn.fit(model, [1], [3], epochs=1400, progress=False)
    assert len(history.loss) == 1400 and model.w.data == pytest.approx(1.5)
    assert ("from epoch 1025" in capsys.readouterr().err) == (patience == 0)


def test_a_change_out_of_reach_is_found_in_any_length_of_row(hidden):
    def build():
        hidden(1)
        model = Formula(lambda m, x: m.w * x[0] * (hidden() if len(x) == 2 else 1))
        return model, {"on_epoch": lambda history: hidden(len(history.loss) / 4 + 0.75)}

    assert_runs_alike(build, [[1], [1, 0], [1, 0, 0], [1, 0, 0, 0]], [3] * 4)


def test_a_run_that_diverges_only_on_an_outdated_program_is_repeated(hidden):
    def build():
        hidden(1)
        model = Formula(lambda m, x: m.w * x[0] * hidden())
        optimizer = nn.SGD([model.w])

        def rescale(_):
            hidden(1e-3)
            optimizer.lr = 1e5

        return model, {"optimizer": optimizer, "on_epoch": rescale}

    assert_runs_alike(build, [[1]] * 8, [3] * 8, batch_size=1)


def test_ctrl_c_keeps_no_step_of_an_outdated_program(hidden):
    def rate(step):
        if step == 5:
            raise KeyboardInterrupt
        return 0.1

    model, seen = Formula(lambda m, x: m.w * x[0] * hidden()), []

    def on_epoch(_):
        seen.append(model.w.data)
        hidden(2)

    history = nn.fit(model, [1] * 3, [3] * 3, lr=rate, batch_size=1, on_epoch=on_epoch)
    assert history.interrupted and len(history.loss) == 1 and [model.w.data] == seen


def dropping(draw):
    return Formula(lambda m, x: ag.total([m.w * v * float(draw() > 0.1) for v in x]))


@pytest.mark.parametrize("library", ["random", "numpy", "generator", "torch"])
def test_rare_draws_are_never_frozen_and_probes_use_none_up(library, capsys):
    if library == "torch":
        torch = pytest.importorskip("torch")
    own = np.random.default_rng()
    seed, draw = {
        "random": lambda: (random.seed, lambda: random.random()),
        "numpy": lambda: (np.random.seed, lambda: np.random.rand()),
        "generator": lambda: (
            lambda n: setattr(own.bit_generator, "state", np.random.PCG64(n).state),
            lambda: own.random(),
        ),
        "torch": lambda: (torch.manual_seed, lambda: torch.rand(1).item()),
    }[library]()
    for n in range(25):
        following = []

        def build(n=n, following=following):
            following.append(draw())
            seed(n)
            return dropping(draw), {}

        assert_runs_alike(build, GATE, Y, epochs=2)
        assert draw() == following[1]
        assert capsys.readouterr().err.count("eagerly") == 1


def test_rare_draws_that_have_no_state_are_never_frozen(capsys):
    for _ in range(100):
        nn.fit(dropping(lambda: os.urandom(1)[0] / 256), GATE, Y, epochs=1)
        assert "eagerly" in capsys.readouterr().err


def keep_in_a_deque(model, y):
    model.recent.append(y)
    return y


def keep_in_an_array(model, y):
    model.last[0] = y
    return y


def average_in_a_value(model, y):
    model.mean.data = 0.9 * model.mean.data + 0.1 * y.data
    return y - model.mean


def count(model, y):
    model.calls += 1
    return y * (1 if model.calls < 30 else 2)


@pytest.mark.parametrize("change", [keep_in_a_deque, keep_in_an_array, average_in_a_value, count])
def test_a_model_with_state_runs_eagerly_and_ends_as_it_would_by_hand(change, capsys):
    def build():
        state = {"recent": collections.deque(maxlen=3), "last": np.array([0], object), "calls": 0}
        return Wrapped(change, mean=Value(0, role="input"), **state), {}

    def state(model):
        return [model.calls, *[getattr(y, "data", y) for y in (*model.recent, *model.last)]]

    model, twin = assert_runs_alike(build)
    assert state(model) == pytest.approx(state(twin))
    np.testing.assert_allclose(model.predict(X6), [[y.data for y in twin(x)] for x in X6])
    assert state(model) == pytest.approx(state(twin))
    assert capsys.readouterr().err.count("eagerly") == 2


def test_a_model_that_takes_from_an_iterator_runs_eagerly(capsys):
    model = Formula(lambda m, x: m.w * x[0] * (1 + (next(m.calls) > 200)), calls=itertools.count())
    nn.fit(model, [1], [3], epochs=400)
    assert model.w.data == pytest.approx(1.5) and "iterator" in capsys.readouterr().err


def test_a_result_computed_outside_forward_is_not_taken_for_a_constant(capsys):
    def build():
        model = Formula(lambda m, x: m.kept * x[0])
        model.kept = model.w * Value(2, role="input")
        return model, {}

    model, _ = assert_runs_alike(build, GATE, Y)
    assert model.w.data != 0.5 and "outside forward" in capsys.readouterr().err


def test_predict_compiles_once_and_is_never_stale(counts, hidden):
    model = Wrapped(lambda m, y: y * m.scale * hidden(), scale=1)

    def check():
        np.testing.assert_allclose(model.predict(X6), [[y.data for y in model(x)] for x in X6])

    check()
    model.parameters()[-1].data = 5
    check()
    assert counts["Program"] == 1
    for change in (
        lambda: setattr(model, "scale", 2),
        lambda: hidden(3),
        lambda: setattr(model.net.layers[1].neurons[0], "b", Value(9)),
        lambda: setattr(model.net.layers[0].neurons[0], "activation", "tanh"),
    ):
        change()
        check()


def test_predict_leaves_nothing_on_the_model_and_does_not_keep_it_alive():
    model = nn.MLP(6, [3, 2], seed=0)
    before, alive = pickle.dumps(model), weakref.ref(model)
    model.predict(X6)
    assert pickle.dumps(model) == before
    del model
    gc.collect()
    assert alive() is None


def test_predict_says_once_why_it_runs_eagerly(capsys):
    model = Wrapped(lambda m, y: y * y.data)
    assert (model.predict(X6) == model.predict(X6)).all()
    assert capsys.readouterr().err.count("eagerly") == 1


def test_a_schedule_may_read_the_weights_through_the_optimiser():
    def build():
        model = nn.MLP(6, [2], seed=0)
        optimizer = nn.Adam(model.parameters())
        return model, {"optimizer": optimizer, "lr": lambda _: abs(optimizer.parameters[0].data)}

    assert_runs_alike(build)


@pytest.mark.parametrize("formula", [lambda m, x: m.w * x[0], lambda m, x: m.w * x[0].data])
@pytest.mark.parametrize("rows", [4, 40])
def test_a_weight_that_on_epoch_brings_in_is_named(formula, rows, capsys):
    model = Formula(formula)
    for name, lines in ("unused", 0), ("w", 1):
        replace = partial(lambda name, _: setattr(model, name, Value(7)), name)
        nn.fit(model, [1] * rows, [3] * rows, epochs=3, on_epoch=replace)
        assert capsys.readouterr().err.count("Value(7) in Formula.w, which on_epoch made") == lines


def test_an_optimisers_list_may_not_change_on_the_way():
    model = nn.MLP(2, [1], seed=0)
    first, second, _ = model.parameters()
    optimizer = nn.SGD([first])
    with pytest.raises(ValueError, match="list of parameters has changed"):
        nn.fit(
            model,
            GATE,
            Y,
            optimizer=optimizer,
            on_epoch=lambda _: optimizer.parameters.append(second),
        )


@pytest.mark.parametrize("batch_size", [None, 4])
def test_the_data_is_read_once_however_the_steps_are_taken(batch_size):
    X = X6.copy()
    plain, changed = (
        nn.fit(nn.MLP(6, [2], seed=0), X, Y2, epochs=3, batch_size=batch_size, on_epoch=call).loss
        for call in (None, lambda _: X.fill(0))
    )
    assert changed == pytest.approx(plain)
