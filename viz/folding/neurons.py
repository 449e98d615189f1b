"""Finding the neurons in a graph by their shape, whether `nn` or the user built them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from autograd import ops
from autograd.value import Value

_SUMS = (ops.add, ops.sub, ops.total)
_ACTIVATIONS = (ops.sigmoid, ops.tanh, ops.relu, ops.leaky_relu, ops.softplus, ops.gelu, ops.step)


@dataclass(eq=False)
class Neuron:
    """A weighted sum and what activates it. `members` are its inner nodes."""

    weighted_sum: Value
    output: Value
    members: list[Value]
    weights: list[Value] = field(default_factory=list)  # the leaves among them, and the bias
    biased: bool = False


def find_neurons(nodes: Sequence[Value]) -> list[Neuron]:
    """The neurons among `nodes`. Both are oldest first."""
    uses = Counter(chain.from_iterable(node.operands for node in nodes))
    side = _side_of_weights(nodes)
    # Oldest first, so a sum that grows a term at a time extends the neuron found so far.
    ending_at: dict[Value, Neuron] = {}
    for node in nodes:
        if node.op is ops.dot or node.op is ops.mul:
            neuron = _products(node, side)
        elif node.op in _SUMS:
            neuron = _sum(node, ending_at, uses)
        else:
            continue
        if neuron is not None:
            ending_at[node] = neuron
    neurons = [neuron for end, neuron in ending_at.items() if end.op is not ops.mul]
    taken = {member for neuron in neurons for member in neuron.members}
    _add_activations(nodes, neurons, taken, uses)
    # With nothing to learn and no activation, 0.5·a + 0.5·b is just arithmetic.
    return [n for n in neurons if n.weights or n.output is not n.weighted_sum]


def _side_of_weights(nodes: Sequence[Value]) -> int:
    """0 if this graph's author writes w * x, 1 if x * w: judged where only one can be a weight."""
    votes = 0
    for node in nodes:
        if node.op is ops.mul and len(node.inputs) == 2:
            votes += _could_be_weight(node.operands[1]) - _could_be_weight(node.operands[0])
    return int(votes > 0)


def _could_be_weight(x: Value | float) -> bool:
    return isinstance(x, Value) and x.op is None and x.role != "input"


def _products(node: Value, side: int) -> Neuron | None:
    """A dot, or one term w·x, if it has weights: leaves or constants."""
    operands = node.operands
    if node.op is ops.dot:
        half = len(operands) // 2
        first, second, bias = operands[:half], operands[half:-1], operands[-1]
        side = 0
    else:
        first, second, bias = operands[:1], operands[1:], 0.0
    usual, other = (second, first) if side else (first, second)
    if not usual or usual[0] is other[0]:  # w * w is a penalty
        return None
    if getattr(other[0], "role", None) == "parameter":
        usual, other = other, usual
    for factors in (usual, other):
        weights = [w for w in factors if type(w) is not float]
        if all(w.op is None and w.role != "input" for w in weights):
            weights += [bias] * _could_be_weight(bias)
            return Neuron(node, node, [node], weights, biased=_is_bias(bias))
    return None


def _is_bias(x: Value | float) -> bool:
    return _could_be_weight(x) or (type(x) is float and x != 0)


def _sum(node: Value, ending_at: dict[Value, Neuron], uses: Counter[Value]) -> Neuron | None:
    """One neuron from this sum's terms, if they are products and at most one bias."""
    parts, loose = [], []
    for x in node.operands:
        if x in ending_at and uses[x] == 1 and (x.op is ops.mul or not x.label):
            parts.append(ending_at[x])
        elif type(x) is float or _could_be_weight(x):
            loose.append(x)
        else:
            return None
    biases = sum(part.biased for part in parts) + sum(map(_is_bias, loose))
    if not parts or biases > 1:
        return None
    for part in parts:
        del ending_at[part.output]
    whole = max(parts, key=lambda part: len(part.members))  # so that long sums take linear time
    for part in parts:
        if part is not whole:
            whole.members += part.members
            whole.weights += part.weights
    whole.members.append(node)
    whole.weights += filter(_could_be_weight, loose)
    whole.weighted_sum = whole.output = node
    whole.biased = biases > 0
    return whole


def _add_activations(
    nodes: Sequence[Value], neurons: list[Neuron], taken: set[Value], uses: Counter[Value]
) -> None:
    """Extend each neuron over its activation.

    That is whatever depends on its sum alone and ends in one node that feeds another neuron.
    A last neuron is followed by the loss in just that way, so it takes only a known activation.
    """
    owner = {neuron.weighted_sum: neuron for neuron in neurons}
    following: dict[Neuron, list[Value]] = {neuron: [] for neuron in neurons}
    exits: dict[Neuron, set[Value]] = {neuron: set() for neuron in neurons}
    fed_forward: set[Value] = set()
    for node in nodes:
        owned = owner.keys() & node.operands
        if not owned:
            continue
        neuron = owner[next(iter(owned))]
        if node not in taken and all(owner.get(x) is neuron for x in node.inputs):
            owner[node] = neuron
            following[neuron].append(node)
            continue
        for x in owned:
            exits[owner[x]].add(x)
        if node in taken:
            fed_forward |= owned
    for neuron, after in following.items():
        if len(exits[neuron]) != 1 or not exits[neuron] <= fed_forward:
            single = after and uses[neuron.weighted_sum] == 1
            after = after[:1] if single and _is_activation(after[0]) else []
        neuron.members += after
        neuron.output = neuron.members[-1]


def _is_activation(node: Value) -> bool:
    assert node.op is not None
    return node.op in (*_ACTIVATIONS, ops.maximum) or node.op not in ops.TABLE.values()
