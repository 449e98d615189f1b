"""One row of a trace by the scalar engine, which has the last word on results and errors."""

from dataclasses import replace
from functools import cache
from typing import Any

from autograd import ops
from autograd.compiler.elementwise import LOG_OF_PROBABILITY
from autograd.compiler.trace import Trace
from autograd.functions import normalised, take
from autograd.op import Op
from autograd.value import Value

_SATURATED = 1e-7  # a probability below this is taken from its logit, as the losses would


def on_values(trace: Trace, leaves: dict[Value, Any]) -> list[Value]:
    """The outputs, given a Value for each of the trace's leaves; or the function's error."""
    copies, shift = dict(leaves), cache(_shift)
    checks = {check.condition: check for check in reversed(trace.requirements)}
    for node in trace.nodes:
        assert node.op is not None
        operands = [copies.get(x, x) for x in node.operands]
        copies[node] = result = _applied(node.op, operands, shift)
        if isinstance(result, Value) and node.op is not ops.take:
            result.label = node.label
        if node in checks:  # each comes when the function made it, before any later fault
            replace(trace, requirements=[checks[node]]).verify(copies)
    trace.verify(copies)
    return [y if isinstance(y, Value) else Value(y) for y in map(copies.__getitem__, trace.outputs)]


def _applied(op: Op, xs: list[Any], shift: Any) -> Any:
    """A trace holds textbook forms, where the engine, which sees the numbers, departs from them."""
    if op is ops.take:
        return take(xs[1:], xs[0])
    if op in (ops.share, ops.sub):
        for normaliser in [x for x in xs if _made_by(ops.logsumexp, x)][:1]:
            if shifted := shift(normaliser):
                xs = [shifted[1] if x is normaliser else x - shifted[0] for x in xs]
    if op is LOG_OF_PROBABILITY and isinstance(p := xs[0], Value) and p.data < _SATURATED:
        if p.op is ops.share:
            return ops.sub(*p.operands)
        if p.op is ops.sigmoid:
            return -ops.softplus(-p.left)
        if p.op is ops.sub and (p.left, p.a) == (None, 1) and _made_by(ops.sigmoid, p.right):
            return -ops.softplus(p.right.left)
    return op(*xs)


def _shift(normaliser: Value) -> tuple[Any, Value] | None:
    """What softmax would take from these logits, and their logsumexp then; None if nothing."""
    logits = normaliser.operands
    if (lowered := normalised(logits)[1]).data == normaliser.data:
        return None
    return ops.detach(ops.maximum(*logits)), lowered


def _made_by(op: Op, x: Any) -> bool:
    return isinstance(x, Value) and x.op is op
