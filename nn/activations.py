"""Activations by name, and the starting weights that suit each."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

import autograd
from autograd import Value

Activation: TypeAlias = str | Callable[[Value], Value]

ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "linear": Value.__pos__,
    "relu": Value.relu,
    "leaky_relu": Value.leaky_relu,
    "sigmoid": Value.sigmoid,
    "tanh": Value.tanh,
    "softplus": Value.softplus,
    "gelu": Value.gelu,
    "step": Value.step,
}
_ONE_SIDED = ("relu", "leaky_relu", "softplus", "gelu")


def resolve(activation: Activation | None, whole_layer: bool = False) -> Activation:
    """The activation's name if it is one of ours, which lets a model be saved; else itself."""
    names = [*ACTIVATIONS, *["softmax"] * whole_layer]
    if activation is None:
        return "linear"
    if activation == "softmax" or activation is autograd.softmax:  # type: ignore[comparison-overlap]
        if not whole_layer:
            raise ValueError("softmax needs a whole layer: use Layer(n, m, activation='softmax')")
        return "softmax"
    for name, method in ACTIVATIONS.items():
        if activation in (name, method, getattr(autograd, name, name)):
            return name
    if callable(activation):
        return activation
    kind = ValueError if isinstance(activation, str) else TypeError
    raise kind(f"unknown activation {activation!r}; use a function or one of {', '.join(names)}")


def name_of(activation: Activation) -> str:
    if isinstance(activation, str):
        return activation
    return str(getattr(activation, "name", None) or getattr(activation, "__name__", "function"))


def initial_weights(
    n_inputs: int, n_outputs: int, activation: Activation, rng: np.random.Generator
) -> NDArray[Any]:
    """Uniform weights that keep the signal's size: He's for ReLU and its kin, else Glorot's."""
    fan = n_inputs if activation in _ONE_SIDED else n_inputs + n_outputs
    limit = np.sqrt(6 / fan)
    return rng.uniform(-limit, limit, (n_outputs, n_inputs))
