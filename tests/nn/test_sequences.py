"""Tokens, rows of differing lengths, `fit` with no y, and dropout."""

import random

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from autograd import DomainError, Value, take
from tests.nn.by_hand import X6, Y2, Formula, assert_runs_alike
from tests.nn.models import values

_rng = random.Random(0)
WORDS = [[_rng.randrange(5) for _ in range(n)] for n in [2, 3, 4] * 9 + [7]]


class Reader(nn.Module):
    """Gives the logits of the next token, at each position."""

    def __init__(self, p=0):
        self.table, self.out = values(random.Random(0), 5, 3), nn.Layer(3, 5, "linear", seed=0)
        self.drop = nn.Dropout(p)

    def forward(self, x):
        h, logits = [0.0] * 3, []
        for token in x:
            h = [ag.tanh(a + b) for a, b in zip(h, self.drop(take(self.table, token)))]
            logits.append(self.out(h))
        return logits


def next_token(logits, tokens):
    return ag.mean([nn.cross_entropy(z, t, logits=True) for z, t in zip(logits, tokens)])


class Speller(Reader):
    def forward(self, x):
        return next_token(super().forward(x[:-1]), x[1:])


class Sorter(Reader):
    def forward(self, x):
        return super().forward(x)[-1]


@pytest.mark.parametrize("batch_size", [1, 5, 100])
def test_with_no_y_forward_returns_the_loss(batch_size, capsys):
    def build():
        model = Speller()
        return model, {"optimizer": nn.Adam(model.parameters(), 0.05)}

    assert_runs_alike(build, WORDS, None, 4, batch_size)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("words", [WORDS, [w for w in WORDS if len(w) == 4]])
@pytest.mark.parametrize("loss", [next_token, "cross_entropy"])
def test_y_may_be_a_token_for_each_position(words, loss, capsys):
    model, twin = Reader(), Speller()
    X, y = [w[:-1] for w in words], [w[1:] for w in words]
    history = nn.fit(model, X, y, loss, epochs=4, batch_size=5, validation=(X[:4], y[:4]))
    expected = nn.fit(twin, words, epochs=4, batch_size=5, validation=(words[:4],))
    assert history.loss == pytest.approx(expected.loss)
    assert history.val_loss == pytest.approx(expected.val_loss)
    assert history.val_loss[-1] == pytest.approx(ag.mean(map(twin, words[:4])).data)
    assert not capsys.readouterr().err


def test_two_validation_rows_are_not_taken_for_a_pair():
    model = Speller()
    history = nn.fit(model, WORDS, epochs=1, validation=WORDS[:2])
    assert history.val_loss == [pytest.approx(ag.mean(map(model, WORDS[:2])).data)]


def test_ragged_rows_may_have_one_label_each():
    model, y = Sorter(), ["abcde"[w[-1]] for w in WORDS]
    X = pd.Series(WORDS)
    history = nn.fit(model, X, y, "cross_entropy", "adam", 0.1, 60, validation=(X, y))
    assert model.classify(WORDS).tolist() == y and history.val_accuracy[-1] == 1


@pytest.mark.parametrize("words", [WORDS, WORDS[:3], WORDS[2::3]])
def test_predict_keeps_each_rows_shape(words):
    model = Reader()
    for word, found, tokens in zip(words, model.predict(words), model.classify(words), strict=True):
        expected = np.array([[z.data for z in logits] for logits in model(word)])
        np.testing.assert_allclose(found, expected)
        assert tokens.tolist() == expected.argmax(1).tolist()


@pytest.mark.parametrize("batch_size", [None, 1, 5])
@pytest.mark.parametrize("token", [5, -1, 1.5])
def test_a_bad_token_is_refused_with_its_row(token, batch_size):
    words = [*WORDS[:13], [0, token, 1], *WORDS]
    with pytest.raises(DomainError, match=r"^row 13: "):
        nn.fit(Speller(), words, batch_size=batch_size)
    with pytest.raises(DomainError, match=r"^row 13: "):
        Sorter().predict(words)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.fit(Speller(), [[1, 2], [1, None, 2]]), "missing value at row 1, column 1"),
        (lambda: nn.fit(Speller(), [[1, 2], [1, 2, "a"]]), "'a'.*row 1, column 2"),
        (lambda: nn.fit(Speller(), [[1, 2], [[1], [2], [3]]]), "row 1, column 0"),
        (lambda: nn.fit(Speller(), [[1, 2], []]), "row 1 of X"),
        (lambda: nn.fit(Speller(), [[1, 2], 3]), "row 1 of X"),
        (lambda: nn.fit(Reader(), WORDS), "with no y.*one Value"),
        (lambda: nn.fit(Reader(), WORDS, loss=next_token), "needs y"),
        (lambda: nn.fit(nn.MLP(6, [1]), X6), "needs y"),
        (lambda: nn.fit(Reader(), WORDS, [w[1:] for w in WORDS], "cross_entropy"), "2 output.*1 t"),
        (lambda: nn.Dropout(1), "below 1"),
        (lambda: nn.Dropout(-0.1), "at least 0"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_dropout_drops_at_its_rate_and_keeps_the_mean():
    units = [Value(1) for _ in range(10_000)]
    ag.total(kept := nn.Dropout(0.2, seed=0)(units)).backward()
    assert {v.data for v in kept} == {0, 1.25} and [v.grad for v in units] == [v.data for v in kept]
    assert ag.mean(kept).data == pytest.approx(1, abs=0.02)
    assert nn.Dropout(0.5)(Value(1)).data in (0, 2)
    assert np.shape(nn.Dropout(0.5)([units[:3], units[3:6]])) == (2, 3)


class Dropping(nn.Module):
    def __init__(self):
        self.first, self.second = nn.Layer(6, 8, "tanh", seed=0), nn.Layer(8, 2, "linear", seed=1)
        self.drops = [nn.Dropout(0.2), nn.Dropout(0.5)]

    def forward(self, x):
        return self.second(self.drops[1](self.first(self.drops[0](x))))


@pytest.mark.parametrize("batch_size", [1, 4, 100])
@pytest.mark.parametrize("ragged", [False, True])
def test_fit_draws_the_masks_of_a_hand_written_loop(ragged, batch_size, capsys):
    def build():
        model, masks = Speller(0.3) if ragged else Dropping(), np.random.default_rng(0).spawn(1)[0]
        if not built:  # by hand
            for drop in [model.drop] if ragged else model.drops:
                drop.__init__(drop.p, seed=masks)
        built.append(model)
        return model, {}

    built = []
    assert_runs_alike(build, *((WORDS, None) if ragged else (X6, Y2)), 4, batch_size)
    assert not capsys.readouterr().err


def test_the_masks_follow_the_seed_whether_compiled_or_eager(capsys):
    def run(seed, loss=nn.mse):
        return nn.fit(Dropping(), X6, Y2, loss, epochs=4, seed=seed, validation=(X6, Y2)).loss

    assert run(1) == run(1) != run(2)
    assert run(1, lambda y, t: nn.mse(y, t) if y[0] < 99 else y[0]) == pytest.approx(run(1))
    assert "eagerly" in capsys.readouterr().err


def test_dropout_is_off_in_predict_validation_and_eval_and_on_in_fit():
    model = Dropping()
    history = nn.fit(model, X6, Y2, lr=0, epochs=2, validation=(X6, Y2))
    predicted, few = model.predict(X6), model.predict(X6[:2])
    assert model.training and model.eval() is model and not model.drops[1].training
    expected = np.array([[y.data for y in model(x)] for x in X6])
    np.testing.assert_allclose(predicted, expected)
    np.testing.assert_allclose(few, expected[:2])
    assert history.val_loss == pytest.approx([np.mean((expected - Y2) ** 2)] * 2)
    assert nn.fit(model, X6, Y2, lr=0, epochs=2).loss == history.loss != history.val_loss
    assert not model.drops[1].training and model.train().drops[1].training


def test_on_epoch_can_change_the_rate_of_dropout():
    def run(loss):
        model, X, Y = Dropping(), np.tile(X6, (3, 1)), np.tile(Y2, (3, 1))

        def lessen(_):
            model.drops[1].p /= 2

        return nn.fit(model, X, Y, loss, epochs=4, on_epoch=lessen).loss

    assert run("mse") == pytest.approx(run(lambda y, t: nn.mse(y, t) if y[0] < 99 else y[0]))


def test_a_models_own_train_method_is_not_called():
    class Learner(Formula):
        def train(self, X, y):
            return nn.fit(self, X, y)

    model = Learner(lambda m, x: m.w * x[0])
    assert model.train([1], [2]).loss[-1] < 1e-6 and not model.eval().training
