"""Expressions as a teacher writes them, cut short where they are too long to read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from autograd import ops
from autograd.text import digits_for, number, subscript
from autograd.value import Value
from autograd.walking.expressions import (
    SUMS,
    Algebra,
    Expression,
    Part,
    logits,
    made_by,
    place,
    size,
)

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a formula holds together
DEEPEST = 60  # brackets within brackets
_SUPERSCRIPTS = {"2": "²", "3": "³"}
_LONGEST_LIST = 4  # terms of a total or a dot that are written out
_LINE = 80  # symbols in a formula that is read as one line


class Term(NamedTuple):
    text: str
    binding: int = ATOM

    def within(self, binding: int, leading: bool = True) -> str:
        """The text, in brackets where it would otherwise come apart."""
        loose = self.binding < binding or (not leading and self.text.startswith("−"))
        return f"({self.text})" if loose else self.text


_GAP = Term("…")


def name_term(name: str) -> Term:
    return Term(name, SUM if any(mark in name for mark in " +−*/·^") else ATOM)


def number_term(x: float, digits: int) -> Term:
    text = number(x, digits)
    return Term(text, PRODUCT if x < 0 or "e" in text else ATOM)


@dataclass
class Writer:
    """`show` writes a Value. With `room`, lists stay whole and that many symbols are allowed."""

    show: Callable[[Value], Term]
    digits: int
    room: int | None = None
    in_numbers: bool = False

    def write(self, part: Part) -> Term:
        room = self.room or _LINE
        return self._written(part, room if size(part) <= room else _LINE // 3, DEEPEST)

    def _written(self, part: Part, room: int, depth: int) -> Term:
        if isinstance(part, Value):
            return self.show(part)
        if not isinstance(part, Expression):
            return number_term(part, digits_for(part, self.digits, typed=7))
        if not depth or room < min(part.size, 3):
            return _GAP

        def each(parts: Sequence[Part]) -> list[Term]:
            rooms = _shared_out(room - 1, parts)
            return [self._written(x, share, depth - 1) for x, share in zip(parts, rooms)]

        op, parts = part.op, part.parts
        if op in SUMS:
            return _sum(part, each, whole=part.size <= room or part.count <= _LONGEST_LIST)
        if op.variadic or logits(part):
            return self._listed(part, each, whole=bool(self.room) and part.size <= room)
        terms = each(parts)
        first, last = terms[0], terms[-1]
        if op is ops.mul:
            return self._product(first, last, parts[1])
        if op is ops.div:
            left = first.within(
                POWER if "/" in first.text else PRODUCT, leading=not self.in_numbers
            )
            return Term(f"{left}/{last.within(POWER)}", PRODUCT)
        if op is ops.power:
            raised = None if isinstance(parts[1], Value) else _SUPERSCRIPTS.get(last.text)
            return Term(first.within(ATOM) + (raised or f"^{last.within(ATOM)}"), POWER)
        if op is ops.neg:
            return Term(f"−{last.within(PRODUCT, leading=False)}", PRODUCT)
        if op is ops.bell:
            return Term(op.notation.format(first.within(ATOM)), PRODUCT)
        if op is ops.share:
            return Term(op.notation.format(first.text, last.within(PRODUCT, leading=False)))
        return Term(op.notation.format(*[term.text for term in terms]))

    def _product(self, first: Term, last: Term, multiplier: Part) -> Term:
        left = first.within(PRODUCT, leading=not self.in_numbers)
        right = last.within(PRODUCT, leading=False)
        if self.in_numbers or isinstance(multiplier, float) or right[:1].isdigit():
            return Term(f"{left} × {right}", PRODUCT)
        adjacent = left.endswith(")") and right.startswith("(") and "/" not in left
        return Term(left + ("" if adjacent else "·") + right, PRODUCT)

    def _listed(
        self, part: Expression, each: Callable[[Sequence[Part]], list[Term]], whole: bool
    ) -> Term:
        """An operation on a list, with the middle of a long one left out."""
        op, items = part.op, logits(part) or part.parts
        count = len(items) // 2 if op is ops.dot else len(items)
        shown = range(count) if whole or count <= _LONGEST_LIST else (0, count - 1)
        if op is ops.dot:
            *both, bias = each([*[items[i + k] for i in shown for k in (0, count)], items[-1]])
            pairs = zip(both[::2], both[1::2], shown)
            terms = [self._product(w, x, items[count + i]) for w, x, i in pairs]
        else:
            terms = each([items[i] for i in shown])
        if len(shown) < count:
            terms.insert(1, _GAP)
        if op is ops.dot and not (terms and isinstance(items[-1], float) and items[-1] == 0):
            terms.append(bias)
        if op in (ops.dot, ops.total):
            return Term(" + ".join(t.within(SUM, leading=i == 0) for i, t in enumerate(terms)), SUM)
        listed = ", ".join(term.text for term in terms)
        if op is ops.share:
            return Term(f"softmax({listed}){subscript(place(part.first, items))}")
        return Term(op.notation.format(listed))


def _sum(part: Expression, each: Callable[[Sequence[Part]], list[Term]], whole: bool) -> Term:
    """a + b − c + …, without recursion, for `sum()` makes chains of any length."""
    links = [part]
    while whole and (earlier := made_by(links[-1].parts[0], *SUMS)):
        links.append(earlier)
    links.reverse()
    first, *rest = each([part.first, *[link.parts[1] for link in links]])
    text = [first.text if whole else f"{first.text} + …"]
    for link, term in zip(links, rest):
        sign, binding = ("+", SUM) if link.op is ops.add else ("−", PRODUCT)
        text.append(f"{sign} {term.within(binding, leading=False)}")
    return Term(" ".join(text), SUM)


def _shared_out(room: int, parts: Sequence[Part]) -> list[int]:
    """Short parts get all the room that they need, and long ones share what is left."""
    shares = [size(x) for x in parts]
    for done, i in enumerate(sorted(range(len(parts)), key=shares.__getitem__)):
        shares[i] = min(shares[i], room // (len(parts) - done))
        room -= shares[i]
    return shares


def formula(node: Value, name: Callable[[Value], str], digits: int, in_full: bool) -> str:
    writer = Writer(lambda x: name_term(name(x)), digits, 10**9 if in_full else None)
    return writer.write(Algebra().of([node])).text
