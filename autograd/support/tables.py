"""Tables of numbers from lists, arrays or pandas. A bad cell is named by its row and column."""

from collections.abc import Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from autograd.support.scalars import as_number, is_number, is_row

Array: TypeAlias = NDArray[Any]

_CELLS_AT_ONCE = 1 << 20


def as_table(data: Any, name: str) -> tuple[Array, bool]:
    """A 2-D array of finite numbers, and whether `data` was flat, which makes one column.

    A numeric array is not copied, so it may hold integers.
    """
    cells, flat = as_cells(data, name)
    if cells.dtype.kind == "f":
        stride = max(_CELLS_AT_ONCE // cells.shape[1], 1)
        for start in range(0, len(cells), stride):
            if not (finite := np.isfinite(cells[start : start + stride])).all():
                row, column = np.argwhere(~finite)[0].tolist()
                raise bad_cell(data, name, start + row, column, cells[start + row, column], flat)
    elif cells.dtype.kind not in "biu":
        numbers = np.empty(cells.shape)
        for (row, column), cell in np.ndenumerate(cells):
            try:
                numbers[row, column] = as_number(cell)
            except (TypeError, ValueError):
                raise bad_cell(data, name, row, column, cell, flat) from None
        cells = numbers
    return cells, flat


def as_cells(data: Any, name: str) -> tuple[Array, bool]:
    """A 2-D array of whatever the cells hold, and whether `data` was flat."""
    if not is_row(data):
        raise TypeError(
            f"{name} must be a list, an array or a DataFrame, not {type(data).__name__}"
        )
    data = rereadable(data)
    if hasattr(data, "mask") and isinstance(data, np.ndarray):
        data = np.ma.array(data).tolist()  # which puts None where a cell is masked
    try:
        cells = np.asarray(data)
    except ValueError:
        raise _ragged(data, name) from None
    if cells.dtype.kind in "US" and not isinstance(data, np.ndarray):
        cells = np.asarray(data, object)  # or one piece of text would turn every number to text
    if cells.ndim not in (1, 2):
        raise ValueError(f"{name} must be rows of numbers, not an array of shape {cells.shape}")
    if not cells.size:
        raise ValueError(f"{name} has no {'columns' if len(cells) else 'rows'}")
    return cells.reshape(len(cells), -1), cells.ndim == 1


def rereadable(data: Any) -> Any:
    """A generator or a dict's values as a list; anything else as it is."""
    return list(data) if is_row(data) and not hasattr(data, "__getitem__") else data


def is_missing(cell: Any) -> bool:
    """None, nan, empty text, or pandas' NA."""
    if isinstance(cell, str):
        return not cell
    return (
        cell is None
        or type(cell).__name__ in ("NAType", "NaTType")
        or (is_number(cell) and cell != cell)
    )


def bad_cell(data: Any, name: str, row: int, column: int, cell: Any, flat: bool) -> ValueError:
    place = f"row {row}" if flat else f"row {row}, column {column}"
    if hasattr(data, "columns"):
        place += f" ({data.columns[column]!r})"
    cell = str(cell) if isinstance(cell, np.datetime64) else cell
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if is_missing(cell):
        problem = "a missing value"
    else:
        problem = f"{'the text ' * isinstance(cell, str)}{cell!r:.40}, not a finite number,"
    return ValueError(f"{name} has {problem} at {place}, counting from 0")


def _ragged(data: Any, name: str) -> ValueError:
    lengths = [len(row) if isinstance(row, Sized) else 1 for row in data]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return ValueError(
                f"row {row} of {name} has {length} columns, but row 0 has {lengths[0]}"
            )
    return ValueError(f"{name} must be rows of numbers, but some of its cells are lists")
