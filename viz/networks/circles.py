"""Placing a network's columns of circles. Every position is given, so Graphviz only paints."""

from collections.abc import Sequence
from itertools import pairwise
from math import hypot
from typing import NamedTuple

import graphviz

from autograd.text import number
from viz.figures.escaping import LONGEST_NAME, plain_text, shortened
from viz.figures.figure import Figure
from viz.figures.rendering import in_inches
from viz.figures.text import Lettering, Line, Span, size_of
from viz.theme import FONT, INK, LOOKS, MUTED, NEGATIVE, PAPER, POSITIVE, TEXT, sign_colour

Point = tuple[float, float]
Lines = list[Line[str]]

# In points. A link with a number runs level along a shelf of its own, under that number.
_SHELF_PITCH = 23
_MOST_SHELVES = 32  # of a layer whose weights are written out unasked, gaps included
_MARGIN = 10
_FAN_IN = 45


class Link(NamedTuple):
    name: str
    weight: float
    gradient: float | None


class Unit(NamedTuple):
    name: str
    value: float | None = None
    caption: str = ""
    links: Sequence[Link] = ()  # one from each unit of the column before
    bias: Link | None = None

    @property
    def incoming(self) -> list[Link]:
        return [self.bias, *self.links] if self.bias else [*self.links]


class Column(NamedTuple):
    title: str
    units: list[Unit]
    left_out: int  # from the middle

    @property
    def rows(self) -> int:
        return len(self.units) + bool(self.left_out)

    @property
    def shelves(self) -> int:
        """For each unit, with a gap before the next."""
        return max(len(unit.incoming) for unit in self.units) + 1


def draw_columns(columns: list[Column], loss: str | None, digits: int) -> Figure:
    """With a `loss` to report, the links are labelled with their gradients."""
    sheet = _Sheet(columns, loss, digits)
    return Figure(sheet.graph, lettering=sheet.lettering)


class _Sheet:
    def __init__(self, columns: list[Column], loss: str | None, digits: int) -> None:
        self.loss, self.digits, self.lettering = loss, digits, Lettering()
        units = [unit for column in columns for unit in column.units]
        self.radius = max(_radius(self.inside(unit)) for unit in [*units, Unit("bias")])
        self.heaviest = max(abs(link.weight) for unit in units for link in unit.incoming) or 1.0
        self.graph = graphviz.Digraph(
            graph_attr={"layout": "nop2", "bgcolor": PAPER, "fontname": FONT, "pad": "0.15"},
            node_attr={"fontname": FONT, "shape": "circle", "fixedsize": "shape"},
            edge_attr={"fontname": FONT, "dir": "none"},
        )
        self.place(columns)

    def inside(self, unit: Unit) -> Lines:
        value = [] if unit.value is None else [_line(number(unit.value, self.digits), INK)]
        return [_line(shortened(unit.name, 7), INK, bold=True), *value]

    def over(self, link: Link, unit: Unit) -> Lines:
        weight = number(link.weight, self.digits)
        if link.gradient is None:
            return [_line(weight, sign_colour(link.weight))]
        gradient = Span(number(link.gradient, self.digits), INK, bold=True)
        letter = "b" if link is unit.bias else "w"
        return [Line([gradient, Span(f"   {letter} = {weight}", MUTED)], TEXT)]

    def shelf(self, column: Column) -> float:
        """How long the shelves before this column are; 0 if its numbers would not fit."""
        if not self.loss and column.rows * column.shelves > _MOST_SHELVES:
            return 0
        labels = [self.over(link, unit) for unit in column.units for link in unit.incoming]
        return max((size_of(lines)[0] + _MARGIN for lines in labels), default=0)

    def place(self, columns: list[Column]) -> None:
        shelves = [self.shelf(column) for column in columns]
        pitches = [
            max(2 * self.radius + _MARGIN, column.shelves * _SHELF_PITCH * bool(shelf))
            for column, shelf in zip(columns, shelves)
        ]
        height = max(column.rows * pitch for column, pitch in zip(columns, pitches))
        x, before = 0.0, dict[str, Point]()
        for depth, (column, shelf) in enumerate(zip(columns, shelves)):
            if depth:
                x += max(130 + 2 * self.radius, (0.4 if shelf else 0.65) * height)
                x += shelf and shelf + _FAN_IN
            pitch = max(pitches[depth], min(height / column.rows, 100))
            ys = [pitch * ((column.rows - 1) / 2 - row) for row in range(column.rows)]
            top = ys[0]
            if column.left_out:
                lines = [_line(f"{column.left_out:,}", MUTED), _line("more", MUTED)]
                self.note(f"gap{depth}", (x, ys.pop((len(column.units) + 1) // 2)), lines, "gap")
            here = {f"n{depth}_{i}": (x, y) for i, y in enumerate(ys)}
            kind = "input" if depth == 0 else "result" if column is columns[-1] else "operation"
            for (key, centre), unit in zip(here.items(), column.units):
                self.circle(key, centre, unit, kind)
                self.links_into(key, centre, unit, before, shelf)
            before = here
            if column is not columns[-1] and any(unit.bias for unit in columns[depth + 1].units):
                top += 2 * self.radius + 25
                self.circle(f"bias{depth}", (x, top), Unit("bias"), "parameter")
                before = {f"bias{depth}": (x, top), **here}
            title = [_line(shortened(column.title, 16), MUTED)]
            self.note(f"title{depth}", (x, top + self.radius + 1.5 * _MARGIN), title, "note")
        legend = self.legend()
        self.note("legend", (x / 2, -height / 2 - _MARGIN - size_of(legend)[1] / 2), legend, "note")

    def circle(self, key: str, centre: Point, unit: Unit, kind: str) -> None:
        look = {"class": kind, "fillcolor": LOOKS[kind].fill, "color": LOOKS[kind].border}
        look |= in_inches((2 * self.radius, 2 * self.radius))
        label = self.lettering.label(self.inside(unit))
        self.graph.node(key, label, pos=_points(centre), style="filled", **look)
        if unit.caption:
            caption = [_line(shortened(unit.caption, LONGEST_NAME), INK)]
            reach = self.radius + _MARGIN / 2 + size_of(caption)[0] / 2
            beside = (centre[0] + (-reach if kind == "input" else reach), centre[1])
            self.note(f"{key}_caption", beside, caption, "note")

    def note(self, key: str, centre: Point, lines: Lines, kind: str) -> None:
        look = {"class": kind, "shape": "none", **in_inches(size_of(lines))}
        self.graph.node(key, self.lettering.label(lines), pos=_points(centre), **look)

    def links_into(
        self, key: str, centre: Point, unit: Unit, sources: dict[str, Point], shelf: float
    ) -> None:
        links = unit.incoming
        starts = list(sources.items())[len(sources) - len(links) :]  # it may have no bias
        for row, ((source, (x, y)), link) in enumerate(zip(starts, links)):
            start, end = (x + self.radius, y), (centre[0] - self.radius, centre[1])
            look = {
                "color": sign_colour(link.weight),
                "penwidth": f"{0.4 + 3.6 * abs(link.weight) / self.heaviest:.2f}",
                "tooltip": plain_text(f"{link.name} = {number(link.weight, self.digits)}"),
                "pos": _points(start, start, end, end),
            }
            if shelf:
                level = end[1] + _SHELF_PITCH * ((len(links) - 1) / 2 - row)
                left, right = end[0] - _FAN_IN - shelf, end[0] - _FAN_IN
                look |= {
                    "pos": _curve(start, (left, level), (right, level), end),
                    "label": self.lettering.label(self.over(link, unit)),
                    "lp": _points(((left + right) / 2, level + 8)),
                }
            self.graph.edge(source, key, **look)

    def legend(self) -> Lines:
        key = [
            Span("— positive weight    ", POSITIVE, bold=True),
            Span("— negative weight    ", NEGATIVE, bold=True),
            Span(f"width shows size, up to {number(self.heaviest, self.digits)}", MUTED),
        ]
        note = Span(f" is the bold number over each link. The loss is {self.loss}.", MUTED)
        gradients = Line([Span("∂loss/∂weight", INK, bold=True), note], TEXT)
        return [Line(key, TEXT), gradients] if self.loss else [Line(key, TEXT)]


def _line(text: str, colour: str, bold: bool = False) -> Line[str]:
    return Line([Span(text, colour, bold)], TEXT)


def _radius(lines: Lines) -> float:
    """Of a circle round one or two lines. The letters leave the corners of their room free."""
    return 2 + hypot(size_of(lines)[0] / 2, size_of(lines)[1] / 2 - 2)


def _points(*points: Point) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _curve(*stops: Point) -> str:
    """Bézier curves through the stops, level at each."""
    controls = [stops[0]]
    for (x0, y0), (x1, y1) in pairwise(stops):
        pull = (x1 - x0) / 3
        controls += [(x0 + pull, y0), (x1 - pull, y1), (x1, y1)]
    return _points(*controls)
