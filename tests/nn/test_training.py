import tracemalloc

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from autograd import DomainError, Value
from nn.training import loop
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
    by_hand,
    weights,
)
from tests.nn.models import OWN_MODELS

OPTIMIZERS = [nn.SGD, lambda p: nn.SGD(p, 0.05, momentum=0.9), lambda p: nn.Adam(p, 0.01)]


@pytest.mark.parametrize("make", OPTIMIZERS)
@pytest.mark.parametrize("batch_size", [1, 4, 11, 50])
def test_fit_is_the_hand_written_loop(make, batch_size):
    assert_fit_matches(nn.MLP(6, [5, 3, 2], seed=0), make, batch_size=batch_size)


@pytest.mark.parametrize("kind", OWN_MODELS)
def test_own_modules_and_losses_are_compiled(kind, capsys):
    def loss(outputs, targets):
        return ag.total([(y - t).softplus() + abs(y) for y, t in zip(outputs, targets)])

    model = kind()
    assert_fit_matches(model, nn.SGD, loss)
    expected = [[y.data for y in model(x)] for x in X6]
    np.testing.assert_allclose(model.predict(X6), expected, atol=1e-12)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("output", "loss"),
    [
        ("softmax", nn.cross_entropy),
        ("linear", lambda y, t: nn.cross_entropy(y, t, logits=True)),
        ("sigmoid", lambda y, t: ag.total(map(nn.binary_cross_entropy, y, t))),
    ],
)
def test_cross_entropy_suits_the_output(output, loss):
    model, one_hot = nn.MLP(6, [4, 3], "tanh", output, seed=0), np.eye(3)[np.arange(11) % 3]
    assert_fit_matches(model, nn.SGD, loss, one_hot, named="cross_entropy")


def test_any_optimiser_works_and_others_parameters_stay():
    assert_fit_matches(nn.MLP(6, [5, 2], seed=0), Halving)
    assert_fit_matches(nn.MLP(6, [5, 2], seed=0), lambda p: nn.Adam(p[:30:-1]))


def test_an_optimiser_keeps_its_state_between_fit_and_step():
    model, twin = (nn.MLP(6, [3, 2], seed=0) for _ in range(2))
    by_hand(twin, nn.Adam(twin.parameters(), 0.1), nn.mse, X6, Y2, 6, 11)
    optimizer = nn.Adam(model.parameters(), 0.1)
    nn.fit(model, X6, Y2, optimizer=optimizer, epochs=2)
    by_hand(model, optimizer, nn.mse, X6, Y2, 2, 11)
    nn.fit(model, X6, Y2, optimizer=optimizer, epochs=2)
    assert weights(model) == pytest.approx(weights(twin))


def test_the_seed_fixes_the_run():
    def run(seed):
        return nn.fit(nn.MLP(6, [3, 2], seed=0), X6, Y2, epochs=5, batch_size=2, seed=seed).loss

    assert run(1) == run(1) != run(2)


def test_a_cut_path_with_an_infinite_slope_trains():
    def change(model, y):
        return y + ((0 * y).sqrt() - 1).relu()

    assert_fit_matches(Wrapped(change), nn.SGD)


@pytest.mark.parametrize(("lr", "batch_size"), [(5, None), (1e6, 2), (1e300, None)])
def test_divergence_names_the_epoch_and_leaves_usable_weights(lr, batch_size):
    model = nn.MLP(6, [2], seed=0)
    with pytest.raises(DomainError, match=r"diverged in epoch \d+.*smaller"):
        nn.fit(model, X6, Y2, lr=lr, epochs=1000, batch_size=batch_size)
    assert np.abs(weights(model)).max() < 10


def test_a_bad_row_is_named_and_the_rate_is_not_blamed():
    class Logarithm(nn.Module):
        def __init__(self):
            self.w = Value(1)

        def forward(self, x):
            return self.w * x[0].log()

    with pytest.raises(DomainError, match=r"^row 2: log\(x1 = -3\)"):
        nn.fit(Logarithm(), [1, 2, -3], [0, 0, 0])


def test_ctrl_c_keeps_the_progress(capsys):
    class Interrupted(nn.Adam):
        def update(self, *arrays):
            if self.steps == 150:
                raise KeyboardInterrupt
            super().update(*arrays)

    model, twin = (nn.MLP(6, [3, 2], seed=0) for _ in range(2))
    history = nn.fit(model, X6, Y2, optimizer=Interrupted(model.parameters()), epochs=1000)
    assert history.interrupted
    assert history.loss == nn.fit(twin, X6, Y2, optimizer="adam", epochs=150).loss
    assert weights(model) == weights(twin)
    assert "Interrupted after 150 epochs" in capsys.readouterr().err


@pytest.mark.parametrize(("quiet", "progress"), [(60, True), (-1, True), (-1, False)])
def test_only_long_runs_show_a_bar(quiet, progress, monkeypatch, capsys):
    monkeypatch.setattr(loop, "_QUIET_SECONDS", quiet)
    nn.fit(nn.MLP(6, [2]), X6, Y2, progress=progress)
    assert ("100/100" in capsys.readouterr().err) == (progress and quiet < 0)


@pytest.mark.parametrize("change", [lambda m, y: y, lambda m, y: y if y > 0 else +y])
def test_validation(change):
    model, labels = Wrapped(change), np.array(["a", "b"])[(X6[:, 0] > 0) * 1]
    checks = X6[7:], labels[7:]
    history = nn.fit(model, X6[:7], labels[:7], "cross_entropy", epochs=5, validation=checks)
    losses = [nn.cross_entropy(model(x), int(t == "b"), logits=True) for x, t in zip(*checks)]
    assert len(history.val_loss) == len(history.val_accuracy) == 5
    assert history.val_loss[-1] == pytest.approx(ag.mean(losses).data)
    assert history.val_accuracy[-1] == np.mean(model.classify(X6[7:]) == labels[7:])


Y = [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[0, 0], [0, None]], [0, 1], {}, "missing value at row 1, column 1"),
        (np.array([[0, 0], [np.inf, 1]]), [0, 1], {}, "inf.*row 1, column 0"),
        (np.ma.masked_equal(GATE, 1), Y, {}, "missing value at row 1, column 1"),
        (pd.DataFrame({"a": [1, 2], "b": [1, "n/a"]}), [0, 1], {}, r"'n/a'.*column 1 \('b'\)"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([1, None])}), [0, 1], {}, "missing.*row 1"),
        ([[0, 0], [0, "1"]], [0, 1], {}, "text '1'.*row 1, column 1"),
        (GATE, Y, {"lr": lambda step: -1}, r"lr\(0\) must be at least 0"),
        ([[0, 0], [0]], [0, 1], {}, "row 1 of X has 1 columns"),
        ([], [], {}, "no rows"),
        ([0, 1], [0, 1], {}, "takes 2 input.*flat"),
        ([[0, 1, 2]], [0], {}, "takes 2 input.*3 column"),
        (GATE, [0, 1], {}, "X has 4 rows, but y has 2"),
        (GATE, GATE, {}, "1 output.*2 columns"),
        (GATE, [0, 1, np.nan, 0], {}, "missing value at row 2"),
        (GATE, [0, 1.5, "?", 0], {}, r"text '\?'.*row 2"),
        (GATE, ["a", "b", None, "a"], {}, "missing value at row 2"),
        (GATE, ["a", "b", 1, "a"], {}, "number 1 among text"),
        (GATE, ["a", "b", "b ", "a"], {}, "3 distinct.*'b '"),
        (GATE, Y, {"loss": "hinge"}, "unknown loss.*mse"),
        (GATE, Y, {"loss": "cross_entropy"}, "not tanh"),
        (GATE, Y, {"optimizer": "lbfgs"}, "unknown optimizer"),
        (GATE, Y, {"optimizer": nn.SGD([Value(1)])}, "none of this model's"),
        (GATE, Y, {"batch_size": 0}, "at least 1"),
        (GATE, Y, {"lr": -1}, "at least 0"),
        (GATE, Y, {"validation": (GATE, [0])}, "validation X has 4 rows"),
    ],
)
def test_bad_input_is_refused_before_training(X, y, options, message):
    model = nn.MLP(2, [1], output="tanh", seed=0)
    before = weights(model)
    with pytest.raises(ValueError, match=message):
        nn.fit(model, X, y, **options)
    assert (weights(model), model.classes) == (before, None)


def test_predict_memory_follows_the_batch():
    model, X = nn.MLP(2, [64, 64, 1], seed=0), RNG.normal(size=(600_000, 2))
    tracemalloc.start()
    outputs = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < outputs.nbytes + 20e6  # one hidden layer for all the rows would take 300 MB
    assert outputs[-1, 0] == pytest.approx(model(X[-1]).data)


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 1, "lr": 50},
        {"lr": 1e200},
        {"lr": 1e200, "validation": (X6, Y2)},
        {"lr": 1e200, "loss": lambda y, t: y[0]},
    ],
)
def test_divergence_within_the_first_epoch(options):
    model = nn.MLP(6, [2], seed=0)
    before = weights(model)
    with pytest.raises(DomainError, match="diverged in epoch 1 "):
        nn.fit(model, X6, Y2, epochs=1, **options)
    assert weights(model) == before


def test_a_huge_loss_that_falls_is_no_divergence():
    history = nn.fit(nn.MLP(6, [2], seed=0), X6, Y2 * 1e12, batch_size=1, epochs=20)
    assert 1e20 < history.loss[-1] < history.loss[0]


@pytest.mark.parametrize("batch_size", [None, 4])
def test_an_infinity_that_an_activation_hides_still_raises(batch_size):
    X = np.ones((50, 1))
    X[41] = 0
    model = Formula(lambda m, x: m.w * ag.tanh(1 / x[0]))
    with pytest.raises(DomainError, match=r"^row 41: div"):
        nn.fit(model, X, np.arange(50) / 50, batch_size=batch_size)


@pytest.mark.parametrize("squash", [lambda z: z.exp() / (1 + z.exp()), lambda z: z.sigmoid() * 0.9])
def test_a_probability_is_never_read_as_a_logit(squash):
    with pytest.raises(ValueError, match="softmax, sigmoid or linear"):
        nn.fit(nn.MLP(2, [1], output=squash), GATE, Y, "cross_entropy")


def test_a_wrapped_loss_keeps_its_threshold_and_its_refusals():
    model = nn.MLP(2, [1], seed=0)
    nn.fit(model, GATE, Y, lambda y, t: nn.binary_cross_entropy(y, t, logits=True), epochs=1)
    assert model.data_schema.threshold == 0
    nn.fit(model, GATE, Y, lambda y, t: abs(y - t), epochs=1)
    assert model.data_schema.threshold == 0.5
    with pytest.raises(ValueError, match="from 0 to 1, not -1"):
        nn.fit(nn.Neuron(2, "sigmoid"), GATE, [1, 1, -1, 1], lambda *a: nn.binary_cross_entropy(*a))


def test_a_flat_row_is_refused_by_an_own_module_that_has_seen_wider():
    model = Formula(lambda m, x: m.w * ag.total(x))
    nn.fit(model, GATE, iter(Y), epochs=1)
    with pytest.raises(ValueError, match="flat"):
        model.predict([1, 2])


@pytest.mark.parametrize("batch_size", [None, 1, 4])
def test_a_softmax_written_by_hand_is_not_taken_for_logits(batch_size):
    def shares(model, x):
        powers = [(model.w * v).exp() for v in x[:3]]
        whole = ag.total(powers)
        return [power / whole for power in powers]

    one_hot, size = np.eye(3)[np.arange(11) % 3], batch_size or 11
    assert_fit_matches(Formula(shares), nn.SGD, nn.cross_entropy, one_hot, size, "cross_entropy")


@pytest.mark.parametrize("make", OPTIMIZERS)
def test_a_schedule_sets_each_steps_rate(make, capsys):
    def build():
        model = Wrapped()
        optimizers.append(make(model.parameters()))
        return model, {"optimizer": optimizers[-1], "lr": lambda step: 0.1 / (1 + step)}

    optimizers = []
    assert_runs_alike(build)
    assert optimizers[1].lr == make([Value(1)]).lr and optimizers[1].steps == 9
    assert not capsys.readouterr().err


def test_a_schedule_is_asked_once_a_step():
    asked = []
    nn.fit(Wrapped(), X6, Y2, lr=lambda step: asked.append(step) or 0.1, epochs=3, batch_size=4)
    assert asked == list(range(9))


@pytest.mark.parametrize("kind", [Wrapped, lambda: nn.MLP(6, [3, 2], seed=0)])
def test_on_epoch_sees_the_values_and_the_history_as_they_are(kind):
    def build():
        model, log = kind(), []
        logs.append(log)
        return model, {"on_epoch": lambda h: log.append([len(h.loss), h.loss[-1], *weights(model)])}

    logs = []
    assert_runs_alike(build)
    np.testing.assert_allclose(*logs)
    assert len(logs[1]) == 3


def halve_a_weight(model, optimizer):
    model.parameters()[0].data /= 2


def halve_the_rate(model, optimizer):
    optimizer.lr /= 2


def forget_the_momentum(model, optimizer):
    optimizer.state[:] = 0


def raise_a_held_value(model, optimizer):
    model.held.data += 0.5


def raise_a_number(model, optimizer):
    model.scale += 0.5


def change_an_activation(model, optimizer):
    model.net.layers[0].neurons[0].activation = lambda z: z if z > 0 else z / 2


@pytest.mark.parametrize("momentum", [0, 0.5])
@pytest.mark.parametrize(
    "change",
    [
        halve_a_weight,
        halve_the_rate,
        forget_the_momentum,
        raise_a_held_value,
        raise_a_number,
        change_an_activation,
    ],
)
def test_whatever_on_epoch_changes_counts(change, momentum, capsys):
    def build():
        model = Wrapped(lambda m, y: y * m.scale * m.held, scale=1.0, held=Value(1, role="input"))
        optimizer = nn.SGD(model.parameters(), 0.01, momentum)
        return model, {"optimizer": optimizer, "on_epoch": lambda _: change(model, optimizer)}

    assert_runs_alike(build, np.tile(X6, (3, 1)), np.tile(Y2, (3, 1)))
    assert bool(capsys.readouterr().err) == (change is change_an_activation)


def test_on_epoch_may_change_a_stock_model():
    def build():
        model = nn.MLP(6, [3, 2], seed=0)
        neuron = model.layers[0].neurons[0]
        return model, {"on_epoch": lambda _: setattr(neuron, "activation", "tanh")}

    assert_runs_alike(build)


def test_on_epoch_can_stop_the_run_and_its_last_change_stands():
    def stop(history):
        if len(history.loss) == 3:
            model.w.data = 7
            raise StopIteration

    model = Formula(lambda m, x: m.w * x[0])
    assert len(nn.fit(model, GATE, Y, on_epoch=stop).loss) == 3 and model.w.data == 7


def test_fit_leaves_each_grad_alone():
    for change in (lambda m, y: y, lambda m, y: y if y > 0 else +y):
        model = Wrapped(change)
        for parameter in model.parameters():
            parameter.grad = 3.0
        nn.fit(model, X6, Y2, optimizer=nn.SGD(model.parameters()[:5]), epochs=2)
        assert {p.grad for p in model.parameters()} == {3.0}
