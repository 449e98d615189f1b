"""The loss that `fit` uses for one row, suited to what the model's outputs are."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import isclose, log
from typing import Any, NamedTuple

from autograd import Value, mean, ops
from autograd.support.scalars import is_row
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
        """Where a lone output divides two targets."""
        midway = low / 2 + high / 2
        if self.classifying:
            return log(midway / (1 - midway)) if is_logit(output) else midway
        if self.built_in:
            return midway
        for y in (midway, 0.0, 0.5):  # the user's loss may read the output as a margin or a logit
            with suppress(ValueError):
                if isclose(*[self.loss(Value(y), t).data for t in (low, high)], rel_tol=1e-9):
                    return y
        with suppress(ValueError):  # it weighs the classes; on logits it falls beyond the target
            beyond, at = (self.loss(Value(y), high) for y in (2 * high - low, high))
            if is_logit(output) and beyond < at:
                return 0.0
        return midway


def named_loss(loss: str | Loss) -> Loss:
    if isinstance(loss, str):
        if loss not in LOSSES:
            raise ValueError(f"unknown loss {loss!r}; use a function or one of {', '.join(LOSSES)}")
        return LOSSES[loss]
    if not callable(loss) or str(getattr(loss, "__module__", "")).startswith("torch."):
        raise TypeError(
            f"the loss is a function of Values or one of {', '.join(LOSSES)}, not {loss!r:.60} "
            f"({type(loss)})"
        )
    return loss


def objective(loss: Loss, outputs: list[Any]) -> Objective:
    """What the loss means for a model that gave these outputs, or a list of them a position."""
    if loss not in (cross_entropy, binary_cross_entropy):
        return Objective(loss, loss in LOSSES.values())
    if is_row(outputs[0]):
        return Objective(partial(_each_position, objective(loss, list(outputs[0])).loss))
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
    pairs = _paired(as_list(outputs), targets)
    return summed([binary_cross_entropy(p, t, logits) for p, t in pairs])


def _each_position(loss: Loss, outputs: Any, targets: Any) -> Any:
    return mean([loss(y, t) for y, t in _paired(outputs, targets)])


def _paired(outputs: Any, targets: Any) -> list[tuple[Any, Any]]:
    if len(outputs) != len(targets := as_list(targets)):
        raise ValueError(f"the model gave {len(outputs)} output(s) for {len(targets)} target(s)")
    return list(zip(outputs, targets))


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
