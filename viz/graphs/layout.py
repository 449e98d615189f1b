"""Where everything in a picture goes: blocks in columns, columns in rows, and the wires between."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import NamedTuple

from viz.figures.text import Size
from viz.folding.picture import columns_of
from viz.graphs.blocks import Block, Edge, Node, Style
from viz.graphs.columns import PADDING, Column, Hop, Slot, arrange
from viz.graphs.wires import Point, Wire

_NARROWEST_GAP, _WIDEST_GAP = 10, 400  # for a line to bend in
_TURN = 18  # from a row to the line that leads on to the next


@dataclass
class Plan:
    """What is to be placed, with the size of each group's title."""

    nodes: list[Node]
    edges: list[Edge]
    titles: dict[str, Size] = field(default_factory=dict)


class Outline(NamedTuple):
    corner: Point
    opposite: Point
    title: Point


class Layout:
    """The plan's `nodes`, `edges` and `outlines`, placed from (0, 0) to (`width`, `height`).

    A picture wider than the page goes on in further rows, where a single edge crosses.
    """

    def __init__(self, plan: Plan, style: Style) -> None:
        self.nodes = {node.id: copy(node) for node in plan.nodes}
        self.edges, self._titles = list(map(copy, plan.edges)), plan.titles
        self._stretch = style.stretch
        self._blocks = self._in_blocks(style)
        self._between = [edge for block in self._blocks.values() for edge in block.inputs]
        depth = columns_of(self._blocks, [(edge.source, edge.target) for edge in self._between])
        self._column = {name: max(depth.values()) - steps for name, steps in depth.items()}
        for name in sorted(self._blocks, key=self._column.__getitem__):
            if inputs := self._blocks[name].inputs:  # boxes made from the same inputs line up
                self._column[name] = 1 + max(self._column[edge.source] for edge in inputs)
        self._place([])
        if self.width > style.page_width and (starts := self._row_starts(style.page_width)):
            one_row, columns = self.width, dict(self._column)
            self._place(self._break_before(starts))
            if self.width > max(style.page_width, 0.8 * one_row):  # that gained next to nothing
                self._column = columns
                self._place([])
        self._draw()

    def _in_blocks(self, style: Style) -> dict[str, Block]:
        inputs, weights = defaultdict(list), defaultdict(list)
        for edge in self.edges:
            if (source := self.nodes[edge.source]).host:
                weights[edge.target].append((source, edge))
            else:
                inputs[edge.target].append(edge)
        boxes = [node for node in self.nodes.values() if not node.host]
        return {box.id: Block(box, inputs[box.id], weights[box.id], style) for box in boxes}

    def _place(self, starts: Sequence[int]) -> None:
        """Find each column's left and right, each slot's height, and each row's top and bottom."""
        self._columns: list[Column] = [[] for _ in range(max(self._column.values()) + 1)]
        slots = {}
        for name, block in self._blocks.items():
            slots[name] = Slot(block, block.box.group, block.above, block.below)
            self._columns[self._column[name]].append(slots[name])
        self._spans: dict[str, range] = {}
        for title in self._titles:
            held = [self._column[name] for name, slot in slots.items() if slot.group == title]
            self._spans[title] = range(min(held), max(held) + 1)
        self._routes = [self._route(edge, slots) for edge in self._between]
        headings = {title: height for title, (_, height) in self._titles.items()}
        arrange(self._columns, self._routes, headings)

        self._sides: list[tuple[float, float]] = []
        self._rows: list[tuple[range, float]] = []  # its columns, and its bottom
        self.height, self.rows = -2.0 * _TURN, len(starts) + 1
        self.bends = 0.0  # the width of the gaps that lines bend in
        for row in (range(*ends) for ends in pairwise([0, *starts, len(self._columns)])):
            self._spread(row)
            in_row = list(chain.from_iterable(self._columns[i] for i in row))
            drop = self.height + 2 * _TURN - min(x.y - (x.block or x).above for x in in_row)
            for slot in in_row:
                slot.y += drop
            self.height = max(x.y + (x.block or x).below for x in in_row)
            self._rows.append((row, self.height))
        self.width = max(right for _, right in self._sides) + PADDING * bool(self._titles)
        self.width += _TURN * bool(starts)

    def _route(self, edge: Edge, slots: Mapping[str, Slot]) -> list[Hop]:
        """A slot in each column that the edge passes. It is in a group that either end is in."""
        stops = [slots[edge.source]]
        groups = [x.group for x in (slots[edge.target], stops[0]) if x.group is not None]
        for i in range(self._column[edge.source] + 1, self._column[edge.target]):
            stops.append(Slot(group=next((x for x in groups if i in self._spans[x]), None)))
            self._columns[i].append(stops[-1])
        route = [Hop(left, right) for left, right in pairwise([*stops, slots[edge.target]])]
        for hop in route:
            hop.left.after.append(hop)
            hop.right.before.append(hop)
        return route

    def _spread(self, row: range) -> None:
        """Leave a wider gap where the lines have further to climb, or an outline passes."""
        x = _TURN if row.start else 0.0
        for i in row:
            blocks = [slot.block for slot in self._columns[i] if slot.block]
            widest = max([block.box.width for block in blocks], default=0)
            for block in blocks:  # boxes of nearly one width look better at exactly one
                block.box.width = widest if block.box.width > 0.7 * widest else block.box.width
            hops = [hop for slot in self._columns[i] for hop in slot.before if i > row.start]
            climb = max([abs(hop.end - hop.start) for hop in hops], default=0)
            borders = int(any(i == span.start for span in self._spans.values()))
            borders += i > row.start and any(i == span.stop for span in self._spans.values())
            gap = max(1.5 * climb**0.55 + len(hops) * climb / 400, min(2 * climb, _NARROWEST_GAP))
            gap = min(gap, _WIDEST_GAP) * self._stretch
            self.bends += gap
            left = x + gap + (PADDING + 3) * borders
            x = left + max([block.left for block in blocks], default=0)
            x += max([block.right for block in blocks], default=0)
            titles = [self._titles[t][0] for t, span in self._spans.items() if i == _middle(span)]
            x = max([x, *[left + width for width in titles]])
            self._sides.append((left, x))

    def _row_starts(self, page_width: float) -> list[int]:
        """The columns that start a row: as few as the page allows, and evenly spaced."""
        page_width = max(page_width, 16 / 9 * self.height)  # a tall picture may be wider
        thin = [
            i + 1
            for i, column in enumerate(self._columns[:-1])
            if sum(len(slot.after) for slot in column if not _is_side_input(slot)) == 1
            and not any(i in span and i + 1 in span for span in self._spans.values())
        ]

        def starts(limit: float) -> list[int]:
            found, left = [], -1.0 * _TURN
            for start, following in pairwise([*thin, len(self._columns)]):
                if self._sides[following - 1][1] - left > limit - _TURN:
                    found.append(start)
                    sides = [x.block for x in self._columns[start - 1] if _is_side_input(x)]
                    left = self._sides[start - 1][1] - _TURN
                    left -= max([block.box.width for block in sides if block], default=0)
            return found

        limit = page_width
        while limit > page_width / 2 and len(starts(limit - 20)) == len(starts(page_width)):
            limit -= 20
        return starts(limit)

    def _break_before(self, starts: Sequence[int]) -> list[int]:
        """Open a column at the start of each row, for the leaves that its first boxes use."""
        for i, column in enumerate(self._columns):
            for slot in column:
                if slot.block:
                    reach = i + _is_side_input(slot)
                    self._column[slot.block.box.id] = i + sum(start <= reach for start in starts)
        return [start + count for count, start in enumerate(starts)]

    def _draw(self) -> None:
        for column, (left, _) in zip(self._columns, self._sides):
            x = left + max([slot.block.left for slot in column if slot.block], default=0)
            for slot in column:
                if slot.block:
                    slot.block.place(x, slot.y)
        bottoms = {row.stop: bottom for row, bottom in self._rows}
        for edge, route in zip(self._between, self._routes):
            source = self.nodes[edge.source]
            edge.wire = wire = Wire((source.x + source.width / 2, route[0].start))
            for i, hop in enumerate(route, self._column[edge.source] + 1):
                wire.line_to((self._sides[i - 1][1], hop.start))
                if i in bottoms:
                    x, y = wire.end[0] + _TURN, bottoms[i] + _TURN
                    path = [(x, hop.start), (x, y), (0, y), (0, hop.end), (2 * _TURN, hop.end)]
                    for corner, onwards in pairwise(path):
                        wire.turn_at(corner, onwards, 12)
                else:
                    wire.bend_to((self._sides[i][0], hop.end))
            self._blocks[edge.target].enter(edge, route[-1].end)

        self.outlines = {title: self._outline(title, span) for title, span in self._spans.items()}

    def _outline(self, title: str, span: range) -> Outline:
        first, *_, last = [slot for slot in self._columns[span.start] if slot.group == title]
        left, right = self._sides[span.start][0] - PADDING, self._sides[span[-1]][1] + PADDING
        hops = [hop for i in span[1:] for slot in self._columns[i] for hop in slot.before]
        # A line that comes in between two columns may pass through the heading there.
        crossed = any((hop.left.group == title) != (hop.right.group == title) for hop in hops)
        x = sum(self._sides[_middle(span)] if crossed else (left, right)) / 2
        top = first.y - first.above
        return Outline((left, top), (right, last.y), (x, top + first.above / 2 + 4))


def _is_side_input(slot: Slot) -> bool:
    """A leaf that only the next column uses, and that can follow it to a new row."""
    direct = all(hop.right.block and len(hop.right.before) > 1 for hop in slot.after)
    return direct and slot.block is not None and not slot.before and slot.group is None


def _middle(span: range) -> int:
    return span[(len(span) - 1) // 2]
