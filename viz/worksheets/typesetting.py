"""Writing a worksheet as Markdown or as LaTeX. All of its text stays text."""

import re
from collections.abc import Iterable, Sequence
from copy import copy
from typing import NamedTuple

import graphviz

from viz import theme
from viz.figures.escaping import shortened, span
from viz.figures.figure import Figure
from viz.worksheets.latex import latex

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,landscape,margin=15mm,includefoot]{geometry}
\usepackage{array,graphicx,longtable}
\setlength{\parindent}{0pt}
\setlength{\LTleft}{0pt}
\renewcommand{\arraystretch}{1.6}
\newcolumntype{L}[1]{>{\raggedright\arraybackslash}p{#1}}
% A heading that moves to the next page rather than part with its table.
\newcommand{\stage}[1]{\par\penalty0
  \ifdim\dimexpr\pagegoal-\pagetotal<45mm\newpage\fi\subsection*{#1}}
% Letters that LaTeX's own fonts lack, as a picture.
\newcommand{\lettering}[1]{\raisebox{-0.28\height}{\includegraphics{#1}}}
\begin{document}
\raggedright"""


class Section(NamedTuple):
    """`columns` are headings with their widths in centimetres. A cell of None is a blank."""

    heading: str
    instruction: str
    columns: dict[str, int]
    rows: Sequence[Sequence[str | None]]


class Sheet(NamedTuple):
    title: str
    task: str
    sections: Sequence[Section]


def as_markdown(sheet: Sheet, picture: str) -> str:
    """`picture` is the address of the graph's SVG."""

    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~^$#@]|:(?=\S)", r"\\\g<0>", _one_line(text))

    def row(cells: Iterable[str | None]) -> str:
        return f"| {' | '.join('________' if x is None else escaped(x) for x in cells)} |"

    blocks = [f"# {sheet.title}", escaped(sheet.task), f"![The graph]({picture})"]
    for heading, instruction, columns, rows in sheet.sections:
        table = [row(columns), "|---" * len(columns) + "|", *map(row, rows)]
        blocks += [f"## {heading}", escaped(instruction), "\n".join(table)]
    return "\n\n".join(blocks) + "\n"


def as_latex(sheet: Sheet, figure: Figure, stem: str) -> tuple[str, dict[str, bytes]]:
    """The document, which is plain ASCII, and the PDFs that it includes, by file name."""
    letterings: dict[str, str] = {}

    def as_picture(letters: str) -> str:
        name = letterings.setdefault(letters, f"{stem}-letters-{len(letterings) + 1}.pdf")
        return rf"\lettering{{{name}}}"

    def escaped(text: str) -> str:
        return latex(_one_line(text), as_picture)

    def row(cells: Iterable[str | None]) -> str:
        return " & ".join(escaped(cell or "") for cell in cells) + r" \\ \hline"

    blocks = [_PREAMBLE, rf"\section*{{{sheet.title}}}", escaped(sheet.task)]
    blocks.append(rf"\medskip\centerline{{\includegraphics{{{stem}-graph.pdf}}}}")
    for heading, instruction, columns, rows in sheet.sections:
        layout = "".join(f"L{{{0.93 * width:.2f}cm}}|" for width in columns.values())
        table = [rf"\begin{{longtable}}{{|{layout}}} \hline", row(columns) + r" \hline \endhead"]
        table += [*map(row, rows), r"\end{longtable}"]
        blocks += [rf"\stage{{{heading}}}", escaped(instruction), "\n".join(table)]
    pictures = {name: _lettering(letters) for letters, name in letterings.items()}
    pictures[f"{stem}-graph.pdf"] = _fitted(figure)
    return "\n\n".join([*blocks, "\\end{document}\n"]), pictures


def _fitted(figure: Figure) -> bytes:
    """The picture, made to fit the page here: TeX cannot scale one that is metres long."""
    fitted = copy(figure)
    fitted.graph = figure.graph.copy()
    fitted.graph.graph_attr.update(size="10.4,5.4", margin="0", wrap="850")  # inches, and points
    return fitted.render("pdf")


def _lettering(letters: str) -> bytes:
    """Graphviz finds a font for any script and shapes it, which pdflatex cannot do."""
    graph = graphviz.Digraph(graph_attr={"pad": "0.01", "margin": "0", "bgcolor": "transparent"})
    graph.node("letters", f"<{span(letters, 10, '#000000')}>", shape="plain", fontname=theme.FONT)
    return Figure(graph).render("pdf")


def _one_line(text: str) -> str:
    return shortened(text, len(text))
