"""The named level: operations that are not boxes fold into the boxes that they feed."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from autograd.value import Value

_REPEATS = 50_000  # edges that folding may go over again, beyond ten times the graph's own


class Fold(NamedTuple):
    operations: list[Value]  # oldest first, so the box itself is last
    inputs: list[Value]  # the boxes that they use, from left to right


def fold(nodes: Sequence[Value], boxes: set[Value]) -> dict[Value, Fold]:
    """What is in each box but the leaves. An operation that feeds several is folded into each,
    unless that would multiply the work: then all such operations become boxes themselves."""
    allowed = _REPEATS + 10 * sum(len(node.inputs) for node in nodes)
    folds = {}
    for node in nodes:
        if node.op is not None and node in boxes:
            folds[node] = _gather(node, boxes)
            allowed -= sum(len(inside.inputs) for inside in folds[node].operations)
            if allowed < 0:
                return fold(nodes, _with_shared(nodes, boxes))
    return folds


def _gather(box: Value, boxes: Container[Value]) -> Fold:
    operations, inputs, seen, waiting = [box], [], set(), list(reversed(box.inputs))
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            if node in boxes:
                inputs.append(node)
            else:
                operations.append(node)
                waiting += reversed(node.inputs)
    return Fold(sorted(operations, key=lambda node: node.serial), inputs)


def _with_shared(nodes: Sequence[Value], boxes: set[Value]) -> set[Value]:
    """The boxes, and each operation that feeds more than one."""
    owners = {box: box for box in boxes}
    for node in reversed(nodes):
        for x in node.inputs:
            if owners.setdefault(x, owners[node]) is not owners[node]:
                owners[x] = x
    return set(owners.values())


def slopes_across(fold: Fold, slopes: Mapping[Value, Sequence[float]]) -> dict[Value, float]:
    """The box's derivative with respect to each input that no flat region cuts off from it."""
    reached = {fold.operations[-1]: 1.0}
    for node in reversed(fold.operations):
        if node.op is not None and node in reached:
            upstream = reached.pop(node)
            for position, x in node.edges:
                if (local := slopes[node][position]) or not node.op.flat:
                    reached[x] = reached.get(x, 0.0) + upstream * local
    return reached
