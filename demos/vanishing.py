"""Lesson 8. Why the early layers of a deep sigmoid network hardly learn."""

import matplotlib.pyplot as plt
import numpy as np

import nn
import viz
from autograd import mean
from demos.lesson import heading, save, say, table

DEPTH, WIDTH, ROWS = 10, 16, 32


def gradient_sizes(activation: str, seed: int = 0) -> list[float]:
    """The root mean square of each hidden layer's weight gradients, before any training."""
    rng = np.random.default_rng(seed)
    model = nn.MLP(WIDTH, [WIDTH] * DEPTH + [1], activation=activation, seed=rng)
    X, targets = rng.normal(size=(ROWS, WIDTH)), rng.normal(size=ROWS)
    mean([nn.mse(model(x), t) for x, t in zip(X, targets)]).backward()
    grads = [[w.grad for neuron in layer.neurons for w in neuron.w] for layer in model.layers[:-1]]
    return [float(np.sqrt(np.mean(np.square(layer)))) for layer in grads]


def main() -> None:
    heading("Gradients, layer by layer")
    say(f"""Two networks have {DEPTH} hidden layers of {WIDTH} neurons, and random weights of the
        size that suits their activation. Each gets one backward pass, on {ROWS} random rows.
        This is the typical size of a weight's gradient; layer 1 is next to the inputs.""")
    sizes = {activation: gradient_sizes(activation) for activation in ("sigmoid", "relu")}
    layers = range(1, DEPTH + 1)
    table(["layer", *sizes], zip(layers, *sizes.values()), digits=3)

    heading("Why")
    say("""On its way back through a layer, the gradient is multiplied by the weights and by the
        activation's slope. A sigmoid's slope is at most 1/4, and such factors compound. An active
        ReLU's slope is 1.""")
    ratios = {name: size[0] / size[-1] for name, size in sizes.items()}
    rows = [(name, ratio, ratio ** (1 / (DEPTH - 1))) for name, ratio in ratios.items()]
    table(["", f"layer 1 / layer {DEPTH}", "factor for each layer"], rows, digits=2)

    figure, axes = plt.subplot_mosaic("AAB;AAC", figsize=(9, 4.4), layout="constrained")
    for (name, size), marker, panel in zip(sizes.items(), "os", "BC"):
        axes["A"].semilogy(layers, size, marker=marker, label=name)
        viz.plot_activation(name, axes[panel])
    axes["A"].set(xlabel="hidden layer, from the inputs", ylabel="size of gradient", xticks=layers)
    axes["A"].legend()
    save(figure, "vanishing.png")


if __name__ == "__main__":
    main()
