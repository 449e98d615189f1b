"""Lesson 3. One neuron learns AND and OR. XOR needs a hidden layer."""

import matplotlib.pyplot as plt

import nn
import viz
from demos.lesson import heading, save, say, table

X = [[0, 0], [0, 1], [1, 0], [1, 1]]
GATES = {"AND": [0, 0, 0, 1], "OR": [0, 1, 1, 1], "XOR": [0, 1, 1, 0]}
XOR = GATES["XOR"]
HEADER = ["", *[f"{a}, {b}" for a, b in X], "right"]
SEEDS = 10


def train(
    sizes: list[int], rows: list[list[int]], targets: list[int], bias: bool = True, seed: int = 0
) -> nn.MLP:
    """A sigmoid network, trained from random weights by plain gradient descent."""
    model = nn.MLP(len(rows[0]), sizes, "sigmoid", output="sigmoid", bias=bias, seed=seed)
    nn.fit(model, rows, targets, loss="cross_entropy", lr=2, epochs=3000, progress=False)
    return model


def result(name: str, model: nn.MLP, rows: list[list[int]], targets: list[int]) -> list[str]:
    """The four outputs, and how many are within 0.1 of their target."""
    outputs = model.predict(rows)[:, 0]
    right = sum(abs(outputs - targets) < 0.1)
    return [name, *[f"{y:.3f}" for y in outputs], f"{right}/4"]


def main() -> None:
    heading("One neuron")
    say("""A neuron says 1 where w1·x1 + w2·x2 + b > 0, so its boundary is a straight line. These
        are its outputs after training; one is right if it is within 0.1 of the target.""")
    single = {gate: train([1], X, targets) for gate, targets in GATES.items()}
    table(HEADER, [result(gate, single[gate], X, GATES[gate]) for gate in GATES])
    say("""No line has (0, 1) and (1, 0) on one side and (0, 0) and (1, 1) on the other. On XOR the
        least bad answer is 0.5 everywhere, and the weights shrink to nothing.""")

    heading("A hidden layer")
    say("Each hidden neuron draws its own line, and the output neuron combines the sides.")
    hidden = [train([4, 1], X, XOR, seed=seed) for seed in range(SEEDS)]
    table(HEADER, [result(f"2-4-1, seed {i}", model, X, XOR) for i, model in enumerate(hidden)])

    figure, axes = plt.subplots(1, 4, figsize=(10, 2.8), layout="constrained")
    for ax, gate in zip(axes, GATES):
        viz.plot_boundary(single[gate], X, GATES[gate], ax).set_title(f"{gate}: one neuron")
    viz.plot_boundary(hidden[0], X, XOR, axes[3]).set_title("XOR: a hidden layer")
    for ax in axes[:3]:
        ax.get_legend().remove()  # the last one serves all four
    save(figure, "gates.png")

    heading("No biases")
    say("""A bias is a weight on an input that is always 1. So a 3-4-1 network with no biases learns
        XOR too, if its third input is always 1.""")
    padded = [[*x, 1] for x in X]
    model = train([4, 1], padded, XOR, bias=False)
    table(HEADER, [result("3-4-1", model, padded, XOR)])
    save(viz.network(model, inputs=["", "", "always 1"], outputs=["XOR"]), "gates_3_4_1.svg")


if __name__ == "__main__":
    main()
