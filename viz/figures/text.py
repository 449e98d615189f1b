"""Lines of text that stay centred and inside their room, whatever font shows them."""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Generic, Literal, NamedTuple, TypeVar

from viz import theme
from viz.figures.escaping import html_text, shortened

T = TypeVar("T", covariant=True)
Size = tuple[float, float]

# Hundredths of an em in DejaVu Sans, the widest of the fonts that stand in for Arial.
_PLAIN = {32: "'ijlIJ ,.·", 36: "/:;\\|f", 38: "-", 40: "()[]t", 42: "!r²³₀₁₂₃₄₅₆₇₈₉"}
_PLAIN |= {54: '"*_`‖–∂?sz', 60: "LcFkvxyγŷ", 62: "PTYaeo", 64: "$0123456789ESbdghnpqu{}√σμβΣ"}
_PLAIN |= {70: "KABCRVXZ", 100: "%■m@W…M"}
_BOLD = {38: "' ijl,./IJ\\|·", 42: ":;-", 50: "f²³!()[]t_`r", 68: '"*?cszLvxyŷaek'}
_BOLD |= {70: "$0123456789EFToγΣ", 78: "bdghnpqu{}βCPSYZμABKRVXσ", 94: "w", 112: "%■m@W…M"}
_WIDTHS = [
    {c: em / 100 for em, letters in face.items() for c in letters} for face in (_PLAIN, _BOLD)
]

_LEADING, _ASCENT = 1.25, 0.97  # of a line, in ems
_SCRIPT, _SCRIPT_ROOM = 0.8, 0.35  # a subscript's size, and what it adds to the leading
_DROP = {"": 0.0, "sub": 0.25, "sup": -0.35}
_APART = 1.1  # between lines that stand side by side

_ONE_SCRIPT = r"([_^])(?:\{([^{}]+)\}|(\([^()]+\)|[0-9]+|[^\W_]{1,2}))"
_SCRIPTED = re.compile(rf"([^_^{{}}]+)((?:{_ONE_SCRIPT}){{1,2}})")


@dataclass(frozen=True)
class Span(Generic[T]):
    """A run of text in one face. In a picture's labels, text and colour may await a number."""

    text: T
    colour: T
    bold: bool = False
    shift: Literal["", "sub", "sup"] = ""


class Line(NamedTuple, Generic[T]):
    spans: Sequence[Span[T]]
    size: float


def name_spans(name: str, colour: str, bold: bool = False) -> list[Span[str]]:
    """A name, with the scripts of `w_1`, `h_{t-1}` or `x^{(2)}`. `learning_rate` has none."""
    if found := _SCRIPTED.fullmatch(name):
        stem, scripts = found[1], re.findall(_ONE_SCRIPT, found[2])
        letters = [c for c in stem if not unicodedata.combining(c)]
        meant = (len(letters) == 1 and letters[0].isalpha()) or all(x[1] for x in scripts)
        if meant and len({mark for mark, _, _ in scripts}) == len(scripts):
            return [Span(stem, colour, bold)] + [
                Span(
                    re.sub(r"-(?![^\W\d]{2})", "−", braced or bare),
                    colour,
                    bold,
                    "sub" if mark == "_" else "sup",
                )
                for mark, braced, bare in scripts
            ]
    return [Span(name, colour, bold)]


def scripted(names: Iterable[str], colour: str) -> dict[str, list[Span[str]]]:
    """The spans of those names that have scripts, longest name first."""
    found = {name: spans for name in names if len(spans := name_spans(name, colour)) > 1}
    return {name: found[name] for name in sorted(found, key=len, reverse=True)}


def text_spans(text: str, names: Iterable[str], colour: str) -> list[Span[str]]:
    """Text in which each of these names has its scripts."""
    spans = scripted(names, colour)
    any_name = "|".join(map(re.escape, spans)) or "(?!)"
    pieces = re.split(rf"(?<![^\W²³])({any_name})(?![^\W²³])", text)
    return [span for piece in pieces if piece for span in spans.get(piece, [Span(piece, colour)])]


@lru_cache(4096)
def ems(text: str, bold: bool = False) -> float:
    """The most that this text is wide."""
    return sum(_WIDTHS[bold].get(c) or _other_width(c, bold) for c in text)


def _other_width(letter: str, bold: bool) -> float:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0.0
    if letter.isascii() or letter in "−×✗":
        return 0.86 if bold else 0.84
    wide = unicodedata.east_asian_width(letter) in "WF" or not letter.islower()
    return (1.1 if wide else 0.8) * (1.1 if bold else 1)


def _size_of_line(line: Line[str]) -> Size:
    width = sum(ems(s.text, s.bold) * (_SCRIPT if s.shift else 1) for s in line.spans)
    scripts = any(span.shift for span in line.spans)
    return width * line.size, (_LEADING + _SCRIPT_ROOM * scripts) * line.size


def size_of(lines: Sequence[Line[str]], abreast: bool = False, gap: float = 0) -> Size:
    """The room for these lines: one under another and `gap` apart, or else `abreast`."""
    if not lines:
        return 0.0, 0.0
    widths, heights = zip(*map(_size_of_line, lines))
    if abreast:
        return sum(widths) + _APART * lines[0].size * (len(lines) - 1), max(heights)
    return max(widths), sum(heights) + gap * (len(lines) - 1)


@dataclass(frozen=True)
class Label:
    """Lines around one centre. `room` is the least that they take, and `fill` is behind them."""

    lines: Sequence[Line[str]]
    abreast: bool = False
    gap: float = 0
    room: Size | None = None
    fill: str = "none"
    widths: Sequence[float] = ()  # kept for each of the lines abreast, whatever they say

    @property
    def _apart(self) -> float:
        return _APART * self.lines[0].size

    def scaled(self, factor: float) -> "Label":
        lines = [Line(line.spans, line.size * factor) for line in self.lines]
        room = self.room and (self.room[0] * factor, self.room[1] * factor)
        return replace(
            self,
            lines=lines,
            gap=self.gap * factor,
            room=room,
            widths=[x * factor for x in self.widths],
        )

    def for_graphviz(self) -> str:
        """An HTML-like label. Graphviz places each span apart, for this machine's fonts."""
        fill = f' bgcolor="{self.fill}"' * (self.fill != "none")
        widths = [f' width="{width:.0f}"' for width in self.widths] or [""] * len(self.lines)
        cells = [
            f'<td height="{round(_size_of_line(line)[1])}"{width}{fill}>'
            f"{''.join(_font(span, line.size) for span in line.spans)}</td>"
            for line, width in zip(self.lines, widths)
        ]
        rows = (f'<td width="{self._apart:.0f}"></td>' if self.abreast else "</tr><tr>").join(cells)
        table = f'<table border="0" cellspacing="{self.gap:.0f}" cellpadding="0">'
        return f"<{table}<tr>{rows}</tr></table>>"

    def for_svg(self, x: float, y: float, font: str) -> str:
        """One centred `<text>` a line, on a plate if the label has a room of its own."""
        height = size_of(self.lines, self.abreast, self.gap)[1]
        widths = self.widths or [_size_of_line(line)[0] for line in self.lines]
        width = sum(widths) + self._apart * (len(widths) - 1)
        left, top, elements = x - width / 2, y - height / 2, []
        if self.room:
            wide, high = self.room
            elements.append(
                f'<rect class="plate" x="{x - wide / 2:.1f}" y="{y - high / 2:.1f}" '
                f'width="{wide:.1f}" height="{high:.1f}" rx="4" fill="{self.fill}"/>'
            )
        for line, wide in zip(self.lines, widths):
            high = _size_of_line(line)[1]
            centre = (left + wide / 2, y) if self.abreast else (x, top + high / 2)
            baseline = centre[1] + (_ASCENT - _LEADING / 2) * line.size
            elements.append(
                f'<text xml:space="preserve" text-anchor="middle" x="{centre[0]:.1f}" '
                f'y="{baseline:.1f}" font-family="{font}" font-size="{line.size:.4g}"'
                f"{_content(line)}</text>"
            )
            left, top = left + wide + self._apart, top + high + self.gap
        return "\n".join(elements)


def _font(span: Span[str], size: float) -> str:
    inner = html_text(span.text)
    for tag in filter(None, (span.shift, "b" * span.bold)):
        inner = f"<{tag}>{inner}</{tag}>"
    return f'<font point-size="{size:.4g}" color="{span.colour}">{inner}</font>'


def _content(line: Line[str]) -> str:
    """The end of a `<text>`'s start tag, and its spans. Not every viewer has baseline-shift."""
    parts, level = [], 0.0
    for span in line.spans:
        style = f' fill="{span.colour}"' + ' font-weight="bold"' * span.bold
        if span.shift:
            style += f' font-size="{_SCRIPT * line.size:.4g}"'
        if drop := _DROP[span.shift] - level:
            style += f' dy="{drop * line.size:.1f}"'
        level = _DROP[span.shift]
        parts.append(f"{style}>{html.escape(shortened(span.text, 400), quote=False)}")
    if len(parts) == 1:
        return parts[0]
    return ">" + "".join(f"<tspan{part}</tspan>" for part in parts)


class Lettering:
    """Makes a graph's labels and remembers them, so that its Figure can set them itself."""

    def __init__(self) -> None:
        self._labels: dict[str, Label] = {}

    def label(self, label: Label | Sequence[Line[str]]) -> str:
        """What to give Graphviz as the `label` of a node of fixed size, an edge or a cluster."""
        label = label if isinstance(label, Label) else Label(label)
        written = label.for_graphviz()
        if self._labels.setdefault(written[1:-1], label) != label:  # the same text in other room
            written = written.replace("<table", f'<table port="{len(self._labels)}"')
            self._labels[written[1:-1]] = label
        return written

    def find(self, written: str | None) -> Label | None:
        """The label that Graphviz parsed as this, unless a user has put in another."""
        return self._labels.get(written or "")


def scale_of(fontsize: str | None) -> float:
    """How much a `fontsize` that a user sets enlarges a label."""
    try:
        scale = float(fontsize or theme.TEXT) / theme.TEXT
    except ValueError:
        scale = 0
    if not 0 < scale < 100:
        raise ValueError(f"fontsize is a number of points, such as '18', not {fontsize!r}")
    return scale
