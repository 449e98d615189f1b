"""The text of boxes and links, as Graphviz's HTML-like labels."""

from collections.abc import Callable, Sequence

from autograd.recording import Recording
from autograd.text import number
from autograd.value import Value
from viz import theme
from viz.figures.escaping import shortened, span
from viz.folding.picture import Box
from viz.graphs.readings import Reading

# Graphviz measures in whole pixels. At these sizes that is closest to what a browser draws.
_TITLE, _TEXT, _SMALL = 11, 9, 8
_LONGEST_NAME = 40


def box_label(
    recording: Recording, box: Box, read: Callable[[Sequence[Value]], Reading] | None
) -> str:
    """Name and value, formula, then the gradient that `read` gives, if there is a `read`."""

    def value(node: Value) -> str:
        return f" = {number(recording.data[node], recording.digits)}"

    def gradient(reading: Reading, start: str = "") -> str:
        name = "‖grad‖" if reading.is_norm else "grad"
        end = " so far" if reading.state == "partial" else ""
        text = f"{start}{name} {_amount(reading, recording.digits)}{end}"
        return span(text, _TEXT, colour_of(reading))

    rows = [span(shortened(box.name, _LONGEST_NAME), _TITLE, theme.INK, bold=True)]
    if len(box.outputs) == 1:
        rows[0] += span(value(box.outputs[0]), _TITLE, theme.INK)
    if box.formula:
        rows.append(span(shortened(box.formula), _TEXT, theme.MUTED))
    if read:
        rows.append(gradient(read(box.outputs)))
    if (z := box.weighted_sum) is not None:
        inner = shortened(recording.name(z), _LONGEST_NAME) + value(z)
        rows.append(gradient(read([z]), f"{inner}, ") if read else span(inner, _TEXT, theme.MUTED))
    cells = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    return f'<<table border="0" cellspacing="0" cellpadding="0">{cells}</table>>'


def link_text(reading: Reading, working: str, digits: int) -> str:
    """The gradient alone, and beneath it where it comes from."""
    beneath = {"unreached": "not reached", "partial": "so far", "final": working}[reading.state]
    amount = span(_amount(reading, digits), _TITLE, colour_of(reading), bold=True)
    return f"{amount}<br/>{span(beneath, _SMALL, theme.MUTED)}"


def plate(text: str, width: int, height: int, border: str, fill: str) -> str:
    """The text on the small rounded plate that its edge runs through."""
    return (
        f'<<table style="rounded" color="{border}" bgcolor="{fill}" border="1" cellborder="0" '
        f'cellspacing="0" cellpadding="0"><tr><td width="{width - 2}" height="{height - 2}">'
        f"{text}</td></tr></table>>"
    )


def colour_of(reading: Reading) -> str:
    if reading.state == "unreached":
        return theme.MUTED
    return theme.NORM if reading.is_norm else theme.sign_colour(reading.amount)


def _amount(reading: Reading, digits: int) -> str:
    return "?" if reading.state == "unreached" else number(reading.amount, digits)
