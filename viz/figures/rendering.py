"""The one place that calls Graphviz, which comes inside pygraphviz."""

import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import graphviz

from viz import theme

AGraph: TypeAlias = Any  # pygraphviz's, which is imported when first needed
Arrange: TypeAlias = Callable[[AGraph], None]  # gives every node and edge its `pos`

POINTS_PER_INCH = 72
_PNG_DPI = 144
_LARGEST_PNG = 60  # inches a side; a larger picture is scaled down
_one_at_a_time = threading.RLock()  # Graphviz keeps its state in globals


def render(graph: graphviz.Digraph, format: str, *changes: Arrange) -> bytes:
    """The graph as svg, png, pdf or dot, after these changes to a parsed copy of it."""
    with _one_at_a_time:
        parsed = _parser()(string=graph.source)
        try:
            if format in ("png", "pdf"):
                _check_fonts()
            for change in changes:
                change(parsed)
            settings = {"layout": graph.engine, "margin": "0"}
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


def in_inches(size: tuple[float, float]) -> dict[str, str]:
    """A node's `width` and `height`, from points."""
    width, height = (f"{side / POINTS_PER_INCH:.4f}" for side in size)
    return {"width": width, "height": height}


@cache
def _parser() -> Any:
    try:
        from pygraphviz import AGraph
    except ImportError as error:
        if isinstance(error, ModuleNotFoundError):
            remedy = "pip install pygraphviz"
        else:
            remedy = "apt install libglib2.0-0 libx11-6 libxext6 libxrender1 libexpat1"
        raise ImportError(
            f"pictures need Graphviz, which did not load ({error}): {remedy}"
        ) from None
    if sys.__stderr__ is not None:  # it is None under pythonw, which IDLE uses
        # Draw once with stderr shut: the bundled fontconfig grumbles at newer systems' settings.
        with open(os.devnull, "wb") as nowhere:
            stderr = os.dup(2)
            os.dup2(nowhere.fileno(), 2)
            try:
                AGraph(string="digraph { a }").draw(format="png", prog="dot")
            finally:
                os.dup2(stderr, 2)
                os.close(stderr)
    return AGraph


@cache
def _check_fonts() -> None:
    """With no font, every letter is the same empty box."""
    words = graphviz.Digraph(node_attr={"shape": "plain", "fontname": theme.FONT})
    words.edge("iiii", "WWWW")
    nodes = [row.split() for row in render(words, "plain").splitlines() if row.startswith(b"node")]
    if nodes[0][4] == nodes[1][4]:  # their widths
        raise OSError(
            "a PNG or PDF needs a font, and this system has none: "
            "apt install fonts-liberation fontconfig, or save an SVG"
        )
