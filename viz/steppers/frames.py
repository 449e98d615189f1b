"""The frames of a picture: its forward pass, then its backward pass."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from autograd.text import number
from autograd.value import Value
from autograd.walking.steps import Step
from viz.folding.picture import Box, Link, Picture
from viz.graphs.dot import line_widths
from viz.graphs.labels import Read
from viz.graphs.layout import columns_of
from viz.graphs.readings import Reading, link_reading, node_reading, working
from viz.steppers.looks import UNREACHED, Look, box_look, link_look
from viz.working import forward_line, unsolved


@dataclass
class Frame:
    """`changes` and `lit` name boxes and links by id.

    A quiz shows `question` over the frame before, until it has a guess at `answer`.
    `share` is a box, what sends gradient into it here, and how much.
    """

    title: str
    lines: list[str]
    changes: dict[str, Look]
    lit: list[str] = field(default_factory=list)
    question: list[str] = field(default_factory=list)
    answer: float | None = None
    share: tuple[str, str, str] | None = None


def frames_of(picture: Picture) -> list[Frame]:
    """One frame for each operation and each step, or for each layer and each link between them."""
    return list((_ByLayer if picture.level == "layer" else _ByStep)(picture).frames())


class _Film(ABC):
    def __init__(self, picture: Picture) -> None:
        self.picture, self.recording = picture, picture.recording
        self.known = {node for node in self.recording.nodes if node.op is None}
        amounts = [link_reading(picture, link, None).amount for link in picture.links]
        self.widths = dict(zip(picture.links, line_widths(amounts)))
        self.workings = {link: working(self.recording, link) for link in picture.links}

    def frames(self) -> Iterator[Frame]:
        recording, root = self.recording, self.picture.box_of[self.recording.root]
        blank = {box.id: self.box(box) for box in self.picture.boxes}
        blank |= {link.id: self.link(link, UNREACHED) for link in self.picture.links}
        yield Frame("Start", ["The inputs are known. First, the forward pass."], blank)
        yield from _numbered(list(self.forward()))
        seed = f"The backward pass starts from {recording.partial(recording.root)} = 1."
        started = {root.id: self.box(root, partial(node_reading, recording, taken=0))}
        yield Frame("Backward", [seed], started, [root.id])
        yield from _numbered(list(self.backward()))

    @abstractmethod
    def forward(self) -> Iterator[Frame]: ...

    @abstractmethod
    def backward(self) -> Iterator[Frame]: ...

    def box(self, box: Box, read: Read | None = None) -> Look:
        return box_look(self.recording, box, read or _always(UNREACHED), self.known)

    def link(self, link: Link, reading: Reading) -> Look:
        return link_look(reading, self.workings[link], self.recording.digits, self.widths[link])

    def number(self, x: float) -> str:
        return number(x, self.recording.digits)

    def computing(self, node: Value) -> Frame:
        self.known.add(node)
        recording, box = self.recording, self.picture.box_of[node]
        return Frame(
            "Forward",
            [forward_line(recording, node)],
            {box.id: self.box(box)},
            [box.id],
            [forward_line(recording, node, "?")],
            recording.data[node],
        )


class _ByStep(_Film):
    def forward(self) -> Iterator[Frame]:
        box_of = self.picture.box_of
        return (self.computing(x) for x in self.recording.nodes if x.op and x in box_of)

    def backward(self) -> Iterator[Frame]:
        picture = self.picture
        link_of = {step.index: link for link, steps in picture.steps.items() for step in steps}
        for step in self.recording.steps:
            link, target = link_of.get(step.index), picture.box_of.get(step.node)
            if link:
                yield self._stepping(step, link.source, link)
            elif target and (picture.level == "neuron" or step.input in picture.box_of):
                yield self._stepping(step, target, None)  # it happens inside a folded neuron

    def _stepping(self, step: Step, box: Box, link: Link | None) -> Frame:
        recording, taken = self.recording, step.index + 1
        changes = {box.id: self.box(box, partial(node_reading, recording, taken=taken))}
        if link:
            changes[link.id] = self.link(link, link_reading(self.picture, link, taken))
        upstream = f"{recording.partial(step.node)} = {self.number(step.upstream)}"
        route = f"to {recording.name(step.input)} " * (step.input not in box.outputs)
        amount = f"{step.in_numbers} = {self.number(step.contribution)}"
        return Frame(
            "Backward",
            step.lines(),
            changes,
            [(link or box).id],
            [forward_line(recording, step.node), upstream, f"{unsolved(step)}. How much is added?"],
            step.contribution,
            (box.id, f"{route}from {recording.name(step.node)}", amount),
        )


class _ByLayer(_Film):
    """A layer's steps run to thousands, and a batch interleaves them, so they go all at once."""

    def __init__(self, picture: Picture) -> None:
        super().__init__(picture)
        ends = [(link.source, link.target) for link in picture.links]
        self.to_go = columns_of(picture.boxes, ends)

    def forward(self) -> Iterator[Frame]:
        for box in sorted(self.picture.boxes, key=lambda box: -self.to_go[box]):
            if box.outputs[-1].op:
                self.known.update(box.members)
                if len(box.members) == 1:
                    yield self.computing(box.outputs[0])
                else:
                    line = f"Compute {box.name}: {box.formula}."
                    yield Frame("Forward", [line], {box.id: self.box(box)}, [box.id])

    def backward(self) -> Iterator[Frame]:
        links = sorted(self.picture.links, key=lambda link: self.to_go[link.target])
        last = {link.source: link for link in links}
        carried = {box: Link("", box, box) for box in last}  # the links so far, as one
        for link in links:
            box, reading = link.source, link_reading(self.picture, link, None)
            if link is last[box]:
                total = node_reading(self.recording, box.outputs, None)
            else:
                carried[box].edges += link.edges
                amount = link_reading(self.picture, carried[box], None).amount
                several = len(box.outputs) > 1
                total = Reading("partial", abs(amount) if several else amount, several)
            route = f"Gradient from {link.target.name} back to {box.name}"
            worked = f"{self.workings[link]} = {self.number(reading.amount)}"
            yield Frame(
                "Backward",
                [f"{route}: {worked}"],
                {link.id: self.link(link, reading), box.id: self.box(box, _always(total))},
                [link.id],
                [f"{route}: {'norm = ' * reading.is_norm}?"],
                reading.amount,
                (box.id, f"from {link.target.name}", worked),
            )


def _always(reading: Reading) -> Read:
    return lambda _: reading


def _numbered(frames: list[Frame]) -> list[Frame]:
    for count, frame in enumerate(frames, 1):
        frame.title += f" {count} of {len(frames)}"
    return frames
