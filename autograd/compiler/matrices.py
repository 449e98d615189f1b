"""Finding the matrix products among sums of products.

Each sum pairs a left vector with a right one. Sums that are linked by the vectors they share are
entries of one matrix product, whose rows are their left vectors and whose columns their right.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from autograd.compiler.group import Vector

_WASTE = 4  # a matrix product may compute this many times the entries that are used


@dataclass
class Stack:
    """`count` products of one shape. A vector shorter than `length` is padded with zeros."""

    length: int
    count: int = 0
    rows: list[Vector] = field(default_factory=list)
    columns: list[Vector] = field(default_factory=list)
    members: list[int] = field(default_factory=list)  # which of the pairs it computes
    places: list[int] = field(default_factory=list)  # and where in its result


def stacks(
    pairs: Sequence[tuple[Vector, Vector]], rank: Callable[[Vector], int]
) -> tuple[list[Stack], list[int]]:
    """The matrix products, with their vectors in order of `rank`; and the pairs left over."""
    lefts, rights = _with_prefixes_extended(*zip(*pairs))
    found: dict[tuple[int, int, int], Stack] = {}
    loose: list[int] = []
    linked = _linked(lefts, rights)
    for members in linked:
        rows = sorted({lefts[i]: None for i in members}, key=rank)
        columns = sorted({rights[i]: None for i in members}, key=rank)
        m, k, n = len(rows), max([len(row.nodes) for row in rows + columns]), len(columns)
        is_neuron = len(linked) == 1 and not rows[0].batched
        if k == 1 or m * n > _WASTE * len(members) or (m * n == 1 and not is_neuron):
            loose += members
            continue
        stack = found.setdefault((m, k, n), Stack(k))
        down = {row: (stack.count * m + i) * n for i, row in enumerate(rows)}
        across = {column: j for j, column in enumerate(columns)}
        stack.places += [down[lefts[i]] + across[rights[i]] for i in members]
        stack.members += members
        stack.rows += rows
        stack.columns += columns
        stack.count += 1
    return list(found.values()), loose


def _with_prefixes_extended(*sides: Sequence[Vector]) -> list[Sequence[Vector]]:
    """Attention reads ever more of the same columns. Given them whole, its sums share them.

    Only one side is extended, since the other's zeros must cancel what that adds.
    """
    if len({len(vector.nodes) for vector in sides[0]}) == 1:
        return list(sides)
    options = []
    for side in sides:
        distinct = sorted(dict.fromkeys(side), key=lambda vector: len(vector.nodes))
        longest = {vector.nodes[0]: vector for vector in distinct}
        options.append(
            {
                vector: whole
                for vector in distinct
                if (whole := longest[vector.nodes[0]]) is not vector
                and whole.nodes[: len(vector.nodes)] == vector.nodes
            }
        )
    best = max(options, key=len)
    return [
        [best.get(x, x) for x in side] if option is best else side
        for side, option in zip(sides, options)
    ]


def _linked(lefts: Sequence[Vector], rights: Sequence[Vector]) -> list[list[int]]:
    """The numbers of the pairs, in sets that are connected through shared vectors."""
    by_left: dict[Vector, list[int]] = {}
    by_right: dict[Vector, list[Vector]] = {}
    for i, (left, right) in enumerate(zip(lefts, rights)):
        by_left.setdefault(left, []).append(i)
        by_right.setdefault(right, []).append(left)
    sets = []
    for first in list(by_left):
        members = by_left.pop(first, [])
        for i in members:
            for left in by_right.pop(rights[i], ()):
                members += by_left.pop(left, ())
        if members:
            sets.append(sorted(members))
    return sets
