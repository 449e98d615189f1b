"""Writing a picture as DOT."""

from collections.abc import Sequence
from math import ceil, log10

import graphviz

from autograd.text import number
from autograd.value import Value
from viz import theme
from viz.escaping import shortened, span
from viz.legend import legend
from viz.picture import Box, Link, Picture
from viz.readings import Reading, link_reading, node_reading, working
from viz.rendering import POINTS_PER_INCH, measure

_TITLE, _NUMBER, _TEXT, _SMALL = 12, 11, 9, 8  # font sizes
_THINNEST, _THICKEST = 0.8, 3.6
_DECADES = 6  # of gradient, at most, between the thickest line and the thinnest
_SPARE = 1.04  # a browser sets text a little wider than Graphviz measures it


def to_graph(picture: Picture, grads: bool = True, taken: int | None = None) -> graphviz.Digraph:
    """The picture after `taken` steps of a walk, or finished. All steps have the same sizes."""
    graph = graphviz.Digraph(
        "gradwalk",
        graph_attr={"rankdir": "LR", "bgcolor": theme.PAPER, "pad": "0.12", "tooltip": " "},
        node_attr={"shape": "box", "style": "rounded,filled", "margin": "0"},
    )
    for defaults in (graph.graph_attr, graph.node_attr, graph.edge_attr):
        defaults["fontname"] = theme.FONT
    graph.node_attr.update(width="0.75", height="0.5")
    graph.graph_attr["label"] = legend(picture, grads, taken)
    _add_boxes(graph, picture, grads, taken)
    if grads:
        _add_links(graph, picture, taken)
    else:
        for order, link in enumerate(picture.links):
            _add_edge(graph, link, order, 1.2, color=theme.MUTED)
    return graph


def _add_boxes(graph: graphviz.Digraph, picture: Picture, grads: bool, taken: int | None) -> None:
    recording = picture.recording
    current = recording.steps[taken - 1] if taken else None

    def label(box: Box, roomiest: bool) -> str:
        def gradient(nodes: Sequence[Value], start: str = "") -> str:
            reading = node_reading(recording, nodes, None if roomiest else taken)
            if (
                roomiest
                and taken is not None
                and sum(len(recording.arrivals[n]) for n in nodes) > 1
            ):
                reading = _roomiest(reading, recording.digits)
            text = f"{start}{'‖grad‖' if reading.is_norm else 'grad'} {_amount(reading, picture)}"
            return span(text + " so far" * (reading.state == "partial"), _TEXT, _colour(reading))

        def value(node: Value) -> str:
            return f" = {number(recording.data[node], recording.digits)}"

        title = span(shortened(box.name, 40), _TITLE, theme.INK, bold=True)
        rows = [title + (span(value(box.outputs[0]), _TITLE, theme.INK) * (len(box.outputs) == 1))]
        if box.formula:
            rows.append(span(shortened(box.formula), _TEXT, theme.MUTED))
        if grads:
            rows.append(gradient(box.outputs))
        if z := box.weighted_sum:
            text = shortened(recording.name(z), 40) + value(z)
            rows.append(gradient([z], f"{text}, ") if grads else span(text, _TEXT, theme.MUTED))
        return _table(rows)

    roomiest = [label(box, True) for box in picture.boxes]
    for box, finished, (width, height) in zip(picture.boxes, roomiest, measure(roomiest)):
        look = theme.LOOKS[box.kind]
        state = node_reading(recording, box.outputs, taken).state if grads else "final"
        lit = current is not None and picture.box_of.get(current.input) is box
        graph.node(
            box.id,
            finished if taken is None else label(box, False),
            {"class": f"{box.kind} {state}"},
            id=box.id,
            width=f"{(width * _SPARE + 8) / POINTS_PER_INCH:.3f}",
            height=f"{(height + 9) / POINTS_PER_INCH:.3f}",
            fillcolor=theme.PAPER if state == "unreached" else look.fill,
            color=look.border,
            style=None if state == "final" else "rounded,filled,dashed",
            penwidth="2.5" if lit else None,
        )


def _add_links(graph: graphviz.Digraph, picture: Picture, taken: int | None) -> None:
    finals = [link_reading(picture, link, None) for link in picture.links]
    workings = [working(picture.recording, link) for link in picture.links]
    widths = line_widths([reading.amount for reading in finals])

    def rows(reading: Reading, beneath: str) -> list[str]:
        if reading.state != "final":
            beneath = "so far" if reading.state == "partial" else "not reached"
        amount = span(_amount(reading, picture), _NUMBER, _colour(reading), bold=True)
        return [amount, span(beneath, _SMALL, theme.MUTED)]

    roomiest = []
    for link, reading, beneath in zip(picture.links, finals, workings):
        table = rows(reading, beneath)
        if taken is not None:
            table[1] += "<br/>" + rows(reading._replace(state="unreached"), "")[1]
            if len(link.edges) > 1:
                table[1] += "<br/>" + rows(_roomiest(reading, picture.recording.digits), "")[0]
        roomiest.append(_table(table))
    sizes = measure([*roomiest, _table(rows(Reading("final", 0, False), "0"))])
    height = ceil(sizes[-1][1]) + 5

    for order, link in enumerate(picture.links):
        reading = finals[order] if taken is None else link_reading(picture, link, taken)
        lit = bool(taken) and any(step.index + 1 == taken for step in picture.steps[link])
        unreached = reading.state == "unreached"
        colour = theme.FAINT if unreached else _colour(reading)
        width = ceil(sizes[order][0] * _SPARE) + 7
        frame = (
            f'border="{1 + lit}" style="rounded" color="{colour}" width="{width}" '
            f'height="{height}" bgcolor="{theme.HIGHLIGHT if lit else theme.PAPER}"'
        )
        _add_edge(
            graph,
            link,
            order,
            1 if unreached else widths[order],
            label=_table(rows(reading, workings[order]), frame),
            room=f"{width},{height}",
            color=colour,
            style="solid" if reading.state == "final" else "dashed",
            **{"class": reading.state + " current" * lit},
        )


def _add_edge(graph: graphviz.Digraph, link: Link, order: int, pen: float, **style: str) -> None:
    graph.edge(
        link.source.id,
        link.target.id,
        id=link.id,
        order=str(order),
        penwidth=f"{pen:.2f}",
        **style,
    )


def line_widths(amounts: Sequence[float]) -> list[float]:
    """Thicker for a greater size, on a logarithmic scale."""
    sizes = [log10(abs(amount)) for amount in amounts if amount] or [0]
    top = max(sizes)
    decades = min(max(top - min(sizes), 2), _DECADES)
    shares = [max(1 - (top - log10(abs(x))) / decades, 0) if x else 0 for x in amounts]
    return [_THINNEST + (_THICKEST - _THINNEST) * share for share in shares]


def _roomiest(reading: Reading, digits: int) -> Reading:
    """A running sum that takes as much room as any can."""
    return Reading("partial", -float(f"0.000{'8' * digits}"), reading.is_norm)


def _amount(reading: Reading, picture: Picture) -> str:
    return "?" if reading.state == "unreached" else number(reading.amount, picture.recording.digits)


def _colour(reading: Reading) -> str:
    if reading.state == "unreached":
        return theme.MUTED
    return theme.NORM if reading.is_norm else theme.sign_colour(reading.amount)


def _table(rows: Sequence[str], frame: str = 'border="0"') -> str:
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'<<table {frame} cellborder="0" cellspacing="0" cellpadding="0">{cells}</table>>'
