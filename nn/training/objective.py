"""The loss that `fit` uses for one row, suited to what the model's outputs are."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from autograd import Value, ops
from nn.losses import binary_cross_entropy, cross_entropy, mse, sse, summed
from nn.module import as_list

Loss = Callable[[Any, Any], Any]

LOSSES: dict[str, Loss] = {
    loss.__name__: loss for loss in (mse, sse, cross_entropy, binary_cross_entropy)
}


class Objective(NamedTuple):
    loss: Loss  # of the model's result and one row's targets
    built_in: bool = True
    classifying: bool = False  # the targets are probabilities
    exclusive: bool = False  # and they sum to 1

    def threshold(self, output: Value, low: float, high: float) -> float:
        """Where a lone output divides two targets: at 0 for a logit, otherwise midway."""
        if self.classifying:
            return 0.0 if is_logit(output) else 0.5
        if not self.built_in and is_logit(output):
            with suppress(ValueError):  # a loss on logits keeps falling beyond the target
                beyond, at = (self.loss(Value(y), high) for y in (2 * high - low, high))
                if beyond < at:
                    return 0.0
        return low / 2 + high / 2


def objective(loss: str | Loss, outputs: list[Value]) -> Objective:
    """What the loss means for a model that gave these outputs."""
    if isinstance(loss, str):
        if loss not in LOSSES:
            raise ValueError(f"unknown loss {loss!r}; use a function or one of {', '.join(LOSSES)}")
        loss = LOSSES[loss]
    elif not callable(loss):
        raise TypeError(f"the loss is a name or a function, not {type(loss).__name__}")
    if loss not in (cross_entropy, binary_cross_entropy):
        return Objective(loss, loss in LOSSES.values())
    kinds = {output.op for output in outputs}
    if kinds == {ops.sigmoid}:
        return Objective(partial(_each_binary, logits=False), classifying=True)
    if len(outputs) > 1 and (kinds == {ops.share} or _normalised(outputs)):
        if loss is binary_cross_entropy:
            raise ValueError("softmax outputs take loss='cross_entropy'")
        return Objective(cross_entropy, classifying=True, exclusive=True)
    for output in outputs:
        if (op := output.op) and not is_logit(output):
            raise ValueError(
                f"a cross-entropy needs softmax, sigmoid or linear outputs, not {op.name}; "
                "change the output, or use loss='mse' or a function of your own"
            )
    if len(outputs) == 1 or loss is binary_cross_entropy:
        return Objective(partial(_each_binary, logits=True), classifying=True)
    return Objective(partial(cross_entropy, logits=True), classifying=True, exclusive=True)


def _each_binary(outputs: Any, targets: Any, logits: bool) -> Any:
    pairs = zip(as_list(outputs), as_list(targets))
    return summed([binary_cross_entropy(p, t, logits) for p, t in pairs])


def _normalised(outputs: list[Value]) -> bool:
    """Whether the outputs are a softmax written by hand: shares of one sum."""
    shares = all(y.op is ops.div and y.operands[1] is outputs[0].operands[1] for y in outputs)
    return shares and min(outputs) >= 0 and abs(sum(y.data for y in outputs) - 1) < 1e-9


def is_logit(output: Value) -> bool:
    """Whether a leaf reaches it by weighting and adding alone, so that nothing has squashed it."""
    linear = (ops.dot, ops.total, ops.mean, ops.add, ops.sub, ops.mul, ops.neg)
    layer = {output}
    while layer and all(node.op for node in layer):
        onward = [n.operands if n.op in linear else n.operands[: n.op is ops.div] for n in layer]
        layer = {x for operands in onward for x in operands if isinstance(x, Value)}
    return bool(layer)
