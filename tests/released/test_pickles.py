"""Pickles that release 0.1.0 wrote, with the numbers that it computed from them."""

import json
import pickle
from pathlib import Path

import pandas as pd
import pytest

from autograd import Walk, grad

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected-0.1.0.json").read_text())
X = pd.DataFrame({"b": [0, 1, 0, 1], "a": [0, 0, 1, 1]})  # training had a, then b


def opened(name):
    return pickle.loads((HERE / f"{name}-0.1.0.pickle").read_bytes())


@pytest.mark.parametrize("name", ["module", "classifier"])
def test_a_model_keeps_its_weights_columns_and_classes(name):
    for model in (opened(name), pickle.loads(pickle.dumps(opened(name)))):
        assert model.predict(X).ravel().tolist() == pytest.approx(EXPECTED[name]["outputs"])
        assert model.classify(X).tolist() == EXPECTED[name]["classes"]


def test_a_model_keeps_its_history_and_optimiser():
    model = opened("module")
    assert model.history.loss[-1] == EXPECTED["module"]["loss"]
    assert model.optimizer.steps == 300
    assert model.optimizer.parameters == model.parameters()


def test_a_graph_keeps_its_nodes_and_differentiates_again():
    (L, *leaves), expected = opened("graph"), EXPECTED["graph"]
    assert (L.data, len(L.graph()), len(Walk(L))) == (
        expected["value"],
        expected["nodes"],
        expected["steps"],
    )
    assert [(x.label, x.role) for x in leaves] == [("w", "parameter"), ("x", "input"), ("b", None)]
    assert [x.grad for x in leaves] == expected["gradients"]
    L.zero_grad()
    L.backward()
    assert [x.grad for x in leaves] == pytest.approx(expected["gradients"], rel=1e-12)
    assert [g.data for g in grad(L, leaves)] == pytest.approx(expected["gradients"], rel=1e-12)
