"""Finding the neurons in a graph by their shape, whether `nn` or the user built them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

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


class Network:
    """The `neurons` among some nodes, and each operation's `operands`. All are oldest first."""

    def __init__(self, nodes: Sequence[Value]) -> None:
        self.operands = {node: node.operands for node in nodes if node.op}
        self.uses = Counter(chain.from_iterable(self.operands.values()))
        self._candidates = {x for x in nodes if x.op is None and x.role != "input"}
        sums = self._weighted_sums()
        # Beside neurons that learn, 0.5·a + 0.5·b and relu(1 − y·score) belong to the loss.
        self.neurons = [neuron for neuron in sums if neuron.weights and not _is_margin(neuron)]
        if not self.neurons:
            activated = {xs[0] for node, xs in self.operands.items() if _is_activation(node)}
            self.neurons = [neuron for neuron in sums if neuron.output in activated]
        self._add_activations()
        self.weights = set[Value]().union(*[neuron.weights for neuron in self.neurons])

    def _weighted_sums(self) -> list[Neuron]:
        # A vote on whether this graph's author writes x * w, where only one can be a weight.
        votes = sum(
            (xs[1] in self._candidates) - (xs[0] in self._candidates)
            for node, xs in self.operands.items()
            if node.op is ops.mul and len(node.inputs) == 2
        )
        # Oldest first, so a sum that grows a term at a time extends the neuron found so far.
        ending_at: dict[Value, Neuron] = {}
        for node, xs in self.operands.items():
            neuron = None
            if node.op is ops.dot:
                neuron = self._products(node, *ops.split_dot(xs))
            elif node.op is ops.mul:
                first, second = xs[::-1] if votes > 0 else xs
                neuron = self._products(node, [first], [second], 0.0)
            elif node.op in _SUMS:
                neuron = self._sum(node, ending_at)
            if neuron is not None:
                ending_at[node] = neuron
        return [neuron for end, neuron in ending_at.items() if end.op is not ops.mul]

    def _products(
        self, node: Value, usual: Sequence[Any], other: Sequence[Any], bias: Any
    ) -> Neuron | None:
        """A dot, or one term w·x, if it has weights: leaves or constants."""
        if not usual or usual[0] is other[0]:  # w * w is a penalty
            return None
        if getattr(other[0], "role", None) == "parameter":
            usual, other = other, usual
        for factors in (usual, other):
            weights = [w for w in factors if isinstance(w, Value)]
            if self._candidates.issuperset(weights):
                weights += [bias] * (bias in self._candidates)
                return Neuron(node, node, [node], weights, biased=not is_zero(bias))
        return None

    def _sum(self, node: Value, ending_at: dict[Value, Neuron]) -> Neuron | None:
        """One neuron from this sum's terms, if they are products and at most one bias."""
        parts, loose = [], []
        for x in self.operands[node]:
            if x in ending_at and self.uses[x] == 1 and (x.op is ops.mul or not x.label):
                parts.append(ending_at[x])
            elif x in self._candidates or not isinstance(x, Value):
                loose.append(x)
            else:
                return None
        biases = sum(part.biased for part in parts) + sum(not is_zero(x) for x in loose)
        if not parts or biases > 1:
            return None
        for part in parts:
            del ending_at[part.output]
        whole = max(parts, key=lambda part: len(part.members))  # so long sums take linear time
        for part in parts:
            if part is not whole:
                whole.members += part.members
                whole.weights += part.weights
        whole.members.append(node)
        whole.weights += filter(self._candidates.__contains__, loose)
        whole.weighted_sum = whole.output = node
        whole.biased = biases > 0
        return whole

    def _add_activations(self) -> None:
        """Extend each neuron over its activation.

        That is whatever depends on its sum alone and ends in one node that feeds another neuron.
        A last neuron is followed by the loss in just that way, so it takes only a known activation.
        """
        taken = {member for neuron in self.neurons for member in neuron.members}
        owner = {neuron.weighted_sum: neuron for neuron in self.neurons}
        following: dict[Neuron, list[Value]] = {neuron: [] for neuron in self.neurons}
        exits: dict[Neuron, set[Value]] = {neuron: set() for neuron in self.neurons}
        fed_forward: set[Value] = set()
        for node, operands in self.operands.items():
            owned = owner.keys() & operands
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
                single = after and self.uses[neuron.weighted_sum] == 1
                after = after[:1] if single and _is_activation(after[0]) else []
            neuron.members += after
            neuron.output = neuron.members[-1]


def is_zero(operand: Value | float) -> bool:
    """Whether it is the constant 0, and not a Value that happens to hold it."""
    return not isinstance(operand, Value) and operand == 0


def _is_margin(neuron: Neuron) -> bool:
    """1 − y·score, whose label y looks like a weight where no roles are given."""
    lone = len(neuron.weights) == 1 and neuron.weights[0].role is None
    return lone and neuron.biased and any(x.op for x in neuron.members[0].inputs)


def _is_activation(node: Value) -> bool:
    assert node.op is not None
    return node.op in (*_ACTIVATIONS, ops.maximum) or node.op not in ops.TABLE.values()
