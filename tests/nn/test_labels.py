"""What y means, and matching tables by name."""

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from tests.nn.by_hand import GATE, Formula, weights

X = np.random.default_rng(0).uniform(-1, 1, (60, 2))
SIDE = (X[:, 0] > X[:, 1]) * 1


def hinge(low, high):
    return lambda y, t: ag.relu(1 - (2 * t - low - high) / (high - low) * y)


@pytest.mark.parametrize("levels", [(-1, 1), (1, 2), (0, 1), (-0.5, 2.5)])
@pytest.mark.parametrize("loss", ["mse", "hinge"])
def test_classify_answers_in_the_labels_of_training(levels, loss, tmp_path):
    model, y = nn.MLP(2, [8, 1], seed=0), np.array(levels)[SIDE]
    loss = hinge(*levels) if loss == "hinge" else loss
    history = nn.fit(model, X, y, loss, "adam", 0.02, 300, validation=(X, y))
    for trained in (model, nn.load(model.save(tmp_path / "model.json"))):
        assert np.mean(trained.classify(X) == y) == history.val_accuracy[-1] > 0.95
    assert model.data_schema.threshold == (sum(levels) / 2 if loss == "mse" else 0)


@pytest.mark.parametrize(
    ("y", "output", "loss", "classes"),
    [
        (["no", "no", "no", "yes"], "sigmoid", "mse", ["no", "yes"]),
        ([7, 7, 7, 3], "linear", "cross_entropy", [3, 7]),
        ([0, 0, 0, 1], "sigmoid", "binary_cross_entropy", [0, 1]),
        ([False, False, False, True], "linear", "mse", None),
        ([-1, -1, -1, 1], "tanh", "mse", None),
        ([10, 10, 10, 20], "linear", "sse", None),
        ([0.6, 0.6, 0.6, 0.9], "linear", "cross_entropy", None),
    ],
)
def test_one_output_classifies(y, output, loss, classes):
    model = nn.MLP(2, [1], output=output, seed=0)
    nn.fit(model, GATE, y, loss, "adam", lr=0.1, epochs=500)
    assert model.classes == classes
    assert model.classify(GATE).tolist() == y


def test_two_levels_bind_no_later_regression():
    model = nn.MLP(1, [1], seed=0)
    nn.fit(model, [0, 1], [1, 2], epochs=500)
    nn.fit(model, [1], [2], epochs=1)
    assert model.classify([0, 1]).tolist() == [1, 2]
    nn.fit(model, [0, 1, 2], [1, 4, 7], epochs=500)
    assert model.predict([3]) == pytest.approx(10, abs=0.01)
    with pytest.raises(ValueError, match="threshold="):
        model.classify([3])


@pytest.mark.parametrize("y", [[0.1, 0.9, 0.9], [0.2, 0.5, 0.7]])
def test_probabilities_are_targets_and_not_labels(y):
    model = nn.MLP(3, [1], output="sigmoid", seed=0)
    nn.fit(model, np.eye(3), y, "binary_cross_entropy", lr=2, epochs=1000)
    assert model.predict(np.eye(3)).ravel() == pytest.approx(y, abs=1e-3)


def test_an_unfitted_model_splits_a_sigmoid_and_otherwise_asks():
    assert nn.MLP.from_weights([([[1]], None)], output="sigmoid").classify(
        [-0.1, 0.1]
    ).tolist() == [0, 1]
    written_out = Formula(lambda m, x: 1 / (1 + ag.exp(-m.w * x[0])))
    for model in (written_out, nn.MLP.from_weights([([[0.2]], [0.5])])):
        with pytest.raises(ValueError, match=r"threshold=0\.5"):
            model.classify([-1, 1])
        assert model.classify([-1, 1], threshold=0.5).tolist() == [0, 1]
    with pytest.raises(ValueError, match="divides one output"):
        nn.MLP(2, [2]).classify(GATE, 0.5)


def test_whole_numbers_are_tokens_and_need_not_all_occur():
    model = nn.MLP(1, [5], seed=0)
    nn.fit(model, [-1, 1], [3, 1], "cross_entropy", lr=1)
    assert model.classes == [0, 1, 2, 3, 4] and model.classify([-1, 1]).tolist() == [3, 1]
    with pytest.raises(ValueError, match="2 distinct"):
        nn.fit(nn.MLP(1, [5]), [-1, 1], [3, 5], "cross_entropy")


@pytest.mark.parametrize("names", [["up", "down"], [7, 3]])
def test_a_later_fit_matches_the_columns_of_y_by_name(names, tmp_path):
    Y = pd.DataFrame(np.eye(2)[SIDE], columns=names)
    model, twin = (nn.MLP(2, [2], seed=0) for _ in range(2))
    nn.fit(twin, X, Y, epochs=15)
    nn.fit(model, X, Y, epochs=5)
    model = nn.load(model.save(tmp_path / "model.json"))
    nn.fit(model, X, Y[names[::-1]], epochs=5)
    with pytest.raises(ValueError, match="also has 'other'"):
        nn.fit(model, X, Y.rename(columns={names[0]: "other"}))
    nn.fit(model, X, np.array(names)[SIDE], epochs=5)
    assert weights(model) == pytest.approx(weights(twin)) and model.classes == names


def test_rows_of_a_frame_are_matched_by_name():
    model, frame = nn.MLP(2, [1], seed=0), pd.DataFrame(GATE, columns=["a", "b"])
    nn.fit(model, [row for _, row in frame.iterrows()], [0, 1, 2, 3])
    rows = [pd.Series({"b": 1, "a": 0}), pd.Series({"a": 1, "b": 0})]
    assert (model.predict(rows) == model.predict([[0, 1], [1, 0]])).all()
    for call in (model, lambda row: model.predict([row])):
        with pytest.raises(ValueError, match="lacks 'b' and also has 'B'"):
            call(pd.Series({"a": 0, "B": 1}))


def test_a_shuffled_frame_is_not_paired_with_unshuffled_labels():
    model, frame, y = nn.MLP(2, [1], seed=0), pd.DataFrame(X), pd.Series(SIDE)
    shuffled = frame.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="orders differ"):
        nn.fit(model, shuffled, y)
    with pytest.raises(ValueError, match=r"validation X and validation y.*orders differ"):
        nn.fit(model, frame, y, validation=(shuffled, y))
    assert len(nn.fit(model, shuffled, y.loc[shuffled.index], epochs=1).loss) == 1
    assert len(nn.fit(model, frame[:-1], y[1:], epochs=1).loss) == 1  # a forecast


def test_bools_beside_floats_are_numbers_and_are_not_read_one_by_one(monkeypatch):
    frame, model = pd.DataFrame({"a": X[:, 0], "b": SIDE == 1}), nn.MLP(2, [1], seed=0)
    expected = model.predict(np.c_[X[:, 0], SIDE])
    monkeypatch.setattr(np, "ndenumerate", None)
    for table in (frame, frame.to_numpy(), frame.convert_dtypes()):
        assert (model.predict(table) == expected).all()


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
