"""Blocks in columns: their order, and their heights.

A line crosses a column only in a slot of its own and bends only between columns, so it can touch
no text.
"""

from bisect import bisect, insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise
from typing import TypeAlias

from viz.graphs.blocks import Block

_SPACING, _LINE_SPACING = 12, 8  # between blocks, and between lines that pass
_FAN_OUT = 9  # between the lines that leave a box
_SWEEPS = 3
_SLIGHT, _FIXED = 1e-3, 1e9
PADDING = 9  # inside a group's outline


@dataclass(eq=False)
class Slot:
    """Room in a column for a block, or with none, for a line to pass."""

    block: Block | None = None
    group: str | None = None
    above: float = 0
    below: float = 0
    pull: float = 1  # how hard it insists on its place
    y: float = 0
    before: list["Hop"] = field(default_factory=list)
    after: list["Hop"] = field(default_factory=list)


@dataclass(eq=False)
class Hop:
    """A line from one column to the next. It leaves and lands this far below the slots' `y`."""

    left: Slot
    right: Slot
    leaves: float = 0
    lands: float = 0

    @property
    def start(self) -> float:
        return self.left.y + self.leaves

    @property
    def end(self) -> float:
        return self.right.y + self.lands


Column: TypeAlias = list[Slot]


def arrange(
    columns: list[Column], routes: Sequence[Sequence[Hop]], titles: Mapping[str, float]
) -> None:
    """Sort each column and give each slot its `y`. `titles` has the height of each group's."""
    for route in routes:
        source = route[0].left
        if not source.before and len(source.after) == 1:
            source.pull = _SLIGHT  # a lone leaf gives way, so that the main line is straight
        for hop in route[1:]:
            hop.left.pull = _SLIGHT
    _order(columns)
    if not titles:
        _share_headroom(columns)
    _align(columns)
    if titles:
        _gather(columns, titles)
    _straighten(columns, routes)


def _order(columns: list[Column]) -> None:
    """Sort each column by where its lines lead or come from, and keep what crosses least."""
    age = {slot: i for i, slot in enumerate(chain.from_iterable(columns))}
    operand = {hop: i / len(x.before) for x in age for i, hop in enumerate(x.before)}

    def sort(column: Column, keys: Iterable[float]) -> None:
        column[:] = [slot for _, slot in sorted(zip(keys, column), key=lambda pair: pair[0])]
        series: dict[str, list[int]] = defaultdict(list)
        for i, slot in enumerate(column):
            if slot.block and slot.block.box.series:
                series[slot.block.box.series].append(i)
        for places in series.values():
            for i, slot in zip(places, sorted([column[i] for i in places], key=age.__getitem__)):
                column[i] = slot
        for i, slot in enumerate(column):
            slot.y = i

    def mean(places: list[float], otherwise: float) -> float:
        return sum(places) / len(places) if places else otherwise

    orders = []
    for sweep in range(2 * _SWEEPS - 1):
        for column in columns if sweep % 2 else reversed(columns):
            if sweep % 2:
                places = [[hop.left.y for hop in slot.before] for slot in column]
            else:  # at first, ties go by the order of the operands
                tie = 0 if sweep else 0.5
                places = [[x.right.y + tie * operand[x] for x in slot.after] for slot in column]
            sort(column, [mean(ys, slot.y) for ys, slot in zip(places, column)])
        orders.append((sum(map(_crossings, columns)), sweep, [list(x) for x in columns]))
        if not orders[-1][0]:
            break
    for column, best in zip(columns, min(orders)[2]):
        column[:] = best
        sort(column, range(len(column)))
    _set_ports(columns)


def _crossings(column: Column) -> int:
    count, ends = 0, list[float]()
    for slot in column:
        for end in sorted(hop.right.y for hop in slot.after):
            count += len(ends) - bisect(ends, end)
            insort(ends, end)
    return count


def _set_ports(columns: list[Column]) -> None:
    """Lines meet a box in the order of their other ends, so that they need not cross there."""
    for slot in chain.from_iterable(reversed(columns)):
        if slot.block:
            pitch = min(_FAN_OUT, (slot.block.box.height - 16) / max(len(slot.after), 1))
            for i, hop in enumerate(sorted(slot.after, key=lambda hop: (hop.right.y, hop.lands))):
                hop.leaves = (i - (len(slot.after) - 1) / 2) * pitch
            for i, hop in enumerate(sorted(slot.before, key=lambda hop: hop.left.y)):
                hop.lands = (i - (len(slot.before) - 1) / 2) * slot.block.pitch


def _share_headroom(columns: list[Column]) -> None:
    """A box takes the room of one that feeds it alone, so that their line can be straight."""
    for slot in chain.from_iterable(columns):
        if slot.block and len(slot.before) == 1 and len((source := slot.before[0].left).after) == 1:
            slot.above, slot.below = max(slot.above, source.above), max(slot.below, source.below)


def _align(columns: Sequence[Column]) -> None:
    """Move each slot as near to its neighbours as its column allows, sweeping to and fro."""

    def wish(slot: Slot, forwards: bool) -> float:
        if slot.before and (forwards or not slot.after):
            pulls = [(hop.start - hop.lands, hop.left.pull) for hop in slot.before]
        else:
            pulls = [(hop.end - hop.leaves, hop.right.pull) for hop in slot.after] or [(slot.y, 1)]
        return sum([y * pull for y, pull in pulls]) / sum([pull for _, pull in pulls])

    for _ in range(_SWEEPS):
        for forwards in (False, True):
            for column in columns if forwards else reversed(columns):
                _stack(column, [wish(slot, forwards) for slot in column])
    for column in columns:
        _stack(column, [slot.y if slot.before else wish(slot, False) for slot in column])


def _apart(upper: Slot, lower: Slot) -> float:
    """The least distance between the heights of two neighbours."""
    if _FIXED in (upper.pull, lower.pull):
        return upper.below + lower.above + _LINE_SPACING
    return upper.below + lower.above + (_SPACING if upper.block or lower.block else _LINE_SPACING)


def _stack(column: Column, wishes: list[float]) -> None:
    """The heights nearest to the wishes that keep the order and the spacing.

    Slots that would collide move as one run, to the mean of their wishes.
    """
    offsets = list(accumulate([_apart(a, b) for a, b in pairwise(column)], initial=0.0))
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


def _gather(columns: list[Column], titles: Mapping[str, float]) -> None:
    """Clear a rectangle for each group. Two fixed slots in each of its columns fence it off."""
    bodies: list[tuple[float, dict[int, Column]]] = []  # what moves as one, by its middle height
    for title, heading in titles.items():
        held = {i: [x for x in column if x.group == title] for i, column in enumerate(columns)}
        span = [i for i, column in held.items() if column]
        held = {i: held[i] for i in range(span[0], span[-1] + 1)}
        bodies.append((sum(slot.y for slot in held[span[0]]) / len(held[span[0]]), held))
        _align(list(held.values()))
        for column in held.values():
            column.insert(0, Slot(group=title, above=heading, pull=_FIXED))
            column.append(Slot(group=title, pull=_FIXED))
        _fence(list(held.values()))
    bodies += [(x.y, {i: [x]}) for i, c in enumerate(columns) for x in c if x.group is None]
    for column in columns:
        column.clear()
    for _, held in sorted(bodies, key=lambda body: body[0]):
        floors = ((columns[i][-1], slots[0]) for i, slots in held.items() if columns[i])
        drop = max([0, *[upper.y + _apart(upper, lower) - lower.y for upper, lower in floors]])
        for i, slots in held.items():
            columns[i] += slots
            for slot in slots:
                slot.y += drop
    _set_ports(columns)
    _align(columns)
    for title in titles:
        _fence([[slot for slot in column if slot.group == title] for column in columns])


def _fence(group: Sequence[Column]) -> None:
    """Draw the first and last slot of each of a group's columns up to what lies between them."""
    members = [slot for column in group for slot in column[1:-1]]
    top = min(slot.y - slot.above for slot in members) - _LINE_SPACING
    bottom = max(slot.y + slot.below for slot in members) + _LINE_SPACING
    for column in filter(None, group):
        column[0].y, column[-1].y = top, bottom


def _straighten(columns: list[Column], routes: Sequence[Sequence[Hop]]) -> None:
    """Give a line one height across all the columns that it passes, where there is room."""
    neighbours = {
        slot: pair
        for column in columns
        for slot, pair in zip(column, zip([None, *column], [*column[1:], None]))
    }
    for route in [route for route in routes if len(route) > 1] * 2:
        slots = [hop.left for hop in route[1:]]
        limits = [(slot, *neighbours[slot]) for slot in slots]
        low = max([up.y + _apart(up, slot) for slot, up, _ in limits if up], default=-_FIXED)
        high = min(
            [down.y - _apart(slot, down) for slot, _, down in limits if down], default=_FIXED
        )
        if low <= high:
            wish = route[0].start if low <= route[0].start <= high else route[-1].end
            for slot in slots:
                slot.y = min(max(wish, low), high)
