import random

import numpy as np
import pytest
from micrograd import engine
from micrograd import nn as theirs
from scipy import special

import autograd
import nn
from autograd import Value, gradcheck

REFERENCES = {
    "linear": lambda z: z,
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z: np.where(z > 0, z, 0.01 * z),
    "sigmoid": special.expit,
    "tanh": np.tanh,
    "softplus": lambda z: np.logaddexp(0, z),
    "gelu": lambda z: z * special.ndtr(z),
    "softmax": special.softmax,
}


def numbers(model):
    return [p.data for p in model.parameters()]


@pytest.mark.parametrize("name", REFERENCES)
def test_a_network_is_its_matrices(name):
    rng, f = np.random.default_rng(0), REFERENCES[name]
    w1, b1, w2, x = (rng.normal(size=shape) for shape in ((4, 3), 4, (2, 4), 3))
    model = nn.MLP.from_weights([(w1, b1), (w2, None)], activation=name, output=name)
    assert [y.data for y in model(x)] == pytest.approx(f(w2 @ f(w1 @ x + b1)))
    assert gradcheck(lambda: nn.sse(model(x), [1, 0]), model.parameters())
    (first, bias), (second, none) = model.weights()
    assert (first == w1).all() and (bias == b1).all() and (second == w2).all() and none is None
    assert [w.data for w in model.layers[0].neurons[1].w] == list(w1[1])
    assert model.layers[0].neurons[1].b.data == b1[1]


def test_defaults_are_relu_inside_and_a_linear_output():
    y = nn.MLP(2, [3, 1])([1, 0])
    assert y.op.name == "dot" and [h.op.name for h in y.inputs if h.op] == ["relu"] * 3


def test_a_neuron_is_one_dot_and_one_activation():
    y = nn.Neuron(3, activation="tanh")([1, 2, 3])
    assert [node.op.name for node in y.graph() if node.op] == ["dot", "tanh"]


def test_one_output_is_a_value_and_several_a_list():
    assert isinstance(nn.MLP(2, [16, 1, 1])([1, -2]), Value)
    assert len(nn.MLP(2, [1, 3])([1, -2])) == 3 and len(nn.Layer(3, 4)([1, 2, 3])) == 4
    assert isinstance(nn.MLP(1, [1])(0.5), Value)


@pytest.mark.parametrize("row", [[1, 2], (1, 2), np.array([1, 2]), range(1, 3), [Value(1), 2.0]])
def test_plain_inputs_become_named_values_with_gradients(row):
    y = nn.MLP.from_weights([([[3, 4]], None)])(row)
    y.backward()
    assert y.data == 11 and [(x.data, x.grad) for x in y.inputs[2:]] == [(1, 3), (2, 4)]
    assert y.inputs[-1].label == "x2"


def test_names_are_unique_stable_and_can_be_typed():
    def names():
        loss = nn.sse(nn.MLP(12, [12, 11, 2], output="softmax")([1] * 12), [0, 1])
        return [node.label for node in loss.graph() if node.label]

    first = names()
    assert first == names() and len(set(first)) == len(first)
    assert all(name.isidentifier() and name.isascii() and len(name) <= 6 for name in first)


def test_counts_with_and_without_biases():
    assert len(nn.MLP(4, [3, 3]).parameters()) == 27
    assert len(nn.MLP(4, [3, 3], bias=False).parameters()) == 21


def test_seeds():
    assert numbers(nn.MLP(2, [3, 1], seed=0)) == numbers(nn.MLP(2, [3, 1], seed=0))
    assert numbers(nn.MLP(2, [3, 1], seed=0)) != numbers(nn.MLP(2, [3, 1], seed=1))
    assert numbers(nn.MLP(2, [3, 1])) != numbers(nn.MLP(2, [3, 1]))
    state = random.getstate()
    (first, _), (second, _) = nn.MLP(3, [3, 3], output="relu", seed=0).weights()
    assert (first != second).all() and random.getstate() == state


@pytest.mark.parametrize(("activation", "variance"), [("relu", 2 / 100), ("tanh", 2 / 150)])
def test_starting_weights_are_hes_or_glorots(activation, variance):
    matrix, _ = nn.Layer(100, 50, activation=activation, seed=0).weights()
    assert matrix.var() == pytest.approx(variance, rel=0.05) and abs(matrix.mean()) < 0.01


@pytest.mark.parametrize("activation", [autograd.sin, Value.sin, lambda z: z.sin()])
def test_an_activation_may_be_a_function(activation):
    model = nn.MLP.from_weights([([[2]], [1])], output=activation)
    assert model([1]).data == pytest.approx(np.sin(3))


def test_an_activation_does_not_rename_a_value_that_it_closes_over():
    floor = Value(5, "floor")
    nn.Neuron(1, activation=lambda z: max(z, floor), seed=0)([0])
    assert floor.label == "floor"


def test_zero_grad_then_backward_gives_the_first_gradients_again():
    model = nn.MLP(2, [3, 1], activation="tanh", seed=0)
    loss = nn.mse(model([1, -2]), 1)
    loss.backward()
    first = [p.grad for p in model.parameters()]
    model.zero_grad()
    assert all(first) and not any(p.grad for p in model.parameters())
    loss.backward()
    assert [p.grad for p in model.parameters()] == first


def test_a_module_finds_each_parameter_once():
    class Skip(nn.Module):
        def __init__(self):
            self.layer = nn.Layer(2, 2, seed=0)
            self.extras = {"again": self.layer, "gain": [Value(2)], "owner": self}

        def forward(self, x):
            self.kept = [x, self.layer(x)]
            return autograd.total(self.kept[1]) * self.extras["gain"][0] + x[0]

    model = Skip()
    model([1, 2])
    assert model.parameters() == [*model.layer.parameters(), *model.extras["gain"]]
    assert len(model.parameters()) == 7


def test_the_keys_of_a_dict_are_not_taken_for_a_row():
    with pytest.raises((TypeError, ValueError)):
        nn.MLP(2, [1])({0: 5.0, 1: 7.0})


def test_a_lone_layer_may_name_both_activations():
    assert nn.MLP(2, [1], "tanh", "linear").layers[0].activation == "linear"


def test_tensors_are_numbers_but_pytorchs_other_objects_are_refused():
    torch = pytest.importorskip("torch")
    model, linear = nn.MLP.from_weights([([[3, 4]], None)]), torch.nn.Linear(2, 1)
    assert model(torch.tensor([1.0, 2.0])).data == 11
    assert model.predict(torch.ones(9, 2)).tolist() == [[7]] * 9
    X, y = torch.eye(2), torch.ones(2)
    assert nn.fit(model, X, y).loss[-1] < 1e-6
    for call, words in [
        (lambda: nn.fit(linear, X, y), r"torch.*Linear.*nn\.Module"),
        (lambda: nn.fit(model, X, y, torch.nn.MSELoss()), "mse.*torch.*MSELoss"),
        (
            lambda: nn.fit(model, X, y, optimizer=torch.optim.SGD(linear.parameters())),
            "torch.optim",
        ),
        (lambda: nn.Adam(linear.parameters()), r"torch.*Parameter"),
    ]:
        with pytest.raises(TypeError, match=words):
            call()


def test_weights_are_copies():
    matrix = np.ones((1, 2))
    model = nn.MLP.from_weights([(matrix, None)])
    matrix[:] = model.weights()[0][0][:] = 0
    assert numbers(model) == [1, 1]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.Neuron(2)([1, 2, 3]), "2 input.*3"),
        (lambda: nn.MLP(2, [1])([1]), "2 input.*1"),
        (lambda: nn.MLP(2, [1])([[1, 2], [3, 4]]), "one row at a time"),
        (lambda: nn.MLP(2, [1])(np.ones((2, 2))), "one row at a time"),
        (lambda: nn.MLP(2, [1])([1, float("nan")]), "x2"),
        (lambda: nn.MLP(2, [1])([1, "2"]), "number"),
        (lambda: nn.MLP(2, [1], activation="rleu"), "rleu.*relu"),
        (lambda: nn.MLP(2, 3), "list"),
        (lambda: nn.MLP(2, [1], activation="sigmoid"), "output='sigmoid'"),
        (lambda: nn.MLP(2, [1], "relu"), "output='relu'"),
        (lambda: nn.MLP.from_weights([([[1]], None)], autograd.tanh), "output='tanh'"),
        (lambda: nn.Neuron(2, nonlin=False), "micrograd.*activation='linear'"),
        (lambda: nn.Layer(2, 2, nonlin=True), "micrograd.*activation='relu'"),
        (lambda: nn.MLP(2, [2], nonlin=True), "micrograd"),
        (lambda: nn.MLP(2, [2], ouput="tanh"), "no argument 'ouput'"),
        (lambda: nn.MLP(1, [1])([engine.Value(1)]), r"micrograd\.engine\.Value.*autograd\.Value"),
        (lambda: nn.MLP(1, [1])(engine.Value(1)), r"micrograd\.engine\.Value.*autograd\.Value"),
        (lambda: nn.SGD([engine.Value(1)]), r"micrograd\.engine\.Value.*autograd\.Value"),
        (lambda: nn.fit(theirs.MLP(1, [1]), [1], [1]), r"micrograd\.nn\.MLP.*nn\.Module"),
        (lambda: nn.MLP(2, []), "at least one layer"),
        (lambda: nn.MLP(2, [0]), "at least 1"),
        (lambda: nn.MLP(2.5, [1]), "whole number"),
        (lambda: nn.MLP(2, [1], output="softmax"), "always 1"),
        (lambda: nn.Neuron(2, activation="softmax"), "whole layer"),
        (lambda: nn.Neuron(1, activation=lambda z: 0.0)([1]), "not a Value"),
        (
            lambda: nn.MLP.from_weights([([[1, 2]], None), ([[1, 2]], None)]),
            "layer 2.*outputs × in",
        ),
        (lambda: nn.MLP.from_weights([([[1, 2]], [1, 2])]), "biases"),
        (lambda: nn.MLP.from_weights([([[1, 2], [3]], None)]), "one length"),
        (lambda: nn.MLP.from_weights([([[np.inf]], None)]), "finite"),
    ],
)
def test_errors_say_what_was_expected(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()
