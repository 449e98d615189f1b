"""What boxes and links say, row by row. Pictures, the stepper and worksheets all use these rows."""

import re
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, TypeAlias

from autograd.text import number
from autograd.value import Value
from autograd.walking.recording import Recording
from viz import theme
from viz.figures.escaping import LONGEST_NAME, shortened, span
from viz.folding.picture import Box
from viz.graphs.readings import Reading

Read: TypeAlias = Callable[[Sequence[Value]], Reading]  # the gradient of these nodes

# Graphviz measures in whole pixels. At these sizes that is closest to what a browser draws.
_TITLE, _TEXT, _SMALL = 11, 9, 8
_LONGEST_ROW = 15  # characters of a formula; a number takes about as much room


class Row(NamedTuple):
    """A bold part and then a plain part, either of which may be empty."""

    bold: str
    plain: str
    size: int
    colour: str


def box_rows(
    recording: Recording, box: Box, read: Read | None, known: Container[Value] | None = None
) -> list[Row]:
    """Name and value, formula, and with a `read`, the gradient. A value not `known` is `?`."""

    def value(node: Value) -> str:
        hidden = known is not None and node not in known
        return f" = {'?' if hidden else number(recording.data[node], recording.digits)}"

    def gradient(reading: Reading, start: str = "") -> Row:
        name = "‖grad‖" if reading.is_norm else "grad"
        end = " so far" if reading.state == "partial" else ""
        text = f"{start}{name} {_amount(reading, recording.digits)}{end}"
        return Row("", text, _TEXT, colour_of(reading))

    only_value = value(box.outputs[0]) if len(box.outputs) == 1 else ""
    rows = [Row(shortened(box.name, LONGEST_NAME), only_value, _TITLE, theme.INK)]
    rows += [Row("", line, _TEXT, theme.MUTED) for line in _formula_lines(box)]
    if read:
        rows.append(gradient(read(box.outputs)))
    if (z := box.weighted_sum) is not None:
        inner = shortened(recording.name(z), LONGEST_NAME) + value(z)
        rows.append(
            gradient(read([z]), f"{inner}, ") if read else Row("", inner, _TEXT, theme.MUTED)
        )
    return rows


def link_rows(reading: Reading, working: str, digits: int) -> list[Row]:
    """The gradient alone, and beneath it where it comes from."""
    beneath = {"unreached": "not reached", "partial": "so far", "final": working}[reading.state]
    return [
        Row(_amount(reading, digits), "", _TITLE, colour_of(reading)),
        Row("", beneath, _SMALL, theme.MUTED),
    ]


def colour_of(reading: Reading) -> str:
    if reading.state == "unreached":
        return theme.MUTED
    return theme.NORM if reading.is_norm else theme.sign_colour(reading.amount)


def as_label(rows: Sequence[Row]) -> str:
    """The rows as one of Graphviz's HTML-like labels."""
    cells = "".join(f"<tr><td>{_spans(row)}</td></tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="0">{cells}</table>>'


def as_plate(rows: Sequence[Row], width: int, height: int, border: str, fill: str) -> str:
    """The rows on the small rounded plate that their edge runs through."""
    return (
        f'<<table style="rounded" color="{border}" bgcolor="{fill}" border="1" cellborder="0" '
        f'cellspacing="0" cellpadding="0"><tr><td width="{width - 2}" height="{height - 2}">'
        f"{'<br/>'.join(map(_spans, rows))}</td></tr></table>>"
    )


def _spans(row: Row) -> str:
    parts = ((row.bold, True), (row.plain, False))
    return "".join(span(text, row.size, row.colour, bold) for text, bold in parts if text)


def _formula_lines(box: Box) -> list[str]:
    """A long sum breaks at the plus sign nearest its middle. A folded box's summary stays whole."""
    formula = shortened(box.formula)
    signs = [found.start() for found in re.finditer(r" \+ ", formula)]
    if not signs or len(formula) <= _LONGEST_ROW or len(box.members) > 1:
        return [formula] if formula else []
    at = min(signs, key=lambda at: abs(len(formula) - 2 * at))
    return [formula[:at], formula[at + 1 :]]


def _amount(reading: Reading, digits: int) -> str:
    return "?" if reading.state == "unreached" else number(reading.amount, digits)
