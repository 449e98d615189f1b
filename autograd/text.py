"""Numbers and columns as people read them, in any terminal."""

import sys
import unicodedata
from collections.abc import Container, Sequence
from math import isfinite

_ASCII = str.maketrans(
    {"∂": "d", "σ": "sigmoid", "−": "-", "×": "*", "·": "*", "√": "sqrt", "Σ": "sum", "…": "..."}
    | {"→": "->", "←": "<-", "′": "'", "²": "^2", "³": "^3", "φ": "pdf", "Φ": "cdf", "─": "-"}
    | {"ŷ": "y_hat", "Δ": "delta ", "δ": "delta", "ᵀ": "^T", "≈": "~", "½": "1/2", "‖": "||"}
    | dict(zip("₀₁₂₃₄₅₆₇₈₉", "0123456789"))
)


def number(x: float, digits: int = 4) -> str:
    """To significant digits, so that a small number never reads as zero: `−0.05372`, `2e-7`."""
    if not isfinite(x):
        return "undefined"
    mantissa, _, exponent = f"{abs(x):.{digits}g}".partition("e")
    if exponent and 0 < int(exponent) < 6 and x == int(x):
        mantissa, exponent = f"{abs(x):.0f}", ""
    return ("−" if x < 0 else "") + mantissa + (f"e{int(exponent)}" if exponent else "")


def factor(x: float, digits: int = 4) -> str:
    """A number that follows an operator: in brackets if it is negative."""
    return f"({number(x, digits)})" if x < 0 else number(x, digits)


def digits_for(x: float, digits: int, typed: int) -> int:
    """Enough to show x whole if `typed` digits hold it exactly, so that 1.0001 is not 1."""
    return max(digits, typed) if is_short(x, typed) else digits


def is_short(x: float, typed: int = 7) -> bool:
    """Whether so many digits hold x exactly, as they do a number that someone typed."""
    return float(f"{x:.{typed}g}") == x


def subscript(n: int) -> str:
    return "".join("₀₁₂₃₄₅₆₇₈₉"[int(digit)] for digit in str(n))


def check_digits(digits: int) -> int:
    """The count of significant digits, if a float can supply that many."""
    if type(digits) is not int or not 1 <= digits <= 17:
        raise ValueError(f"digits must be a whole number from 1 to 17, not {digits!r}")
    return digits


def printable(text: str) -> str:
    """The text, spelled in ASCII if stdout cannot show it (a Windows pipe in cp1252, say)."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
    return text


def width(text: str) -> int:
    """Terminal columns: CJK characters take two, and combining marks none."""
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
        if unicodedata.category(c) not in ("Mn", "Me", "Cf")
    )


def columns(header: Sequence[str], rows: Sequence[Sequence[str]], right: Container[int]) -> str:
    """An aligned plain-text table; the columns numbered in `right` are flush right."""
    cells = [[printable(" ".join(cell.split())) for cell in row] for row in (header, *rows)]
    widths = [max(map(width, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * size for size in widths])
    lines = []
    for row in cells:
        gaps = [" " * (size - width(cell)) for cell, size in zip(row, widths)]
        padded = [g + c if i in right else c + g for i, (c, g) in enumerate(zip(row, gaps))]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


class Text(str):
    """A string that a REPL shows as it prints, without quotes or escapes."""

    def __repr__(self) -> str:
        return str(self)


class Table(Text):
    """Rows of cells: text in a terminal, HTML in a notebook."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Container[int]

    @classmethod
    def of(
        cls, header: Sequence[str], rows: Sequence[Sequence[str]], right: Container[int] = ()
    ) -> "Table":
        table = cls(columns(header, rows, right))
        table.header, table.rows, table.right = header, rows, right
        return table

    def _repr_html_(self) -> str:
        from html import escape

        def line(tag: str, cells: Sequence[str]) -> str:
            sides = ("right" if i in self.right else "left" for i in range(len(cells)))
            aligned = (
                f'<{tag} style="padding:.2em .6em;text-align:{side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells)
            )
            return f"<tr>{''.join(aligned)}</tr>"

        body = "".join(line("td", row) for row in self.rows)
        # The two classes stop MathJax from reading a label's dollar signs as TeX.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead>{line('th', self.header)}</thead><tbody>{body}</tbody></table>"
        )
