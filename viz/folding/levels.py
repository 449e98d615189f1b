"""Choosing how much of a graph to show, so that its picture can be read."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from autograd.passes.flow import between
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.groups import Group, by_layer, by_neuron, counted
from viz.folding.neurons import Neuron, find_neurons
from viz.folding.picture import Picture, assemble
from viz.graphs.layout import columns_of

LEVELS = ("op", "neuron", "layer")


class Size(NamedTuple):
    links: int
    columns: int
    stacked: int  # the most links side by side
    passes: int  # how often a link runs past a column on its way

    def within(self, limit: "Size") -> bool:
        return all(mine <= most for mine, most in zip(self, limit))


READABLE = Size(links=60, columns=20, stacked=20, passes=100)
DRAWABLE = Size(links=2500, columns=500, stacked=2500, passes=10_000)
MOST_OPERATIONS, MOST_OPERANDS = 75_000, 600_000  # in a graph that is to be folded

_NOTES = {
    "neuron": "Each neuron's weights, sum and activation are folded into one box.",
    "layer": "Each layer is folded into one box. A norm is √(Σ g²) over the gradients of a box.",
}


def picture_of(
    recording: Recording, level: str | None = None, focus: Value | str | None = None
) -> Picture:
    """The picture at this level, or else at the finest that reads, or else the smallest."""
    if level is not None and level not in LEVELS:
        raise ValueError(f"level is 'op', 'neuron' or 'layer', not {level!r}")
    start = None if focus is None else recording.find(focus)
    nodes = recording.nodes if start is None else between([start], recording.nodes)
    foldable = set(nodes) - {start}  # the node in focus keeps a box of its own
    neurons = cache(lambda: find_neurons(recording.nodes))
    can_fold = _can_fold(recording.nodes)
    folds: list[tuple[str, Callable[[], list[Group]]]] = [
        ("op", list),
        ("neuron", lambda: by_neuron(recording, neurons(), foldable)),
        ("layer", lambda: by_layer(recording, neurons(), foldable)),
        ("layer", lambda: by_layer(recording, neurons(), foldable, fold_middle=True)),
    ]
    drawable = []
    for name, fold in folds if level is None else [folds[LEVELS.index(level)]]:
        if name != "op" and not can_fold:
            break
        groups = fold()
        picture = assemble(recording, nodes, groups, DRAWABLE.links)
        if picture is None or not (size := _size(picture)).within(DRAWABLE):
            continue
        picture.level = name
        if start is not None:
            ends = f"{recording.name(start)} to {recording.name(recording.root)}"
            picture.notes.append(f"Only the paths from {ends} are shown.")
        if name in _NOTES:
            picture.notes.append(_NOTES[name] if groups else "There are no neurons to fold.")
        if size.within(READABLE) or not (can_fold and _is_network(recording.nodes, neurons())):
            return picture
        drawable.append(picture)
    if not drawable:
        raise ValueError(_too_big(len(nodes), level, can_fold))
    return min(drawable, key=lambda picture: len(picture.links))


def _can_fold(nodes: Sequence[Value]) -> bool:
    operands = [len(node.operands) for node in nodes if node.op]
    return len(operands) <= MOST_OPERATIONS and sum(operands) <= MOST_OPERANDS


def _is_network(nodes: Sequence[Value], neurons: Sequence[Neuron]) -> bool:
    """A long formula is better unfolded, even if a 3·x + 2 in it has the shape of a neuron."""
    inner = sum(node.op is not None for node in nodes)
    return 4 * sum(len(neuron.members) for neuron in neurons) >= inner


def _size(picture: Picture) -> Size:
    column = columns_of(picture.boxes, [(link.source, link.target) for link in picture.links])
    spans = [range(column[link.target], column[link.source]) for link in picture.links]
    stacked = Counter(gap for span in spans for gap in span)
    passes = sum(len(span) - 1 for span in spans)
    return Size(len(spans), max(column.values()) + 1, max(stacked.values(), default=0), passes)


def _too_big(nodes: int, level: str | None, can_fold: bool) -> str:
    if not can_fold:
        why = (
            f": level='neuron' and level='layer' fold at most {MOST_OPERATIONS:,} operations "
            f"with {MOST_OPERANDS:,} operands"
        )
    else:
        why = (
            f" at {f'level={level!r}' if level else 'any level'}: a picture holds "
            f"{DRAWABLE.links:,} edges in {DRAWABLE.columns} columns, and fewer if they are long"
        )
    coarser = LEVELS[LEVELS.index(level) + 1 :] if level and can_fold else ()
    options = [f"level={name!r}" for name in coarser]
    options += ["focus=w for the paths from one Value", "fewer rows of data", "or an earlier Value"]
    return (
        f"this graph of {counted(nodes, 'node')} is too big to draw{why}. "
        f"Try {', '.join(options)}; explain(L, w) needs no picture"
    )
