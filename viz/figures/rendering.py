"""The one place that calls Graphviz, which comes inside pygraphviz."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeAlias

import graphviz
from pygraphviz import AGraph

from viz import theme

Arrange: TypeAlias = Callable[[AGraph], None]  # gives every node and edge its `pos`

POINTS_PER_INCH = 72
_PNG_DPI = 144
_LARGEST_PNG = 60  # inches a side; a larger picture is scaled down
_one_at_a_time = threading.Lock()  # Graphviz keeps its state in globals


def render(graph: graphviz.Digraph, format: str, arrange: Arrange | None = None) -> bytes:
    """The graph as svg, png, pdf or dot, laid out by `arrange` or else by its own engine."""
    with _one_at_a_time:
        _load_fonts()
        parsed = AGraph(string=graph.source)
        try:
            if arrange:
                arrange(parsed)
            settings = {"layout": "nop2" if arrange else graph.engine, "margin": "0"}
            if format == "png":
                settings |= {"dpi": str(_PNG_DPI), "size": str(_LARGEST_PNG)}
            for name, setting in settings.items():
                parsed.graph_attr[name] = parsed.graph_attr.get(name) or setting
            if format == "dot":
                return str(parsed.string()).encode("utf-8")
            parsed.has_layout = True  # naming an engine to `draw` would warn above 1,000 nodes
            return bytes(parsed.draw(format=format))
        finally:
            parsed.close()


def measure(labels: Sequence[str]) -> list[tuple[float, float]]:
    """The width and height in points of each HTML-like label, in this machine's fonts."""
    bare = {"shape": "plain", "fontname": theme.FONT, "pos": "0,0"}
    graph = graphviz.Digraph(graph_attr={"layout": "nop2"}, node_attr=bare)
    distinct = {label: str(i) for i, label in enumerate(dict.fromkeys(labels))}
    graph.body += [f"{name} [label={label}]\n" for label, name in distinct.items()]
    sizes = {}
    for line in render(graph, "plain").decode("utf-8").splitlines():
        if line.startswith("node "):
            _, name, _, _, width, height, _ = line.split(" ", 6)
            sizes[name] = float(width) * POINTS_PER_INCH, float(height) * POINTS_PER_INCH
    return [sizes[distinct[label]] for label in labels]


@cache
def _load_fonts() -> None:
    """Draw once with stderr shut: the bundled fontconfig grumbles at newer systems' settings."""
    if sys.__stderr__ is None:  # as under pythonw, which IDLE uses
        return
    with open(os.devnull, "wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            AGraph(string="digraph { a }").draw(format="png", prog="dot")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
