"""Expressions as a teacher writes them, cut short where they are too long to read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autograd import ops
from autograd.op import Op
from autograd.text import digits_for, number, subscript
from autograd.value import Value
from autograd.walking.expressions import (
    SUMS,
    WINS,
    Expression,
    Part,
    links,
    logits,
    made_by,
    place,
    size,
    spelled_out,
)

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a formula holds together
DEEPEST = 120  # brackets within brackets
_SUPERSCRIPTS = {"2": "²", "3": "³"}
_COMES_APART = re.compile(r"[ +\-−*/·]")  # in a name, outside the braces of h_{t-1}
_LONGEST_LIST = 4  # terms of a total or a dot that are written out
_LINE = 80  # symbols in a formula that is read as one line


def _written_as(notation: str, *parts: Part, listed: bool = False) -> Expression:
    """Something that is only ever written."""
    return Expression(Op(notation, notation, float, float, variadic=listed), *parts)


GAP = _written_as("…")


def readable(part: Part, room: int | None = None) -> Part:
    """The expression as it is to be shown. With `room`, it is whole if it has at most that many
    symbols. Otherwise long lists lose their middle, and what is still too long becomes `…`."""
    if size(part) > (room or _LINE):
        return _shown(part, _LINE // 3, DEEPEST, whole_lists=False)
    return _shown(part, size(part), DEEPEST, whole_lists=room is not None)


def _shown(part: Part, room: int, depth: int, whole_lists: bool) -> Part:
    if not isinstance(part, Expression) or not part.parts:
        return part
    if not depth or room < min(part.size, 3):
        return GAP

    def each(parts: Sequence[Part]) -> list[Part]:
        rooms = _shared_out(room - 1, parts)
        return [_shown(x, share, depth - 1, whole_lists) for x, share in zip(parts, rooms)]

    def ends(items: Sequence[Part]) -> Sequence[Part]:
        return items if whole_lists or len(items) <= _LONGEST_LIST else (items[0], GAP, items[-1])

    op, parts = part.op, part.parts
    if op in SUMS:
        whole = part.size <= room or part.count <= _LONGEST_LIST
        chain = links(part) if whole else [Expression(ops.add, part.first, GAP), part]
        total, *terms = each([part.first, *[link.parts[1] for link in chain]])
        for link, term in zip(chain, terms):
            total = Expression(link.op, total, term)
        return total
    if op is ops.dot:
        weights, inputs, bias = ops.split_dot(parts)
        *both, bias = each([*ends(weights), *ends(inputs), bias])
        pairs = zip(ends(weights), both, both[len(ends(weights)) :])
        terms = [GAP if given is GAP else Expression(ops.mul, w, x) for given, w, x in pairs]
        unwritten = terms and isinstance(bias, float) and not bias
        return Expression(ops.total, *terms, *([] if unwritten else [bias]))
    if all_logits := logits(part):
        which = subscript(place(part.first, all_logits))
        return _written_as(f"softmax({{0}}){which}", *each(ends(all_logits)), listed=True)
    if op is ops.take:
        index, *table = each([part.first, *ends(parts[1:])])
        return _written_as("take({0}, {1})", _written_as("[{0}]", *table, listed=True), index)
    if op is WINS:
        parts = parts[:2]
    if op is ops.where and isinstance(part.first, float):
        parts = (_written_as("true" if part.first else "false"), *parts[1:])
    parts = tuple(each(ends(parts) if op.variadic else parts))
    return spelled_out(Expression, op, *parts) or Expression(op, *parts)


def _shared_out(room: int, parts: Sequence[Part]) -> list[int]:
    """Short parts get all the room that they need, and long ones share what is left."""
    shares = [size(x) for x in parts]
    for done, i in enumerate(sorted(range(len(parts)), key=shares.__getitem__)):
        shares[i] = min(shares[i], room // (len(parts) - done))
        room -= shares[i]
    return shares


class Term(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int, leading: bool = True) -> str:
        """The text, in brackets where it would otherwise come apart."""
        loose = self.binding < binding or (not leading and self.text.startswith("−"))
        return f"({self.text})" if loose else self.text


def name_term(name: str) -> Term:
    if _COMES_APART.search(re.sub(r"\{[^{}]*\}", "", name)):
        return Term(name, SUM)
    return Term(name, POWER if "^" in name else ATOM)


def number_term(x: float, digits: int) -> Term:
    text = number(x, digits)
    return Term(text, PRODUCT if x < 0 or "e" in text else ATOM)


@dataclass
class Writer:
    """`show` writes a Value. Among numbers a product is always a ×."""

    show: Callable[[Value], Term]
    digits: int
    in_numbers: bool = False

    def write(self, part: Part, room: int | None = None) -> Term:
        return self._term(readable(part, room))

    def _term(self, part: Part) -> Term:
        if isinstance(part, Value):
            return self.show(part)
        if not isinstance(part, Expression):
            return number_term(part, digits_for(part, self.digits, typed=7))
        op = part.op
        if op in SUMS:
            return self._sum(part.first, [(link.op, link.parts[1]) for link in links(part)])
        if op is ops.total:
            return self._sum(part.first, [(ops.add, x) for x in part.parts[1:]])
        terms = [self._term(x) for x in part.parts]
        if op is ops.mul:
            return self._product(terms[0], terms[1], by_number=isinstance(part.parts[1], float))
        if op is ops.div:
            binding = POWER if made_by(part.first, ops.div) else PRODUCT
            left = terms[0].within(binding, leading=not self.in_numbers)
            return Term(f"{left}/{terms[1].within(POWER)}", PRODUCT)
        if op is ops.power:
            raised = isinstance(part.parts[1], float) and _SUPERSCRIPTS.get(terms[1].text)
            return Term(terms[0].within(ATOM) + (raised or f"^{terms[1].within(ATOM)}"), POWER)
        if op is ops.neg:
            return Term(f"−{terms[0].within(PRODUCT, leading=False)}", PRODUCT)
        texts = [term.text for term in terms]
        return Term(op.notation.format(*[", ".join(texts)] if op.variadic else texts))

    def _sum(self, first: Part, rest: Sequence[tuple[Op, Part]]) -> Term:
        start = self._term(first)
        texts = [start.text]
        for op, part in rest:
            sign, binding = ("+", SUM) if op is ops.add else ("−", PRODUCT)
            texts.append(f"{sign} {self._term(part).within(binding, leading=False)}")
        return Term(" ".join(texts), SUM) if rest else start

    def _product(self, first: Term, last: Term, by_number: bool) -> Term:
        left = first.within(PRODUCT, leading=not self.in_numbers)
        right = last.within(PRODUCT, leading=False)
        if self.in_numbers or by_number or right[:1].isdigit():
            return Term(f"{left} × {right}", PRODUCT)
        adjacent = left.endswith(")") and right.startswith("(") and "/" not in left
        return Term(left + ("" if adjacent else "·") + right, PRODUCT)
