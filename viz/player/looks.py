"""How a box or a link looks at one moment."""

from collections.abc import Container
from typing import NamedTuple

from autograd.recording import Recording
from autograd.text import number
from autograd.value import Value
from viz import theme
from viz.figures.escaping import shortened
from viz.folding.picture import Box
from viz.graphs.labels import colour_of
from viz.graphs.readings import Reading

UNREACHED = Reading("unreached", 0.0, False)
LIT = {"fill": theme.HIGHLIGHT}
_WAITING = theme.LOOKS["operation"].border
_DASHES = {"unreached": "2,2", "partial": "8,3", "final": "none"}


class Row(NamedTuple):
    text: str
    size: int
    colour: str = theme.MUTED
    weight: str = "normal"


class Look(NamedTuple):
    """SVG attributes for a group, which its shapes inherit, and its rows of text."""

    attributes: dict[str, str]
    rows: list[Row]


def box_look(
    recording: Recording,
    box: Box,
    known: Container[Value],
    gradient: Reading = UNREACHED,
    inner_gradient: Reading = UNREACHED,
) -> Look:
    """The box with the values that are `known`. `inner_gradient` is that of its weighted sum."""

    def value(node: Value) -> str:
        return number(recording.data[node], recording.digits) if node in known else "?"

    def grad(reading: Reading, start: str = "") -> Row:
        name = "‖grad‖" if reading.is_norm else "grad"
        end = " so far" if reading.state == "partial" else ""
        return Row(f"{start}{name} {_amount(reading, recording)}{end}", 9, colour_of(reading))

    computed = box.outputs[-1] in known
    title = shortened(box.name, 40) + (f" = {value(box.outputs[0])}" * (len(box.outputs) == 1))
    rows = [Row(title, 11, theme.INK if computed else theme.MUTED, "bold")]
    rows += [Row(shortened(box.formula), 9)] if box.formula else []
    rows.append(grad(gradient))
    if z := box.weighted_sum:
        rows.append(grad(inner_gradient, f"{recording.name(z)} = {value(z)}, "))
    colours = theme.LOOKS[box.kind]
    attributes = {
        "class": f"node {box.kind} {gradient.state}",
        "fill": colours.fill if computed else theme.PAPER,
        "stroke": colours.border if computed else _WAITING,
        "stroke-width": "1" if gradient.state == "unreached" else "1.6",
        "stroke-dasharray": _DASHES[gradient.state],
    }
    return Look(attributes, rows)


def link_look(
    recording: Recording, reading: Reading = UNREACHED, working: str = "", width: float = 1
) -> Look:
    """Only a finished link has its true width, which would give its gradient away."""
    beneath = {"unreached": "not reached", "partial": "so far", "final": working}[reading.state]
    colour = _WAITING if reading.state == "unreached" else colour_of(reading)
    attributes = {
        "class": f"edge {reading.state}",
        "fill": theme.PAPER,
        "color": colour,
        "stroke": colour,
        "stroke-width": f"{width if reading.state == 'final' else 1:.2f}",
        "stroke-dasharray": _DASHES[reading.state],
    }
    amount = Row(_amount(reading, recording), 11, colour_of(reading), "bold")
    return Look(attributes, [amount, Row(beneath, 8)])


def _amount(reading: Reading, recording: Recording) -> str:
    return "?" if reading.state == "unreached" else number(reading.amount, recording.digits)
