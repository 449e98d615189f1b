"""Choosing how much of a graph to show, so that its picture fits a slide."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from graphlib import CycleError
from math import inf
from typing import Any, TypeAlias

from autograd import ops
from autograd.errors import DomainError
from autograd.passes.flow import between
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.groups import Groups
from viz.folding.layers import by_layer
from viz.folding.neurons import Network
from viz.folding.picture import Picture, assemble, counted
from viz.graphs.layout import columns_of
from viz.graphs.sizes import PAGE_WIDTH, Sizes

Fold: TypeAlias = Callable[[], Picture | None]

LEVELS = ("op", "named", "neuron", "layer")
MOST_LINKS, MOST_COLUMNS, MOST_PASSES = 2500, 500, 10_000  # in any picture
MOST_OPERATIONS, MOST_OPERANDS = 75_000, 600_000  # in a graph that is to be folded
_ON_A_SLIDE, _IN_A_COLUMN = 120, 32  # links; no more can fit, so no more are worth laying out
_MOST_WEIGHTS, _MOST_LISTED = 200, 80  # above the boxes of level="neuron", and beneath a picture
_IN_A_FORMULA, _IN_A_PIECE = 12, 6  # operations


def picture_of(
    recording: Recording,
    level: str | None = None,
    focus: Value | str | None = None,
    groups: Any = None,
    closed: Any = (),
) -> Picture:
    """The picture at this level, or else the finest that fits a slide, or else the nearest."""
    if level is not None and level not in LEVELS:
        raise ValueError(f"level is 'op', 'named', 'neuron' or 'layer', not {level!r}")
    folder = _Folder(recording, focus, Groups(recording, groups, closed))
    picture = folder.at(level) if level else folder.finest()
    if picture is None:
        raise ValueError(_too_big(len(folder.wanted), level, folder.can_fold))
    return picture


class _Folder:
    """The pictures of one graph. Each is None if it would need more than `most_links`."""

    def __init__(self, recording: Recording, focus: Value | str | None, groups: Groups) -> None:
        self.given, self.groups, self.most_links = recording, groups, MOST_LINKS
        self.start = None if focus is None else recording.locate(focus)
        nodes = recording.operations
        self.wanted = set(nodes if self.start is None else between([self.start], nodes))
        self.kept = [*groups.listed, *([] if self.start is None else [self.start])]
        self.inner = [node for node in nodes if node.op]
        self.can_fold = len(self.inner) <= MOST_OPERATIONS and self._few_operands()
        try:
            self.has_gradient = self.can_fold and bool(recording.flow)  # shared by all levels
        except DomainError:
            self.has_gradient = False
        if self.can_fold:
            recording.names  # noqa: B018 - found once, for all levels

    def _few_operands(self) -> bool:
        return (
            sum(node.op.arity or len(node.left) for node in self.inner if node.op) <= MOST_OPERANDS
        )

    @cached_property
    def network(self) -> Network:
        return Network(self.given.operations)

    def at(self, level: str) -> Picture | None:
        if level == "op":
            return self.operations()
        if not self.can_fold:
            return None
        if level == "neuron":
            weights = {weight for neuron in self.network.neurons for weight in neuron.weights}
            shown = self.neurons() if len(weights & self.wanted) <= _MOST_WEIGHTS else None
            return shown or self.neurons(with_weights=False)
        return self.named() if level == "named" else self.layers()

    def finest(self) -> Picture | None:
        if not self.can_fold:
            return self.operations()
        plain, named = cache(self.each_operation), cache(self.named_if_telling)
        neurons: Fold = cache(self.neurons) if self.is_network() else lambda: None
        coarser: list[Fold] = [partial(self.neurons, with_weights=False), self.layers]
        coarser = [*coarser, partial(self.layers, fold_middle=True)] * self.is_network()
        # One row at a coarser level reads better than several at a finer one.
        in_one_row: list[Fold] = [plain, named, neurons]
        in_rows: list[Fold] = [named, neurons, plain, self.pieces, *coarser]
        choices = [(x, [inf]) for x in in_one_row] + [(x, [inf, PAGE_WIDTH]) for x in in_rows]

        self.most_links, scales = _ON_A_SLIDE, {}
        sizes = cache(lambda picture: Sizes(picture, self.has_gradient, outlines=False))
        for fold, page_widths in choices:
            if (picture := fold()) and _most_abreast(picture) <= _IN_A_COLUMN:
                scales[picture] = sizes(picture).best_style(page_widths)[1]
                if scales[picture] >= 1:
                    return picture
        if scales:
            return max(scales, key=scales.__getitem__)
        self.most_links = MOST_LINKS
        larger = [*coarser[::-1], self.named_if_telling, self.each_operation]
        return next(filter(None, (fold() for fold in larger)), None)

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

    def layers(self, fold_middle: bool = False) -> Picture | None:
        if not self.network.neurons:
            return self.operations()
        picture = self.picture("layer", self.given.at("op"), fold_middle=fold_middle)
        if picture:
            picture.notes.append("Each layer is folded into one box.")
            weights = {weight for neuron in self.network.neurons for weight in neuron.weights}
            weights.update(node for node in self.wanted if node.role == "parameter")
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
        fold_middle: bool = False,
        compact: bool = True,
    ) -> Picture | None:
        nodes = [node for node in recording.nodes if node in (shown or self.wanted)]
        titles = self.groups.titles(recording)
        folded = self.groups.boxes(nodes, titles)
        free = set(nodes).difference([self.start], *[box.members for box in folded])
        weights: set[Value] = set()
        if level == "layer":
            folded += by_layer(self.network, free, titles, fold_middle)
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
        weights.update(weight for neuron in self.network.neurons for weight in neuron.weights)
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
            column = columns_of(picture.boxes, [(x.source, x.target) for x in picture.links])
        except CycleError as error:
            names = [box.name for box in error.args[1][1:]]
            raise ValueError(
                f"a path leaves a folded box and comes back to it ({', '.join(names[:6])}), "
                "so it cannot be one box; put the nodes on that path in the group too"
            ) from None
        passes = sum(column[link.source] - column[link.target] - 1 for link in picture.links)
        return max(column.values()) < MOST_COLUMNS and passes <= MOST_PASSES


def _most_abreast(picture: Picture) -> int:
    """The most links that enter one column, if each box stands as late as it can."""
    column = columns_of(picture.boxes, [(x.source, x.target) for x in picture.links])
    return max(Counter(column[link.target] for link in picture.links).values(), default=0)


def _too_big(nodes: int, level: str | None, can_fold: bool) -> str:
    if not can_fold:
        why = f": at most {MOST_OPERATIONS:,} operations with {MOST_OPERANDS:,} operands are folded"
    else:
        why = (
            f" at {f'level={level!r}' if level else 'any level'}: a picture holds "
            f"{MOST_LINKS:,} edges in {MOST_COLUMNS} columns, and fewer if they are long"
        )
    coarser = LEVELS[LEVELS.index(level) + 1 :] if level and can_fold else ()
    options = [f"level={name!r}" for name in coarser]
    options += ["focus=w for the paths from one Value", "fewer rows of data", "or an earlier Value"]
    return (
        f"this graph of {counted(nodes, 'node')} is too big to draw{why}. "
        f"Try {', '.join(options)}; explain(L, w) needs no picture"
    )
