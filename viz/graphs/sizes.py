"""The room that a picture's labels take, and the style in which it best fits a slide."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from math import ceil, inf
from typing import Literal, TypeAlias

from autograd.text import number
from viz import theme
from viz.figures.escaping import shortened
from viz.figures.text import Line, Size, Span, ems, name_spans, size_of
from viz.folding.picture import Box, Picture
from viz.graphs.blocks import Edge, Node, Style
from viz.graphs.labels import Grads, Template, labels_of
from viz.graphs.layout import Layout, Plan
from viz.graphs.legend import legend_of
from viz.graphs.quantities import (
    CarriedBy,
    GradientOf,
    IdleUnits,
    Moment,
    Quantity,
    is_bracketed,
)
from viz.graphs.wires import Point

Room: TypeAlias = Literal["result", "walk", "edits"]  # the numbers that the labels must hold

SLIDE = 1280, 720
MARGIN = 5
PAGE_WIDTH = SLIDE[0] - 2 * MARGIN
WIRE_GAP = 3  # between the lines of a label that its edge runs through
_BOX_PADDING, _WEIGHT_PADDING = (6, 8), (6, 4)
_NOTE_GAP = 24, 2
_MOST_STRETCH = 2.5
_STYLES = (Style(fan=True), Style(), Style(False, True), Style(False, True, True))  # best first


class Sizes:
    """A picture's `labels`, the `plan` of their sizes, and the sizes of the `notes` beneath."""

    def __init__(
        self,
        picture: Picture,
        grads: Grads = True,
        room: Room = "result",
        legend: bool = True,
        outlines: bool = True,
    ) -> None:
        self.picture, self.finished, self._room = picture, Moment(picture), room
        self.labels = labels_of(picture, grads)
        self.legend = legend_of(picture, grads, room != "result") if legend else []
        fullest = {key: filled(lines, self._fullest) for key, lines in self.labels.items()}
        self.plan = Plan([self._node(box, fullest.pop(box.id)) for box in picture.boxes], [])
        for link in picture.links:
            lines = fullest.pop(link.id)
            sizes = size_of(lines, gap=WIRE_GAP), size_of(lines, abreast=True)
            halves = (size_of(lines[:1])[0], size_of(lines[1:])[0]) if len(lines) == 2 else None
            edge = Edge(link.id, link.source.id, link.target.id, *sizes, halves)
            self.plan.edges.append(edge)
        for box, node in zip(picture.boxes, self.plan.nodes):
            if outlines and box.group is not None:
                node.group, self.plan.titles[box.group] = box.group, size_of(title_of(box.group))
        self.notes = {key: size_of(lines) for key, lines in fullest.items()}

    def _node(self, box: Box, lines: Sequence[Line[str]]) -> Node:
        (width, height), padding = size_of(lines), _WEIGHT_PADDING if box.host else _BOX_PADDING
        node = Node(box.id, width + padding[0], height + padding[1])
        node.host = box.host.id if box.host else None
        if box.kind in ("input", "operation"):
            anonymous = self.picture.recording.is_anonymous(box.outputs[-1])
            node.series = None if anonymous and self.picture.level == "op" else box.kind
        return node

    def _fullest(self, quantity: Quantity) -> str:
        """The text that takes the most room of all that this quantity may come to show."""
        text, recording = self.finished.text(quantity), self.picture.recording
        if isinstance(quantity, IdleUnits):
            return f"{len(quantity.units):,}"
        if self._room == "result":
            return text
        builds_up = isinstance(quantity, CarriedBy) and len(quantity.link.edges) > 1
        if isinstance(quantity, GradientOf):
            steps = [step for node in quantity.nodes for step in recording.arrivals[node]]
            builds_up = len(steps) > 1
            if builds_up and self._room == "walk" and len(quantity.nodes) == 1:
                sums = [f"{number(step.total, recording.digits)} so far" for step in steps[:-1]]
                return max(text, *sums, key=ems)
        if builds_up or self._room == "edits":
            eights = "8" * recording.digits
            text = max(f"−0.000{eights}", f"−{eights}.e-100", "−888888", key=ems)
            text = f"({text})" if is_bracketed(quantity) else text
        return text + " so far" * (builds_up and isinstance(quantity, GradientOf))

    def best_style(self, page_widths: Sequence[float] = (inf, PAGE_WIDTH)) -> tuple[Style, float]:
        """The best style that fits a slide or else the nearest, and how far it can be enlarged."""
        for page_width in page_widths:
            scales = {}
            for style in self._styles():
                for choice, scale in self._scales(style._replace(page_width=page_width)):
                    if scale >= 1:
                        return choice, scale
                    scales[choice] = scale
        # Too large in any style, so crowding it is worth while only for a good gain.
        best = max(scales, key=lambda style: scales[style] * 0.9**style.crowding)
        return best, scales[best]

    def _scales(self, style: Style) -> Iterator[tuple[Style, float]]:
        layout = Layout(self.plan, style)
        if layout.rows == 1:  # spare width makes the bends gentler
            spare = max(PAGE_WIDTH - 10, 16 / 9 * layout.height) - layout.width
            stretch = min(max(1 + spare / (layout.bends or 1), 1), _MOST_STRETCH)
            style = style._replace(stretch=stretch, page_width=inf)
        size = layout.width + layout.bends * (style.stretch - 1), layout.height
        for choice in (style, style._replace(notes_abreast=True)):
            notes = [*self.notes.values()], [size_of(self.legend, choice.notes_abreast)]
            width, height = (side + 2 * MARGIN for side in beneath(size, *notes, choice)[1])
            yield choice, min(SLIDE[0] / width, SLIDE[1] / height)

    def _styles(self) -> Sequence[Style]:
        """A fan suits a chain of steps with a few weights each."""
        if len(self.plan.edges) > 150:
            return [Style()]
        weights = Counter(box.host for box in self.picture.boxes if box.host)
        if not weights:
            return _STYLES[1::2]
        alone = len({self.picture.columns[host] for host in weights}) == len(weights)
        return _STYLES[0 if alone and max(weights.values()) <= 4 else 1 :]


def filled(
    lines: Sequence[Template],
    text: Callable[[Quantity], str],
    colour: Callable[[Quantity], str] = lambda _: theme.INK,
) -> list[Line[str]]:
    """The lines with their quantities written in."""
    return [
        Line(
            [
                Span(
                    span.text if isinstance(span.text, str) else text(span.text),
                    span.colour if isinstance(span.colour, str) else colour(span.colour),
                    span.bold,
                    span.shift,
                )
                for span in line.spans
            ],
            line.size,
        )
        for line in lines
    ]


def title_of(group: str) -> list[Line[str]]:
    return [Line(name_spans(shortened(group), theme.MUTED), theme.TITLE)]


def beneath(
    picture: Size, sums: Sequence[Size], notes: Sequence[Size], style: Style
) -> tuple[list[Point], Size]:
    """The centres of the sums and then the notes under a picture, and the size of the whole.

    Many sums stand in several columns.
    """
    width, top = picture
    centres: list[Point] = []
    if sums:
        pitch = [max(sizes) + gap for sizes, gap in zip(zip(*sums), _NOTE_GAP)]
        across = min(width // pitch[0], ceil(len(sums) / 3))
        across = max(
            int(min(PAGE_WIDTH // pitch[0], len(sums)) if style.notes_abreast else across), 1
        )
        down = ceil(len(sums) / across)
        across = ceil(len(sums) / down)
        for i in range(len(sums)):
            x = picture[0] / 2 + (i // down - (across - 1) / 2) * pitch[0]
            centres.append((x, top + 14 + (i % down + 0.5) * pitch[1]))
        top, sums = top + 12 + down * pitch[1], [(across * pitch[0] - _NOTE_GAP[0], 0)]
    tops = list(accumulate([height and height + 10 for _, height in notes], initial=top))
    centres += [(width / 2, y + 10 + height / 2) for y, (_, height) in zip(tops, notes)]
    return centres, (max([width, *[wide for wide, _ in (*sums, *notes)]]), tops[-1])
