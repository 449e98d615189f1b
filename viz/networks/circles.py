"""Placing a network's columns of circles. Every position is given, so Graphviz only paints."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import graphviz

from autograd.text import number
from viz.figures.escaping import LONGEST_NAME, plain_text, shortened, span
from viz.figures.figure import Figure
from viz.figures.rendering import POINTS_PER_INCH, measure
from viz.theme import FONT, INK, LOOKS, MUTED, NEGATIVE, PAPER, POSITIVE, sign_colour

Point = tuple[float, float]

# In points. A link with a gradient runs level along a shelf of its own, under its label.
_SHELF_PITCH = 18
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


class Column(NamedTuple):
    title: str
    units: list[Unit]
    left_out: int  # from the middle


def draw_columns(columns: list[Column], loss: str | None, digits: int) -> Figure:
    """With a `loss` to report, the links are labelled with their gradients."""
    return Figure(_Sheet(columns, loss, digits).graph)


class _Sheet:
    def __init__(self, columns: list[Column], loss: str | None, digits: int) -> None:
        self.digits = digits
        self.radius = 19 if columns[0].units[0].value is None else 17 + 3 * max(digits, 4)
        self.shelf = 75 + 13 * digits if loss else 0
        units = [unit for column in columns for unit in column.units]
        links = [link for unit in units for link in (*unit.links, unit.bias) if link]
        self.heaviest = max(abs(link.weight) for link in links) or 1.0
        self.graph = graphviz.Digraph(
            graph_attr={"layout": "nop2", "bgcolor": PAPER, "fontname": FONT, "pad": "0.15"},
            node_attr={"fontname": FONT, "shape": "circle", "fixedsize": "shape"},
            edge_attr={"fontname": FONT, "dir": "none"},
        )
        self.graph.attr(label=self.legend(loss), labelloc="b")
        self.place(columns)

    def place(self, columns: list[Column]) -> None:
        rows = [len(column.units) + bool(column.left_out) for column in columns]
        pitches = [self.least_pitch(column) for column in columns]
        height = max(count * pitch for count, pitch in zip(rows, pitches))
        fan_out = max(130 + 2 * self.radius, (0.35 if self.shelf else 0.65) * height)
        stride = fan_out + (self.shelf and self.shelf + _FAN_IN)
        before: dict[str, Point] = {}
        for depth, column in enumerate(columns):
            x, pitch = depth * stride, max(pitches[depth], min(height / rows[depth], 100))
            ys = [pitch * ((rows[depth] - 1) / 2 - row) for row in range(rows[depth])]
            top = ys[0]
            if column.left_out:
                self.gap(f"gap{depth}", (x, ys.pop((len(column.units) + 1) // 2)), column.left_out)
            here = {f"n{depth}_{i}": (x, y) for i, y in enumerate(ys)}
            kind = "input" if depth == 0 else "result" if column is columns[-1] else "operation"
            for (key, centre), unit in zip(here.items(), column.units):
                self.circle(key, centre, unit, kind)
                self.links_into(key, centre, unit, before)
            before = here
            if column is not columns[-1] and any(unit.bias for unit in columns[depth + 1].units):
                top += 2 * self.radius + 25
                self.circle(f"bias{depth}", (x, top), Unit("bias"), "parameter")
                before = {f"bias{depth}": (x, top), **here}
            self.title(depth, column.title, x, top + self.radius + 1.5 * _MARGIN)

    def least_pitch(self, column: Column) -> float:
        shelves = (len(column.units[0].links) + 2) * _SHELF_PITCH if self.shelf else 0
        return max(2 * self.radius + _MARGIN, shelves)

    def circle(self, key: str, centre: Point, unit: Unit, kind: str) -> None:
        lines = [span(shortened(unit.name, 7), 11, INK, bold=True)]
        if unit.value is not None:
            lines.append(span(number(unit.value, self.digits), 9.5, INK))
        look = {"class": kind, "fillcolor": LOOKS[kind].fill, "color": LOOKS[kind].border}
        if unit.caption:
            caption = f"<{span(shortened(unit.caption, LONGEST_NAME), 12, INK)}>"
            reach = self.radius + _MARGIN + measure([caption])[0][0] / 2
            beside = (centre[0] + (-reach if kind == "input" else reach), centre[1])
            look |= {"xlabel": caption, "xlp": _points(beside)}
        width = f"{2 * self.radius / POINTS_PER_INCH:.3f}"
        label = f"<{'<br/>'.join(lines)}>"
        self.graph.node(key, label, pos=_points(centre), width=width, style="filled", **look)

    def gap(self, key: str, centre: Point, count: int) -> None:
        label = f"<{span(f'{count:,}', 10, MUTED)}<br/>{span('more', 10, MUTED)}>"
        self.graph.node(key, label, pos=_points(centre), shape="plain", **{"class": "gap"})

    def title(self, depth: int, text: str, x: float, y: float) -> None:
        """An empty cluster's label, so that the nodes of the SVG are the network's alone."""
        box = f"{x - 40:.1f},{y - 8:.1f},{x + 40:.1f},{y + 8:.1f}"
        with self.graph.subgraph(name=f"cluster{depth}") as cluster:
            label = f"<{span(shortened(text, 16), 12, MUTED)}>"
            cluster.attr(label=label, lp=_points((x, y)), bb=box, peripheries="0")

    def links_into(self, key: str, centre: Point, unit: Unit, sources: dict[str, Point]) -> None:
        links = [unit.bias, *unit.links][-len(sources) :]  # the bias, if its unit is a source
        for row, ((source, (x, y)), link) in enumerate(zip(sources.items(), links)):
            if link is None:
                continue
            start, end = (x + self.radius, y), (centre[0] - self.radius, centre[1])
            weight = number(link.weight, self.digits)
            look = {
                "color": sign_colour(link.weight),
                "penwidth": f"{0.4 + 3.6 * abs(link.weight) / self.heaviest:.2f}",
                "tooltip": plain_text(f"{link.name} = {weight}"),
                "pos": _points(start, start, end, end),
            }
            if link.gradient is not None:
                level = end[1] + _SHELF_PITCH * ((len(links) - 1) / 2 - row)
                left, right = end[0] - _FAN_IN - self.shelf, end[0] - _FAN_IN
                letter = "b" if link is unit.bias else "w"
                gradient = span(number(link.gradient, self.digits), 10, INK, bold=True)
                look |= {
                    "pos": _curve(start, (left, level), (right, level), end),
                    "label": f"<{gradient}{span(f'   {letter} = {weight}', 9, MUTED)}>",
                    "lp": _points(((left + right) / 2, level + 7.5)),
                }
            self.graph.edge(source, key, **look)

    def legend(self, loss: str | None) -> str:
        lines = [
            span("— positive weight    ", 11, POSITIVE, bold=True)
            + span("— negative weight    ", 11, NEGATIVE, bold=True)
            + span(f"width shows size, up to {number(self.heaviest, self.digits)}", 11, MUTED)
        ]
        if loss:
            note = f" is the bold number over each link. The loss is {loss}."
            lines.append(span("∂loss/∂weight", 11, INK, bold=True) + span(note, 11, MUTED))
        rows = "".join(f"<tr><td>{line}</td></tr>" for line in [" ", *lines])
        return f'<<table border="0" cellpadding="1">{rows}</table>>'


def _points(*points: Point) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _curve(*stops: Point) -> str:
    """Bézier curves through the stops, level at each."""
    controls = [stops[0]]
    for (x0, y0), (x1, y1) in pairwise(stops):
        pull = (x1 - x0) / 3
        controls += [(x0 + pull, y0), (x1 - pull, y1), (x1, y1)]
    return _points(*controls)
