"""Neurons, layers and networks built from Values, with losses, optimisers and training."""

from nn.dropout import Dropout
from nn.epochs import History
from nn.layers import Layer, Neuron
from nn.loading import load
from nn.losses import binary_cross_entropy, cross_entropy, mse, sse
from nn.mlp import MLP
from nn.module import Module
from nn.optimizers import SGD, Adam, Optimizer
from nn.training.fit import fit

__all__ = [
    "MLP",
    "SGD",
    "Adam",
    "Dropout",
    "History",
    "Layer",
    "Module",
    "Neuron",
    "Optimizer",
    "binary_cross_entropy",
    "cross_entropy",
    "fit",
    "load",
    "mse",
    "sse",
]
