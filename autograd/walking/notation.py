"""Formulas as a teacher writes them. Derivatives are printed by running their own rules."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any, NamedTuple

from autograd import ops
from autograd.op import Op
from autograd.passes.symbols import derivative, simplified, symbol
from autograd.text import digits_for, number
from autograd.value import Value

Namer = Callable[[Value], str]

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a formula holds together
_BINDING = {ops.add: SUM, ops.sub: SUM, ops.mul: PRODUCT, ops.div: PRODUCT, ops.bell: PRODUCT}
_BINDING |= {ops.neg: PRODUCT, ops.power: POWER}
_SUPERSCRIPTS = {"2": "²", "3": "³"}
_LONGEST_LIST = 4  # terms of a sum or a dot that are written out


class Term(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int, leading: bool = True) -> str:
        """The text, in brackets where it would otherwise come apart."""
        loose = self.binding < binding or (not leading and self.text.startswith("−"))
        return f"({self.text})" if loose else self.text


def formula(node: Value, name: Namer, digits: int = 4, in_full: bool = False) -> str:
    """How an inner node is made from its operands: `w·x + b`, `σ(z)`, `x × 5`."""
    assert node.op is not None
    if in_full and node.op.variadic:
        return _listed(node.op, node.operands, lambda x: _operand(x, name, digits), inf).text
    return _written(node.op, node.operands, lambda x: _operand(x, name, digits)).text


def worked_formula(node: Value, digits: int = 4) -> str:
    """The same formula with the recorded numbers put in: `0.2 × 0.05 + 0.3`."""
    assert node.op is not None
    return _written(node.op, node.numbers[:-1], lambda x: _constant(x, digits)).text


def local_formula(node: Value, position: int, name: Namer, digits: int = 4) -> Term:
    """The derivative of an inner node with respect to one operand: `σ(z)(1 − σ(z))`."""
    op, operands = node.op, node.operands
    assert op is not None

    def operand(x: Any) -> Term:
        return _operand(x, name, digits)

    if op is ops.logsumexp:
        return _written(ops.share, (operands[position], node), operand)
    if op.variadic:
        return operand(derivative(op, position, operands, node))  # an operand or a constant
    symbols = {x: symbol() for x in operands if type(x) is not float}
    terms = {stand_in: operand(x) for x, stand_in in symbols.items()}
    result = symbol()
    terms[result] = Term(name(node)) if op is ops.share else _written(op, operands, operand)

    def show(x: Any) -> Term:
        if type(x) is float or x.op is None:
            return terms.get(x) or operand(x)
        return _written(x.op, x.operands, show)

    try:
        stand_ins = [symbols.get(x, x) for x in operands]
        return show(_unguarded(derivative(op, position, stand_ins, result)))
    except (TypeError, ValueError):  # a custom rule that works on floats only
        return Term(f"∂{name(node)}/∂{name(operands[position])}")


def _unguarded(expression: Any) -> Any:
    """Simplified, and without the power rule's guards, which matter only at 0."""
    if not isinstance(expression, Value):
        return float(expression)
    if expression.op is ops.is_zero:
        return 0.0
    if expression.op is None:
        return expression
    return simplified(expression.op, *map(_unguarded, expression.operands))


def _operand(x: Any, name: Namer, digits: int) -> Term:
    if type(x) is float:
        return _constant(x, digits_for(x, digits, typed=7))
    text = name(x)
    return Term(text, SUM if any(mark in text for mark in " +−*/·^") else ATOM)


def _constant(x: float, digits: int) -> Term:
    text = number(x, digits)
    return Term(text, PRODUCT if x < 0 or "e" in text else ATOM)


def _written(op: Op, operands: Sequence[Any], show: Callable[[Any], Term]) -> Term:
    if op.variadic:
        return _listed(op, operands, show)
    terms = [show(x) for x in operands]
    first, last, binding = terms[0], terms[-1], _BINDING.get(op, ATOM)
    if op is ops.power:
        raised = _SUPERSCRIPTS.get(last.text) if type(operands[1]) is float else None
        return Term(first.within(ATOM) + (raised or f"^{last.within(ATOM)}"), POWER)
    if op is ops.mul:
        left, right = first.within(PRODUCT), last.within(PRODUCT, leading=False)
        adjacent = left.endswith(")") and right.startswith("(") and "/" not in left
        sign = " × " if type(operands[1]) is float else "" if adjacent else "·"
        return Term(left + sign + right, PRODUCT)
    if op is ops.bell:
        return Term(op.notation.format(first.within(ATOM)), binding)
    if op is ops.div:
        left = first.within(POWER if "/" in first.text else PRODUCT)
        return Term(op.notation.format(left, last.within(POWER)), binding)
    if binding == ATOM:
        return Term(op.notation.format(*[term.text for term in terms]))
    tail = last.within(SUM if op is ops.add else PRODUCT, leading=False)
    return Term(op.notation.format(*[term.text for term in terms[:-1]], tail), binding)


def _listed(
    op: Op, operands: Sequence[Any], show: Callable[[Any], Term], longest: float = _LONGEST_LIST
) -> Term:
    """A variadic operation, with the middle of a long list left out."""
    count = len(operands) // 2 if op is ops.dot else len(operands)
    shown = range(count) if count <= longest else (0, count - 1)
    if op is ops.dot:
        terms = [_written(ops.mul, (operands[i], operands[count + i]), show) for i in shown]
    else:
        terms = [show(operands[i]) for i in shown]
    if count > longest:
        terms.insert(1, Term("…"))
    if op is ops.dot and (not terms or type(operands[-1]) is not float or operands[-1] != 0):
        terms.append(show(operands[-1]))
    if op in (ops.dot, ops.total):
        return Term(" + ".join(t.within(SUM, leading=i == 0) for i, t in enumerate(terms)), SUM)
    return Term(op.notation.format(", ".join(term.text for term in terms)))
