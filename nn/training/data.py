"""A model's rows: checked, matched to it by name, and grouped by length."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from autograd.support.scalars import as_number, is_row
from autograd.support.tables import Array, as_table, bad_cell, rereadable
from nn.parameters import has_stock_forward
from nn.training.schema import Schema, by_name, column_names

Table: TypeAlias = Array | list[Array]  # a list only if its rows differ in length


class Rows:
    """X, or X and y. Rows of one shape form a group, which one program can run."""

    def __init__(self, *tables: Table) -> None:
        self.tables = tables
        self.groups: list[list[Array]] = []  # the tables of each
        self.members: list[Sequence[int]] = []  # the row numbers in each
        self.homes: list[tuple[int, int]] = []  # each row's group and place there, if ragged
        if all(isinstance(table, np.ndarray) for table in tables):
            self.groups, self.members = [list(map(np.asarray, tables))], [range(len(self))]
            return
        by_shape: dict[tuple[int, ...], list[int]] = {}
        numbered: dict[tuple[int, ...], int] = {}
        for row, parts in enumerate(zip(*tables)):
            members = by_shape.setdefault(shape := tuple(map(len, parts)), [])
            self.homes.append((numbered.setdefault(shape, len(numbered)), len(members)))
            members.append(row)
        for members in by_shape.values():
            self.groups.append([np.array([table[row] for row in members]) for table in tables])
            self.members.append(members)

    def __len__(self) -> int:
        return len(self.tables[0])

    def __getitem__(self, row: int) -> list[list[float]]:
        """One row of each table, as the scalar engine takes it."""
        return [table[row].astype(float).tolist() for table in self.tables]

    def first(self, count: int) -> "Rows":
        return Rows(*[table[:count] for table in self.tables])


def input_rows(model: Any, X: Any, schema: Schema, name: str = "X") -> Table:
    """Rows × inputs, in the order of the schema's columns."""
    X, names = rereadable(X), schema.input_names
    if not isinstance(X, (list, tuple)):
        X = by_name(X, names, name) if hasattr(X, "columns") else X
    elif names and any(hasattr(kind, "iloc") for kind in set(map(type, X))):
        X = [by_name(row, names, f"row {i} of {name}") for i, row in enumerate(X)]
    size = model.n_inputs if has_stock_forward(model) else None
    if size is None and is_ragged(X):
        return ragged_rows(X, name)
    rows, flat = number_rows(X, name)
    if flat:  # your own Module may take any width, but a flat X is suspect
        size = size or schema.width
    if size is not None and rows.shape[1] != size:
        found = "is flat; for one row, write [[...]]" if flat else f"has {rows.shape[1]} column(s)"
        raise ValueError(f"the model takes {size} input(s), but {name} {found}")
    return rows


def input_names(X: Any) -> list[str] | None:
    """The column names of a DataFrame, or of a list of its rows."""
    if isinstance(X, (list, tuple)):
        return column_names(X[0]) if X else None
    return column_names(X) if hasattr(X, "columns") else None


def number_rows(data: Any, name: str) -> tuple[Array, bool]:
    """As `as_table`, but bools beside numbers, which NumPy keeps as objects, go in one step."""
    if hasattr(data, "columns"):
        if {kind.kind for kind in data.dtypes} <= set("biuf"):
            data = data.astype(float)
    elif getattr(data, "dtype", None) == np.dtype(object):
        data = data.tolist()
    return as_table(data, name)


def is_ragged(data: Any) -> bool:
    """Whether it holds rows, and they differ in length."""
    if not is_row(data) or getattr(data, "ndim", 1) != 1 or not is_row(next(iter(data), None)):
        return False
    return len({len(row) if hasattr(row, "__len__") else None for row in data}) > 1


def ragged_rows(data: Any, name: str) -> list[Array]:
    for i, row in enumerate(data):
        if not is_row(row) or not len(row):
            raise ValueError(
                f"row {i} of {name}, counting from 0, must be a list of numbers, not {row!r:.40}"
            )
    try:
        cells, flat = as_table(list(chain.from_iterable(data)), name)
    except ValueError:
        flat = False
    if not flat:
        for i, row in enumerate(data):
            for column, cell in enumerate(row):
                try:
                    as_number(cell)
                except (TypeError, ValueError):
                    raise bad_cell(data, name, i, column, cell, flat=False) from None
    return np.split(cells[:, 0], np.cumsum([len(row) for row in data])[:-1])


def check_pairing(X: Any, y: Any, prefix: str = "") -> None:
    """Rows pair up by position, which must not contradict what pandas would do."""
    if len(X) != len(y):
        raise ValueError(f"{prefix}X has {len(X)} rows, but {prefix}y has {len(y)}")
    if not (hasattr(X, "iloc") and hasattr(y, "iloc")) or X.index.equals(y.index):
        return
    if set(X.index) == set(y.index):
        raise ValueError(
            f"{prefix}X and {prefix}y have the same index labels, but their orders differ. To pair "
            "the rows by label, pass y.loc[X.index]; to pair them by position, y.to_numpy()"
        )


def flattened(outputs: Any) -> list[Any]:
    """What a model returned, as one flat list."""
    return [y for part in outputs for y in flattened(part)] if is_row(outputs) else [outputs]
