"""Writing a picture as DOT."""

from collections.abc import Sequence
from functools import partial
from math import ceil, log10

import graphviz

from autograd.value import Value
from autograd.walking.recording import Recording
from viz import theme
from viz.figures.rendering import POINTS_PER_INCH, measure
from viz.folding.picture import Link, Picture
from viz.graphs.labels import Row, as_label, as_plate, box_rows, colour_of, link_rows
from viz.graphs.legend import legend
from viz.graphs.readings import Reading, link_reading, node_reading, working

_THINNEST, _THICKEST = 0.8, 3.2
_DECADES = 6  # of gradient, at most, between the thickest line and the thinnest
_PALE = "73"  # an opacity, which keeps a label from looking like a node


def to_graph(picture: Picture, grads: bool = True, taken: int | None = None) -> graphviz.Digraph:
    """The picture after `taken` steps of a walk, or finished. All steps have the same sizes."""
    font = {"fontname": theme.FONT}
    graph = graphviz.Digraph(
        "gradwalk",
        graph_attr=font | {"rankdir": "LR", "bgcolor": theme.PAPER, "pad": "0.1"},
        node_attr=font | {"shape": "box", "style": "rounded,filled", "margin": "0"},
        edge_attr=font | {"arrowsize": "0.6"},
    )
    graph.graph_attr["label"] = legend(picture, grads, taken)
    _add_boxes(graph, picture, grads, taken)
    styles = (
        _link_styles(picture, taken) if grads else [{"color": theme.MUTED}] * len(picture.links)
    )
    for order, (link, style) in enumerate(zip(picture.links, styles)):
        graph.edge(link.source.id, link.target.id, id=link.id, order=str(order), **style)
    return graph


def _add_boxes(graph: graphviz.Digraph, picture: Picture, grads: bool, taken: int | None) -> None:
    recording = picture.recording
    now = partial(node_reading, recording, taken=taken)

    def widest(nodes: Sequence[Value]) -> Reading:
        final = node_reading(recording, nodes, None)
        builds_up = taken is not None and sum(len(recording.arrivals[x]) for x in nodes) > 1
        return _widest_sum(final, recording) if builds_up else final

    fullest = [box_rows(recording, box, widest if grads else None) for box in picture.boxes]
    sizes = measure([as_label(rows) for rows in fullest])
    lit = picture.box_of.get(recording.steps[taken - 1].input) if taken else None
    for box, (width, height) in zip(picture.boxes, sizes):
        look = theme.LOOKS[box.kind]
        state = now(box.outputs).state if grads else "final"
        graph.node(
            box.id,
            as_label(box_rows(recording, box, now if grads else None)),
            id=box.id,
            width=f"{(_padded(width) + 4) / POINTS_PER_INCH:.3f}",
            height=f"{(height + 10) / POINTS_PER_INCH:.3f}",
            fillcolor=theme.PAPER if state == "unreached" else look.fill,
            color=look.border,
            style=None if state == "final" else "rounded,filled,dashed",
            penwidth="2.5" if box is lit else None,
            **{"class": f"{box.kind} {state}"},
        )


def _link_styles(picture: Picture, taken: int | None) -> list[dict[str, str]]:
    recording, links = picture.recording, picture.links
    finals = {link: link_reading(picture, link, None) for link in links}
    workings = {link: working(recording, link) for link in links}
    pens = line_widths([reading.amount for reading in finals.values()])

    def rows(link: Link, reading: Reading) -> list[Row]:
        return link_rows(reading, workings[link], recording.digits)

    def over_time(link: Link) -> list[Reading]:
        readings = [finals[link]]
        if taken is not None:
            readings.append(finals[link]._replace(state="unreached"))
            readings += [_widest_sum(finals[link], recording)] * (len(link.edges) > 1)
        return readings

    # One label holds all of a link's texts, so it is as wide as the widest and as tall as the sum.
    stacks = [[rows(link, reading) for reading in over_time(link)] for link in links]
    sizes = measure([as_label([row for text in stack for row in text]) for stack in stacks])
    styles = []
    for link, stack, size, pen in zip(links, stacks, sizes, pens):
        reading = finals[link] if taken is None else link_reading(picture, link, taken)
        lit = bool(taken) and any(step.index + 1 == taken for step in picture.steps[link])
        colour, pen = (
            (theme.FAINT, 1) if reading.state == "unreached" else (colour_of(reading), pen)
        )
        width, height = ceil(_padded(size[0])), ceil(size[1] / len(stack)) + 7
        border, fill = (theme.INK, theme.HIGHLIGHT) if lit else (colour + _PALE, theme.PAPER)
        styles.append(
            {
                "class": reading.state + " current" * lit,
                "label": as_plate(rows(link, reading), width, height, border, fill),
                "room": f"{width},{height}",
                "color": colour,
                "penwidth": f"{pen:.2f}",
                "style": "solid" if reading.state == "final" else "dashed",
            }
        )
    return styles


def line_widths(amounts: Sequence[float]) -> list[float]:
    """Thicker for a greater size, on a logarithmic scale."""
    sizes = [log10(abs(amount)) for amount in amounts if amount] or [0]
    top = max(sizes)
    decades = min(max(top - min(sizes), 2), _DECADES)
    shares = [max(1 - (top - log10(abs(x))) / decades, 0) if x else 0 for x in amounts]
    return [_THINNEST + (_THICKEST - _THINNEST) * share for share in shares]


def _padded(width: float) -> float:
    """Room for text. A browser's may run a few percent wider, which tells on a long line."""
    return width + 8 + max(width - 100, 0) / 8


def _widest_sum(final: Reading, recording: Recording) -> Reading:
    """A running sum that takes as much room as any can."""
    return final._replace(state="partial", amount=-float(f"0.000{'8' * recording.digits}"))
