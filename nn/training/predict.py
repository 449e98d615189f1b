"""A model's outputs and classes for many rows at once."""

import weakref
from contextlib import suppress
from typing import Any

import numpy as np

from autograd import ops
from autograd.support.scalars import as_number, is_row
from autograd.support.tables import Array, rereadable
from nn import modes
from nn.training.compiling import Kept, Programs, eagerly
from nn.training.data import Rows, flattened, input_rows
from nn.training.labels import checked_classes, class_indices
from nn.training.undoing import rehearsal

_FEW = 3  # rows; the scalar engine does this many before a trace could be made and checked
_KEPT: dict[int, Kept] = {}  # by the id of each living model that has predicted


def predict(model: Any, X: Any) -> Any:
    rows = Rows(input_rows(model, X, model.data_schema))
    shapes: dict[tuple[int, int], tuple[int, ...]] = {}  # of the results that are nested

    def outputs(x: list[Any]) -> list[Any]:
        result = model(x)
        result = list(result) if is_row(result) else [result]
        flat = flattened(result)
        if result and is_row(result[0]):
            with suppress(ValueError):
                shapes[len(x), len(flat)] = np.shape(result)
        return flat

    with modes.setting(modes.evaluating, True):
        if len(rows) <= _FEW:
            results = [eagerly(outputs, rows, row) for row in range(len(rows))]
        else:
            results = Programs(model, kept=_kept_for(model)).outputs(outputs, rows)
    if isinstance(results, np.ndarray):
        return results.reshape(len(rows), *next(iter(shapes.values()), [-1]))
    results = [y.reshape(shapes.get((len(rows[i][0]), len(y)), -1)) for i, y in enumerate(results)]
    return np.array(results) if len({y.shape for y in results}) == 1 else results


def classify(model: Any, X: Any, threshold: float | None) -> Any:
    X = rereadable(X)
    outputs = model.predict(X)
    width = outputs[0].shape[-1]
    if threshold is not None:
        threshold = as_number(threshold, "threshold must be a number")
        if width > 1:
            raise ValueError(f"a threshold divides one output, but the model has {width}")
    elif width == 1 and (threshold := known_threshold(model, X)) is None:
        raise ValueError(
            "nothing says where this model's one output divides the classes. Pass "
            "classify(X, threshold=0.5) if it is a probability or was trained on 0 and 1, or "
            "threshold=0 if it is a logit or was trained on -1 and 1"
        )
    labels = checked_classes(model.data_schema.labels, width)

    def named(outputs: Array) -> Array:
        indices = class_indices(outputs, threshold)
        return indices if labels is None else np.array(labels)[indices]

    return list(map(named, outputs)) if isinstance(outputs, list) else named(outputs)


def known_threshold(model: Any, X: Any) -> float | None:
    """Where a lone output divides: as `fit` found, or at 0.5 if it comes from sigmoid or step."""
    if (threshold := model.data_schema.threshold) is not None:
        return float(threshold)
    with rehearsal(model), modes.setting(modes.evaluating, True):
        output = flattened(model(*Rows(input_rows(model, X, model.data_schema)[:1])[0]))[0]
    return 0.5 if getattr(output, "op", None) in (ops.sigmoid, ops.step) else None


def _kept_for(model: Any) -> Kept:
    """Kept apart from the model, so that its copies and pickles carry no programs."""
    if id(model) not in _KEPT:
        _KEPT[id(model)] = Kept()
        weakref.finalize(model, _KEPT.pop, id(model), None)
    return _KEPT[id(model)]
