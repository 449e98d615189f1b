"""`draw`: a graph with its values on the nodes and its gradients on the edges."""

from copy import copy

from autograd.text import check_digits
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.walk import Walk
from viz.figures.figure import Figure
from viz.folding.levels import picture_of
from viz.folding.picture import Picture
from viz.graphs.dot import to_graph
from viz.graphs.placing import in_columns


def draw(
    root: Value | Walk,
    *,
    grads: bool = True,
    level: str | None = None,
    focus: Value | str | None = None,
    digits: int | None = None,
) -> Figure:
    """A picture of a Value's backward pass, or of a Walk as far as it has come.

    `level` is "op", "neuron" or "layer"; by default, the finest that reads. `focus` keeps only
    the paths from that Value or name to the result. `grads=False` shows the forward pass alone.
    `digits` is the count of significant digits: by default 4, or the walk's own.
    """
    if isinstance(root, Walk):
        recording, taken = root.recording, root.position
        if digits is not None:
            recording = copy(recording)
            recording.digits = check_digits(digits)
    else:
        recording, taken = Recording(root, 4 if digits is None else digits), None
    return figure_of(picture_of(recording, level, focus), grads, taken if grads else None)


def figure_of(picture: Picture, grads: bool = True, taken: int | None = None) -> Figure:
    """The picture after `taken` steps, in one layout for every count; with None, finished.

    In the SVG, the id of each box's and link's group ends with a hyphen and its own `id`.
    """
    return Figure(to_graph(picture, grads, taken), in_columns)
