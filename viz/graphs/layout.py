"""Boxes in columns, with each edge's label set into the edge itself.

Graphviz's `dot` puts a label beside its edge, where it can seem to belong to the next one, and
takes minutes over a dense graph. Here boxes and labels stand in alternate columns. A line crosses
a column only in a slot of its own and bends only between columns, so it can touch no text.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import accumulate, chain, pairwise
from statistics import fmean
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Point = tuple[float, float]

_SPACING = 8  # between the slots of a column
_NARROWEST_GAP, _WIDEST_GAP = 5, 400  # between columns
_SWEEPS = 4
_SLIGHT = 1e-4
ARROW = 7  # the length of an arrowhead


@dataclass(eq=False)
class Slot:
    """Room for a box or a label, or with no size, for a line to pass. `x`, `y` is its centre."""

    width: float = 0
    height: float = 0
    x: float = 0
    y: float = 0
    half_column: float = 0
    headroom: float = 0  # the height that it takes in its column
    pull: float = 1  # how hard it insists on its place
    before: list["Slot"] = field(default_factory=list)
    after: list["Slot"] = field(default_factory=list)
    turn: list[Point] = field(default_factory=list)  # the corners of its line from the row above


def columns_of(nodes: Iterable[Key], edges: Iterable[tuple[Key, Key]]) -> dict[Key, int]:
    """How far each node is from the end, so that a weight stands next to the sum that uses it."""
    consumers: dict[Key, list[Key]] = {node: [] for node in nodes}
    for source, target in edges:
        consumers[source].append(target)
    column: dict[Key, int] = {}
    for node in TopologicalSorter(consumers).static_order():
        column[node] = max((column[consumer] + 1 for consumer in consumers[node]), default=0)
    return column


def lay_out(boxes: Sequence[Slot], edges: Sequence[tuple[Slot, Slot, Slot]]) -> list[list[Slot]]:
    """Place the boxes and each edge's (source, label, target). Returns the slots along each edge.

    The picture runs towards greater x, and the first of a box's edges has the least y.
    """
    depth = columns_of(boxes, [(source, target) for source, _, target in edges])
    columns: list[list[Slot]] = [[] for _ in range(2 * max(depth.values()) + 1)]
    for box in boxes:
        columns[2 * depth[box]].append(box)
    routes = []
    for source, label, target in edges:
        crossed = range(2 * depth[source] - 1, 2 * depth[target], -1)
        between = [*[Slot() for _ in crossed[1:]], label]
        for column, slot in zip(crossed, between):
            columns[column].append(slot)
        routes.append([source, *between, target])
        for left, right in pairwise(routes[-1]):
            left.after.append(right)
            right.before.append(left)
    for route in routes:
        if not route[0].before and len(route[0].after) == 1:
            for slot in route[:-1]:  # a weight, say, gives way, so that the main line is straight
                slot.pull = _SLIGHT
    columns.reverse()
    _order(columns)
    _share_headroom(columns)
    _align(columns)
    _spread(columns)
    return routes


def _order(columns: list[list[Slot]]) -> None:
    """Sort each column by where its lines lead, which untangles them; ties go by operand order."""
    operand = {x: i for column in columns for slot in column for i, x in enumerate(slot.before)}

    def sort(column: list[Slot], key: Callable[[Slot], tuple[float, float]]) -> None:
        column.sort(key=key)
        for i, slot in enumerate(column):
            slot.y = i

    def destinations(slot: Slot) -> tuple[float, float]:
        return fmean(line.after[0].y for line in slot.after), fmean(x.y for x in slot.after)

    sort(columns[-1], lambda slot: (0, 0))
    for i in range(len(columns) - 2, 0, -2):
        sort(columns[i], lambda label: (label.after[0].y, operand[label]))
        sort(columns[i - 1], destinations)
    # The lines into one box arrive in the order of their sources, so that they need not cross.
    for labels in columns[1::2]:
        sort(labels, lambda label: (label.after[0].y, label.before[0].y))


def _align(columns: list[list[Slot]]) -> None:
    """Move each slot as near to its neighbours as its column allows, sweeping to and fro."""

    def mean_y(slots: Sequence[Slot]) -> float:
        return sum([slot.y * slot.pull for slot in slots]) / sum([slot.pull for slot in slots])

    for _ in range(_SWEEPS):
        for column in columns:
            _stack(column, [mean_y(slot.before or slot.after or [slot]) for slot in column])
        for column in reversed(columns):
            _stack(column, [mean_y(slot.after or [slot]) for slot in column])


def _stack(column: list[Slot], wishes: list[float]) -> None:
    """The heights nearest to the wishes that keep the order and the spacing.

    Slots that would collide move as one run, to the mean of their wishes.
    """
    pitches = [(a.headroom + b.headroom) / 2 + _SPACING for a, b in pairwise(column)]
    offsets = list(accumulate(pitches, initial=0.0))
    runs: list[tuple[float, float, int]] = []  # where it starts, its pull, and its length
    for slot, wish, offset in zip(column, wishes, offsets):
        start, pull, length = wish - offset, slot.pull, 1
        while runs and runs[-1][0] > start:
            other_start, other_pull, other_length = runs.pop()
            start = (start * pull + other_start * other_pull) / (pull + other_pull)
            pull, length = pull + other_pull, length + other_length
        runs.append((start, pull, length))
    starts = (start for start, _, length in runs for _ in range(length))
    for slot, start, offset in zip(column, starts, offsets):
        slot.y = start + offset


def _share_headroom(columns: list[list[Slot]]) -> None:
    """A box or a label takes the height of one that feeds it alone, so their line is straight."""
    for slot in chain.from_iterable(columns):
        alone = slot.height and len(slot.before) == 1 and len(slot.before[0].after) == 1
        slot.headroom = max(slot.height, slot.before[0].headroom if alone else 0)


def _spread(columns: list[list[Slot]]) -> None:
    """Leave a wider gap where the lines have further to climb."""
    x = 0.0
    for number, column in enumerate(columns):
        climb = max((abs(slot.y - left.y) for slot in column for left in slot.before), default=0)
        half = max(slot.width for slot in column) / 2
        gap = min(_NARROWEST_GAP + 1.15 * climb**0.75, _WIDEST_GAP)
        x += gap + (0 if number % 2 else ARROW) + half
        for slot in column:
            slot.x, slot.half_column = x, half
        x += half
