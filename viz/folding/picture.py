"""What a picture shows, as plain data: boxes that stand for nodes, and links for edges."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step
from viz.folding.groups import Group


@dataclass(eq=False)
class Box:
    """One node, or several folded together.

    `outputs` are the members that links leave from: the box shows their value and gradient.
    A neuron also shows its `weighted_sum`. `kind` is a key of `theme.LOOKS`.
    """

    id: str
    members: list[Value]
    outputs: list[Value] = field(default_factory=list)
    name: str = ""
    formula: str = ""
    kind: str = "operation"
    weighted_sum: Value | None = None


@dataclass(eq=False)
class Link:
    """The edges from one box into another. An edge is a node and the position of an operand."""

    id: str
    source: Box
    target: Box
    edges: list[tuple[Value, int]] = field(default_factory=list)


@dataclass(eq=False)
class Picture:
    """Boxes, oldest first, and links, each box's in the order of its operands."""

    recording: Recording
    boxes: list[Box]
    links: list[Link]
    level: str = "op"
    notes: list[str] = field(default_factory=list)  # what was folded or left out

    @cached_property
    def box_of(self) -> dict[Value, Box]:
        """The box that holds each node. One that was left out, or is a folded weight, has none."""
        return {node: box for box in self.boxes for node in box.members}

    @cached_property
    def steps(self) -> dict[Link, list[Step]]:
        """The steps that each link stands for, in order. A step inside a box belongs to none."""
        link_of = {edge: link for link in self.links for edge in link.edges}
        steps: dict[Link, list[Step]] = {link: [] for link in self.links}
        for step in self.recording.steps:
            if link := link_of.get((step.node, step.position)):
                steps[link].append(step)
        return steps


def assemble(
    recording: Recording, nodes: Sequence[Value], groups: Sequence[Group], most_links: int
) -> Picture | None:
    """The picture of these nodes, folded into these groups; None if it needs too many links."""
    group_of = {node: group for group in groups for node in group.members}
    hidden = set[Value]().union(*[group.weights for group in groups])
    boxes: dict[Group | Value, Box] = {}
    box_of: dict[Value, Box] = {}
    links: dict[object, Link] = {}
    for node in nodes:
        if node in hidden:
            continue
        holder = group_of.get(node, node)
        if holder not in boxes:
            boxes[holder] = Box(f"n{len(boxes)}", [])
        target = box_of[node] = boxes[holder]
        target.members.append(node)
        folded = holder is not node
        for position, source in enumerate(map(box_of.get, node.operands)):
            if source is None or source is target:
                continue
            # x * x keeps its two edges, unless an end of them is folded.
            apart = not folded and node.operands[position] not in group_of
            key = (node, position) if apart else (source, target)
            if (link := links.get(key)) is None:
                if len(links) == most_links:
                    return None
                link = links[key] = Link(f"e{len(links)}", source, target)
            link.edges.append((node, position))

    leaving = {node.operands[i] for link in links.values() for node, i in link.edges}
    for holder, box in boxes.items():
        box.outputs = [node for node in box.members if node in leaving or node is recording.root]
        _describe(box, holder if isinstance(holder, Group) else Group(), recording)
    return Picture(recording, list(boxes.values()), list(links.values()))


def _describe(box: Box, group: Group, recording: Recording) -> None:
    output = box.outputs[-1]
    if len(box.outputs) > 1:
        box.name, box.formula = group.name, group.summary
    else:
        box.name = recording.name(output)
        summary = f"{group.name}: {group.summary}" if group.name else group.summary
        box.formula = summary or recording.formula(output)
    box.weighted_sum = group.weighted_sum
    if output is recording.root:
        box.kind = "result"
    elif output.op is None:
        box.kind = output.role or "leaf"
