"""Worked examples whose numbers were published or computed elsewhere."""

import numpy as np
import pytest
from sklearn.datasets import load_iris

import nn
from autograd import Value, Walk, dot, gradcheck, relu, sigmoid

XOR = [([[5, 5], [-7, -7]], [-8, 3]), ([[-11, -11]], [6])]
IRIS = [  # as R's nnet fitted them
    (
        [
            [-3.04, -20.04, 23.31, 66.39],
            [19.75, 59.04, -70.79, -38.63],
            [8.73, 12.52, -23.52, -54.08],
        ],
        [-152.29, 7.24, 118.10],
    ),
    (
        [[-188.32, 174.62, -1.16], [-82.32, -73.99, 109.73], [270.90, -101.17, -109.79]],
        [21.47, 92.45, -113.85],
    ),
]
IRIS_TEST_ROWS = [
    *[116, 127, 133, 137, 117, 79, 91, 23, 12, 56, 52, 148, 19, 11, 51],
    *[37, 46, 70, 45, 82, 78, 59, 106, 28, 101, 112, 134, 75, 95, 7],
]


def sigmoid_network(weights):
    return nn.MLP.from_weights(weights, activation="sigmoid", output="sigmoid")


def near(expected, rel=1e-7):
    return pytest.approx(expected, rel=rel, abs=0)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ((0, 0), (0.0003353501, 0.9525741, 0.01118422)),
        ((0, 1), (0.04742587, 0.01798621, 0.9949357)),
        ((1, 0), (0.04742587, 0.01798621, 0.9949357)),
        ((1, 1), (0.8807971, 1.670142e-5, 0.02438853)),
    ],
)
def test_xor_forward(x, expected):
    y = sigmoid_network(XOR)(x)
    assert [n.data for n in y.graph() if n.op is sigmoid] == near(expected, 1e-6)
    assert round(y.data) == x[0] ^ x[1]


def test_xor_backward():
    model, xs = sigmoid_network(XOR), [Value(1), Value(1)]
    loss = (model(xs) - 0) ** 2
    loss.backward()
    expected = [*[-1.34039722e-3] * 3, *[-2.13214602e-7] * 3]
    expected += [1.0222425e-3, 1.93834694e-8, 1.16058798e-3, -6.7004936e-3, -6.7004936e-3]
    leaves = [*model.parameters(), *xs]
    assert loss.data == near(5.94800291e-4)
    assert [leaf.grad for leaf in leaves] == near(expected)
    assert [Walk(loss).to(leaf).total for leaf in leaves] == near(expected)
    assert [row.numeric for row in gradcheck(loss, leaves).rows] == near(expected, 1e-6)


def test_one_sigmoid_neuron():
    w1, w2, b = Value(0.2), Value(0.5), Value(0.3)
    z = w1 * 0.05 + w2 * 0.1 + b
    y = sigmoid(z)
    loss = (0.7 - y) ** 2
    loss.backward()
    assert (z.data, y.data, loss.data) == near((0.36, 0.589040434, 0.0123120253))
    assert (w1.grad, w2.grad, b.grad) == near((-0.00268601820, -0.00537203640, -0.0537203640))


def test_one_relu_neuron():
    assert relu(dot([0.5, -0.4, 0.25], [1, 2, 3], 0.1)) == near(0.55)
    assert nn.MLP.from_weights([([[0.3]], [0.2])], output="relu")([255 / 255]).data == near(0.5)


def test_mean_squared_error():
    assert nn.mse([10, 8, 5], [9, 9, 8]) == near(11 / 3)


def test_matt_mazurs_network():
    model = sigmoid_network(
        [([[0.15, 0.20], [0.25, 0.30]], [0.35] * 2), ([[0.40, 0.45], [0.50, 0.55]], [0.60] * 2)]
    )
    weights = [w for layer in model.layers for neuron in layer.neurons for w in neuron.w]

    def error():
        return nn.sse(model([0.05, 0.10]), [0.01, 0.99]) / 2

    error().backward()
    found = (error().data, weights[0].grad, weights[4].grad)
    assert found == pytest.approx((0.298371109, 0.000438568, 0.082167041), abs=1e-9)
    nn.SGD(weights, lr=0.5).step()
    assert error().data == pytest.approx(0.291027774, abs=1e-9)


def test_the_published_iris_weights_miss_one_flower():
    model = nn.MLP.from_weights(IRIS, activation="sigmoid", output="softmax")
    flowers, species = load_iris(return_X_y=True)
    guesses = np.array([np.argmax([p.data for p in model(flower)]) for flower in flowers])
    assert list(np.flatnonzero(guesses != species) + 1) == [134]
    assert (guesses == species)[np.array(IRIS_TEST_ROWS) - 1].mean() == 29 / 30
    assert model.summary().startswith("a 4-3-3 network with 27 weights")
    assert gradcheck(lambda: nn.cross_entropy(model(flowers[133]), 2), model.parameters())
