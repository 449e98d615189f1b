"""The one account of a backward pass. It keeps every slope, and can say what went wrong.

Walks, pictures, checks and `grad` all read it. So does `backward`, when its plain loop meets a
slope that is not finite.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from math import isfinite, nan
from threading import RLock
from typing import Any, NamedTuple, TypeAlias, TypeVar

from autograd.errors import DomainError
from autograd.op import UNDEFINED

AnyValue: TypeAlias = Any  # `Value` is defined in terms of this file
V = TypeVar("V")

_storing = RLock()  # graphs in several threads may share their weights


class Flow(NamedTuple):
    grads: dict[AnyValue, float]  # lacks the nodes that a flat region cuts off from the result
    slopes: dict[AnyValue, Sequence[float]]  # an inner node's local derivative for each operand


def local_derivatives(node: AnyValue) -> Sequence[float]:
    """The node's slope for each operand, at the recorded numbers; nan where there is none."""
    op = node.op
    if op.variadic:
        slopes: Sequence[float] = op.slopes(node.a, node.y)
        return slopes
    numbers = node.numbers
    found = [nan] * op.arity
    for position, _ in node.edges:
        try:
            found[position] = float(op.derivatives[position](*numbers))
        except UNDEFINED:
            if op.level and op.level(*numbers[:-1])[position]:
                found[position] = 0.0
    return found


def chain_rule(
    nodes: Sequence[AnyValue],
    slopes_of: Callable[[AnyValue], Sequence[Any]],
    add: Callable[[Any, Any, Any, AnyValue], Any],
) -> dict[AnyValue, Any]:
    """Differentiate the last of `nodes`, which are oldest first, along the edges among them.

    `add(so_far, upstream, local, node)` does the arithmetic, on floats or on Values.
    """
    grads, wanted = {nodes[-1]: 1.0}, set(nodes)
    for node in reversed(nodes):
        if node.op is not None and node in grads:
            upstream, slopes, flat = grads[node], slopes_of(node), node.op.flat
            for position, x in node.edges:
                if x in wanted and not (flat and (slopes[position] == 0) is True):
                    grads[x] = add(grads.get(x, 0.0), upstream, slopes[position], node)
    return grads


def flow(
    nodes: Sequence[AnyValue], slopes_of: Callable[[AnyValue], Sequence[float]] = local_derivatives
) -> Flow:
    """The pass in numbers, or a DomainError that names the operation at fault."""
    slopes = {node: slopes_of(node) for node in nodes if node.op is not None}
    return Flow(chain_rule(nodes, slopes.__getitem__, _add_finite), slopes)


def _add_finite(so_far: float, upstream: float, local: float, node: AnyValue) -> float:
    if isfinite(so_far := so_far + upstream * local):
        return so_far
    use = node.op.describe(node.numbers, node.operands)
    if isfinite(local):
        raise DomainError(f"the gradient overflows at {use}")
    raise DomainError(f"{use} has no finite derivative. {node.op.remedy}".rstrip(". "))


def store_gradients(nodes: list[AnyValue], plain_pass: Callable[[list[AnyValue]], None]) -> None:
    """Run a pass that writes each `.grad`, and add back what the leaves held. All or nothing."""
    with _storing:
        held = {node: node.grad for node in nodes if node.grad}
        try:
            _assign(held, repeat(0.0))
            if not _completes(plain_pass, nodes):  # the trouble may lie behind a flat region
                _assign(nodes, map(flow(nodes).grads.get, nodes, repeat(0.0)))
            _add_to_leaves(held)
        except BaseException:
            _assign(nodes, map(held.get, nodes, repeat(0.0)))
            raise


def add_gradients(leaves: Sequence[AnyValue], slopes: Sequence[float]) -> bool:
    """Add these to their `.grad`, if all are leaves and all stay finite; say whether it was so."""
    with _storing:
        sums = [nan if x.op else x.grad + slope for x, slope in zip(leaves, slopes)]
        if done := isfinite(sum(sums)):
            _assign(leaves, sums)
        return done


def _completes(plain_pass: Callable[[list[AnyValue]], None], nodes: list[AnyValue]) -> bool:
    try:
        plain_pass(nodes)
    except UNDEFINED:
        return False
    return True


def _assign(nodes: Iterable[AnyValue], grads: Iterable[float]) -> None:
    for node, grad in zip(nodes, grads):
        node.grad = grad


def _add_to_leaves(amounts: dict[AnyValue, float]) -> None:
    for node, amount in amounts.items():
        if node.op is None:
            node.grad += amount
            if not isfinite(node.grad):
                raise DomainError(
                    "adding to the .grad already held is not finite; call zero_grad() first"
                )


def between(inputs: Iterable[V], nodes: Sequence[V]) -> list[V]:
    """Of a graph's `nodes`, oldest first: the result, and those on paths from the inputs to it."""
    reached = {*inputs, nodes[-1]}
    node: AnyValue
    for node in nodes:
        if not reached.isdisjoint(node.operands):
            reached.add(node)
    return [node for node in nodes if node in reached]
