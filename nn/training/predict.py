"""A model's outputs and classes for many rows at once."""

from typing import Any

import numpy as np

from autograd import ops
from autograd.support.tables import Array, rereadable
from nn.module import Module, as_list
from nn.training.compiling import compile_model, row_by_row
from nn.training.data import model_inputs

_FEW = 3  # this many rows are done on the scalar engine before compiling would have finished


def predict(model: Module, X: Any) -> Array:
    rows = model_inputs(model, X)

    def outputs(x: list[Any]) -> list[Any]:
        return as_list(model(x))

    if len(rows) > _FEW and (program := compile_model(model, outputs, [rows], True)):
        return program.run([rows], program.numbers())[0]
    return row_by_row(outputs, [rows])


def classify(model: Module, X: Any) -> Array:
    X = rereadable(X)
    outputs, threshold = model.predict(X), model.class_threshold
    if threshold is None and outputs.shape[1] == 1:
        first = model_inputs(model, X)[0]
        threshold = natural_threshold(as_list(model(first))[0])
    indices = class_indices(outputs, threshold or 0.0)
    return indices if model.classes is None else np.array(model.classes)[indices]


def class_indices(outputs: Array, threshold: float) -> Array:
    if outputs.shape[1] > 1:
        return np.asarray(outputs.argmax(1))
    return (outputs[:, 0] > threshold).astype(int)


def natural_threshold(output: Any) -> float:
    """With no targets to go by: 0.5 for a probability, and 0 for a logit."""
    return 0.5 if getattr(output, "op", None) in (ops.sigmoid, ops.step) else 0.0
