"""The line of an edge, as Bézier splines."""

from collections.abc import Sequence
from math import dist

Point = tuple[float, float]

ARROW = 7  # the length of an arrowhead


class Wire:
    """`splines` has more than one where the label interrupts the line. The arrowhead fills the
    space from the end of the last to the `tip`."""

    def __init__(self, start: Point) -> None:
        self.splines = [[start]]
        self.label = self.tip = start

    @property
    def end(self) -> Point:
        return self.splines[-1][-1]

    def line_to(self, point: Point) -> None:
        if len(self.splines[-1]) == 1 or dist(point, self.end) > 0.01:
            self.splines[-1] += [self.end, point, point]

    def bend_to(self, point: Point, downwards: bool = False) -> None:
        """An S that starts and ends level, or else upright."""
        (x0, y0), (x1, y1) = self.end, point
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        self.splines[-1] += [(x0, y), (x1, y), point] if downwards else [(x, y0), (x, y1), point]

    def turn_at(self, corner: Point, onwards: Point, radius: float) -> None:
        """Go to the corner, and round it."""
        self.line_to(_towards(corner, self.end, radius))
        self.splines[-1] += [corner, corner, _towards(corner, onwards, radius)]

    def pass_label(self, centre: Point, gaps: Sequence[tuple[float, float]]) -> None:
        """Go straight through the label, leaving these gaps, which are measured from its centre."""
        self.label, length = centre, dist(self.end, centre) or 1
        dx, dy = (centre[0] - self.end[0]) / length, (centre[1] - self.end[1]) / length
        for start, stop in gaps:
            self.line_to((centre[0] + dx * start, centre[1] + dy * start))
            self.splines.append([(centre[0] + dx * stop, centre[1] + dy * stop)])

    def point_at(self, tip: Point) -> "Wire":
        self.tip, base = tip, _towards(tip, self.end, ARROW, at_most=1)
        self.splines[-1] += [self.end, base, base]
        return self


def _towards(start: Point, other: Point, distance: float, at_most: float = 0.5) -> Point:
    share = min(distance / (dist(start, other) or 1), at_most)
    return start[0] + share * (other[0] - start[0]), start[1] + share * (other[1] - start[1])
