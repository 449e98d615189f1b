"""Breaking a long, low picture into rows, as a paragraph is broken into lines."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise
from math import ceil

from viz.graphs.layout import Point, Slot

Column = list[Slot]

PAGE_WIDTH = 1260  # points
_MOST_TURNING = 4  # lines that run from one row to the next; more would be hard to follow
_CLEARANCE, _PITCH = 16, 7  # from a row to the nearest of those lines, and between them


def wrap(placed: Iterable[Slot], page_width: float) -> None:
    """Move what lies past the page's width into further rows, where the graph is thin enough."""
    slots = sorted(set(placed), key=lambda slot: (slot.x, slot.y))
    columns = [list(column) for _, column in groupby(slots, lambda slot: slot.x)]
    height = _bottom(slots) - _top(slots)
    starts = _row_starts(columns, max(page_width, 2.5 * height))  # a tall picture may be wider
    rows = [columns[start:end] for start, end in pairwise([*starts, len(columns)])]
    moved = (0.0, 0.0)
    for above, row in pairwise(rows):
        moved = _put_beneath(above, row, moved, _left(columns[0]))


def _row_starts(columns: list[Column], page_width: float) -> list[int]:
    """Where to break: at the labels that give the fewest rows, the fewest lines, and even rows."""
    starts, left, end = [0], _left(columns[0]), _right(columns[-1])
    thin = [i for i in range(1, len(columns), 2) if len(columns[i]) <= _MOST_TURNING]

    def cost(i: int) -> tuple[float, ...]:
        at, band = _left(columns[i]), _band(columns[i])
        length, even = at + band - left, (end - left) / ceil((end - left) / page_width)
        rows_to_come = ceil((end - at + band) / page_width)
        return max(length, page_width), rows_to_come, len(columns[i]), abs(length - even)

    while end - left > page_width:
        choices = [i for i in thin if _left(columns[i]) - left > page_width / 3]
        if not choices:
            break
        starts.append(min(choices, key=cost))
        left = _left(columns[starts[-1]]) - _band(columns[starts[-1]])
    return starts


def _put_beneath(above: list[Column], row: list[Column], above_moved: Point, left: float) -> Point:
    """Move `row`, and return how far. Its lines turn down, run back to `left`, and turn again."""
    turning, slots = row[0], [slot for column in row for slot in column]
    start_x, shift_y = _left(turning) + above_moved[0], above_moved[1]
    bottom = max(turning[-1].y + shift_y, _bottom([slot for column in above for slot in column]))
    band = _band(turning)
    margin = left + band
    moved = margin - _left(turning), bottom + band + _CLEARANCE - _top(slots)
    for i, line in enumerate(turning):
        outer, inner = band - _PITCH * i, _CLEARANCE + _PITCH * i  # so that no two cross
        old_y, new_y = line.y + shift_y, line.y + moved[1]
        line.turn = [
            (start_x, old_y),
            (start_x + outer, old_y),
            (start_x + outer, bottom + outer),
            (margin - inner, bottom + outer),
            (margin - inner, new_y),
            (margin, new_y),
        ]
    for slot in slots:
        slot.x, slot.y = slot.x + moved[0], slot.y + moved[1]
    return moved


def _band(turning: Column) -> float:
    """The room that these lines take as they turn."""
    return _CLEARANCE + _PITCH * (len(turning) - 1)


def _left(column: Column) -> float:
    return column[0].x - column[0].half_column


def _right(column: Column) -> float:
    return column[0].x + column[0].half_column


def _top(slots: Sequence[Slot]) -> float:
    return min(slot.y - slot.height / 2 for slot in slots)


def _bottom(slots: Sequence[Slot]) -> float:
    return max(slot.y + slot.height / 2 for slot in slots)
