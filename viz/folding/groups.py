"""Which nodes share a box at each level. A node that is in no group has a box to itself."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from itertools import chain

from autograd import ops
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.neurons import Neuron

# What comes at one depth, in order. No edge runs backwards through these, so no fold makes a cycle.
_WEIGHTS, _NEURONS, _SOFTMAX, _REST = range(4)
_LAYERS_KEPT = 3  # at each end of a deep network whose middle is folded


@dataclass(eq=False)
class Group:
    """Nodes that fold into one box. If it has one output, the box takes that node's name."""

    members: list[Value] = field(default_factory=list)
    name: str = ""
    summary: str = ""
    weighted_sum: Value | None = None
    weights: Sequence[Value] = ()  # folded in too, and perhaps into other groups as well


def by_neuron(recording: Recording, neurons: Sequence[Neuron], foldable: Set[Value]) -> list[Group]:
    """A group for each neuron. A weight that is also used for something else stays outside."""
    as_weight = Counter(chain.from_iterable(neuron.weights for neuron in neurons))
    uses = Counter(chain.from_iterable(node.operands for node in recording.nodes))
    inside = {weight for weight, count in as_weight.items() if count == uses[weight]} & foldable
    groups = []
    for neuron in neurons:
        group = Group(
            list(filter(foldable.__contains__, neuron.members)),
            summary="Σ w·x + b" if neuron.biased else "Σ w·x",
            weights=list(filter(inside.__contains__, neuron.weights)),
        )
        if neuron.output is not neuron.weighted_sum:
            group.weighted_sum, z = neuron.weighted_sum, recording.name(neuron.weighted_sum)
            group.summary = f"{_activation(neuron)}({z}), {z} = {group.summary}"
        groups.append(group)
    return groups


def by_layer(
    recording: Recording, neurons: Sequence[Neuron], foldable: Set[Value], fold_middle: bool = False
) -> list[Group]:
    """Groups for each layer, its weights and what lies between. All rows of a batch share them."""
    if not neurons:
        return []
    places = _places(recording.nodes, neurons)
    last = max(places.values())[0]
    middle = range(_LAYERS_KEPT + 1, last - _LAYERS_KEPT + 1)
    if not fold_middle or len(middle) < 2:
        middle = range(0)
    members: dict[tuple[int, int], list[Value]] = defaultdict(list)
    for node, (depth, stage) in places.items():
        if node in foldable and (node is not recording.root or stage == _NEURONS):
            place = (middle[0], min(stage, _NEURONS)) if depth in middle else (depth, stage)
            members[place].append(node)

    ending_at = {neuron.output: neuron for neuron in neurons}
    groups = _other_leaves(recording.nodes, places, foldable)
    for (depth, stage), held in members.items():
        layer = f"layers {depth}–{middle[-1]}" if depth in middle else f"layer {depth}"
        if held_neurons := [ending_at[node] for node in held if node in ending_at]:
            groups.append(Group(held, layer, _describe_layer(held_neurons)))
        elif len(held) == 1:
            continue
        elif stage == _WEIGHTS:
            groups.append(Group(held, f"weights of {layer}", counted(len(held), "parameter")))
        else:
            kinds = list(dict.fromkeys(node.op.name for node in held if node.op))
            listed = ", ".join(kinds if len(kinds) <= 4 else [*kinds[:3], "…"])
            name = "softmax" if stage == _SOFTMAX else listed
            groups.append(Group(held, name, counted(len(held), "operation")))
    return groups


def _places(nodes: Sequence[Value], neurons: Sequence[Neuron]) -> dict[Value, tuple[int, int]]:
    """The depth and stage of each inner node and weight. Depth counts the neurons on the way."""
    ending_at = {neuron.output: neuron for neuron in neurons}
    in_neuron = {member for neuron in neurons for member in neuron.members}
    places: dict[Value, tuple[int, int]] = {}

    def latest_input(consumers: Sequence[Value]) -> tuple[int, int]:
        operands = chain.from_iterable(node.operands for node in consumers)
        return max(filter(None, map(places.get, operands)), default=(0, _REST))

    for node in nodes:
        if neuron := ending_at.get(node):
            depth = latest_input(neuron.members)[0] + 1
            places |= dict.fromkeys(neuron.members, (depth, _NEURONS))
        elif node.op and node not in in_neuron:
            depth, stage = latest_input([node])
            own_stage = _SOFTMAX if node.op in (ops.share, ops.logsumexp) else _REST
            places[node] = depth, max(stage, own_stage)
    for neuron in reversed(neurons):  # so that a shared weight goes with its first layer
        places |= dict.fromkeys(neuron.weights, (places[neuron.output][0], _WEIGHTS))
    return places


def _other_leaves(
    nodes: Sequence[Value], places: dict[Value, tuple[int, int]], foldable: Set[Value]
) -> list[Group]:
    """The leaves that are no weights, grouped by their role and by where they are first used."""
    waiting = {node for node in foldable if node.op is None and node not in places}
    found: dict[object, list[Value]] = defaultdict(list)
    for node in nodes:
        if not waiting.isdisjoint(node.operands):
            for x in node.operands:
                if x in waiting:
                    waiting.remove(x)
                    found[places[node], x.role].append(x)
    return [
        Group(held, f"{held[0].role}s" if held[0].role else "leaves", counted(len(held), "value"))
        for held in found.values()
        if len(held) > 1
    ]


def _describe_layer(neurons: Sequence[Neuron]) -> str:
    """`16 relu neurons × 100 rows`. The same neuron on another row has the same weights."""
    distinct = len({neuron.weights[-1] if neuron.weights else neuron for neuron in neurons})
    kinds = {_activation(neuron) for neuron in neurons}
    kind = f"{kinds.pop()} " if len(kinds) == 1 and "f" not in kinds else ""
    rows, uneven = divmod(len(neurons), distinct)
    return counted(distinct, f"{kind}neuron") + (f" × {rows} rows" * (rows > 1 and not uneven))


def _activation(neuron: Neuron) -> str:
    """The name of the activation; `f` for one that is made of several operations."""
    output = neuron.output
    if output is neuron.weighted_sum:
        return "linear"
    if output.op is None or output.inputs != (neuron.weighted_sum,):
        return "f"
    return "σ" if output.op is ops.sigmoid else output.op.name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
