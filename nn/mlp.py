"""The multilayer perceptron."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count, pairwise
from typing import Any, Never

from autograd.text import Text
from nn.activations import Activation, name_of, resolve
from nn.layers import Layer, Seed, generator, refuse_keywords
from nn.module import Module
from nn.summary import summary


class _Default(str):
    """An activation that the caller did not ask for."""


_RELU, _LINEAR = _Default("relu"), _Default("linear")


class MLP(Module):
    """Layers in a row: `MLP(2, [16, 16, 1])` has two inputs, two hidden layers and one output.

    Neurons are numbered through the network. Hidden ones are h1, h2, … and outputs y1, y2, …,
    or y if there is one.
    """

    def __init__(
        self,
        n_inputs: int,
        sizes: Sequence[int],
        activation: Activation = _RELU,
        output: Activation = _LINEAR,
        bias: bool = True,
        seed: Seed = None,
        **unknown: Never,
    ) -> None:
        refuse_keywords(self, unknown)
        if not isinstance(sizes, Iterable):
            raise TypeError(f"the layer sizes are a list, as in MLP(2, [16, 1]), not {sizes!r}")
        shapes, rng = list(pairwise([n_inputs, *sizes])), generator(seed)
        kinds = _activations(len(shapes), activation, output)
        self._set([Layer(*shape, kind, bias, rng) for shape, kind in zip(shapes, kinds)])

    @classmethod
    def from_weights(
        cls,
        weights: Iterable[tuple[Any, Any]],
        activation: Activation = _RELU,
        output: Activation = _LINEAR,
    ) -> MLP:
        """A network from one (W, b) a layer. W is outputs × inputs; b is None for no bias."""
        pairs = list(weights)
        return cls.from_layers(pairs, _activations(len(pairs), activation, output))

    @classmethod
    def from_layers(cls, weights: Sequence[Any], activations: Sequence[Activation]) -> MLP:
        """As `from_weights`, with an activation for each layer."""
        layers: list[Layer] = []
        if len(weights) != len(activations):
            raise ValueError(f"{len(weights)} layers need as many activations")
        for number, (pair, activation) in enumerate(zip(weights, activations), 1):
            try:
                if not isinstance(pair, (tuple, list)) or len(pair) != 2:
                    raise ValueError("expected a pair (W, b), or (W, None) for no bias")
                layer = Layer.from_weights(pair[0], pair[1], activation)
                if layers and layer.n_inputs != len(layers[-1].neurons):
                    raise ValueError(
                        f"W has {layer.n_inputs} columns, but the layer before has "
                        f"{len(layers[-1].neurons)} outputs; each W is outputs × inputs"
                    )
            except ValueError as error:
                raise ValueError(f"layer {number}: {error}") from None
            layers.append(layer)
        model = cls.__new__(cls)
        model._set(layers)
        return model

    def _set(self, layers: list[Layer]) -> None:
        if not layers:
            raise ValueError("an MLP needs at least one layer, as in MLP(2, [1])")
        self.layers = layers
        numbers = count(1)
        for layer in layers[:-1]:
            for neuron, number in zip(layer.neurons, numbers):
                neuron.rename(number, f"h{number}")
        outputs = layers[-1].neurons
        for i, neuron in enumerate(outputs, 1):
            neuron.rename(next(numbers), f"y{i}" if len(outputs) > 1 else "y")

    @property
    def n_inputs(self) -> int:
        return self.layers[0].n_inputs

    @property
    def sizes(self) -> list[int]:
        """The width of every layer, the inputs first."""
        return [self.n_inputs, *[len(layer.neurons) for layer in self.layers]]

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def weights(self) -> list[tuple[Any, Any]]:
        """One (W, b) a layer, as `from_weights` takes them and as PyTorch's `Linear` holds them."""
        return [layer.weights() for layer in self.layers]

    def summary(self) -> Text:
        """Every weight, in the layout of R's nnet."""
        return summary(self.weights())

    def __repr__(self) -> str:
        kinds = ", ".join(name_of(layer.activation) for layer in self.layers)
        return f"<MLP {'-'.join(map(str, self.sizes))}: {kinds}>"


def _activations(depth: int, hidden: Activation, output: Activation) -> list[Activation]:
    kind = resolve(hidden, whole_layer=True)
    if depth == 1 and hidden is not _RELU and output is _LINEAR and kind != "linear":
        raise ValueError(
            "activation= is for hidden layers, and this network has none, so it would be linear. "
            f"For the last layer write output={repr(kind) if isinstance(kind, str) else '...'}"
        )
    return [*[kind] * (depth - 1), output][:depth]
