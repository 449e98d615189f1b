"""A picture that shows itself in a notebook and saves itself to a file."""

import os
import re
from hashlib import sha256
from pathlib import Path

import graphviz

from autograd.support.files import PathLike, write_atomically
from viz.figures.rendering import Arrange, render

FORMATS = ("svg", "png", "pdf", "dot")


class Figure:
    """`graph` is a graphviz.Digraph. Changes to it show in whatever is rendered afterwards.

    `arrange` places the nodes and edges; without it, the graph's own engine does.
    """

    def __init__(self, graph: graphviz.Digraph, arrange: Arrange | None = None) -> None:
        self.graph = graph
        self._arrange = arrange

    @property
    def svg(self) -> str:
        """The same picture always gives the same text, and different pictures share no id."""
        return self.svg_with_ids(f"g{sha256(self.graph.source.encode()).hexdigest()[:8]}-")

    def svg_with_ids(self, prefix: str) -> str:
        """The `<svg>` element, with this prefix on every id."""
        document = render(self.graph, "svg", self._arrange).decode("utf-8")
        element = re.sub(r"<!--.*?-->\n", "", document[document.index("<svg") :], flags=re.DOTALL)
        return re.sub(r'(<\w+ id="|="url\(#)', lambda found: found[0] + prefix, element)

    def render(self, format: str) -> bytes:
        """What a file of this format would hold."""
        if format not in FORMATS:
            given = f"as .{format}" if format else "without an extension"
            raise ValueError(f"a figure is saved as .svg, .png, .pdf or .dot, not {given}")
        if format == "svg":
            return self.svg.encode("utf-8")
        return render(self.graph, format, self._arrange)

    def save(self, path: PathLike) -> Path:
        """Write the format that the extension names, and return the path."""
        return write_atomically(path, self.render(Path(path).suffix.lower().removeprefix(".")))

    def _repr_svg_(self) -> str:
        # Fresh ids, since a notebook may show one figure twice.
        return self.svg_with_ids(f"g{os.urandom(4).hex()}-")

    def __repr__(self) -> str:
        return "<Figure: see it with .save('graph.svg'), or .png, .pdf or .dot>"
