"""The lines between the places that `layout` chose."""

from collections.abc import Sequence
from itertools import pairwise
from math import dist

from viz.graphs.layout import ARROW, Point, Slot

_CORNER = 12  # its radius


def curves(routes: Sequence[Sequence[Slot]]) -> list[tuple[list[Point], list[Point]]]:
    """Each route as two Bézier splines: up to its label, and from there to its arrowhead."""
    ports: dict[tuple[Slot, Slot], float] = {}
    for box in {end for route in routes for end in (route[0], route[-1])}:
        for lines in (box.before, box.after):
            pitch = min(9, (box.height - 8) / max(len(lines), 1))
            for i, line in enumerate(sorted(lines, key=lambda line: line.y)):
                ports[box, line] = box.y + (i - (len(lines) - 1) / 2) * pitch

    def spline(slots: Sequence[Slot], short_by: float) -> list[Point]:
        start, end = slots[0], slots[-1]
        points = [(start.x + start.width / 2, ports.get((start, slots[1]), start.y))]

        def bend_to(x: float, y: float) -> None:
            last_x, last_y = points[-1]
            middle = (last_x + x) / 2
            points.extend([(middle, last_y), (middle, y), (x, y)])

        for left, right in pairwise(slots):
            bend_to(left.x + left.half_column, points[-1][1])
            if right.turn:
                bend_to(*right.turn[0])
                points += _rounded(right.turn)
            y = ports.get((right, left), right.y)
            bend_to(right.x - right.half_column - (short_by if right is end else 0), y)
        bend_to(end.x - end.width / 2 - short_by, points[-1][1])
        return points

    return [(spline(route[:-1], 0), spline(route[-2:], ARROW)) for route in routes]


def _rounded(path: Sequence[Point]) -> list[Point]:
    """The control points that go on from the path's start and round each of its corners."""

    def towards(corner: Point, other: Point) -> Point:
        share = min(_CORNER / dist(corner, other), 0.5)
        return corner[0] + share * (other[0] - corner[0]), corner[1] + share * (
            other[1] - corner[1]
        )

    points = []
    for before, corner, after in zip(path, path[1:], path[2:]):
        points += [towards(corner, before)] * 3 + [corner, corner, towards(corner, after)]
    return points
