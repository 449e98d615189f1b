"""Putting a user's text on a matplotlib plot so that it is shown as typed."""

from functools import cache

from matplotlib.axes import Axes
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font


def literal(text: object) -> str:
    """Matplotlib reads what lies between dollar signs as TeX, and hides a label like `_a`."""
    escaped = str(text).replace("$", r"\$")
    return " " * escaped.startswith("_") + escaped


def find_fonts(ax: Axes) -> None:
    """Give the axes' captions a font for each letter that their own lacks, such as Thai."""
    legend = ax.get_legend()
    for text in (ax.title, ax.xaxis.label, ax.yaxis.label, *(legend.get_texts() if legend else ())):
        own = get_font(findfont(text.get_fontproperties()))
        lacking = [c for c in text.get_text() if c.isprintable() and not own.get_char_index(ord(c))]
        families = [*text.get_fontfamily(), *filter(None, map(_family_with, lacking))]
        text.set_fontfamily(list(dict.fromkeys(families)))


@cache
def _family_with(letter: str) -> str | None:
    """An installed family that has the letter, sans serif if possible."""
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        plain = (font.style, font.weight) == ("normal", 400)
        # Last Resort has a placeholder for every letter.
        if (
            plain
            and "Last Resort" not in font.name
            and FT2Font(font.fname).get_char_index(ord(letter))
        ):
            return font.name
    return None
