"""The frames of a picture: its forward pass, then its backward pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter
from itertools import groupby

from autograd.value import Value
from autograd.walking.steps import Step
from viz.folding.picture import Box, Link, Picture
from viz.graphs.quantities import CarriedBy

_MOST_LINES = 3  # in the caption of a folded box


@dataclass
class Frame:
    """The moment when `known` of the recording's nodes are computed and `taken` steps taken.

    The caption works out a `node` or a `step`, or else it is `lines`. `lit` has the ids of
    the boxes and links to highlight.
    """

    title: str
    known: int
    taken: int | None = None
    lit: list[str] = field(default_factory=list)
    node: Value | None = None
    step: Step | None = None
    lines: Sequence[Sequence[str | CarriedBy]] = ()


def box_by_box(picture: Picture) -> Picture:
    """The picture, with a backward pass that finishes one box before it starts on the next.

    A batch records its rows in turn, so its own order goes through every layer for each row.
    """
    if picture.level != "layer":
        return picture
    order: TopologicalSorter[Box] = TopologicalSorter({box: [] for box in picture.boxes})
    for link in picture.links:
        order.add(link.target, link.source)
    place = {node: at for at, box in enumerate(order.static_order()) for node in box.members}
    recording = picture.recording.at("op")
    recording.nodes = sorted(recording.nodes, key=lambda x: place.get(x, -1) if x.op else -2)
    return replace(picture, recording=recording)


def frames_of(picture: Picture, focused: bool) -> list[Frame]:
    """A frame for each box and each step; a folded box goes forward in one, and back in one."""
    recording, root = picture.recording, picture.box_of[picture.recording.root]
    seed = f"The backward pass starts from {recording.partial(recording.root)} = 1."
    return [
        Frame("Start", 0, lines=[["The inputs are known. First, the forward pass."]]),
        *_numbered(list(_forward(picture))),
        Frame("Backward", len(recording.nodes), 0, [root.id], lines=[[seed]]),
        *_numbered(list(_backward(picture, focused))),
    ]


def _forward(picture: Picture) -> Iterator[Frame]:
    computed = [(count, x) for count, x in enumerate(picture.recording.nodes, 1) if x.op]
    for box, run in groupby(computed, lambda pair: picture.box_of.get(pair[1])):
        *_, (known, node) = run
        if box and box.summary:
            lines = [[f"Compute {box.name}: {box.summary}."]]
            yield Frame("Forward", known, lit=[box.id], lines=lines)
        elif box:
            yield Frame("Forward", known, lit=[box.id], node=node)


def _backward(picture: Picture, focused: bool) -> Iterator[Frame]:
    known = len(picture.recording.nodes)
    link_of = {step.index: link for link, steps in picture.steps.items() for step in steps}
    for box, run in groupby(picture.recording.steps, lambda step: picture.box_of.get(step.node)):
        if box is None:
            continue
        steps = list(run)
        links = list(dict.fromkeys(link_of[x.index] for x in steps if x.index in link_of))
        if box.summary or any(len(link.edges) > 1 for link in links):
            lit = [link.id for link in links] or [box.id]
            lines = _sent_back(links) or [[f"The gradient goes back through {box.name}."]]
            yield Frame("Backward", known, steps[-1].index + 1, lit, lines=lines)
            continue
        for step in steps:
            if link := link_of.get(step.index):
                yield Frame("Backward", known, step.index + 1, [link.id], step=step)
            elif not focused:  # it leads to a weight that the picture has no room for
                yield Frame("Backward", known, step.index + 1, [box.id], step=step)


def _sent_back(links: Sequence[Link]) -> list[list[str | CarriedBy]]:
    lines: list[list[str | CarriedBy]] = []
    for link in links[:_MOST_LINES]:
        if len(link.sources) > 1:
            working = f"norm of {len(link.sources):,} gradients = "
        else:
            working = f"sum of {len(link.edges):,} edges = " * (len(link.edges) > 1)
        route = f"Gradient from {link.target.name} back to {link.source.name}: "
        lines.append([route + working, CarriedBy(link)])
    if len(links) > _MOST_LINES:
        lines[-1].append(f"; and to {len(links) - _MOST_LINES:,} more")
    return lines


def _numbered(frames: list[Frame]) -> list[Frame]:
    for count, frame in enumerate(frames, 1):
        frame.title += f" {count} of {len(frames)}"
    return frames
