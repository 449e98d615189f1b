"""A box with all that belongs to it: the labels of its inputs before it, its weights above it.

Each label lies on a straight stretch of its own edge, and nothing else enters the block, so no
label can be taken for another edge's. x grows along the edges and y downwards.
"""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from viz.figures.text import Size
from viz.graphs.wires import ARROW, Point, Wire

_BETWEEN_EDGES, _BETWEEN_WEIGHTS = 7, 4
_LEAD = 3  # of bare line on each side of a label
_STUB = 10  # and more where the label cuts the line, lest the piece be read as a minus sign
_ELBOW, _INSET = 7, 13  # between the lines that turn down into a box, and from its corner
_STEM, _SWEEP = 12, 30  # in a fan: from a weight to its label, and from there to the arrowhead


class Style(NamedTuple):
    """How a picture spends width and height. A label's two lines stand over and under its edge,
    or else abreast."""

    fan: bool = False  # the weights stand side by side, not one over another
    weights_abreast: bool = False
    inputs_abreast: bool = False
    notes_abreast: bool = False
    stretch: float = 1  # of the gaps in which lines bend
    page_width: float = inf  # of a row

    @property
    def crowding(self) -> int:
        return self.weights_abreast + self.inputs_abreast + self.notes_abreast


@dataclass(eq=False)
class Node:
    """Nodes with the same `series` keep their order within a column. `x`, `y` is the centre."""

    id: str
    width: float
    height: float
    host: str | None = None
    group: str | None = None
    series: str | None = None
    x: float = 0
    y: float = 0


@dataclass(eq=False)
class Edge:
    """`stacked` and `abreast` are the sizes of its label, set either way."""

    id: str
    source: str
    target: str
    stacked: Size = (0, 0)
    abreast: Size = (0, 0)
    halves: Size | None = None  # the widths of the label's two lines, if the edge may part them
    wire: Wire = field(default_factory=lambda: Wire((0, 0)))

    def label(self, abreast: bool) -> Size:
        return self.abreast if abreast else self.stacked

    def gaps(self, abreast: bool) -> list[tuple[float, float]]:
        """Where the line gives way to text, measured from the centre of the label."""
        half = self.label(abreast)[0] / 2
        if not self.halves:
            return [(-half, half)] * bool(half)
        return [(-half, self.halves[0] - half), (half - self.halves[1], half)] * abreast


class Block:
    """`left`, `right`, `above` and `below` are its reach from the centre of its box."""

    def __init__(
        self, box: Node, inputs: list[Edge], weights: list[tuple[Node, Edge]], style: Style
    ) -> None:
        self.box, self.inputs, self.weights, self.style = box, inputs, weights, style
        labels = [edge.label(style.inputs_abreast) for edge in inputs]
        self.pitch = max([height for _, height in labels], default=0) + _BETWEEN_EDGES
        self.pitch = max(self.pitch, 12)
        stubs = any(edge.gaps(style.inputs_abreast) for edge in inputs)
        self._room = max([width for width, _ in labels], default=0) + _LEAD + _STUB * stubs
        box.height = max(box.height, self.pitch * len(inputs) - _BETWEEN_EDGES)
        box.width = max(box.width, 2 * _INSET + _ELBOW * (len(weights) - 1))

        labels = [edge.label(style.weights_abreast) for _, edge in weights]
        self._chip = max([chip.width for chip, _ in weights], default=0)
        self._label = max([width for width, _ in labels], default=0) + 2 * _LEAD
        self._chip_height = max([chip.height for chip, _ in weights], default=0)
        self._label_height = max([height for _, height in labels], default=0)
        self._row = max(self._chip_height, self._label_height) + _BETWEEN_WEIGHTS
        self._cell = max(self._chip + 2 * _BETWEEN_WEIGHTS, self._label)
        self._run = self._label + _STUB * style.weights_abreast  # from a weight to the elbows

    @property
    def _half(self) -> float:
        return self.box.width / 2

    @property
    def right(self) -> float:
        return max(self._half, self.style.fan * len(self.weights) * self._cell / 2)

    @property
    def left(self) -> float:
        count = len(self.weights)
        crown = count and self._chip + self._run + _ELBOW * (count - 0.5) + _INSET - self._half
        labels = self._half + (self._room + ARROW) * bool(self.inputs)
        return max(labels, self.right + 3 * _LEAD if self.style.fan and count else crown)

    @property
    def below(self) -> float:
        return self.box.height / 2

    @property
    def above(self) -> float:
        if not self.weights:
            return self.below
        if self.style.fan:
            return self.below + self._chip_height + _STEM + self._label_height + _SWEEP + ARROW
        return self.below + self._row * len(self.weights) + max(ARROW + 9 - self._row / 2, 0)

    def enter(self, edge: Edge, y: float) -> None:
        """Finish a wire that has come level with its place on the box."""
        side = self.box.x - self._half
        centre = (side - ARROW - self._room / 2 + 1, y)
        edge.wire.pass_label(centre, edge.gaps(self.style.inputs_abreast))
        edge.wire.point_at((side, y))

    def place(self, x: float, y: float) -> None:
        """Put the box here, and its weights and their wires above it."""
        self.box.x, self.box.y, count = x, y, len(self.weights)
        roof, top = y - self.below, y - self.above
        for i, (chip, edge) in enumerate(self.weights):
            chip.width = self._chip
            if self.style.fan:
                offset = i - (count - 1) / 2
                chip.x, chip.y = x + offset * self._cell, top + self._chip_height / 2
                landing = x + offset * min(self._cell, (self.box.width - _INSET) / count)
                edge.wire = self._hanging(chip, (landing, roof))
            else:  # the highest goes furthest, so that none cross
                chip.x = x + self._half - _INSET - _ELBOW * (count - 0.5) - self._run
                chip.x, chip.y = chip.x - self._chip / 2, top + self._row * (i + 0.5)
                edge.wire = self._turning(chip, edge, (x + self._half - _INSET - _ELBOW * i, roof))

    def _hanging(self, chip: Node, tip: Point) -> Wire:
        wire = Wire((chip.x, chip.y + chip.height / 2))
        half = self._label_height / 2
        wire.pass_label((chip.x, chip.y + self._chip_height / 2 + _STEM + half), [(-half, half)])
        wire.bend_to((tip[0], tip[1] - ARROW), downwards=True)
        return wire.point_at(tip)

    def _turning(self, chip: Node, edge: Edge, tip: Point) -> Wire:
        wire = Wire((chip.x + chip.width / 2, chip.y))
        centre = (wire.end[0] + self._run - self._label / 2, chip.y)
        wire.pass_label(centre, edge.gaps(self.style.weights_abreast))
        wire.turn_at((tip[0], chip.y), tip, 6)
        return wire.point_at(tip)
