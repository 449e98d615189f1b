"""The gradient that a box or a link shows, when the pass is over or part of the way through."""

from collections.abc import Collection, Sequence
from math import hypot
from typing import Literal, NamedTuple

from autograd.text import factor, number
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.picture import Link, Picture


class Reading(NamedTuple):
    """`amount` is one gradient, or the norm of several."""

    state: Literal["unreached", "partial", "final"]
    amount: float
    is_norm: bool


def node_reading(recording: Recording, nodes: Sequence[Value], taken: int | None) -> Reading:
    """The gradient of these nodes after `taken` steps; None means after all of them."""
    if taken is None or nodes[-1] is recording.root:
        return _reading([recording.grad(node) for node in nodes], True, len(nodes))
    totals, complete = [], True
    for node in nodes:
        arrivals = recording.arrivals[node]
        arrived = recording.arrived(node, taken)
        totals += [arrivals[arrived - 1].total] if arrived else []
        complete &= arrived == len(arrivals)
    return _reading(totals, complete, len(nodes))


def link_reading(picture: Picture, link: Link, taken: int | None) -> Reading:
    """What the link has carried to each of its source's nodes."""
    edges = link.edges
    if taken is not None:
        edges = [(step.node, step.position) for step in picture.steps[link] if step.index < taken]
    grads, slopes = picture.recording.flow
    carried: dict[Value, float] = {}
    for node, position in edges:
        amount = grads[node] * slopes[node][position] if node in grads else 0.0
        source = node.operands[position]
        carried[source] = carried.get(source, 0.0) + amount
    sources = len(carried) if taken is None else _count_sources(link)
    return _reading(carried.values(), len(edges) == len(link.edges), sources)


def working(recording: Recording, link: Link) -> str:
    """Where the link's number comes from: upstream × local, or else a sum or a norm."""
    if (sources := _count_sources(link)) > 1:
        return f"norm of {sources:,} gradients"
    if len(link.edges) > 1:
        return f"sum of {len(link.edges):,} edges"
    ((node, position),) = link.edges
    upstream, local = recording.grad(node), recording.flow.slopes[node][position]
    return f"{number(upstream, recording.digits)} × {factor(local, recording.digits)}"


def _count_sources(link: Link) -> int:
    return len({node.operands[position] for node, position in link.edges})


def _reading(amounts: Collection[float], complete: bool, count: int) -> Reading:
    amount = hypot(*amounts) if count > 1 else sum(amounts)
    return Reading(
        "final" if complete else "partial" if amounts else "unreached", amount, count > 1
    )
