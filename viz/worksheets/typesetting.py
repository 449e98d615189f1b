"""Writing a worksheet as Markdown, HTML or LaTeX. All of its text stays text."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import zip_longest
from math import ceil
from textwrap import wrap
from typing import NamedTuple

import graphviz

from autograd.text import Table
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
  \ifdim\dimexpr\pagegoal-\pagetotal<60mm\newpage\fi\subsection*{#1}}
% Letters that LaTeX's own fonts lack, as a picture.
\newcommand{\lettering}[1]{\raisebox{-0.28\height}{\includegraphics{#1}}}
\begin{document}
\raggedright"""

_LETTERS_PER_CM = 4  # in handwriting; print has 5 or 6
_TALLEST_ROW = 12  # lines; LaTeX breaks a page only between rows


class Blank(NamedTuple):
    """Room to write this many letters by hand."""

    letters: int


Cell = str | Blank


class Section(NamedTuple):
    """`columns` are headings with their widths in centimetres."""

    heading: str
    instruction: str
    columns: dict[str, int]
    rows: Sequence[Sequence[Cell]]


class Sheet(NamedTuple):
    title: str
    task: str
    sections: Sequence[Section]


def as_markdown(sheet: Sheet, picture: str) -> str:
    """`picture` is the address of the graph's image."""

    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~^$#@]|:(?=\S)", r"\\\g<0>", _one_line(text))

    def row(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |".replace("\xa0", "&nbsp;")  # or it would be trimmed

    blocks = [f"# {escaped(sheet.title)}", escaped(sheet.task), f"![The graph]({picture})"]
    for section in sheet.sections:
        header, *rows = _ruled_table(section, escaped)
        table = [row(header), "|---" * len(header) + "|", *map(row, rows)]
        blocks += [f"## {section.heading}", escaped(section.instruction), "\n".join(table)]
    return "\n\n".join(blocks) + "\n"


def as_html(sheet: Sheet, picture: str) -> str:
    """For notebooks, whose MathJax would read a label's dollar signs in Markdown as TeX."""

    def element(tag: str, text: str) -> str:
        return f"<{tag}>{html.escape(_one_line(text))}</{tag}>"

    blocks = [element("h1", sheet.title), element("p", sheet.task)]
    blocks.append(f'<img alt="The graph" style="max-width:100%;max-height:32em" src="{picture}">')
    for section in sheet.sections:
        header, *rows = _ruled_table(section, _one_line)
        blocks += [element("h2", section.heading), element("p", section.instruction)]
        blocks.append(Table.of(header, rows)._repr_html_())
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _ruled_table(section: Section, escaped: Callable[[str], str]) -> list[list[str]]:
    """The header and the rows, with lines to write on."""

    def ruled(cell: Cell, width: int) -> str:
        if isinstance(cell, str):
            return escaped(cell)
        length = ceil(1.25 * cell.letters)  # an underscore is 2 mm wide, a written letter 2.5
        lines = ceil(length / (5 * width))
        return " ".join(["_" * ceil(length / lines)] * lines)

    header, widths = list(section.columns), list(section.columns.values())
    if isinstance(section.rows[0][-1], Blank) and len(header) > 4:
        # Or so many blanks would squeeze the question to a word a line.
        header[1] = header[1].replace(" ", "\xa0").ljust(20, "\xa0")
    return [header, *[list(map(ruled, row, widths)) for row in section.rows]]


def as_latex(sheet: Sheet, figure: Figure, stem: str) -> tuple[str, dict[str, bytes]]:
    """The document, which is plain ASCII, and the PDFs that it includes, by file name."""
    letterings: dict[str, str] = {}

    def as_picture(letters: str) -> str:
        name = letterings.setdefault(letters, f"{stem}-letters-{len(letterings) + 1}.pdf")
        return rf"\lettering{{{name}}}"

    def escaped(text: str) -> str:
        return latex(_one_line(text), as_picture)

    def pieces(cell: Cell, width: int) -> list[str]:
        """The cell, cut up so that a long sum can run on to the next page."""
        line = width * _LETTERS_PER_CM
        if isinstance(cell, Blank):
            lines = range(ceil(cell.letters / line), 0, -_TALLEST_ROW)
            return [rf"\rule[-{7 * (min(n, _TALLEST_ROW) - 1)}mm]{{0pt}}{{0pt}}" for n in lines]
        return [*map(escaped, wrap(cell, line * _TALLEST_ROW, break_on_hyphens=False))]

    def row(cells: Iterable[Cell], widths: Iterable[int]) -> str:
        lines = zip_longest(*map(pieces, cells, widths), fillvalue="")
        return "\n".join(" & ".join(line) + r" \\" for line in lines) + r" \hline"

    blocks = [_PREAMBLE, rf"\section*{{{escaped(sheet.title)}}}"]
    blocks.append(escaped(sheet.task).replace(" = ", "~=~"))
    blocks.append(rf"\medskip\centerline{{\includegraphics{{{stem}-graph.pdf}}}}")
    for heading, instruction, columns, rows in sheet.sections:
        widths = columns.values()
        layout = "".join(f"L{{{0.93 * width:.2f}cm}}|" for width in widths)
        table = [rf"\begin{{longtable}}{{|{layout}}} \hline", row(columns, widths)]
        table += [r"\hline \endhead", *[row(cells, widths) for cells in rows], r"\end{longtable}"]
        blocks += [rf"\stage{{{heading}}}", escaped(instruction), "\n".join(table)]
    pictures = {name: _lettering(letters) for letters, name in letterings.items()}
    pictures[f"{stem}-graph.pdf"] = _fitted(figure)
    return "\n\n".join([*blocks, "\\end{document}\n"]), pictures


def _fitted(figure: Figure) -> bytes:
    """The picture, made to fit the page here: TeX cannot scale one that is metres long."""
    fitted = copy(figure)
    fitted.graph = figure.graph.copy()
    fitted.graph.graph_attr.update(size="10.4,5.4", margin="0")  # inches
    return fitted.render("pdf")


def _lettering(letters: str) -> bytes:
    """Graphviz finds a font for any script and shapes it, which pdflatex cannot do."""
    graph = graphviz.Digraph(graph_attr={"pad": "0.01", "margin": "0", "bgcolor": "transparent"})
    graph.node("letters", f"<{span(letters, 10, '#000000')}>", shape="plain", fontname=theme.FONT)
    return Figure(graph).render("pdf")


def _one_line(text: str) -> str:
    return shortened(text, len(text))
