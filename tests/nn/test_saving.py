import json
import os
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import autograd as ag
import nn
from autograd import Value
from tests.nn.models import Plain

VERSION_1, VERSION_2 = (Path(__file__).parent / "fixtures" / f"version_{n}.json" for n in (1, 2))


def bits(model):
    return [(p.label, p.data.hex()) for p in model.parameters()]


def test_version_1_opens_whole():
    model = nn.load(VERSION_1)
    (W1, b1), (W2, b2) = model.weights()
    assert (W1.tolist(), b1.tolist()) == ([[0.1, -2.5], [1 / 3, 5e-324]], [0.25, -1e300])
    assert (W2.tolist(), b2) == ([[1, 2], [3, 4], [-5, 0.5]], None)
    assert [layer.activation for layer in model.layers] == ["tanh", "softmax"]
    assert model.classes == ["setosa", "versicolor", "가중치"]
    assert model.data_schema.input_names == ["length", "width"]


def test_version_2_opens_whole_and_is_what_save_writes(tmp_path):
    model = nn.load(VERSION_2)
    assert model.classify(pd.DataFrame({"폭": [0, 0], "length": [0.4, 0.6]})).tolist() == [1, 2]
    assert model.save(tmp_path / "again.json").read_text("utf-8") == VERSION_2.read_text("utf-8")


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (nn.MLP(2, [3, 3], ag.gelu, "softmax", seed=0), np.array([4, 5, 9, 4])),
        (nn.MLP(2, [3, 1], bias=False, seed=0), [10, 20, 20, 10]),
        (nn.Layer(2, 2, "tanh", seed=0), [True, False, False, True]),
        (nn.Neuron(2, "sigmoid", seed=0), ["a", "ü", "a", "a"]),
    ],
)
def test_round_trip(model, y, tmp_path):
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    nn.fit(model, X, y, lr=0.01, epochs=5)
    loaded = nn.load(model.save(tmp_path / "model.json"))
    assert (repr(loaded), bits(loaded)) == (repr(model), bits(model))
    assert repr((loaded.classes, loaded.data_schema.threshold)) == repr(
        (model.classes, model.data_schema.threshold)
    )
    assert (loaded.predict(X) == model.predict(X)).all()


def altered(change):
    model = nn.MLP(2, [2, 2], seed=0)
    change(model, model.layers[0].neurons[0])
    return model


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (Plain(), "forward"),
        (nn.MLP(2, [2, 1], activation=lambda z: z * z), "activation"),
        (altered(lambda m, n: setattr(n, "activation", "tanh")), "differ"),
        (altered(lambda m, n: setattr(n, "w", m.layers[1].neurons[0].w)), "shared"),
        (altered(lambda m, n: setattr(m, "gain", Value(1))), "beyond"),
        (altered(lambda m, n: setattr(m, "classes", ["one"])), "classes"),
        (altered(lambda m, n: n.w.pop()), "rows of one length"),
    ],
)
def test_what_could_not_be_loaded_is_not_saved(model, reason, tmp_path):
    with pytest.raises(ValueError, match=reason):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match=r"No space.*model\.json"):
        nn.MLP(2, [1]).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3', "newer"),
        ("gradwalk-model", "other", "not a gradwalk model"),
        ("0.25,", "NaN,", "damaged.*finite"),
        ("0.25,", "true,", "damaged.*biases"),
        ("0.25,", "", "damaged.*biases"),
        ("0.1,", '"0.1",', "damaged.*weights"),
        ('"tanh"', '"os.system"', "damaged.*unknown activation"),
        ('"setosa", ', "", "damaged.*classes"),
        ('"layers"', '"lawyers"', "damaged.*layers"),
        ("]\n}", "", "damaged"),
        ("{", "[" * 100_000, "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_files_get_clear_errors(old, new, message, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(VERSION_1.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(ValueError, match=message):
        nn.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_again_by_windows_editors(encoding, tmp_path):
    path = tmp_path / "model.json"
    path.write_text(VERSION_1.read_text("utf-8"), encoding, newline="\r\n")
    assert bits(nn.load(path)) == bits(nn.load(VERSION_1))


@pytest.mark.parametrize("sample", [VERSION_1, VERSION_2], ids=lambda path: path.stem)
def test_fuzzed_files_load_whole_or_raise_our_error(sample, tmp_path):
    rng, path, refused = random.Random(0), tmp_path / "model.json", 0
    junk = [
        None,
        True,
        0,
        -1.5,
        10**400,
        1e999,
        "",
        "relu",
        "Layer",
        [],
        [[]],
        [1],
        {},
        [{}],
        [[1]],
    ]
    for _ in range(1500):
        document = holder = json.loads(sample.read_bytes())
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], (list, dict)) or rng.random() < 0.25:
                break
            holder = holder[key]
        holder[key] = rng.choice(junk)
        if rng.random() < 0.2:
            del holder[key]
        content = bytearray(json.dumps(document).encode())
        if rng.random() < 0.2:
            content[rng.randrange(len(content))] = rng.randrange(256)
        path.write_bytes(content)
        try:
            model = nn.load(path)
        except ValueError as error:
            assert str(error).startswith(str(path))
            refused += 1
        else:
            assert (
                len(model.classify([[0, 0]], 0 if model.predict([[0, 0]]).size == 1 else None)) == 1
            )
    assert 1000 < refused < 1500
