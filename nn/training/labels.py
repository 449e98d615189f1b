"""Turning y into the numbers that a loss compares with, and outputs back into classes."""

from dataclasses import replace
from typing import Any

import numpy as np

from autograd.support.scalars import is_number, is_row
from autograd.support.tables import Array, as_cells, as_table, bad_cell, is_missing
from nn.training.data import number_rows
from nn.training.schema import Schema, by_name, column_names, quoted


def target_rows(
    y: Any, outputs: int, schema: Schema, probabilities: bool, name: str = "y"
) -> tuple[Array, Schema]:
    """Rows × outputs, and the schema with what `y` adds. Some losses need `probabilities`."""
    schema = replace(schema, classes=checked_classes(schema.classes, outputs))
    if hasattr(y, "columns") and y.shape[1] == outputs > 1:
        names, classes = column_names(y, numbered=True), [str(c) for c in schema.classes or ()]
        order = classes if classes and set(names or ()) == set(classes) else schema.output_names
        y = by_name(y, order, name, numbered=True)
        return number_rows(y, name)[0], replace(schema, output_names=order or names)
    cells, flat = as_cells(y, name)
    if (columns := cells.shape[1]) > 1:
        if columns != outputs:
            raise ValueError(f"the model has {outputs} output(s), but {name} has {columns} columns")
        return number_rows(y, name)[0], schema
    labels = _labels(y, cells, flat, name)
    found = sorted(set(labels))
    if outputs == 1 and _are_numbers(found, schema.classes, probabilities):
        return np.array(labels, float)[:, None], schema
    classes = schema.classes or _classes(found, max(outputs, 2), schema.output_names, name)
    place = {label: i for i, label in enumerate(classes)}
    indices = np.array([place.get(label, -1) for label in labels])
    if indices[row := indices.argmin()] < 0:
        raise ValueError(
            f"{name} has the new label {labels[row]!r} at row {row}, counting from 0; "
            f"the model's classes are {quoted(classes)}"
        )
    one_hot = indices[:, None] == (np.arange(outputs) if outputs > 1 else 1)
    return one_hot, replace(schema, classes=classes, levels=None)


def checked_classes(classes: Any, outputs: int) -> list[Any] | None:
    """`model.classes` as a plain list. It may have been set by hand."""
    if classes is None:
        return None
    if not is_row(classes) or not len(classes) == len(set(classes)) == max(outputs, 2):
        raise ValueError(f"model.classes must list {max(outputs, 2)} labels, not {classes!r}")
    return [x.item() if isinstance(x, np.generic) else x for x in classes]


def class_indices(outputs: Array, threshold: float | None) -> Array:
    """The place of the largest output, or for a lone one whether it passes the threshold."""
    if outputs.shape[-1] > 1:
        return np.asarray(outputs.argmax(-1))
    return np.asarray(outputs[..., 0] > threshold, int)


def holds_classes(targets: Array) -> bool:
    """Whether they take two levels, with exactly one high in each row if there are several."""
    high = targets == targets.max()
    one_each = targets.shape[1] == 1 or (high.sum(1) == 1).all()
    return bool(one_each and not high.all() and (high | (targets == targets.min())).all())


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


def _are_numbers(found: list[Any], classes: list[Any] | None, probabilities: bool) -> bool:
    """Whether a lone output should aim at these very values, rather than at 0 and 1 for them."""
    if isinstance(found[0], str):
        return False
    if found[0] >= 0 and found[-1] <= 1 and not set(found) <= {0, 1}:
        return classes in (None, [0, 1])
    return classes is None and not probabilities


def _classes(found: list[Any], count: int, columns: list[str] | None, name: str) -> list[Any]:
    """The class of each output, for a model that has none yet."""
    spelt = {str(label): label for label in found}
    if columns and spelt.keys() <= set(columns):  # it has been trained on one-hot columns
        if isinstance(found[0], str) or len(found) == count:
            return [spelt.get(column, column) for column in columns]
        if all(map(str.isdecimal, columns)):
            return list(map(int, columns))
    if len(found) == count:
        return found
    if set(found) <= set(range(count)):  # tokens, of which some may never occur
        return list(range(count))
    raise ValueError(
        f"{name} holds {len(found)} distinct label(s), {quoted(found)}, but the model's outputs "
        f"stand for {count} classes; if some are absent, set model.classes to the whole list first"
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
