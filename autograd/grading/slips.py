"""The usual slips in a backward pass, and the number that each would give."""

from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from heapq import heappop, heappush
from itertools import islice
from math import isfinite
from typing import NamedTuple

from autograd import ops
from autograd.op import UNDEFINED
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step

_MOST_EDGES = 100  # among more suspects than this, one would fit any number by chance
_PLAIN = (ops.neg, ops.detach)  # one operand, but nobody would call them activations


class Slip(NamedTuple):
    gives: float
    hint: str
    step: Step | None = None  # where it was made


def slips(
    recording: Recording,
    node: Value,
    expected: float,
    upstream: Mapping[Value, float],
    answered: Container[Value],
) -> Iterator[Slip]:
    """Each slip that could lie between the `answered` nodes and this one, likeliest first.

    `upstream` has the gradients that the student worked from, and `expected` is what they give.
    """
    name, partial = recording.name, recording.partial
    edges = list(islice(_unshown_edges(recording, node, answered), _MOST_EDGES))

    def instead(step: Step, reach: float, local: float, hint: str) -> Slip:
        return Slip(expected + reach * upstream[step.node] * (local - step.local), hint, step)

    yield Slip(-expected, "The sign is flipped.")
    for step, reach in edges:
        if (uses := len(recording.arrivals[step.input])) > 1:
            hint = f"A branch is missed: {name(step.input)} is used {uses} times."
            yield instead(step, reach, 0, f"{hint} Add what comes through {name(step.node)}.")
    for step in recording.arrivals[node][:_MOST_EDGES]:
        if (uses := len(recording.arrivals[node])) > 1:
            hint = f"A branch is missed: this is only 1 of {uses}, through {name(step.node)}."
            yield Slip(upstream[step.node] * step.local, hint)
    for step, reach in edges:
        if _is_activation(step):
            made = f"{name(step.node)} = {recording.formula(step.node)}"
            yield instead(step, reach, 1, f"The derivative of the activation {made} is forgotten.")
            for local, hint in _misapplied(step):
                yield instead(step, reach, local, hint)
    for step, reach in edges:
        if step.node is not recording.root:
            hint = f"This is the local derivative alone: multiply it by {partial(step.node)}."
            yield Slip(reach * step.local, hint, step)
    yield Slip(expected / 2, "A factor of 2 is missing, as from the derivative of a square.")
    yield Slip(expected * 2, "There is a factor of 2 too many; a ½ cancels that of a square.")
    for step, reach in edges:
        edge = f"on the edge from {name(step.input)} to {name(step.node)}"
        yield instead(step, reach, -step.local, f"The sign is flipped {edge}.")
        yield instead(step, reach, 1, f"The local derivative is left out {edge}.")
        if step.node.op in (ops.mul, ops.dot):
            hint = f"The slope of a product is the other factor, not {name(step.input)} itself."
            yield instead(step, reach, recording.data[step.input], hint)
    yield Slip(recording.data[node], f"This is the value of {name(node)}, not its gradient.")
    for power in (10, 0.1, 100, 0.01):
        yield Slip(expected * power, "The decimal point is in the wrong place.")


def _unshown_edges(
    recording: Recording, node: Value, answered: Container[Value]
) -> Iterator[tuple[Step, float]]:
    """The edges from the node up to the next answers, each with ∂(its input)/∂node."""
    reach, waiting = {node: 1.0}, [(node.serial, node)]
    while waiting:
        x = heappop(waiting)[1]
        for step in recording.arrivals[x]:
            if isfinite(step.local):
                yield step, reach[x]
                if step.node not in answered:
                    if step.node not in reach:
                        heappush(waiting, (step.node.serial, step.node))
                    reach[step.node] = reach.get(step.node, 0.0) + reach[x] * step.local


def _is_activation(step: Step) -> bool:
    op = step.node.op
    return op is ops.leaky_relu or (len(step.node.operands) == 1 and op not in _PLAIN)


def _misapplied(step: Step) -> list[tuple[float, str]]:
    """The slopes that come of confusing a function's input with its output."""
    op, name, found = step.node.op, step.recording.name, []
    if op is None or op.variadic or len(step.node.operands) > 1:
        return []
    (x, y), (rule,) = step.node.numbers, op.derivatives
    symbol = "σ" if op is ops.sigmoid else op.name
    wrong = f"{symbol}′ is applied to the wrong quantity:"
    before, after = name(step.input), name(step.node)
    with suppress(*UNDEFINED):
        found.append((rule(y, op(y)), f"{wrong} take it at {before}, not at the output {after}."))
    with suppress(*UNDEFINED):
        found.append((rule(x, x), f"{wrong} its formula uses the output {after}, not {before}."))
    return [*found, (y, f"{symbol} itself stands where its derivative should.")]
