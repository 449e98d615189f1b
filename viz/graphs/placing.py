"""Applying `layout` to a parsed graph. It happens on rendering, so restyling is respected."""

from graphlib import CycleError
from itertools import chain

from pygraphviz import AGraph

from viz.figures.rendering import POINTS_PER_INCH
from viz.graphs.curves import curves
from viz.graphs.layout import ARROW, Point, Slot, lay_out
from viz.graphs.wrapping import PAGE_WIDTH, wrap

# For each rankdir: whether the picture runs vertically, and the sign of that direction.
_DIRECTIONS = {"LR": (False, 1), "RL": (False, -1), "TB": (True, -1), "BT": (True, 1)}


def in_columns(graph: AGraph) -> None:
    """Give every node and edge its `pos`. An edge's `room` is the size of its label in points."""
    vertical, sign = _DIRECTIONS.get(graph.graph_attr.get("rankdir"), _DIRECTIONS["LR"])

    def slot(width: float, height: float) -> Slot:
        return Slot(height, width) if vertical else Slot(width, height)

    def written(point: Point) -> str:
        along, across = sign * point[0], point[1]
        return f"{across:.2f},{along:.2f}" if vertical else f"{along:.2f},{-across:.2f}"

    boxes = {
        node: slot(
            *[POINTS_PER_INCH * float(node.attr[side] or 0.75) for side in ("width", "height")]
        )
        for node in graph.nodes()
    }
    edges = sorted(graph.edges(), key=lambda edge: int(edge.attr["order"] or 0))
    labels = [slot(*map(float, (edge.attr["room"] or "0,0").split(","))) for edge in edges]
    ends = [(boxes[edge[0]], label, boxes[edge[1]]) for edge, label in zip(edges, labels)]
    try:
        routes = lay_out(list(boxes.values()), ends)
    except CycleError:
        raise ValueError(
            "an added edge closes a cycle, which cannot be set in columns; "
            "for Graphviz's own layout, use viz.Figure(figure.graph)"
        ) from None
    if not vertical:
        wrap(chain(boxes.values(), *routes), float(graph.graph_attr.get("wrap") or PAGE_WIDTH))

    for node, box in boxes.items():
        node.attr["pos"] = written((box.x, box.y))
    for edge, label, (first, second) in zip(edges, labels, curves(routes)):
        tip = written((second[-1][0] + ARROW, second[-1][1]))
        halves = [" ".join(map(written, half)) for half in (first, second)]
        edge.attr["pos"] = f"{halves[0]};e,{tip} {halves[1]}"
        edge.attr["lp"] = written((label.x, label.y))
