"""Folding a network into a box for each layer, its weights, and what lies between."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import chain
from math import inf

from autograd import ops
from autograd.value import Value
from viz.folding.neurons import Network, Neuron, is_zero
from viz.folding.picture import Box, Units, counted

# What comes at one depth, in order. No edge runs backwards through these, so no fold makes a cycle.
_WEIGHTS, _NEURONS, _SOFTMAX, _REST = range(4)
_IDLE = {
    "relu": ("dead", 0.0, inf),
    "σ": ("saturated", 0.01, 0.99),
    "tanh": ("saturated", -0.99, 0.99),
}


def by_layer(
    network: Network, foldable: Set[Value], titles: Mapping[Value, str], kept: int | None
) -> list[Box]:
    """All rows of a batch share these boxes. None of them straddles one of the user's groups.

    With `kept`, all but that many layers at each end are one box.
    """
    if not network.neurons:
        return []
    places = _places(network)
    last = max(places.values())[0]
    middle = range(0) if kept is None else range(kept + 1, last - kept + 1)
    if len(middle) < 2:
        middle = range(0)
    for node, (depth, stage) in places.items():
        if depth in middle:
            places[node] = middle[0], min(stage, _NEURONS)
    # A path that leaves a group and returns must find another box there, or it would make a loop.
    crossings: dict[Value, int] = defaultdict(int)
    for node, operands in network.operands.items() if titles else ():
        alongside = [x for x in operands if places.get(x) == places[node]]
        counts = [crossings[x] + (titles.get(x) != titles.get(node)) for x in alongside]
        crossings[node] = max(counts, default=0)
    members: dict[tuple[int, int, object], list[Value]] = defaultdict(list)
    for node, place in places.items():
        if node in foldable:
            members[*place, (titles.get(node), crossings[node])].append(node)

    ending_at = {neuron.output: neuron for neuron in network.neurons}
    boxes = _other_leaves(network, places, foldable, titles)
    for (depth, stage, _), held in members.items():
        layer = f"layers {depth}–{middle[-1]}" if depth in middle else f"layer {depth}"
        if neurons := [ending_at[node] for node in held if node in ending_at]:
            boxes.append(_layer(held, layer, neurons, "uses" if depth in middle else "rows"))
        elif len(held) == 1:
            continue
        elif stage == _WEIGHTS:
            boxes.append(Box(held, f"weights of {layer}", counted(len(held), "parameter")))
        else:
            kinds = list(dict.fromkeys(node.op.name for node in held if node.op))
            listed = ", ".join(kinds if len(kinds) <= 3 else [*kinds[:2], "…"])
            name = "softmax" if stage == _SOFTMAX else listed
            boxes.append(Box(held, name, counted(len(held), "operation")))
    return boxes


def _places(network: Network) -> dict[Value, tuple[int, int]]:
    """The depth and stage of each inner node and weight. Depth counts the neurons on the way."""
    ending_at = {neuron.output: neuron for neuron in network.neurons}
    in_neuron = {member for neuron in network.neurons for member in neuron.members}
    places: dict[Value, tuple[int, int]] = {}

    def latest_input(consumers: Sequence[Value]) -> tuple[int, int]:
        operands = chain.from_iterable(map(network.operands.__getitem__, consumers))
        return max(filter(None, map(places.get, operands)), default=(0, _REST))

    for node in network.operands:
        if neuron := ending_at.get(node):
            depth = latest_input(neuron.members)[0] + 1
            places |= dict.fromkeys(neuron.members, (depth, _NEURONS))
        elif node not in in_neuron:
            depth, stage = latest_input([node])
            own_stage = _SOFTMAX if node.op in (ops.share, ops.logsumexp) else _REST
            places[node] = depth, max(stage, own_stage)
    for neuron in reversed(network.neurons):  # so that a shared weight goes with its first layer
        places |= dict.fromkeys(neuron.weights, (places[neuron.output][0], _WEIGHTS))
    return places


def _other_leaves(
    network: Network,
    places: dict[Value, tuple[int, int]],
    foldable: Set[Value],
    titles: Mapping[Value, str],
) -> list[Box]:
    """The leaves that are no weights, grouped by their role and by where they are first used."""
    waiting = {node for node in foldable if node.op is None and node not in places}
    found: dict[object, list[Value]] = defaultdict(list)
    for node, operands in network.operands.items():
        if not waiting.isdisjoint(operands):
            for x in operands:
                if x in waiting:
                    waiting.remove(x)
                    found[places[node], x.role, titles.get(x)].append(x)
    return [
        Box(held, f"{held[0].role}s" if held[0].role else "leaves", counted(len(held), "value"))
        for held in found.values()
        if len(held) > 1
    ]


def _layer(members: list[Value], name: str, neurons: Sequence[Neuron], repeats: str) -> Box:
    """`16 relu neurons × 100 rows`. The same neuron on another row has the same weights."""
    units: dict[object, list[Value]] = defaultdict(list)
    for neuron in neurons:
        units[tuple(neuron.weights) or neuron].append(_activated(neuron))
    kinds = {_activation(neuron) for neuron in neurons}
    kind = kinds.pop() if len(kinds) == 1 else ""
    rows, uneven = divmod(len(neurons), len(units))
    summary = counted(len(units), f"{kind} neuron".strip())
    box = Box(members, name, summary + f" × {rows} {repeats}" * (rows > 1 and not uneven))
    if kind in _IDLE:
        box.units = Units(tuple(map(tuple, units.values())), *_IDLE[kind])
    return box


def _activated(neuron: Neuron) -> Value:
    """Its output before any constant factor, such as dropout's."""
    output = neuron.output
    return output.inputs[0] if output.op is ops.mul and len(output.inputs) == 1 else output


def _activation(neuron: Neuron) -> str:
    """The name of the activation; empty for one that is made of several operations."""
    output = _activated(neuron)
    if output is neuron.weighted_sum:
        return "linear"
    if output.op is None or output.inputs != (neuron.weighted_sum,):
        return ""
    if output.op is ops.maximum and any(map(is_zero, output.operands)):
        return "relu"
    return "σ" if output.op is ops.sigmoid else output.op.name
