"""Lesson 5. One step of backpropagation on the 2-2-2 network of Matt Mazur's worked example."""

import nn
import viz
from autograd import Value
from demos.lesson import heading, save, say, table

X, TARGETS, RATE = [0.05, 0.10], [0.01, 0.99], 0.5
HIDDEN = [[0.15, 0.20], [0.25, 0.30]], [0.35, 0.35]
OUTPUT = [[0.40, 0.45], [0.50, 0.55]], [0.60, 0.60]


def network() -> tuple[nn.MLP, list[Value]]:
    """The network, and its weights w1 to w8. The biases are left out: the example holds them."""
    model = nn.MLP.from_weights([HIDDEN, OUTPUT], activation="sigmoid", output="sigmoid")
    return model, [w for layer in model.layers for neuron in layer.neurons for w in neuron.w]


def error(outputs: list[Value]) -> Value:
    squares: Value = nn.sse(outputs, TARGETS)
    return (squares / 2).named("E")


def updated_too_early() -> tuple[nn.MLP, list[Value]]:
    """The mistake: send the error back through output weights that have already moved."""
    model, weights = network()
    hidden = model.layers[0](X)
    outputs = model.layers[1](hidden)
    error(outputs).backward()
    nn.SGD(weights[4:], lr=RATE).step()

    # The engine cannot make this mistake, as a graph keeps the numbers it was recorded with.
    # So redo the hidden gradients by hand: δ is ∂E/∂z, and z is a neuron's input to σ.
    deltas = [y.inputs[0].grad for y in outputs]
    for j, (h, neuron) in enumerate(zip(hidden, model.layers[0].neurons)):
        back = sum(delta * later.w[j].data for delta, later in zip(deltas, model.layers[1].neurons))
        for w, x in zip(neuron.w, X):
            w.data -= RATE * back * h.data * (1 - h.data) * x
    return model, weights


def main() -> None:
    heading("Forward")
    model, weights = network()
    hidden, outputs = model.layers[0](X), model(X)
    say(f"The inputs are {X} and the targets {TARGETS}. Every neuron is a sigmoid.")
    rows = [(a.label, a.inputs[0].data, a.data) for a in (*hidden, *outputs)]
    table(["neuron", "weighted sum z", "σ(z)"], rows, digits=9)
    before = error(outputs)
    say(f"E = ½ Σ (t − y)² = {before:.9f}")

    heading("Backward, then one step")
    save(viz.network(model, X, loss=error), "two_two_two.svg")
    say(f"Find every gradient first. Only then move the weights: w ← w − {RATE}·∂E/∂w.")
    before.backward()
    old = [w.data for w in weights]
    nn.SGD(weights, lr=RATE).step()
    changes = [(f"w{i + 1}", old[i], w.grad, w.data) for i, w in enumerate(weights)]
    table(["weight", "before", "∂E/∂w", "after"], changes, digits=9)
    say(f"E falls to {error(model(X)):.9f}.")

    heading("Updating too early")
    say("""It is tempting to update the output weights as soon as their gradients are known. But
        the hidden gradients pass through those weights, and need them as they were.""")
    hasty, hasty_weights = updated_too_early()
    pairs = [(f"w{i + 1}", weights[i].data, hasty_weights[i].data) for i in range(4)]
    table(["weight", "right", "too early"], pairs, digits=9)
    say(f"""E then falls to {error(hasty(X)):.9f}, a figure that is widely copied. The loss still
        goes down, so the mistake is easy to miss.""")


if __name__ == "__main__":
    main()
