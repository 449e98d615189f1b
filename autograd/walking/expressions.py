"""Derivatives in symbols: the table's own rules, chained and tidied as one would by hand."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from math import isclose, isfinite
from typing import Any, TypeAlias

from autograd import ops
from autograd.op import Op
from autograd.passes.symbols import derivative, symbol
from autograd.text import is_short
from autograd.value import Value

SUMS = (ops.add, ops.sub)
_PRODUCTS = (ops.mul, ops.div, ops.neg)
_LARGEST_TIDIED = 200  # beyond this size nobody reads a product, and tidying it costs time


class Expression:
    """An operation on parts. `size` is how many symbols it takes to write out, `depth` how deep
    they nest. In a + b − c + …, `first` is a and `count` the number of terms."""

    __slots__ = ("count", "depth", "first", "op", "parts", "serial", "size")

    def __init__(self, op: Op, parts: tuple[Part, ...], serial: int) -> None:
        self.op, self.parts, self.serial = op, parts, serial
        self.size: int = min(1 + sum(map(size, parts)), 1 << 60)
        self.depth: int = 1 + max([x.depth for x in parts if type(x) is Expression], default=0)
        self.first: Part = parts[0]
        self.count: int = len(parts)
        if op in SUMS and isinstance(left := parts[0], Expression) and left.op in SUMS:
            self.first, self.count = left.first, left.count + 1
            self.depth = max(left.depth, 1 + getattr(parts[1], "depth", 0))


Part: TypeAlias = Expression | Value | float  # a Value stands for its name
Powers: TypeAlias = dict[Part, float]


class Unwritten(Op):
    """The slope of a custom operation whose rule works on numbers only: f′(x), or ∂₂f(a, b)."""

    def __init__(self, of: Op, position: int) -> None:
        count = len(of.derivatives)
        name = f"{of.name}′" if count == 1 else f"∂{position + 1}{of.name}"
        notation = (
            name.replace("{", "{{").replace("}", "}}") + of.notation[of.notation.rfind("(") :]
        )
        super().__init__(name, notation, of.derivatives[position])


def size(part: Part) -> int:
    return part.size if isinstance(part, Expression) else 1


def _is_zero(part: Part) -> bool:
    return isinstance(part, float) and not part


def made_by(part: Part, *operations: Op) -> Expression | None:
    return part if isinstance(part, Expression) and part.op in operations else None


def logits(part: Part) -> tuple[Part, ...]:
    """All the logits, if this is one output of a softmax that is written out whole."""
    share = made_by(part, ops.share)
    normaliser = share and made_by(share.parts[1], ops.logsumexp)
    return normaliser.parts if share and normaliser and place(share.first, normaliser.parts) else ()


def place(part: Part, parts: Sequence[Part]) -> int:
    """Where the part stands, counting from 1; else 0. A Value is not the number that it holds."""
    return next((i for i, x in enumerate(parts, 1) if type(x) is type(part) and x == part), 0)


class Algebra:
    """Makes expressions. Equal ones are the same object, so like terms are found at once."""

    def __init__(self) -> None:
        self._made: dict[tuple[Any, ...], Expression] = {}
        self._rules: dict[tuple[Op, int], tuple[list[Value], Sequence[Any]]] = {}

    def make(self, op: Op, *parts: Part) -> Expression:
        key = (op, *[x if isinstance(x, float) else id(x) for x in parts], *map(type, parts))
        if key not in self._made:
            self._made[key] = Expression(op, parts, len(self._made))
        return self._made[key]

    def of(self, operations: Iterable[Value]) -> Expression:
        """The last of these nodes, oldest first, in terms of whatever they use from outside."""
        made: dict[Any, Expression] = {}
        for node in operations:
            assert node.op is not None
            parts = [made.get(x, x) for x in node.operands]
            if node.op is ops.add and _is_zero(parts[0]) and isinstance(parts[1], Expression):
                made[node] = parts[1]  # the 0 that sum() starts from
            else:
                made[node] = self.make(node.op, *parts)
        return made[node]

    def slopes(self, of: Expression, result: Part) -> list[Part]:
        """The derivative with respect to each part. `result` is how to write the whole."""
        if of.op is ops.logsumexp:
            return [self.make(ops.share, x, result) for x in of.parts]
        if (key := (of.op, len(of.parts))) not in self._rules:
            self._rules[key] = _run_on_symbols(*key)
        stand_ins, rules = self._rules[key]
        meant: dict[Any, Part] = dict(zip(stand_ins, (*of.parts, result)))

        def filled(rule: Any) -> Part:
            if isinstance(rule, Unwritten):
                return self.make(rule, *of.parts)
            if not isinstance(rule, Value):
                return self._term(float(rule), {})
            if rule not in meant and rule.op:
                meant[rule] = self._tidy(rule.op, *map(filled, rule.operands))
            return meant.get(rule, rule)

        return [filled(rule) for rule in rules]

    def gradient(self, of: Expression, names: Mapping[Part, Value]) -> dict[Value, Part]:
        """The chain rule, in symbols. An expression among `names` is written as that Value."""
        arriving: dict[Part, list[Part]] = {of: [1.0]}
        for expression in reversed(within(of)):
            if expression not in arriving:
                continue
            upstream = self.sum(arriving.pop(expression))
            # As −(a/b)/b, the slope of a quotient tidies to the familiar −a/b².
            result = expression if expression.op is ops.div else names.get(expression, expression)
            if parts := logits(expression):  # as one operation, so that it reads p·(1 − p)
                shares = [self.make(ops.share, z, expression.parts[1]) for z in parts]
                slopes = [self.product(-1.0, result, names.get(p, p)) for p in shares]
                own = self.product(result, self.make(ops.sub, 1.0, result))
                slopes[shares.index(expression)] = own
            else:
                parts, slopes = expression.parts, self.slopes(expression, result)
            for x, slope in zip(parts, slopes):
                if not isinstance(x, float):
                    arriving.setdefault(x, []).append(self.product(upstream, slope))
        return {x: self.sum(terms) for x, terms in arriving.items() if isinstance(x, Value)}

    def sum(self, terms: Sequence[Part]) -> Part:
        """The sum, with like terms collected."""
        if len(terms) == 1:
            return terms[0]
        alike: dict[frozenset[Any], tuple[float, Powers]] = {}
        for coefficient, powers in map(factors, terms):
            key = frozenset(powers.items())
            earlier, powers = alike.get(key, (0.0, powers))
            alike[key] = earlier + coefficient, powers
        total: Part | None = None
        for coefficient, powers in alike.values():
            if coefficient and total is None:
                total = self._term(coefficient, powers)
            elif coefficient and total is not None:
                op = ops.add if coefficient > 0 else ops.sub
                total = self.make(op, total, self._term(abs(coefficient), powers))
        return 0.0 if total is None else total

    def product(self, *parts: Part) -> Part:
        """The product: its number first, like factors gathered, and one fraction bar."""
        left = [x for x in parts if not (isinstance(x, float) and x == 1)]
        if len(left) < 2:
            return left[0] if left else 1.0
        return self._term(*factors(*left))

    def _term(self, coefficient: float, powers: Powers) -> Part:
        if not coefficient:
            return 0.0
        above, below = self._raised(powers, 1), self._raised(powers, -1)
        top, bottom = _as_fraction(coefficient, bool(below))
        if top == -1 and above:
            above[0] = self.make(ops.neg, above[0])
        elif top != 1 or not above:
            above.insert(0, top)
        if bottom != 1:
            below.insert(0, bottom)
        for row in (above, below):
            while len(row) > 1:
                row[:2] = [self.make(ops.mul, *row[:2])]
        return self.make(ops.div, *above, *below) if below else above[0]

    def _raised(self, powers: Powers, sign: int) -> list[Part]:
        chosen = [(x, n * sign) for x, n in powers.items() if n * sign > 0]
        return [x if n == 1 else self.make(ops.power, x, n) for x, n in chosen]

    def _tidy(self, op: Op, *parts: Part) -> Part:
        """One operation of a rule, without its `× 1`, `+ 0` and `^1`."""
        last = parts[-1] if isinstance(parts[-1], float) else None
        if op in SUMS and last is not None and isinstance(parts[0], float):
            return float(op.value(*parts))
        if (op in SUMS and last == 0) or (op is ops.power and last == 1):
            return parts[0]
        whole = self.make(op, *parts)
        return self._term(*factors(whole)) if op in (*_PRODUCTS, ops.power) else whole


def within(whole: Part) -> list[Expression]:
    """Each expression in this one, once: parts before what they are part of."""
    found = [whole] if isinstance(whole, Expression) else []
    seen = set(found)
    for expression in found:
        for x in expression.parts:
            if isinstance(x, Expression) and x not in seen:
                seen.add(x)
                found.append(x)
    return sorted(found, key=lambda expression: expression.serial)


def factors(*parts: Part) -> tuple[float, Powers]:
    """A product as a number, and the power of each other factor."""
    coefficient, waiting = 1.0, [(x, 1.0) for x in reversed(parts)]
    powers: Powers = {}
    while waiting:
        x, n = waiting.pop()
        if isinstance(x, float) and (n == 1 or x) and isfinite(c := _scaled(coefficient, x, n)):
            coefficient = c
        elif (inner := made_by(x, *_PRODUCTS)) and inner.size <= _LARGEST_TIDIED:
            coefficient *= -1 if inner.op is ops.neg else 1
            signs = (n, -n if inner.op is ops.div else n)
            waiting += reversed(list(zip(inner.parts, signs)))
        else:
            if (inner := made_by(x, ops.power)) and isinstance(inner.parts[1], float):
                x, n = inner.parts[0], n * inner.parts[1]
            powers[x] = powers.get(x, 0.0) + n
    return coefficient, {x: n for x, n in powers.items() if n}


def _scaled(coefficient: float, x: float, n: float) -> float:
    return coefficient * x if n == 1 else coefficient / x


def _as_fraction(x: float, has_bar: bool) -> tuple[float, float]:
    """2/3 rather than 0.6667, and 1/(2·√x) rather than 0.5/√x."""
    if not is_short(x) or (has_bar and x % 1):
        near = Fraction(x).limit_denominator(1000)
        if isclose(near, x, rel_tol=1e-15) and (abs(near.numerator) == 1 or not is_short(x)):
            return float(near.numerator), float(near.denominator)
    return x, 1.0


def _run_on_symbols(op: Op, count: int) -> tuple[list[Value], Sequence[Any]]:
    """Symbols for the operands and the result, and each derivative in terms of them."""
    stand_ins: list[Value] = [symbol() for _ in range(count + 1)]
    if op.variadic:
        return stand_ins, op.derivatives[0](tuple(stand_ins[:-1]), stand_ins[-1])
    rules = []
    *operands, result = stand_ins
    for position in range(count):
        try:
            rules.append(derivative(op, position, operands, result, textbook=True, guarded=False))
        except (TypeError, ValueError):
            rules.append(Unwritten(op, position))
    return stand_ins, rules
