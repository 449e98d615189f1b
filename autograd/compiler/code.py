"""Pieces of NumPy source. Every array has a row for each node and a column for each sample."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from math import isfinite
from typing import Any, NamedTuple

from autograd import ops
from autograd.compiler.trace import symbolically
from autograd.errors import TraceError
from autograd.op import UNDEFINED, Op
from autograd.passes.symbols import derivative, simplify, symbol
from autograd.value import Value

SUM, PRODUCT, SIGNED, POWER, ATOM = range(5)
# For each operator: how tightly it binds, then how tightly each operand must.
_INFIX = {
    ops.add: (SUM, SUM, PRODUCT),
    ops.sub: (SUM, SUM, PRODUCT),
    ops.mul: (PRODUCT, PRODUCT, SIGNED),
    ops.div: (PRODUCT, PRODUCT, SIGNED),
    ops.neg: (SIGNED, POWER),
    ops.power: (POWER, ATOM, SIGNED),
}
PEAK = Op("peak", "max({0})", max, lambda xs, y: [0.0] * len(xs), flat=True, variadic=True)
_PAIRWISE = {ops.logsumexp: "np.logaddexp({0}, {1})", PEAK: "np.maximum({0}, {1})"}
_PAIRWISE |= {ops.maximum: "np.maximum({0}, {1})", ops.minimum: "np.minimum({0}, {1})"}
_ONE_CALL = re.compile(r"[\w.]+\((?:[^()]|\([^()]*\))*\)")


class Code(NamedTuple):
    """An expression of shape (size, rows) if it is batched, else (size, 1), or a constant."""

    text: str
    size: int = 1
    batched: bool = False
    binding: int = ATOM
    constant: float | None = None

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"

    @property
    def atom(self) -> str:
        return self.within(ATOM)

    def spread(self, size: int, batched: bool) -> Code:
        """The same numbers, repeated to fill a shape."""
        if (self.size, self.batched) == (size, batched) and self.constant is None:
            return self
        shape = f"({size}, {'rows' if batched else 1})"
        text = self.text if self.constant is None else self.constant
        return Code(f"np.broadcast_to({text}, {shape})", size, batched)


def constant(x: float) -> Code:
    if not isfinite(x):
        return Code("np.sqrt([[-1.0]])")  # a nan that NumPy notices, so that the engine is asked
    text = repr(x).removesuffix(".0")
    return Code(text, binding=SIGNED if text[0] == "-" else ATOM, constant=x)


def value_code(op: Op, operands: Sequence[Code]) -> Code:
    """An operation's value, elementwise."""
    if op in _INFIX:
        binding, *needs = _INFIX[op]
        text = str(op.array).format(*map(Code.within, operands, needs))
        return _combined(text, operands, binding)
    if op in _PAIRWISE:
        return reduce(lambda a, b: _filled(_PAIRWISE[op], (a, b)), operands)
    if op.array:
        return _filled(op.array, operands)
    stand_ins, codes = _stand_ins(operands)
    return _written(_run(op, op.value, *([stand_ins] if op.variadic else stand_ins)), codes)


def derivative_code(op: Op, position: int, operands: Sequence[Code], result: Code) -> Scaled:
    """One of an operation's local derivatives, elementwise, from its rule in the table."""
    (*stand_ins, y), codes = _stand_ins([*operands, result])
    local = simplify(_run(op, derivative, op, position, stand_ins, y, True), codes)
    if type(local) is float:
        return Scaled(local) if isfinite(local) else Scaled(1.0, constant(local))
    if local.op is ops.neg:
        return Scaled(-1.0, _written(local.operands[0], codes))
    if local.op is ops.mul and type(local.operands[0]) is float:
        return Scaled(local.operands[0], _written(local.operands[1], codes))
    return Scaled(1.0, _written(local, codes))


class Scaled(NamedTuple):
    """A number times an array, kept apart so that a run of constant factors costs one pass."""

    scale: float
    array: Code | None = None

    def times(self, other: Scaled) -> Scaled:
        arrays = [code for code in (self.array, other.array) if code]
        product = value_code(ops.mul, arrays) if len(arrays) == 2 else next(iter(arrays), None)
        scale = self.scale * other.scale
        if self.scale and other.scale and not 1e-100 < abs(scale) < 1e100:
            # The arrays may be what keeps this product in range, so keep the factors in order.
            return Scaled(1.0, value_code(ops.mul, (self.code(), other.code())))
        return Scaled(scale, product)

    def summed(self, consumer: Code, operand: Code) -> Scaled:
        """As a gradient: summed along each axis on which the consumer broadcast the operand."""
        axes = [0] * (consumer.size > operand.size) + [1] * (consumer.batched > operand.batched)
        if not axes:
            return self
        full = self.code().spread(consumer.size, consumer.batched).atom
        text = f"{full}.sum({axes[0] if len(axes) == 1 else None}, keepdims=True)"
        return Scaled(1.0, Code(text, operand.size, operand.batched))

    def code(self) -> Code:
        if self.array is None:
            return constant(self.scale)
        if abs(self.scale) == 1:
            return self.array if self.scale == 1 else value_code(ops.neg, [self.array])
        text = f"{constant(self.scale).text} * {self.array.within(PRODUCT)}"
        return _combined(text, [self.array], PRODUCT)


def _combined(text: str, operands: Sequence[Code], binding: int) -> Code:
    size, batched = max(x.size for x in operands), any(x.batched for x in operands)
    if all(x.constant is not None for x in operands):
        text, binding = f"np.full((1, 1), {text})", ATOM
    return Code(text, size, batched, binding)


def _filled(template: str, operands: Sequence[Code]) -> Code:
    def operand(slot: re.Match[str]) -> str:
        code = operands[int(slot[1])]
        before, after = template[: slot.start()], template[slot.end() :]
        is_argument = before.endswith(("(", ", ")) and after.startswith((")", ","))
        return code.text if is_argument else code.atom

    text = re.sub(r"\{(\d)\}", operand, template)
    return _combined(text, operands, ATOM if _ONE_CALL.fullmatch(template) else SUM)


def _stand_ins(operands: Sequence[Code]) -> tuple[list[Any], dict[Value, Code]]:
    stand_ins = [symbol() if code.constant is None else code.constant for code in operands]
    return stand_ins, {x: code for x, code in zip(stand_ins, operands) if isinstance(x, Value)}


def _run(op: Op, rule: Any, *args: Any) -> Any:
    try:
        return symbolically(rule, *args)
    except (TraceError, TypeError) as error:
        raise TraceError(f"in the rules of {op.name}: {error}") from None
    except UNDEFINED:
        return float("nan")  # its constants alone rule out a result, as in x / 0


def _written(expression: Any, codes: Mapping[Value, Code]) -> Code:
    if not isinstance(expression, Value):
        return constant(float(expression))
    if expression in codes:
        return codes[expression]
    if expression.op is None:
        raise TypeError("a custom_op uses a Value that is not among its inputs; pass it in as one")
    return value_code(expression.op, [_written(x, codes) for x in expression.operands])
