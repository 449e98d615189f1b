"""Choosing how much of a graph to show, so that its picture fits a slide."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from math import inf
from typing import Any, TypeAlias

from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.folder import MOST_COLUMNS, MOST_LINKS, MOST_OPERANDS, MOST_OPERATIONS, Folder
from viz.folding.groups import Groups
from viz.folding.picture import Picture, counted
from viz.graphs.sizes import PAGE_WIDTH, Sizes

Fold: TypeAlias = Callable[[], Picture | None]

LEVELS = ("op", "named", "neuron", "layer")
_ON_A_SLIDE, _IN_A_COLUMN = 120, 32  # links; no more can fit, so no more are worth laying out
_MOST_WEIGHTS = 200  # that level="neuron" gives a box each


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
    folder = Folder(recording, focus, Groups(recording, groups, closed))
    if level == "op" or (level is None and not folder.can_fold):
        picture = folder.operations()
    elif not folder.can_fold:
        picture = None
    elif level == "neuron":
        few = len(folder.network.weights & folder.wanted) <= _MOST_WEIGHTS
        picture = (folder.neurons() if few else None) or folder.neurons(with_weights=False)
    elif level is not None:
        picture = folder.named() if level == "named" else folder.layers()
    else:
        picture = _finest(folder)
    if picture is None:
        raise ValueError(_too_big(len(folder.wanted), level, folder.can_fold))
    return picture


def _finest(folder: Folder) -> Picture | None:
    plain, named = cache(folder.each_operation), cache(folder.named_if_telling)
    neurons: list[Fold] = []
    coarser: list[Fold] = []
    if folder.is_network():
        neurons.append(cache(folder.neurons))
        coarser.append(partial(folder.neurons, with_weights=False))
        coarser += [partial(folder.layers, kept) for kept in (None, 3, 1)]
    # One row at a coarser level reads better than several at a finer one.
    in_one_row: list[Fold] = [plain, named, *neurons]
    in_rows: list[Fold] = [named, *neurons, plain, folder.pieces, *coarser]
    choices = [(x, [inf]) for x in in_one_row] + [(x, [inf, PAGE_WIDTH]) for x in in_rows]

    folder.most_links, scales = _ON_A_SLIDE, {}
    sizes = cache(lambda picture: Sizes(picture, folder.has_gradient, outlines=False))
    for fold, page_widths in choices:
        if (picture := fold()) is None:
            continue
        abreast = Counter(picture.columns[link.target] for link in picture.links)
        if max(abreast.values(), default=0) <= _IN_A_COLUMN:
            scales[picture] = sizes(picture).best_style(page_widths)[1]
            if scales[picture] >= 1:
                return picture
    if scales:
        return max(scales, key=scales.__getitem__)
    folder.most_links = MOST_LINKS
    larger = [*coarser[::-1], folder.named_if_telling, folder.each_operation, folder.layers]
    return next(filter(None, (fold() for fold in larger)), None)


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
