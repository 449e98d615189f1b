"""Lesson 2. One neuron: a weighted sum, a bias and an activation."""

import matplotlib.pyplot as plt

import nn
import viz
from autograd import Value, Walk, dot, relu, sigmoid
from demos.lesson import heading, save, say, table

ACTIVATIONS = ["step", "sigmoid", "tanh", "relu", "softplus", "gelu"]


def forward_pass() -> None:
    heading("What a neuron computes")
    say("""Multiply each input by its weight, add them up, add the bias, and pass the sum z through
        an activation. ReLU keeps a positive z and turns a negative one into 0.""")
    cases = {
        "three inputs": ([1.0, 2.0, 3.0], [0.5, -0.4, 0.25], 0.1),
        "another three": ([1.0, 4.0, 3.0], [0.5, -0.4, 0.25], 0.1),
        "a white pixel, 255/255": ([255 / 255], [0.3], 0.2),
    }
    rows = []
    for name, (xs, ws, bias) in cases.items():
        z = dot(ws, xs, bias)
        products = " + ".join(f"{x:g}×({w})" if w < 0 else f"{x:g}×{w}" for x, w in zip(xs, ws))
        rows.append((name, f"{products} + {bias}", z, relu(z)))
    table(["", "weighted sum + bias", "z", "relu(z)"], rows)


def one_update() -> None:
    heading("A sigmoid neuron learns")
    xs, target, rate = [0.05, 0.1], 0.7, 0.5
    parameters = w1, w2, b = [
        Value(number, name, role="parameter")
        for name, number in {"w1": 0.2, "w2": 0.5, "b": 0.3}.items()
    ]

    def forward() -> tuple[Value, Value, Value]:
        z = dot([w1, w2], xs, b).named("z")
        y = sigmoid(z).named("ŷ")
        return z, y, ((target - y).named("e") ** 2).named("L")

    z, y, loss = forward()
    say(f"""Forward, with the inputs {xs} and the target {target}:

            z = {w1:g}×{xs[0]} + {w2:g}×{xs[1]} + {b:g} = {z:.6g}
            ŷ = σ(z) = {y:.6g}
            e = {target} − ŷ
            L = e² = {loss:.6g}

        Backward, one edge at a time: the gradient so far, times the local derivative.""")
    say("\n".join(map(repr, Walk(loss))))
    save(viz.draw(loss), "neuron.svg")

    say(f"Move each parameter against its gradient, at a rate of {rate}.")
    loss.backward()
    before = [p.data for p in parameters]
    nn.SGD(parameters, lr=rate).step()
    rows = [(p.label, old, p.grad, p.data) for p, old in zip(parameters, before)]
    table(["", "before", "gradient", "after"], rows, digits=6)
    _, new_y, new_loss = forward()
    say(f"ŷ rises to {new_y:.6g}, and the loss falls from {loss:.6g} to {new_loss:.6g}.")


def activations() -> None:
    heading("Activations")
    say("""The gradient that passes back through a neuron is multiplied by the activation's slope.
        A step has no slope, so nothing can learn through it. Sigmoid and tanh have little far
        from 0. ReLU passes all of the gradient or none.""")
    figure, axes = plt.subplots(2, 3, figsize=(9, 5), layout="constrained")
    for name, ax in zip(ACTIVATIONS, axes.flat):
        viz.plot_activation(name, ax)
    save(figure, "activations.png")


def stacked_linear_layers() -> None:
    heading("Why an activation is needed")
    say("""Without one, W2(W1·x + b1) + b2 = (W2·W1)x + (W2·b1 + b2): two layers are one layer with
        other weights, however wide they are. With a ReLU between them, they are not.""")
    weights = [([[1, -2], [0.5, 1], [-1, 1]], [0.5, -1, 0]), ([[2, -1, 0.5]], [0.25])]
    stacked = nn.MLP.from_weights(weights, activation="linear")
    (W1, b1), (W2, b2) = stacked.weights()
    merged = nn.MLP.from_weights([(W2 @ W1, W2 @ b1 + b2)])
    bent = nn.MLP.from_weights(weights, activation="relu")
    points = [(0, 0), (1, 0), (0, 1), (2, 3)]
    rows = [(x, stacked(x).data, merged(x).data, bent(x).data) for x in points]
    table(["x", "two linear layers", "one layer", "two with ReLU"], rows)


def main() -> None:
    forward_pass()
    one_update()
    activations()
    stacked_linear_layers()


if __name__ == "__main__":
    main()
