"""Applying the layout to a parsed graph. It happens on rendering, so restyling is respected."""

import re
from collections import Counter
from dataclasses import replace
from graphlib import CycleError
from math import inf

from viz import theme
from viz.figures.rendering import POINTS_PER_INCH, AGraph, in_inches
from viz.figures.text import Lettering, Line, Size, Span, scale_of, size_of
from viz.graphs.blocks import Edge, Node, Style
from viz.graphs.layout import Layout, Plan
from viz.graphs.sizes import beneath
from viz.graphs.wires import Point


class Placing:
    """Called with the graph that was painted from this plan, and perhaps changed since."""

    def __init__(self, plan: Plan, style: Style, lettering: Lettering) -> None:
        self._plan, self._style, self._lettering = plan, style, lettering

    def __call__(self, graph: AGraph) -> None:
        settings = graph.graph_attr
        direction = settings.get("rankdir")
        upright = direction in ("TB", "BT")
        self._legend_as_note(graph)
        nodes = {str(node): node.attr for node in graph.nodes()}
        edges = {x.attr["id"] or f"added{i}": x for i, x in enumerate(graph.edges())}
        _spread_font(graph.node_attr, list(nodes.values()))
        _spread_font(graph.edge_attr, [edge.attr for edge in edges.values()])
        sizes = {name: self._size(name, attributes) for name, attributes in nodes.items()}
        kinds = {name: attributes["class"] or "" for name, attributes in nodes.items()}
        sums = [name for name in nodes if kinds[name] == "note sum"]
        notes = [name for name in nodes if kinds[name].startswith("note ") and name not in sums]
        boxes = {name: size for name, size in sizes.items() if not kinds[name].startswith("note ")}

        enlarged = self._style.page_width * scale_of(graph.node_attr.get("fontsize"))
        page_width = inf if upright else float(settings.get("wrap") or enlarged)
        try:
            plan = self._changed_plan(boxes, edges, upright)
            layout = Layout(plan, self._style._replace(page_width=page_width))
        except CycleError:
            raise ValueError(
                "an added edge closes a cycle, which cannot be set in columns; "
                "for Graphviz's own layout, use viz.Figure(figure.graph)"
            ) from None

        def written(point: Point) -> str:
            along = layout.width - point[0] if direction in ("RL", "BT") else point[0]
            x, y = _turned((along, point[1]), upright)
            return f"{x:.1f},{-y:.1f}"

        for name, node in layout.nodes.items():
            sizes[name] = _turned((node.width, node.height), upright)
            nodes[name]["pos"] = written((node.x, node.y))
        whole = _turned((layout.width, layout.height), upright)
        centres, _ = beneath(
            whole, [sizes[x] for x in sums], [sizes[x] for x in notes], self._style
        )
        for name, (x, y) in zip(sums + notes, centres):
            nodes[name]["pos"] = f"{x:.1f},{-y:.1f}"
        for name, attributes in nodes.items():
            attributes.update(in_inches(sizes[name]), fixedsize="shape")
        for edge in layout.edges:
            *earlier, last = [" ".join(map(written, spline)) for spline in edge.wire.splines]
            line = ";".join([*earlier, f"e,{written(edge.wire.tip)} {last}"])
            edges[edge.id].attr.update(pos=line, lp=written(edge.wire.label))
        for count, outline in enumerate(layout.outlines.values()):
            corners = [map(float, written(corner).split(",")) for corner in outline[:2]]
            xs, ys = map(sorted, zip(*corners))
            if (cluster := graph.get_subgraph(f"cluster{count}")) is not None:
                frame = f"{xs[0]},{ys[0]},{xs[1]},{ys[1]}"
                cluster.graph_attr.update(bb=frame, lp=written(outline.title))
        # Graphviz would crop to the boxes, and cut off a label that stands above them all.
        middle = written((layout.width / 2, layout.height / 2))
        graph.add_node("the frame", label="", style="invis", pos=middle, **in_inches(whole))
        settings["layout"] = settings.get("layout") or "nop2"

    def _legend_as_note(self, graph: AGraph) -> None:
        """It is the graph's label, which a user's own replaces, but it needs a place of ours."""
        written = graph.graph_attr.get("label")
        if legend := self._lettering.find(written):
            look = {"class": "note legend", "shape": "none", "style": "solid", "id": "legend"}
            look |= in_inches(size_of(legend.lines, legend.abreast))
            look["fontsize"] = graph.graph_attr.get("fontsize") or str(theme.TEXT)
            graph.add_node("the legend", label=f"<{written}>", **look)
            graph.graph_attr["label"] = ""

    def _size(self, name: str, attributes: AGraph) -> Size:
        """A node's, at its font size, with room for a label that the user gave it."""
        width, height = (float(attributes[x] or 0) * POINTS_PER_INCH for x in ("width", "height"))
        if self._lettering.find(attributes["label"]):
            return _scaled((width, height), scale_of(attributes["fontsize"]))
        wide, high = _guessed(attributes, (attributes["label"] or name).replace("\\N", name))
        return max(width, wide + 16), max(height, high + 12)

    def _changed_plan(
        self, sizes: dict[str, Size], edges: dict[str, AGraph], upright: bool
    ) -> Plan:
        """The plan with the graph's own sizes, and whatever the user added."""
        known_nodes = {node.id: node for node in self._plan.nodes}
        known_edges = {edge.id: edge for edge in self._plan.edges if edge.id in edges}
        degree = Counter(str(end) for edge in edges.values() for end in edge)
        plan = Plan([], [])
        for name, size in sizes.items():
            node = replace(known_nodes.get(name) or Node(name, 0, 0))
            node.width, node.height = _turned(size, upright)
            node.host = None if upright or degree[name] != 1 else node.host
            plan.nodes.append(node)
            if node.group is not None:
                plan.titles[node.group] = _turned(self._plan.titles[node.group], upright)
        moved = {x.id for x in plan.nodes if upright or x.host != known_nodes.get(x.id, x).host}
        for key in [*known_edges, *[key for key in edges if key not in known_edges]]:
            (source, target), attributes = map(str, edges[key]), edges[key].attr
            size, halves = _guessed(attributes, attributes["label"] or ""), None
            if (label := self._lettering.find(attributes["label"])) and key in known_edges:
                scale, halves = scale_of(attributes["fontsize"]), known_edges[key].halves
                size = _scaled(label.room or size, scale)
                halves = _scaled(halves, scale) if halves and source not in moved else None
            size = _turned(size, upright)
            plan.edges.append(Edge(key, source, target, size, size, halves))
        return plan


def _spread_font(defaults: AGraph, owners: list[AGraph]) -> None:
    """In DOT a default reaches only what follows it, and a user's comes after all our nodes."""
    for key, ours in (("fontsize", None), ("fontname", theme.FONT)):
        if (setting := defaults.get(key) or None) != ours:
            for attributes in owners:
                if (attributes[key] or None) == ours:
                    attributes[key] = setting


def _guessed(attributes: AGraph, label: str) -> Size:
    """The size of a label that Graphviz will set."""
    rows = re.split(r"\\[nlr]|\n|<br\b[^>]*>|</tr>(?=\s*<tr)", label, flags=re.IGNORECASE)
    size = scale_of(attributes["fontsize"] or "14") * theme.TEXT
    return size_of([Line([Span(re.sub("<[^>]*>", "", row), "")], size) for row in rows if label])


def _scaled(size: Size, factor: float) -> Size:
    return size[0] * factor, size[1] * factor


def _turned(pair: Size, upright: bool) -> Size:
    return (pair[1], pair[0]) if upright else pair
