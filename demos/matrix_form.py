"""Lesson 4. Backpropagation with matrices, checked against the scalar engine."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import autograd
import nn
from demos.lesson import heading, save, say, table

X, TARGETS, RATE = np.array([0.9, 0.1, 0.8]), np.array([0.1, 0.9]), 0.5
W1 = np.array([[0.9, 0.3, 0.4], [0.2, 0.8, -0.2], [-0.1, 0.5, 0.6], [0.7, -0.6, 0.1]])
W2 = np.array([[2.0, 1.5, -0.4, 1.2], [0.8, -0.9, -1.1, 1.5]])
TRUE = "Wᵀ(e·σ′)"


def sigmoid(z: Any) -> Any:
    return 1 / (1 + np.exp(-z))


def by_matrices(W1: Any, W2: Any) -> tuple[Any, Any]:
    """∂E/∂W1 and ∂E/∂W2. Since σ′ = σ(1 − σ), a layer's outputs give its slopes."""
    h = sigmoid(W1 @ X)
    y = sigmoid(W2 @ h)
    e = TARGETS - y
    delta2 = e * y * (1 - y)
    delta1 = (W2.T @ delta2) * h * (1 - h)
    return -2 * np.outer(delta1, X), -2 * np.outer(delta2, h)


def hidden_errors(W1: Any, W2: Any) -> dict[str, Any]:
    """The error that reaches each hidden neuron: by the chain rule, and by two shortcuts."""
    y = sigmoid(W2 @ sigmoid(W1 @ X))
    e = TARGETS - y
    shares = W2 / W2.sum(axis=1, keepdims=True)
    return {TRUE: W2.T @ (e * y * (1 - y)), "Wᵀe": W2.T @ e, "shared out": shares.T @ e}


def angles(W1: Any, W2: Any) -> dict[str, float]:
    """Degrees between the true ΔW1 and each rule's. Beyond 90, a small step raises the loss."""
    h = sigmoid(W1 @ X)
    steps = {rule: np.outer(e * h * (1 - h), X) for rule, e in hidden_errors(W1, W2).items()}
    units = {rule: step.ravel() / np.linalg.norm(step) for rule, step in steps.items()}
    return {
        rule: float(np.degrees(np.arccos(np.clip(unit @ units[TRUE], -1, 1))))
        for rule, unit in units.items()
        if rule != TRUE
    }


def derivation() -> None:
    heading("Error and loss")
    model = nn.MLP.from_weights([(W1, None), (W2, None)], activation="sigmoid", output="sigmoid")
    outputs = model(X)
    loss = nn.sse(outputs, TARGETS)
    say("Three layers, with no biases: 3 inputs x, then h = σ(W1·x), then y = σ(W2·h).")
    table(
        ["output", "t", "y", "e = t − y"],
        [(y.label, t, y.data, t - y.data) for y, t in zip(outputs, TARGETS)],
    )
    say(f"""Each output has its own error e, with a sign. The loss is one number for the whole
        network: E = Σ e² = {loss:.6f}. It is E that we differentiate.""")

    heading("The chain rule, a layer at a time")
    say("""The weight W2[k, j] joins h[j] to y[k] and touches nothing else, so

            ∂E/∂W2[k, j] = −2·e[k] · y[k](1 − y[k]) · h[j]

        Call the part that depends on k δ2[k]. Every δ2[k] times every h[j] is an outer product:

            δ2 = e·y(1 − y)             ∂E/∂W2 = −2·δ2 hᵀ

        h[j] feeds every output, so it collects Σ W2[k, j]·δ2[k] over k. That runs down a column
        of W2, which is what the transpose does:

            δ1 = (W2ᵀ δ2)·h(1 − h)      ∂E/∂W1 = −2·δ1 xᵀ

        A step is ΔW = −rate·∂E/∂W = 2·rate·δ (the layer's input)ᵀ.""")
    gradients = by_matrices(W1, W2)
    say(f"At a rate of {RATE}, ΔW2 is")
    changes = [(y.label, *row) for y, row in zip(outputs, -RATE * gradients[1])]
    table(["to", *[f"from {neuron.name}" for neuron in model.layers[0].neurons]], changes)

    heading("Three ways to one gradient")
    parameters = model.parameters()
    loss.backward()
    scalar = np.array([p.grad for p in parameters])
    matrices = np.concatenate([gradient.ravel() for gradient in gradients])
    fast = autograd.compile(lambda x: nn.sse(model(x), TARGETS), len(X), parameters=parameters)
    _, compiled = fast(X)
    rows = zip([p.label for p in parameters], matrices, scalar, compiled)
    table(["weight", "matrices", "backward()", "compiled"], rows, digits=8)
    gap = np.ptp([matrices, scalar, compiled], axis=0).max()
    say(f"""The largest difference is {gap:.1e}. compile() was told nothing about layers, yet the
        program that it wrote has the same products:""")
    print(fast.source)


def shortcuts() -> None:
    heading("Two popular shortcuts")
    say(f"""The error that reaches the hidden layer is {TRUE}, which is −½·∂E/∂h. Some books send
        back Wᵀe, without the output's slope σ′. Others share each e out in proportion to the
        weights, dividing each row of W by its sum.""")
    errors = hidden_errors(W1, W2)
    names = [f"h{j + 1}" for j in range(len(W1))]
    table(["neuron", *errors], zip(names, *errors.values()))

    rng, trials = np.random.default_rng(0), 1000
    others = [angles(rng.normal(size=W1.shape), rng.normal(size=W2.shape)) for _ in range(trials)]
    say(f"""A wrong size only changes the rate, but these differ in direction too. Here is the angle
        between each shortcut's ΔW1 and the true one, and how often it points uphill in {trials}
        networks with random weights.""")
    rows = [
        (rule, f"{angle:.0f} degrees", f"{sum(a[rule] > 90 for a in others)} of {trials}")
        for rule, angle in angles(W1, W2).items()
    ]
    table(["shortcut", "angle here", "uphill"], rows)
    say("""Wᵀe gives a saturated output too much say, but rarely points uphill. (It is exact for
        another loss, the cross-entropy.) Sharing out reverses an output's error whenever its
        weights have a negative sum.""")

    figure, axes = plt.subplots(1, 3, figsize=(9, 3), layout="constrained")
    for ax, (rule, error) in zip(axes, errors.items()):
        agrees = np.sign(error) == np.sign(errors[TRUE])
        bars = ax.bar(names, error, color=["tab:blue" if same else "tab:orange" for same in agrees])
        ax.bar_label(bars, ["" if same else "wrong\nsign" for same in agrees], padding=2)
        ax.axhline(0, color="black", linewidth=0.8)
        reach = 1.2 * np.abs(error).max()
        kind = "chain rule" if rule == TRUE else "shortcut"
        ax.set(title=f"{kind}: {rule}", ylim=(-reach, reach))
    axes[0].set_ylabel("error at the hidden neuron")
    save(figure, "matrix_form.png")


def main() -> None:
    derivation()
    shortcuts()


if __name__ == "__main__":
    main()
