"""Checking a model's data, and turning labels into the numbers that a loss compares with."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.support.scalars import is_number, is_row
from autograd.support.tables import Array, as_cells, as_table, bad_cell, is_missing, rereadable
from nn.layers import Layer, Neuron
from nn.mlp import MLP
from nn.module import Module


def column_names(X: Any) -> list[str] | None:
    """A DataFrame's columns, if they have distinct names."""
    names = list(getattr(X, "columns", ()))
    named = names and all(isinstance(n, str) for n in names) and len(set(names)) == len(names)
    return names if named else None


def in_order(table: Any, expected: list[str] | None, name: str) -> Any:
    """A DataFrame with its columns in the order that training had them."""
    names = column_names(table)
    if not (expected and names) or names == expected:
        return table
    lacking = [n for n in expected if n not in names]
    extra = [n for n in names if n not in expected]
    if lacking or extra:
        faults = [f"lacks {_listed(lacking)}"] * bool(lacking)
        faults += [f"also has {_listed(extra)}"] * bool(extra)
        raise ValueError(
            f"{name} must have the columns that the model was trained on, but it "
            f"{' and '.join(faults)}; to go by position, pass an array"
        )
    return table[expected]


def model_inputs(model: Module, X: Any) -> Array:
    size = model.n_inputs if isinstance(model, (MLP, Layer, Neuron)) else None
    if size is None and np.ndim(X[:1] if isinstance(X, list) else X) == 1:
        size = model.trained_width  # your own Module may take any width, but a flat X is suspect
    return input_rows(X, size, model.input_names)


def input_rows(X: Any, size: int | None, features: list[str] | None, name: str = "X") -> Array:
    """Rows × inputs, for a model of that `size` that was trained on those `features`."""
    X = in_order(X, features, name)
    rows, flat = as_table(X, name)
    if size is not None and rows.shape[1] != size:
        found = "is flat; for one row, write [[...]]" if flat else f"has {rows.shape[1]} column(s)"
        raise ValueError(f"the model takes {size} input(s), but {name} {found}")
    return rows


def target_rows(
    y: Any, outputs: int, classifying: bool, classes: list[Any] | None, name: str = "y"
) -> tuple[Array, list[Any] | None]:
    """Rows × outputs, and the classes: those given, else those of `y` if it holds labels."""
    y = rereadable(y)
    if classes is not None:  # they may have been set by hand
        if not is_row(classes) or len(set(classes)) != max(outputs, 2):
            raise ValueError(f"model.classes must list {max(outputs, 2)} labels, not {classes!r}")
        classes = np.asarray(classes).tolist()
    if classes and set(column_names(y) or ()) == set(classes):
        y = y[classes]
    cells, flat = as_cells(y, name)
    if cells.shape[1] > 1:
        if cells.shape[1] != outputs:
            raise ValueError(
                f"the model has {outputs} output(s), but {name} has {cells.shape[1]} columns"
            )
        return as_table(y, name)[0], classes
    labels = _labels(y, cells, flat, name)
    if not (classifying or outputs > 1 or classes or isinstance(labels[0], str)):
        return np.array(labels, float)[:, None], None
    if classes is None:
        classes = sorted(set(labels))
        if len(classes) != max(outputs, 2):
            raise ValueError(
                f"{name} holds {len(classes)} distinct label(s), {_listed(classes)}, but a model "
                f"with {outputs} output(s) needs {max(outputs, 2)} classes; if some are absent, "
                "set model.classes to the whole list first"
            )
    place = {label: i for i, label in enumerate(classes)}
    indices = np.array([place.get(label, -1) for label in labels])
    row = indices.argmin()
    if indices[row] < 0:
        raise ValueError(
            f"{name} has the new label {labels[row]!r} at row {row}, counting from 0; "
            f"the model's classes are {_listed(classes)}"
        )
    return indices[:, None] == (np.arange(outputs) if outputs > 1 else 1), classes


def check_probabilities(targets: Array, must_sum: bool, name: str) -> None:
    """Targets for a cross-entropy lie from 0 to 1, and a softmax's add up to 1."""
    outside = (targets < 0) | (targets > 1)
    if outside.any():
        row, column = np.argwhere(outside)[0]
        raise ValueError(
            f"a cross-entropy needs targets from 0 to 1, but {name} has {targets[row, column]} at "
            f"row {row}, column {column}, counting from 0"
        )
    if must_sum and (wrong := np.abs(targets.sum(1) - 1) > 1e-6).any():
        row = wrong.argmax()
        raise ValueError(
            f"one-hot rows sum to 1, but row {row} of {name}, counting from 0, "
            f"sums to {targets[row].sum():g}"
        )


def _labels(y: Any, cells: Array, flat: bool, name: str) -> list[Any]:
    """One column as plain Python numbers, or as strings, but not a mixture."""
    if cells.dtype.kind in "biuf":
        as_table(y, name)
        return list(cells[:, 0].tolist())
    labels = [x.item() if isinstance(x, np.generic) else x for x in cells[:, 0]]
    mostly_text = 2 * sum(isinstance(label, str) for label in labels) > len(labels)
    for row, label in enumerate(labels):
        finite = is_number(label) and not is_missing(label) and abs(label) != np.inf
        if is_missing(label) or not (isinstance(label, str) if mostly_text else finite):
            if finite:
                raise ValueError(
                    f"{name} has the number {label} among text labels at row {row}, counting from 0"
                )
            raise bad_cell(y, name, row, 0, label, flat)
    return [x if isinstance(x, (str, int)) else float(x) for x in labels]


def _listed(items: Sequence[Any]) -> str:
    return ", ".join(map(repr, items[:12])) + (", ..." if len(items) > 12 else "")
