"""Writing a picture as DOT: its text and colours at one moment. `placing` adds the places."""

from collections.abc import Container, Sequence
from math import log10

import graphviz

from viz import theme
from viz.figures.rendering import POINTS_PER_INCH, in_inches
from viz.figures.text import Label, Lettering, Line, Size
from viz.graphs.blocks import Style
from viz.graphs.labels import Grads, gradient_of
from viz.graphs.quantities import CarriedBy, Moment
from viz.graphs.sizes import MARGIN, WIRE_GAP, Sizes, filled, title_of

THINNEST, THICKEST = 0.9, 2.8
DECADES = 6  # of gradient, at most, between the thickest line and the thinnest


class Painter:
    """`graph` is the picture at this moment, and `lettering` has its labels."""

    def __init__(
        self, sizes: Sizes, style: Style, grads: Grads, moment: Moment, lit: Container[str]
    ) -> None:
        self._sizes, self._grads, self._moment, self._lit = sizes, grads, moment, lit
        self.lettering = Lettering()
        font, pad = {"fontname": theme.FONT}, f"{MARGIN / POINTS_PER_INCH:.3f}"
        self.graph = graphviz.Digraph(
            "gradwalk",
            graph_attr=font | {"rankdir": "LR", "bgcolor": theme.PAPER, "pad": pad},
            node_attr=font | {"shape": "box", "style": "rounded,filled", "margin": "0"},
            edge_attr=font | {"arrowsize": "0.55"},
        )
        self.graph.node_attr["fillcolor"] = theme.PAPER
        if sizes.legend:
            self.graph.graph_attr["label"] = self.lettering.label(
                Label(sizes.legend, style.notes_abreast)
            )
        self._add_boxes()
        self._add_links(style)
        self._add_groups()
        for key, size in sizes.notes.items():
            self.add_note(key, "sum", self._lines(key), size)

    def add_note(self, key: str, kind: str, lines: Sequence[Line[str]], room: Size) -> None:
        label = self.lettering.label(Label(lines, room=room, fill=self._fill(key, "none")))
        look = {"class": f"note {kind}", "shape": "none", "style": "solid"} | in_inches(room)
        self.graph.node(key, label, id=key, **look)

    def _lines(self, key: str) -> list[Line[str]]:
        moment = self._moment
        return filled(self._sizes.labels[key], moment.text, lambda x: moment.read(x).colour)

    def _fill(self, key: str, otherwise: str) -> str:
        return theme.HIGHLIGHT if key in self._lit else otherwise

    def _add_boxes(self) -> None:
        for box, node in zip(self._sizes.picture.boxes, self._sizes.plan.nodes):
            look, state = theme.LOOKS[box.kind], "final"
            if self._grads:
                state = self._moment.read(gradient_of(box, self._grads)).state
            self.graph.node(
                box.id,
                self.lettering.label(self._lines(box.id)),
                id=box.id,
                fillcolor=self._fill(box.id, look.fill),
                color=theme.WRONG if state == "wrong" else look.border,
                style=None if state in ("final", "wrong") else "rounded,filled,dashed",
                penwidth="2" if state == "wrong" else None,
                **{"class": f"{box.kind} {state}"} | in_inches((node.width, node.height)),
            )

    def _add_links(self, style: Style) -> None:
        sizes, links = self._sizes, self._sizes.picture.links
        carried = [CarriedBy(link) for link in links if self._grads is True]
        pens = line_widths([sizes.finished.read(x).amount for x in carried]) or [1] * len(links)
        for link, edge, pen in zip(links, sizes.plan.edges, pens):
            look = {"class": "final", "color": theme.MUTED}
            if carried:
                reading = self._moment.read(CarriedBy(link))
                look["class"] = reading.state + " current" * (link.id in self._lit)
                look["color"] = theme.FAINT if reading.state == "unreached" else reading.colour
                # Only a finished link has its true width, which would give its gradient away.
                look |= (
                    {"penwidth": f"{pen:.2f}"} if reading.state == "final" else {"style": "dashed"}
                )
            if lines := self._lines(link.id):
                abreast = style.weights_abreast if link.source.host else style.inputs_abreast
                fill, gap = self._fill(link.id, "none"), 0 if abreast else WIRE_GAP
                widths = edge.halves if abreast and edge.halves else ()
                label = Label(lines, abreast, gap, edge.label(abreast), fill, widths)
                look["label"] = self.lettering.label(label)
            self.graph.edge(link.source.id, link.target.id, id=link.id, **look)

    def _add_groups(self) -> None:
        for count, title in enumerate(self._sizes.plan.titles):
            with self.graph.subgraph(name=f"cluster{count}") as outline:
                outline.attr(label=self.lettering.label(title_of(title)), id=f"group{count}")
                outline.attr(style="rounded,filled", fillcolor=theme.OUTLINE_FILL)
                outline.attr(color=theme.OUTLINE)
                for node in self._sizes.plan.nodes:
                    if node.group == title:
                        outline.node(node.id)


def line_widths(amounts: Sequence[float]) -> list[float]:
    """Thicker for a greater size, on a logarithmic scale."""
    sizes = [log10(abs(amount)) for amount in amounts if abs(amount) > 0] or [0]
    top = max(sizes)
    decades = min(max(top - min(sizes), 2), DECADES)
    shares = [max(1 - (top - log10(abs(x))) / decades, 0) if abs(x) > 0 else 0 for x in amounts]
    return [THINNEST + (THICKEST - THINNEST) * share for share in shares]
