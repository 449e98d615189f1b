"""A model's outputs and classes for many rows at once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import DomainError, Value, ops
from autograd.scalars import as_number
from nn.data import model_inputs
from nn.module import Module, as_list
from nn.optimizers import Array
from nn.programs import compile_model

_FEW = 3  # this many rows are done on the scalar engine before compiling would have finished


def predict(model: Module, X: Any) -> Array:
    rows = model_inputs(model, X)

    def outputs(x: list[Any]) -> list[Any]:
        return as_list(model(x))

    if len(rows) > _FEW and (program := compile_model(model, outputs, {"x": rows.shape[1]}, True)):
        return program.run([rows], program.numbers())[0]
    return row_by_row(outputs, [rows])


def row_by_row(function: Callable[..., Sequence[Any]], tables: Sequence[Array]) -> Array:
    """The function's outputs for each row of the tables, by the scalar engine."""
    results = []
    for row, arguments in enumerate(zip(*tables)):
        try:
            outputs = function(*[x.astype(float).tolist() for x in arguments])
        except DomainError as error:
            raise DomainError(f"row {row}: {error}") from None
        results.append([y.data if isinstance(y, Value) else as_number(y) for y in outputs])
    return np.array(results)


def classify(model: Module, X: Any) -> Array:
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
