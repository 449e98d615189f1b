"""What a picture shows, as plain data: boxes that stand for nodes, and links for edges."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import TopologicalSorter
from itertools import chain
from typing import NamedTuple, TypeVar

from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step

Key = TypeVar("Key", bound=Hashable)


class Units(NamedTuple):
    """A layer's neurons, each as its output on every row. One is `idle` if all of these are at
    most `low` or at least `high`."""

    outputs: tuple[tuple[Value, ...], ...]
    idle: str
    low: float
    high: float


@dataclass(eq=False)
class Box:
    """One node, or several folded together, which a `summary` then describes.

    `outputs` are the members that links leave from: the box shows their value and gradient.
    A weight is a small box above the `host` that uses it, once for each use. `kind` is a key of
    `theme.LOOKS`, and `group` the title of the outline that the box stands in.
    """

    members: list[Value]
    name: str = ""
    summary: str = ""
    units: Units | None = None
    id: str = ""
    outputs: list[Value] = field(default_factory=list)
    kind: str = "operation"
    host: "Box | None" = None
    group: str | None = None


@dataclass(eq=False)
class Link:
    """The edges from the `sources` in one box into another; or only the one at `position`."""

    recording: Recording
    source: Box
    target: Box
    sources: list[Value]
    position: int | None = None
    id: str = ""

    @cached_property
    def edges(self) -> list[tuple[Value, int]]:
        """Each as a node and a position among its inputs."""
        if self.position is not None:
            return [(self.target.members[0], self.position)]
        sources, edges = set(self.sources), self.recording.edges
        return [(node, i) for node in self.target.members for i, x in edges(node) if x in sources]

    @cached_property
    def receivers(self) -> list[Value]:
        """The nodes whose derivatives these edges add to."""
        if self.recording.forward:
            return list(dict.fromkeys(node for node, _ in self.edges))
        return self.sources


@dataclass(eq=False)
class Picture:
    """Boxes, oldest first, and the links into each in turn.

    The `recording` is at the picture's own level, so a link between single nodes is one step.
    """

    recording: Recording
    boxes: list[Box]
    links: list[Link]
    level: str = "op"
    notes: list[str] = field(default_factory=list)  # what was folded or left out
    listed: list[Value] = field(default_factory=list)  # folded weights, with gradients beneath
    _passed_back: dict[Box, dict[object, float]] = field(default_factory=dict)

    @cached_property
    def box_of(self) -> dict[Value, Box]:
        """The first box that holds each node. One that was left out has none."""
        return {node: box for box in reversed(self.boxes) for node in box.members}

    @cached_property
    def columns(self) -> dict[Box, int]:
        """How far each box is from the result. A CycleError if folding has made a loop."""
        return columns_of(self.boxes, [(link.source, link.target) for link in self.links])

    @cached_property
    def shared(self) -> dict[Value, list[Link]]:
        """The weights whose gradient is a sum, with the link from each of their uses."""
        uses: dict[Value, list[Link]] = {}
        for link in self.links:
            if link.source.host:
                uses.setdefault(link.sources[0], []).append(link)
        return {weight: links for weight, links in uses.items() if len(links) > 1}

    @cached_property
    def steps(self) -> dict[Link, list[Step]]:
        """The steps that each link stands for, in order. A step inside a box belongs to none."""
        link_of = {edge: link for link in self.links for edge in link.edges}
        steps: dict[Link, list[Step]] = {link: [] for link in self.links}
        for step in self.recording.steps:
            if link := link_of.get((step.node, step.position)):
                steps[link].append(step)
        return steps

    def passed_back(self, link: Link) -> list[float]:
        """What the link adds to the gradient of each of its sources, in a whole backward pass."""
        recording, (grads, slopes), box = self.recording, self.recording.flow, link.target
        if link.position is not None:
            upstream = grads.get(box.members[0])
            return [upstream * slopes[box.members[0]][link.position] if upstream else 0.0]
        if box not in self._passed_back:
            passed = self._passed_back[box] = defaultdict(float)
            for node in box.members:
                if node.op and (upstream := grads.get(node)):
                    inputs = node.operands if recording.level == "op" else recording.inputs(node)
                    for x, local in zip(inputs, slopes[node]):
                        passed[x] += upstream * local
        return [self._passed_back[box][x] for x in link.sources]


def assemble(
    recording: Recording,
    nodes: Sequence[Value],
    folded: Sequence[Box],
    weights: Container[Value],
    titles: Mapping[Value, str],
) -> Picture:
    """The picture of these nodes. Those in no `folded` box get their own, `weights` at each use."""
    box_of = {node: box for box in folded for node in box.members}
    for node in nodes:
        if node not in box_of and node not in weights:
            box_of[node] = Box([node])
    boxes: list[Box] = []
    links: list[Link] = []
    for target in dict.fromkeys(filter(None, map(box_of.get, nodes))):
        merged: dict[Box, dict[Value, None]] = defaultdict(dict)  # what comes from folded boxes
        for position, x in _inputs(recording, target):
            source = box_of.get(x)
            if source is None and x in weights:
                boxes.append(source := Box([x], host=target))
            if source is None or source is target:
                continue
            if source.summary:
                merged[source][x] = None
            else:
                links.append(Link(recording, source, target, [x], position))
        links += [Link(recording, source, target, list(xs)) for source, xs in merged.items()]
        boxes.append(target)

    leaving = {recording.root}
    for count, link in enumerate(links):
        link.id = f"e{count}"
        leaving.update(link.sources)
    for count, box in enumerate(boxes):
        box.id, box.group = f"n{count}", titles.get((box.host or box).members[0])
        box.outputs = [node for node in box.members if node in leaving]
        box.name = box.name or recording.name(box.members[0])
        if box.outputs[-1] is recording.root:
            box.kind = "result"
        elif box.outputs[-1].op is None:
            box.kind = box.outputs[-1].role or "leaf"
    return Picture(recording, boxes, links)


def _inputs(recording: Recording, box: Box) -> Sequence[tuple[int | None, Value]]:
    """x * x keeps its two edges. A folded box has each input once, with no position."""
    if not box.summary:
        return recording.edges(box.members[0])
    inputs = (
        node.inputs if recording.level == "op" else recording.inputs(node) for node in box.members
    )
    return [(None, x) for x in dict.fromkeys(chain.from_iterable(inputs))]


def columns_of(nodes: Iterable[Key], edges: Iterable[tuple[Key, Key]]) -> dict[Key, int]:
    """How far each node is from the end, so that a leaf stands next to the sum that uses it."""
    consumers: dict[Key, list[Key]] = {node: [] for node in nodes}
    for source, target in edges:
        consumers[source].append(target)
    column: dict[Key, int] = {}
    for node in TopologicalSorter(consumers).static_order():
        column[node] = max((column[consumer] + 1 for consumer in consumers[node]), default=0)
    return column


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
