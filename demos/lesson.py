"""What the lessons share: printing that suits any terminal, and saving pictures to out/."""

from collections.abc import Iterable, Sequence
from inspect import cleandoc
from pathlib import Path
from typing import Any

from autograd.text import Table, number, printable

OUT = Path("out")


def heading(title: str) -> None:
    title = printable(title)
    print(f"\n{title}\n{'=' * len(title)}\n")


def say(text: str) -> None:
    """Print a paragraph, without the indentation that it has in the source."""
    print(printable(cleandoc(text)), end="\n\n")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], digits: int = 4) -> None:
    """Print rows that each start with a name. Floats are shown to significant digits."""
    cells = [[number(x, digits) if isinstance(x, float) else str(x) for x in row] for row in rows]
    print(Table.of(header, cells, right=range(1, len(header))), end="\n\n")


def save(figure: Any, name: str) -> None:
    """Write one of viz's figures, or one of matplotlib's, to out/ and say where it is."""
    OUT.mkdir(exist_ok=True)
    write = figure.savefig if hasattr(figure, "savefig") else figure.save
    write(OUT / name)
    say(f"Wrote {OUT / name}")
