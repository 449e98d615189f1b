"""The pictures that can be made of one graph, from every operation to whole layers."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from graphlib import CycleError
from typing import Any

from autograd import ops
from autograd.errors import DomainError
from autograd.passes.flow import between
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.groups import Groups
from viz.folding.layers import by_layer
from viz.folding.neurons import Network
from viz.folding.picture import Picture, assemble

MOST_LINKS, MOST_COLUMNS, MOST_PASSES = 2500, 500, 10_000  # in any picture
MOST_OPERATIONS, MOST_OPERANDS = 75_000, 5_000_000  # in a graph that is to be folded
_MOST_LISTED = 80  # folded weights whose gradients are written beneath a picture
_IN_A_FORMULA, _IN_A_PIECE = 12, 6  # operations


class Folder:
    """The pictures of one graph. Each is None if it would need more than `most_links`."""

    def __init__(self, recording: Recording, focus: Value | str | None, groups: Groups) -> None:
        self.given, self.groups, self.most_links = recording, groups, MOST_LINKS
        self.start = None if focus is None else recording.locate(focus)
        nodes = recording.operations
        self.wanted = set(nodes if self.start is None else between([self.start], nodes))
        self.kept = [*groups.listed, *([] if self.start is None else [self.start])]
        self.inner = [node for node in nodes if node.op]
        operands = (node.op.arity or len(node.numbers) for node in self.inner if node.op)
        self.can_fold = len(self.inner) <= MOST_OPERATIONS and sum(operands) <= MOST_OPERANDS
        try:
            self.has_gradient = self.can_fold and bool(recording.flow)  # shared by all levels
        except DomainError:
            self.has_gradient = False
        if self.can_fold:
            recording.names  # noqa: B018 - found once, for all levels

    @cached_property
    def network(self) -> Network:
        return Network(self.given.operations)

    def is_network(self) -> bool:
        """A long formula is no network, even if a 3·x + 2 in it has the shape of a neuron."""
        neurons = self.network.neurons
        return len(neurons) > 1 and 5 * sum(len(x.members) for x in neurons) >= len(self.inner)

    def operations(self, compact: bool = False) -> Picture | None:
        if not self.groups.closed and len(self.wanted) > self.most_links + 1:
            return None
        return self.picture("op", self.given.at("op"), compact=compact)

    def each_operation(self) -> Picture | None:
        """Every operation, but with each softmax as one formula for each of its outputs."""
        normalisers = {node.operands[1] for node in self.inner if node.op is ops.share}
        if not normalisers:
            return self.operations(compact=any(node.op is ops.dot for node in self.inner))
        return self.with_boxes("op", (node for node in self.inner if node not in normalisers))

    def named(self) -> Picture | None:
        if self.given.level == "named" and not self.kept:  # the caller may have chosen its boxes
            return self.picture("named", self.given)
        return self.with_boxes("named", self.with_names())

    def named_if_telling(self) -> Picture | None:
        """Where the names are enough to cut the graph into formulas that can be read."""
        boxes = len({*self.with_names(), self.given.root})
        return self.named() if boxes > 1 and len(self.inner) <= _IN_A_FORMULA * boxes else None

    def pieces(self) -> Picture | None:
        return self.with_boxes("named", self.cut(set(self.with_names()), set()))

    def neurons(self, with_weights: bool = True) -> Picture | None:
        neurons = self.network.neurons
        inside = {member for neuron in neurons for member in neuron.members}
        boxes = {*self.with_names()} - inside | {neuron.output for neuron in neurons}
        hidden: set[Value] = set()
        if not with_weights:
            uses = Counter(weight for neuron in neurons for weight in neuron.weights)
            hidden = {x for x, count in uses.items() if count == self.network.uses[x]}
        picture = self.with_boxes("neuron", self.cut(boxes, inside), hidden - {self.start})
        if picture and hidden:
            picture.notes.append("Each neuron's weights are folded into its box.")
            picture.listed = self.few_of(hidden)
        return picture

    def layers(self, kept: int | None = None) -> Picture | None:
        if not self.network.neurons:
            return self.operations()
        picture = self.picture("layer", self.given.at("op"), layers_kept=kept)
        if picture:
            picture.notes.append("Each layer is folded into one box.")
            weights = self.network.weights | {x for x in self.wanted if x.role == "parameter"}
            folded = (node for box in picture.boxes if box.summary for node in box.members)
            picture.listed = self.few_of(weights.intersection(folded))
        return picture

    def few_of(self, weights: set[Value]) -> list[Value]:
        """These folded weights, oldest first, if there is room to list their gradients."""
        weights = weights & self.wanted - {self.start}
        return sorted(weights, key=lambda x: x.serial) if len(weights) <= _MOST_LISTED else []

    def with_names(self) -> Iterator[Value]:
        return (node for node in self.inner if not self.given.is_anonymous(node))

    def cut(self, boxes: set[Value], inside: set[Value]) -> Iterator[Value]:
        """These boxes, and more where a node is shared or a formula would grow long."""
        size: dict[Value, int] = {}
        for node, operands in self.network.operands.items():
            grown = 1 + sum(size.get(x, 0) for x in operands)
            free = node not in inside and node.op is not ops.logsumexp
            if node in boxes or (free and (grown >= _IN_A_PIECE or self.consumers[node] > 1)):
                yield node
            else:
                size[node] = grown

    @cached_property
    def consumers(self) -> Counter[Value]:
        return Counter(x for operands in self.network.operands.values() for x in set(operands))

    def with_boxes(
        self, level: str, boxes: Iterable[Value], hidden: set[Any] | None = None
    ) -> Picture | None:
        shown = self.wanted - (hidden or set())
        few = self.most_links + 1 if not self.groups.closed else 10 * MOST_LINKS
        if sum(node.op is None for node in shown) > few:  # before any work on the boxes
            return None
        if len(shown.intersection(chosen := list(boxes))) > few:
            return None
        return self.picture(level, self.given.at("named", keep=self.kept, boxes=chosen), shown)

    def picture(
        self,
        level: str,
        recording: Recording,
        shown: set[Value] | None = None,
        layers_kept: int | None = None,
        compact: bool = True,
    ) -> Picture | None:
        nodes = [node for node in recording.nodes if node in (shown or self.wanted)]
        titles = self.groups.titles(recording)
        folded = self.groups.boxes(nodes, titles)
        free = set(nodes).difference([self.start], *[box.members for box in folded])
        weights: set[Value] = set()
        if level == "layer":
            folded += by_layer(self.network, free, titles, layers_kept)
        else:
            weights = self.weights(level, recording, nodes, compact) & free - {recording.seed}
        outlined = {
            node: title for node, title in titles.items() if title not in self.groups.closed
        }
        picture = assemble(recording, nodes, folded, weights, outlined)
        picture.level = level
        if self.start is not None:
            ends = f"{recording.name(self.start)} to {recording.name(recording.root)}"
            picture.notes.append(f"Only the paths from {ends} are shown.")
        return picture if self.is_drawable(picture) else None

    def weights(
        self, level: str, recording: Recording, nodes: Sequence[Value], compact: bool
    ) -> set[Value]:
        """The leaves to show above each box that uses them, and not as boxes with long wires."""
        users: dict[Value, set[Value]] = {node: set() for node in nodes if node.op is None}
        midway = set()
        for node in nodes:
            inputs = recording.inputs(node)
            for x in users.keys() & inputs:
                users[x].add(node)
            if any(x.op for x in inputs):
                midway.add(node)
        weights = {x for x in users if x.role == "parameter"}
        if level == "op":  # a small expression has a box for everything
            return weights if compact or any(len(users[x]) > 1 for x in weights) else set()
        weights |= self.network.weights
        # x2 joins a chain part of the way along it, and x1 had better look like x2.
        stems = {x: recording.name(x).rstrip("0123456789{}") for x in users if len(users[x]) == 1}
        joining = {stem for x, stem in stems.items() if users[x] <= midway}
        weights.update(
            x
            for x, stem in stems.items()
            if users[x] <= midway or (stem in joining and not recording.is_anonymous(x))
        )
        return weights.difference(self.groups.listed)

    def is_drawable(self, picture: Picture) -> bool:
        if len(picture.links) > self.most_links:
            return False
        try:
            column = picture.columns
        except CycleError as error:
            names = [box.name for box in error.args[1][1:]]
            raise ValueError(
                f"a path leaves a folded box and comes back to it ({', '.join(names[:6])}), "
                "so it cannot be one box; put the nodes on that path in the group too"
            ) from None
        passes = sum(column[link.source] - column[link.target] - 1 for link in picture.links)
        return max(column.values()) < MOST_COLUMNS and passes <= MOST_PASSES
