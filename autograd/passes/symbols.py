"""Running the table's rules on symbols, and tidying the expressions that come out."""

from collections.abc import Container, Sequence
from typing import Any

from autograd import ops
from autograd.op import Op
from autograd.value import Value, new_node


def symbol(label: str | None = None) -> Value:
    """A Value with no number. Operations on it are recorded but not computed."""
    node = new_node(None, None, (), ())
    node.label, node.role = label, "input"
    return node


def derivative(op: Op, position: int, operands: Sequence[Any], result: Any) -> Any:
    """One local derivative, for whatever the operands are: floats, Values or symbols."""
    if op.variadic:
        return op.derivatives[0](operands, result)[position]
    return op.derivatives[position](*operands, result)


def simplify(expression: Any, atoms: Container[Value]) -> Any:
    """A rule's expression without its `× 1`, `+ 0` and `^1`. Nothing under `atoms` is visited."""
    if not isinstance(expression, Value):
        return float(expression)
    if expression.op is None or expression in atoms:
        return expression
    return simplified(expression.op, *[simplify(x, atoms) for x in expression.operands])


def simplified(op: Op, *operands: Any) -> Any:
    """`op(*operands)`, or something shorter that equals it."""
    first, last = (x if type(x) is float else None for x in (operands[0], operands[-1]))
    if op is ops.mul:
        if first == 0 or last == 0:
            return 0.0
        if first in (1, -1):
            return operands[1] if first == 1 else simplified(ops.neg, operands[1])
        if last is not None and first is None:
            return simplified(op, last, operands[0])
    if last == 0 and op in (ops.add, ops.sub):
        return operands[0]
    if first == 0 and op is ops.add:
        return operands[1]
    if last == 1 and op in (ops.div, ops.power):
        return operands[0]
    if last == 0 and op is ops.power:
        return 1.0
    return op(*operands)
