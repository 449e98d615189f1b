"""Our expressions as SymPy's. Only values are spelled here; derivatives come from the table."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from autograd import ops
from autograd.text import is_short
from autograd.value import Value
from autograd.walking.expressions import (
    PI,
    SUMS,
    WINS,
    Expression,
    Part,
    Unwritten,
    links,
    logits,
    made_by,
)
from autograd.walking.graph import Graph


def _nests(x: Any, deep: int) -> bool:
    """Whether it has functions within functions to that depth."""
    left = deep - isinstance(x, sp.Function)
    return not left or any(_nests(argument, left) for argument in x.args)


def _one_if(relation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: sp.Piecewise((1, relation(a, b)), (0, True))


def _normal_cdf(x: Any) -> Any:
    return (1 + sp.erf(x / sp.sqrt(2))) / 2


# By the operation's name. The others have the same name in SymPy.
_SPELLINGS: dict[str, Callable[..., Any]] = {
    "abs": sp.Abs,
    "arctan": sp.atan,
    "at_most": _one_if(sp.Le),
    "bell": lambda x: 1 / (1 + x**2),
    "detach": lambda x: x,
    "equal": _one_if(sp.Eq),
    "gauss": lambda x: sp.exp(-(x**2)),
    "gelu": lambda x: x * _normal_cdf(x),
    "leaky_relu": lambda x, slope: sp.Max(x, 0) + slope * sp.Min(x, 0),
    "less": _one_if(sp.Lt),
    "log1p": lambda x: sp.log(1 + x),
    "log2": lambda x: sp.log(x) / sp.log(2),
    "log10": lambda x: sp.log(x) / sp.log(10),
    "logsumexp": lambda *xs: sp.log(sp.Add(*map(sp.exp, xs))),
    "maximum": sp.Max,
    "mean": lambda *xs: sp.Add(*xs) / len(xs),
    "minimum": sp.Min,
    "normal_cdf": _normal_cdf,
    "normal_pdf": lambda x: sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi),
    "relu": lambda x: sp.Max(x, 0),
    "residue": lambda x: sp.S.Zero,
    "sigmoid": lambda x: 1 / (1 + sp.exp(-x)),
    "softmax": lambda z, normaliser: sp.exp(z - normaliser),
    "softplus": lambda x: sp.log(1 + sp.exp(x)),
    "step": lambda x: sp.Heaviside(x, 0),
    "take": lambda i, *table: sp.Piecewise(*[(x, sp.Eq(i, k)) for k, x in enumerate(table)]),
    "unequal": _one_if(sp.Ne),
    "where": lambda c, a, b: sp.Piecewise((a, sp.Ne(c, 0)), (b, True)),
}


class Converter:
    """Symbols are made from names directly: nothing that a user wrote is ever parsed."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._set_aside: dict[Any, Any] = {}

    def whole(self, part: Part) -> Any:
        """SymPy's tidying takes time exponential in the nesting of functions, so it is shown a
        dummy for each deep one, which is put back untouched at the end."""
        converted = self.convert(part)
        meant: dict[Any, Any] = {}
        with sp.evaluate(not self._set_aside):
            for deep, dummy in self._set_aside.items():
                meant[dummy] = deep.xreplace(meant)
            return converted.xreplace(meant)

    def convert(self, part: Part) -> Any:
        if isinstance(part, Value):
            return self.symbol(part)
        if not isinstance(part, Expression):
            return self.number(part)
        op = part.op
        if op in SUMS:
            later = [(x.op.value(0, 1), self.convert(x.parts[1])) for x in links(part)]
            return self.sum([self.convert(part.first), *[self.product(*x) for x in later]])
        if op in (ops.total, ops.dot):
            return self.sum(self.terms(part))
        if op not in (ops.mul, ops.div, ops.neg, ops.power):
            call = self.function(part)
            hyperbolic = isinstance(call, HyperbolicFunction)  # the slowest, being expanded
            slow = _nests(call, 3) or (hyperbolic and call.args[0].has(sp.Function, sp.Pow))
            return self._set_aside.setdefault(call, sp.Dummy()) if slow else call
        if op is ops.power:
            return self.power(*map(self.convert, part.parts))
        return self.product(*self.factors(part))

    def factors(self, part: Part) -> list[Any]:
        """All at once, for of two SymPy would multiply a number into the brackets."""
        if not (product := made_by(part, ops.mul, ops.div, ops.neg)):
            return [self.convert(part)]
        last = self.factors(product.parts[-1])
        first = [-1] if product.op is ops.neg else self.factors(product.first)
        return first + ([self.power(sp.S(x), -1) for x in last] if product.op is ops.div else last)

    def terms(self, part: Expression) -> list[Any]:
        items = [self.convert(x) for x in part.parts]
        if part.op is ops.total:
            return items
        weights, inputs, bias = ops.split_dot(items)
        return [*map(self.product, weights, inputs), bias]

    def symbol(self, node: Value) -> Any:
        return sp.Symbol(self.graph.name(node))

    def number(self, x: float) -> Any:
        """0.7 as 7/10, so that the algebra is exact."""
        typed = is_short(x) and (not x or 1e-12 < abs(x) < 1e6)
        return sp.Rational(repr(x)) if typed else sp.Float(x)

    def sum(self, terms: list[Any]) -> Any:
        return sp.Add(*terms)

    def product(self, *factors: Any) -> Any:
        return sp.Mul(*factors)

    def power(self, base: Any, exponent: Any) -> Any:
        return sp.Pow(base, exponent)

    def function(self, part: Expression) -> Any:
        op = part.op
        if all_logits := logits(part):
            powers = [sp.exp(self.convert(z)) for z in (part.first, *all_logits)]
            return powers[0] / sp.Add(*powers[1:])
        if op is PI.op:
            return sp.pi
        if op is WINS and isinstance(extreme := part.parts[1], Expression):
            return self._share_of(extreme, part.first)
        if ops.TABLE.get(op.name) is op:
            spelling = _SPELLINGS.get(op.name) or getattr(sp, op.name)
            return spelling(*map(self.convert, part.parts))
        if isinstance(op, Unwritten):
            return sp.Function(op.of.name)(*map(self.convert, part.parts)).fdiff(op.position + 1)
        if (meaning := self.graph.algebra.unpacked(part)) is not None:
            return self.convert(meaning)
        return sp.Function(op.name)(*map(self.convert, part.parts))

    def _share_of(self, extreme: Expression, operand: Part) -> Any:
        """1 for the operand that is the maximum or the minimum, split evenly in a tie."""
        x, all_ = self.convert(operand), [self.convert(part) for part in extreme.parts]
        if len(all_) == 2:
            lead = 2 * x - sp.Add(*all_)
            return sp.Heaviside(lead if extreme.op is ops.maximum else -lead)
        best, equal = self.convert(extreme), _one_if(sp.Eq)
        return equal(x, best) / sp.Add(*[equal(other, best) for other in all_])
