"""`draw`: a graph with its values on the nodes and its gradients on the edges."""

import textwrap
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from itertools import takewhile
from typing import Any

from autograd.text import check_digits
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.walk import Walk
from viz import theme
from viz.figures.escaping import shortened
from viz.figures.figure import Figure
from viz.figures.text import Line, text_spans
from viz.folding.picture import Picture
from viz.graphs.dot import Painter
from viz.graphs.labels import Grads
from viz.graphs.layout import Layout
from viz.graphs.levels import picture_of
from viz.graphs.placing import Placing
from viz.graphs.quantities import Moment
from viz.graphs.sizes import Room, Sizes

_LONGEST_WALK = 60  # steps, for its own level to be the default
_CAPTION_LINES, _NARROWEST_CAPTION = 4, 700
_CAPTION_LINE_HEIGHT = 1.6 * theme.TITLE  # enough for scripts, so that all slides have one size


def draw(
    root: Value | Walk,
    *,
    grads: Grads = True,
    level: str | None = None,
    focus: Value | str | None = None,
    groups: Mapping[str, Iterable[Any]] | None = None,
    closed: Iterable[str] = (),
    digits: int | None = None,
) -> Figure:
    """A picture of a Value's backward pass, or of a Walk as far as it has come.

    `level` is "op", "named", "neuron" or "layer"; by default, the finest that fits a slide, or
    the walk's own. `focus` keeps only the paths from that Value or name to the result.
    `groups` maps titles to the nodes to outline, and each title in `closed` becomes one box.
    `grads=False` shows the forward pass alone, and `grads="stored"` each `.grad` as it stands.
    `digits` is the count of significant digits: by default 4, or the walk's own.
    """
    if isinstance(grads, str) and grads != "stored":
        raise ValueError(f"grads is True, False or 'stored', not {grads!r}")
    grads = "stored" if isinstance(grads, str) else bool(grads)
    if not isinstance(root, Walk):
        recording = Recording(root, 4 if digits is None else digits)
        return figure_of(picture_of(recording, level, focus, groups, closed), grads)
    recording = copy(root.recording)
    recording.digits = recording.digits if digits is None else check_digits(digits)
    if grads == "stored" and recording.forward:
        raise ValueError("grads='stored' shows .grad, which forward mode has nothing to do with")
    picture = picture_of(recording, level, focus, groups, closed)
    if level is None and len(root) <= _LONGEST_WALK and not _same_steps(root, picture.recording):
        picture = picture_of(recording, recording.level, focus, groups, closed)
    return figure_of(picture, grads, _progress(root, picture.recording) if grads is True else None)


def figure_of(
    picture: Picture,
    grads: Grads = True,
    taken: int | None = None,
    *,
    known: Container[Value] | None = None,
    lit: Container[str] | None = None,
    roomy: bool = False,
    legend: bool = True,
    caption: Sequence[str] = (),
) -> Figure:
    """The picture after `taken` steps, in one layout for every count; with None, finished.

    Only the values of the `known` nodes are shown. `lit` has the ids to highlight, by default
    the latest step's. `roomy` leaves room for any numbers. In the SVG, the id of each box's and
    link's group ends with a hyphen and its own `id`.
    """
    room: Room = "edits" if roomy else "result" if taken is None else "walk"
    sizes = Sizes(picture, grads, room, legend)
    # Room for other numbers makes a picture wider, and should not change its shape.
    style, _ = (sizes if room == "result" else Sizes(picture, grads, legend=legend)).best_style()
    style = style if room == "result" else style._replace(stretch=min(style.stretch, 1.5))
    if lit is None:
        steps = picture.steps.items() if taken else ()
        lit = {link.id for link, held in steps for step in held if step.index + 1 == taken}
    painter = Painter(sizes, style, grads, Moment(picture, taken, known), lit)
    if caption:
        width = max(Layout(sizes.plan, style).width, _NARROWEST_CAPTION)
        letters = int(width / (0.66 * theme.TITLE))
        rows = [row for text in caption for row in textwrap.wrap(shortened(text, 400), letters)]
        rows += [" "] * (_CAPTION_LINES - len(rows))
        names = picture.recording.names.values()
        lines = [Line(text_spans(row, names, theme.INK), theme.TITLE) for row in rows]
        painter.add_note("caption", "caption", lines, (width, len(rows) * _CAPTION_LINE_HEIGHT))
    return Figure(painter.graph, Placing(sizes.plan, style, painter.lettering), painter.lettering)


def _same_steps(walk: Walk, recording: Recording) -> bool:
    return (recording.level, recording.nodes) == (walk.recording.level, walk.recording.nodes)


def _progress(walk: Walk, recording: Recording) -> int:
    """How many steps the walk has finished at the level of this recording."""
    if walk.done:
        return len(recording.steps)
    if _same_steps(walk, recording):
        return walk.position
    begun = [x for step in walk.steps[: walk.position] for x in walk.recording.folded(step.node)]
    waiting = [x for step in walk.steps[walk.position :] for x in walk.recording.folded(step.node)]
    done = set(begun).difference(waiting)
    finished = takewhile(lambda step: done.issuperset(recording.folded(step.node)), recording.steps)
    return len(list(finished))
