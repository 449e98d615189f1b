"""How a box or a link looks at one moment."""

from collections.abc import Container
from typing import NamedTuple

from autograd.value import Value
from autograd.walking.recording import Recording
from viz import theme
from viz.folding.picture import Box
from viz.graphs.labels import Read, Row, box_rows, colour_of, link_rows
from viz.graphs.readings import Reading

UNREACHED = Reading("unreached", 0.0, False)
LIT = {"fill": theme.HIGHLIGHT}
_WAITING = theme.LOOKS["operation"].border
_DASHES = {"unreached": "2,2", "partial": "8,3", "final": "none"}


class Look(NamedTuple):
    """SVG attributes for a group, which its shapes inherit, and its rows of text."""

    attributes: dict[str, str]
    rows: list[Row]


def box_look(recording: Recording, box: Box, read: Read, known: Container[Value]) -> Look:
    """The box with the gradients that `read` gives and the values that are `known`."""
    state, computed = read(box.outputs).state, box.outputs[-1] in known
    colours = theme.LOOKS[box.kind]
    attributes = {
        "class": f"node {box.kind} {state}",
        "fill": colours.fill if computed else theme.PAPER,
        "stroke": colours.border if computed else _WAITING,
        "stroke-width": "1" if state == "unreached" else "1.6",
        "stroke-dasharray": _DASHES[state],
    }
    return Look(attributes, box_rows(recording, box, read, known))


def link_look(reading: Reading, working: str, digits: int, width: float) -> Look:
    """Only a finished link has its true width, which would give its gradient away."""
    colour = _WAITING if reading.state == "unreached" else colour_of(reading)
    attributes = {
        "class": f"edge {reading.state}",
        "fill": theme.PAPER,
        "color": colour,
        "stroke": colour,
        "stroke-width": f"{width if reading.state == 'final' else 1:.2f}",
        "stroke-dasharray": _DASHES[reading.state],
    }
    return Look(attributes, link_rows(reading, working, digits))
