"""Ten graphs that lectures on backpropagation draw, each ready for a slide."""

from collections.abc import Callable
from itertools import pairwise

import nn
import viz
from autograd import Value, dot, exp, maximum, mean, relu, sigmoid, softmax, sqrt, tanh, total
from demos.lesson import heading, save, say


def parameters(**numbers: float) -> list[Value]:
    return [Value(number, name, role="parameter") for name, number in numbers.items()]


def inputs(**numbers: float) -> list[Value]:
    return [Value(number, name, role="input") for name, number in numbers.items()]


def numbered(stem: str, nodes: list[Value], first: int = 1) -> list[Value]:
    return [node.named(f"{stem}{i}") for i, node in enumerate(nodes, first)]


def sigmoid_circuit() -> Value:
    """A sigmoid neuron, one operation at a time."""
    w0, w1, w2 = parameters(w0=2, w1=-3, w2=-3)
    x0, x1 = inputs(x0=-1, x1=-2)
    f: Value = 1 / (1 + exp(-(w0 * x0 + w1 * x1 + w2)))
    return f.named("f")


def logistic_regression() -> Value:
    """Each weight hears from the data and from the L2 penalty."""
    w1, w2, b = parameters(w1=0.5, w2=-0.3, b=0.4)
    z = dot([w1, w2], inputs(x1=1, x2=2), b).named("z")
    surprise: Value = nn.binary_cross_entropy(sigmoid(z).named("p"), 1).named("CE")
    penalty: Value = 0.1 * total([w1**2, w2**2])
    return (surprise + penalty.named("R")).named("L")


def two_layers() -> Value:
    """Matt Mazur's 2-2-2 network, in which the neurons of a layer share their bias."""

    def layer(letter: str, xs: list[Value], ws: list[Value], bias: Value) -> list[Value]:
        nets = [ws[i] * xs[0] + ws[i + 1] * xs[1] + bias for i in (0, 2)]
        return numbered(f"out_{letter}", [sigmoid(net) for net in numbered(f"net_{letter}", nets)])

    b1, b2 = parameters(b1=0.35, b2=0.6)
    hidden = layer("h", inputs(i1=0.05, i2=0.1), parameters(w1=0.15, w2=0.2, w3=0.25, w4=0.3), b1)
    o1, o2 = layer("o", hidden, parameters(w5=0.4, w6=0.45, w7=0.5, w8=0.55), b2)
    return (0.5 * (0.01 - o1) ** 2 + 0.5 * (0.99 - o2) ** 2).named("E")


def softmax_classifier() -> Value:
    """At each score, the gradient is its probability less its target."""
    classifier = nn.MLP(2, [3, 2], activation="tanh", output="softmax", seed=0)
    loss: Value = nn.cross_entropy(classifier([1, -0.5]), label=0)
    return loss.named("L")


def recurrent_network() -> Value:
    """Backpropagation through time: a shared weight's gradient is the sum over its uses."""
    w, u, b = parameters(w=0.5, u=-0.8, b=0.1)
    states = inputs(h0=0.2)
    for x in (1, 0.5, -1):
        states.append(tanh(w * states[-1] + u * x + b).named(f"h{len(states)}"))
    return ((states[-1] - 1) ** 2).named("L")


def lstm_cell() -> Value:
    """The gradient reaches the old cell state multiplied by the forget gate."""
    x, h_prev, c_prev = inputs(x=1, h_prev=0.2, c_prev=0.5)
    gates: list[Value] = []
    for letter, size in {"f": 0.7, "i": 0.4, "o": 0.6, "g": 0.9}.items():
        *ws, b = parameters(**{f"W{letter}": size, f"U{letter}": size / 2, f"b{letter}": 0.1})
        squash = tanh if letter == "g" else sigmoid
        gates.append(squash(dot(ws, [x, h_prev], b)).named(letter))
    f, i, o, g = gates
    c = (f * c_prev + i * g).named("c")
    h: Value = (o * tanh(c)).named("h")
    return ((h - 1) ** 2).named("L")


def convolution() -> Value:
    """Max pooling passes the gradient to the winner alone, and the kernel sums what comes."""
    signal, kernel = inputs(x0=1, x1=2, x2=-1, x3=3, x4=0.5), parameters(k0=0.5, k1=-1)
    ys = numbered("y", [dot(kernel, pair) for pair in pairwise(signal)], first=0)
    m0, m1 = numbered("m", [maximum(ys[:2]), maximum(ys[2:])], first=0)
    return (m0 + m1).named("L")


def batch_normalisation() -> Value:
    """Each input reaches every output, through the mean and the spread."""
    xs, (gamma, beta) = inputs(x1=1, x2=2, x3=4), parameters(γ=1.5, β=0.2)
    mu = mean(xs).named("μ")
    deviations = numbered("d", [x - mu for x in xs])
    sigma = sqrt(mean([d**2 for d in deviations]) + 1e-5).named("σ")
    loss: Value = nn.mse(numbered("y", [gamma * d / sigma + beta for d in deviations]), [0, 1, 0])
    return loss.named("L")


def attention() -> Value:
    """Two tokens attend to each other, with queries, keys and values of one number."""
    tokens = inputs(x1=1, x2=-0.5)
    queries, keys, values = [
        numbered(letter, [w * x for x in tokens])
        for letter, w in zip("qkv", parameters(Wq=0.5, Wk=0.8, Wv=1.2))
    ]
    mixed = [
        dot(numbered(f"a{i}", softmax([query * key for key in keys])), values)
        for i, query in enumerate(queries, 1)
    ]
    loss: Value = nn.mse(numbered("o", mixed), [1, 0])
    return loss.named("L")


def residual_block() -> Value:
    """The skip connection hands the gradient back unchanged."""
    (x,), (w1, b1, w2, b2) = inputs(x=1), parameters(w1=0.5, b1=0.1, w2=0.3, b2=0)
    residual = w2 * relu(w1 * x + b1).named("h") + b2
    y: Value = relu(residual.named("F") + x).named("y")
    return ((y - 2) ** 2).named("L")


LECTURES: list[Callable[[], Value]] = [
    sigmoid_circuit,
    logistic_regression,
    two_layers,
    softmax_classifier,
    recurrent_network,
    lstm_cell,
    convolution,
    batch_normalisation,
    attention,
    residual_block,
]


def main() -> None:
    heading("Ten graphs for slides")
    for lecture in LECTURES:
        say(lecture.__doc__ or "")
        save(viz.draw(lecture()), f"{lecture.__name__}.svg")


if __name__ == "__main__":
    main()
