"""The layout shared by `gradcheck`, `explain` and `grade`: a headline, a table and notes."""

from collections.abc import Sequence
from html import escape
from textwrap import fill

from autograd.text import Table, printable


class Readable:
    """Shows itself as text in a terminal and as HTML in a notebook."""

    def parts(self) -> Sequence[str]:
        """Tables and paragraphs, in order."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n".join(p if isinstance(p, Table) else _wrapped(p) for p in self.parts())

    def _repr_html_(self) -> str:
        # The two classes stop MathJax from reading a label's dollar signs as TeX.
        opening = '<p class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap">'
        return "".join(
            part._repr_html_() if isinstance(part, Table) else f"{opening}{escape(part)}</p>"
            for part in self.parts()
        )


def listed(names: Sequence[str], most: int = 6) -> str:
    """`a, b, c`, or `a, b and 40 more`."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _wrapped(paragraph: str) -> str:
    return "\n".join(
        fill(line, 88, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
        for line in printable(paragraph).split("\n")
    )
