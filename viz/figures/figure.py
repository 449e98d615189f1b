"""A picture that shows itself in a notebook and saves itself to a file."""

import os
import re
import struct
from hashlib import sha256
from pathlib import Path

import graphviz

from autograd.support.files import PathLike, write_atomically
from viz.figures.rendering import AGraph, Arrange, render
from viz.figures.text import Label, Lettering, scale_of

FORMATS = ("svg", "png", "pdf", "dot")

_MARK = "gradwalk_label_"
_MARKED = re.compile(
    rf'<text [^>]*? x="(\S+)" y="(\S+)" font-family="([^"]*)"[^>]*>{_MARK}(\d+)</text>'
)
_PARTS = {"node": {"path": "plate"}, "edge": {"path": "wire", "polygon": "head"}}


class Figure:
    """`graph` is a graphviz.Digraph. Changes to it show in whatever is rendered afterwards.

    `arrange` places the nodes and edges; without it, the graph's own engine does. The labels
    that `lettering` made are set in the SVG as centred lines, which suit any font.
    """

    def __init__(
        self,
        graph: graphviz.Digraph,
        arrange: Arrange | None = None,
        lettering: Lettering | None = None,
    ) -> None:
        self.graph = graph
        self._arrange = arrange or (lambda parsed: None)
        self._lettering = lettering or Lettering()

    @property
    def svg(self) -> str:
        """The same picture always gives the same text, and different pictures share no id."""
        return self.svg_with_ids(f"g{sha256(self.graph.source.encode()).hexdigest()[:8]}-")

    def svg_with_ids(self, prefix: str) -> str:
        """The `<svg>` element, with this prefix on every id."""
        labels: list[Label] = []

        def mark(parsed: AGraph) -> None:
            """Graphviz paints a tiny mark at the centre of each label, for us to replace."""
            for attributes, label in self._labels_in(parsed):
                attributes.update(label=f"{_MARK}{len(labels)}", fontsize="1")
                labels.append(label)

        def lettered(found: re.Match[str]) -> str:
            return labels[int(found[4])].for_svg(float(found[1]), float(found[2]), found[3])

        svg = render(self.graph, "svg", self._arrange, mark).decode("utf-8")
        svg = re.sub(r"<!--.*?-->\n", "", svg[svg.index("<svg") :], flags=re.DOTALL)
        svg = re.sub(r'(<\w+ id="|="url\(#)', lambda found: found[0] + prefix, svg)
        svg = svg.replace(' class="node note', ' class="note')
        svg = _MARKED.sub(lettered, svg)
        return re.sub(
            r'<g id="[^"]*" class="(node|edge)\b.*?</g>', _with_parts, svg, flags=re.DOTALL
        )

    def render(self, format: str) -> bytes:
        """What a file of this format would hold."""
        if format not in FORMATS:
            given = f"as .{format}" if format else "without an extension"
            raise ValueError(f"a figure is saved as .svg, .png, .pdf or .dot, not {given}")
        if format == "svg":
            return self.svg.encode("utf-8")
        return render(self.graph, format, self._arrange, self._resize_labels)

    def save(self, path: PathLike) -> Path:
        """Write the format that the extension names, and return the path."""
        return write_atomically(path, self.render(Path(path).suffix.lower().removeprefix(".")))

    def _labels_in(self, parsed: AGraph) -> list[tuple[AGraph, Label]]:
        """The attributes of whatever has a label of ours, and that label at their font size."""
        owners = [x.attr for x in (*parsed.nodes(), *parsed.edges())]
        owners += [cluster.graph_attr for cluster in parsed.subgraphs()]
        return [
            (attributes, label.scaled(scale_of(attributes.get("fontsize"))))
            for attributes in owners
            if (label := self._lettering.find(attributes.get("label")))
        ]

    def _resize_labels(self, parsed: AGraph) -> None:
        for attributes, label in self._labels_in(parsed):
            if attributes.get("fontsize"):
                attributes["label"] = label.for_graphviz()

    def _repr_svg_(self) -> str:
        # Fresh ids, since a notebook may show one figure twice.
        return self.svg_with_ids(f"g{os.urandom(4).hex()}-")

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        """For a notebook that is not trusted, or is exported: neither shows an SVG."""

        def within_a_screen(parsed: AGraph) -> None:
            parsed.graph_attr["size"] = parsed.graph_attr.get("size") or "18"

        try:
            png = render(self.graph, "png", self._arrange, self._resize_labels, within_a_screen)
        except OSError:  # there are no fonts here, and the SVG needs none
            return None
        return png, {"width": struct.unpack(">I", png[16:20])[0] * 2 // 3}

    def __repr__(self) -> str:
        return "<Figure: see it with .save('graph.svg'), or .png, .pdf or .dot>"


def _with_parts(group: re.Match[str]) -> str:
    """A node or an edge, with a class on each of its shapes. A label's plate goes behind them."""
    text = re.sub(r"(<path .*)(<rect .*?\n)", r"\2\1", group[0], count=1, flags=re.DOTALL)
    for tag, part in _PARTS[group[1]].items():
        text = text.replace(f"<{tag} ", f'<{tag} class="{part}" ')
    return text
