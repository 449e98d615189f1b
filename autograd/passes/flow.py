"""A backward pass that writes to no `.grad`, keeps every slope, and can say what went wrong."""

from collections.abc import Iterable, Sequence
from math import isfinite, nan
from typing import NamedTuple

from autograd.errors import DomainError
from autograd.op import UNDEFINED
from autograd.value import Value


class Flow(NamedTuple):
    grads: dict[Value, float]  # lacks the nodes that a flat region cuts off from the result
    slopes: dict[Value, Sequence[float]]  # an inner node's local derivative for each operand


def local_derivatives(node: Value) -> Sequence[float]:
    """The node's slope for each operand, at the recorded numbers; nan where there is none."""
    assert node.op is not None
    if node.op.variadic:
        slopes: Sequence[float] = node.op.derivatives[0](node.numbers[:-1], node.numbers[-1])
        return slopes
    found = []
    for x, rule in zip(node.operands, node.op.derivatives):
        try:
            found.append(nan if type(x) is float else float(rule(*node.numbers)))
        except UNDEFINED:
            found.append(nan)
    return found


def flow(nodes: Sequence[Value]) -> Flow:
    """Differentiate the last of `nodes`, which are oldest first, along the edges among them."""
    grads, slopes, wanted = {nodes[-1]: 1.0}, {}, set(nodes)
    for node in reversed(nodes):
        if node.op is None:
            continue
        slopes[node] = local_derivatives(node)
        if node not in grads:
            continue
        upstream, flat = grads[node], node.op.flat
        for x, local in zip(node.operands, slopes[node]):
            if x in wanted and (local or not flat):
                grads[x] = running = grads.get(x, 0.0) + upstream * local
                if not isfinite(running):
                    use = node.op.describe(node.numbers, node.operands)
                    raise DomainError(
                        f"the gradient overflows at {use}"
                        if isfinite(local)
                        else f"{use} has no finite derivative"
                    )
    return Flow(grads, slopes)


def between(inputs: Iterable[Value], nodes: Sequence[Value]) -> list[Value]:
    """Of a graph's `nodes`, oldest first: the result, and those on paths from the inputs to it."""
    reached = {*inputs, nodes[-1]}
    for node in nodes:
        if not reached.isdisjoint(node.operands):
            reached.add(node)
    return [node for node in nodes if node in reached]


def first_fault(nodes: Sequence[Value]) -> DomainError:
    """Why `backward` could not finish with finite gradients."""
    try:
        flow(nodes)
    except DomainError as fault:
        return fault
    return DomainError("adding to the .grad already held is not finite; call zero_grad() first")
