import collections
import copy
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from autograd import DomainError, Value
from nn import epochs
from tests.nn.models import OWN_MODELS

RNG = np.random.default_rng(0)
X6, Y2 = RNG.uniform(-1, 1, (11, 6)), RNG.uniform(-1, 1, (11, 2))
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]


def weights(model):
    return [p.data for p in model.parameters()]


def by_hand(model, optimizer, loss, X, Y, epochs, batch_size):
    """The loop that fit stands for, on the scalar engine."""
    rng, history = np.random.default_rng(0), []
    for _ in range(epochs):
        order = rng.permutation(len(X)) if batch_size < len(X) else np.arange(len(X))
        whole = 0
        for start in range(0, len(X), batch_size):
            losses = [loss(model(X[i]), Y[i]) for i in order[start : start + batch_size]]
            optimizer.zero_grad()
            ag.mean(losses).backward()
            optimizer.step()
            whole += ag.total(losses).data
        history.append(whole / len(X))
    return history


def assert_fit_matches(model, make, loss=nn.mse, Y=Y2, batch_size=4, named=None):
    twin = copy.deepcopy(model)
    expected = by_hand(twin, make(twin.parameters()), loss, X6, Y, 3, batch_size)
    optimizer = make(model.parameters())
    history = nn.fit(model, X6, Y, named or loss, optimizer, epochs=3, batch_size=batch_size)
    assert history.loss == pytest.approx(expected, rel=1e-9)
    assert weights(model) == pytest.approx(weights(twin), rel=1e-7, abs=1e-10)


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


def test_batches_too_big_for_a_tape_train_alike(monkeypatch):
    monkeypatch.setattr("autograd.compiler.program._FLOATS_IN_A_BATCH", 1)
    assert_fit_matches(nn.MLP(6, [5, 2], seed=0), OPTIMIZERS[2])


class Halving:
    """An optimiser that owes nothing to ours."""

    def __init__(self, parameters):
        self.values, self.rate = parameters, 0.2

    def step(self):
        self.rate /= 2
        for value in self.values:
            value.data -= self.rate * value.grad

    def zero_grad(self):
        for value in self.values:
            value.grad = 0.0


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


class Wrapped(nn.Module):
    def __init__(self, change):
        self.net, self.change, self.calls = nn.MLP(6, [3, 2], seed=0), change, 0

    def forward(self, x):
        self.calls += 1
        return [self.change(self, y) for y in self.net(x)]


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


def test_a_model_with_changing_state_trains_eagerly(capsys):
    nn.fit(Wrapped(lambda model, y: y / model.calls), X6, Y2, epochs=1)
    assert "kept from an earlier call" in capsys.readouterr().err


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
    monkeypatch.setattr(epochs, "_QUIET_SECONDS", quiet)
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


@pytest.mark.parametrize(
    ("y", "output", "loss", "classes", "expected"),
    [
        (["no", "no", "no", "yes"], "sigmoid", "mse", ["no", "yes"], ["no", "no", "no", "yes"]),
        ([7, 7, 7, 3], "linear", "cross_entropy", [3, 7], [7, 7, 7, 3]),
        ([[0], [0], [0], [1]], "sigmoid", "binary_cross_entropy", [0, 1], [0, 0, 0, 1]),
        ([False, False, False, True], "linear", "mse", None, [0, 0, 0, 1]),
        ([-1, -1, -1, 1], "tanh", "mse", None, [0, 0, 0, 1]),
        ([10, 10, 10, 20], "linear", "sse", None, [0, 0, 0, 1]),
    ],
)
def test_one_output_classifies(y, output, loss, classes, expected):
    model = nn.MLP(2, [1], output=output, seed=0)
    nn.fit(model, GATE, y, loss, "adam", lr=0.1, epochs=500)
    assert model.classes == classes
    assert model.classify(GATE).tolist() == expected


def test_an_unfitted_model_splits_by_its_output():
    for output, expected in (("sigmoid", [0, 1]), ("linear", [0, 1])):
        model = nn.MLP.from_weights([([[1]], None)], output=output)
        assert model.classify([-0.1, 0.1]).tolist() == expected


def test_a_later_fit_keeps_the_classes():
    model = nn.MLP(2, [3], output="softmax", seed=0)
    nn.fit(model, GATE, ["c", "a", "b", "a"], "cross_entropy", epochs=1)
    nn.fit(model, GATE, ["c"] * 4, "cross_entropy")
    assert model.classes == ["a", "b", "c"]
    assert model.classify(GATE).tolist() == ["c"] * 4
    with pytest.raises(ValueError, match="new label 'd' at row 1"):
        nn.fit(model, GATE, ["a", "d", "b", "c"], "cross_entropy")


def test_every_container_gives_the_same_run():
    def run(X, y):
        return nn.fit(nn.MLP(2, [2], seed=0), X, y, "cross_entropy", epochs=3).loss

    frame, labels = pd.DataFrame(GATE, columns=["a", "b"], index=[9, 3, 5, 1]), list("pqqp")
    expected = run(GATE, labels)
    for X in (np.array(GATE, bool), np.float32(GATE), frame, frame.convert_dtypes(), iter(GATE)):
        assert run(X, labels) == expected
    series = pd.Series(labels)
    for y in (series, series.astype("category"), series.to_frame(), pd.get_dummies(series)):
        assert run(GATE, y) == expected
    assert run(GATE, np.array([[0.0], [1.0], [1.0], [0.0]])) == expected


def test_columns_are_matched_by_name():
    model, frame = nn.MLP(2, [1], seed=0), pd.DataFrame(GATE, columns=["a", "b"])
    nn.fit(model, frame, [0, 1, 2, 3])
    assert (model.predict(frame[["b", "a"]]) == model.predict(GATE)).all()
    assert model(frame[["b", "a"]].iloc[1]).data == model(GATE[1]).data
    with pytest.raises(ValueError, match="lacks 'a' and also has 'c'"):
        model.predict(frame.rename(columns={"a": "c"}))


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


def test_a_space_is_a_class_like_any_other():
    model = nn.MLP(1, [3], seed=0)
    model.classes = [" ", "a", "unseen"]
    nn.fit(model, [0, 1], ["a", " "], "cross_entropy", lr=1)
    assert model.classify([0, 1]).tolist() == ["a", " "]
    model.classes = 3
    with pytest.raises(ValueError, match="must list 3 labels"):
        nn.fit(model, [0, 1], ["a", " "])


def test_accuracy_is_reported_only_for_one_class_a_row():
    def accuracy(y, validation_y):
        model = nn.MLP(2, [2], output="sigmoid", seed=0)
        history = nn.fit(model, GATE, y, "cross_entropy", lr=2, validation=(GATE, validation_y))
        return history.val_accuracy[-1:]

    dummies = pd.get_dummies(list("ppqq"))
    assert accuracy(dummies, dummies[["q", "p"]]) == [1]
    assert accuracy(GATE, GATE) == []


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


class Formula(nn.Module):
    def __init__(self, formula):
        self.w, self.formula = Value(0.5), formula

    def forward(self, x):
        return self.formula(self, x)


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
    assert model.class_threshold == 0
    nn.fit(model, GATE, Y, lambda y, t: abs(y - t), epochs=1)
    assert model.class_threshold == 0.5
    with pytest.raises(ValueError, match="from 0 to 1, not -1"):
        nn.fit(nn.Neuron(2, "sigmoid"), GATE, [1, 1, -1, 1], lambda *a: nn.binary_cross_entropy(*a))
    with pytest.raises(DomainError, match="row 1: require_probabilities_sum_to_1"):
        ag.compile(lambda x: nn.cross_entropy(x, 0), 2)([[0.5, 0.5], [0.5, 0.9]])
    with pytest.raises(DomainError, match="from_0_to_1"):
        ag.compile(lambda x: nn.binary_cross_entropy(x, 1), 1)([3])


def prune(model, x):
    model.w.data = 0
    return model.w * x[0]


DROP = ag.custom_op("drop", lambda x: x * (random.random() > 1e-12), lambda x: 1)
ROUND = ag.custom_op("round", lambda x: round(x), lambda x: 1)


@pytest.mark.parametrize(
    ("formula", "loss"),
    [
        (prune, "mse"),
        (lambda m, x: DROP(m.w * x[0]), "mse"),
        (lambda m, x: ROUND(m.w * x[0]), "mse"),
        (lambda m, x: m.w * x[0], lambda y, t: (y - t) ** 2 * {1: 5}.get(t, 1)),
        (lambda m, x: m.w * x[0], lambda y, t: (y - t) ** 2 * [1, 5][int(t)]),
    ],
)
def test_subtler_things_that_a_trace_would_freeze(formula, loss, capsys):
    nn.fit(Formula(formula), GATE, Y, loss, epochs=1)
    assert "eagerly" in capsys.readouterr().err


def test_tracing_leaves_a_models_state_alone(capsys):
    def warm_up(model, y):
        model.net.log.append(y)
        return y * (1 if model.calls < 1000 else 2)

    model = Wrapped(warm_up)
    model.net.log = []
    model.predict(X6)
    assert "eagerly" in capsys.readouterr().err
    assert model.calls == len(X6)
    assert all(isinstance(y.data, float) for y in model.net.log)


def test_a_flat_row_is_refused_by_an_own_module_that_has_seen_wider():
    model = Formula(lambda m, x: m.w * ag.total(x))
    nn.fit(model, GATE, iter(Y), epochs=1)
    with pytest.raises(ValueError, match="flat"):
        model.predict([1, 2])


def test_parameters_in_class_attributes_and_deques_are_found():
    class Odd(nn.Module):
        shared = Value(1)

        def __init__(self):
            self.queue = collections.deque([Value(2)])

    assert weights(Odd()) == [2, 1]
