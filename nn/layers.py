"""Neurons, and layers of them."""

from __future__ import annotations

import random
from collections.abc import Sequence
from math import isfinite
from numbers import Integral
from typing import Any, Never

import numpy as np

from autograd import Value, dot, softmax
from autograd.support.scalars import as_number, described, is_number, is_row
from nn.activations import ACTIVATIONS, Activation, initial_weights, name_of, resolve
from nn.module import Module, as_list

Seed = int | np.random.Generator | None


class Neuron(Module):
    """activation(w·x + b). `b` is None if there is no bias."""

    def __init__(
        self,
        n_inputs: int,
        activation: Activation = "relu",
        bias: bool = True,
        seed: Seed = None,
        **unknown: Never,
    ) -> None:
        refuse_keywords(self, unknown)
        activation = resolve(activation)
        (row,) = initial_weights(positive(n_inputs, "n_inputs"), 1, activation, generator(seed))
        self._set(row.tolist(), 0.0 if bias else None, activation)
        self.rename("", "y")

    def _set(self, weights: Sequence[float], bias: float | None, activation: Activation) -> Neuron:
        self.w = [Value(weight, None, "parameter") for weight in weights]
        self.b = None if bias is None else Value(bias, None, "parameter")
        self.activation = activation
        return self

    @property
    def n_inputs(self) -> int:
        return len(self.w)

    def rename(self, number: int | str, output: str) -> None:
        """Neuron 3 has the weights w3_1, w3_2, …, the bias b3 and the weighted sum z3."""
        stem = f"w{number}_" if number else "w"
        for i, weight in enumerate(self.w, 1):
            weight.label = f"{stem}{i}"
        if self.b is not None:
            self.b.label = f"b{number}"
        self.sum_name, self.name = f"z{number}", output

    def weighted_sum(self, x: list[Value]) -> Value:
        z: Value = dot(self.w, x, 0.0 if self.b is None else self.b)
        z.label = self.sum_name
        return z

    def fire(self, x: list[Value]) -> Value:
        activation = self.activation
        activate = ACTIVATIONS[activation] if isinstance(activation, str) else activation
        output = activate(z := self.weighted_sum(x))
        if not isinstance(output, Value):
            raise TypeError(
                f"the activation {name_of(activation)} must use autograd's functions, such as "
                f"maximum(z, 0). Its result is not a Value but {described(output)}"
            )
        if output.serial >= z.serial:  # not a Value that the activation merely chose
            output.label = self.name
        return output

    def forward(self, x: Any) -> Value:
        return self.fire(_row(x, len(self.w), "neuron"))

    def __repr__(self) -> str:
        return f"Neuron({len(self.w)}, activation={name_of(self.activation)!r})"


class Layer(Module):
    """Neurons side by side, on the same inputs."""

    def __init__(
        self,
        n_inputs: int,
        n_outputs: int,
        activation: Activation = "relu",
        bias: bool = True,
        seed: Seed = None,
        **unknown: Never,
    ) -> None:
        refuse_keywords(self, unknown)
        activation = resolve(activation, whole_layer=True)
        shape = positive(n_inputs, "n_inputs"), positive(n_outputs, "n_outputs")
        weights = initial_weights(*shape, activation, generator(seed))
        self._set(weights, np.zeros(n_outputs) if bias else None, activation)

    @classmethod
    def from_weights(cls, weights: Any, biases: Any, activation: Activation = "relu") -> Layer:
        """A layer from a matrix of outputs × inputs, and a bias for each output or None."""
        matrix = _finite(weights, 2, "the weights must be a matrix of numbers, one neuron a row")
        if biases is not None:
            biases = _finite(biases, 1, "the biases must be a list of numbers, or None")
            if len(biases) != len(matrix):
                raise ValueError(
                    f"{len(matrix)} rows of weights need as many biases, not {len(biases)}"
                )
        layer = cls.__new__(cls)
        layer._set(matrix, biases, resolve(activation, whole_layer=True))
        return layer

    def _set(self, weights: Any, biases: Any, activation: Activation) -> None:
        self.softmax = activation == "softmax"
        if self.softmax and len(weights) < 2:
            raise ValueError("a softmax over one output is always 1; use sigmoid, or two outputs")
        offsets = [None] * len(weights) if biases is None else biases.tolist()
        self.neurons = [
            Neuron.__new__(Neuron)._set(row, bias, "linear" if self.softmax else activation)
            for row, bias in zip(weights.tolist(), offsets)
        ]
        for number, neuron in enumerate(self.neurons, 1):
            neuron.rename(number, f"h{number}")

    @property
    def activation(self) -> Activation:
        return "softmax" if self.softmax else self.neurons[0].activation

    @property
    def n_inputs(self) -> int:
        return len(self.neurons[0].w)

    def outputs(self, x: Any) -> list[Value]:
        """Every neuron's output, in a list even if there is one."""
        x = _row(x, self.n_inputs, "layer")
        if not self.softmax:
            return [neuron.fire(x) for neuron in self.neurons]
        shares = softmax([neuron.weighted_sum(x) for neuron in self.neurons])
        return [share.named(neuron.name) for share, neuron in zip(shares, self.neurons)]

    def forward(self, x: Any) -> Any:
        outputs = self.outputs(x)
        return outputs if len(outputs) > 1 else outputs[0]

    def weights(self) -> tuple[Any, Any]:
        """The matrix of outputs × inputs, and the biases or None, as new arrays."""
        matrix = np.array([[w.data for w in neuron.w] for neuron in self.neurons])
        if all(neuron.b is None for neuron in self.neurons):
            return matrix, None
        return matrix, np.array([0.0 if n.b is None else n.b.data for n in self.neurons])

    def __repr__(self) -> str:
        activation = name_of(self.activation)
        return f"Layer({self.n_inputs}, {len(self.neurons)}, activation={activation!r})"


def positive(count: Any, what: str, least: int = 1) -> int:
    """A size or a count."""
    if isinstance(count, bool) or not isinstance(count, Integral):
        raise TypeError(f"{what} must be a whole number, not {count!r}")
    if int(count) < least:
        raise ValueError(f"{what} must be at least {least}, not {count}")
    return int(count)


def refuse_keywords(model: Module, unknown: dict[str, Never]) -> None:
    if "nonlin" in unknown:
        raise TypeError(
            f"nonlin= is micrograd's, and this is a gradwalk nn.{type(model).__name__}: write "
            "activation='relu' for nonlin=True, and activation='linear' for nonlin=False"
        )
    if unknown:
        raise TypeError(f"{type(model).__name__} has no argument {next(iter(unknown))!r}")


def generator(seed: Seed) -> np.random.Generator:
    """With no seed, draw one from `random`, so that `random.seed` fixes a whole script."""
    return np.random.default_rng(random.getrandbits(64) if seed is None else seed)


def _row(x: Any, size: int, what: str) -> list[Value]:
    if not (type(x) is list or isinstance(x, Value) or is_row(x)):
        raise TypeError(f"a {what} takes a row of numbers or Values, not {described(x)}")
    row = x if type(x) is list else as_list(x)
    if row and not isinstance(row[0], Value) and is_row(row[0]):
        raise ValueError(f"a {what} is called on one row at a time; for many, use .predict(X)")
    if len(row) != size:
        raise ValueError(f"this {what} takes {size} input(s), but got {len(row)}")
    return row


def _finite(numbers: Any, ndim: int, expected: str) -> Any:
    cells = np.asarray(numbers, None if hasattr(numbers, "shape") else object)
    if cells.ndim != ndim or not cells.size:
        raise ValueError(expected + ", with rows of one length" * (ndim == 2))
    flat = cells.ravel().tolist()
    if set(map(type, flat)) != {float} or not all(map(isfinite, flat)):
        for cell in flat:
            if isinstance(cell, bool) or not is_number(cell):
                raise ValueError(f"{expected}; found {cell!r:.40}")
            as_number(cell, "weights and biases must be finite")
    return cells.astype(float)
