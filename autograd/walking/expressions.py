"""Derivatives in symbols: the table's own rules, chained and tidied as one would by hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count
from math import inf, isclose, isfinite, log, pi, sqrt
from typing import Any, TypeAlias

from autograd import ops
from autograd.op import Op
from autograd.passes.symbols import Symbol, derivative
from autograd.text import subscript
from autograd.value import Value

SUMS = (ops.add, ops.sub)
_PRODUCTS = (ops.mul, ops.div, ops.neg)
_serials = count()
_LARGEST_OPENED = 40  # multiplying out is exponential, so it is for small expressions only
_LARGEST_TIDIED = 200  # beyond this size nobody reads a product, and tidying it costs time


class Expression:
    """An operation on parts. `size` is how many symbols it takes to write out, `depth` how deep
    they nest. In a + b − c + …, `first` is a and `count` the number of terms."""

    __slots__ = ("count", "depth", "first", "op", "parts", "serial", "size")

    def __init__(self, op: Op, *parts: Part) -> None:
        self.op, self.parts, self.serial = op, parts, next(_serials)
        self.size: int = min(1 + sum(map(size, parts)), 1 << 60) if op.notation else 1
        self.depth: int = 1 + max([x.depth for x in parts if type(x) is Expression], default=0)
        self.first: Part = parts[0] if parts else self
        self.count: int = len(parts)
        if op in SUMS and isinstance(left := self.first, Expression) and left.op in SUMS:
            self.first, self.count = left.first, left.count + 1
            self.depth = max(left.depth, 1 + getattr(parts[1], "depth", 0))


Part: TypeAlias = Expression | Value | float  # a Value stands for its name
Powers: TypeAlias = dict[Part, float]


class TooLargeError(Exception):
    """An expression has outgrown `Algebra.largest`."""


class Unwritten(Op):
    """The slope of a custom operation whose rule works on numbers only: f′(x), or ∂₂f(a, b)."""

    def __init__(self, of: Op, position: int) -> None:
        name = f"{of.name}′" if of.arity == 1 else f"∂{subscript(position + 1)}{of.name}"
        notation = (
            name.replace("{", "{{").replace("}", "}}") + of.notation[of.notation.rfind("(") :]
        )
        super().__init__(name, notation, of.derivatives[position])
        self.of, self.position = of, position


def size(part: Part) -> int:
    return part.size if isinstance(part, Expression) else 1


PI = Expression(Op("pi", "π", lambda: pi))
# The slope of a maximum or a minimum, with the count of those that tie for it left unwritten.
WINS = Op("wins", "[{0} is {1}]", lambda x, best, ties: (x == best) / ties)
_TIES = Op("ties", "", lambda xs: xs[1:].count(xs[0]), float, variadic=True)
_COMPARISONS = (ops.less, ops.at_most, ops.equal, ops.unequal)
_CONSTANTS: dict[float, Part] = {  # as they stand in the table's rules
    log(2): Expression(ops.log, 2.0),
    log(10): Expression(ops.log, 10.0),
    2 / sqrt(pi): Expression(ops.div, 2.0, Expression(ops.sqrt, PI)),
}


def spelled_out(make: Callable[..., Expression], op: Op, *parts: Part) -> Expression | None:
    """One of the table's helpers, in the operations that it stands for."""
    if op is ops.bell:
        return make(ops.div, 1.0, make(ops.add, 1.0, make(ops.power, parts[0], 2.0)))
    if op is ops.gauss:
        return make(ops.exp, make(ops.neg, make(ops.power, parts[0], 2.0)))
    return make(ops.exp, make(ops.sub, *parts)) if op is ops.share else None


def _is_zero(part: Part) -> bool:
    return isinstance(part, float) and not part


def made_by(part: Part, *operations: Op) -> Expression | None:
    return part if isinstance(part, Expression) and part.op in operations else None


def links(chain: Expression) -> list[Expression]:
    """Each + and − of a + b − c + …, without recursion, for `sum()` makes chains of any length."""
    found = [chain]
    while earlier := made_by(found[-1].parts[0], *SUMS):
        found.append(earlier)
    return found[::-1]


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
        self.largest = inf  # the size at which a derivative is given up
        self._made: dict[tuple[Any, ...], Expression] = {}
        self._rules: dict[tuple[Op, int], tuple[list[Value], Sequence[Any]]] = {}

    def make(self, op: Op, *parts: Part) -> Expression:
        key = (op, *[x if isinstance(x, float) else id(x) for x in parts], *map(type, parts))
        if key not in self._made:
            self._made[key] = Expression(op, *parts)
        return self._made[key]

    def of(self, operations: Iterable[Value]) -> Expression:
        """The last of these nodes, oldest first, in terms of whatever they use from outside."""
        made: dict[Any, Any] = {}
        for node in operations:
            assert node.op is not None
            parts = [made.get(x, x) for x in node.operands]
            if node.op is ops.add and _is_zero(parts[0]) and isinstance(parts[1], Expression):
                made[node] = parts[1]  # the 0 that sum() starts from
            elif node.op is ops.add and made_by(parts[1], ops.residue):
                made[node] = parts[0]  # it mends rounding, and is 0 on paper
            else:
                made[node] = self.make(node.op, *parts)
        last: Expression = made[node]
        return last

    def slopes(self, of: Expression, result: Part) -> list[Part]:
        """The derivative with respect to each part. `result` is how to write the whole."""
        if of.op is ops.logsumexp:
            return [self.make(ops.share, x, result) for x in of.parts]
        if of.op in (ops.maximum, ops.minimum):
            ties = self.make(_TIES, of, *of.parts)
            return [self.make(WINS, x, of, ties) for x in of.parts]
        if (key := (of.op, len(of.parts))) not in self._rules:
            self._rules[key] = _run_on_symbols(*key)
        stand_ins, rules = self._rules[key]
        meant: dict[Any, Part] = dict(zip(stand_ins, (*of.parts, result)))
        return [
            self.make(rule, *of.parts) if isinstance(rule, Unwritten) else self._filled(rule, meant)
            for rule in rules
        ]

    def unpacked(self, of: Expression) -> Part | None:
        """What a custom operation stands for, if its value was written with our functions."""
        stand_ins = [Symbol() for _ in of.parts]
        try:
            return self._filled(of.op.value(*stand_ins), dict(zip(stand_ins, of.parts)))
        except (TypeError, ValueError):
            return None

    def _filled(self, rule: Any, meant: dict[Any, Part]) -> Part:
        """What a rule gave for symbols, with the parts that they stand for put in."""
        if not isinstance(rule, Value):
            return _CONSTANTS.get(rule) or self._term(float(rule), {})
        if rule not in meant and rule.op:
            meant[rule] = self._tidy(rule.op, *[self._filled(x, meant) for x in rule.operands])
        return meant.get(rule, rule)

    def gradient(
        self, of: Expression, names: Mapping[Part, Value], inputs: Iterable[Value]
    ) -> dict[Value, Part]:
        """The chain rule, in symbols. An expression among `names` is written as that Value."""
        expressions = within(of)
        wanted: set[Part] = set(inputs)
        for expression in expressions:
            if not wanted.isdisjoint(expression.parts):
                wanted.add(expression)
        arriving: dict[Part, list[Part]] = {of: [1.0]}
        for expression in reversed(expressions):
            if expression not in arriving:
                continue
            upstream = self.checked(self.sum(arriving.pop(expression)[::-1]))
            # Written out, the slopes of these two take their familiar forms: −a/b² and aᵇ·ln(a).
            spelled = expression.op in (ops.div, ops.power)
            result = expression if spelled else names.get(expression, expression)
            if parts := logits(expression):  # as one operation, so that it reads p·(1 − p)
                shares = [self.make(ops.share, z, expression.parts[1]) for z in parts]
                slopes = [self.product(-1.0, result, names.get(p, p)) for p in shares]
                own = self.product(result, self.make(ops.sub, 1.0, result))
                slopes[shares.index(expression)] = own
            else:
                parts, slopes = expression.parts, self.slopes(expression, result)
            for x, slope in zip(parts, slopes):
                if x in wanted:
                    arriving.setdefault(x, []).append(self.product(upstream, slope))
        return {x: self.sum(terms[::-1]) for x, terms in arriving.items() if isinstance(x, Value)}

    def checked(self, part: Part) -> Part:
        if size(part) > self.largest:
            raise TooLargeError
        return part

    def sum(self, terms: Sequence[Part]) -> Part:
        """The sum, with like terms collected. Brackets are opened, or common factors taken out,
        if that makes it shorter."""
        if len(terms) == 1:
            return terms[0]
        if not (products := [product for product in map(factors, terms) if product[0]]):
            return 0.0
        total = self._collected(products)
        if max(map(size, (total, *terms))) > _LARGEST_TIDIED:
            return total
        opened = self._collected([x for term in products for x in _opened(*term, alone=True)])
        return min(total, opened, self._factored(products), key=size)

    def _factored(self, products: Sequence[tuple[float, Powers]]) -> Part:
        number, first = products[0]
        number = abs(number) if number and all(abs(c) == abs(number) for c, _ in products) else 1.0
        common = {x: n for x, n in first.items() if all(p.get(x) == n for _, p in products)}
        rest = [(c / number, {x: p[x] for x in p if x not in common}) for c, p in products]
        return self._term(*factors(self._term(number, common), self._collected(rest)))

    def _collected(self, products: Iterable[tuple[float, Powers]]) -> Part:
        alike: dict[frozenset[Any], tuple[float, Powers]] = {}
        for coefficient, powers in products:
            key = frozenset(powers.items())
            earlier, powers = alike.get(key, (0.0, powers))
            alike[key] = 0.0 if _same(earlier, -coefficient) else earlier + coefficient, powers
        if not (terms := [term for term in alike.values() if term[0]]):
            return 0.0
        positive = next((i for i, (coefficient, _) in enumerate(terms) if coefficient > 0), 0)
        total = self._term(*terms.pop(positive))  # p − 1 rather than −1 + p
        for coefficient, powers in terms:
            op = ops.add if coefficient > 0 else ops.sub
            total = self.make(op, total, self._term(abs(coefficient), powers))
        return total

    def product(self, *parts: Part) -> Part:
        """The product: its number first, like factors gathered, and one fraction bar."""
        left = [x for x in parts if not (isinstance(x, float) and x == 1)]
        if any(map(_is_zero, left)):
            return 0.0
        if len(left) < 2:
            return left[0] if left else 1.0
        number, powers = factors(*left)
        whole = self._term(number, powers)
        if size(whole) > _LARGEST_OPENED or not _cancels_inside(powers):
            return whole
        opened = self._collected(_opened(number, powers))  # cross-entropy's p − y comes of this
        return min(whole, opened, self._factored([*_opened(*factors(opened))]), key=size)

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
        return [x if n == 1 else self.make(ops.power, x, self._term(n, {})) for x, n in chosen]

    def _tidy(self, op: Op, *parts: Part) -> Part:
        """One operation of a rule, without its `× 1`, `+ 0` and `^1`."""
        last = parts[-1] if isinstance(parts[-1], float) else None
        if op in (*SUMS, *_COMPARISONS) and last is not None and isinstance(parts[0], float):
            return float(op.value(*parts))
        if op in (ops.equal, ops.unequal) and last == 0 and made_by(parts[0], *_COMPARISONS):
            return parts[0] if op is ops.unequal else self.make(ops.sub, 1.0, parts[0])
        if (op in SUMS and last == 0) or (op is ops.power and last == 1):
            return parts[0]
        whole = spelled_out(self.make, op, *parts) or self.make(op, *parts)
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
    spare = 3  # large products to open all the same, since they may have few factors
    while waiting:
        x, n = waiting.pop()
        if isinstance(x, float) and x and 0 < abs(c := _scaled(coefficient, x, n)) < inf:
            coefficient = c
        elif _is_zero(x) and n == 1:
            return 0.0, {}
        elif (inner := made_by(x, *_PRODUCTS)) and (inner.size <= _LARGEST_TIDIED or spare > 0):
            spare -= inner.size > _LARGEST_TIDIED
            coefficient *= -1 if inner.op is ops.neg else 1
            signs = (n, -n if inner.op is ops.div else n)
            waiting += reversed(list(zip(inner.parts, signs)))
        else:
            # (xᵃ)ⁿ is xᵃⁿ for a whole n only: √(x²) is not x.
            while not n % 1 and (inner := made_by(x, ops.power)) and type(inner.parts[1]) is float:
                x, n = inner.parts[0], n * inner.parts[1]
            powers[x] = powers.get(x, 0.0) + n
    return coefficient, {x: n for x, n in powers.items() if n}


def _opened(
    coefficient: float, powers: Powers, alone: bool = False
) -> Iterator[tuple[float, Powers]]:
    """The terms of a product with its brackets multiplied out, the longest first.
    With `alone`, only a bracket that is multiplied by no more than a number is."""
    sums = [x for x, n in powers.items() if n == 1 and made_by(x, *SUMS)]
    bracket = max(sums, key=size, default=None)
    if not isinstance(bracket, Expression) or (alone and len(powers) > 1):
        yield coefficient, powers
        return
    for sign, term in zip((1, bracket.op.value(0, 1)), bracket.parts):
        number, inside = factors(sign * coefficient, term)
        both = {
            x: inside.get(x, 0) + powers.get(x, 0) * (x is not bracket) for x in inside | powers
        }
        yield from _opened(number, {x: n for x, n in both.items() if n}, alone)


def _cancels_inside(powers: Powers) -> bool:
    """Whether one factor is a denominator within another, as in (a/p + b)·p."""
    brackets = [x for x in powers if made_by(x, *SUMS)]
    quotients = [x for bracket in brackets for x in within(bracket) if x.op is ops.div]
    return any(powers.get(x.parts[1], 0) > 0 for x in quotients)


def _scaled(coefficient: float, x: float, n: float) -> float:
    return coefficient * x if n == 1 else coefficient / x


def _as_fraction(x: float, has_bar: bool) -> tuple[float, float]:
    """2/3 rather than 0.6667, and 1/(2·√x) rather than 0.5/√x."""
    short = _same(x, typed := float(f"{x:.7g}"))
    if isfinite(x) and (not short or (has_bar and x % 1)):
        top, bottom = Fraction(x).limit_denominator(10**6).as_integer_ratio()
        if _same(top / bottom, x) and abs(top) <= (1 if short else 1000):
            return float(top), float(bottom)
    return typed if short else x, 1.0


def _same(a: float, b: float) -> bool:
    """But for rounding: 0.1 × 3 is 0.3."""
    return isclose(a, b, rel_tol=1e-15)


def _run_on_symbols(op: Op, arity: int) -> tuple[list[Value], Sequence[Any]]:
    """Symbols for the operands and the result, and each derivative in terms of them."""
    stand_ins: list[Value] = [Symbol() for _ in range(arity + 1)]
    if op.variadic:
        return stand_ins, op.slopes(tuple(stand_ins[:-1]), stand_ins[-1])
    rules = []
    *operands, result = stand_ins
    for position in range(arity):
        try:
            rules.append(derivative(op, position, operands, result, textbook=True, guarded=False))
        except (TypeError, ValueError):
            rules.append(Unwritten(op, position))
    return stand_ins, rules
