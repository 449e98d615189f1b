"""Moving rows between arrays, by the cheapest instructions that the pattern allows.

Gathering operands, adding up terms and sending gradients back are all one job: add some rows of
an array to some rows of the result. The gradient of such a `Route` is the same route reversed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autograd.compiler.instructions import (
    Assemble,
    Constant,
    Deposit,
    Index,
    Instruction,
    Number,
    Pick,
    Reduce,
    Slice,
    added,
    spread,
    times,
)

_MOST_PADDING = 4  # how many times the real entries a padded table may hold


class Route(NamedTuple):
    """result[targets] += array[places], with repeats. A lone row stands for every place."""

    array: Instruction
    places: Index
    targets: Index


def collected(size: int, routes: Sequence[Route]) -> Instruction:
    """The sum of the routes: `size` rows, or a lone row if they are all alike."""
    runs: dict[tuple[int, int], list[Instruction]] = {}
    scattered = []
    for route in routes:
        if found := _onto_run(route):
            runs.setdefault(found[0], []).append(found[1])
        else:
            scattered.append(route)
    sparse: list[tuple[slice | Index, Instruction]] = []
    if scattered:
        route = _joined(scattered)
        if found := _onto_run(route, gaps=True):
            runs.setdefault(found[0], []).append(found[1])
        else:
            rows, targets = np.unique(route.targets, return_inverse=True)
            sparse.append((rows, _summed(route._replace(targets=targets), np.bincount(targets))))
    whole = runs.pop((0, size), [])
    if runs or sparse:
        pieces = [(slice(*run), added(runs[run])) for run in sorted(runs)]
        whole.append(Assemble(size, [*pieces, *sparse]))
    return added(whole) if whole else Number(0)


def picked(array: Instruction, places: Index) -> Instruction:
    """array[places], or a lone row if the array is one."""
    if array.size == 1:
        return array
    if not _is_run(places):
        return Pick(array, places)
    return array if len(places) == array.size else Slice(array, int(places[0]), len(places))


def extreme(function: np.ufunc, array: Instruction, owners: Index) -> Instruction:
    """The maximum or minimum of the rows that belong to each owner."""
    table = _table(np.arange(len(owners)), owners, np.bincount(owners), -1)
    return _reduced(function, array, np.where(table < 0, table[0], table))


def _is_run(index: Index) -> bool:
    """Whether it counts up by ones."""
    size = len(index)
    if size == 1:
        return True
    return bool(index[-1] - index[0] == size - 1 and (index[1:] > index[:-1]).all())


def _onto_run(route: Route, gaps: bool = False) -> tuple[tuple[int, int], Instruction] | None:
    """The start and stop of the route's targets and what it adds there, if it fills them."""
    array, places, targets = route
    if _is_run(targets):
        start = int(targets[0])
        return (start, start + len(targets)), picked(array, places)
    start, stop = int(targets.min()), int(targets.max()) + 1
    if stop - start > len(targets) * (_MOST_PADDING if gaps else 1):
        return None
    counts = np.bincount(targets := targets - start)
    if not gaps and not counts.all():
        return None
    return (start, stop), _summed(Route(array, places, targets), counts)


def _joined(routes: Sequence[Route]) -> Route:
    """One route that does the work of several, from their arrays laid end to end."""
    if len(routes) == 1:
        return routes[0]
    pieces: list[tuple[slice | Index, Instruction]] = []
    everywhere, size = [], 0
    for array, places, _ in routes:
        if array.size == 1:
            places = np.zeros_like(places)
        elif len(places) < array.size:
            array, places = picked(array, places), np.arange(len(places))
        pieces.append((slice(size, size + array.size), array))
        everywhere.append(places + size)
        size += array.size
    targets = np.concatenate([route.targets for route in routes])
    return Route(Assemble(size, pieces), np.concatenate(everywhere), targets)


def _summed(route: Route, counts: Index) -> Instruction:
    """The route's result, where `counts` says how many rows go to each target."""
    array, places, targets = route
    most, size = int(counts.max()), len(counts)
    is_even = most * size == len(targets)
    if array.size == 1:
        return times(Number(most) if is_even else Constant(counts), array)
    if most * size > _MOST_PADDING * len(targets):
        amounts = spread(picked(array, places), len(places), array.batched)
        return Deposit(amounts, Constant(targets), size, array.batched)
    if not is_even:  # pad with a row of zeros
        if len(places) < array.size // _MOST_PADDING:
            array, places = picked(array, places), np.arange(len(places))
        zeros = array.size
        padded = Assemble(zeros + 1, [(slice(0, zeros), array)])
        return _reduced(np.add, padded, _table(places, targets, counts, zeros))
    return _reduced(np.add, array, _table(places, targets, counts, 0))


def _table(places: Index, targets: Index, counts: Index, padding: int) -> Index:
    """A column for each target, listing its places."""
    table = np.full((counts.max(), len(counts)), padding)
    if len(table) == 1:
        table[0, targets] = places
    else:
        order = np.lexsort((places, targets))
        ranks = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
        table[ranks, targets[order]] = places[order]
    return table


def _reduced(function: np.ufunc, array: Instruction, table: Index) -> Instruction:
    """The rows in each column of the table, combined. Rows already in a grid are not moved."""
    count, size = table.shape
    if count == 1 or array.size == 1:
        return picked(array, table[0])
    inner = int(table[1, 0] - table[0, 0])
    if function is np.add and 0 < inner < size and size % inner == 0:
        grid = table.reshape(count, -1, inner).transpose(1, 0, 2).ravel()
        if _is_run(grid):
            return Reduce(function, picked(array, grid), (size // inner, count, inner))
    return Reduce(function, picked(array, table.ravel()), (1, count, size))
