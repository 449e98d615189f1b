"""The operations of a learner's class, expressions made of them, and how to see them called."""

from __future__ import annotations

import inspect
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from math import nan
from threading import RLock, get_ident
from typing import Any, NamedTuple

from autograd.checking.calling import accepts
from autograd.value import Value

_OPERATORS = {"add": "+", "mul": "*", "sub": "-", "truediv": "/", "pow": "**"}
_SPELLINGS = {"ln": "log", "atan": "arctan", "abs": "__abs__", "neg": "__neg__", "div": "truediv"}
_STANDARD = "exp log sqrt sin cos tan arctan sinh cosh tanh sigmoid relu softplus erf log2 log10"
_STANDARD += " log1p __abs__ __neg__"
# Ours has none of these, or their definitions vary. Their own values give their slopes.
_OTHERS = "leakyrelu gelu elu selu silu swish mish softsign square reciprocal asin acos expm1"
_patching = RLock()


class Operation(NamedTuple):
    """A method of theirs, with its counterpart if we have one. Call it to make a Term."""

    method: str
    notation: str
    theirs: Callable[..., Any]
    ours: Callable[..., Any] | None
    reflected: bool = False

    @property
    def arity(self) -> int:
        return self.notation.count("{}")

    def __call__(self, *operands: Term | float) -> Term:
        return Term(nan, self, operands)


_LEAF = Operation("", "", float, None)


@dataclass(eq=False, repr=False)
class Term:
    """A leaf that holds `number`, or an operation on other terms and plain numbers."""

    number: float = nan
    op: Operation = _LEAF
    operands: Sequence[Term | float] = ()
    serial: int = field(default_factory=count().__next__)

    @property
    def inputs(self) -> list[Term]:
        return [x for x in self.operands if isinstance(x, Term)]

    def graph(self) -> list[Term]:
        terms, seen = [self], {self}
        for term in terms:
            terms += (fresh := set(term.inputs) - seen)
            seen |= fresh
        return sorted(terms, key=lambda term: term.serial)

    def text(self, names: dict[Term, str]) -> str:
        """As Python, with brackets round any operand that is not a name or a call."""

        def operand(x: Term | float) -> str:
            if not isinstance(x, Term):
                return f"({x!r})" if x < 0 else repr(x)
            bare = x in names or x.op.notation.endswith(")") or self.op.notation.startswith("abs")
            return (names.get(x) or x.text(names)) if bare else f"({x.text(names)})"

        return self.op.notation.format(*map(operand, self.operands))

    def written(self) -> tuple[str, dict[Term, str]]:
        """The whole expression, and the names in it. A term that is used twice gets a name."""
        terms = self.graph()
        uses = Counter(x for term in terms for x in term.inputs)
        leaves = dict(zip([x for x in terms if not x.operands], "abcdefghijk"))
        shared = dict(zip([x for x in terms if x.operands and uses[x] > 1], "uvwxyzpqrst"))
        names = leaves | shared
        lines = [f"{name} = {term.text(names)}; " for term, name in shared.items()]
        at = ", ".join(f"{name} = {x.number!r}" for x, name in leaves.items())
        return f"{''.join(lines)}{self.text(names)} at {at}", names


def operations_of(kind: type) -> dict[str, Operation]:
    """By method. One with an unknown name is never called, since it might draw, save or train."""
    found = []
    for name, symbol in _OPERATORS.items():
        plain, in_place = getattr(operator, name), getattr(operator, f"i{name}")
        found.append(Operation(f"__{name}__", f"{{}} {symbol} {{}}", plain, plain))
        found.append(Operation(f"__r{name}__", f"{{}} {symbol} {{}}", plain, plain, True))
        found.append(Operation(f"__i{name}__", f"{{}} {symbol}= {{}}", in_place, plain))
    found.append(Operation("__neg__", "-{}", operator.neg, operator.neg))
    found.append(Operation("__abs__", "abs({})", abs, abs))
    for method in methods_of(kind):
        name = method.lower().replace("y_r", "yr")  # LeakyReLU or leaky_relu
        name, call = _SPELLINGS.get(name, name), partial(_call, method)
        if name in _OPERATORS and accepts(getattr(kind, method), 2):
            found.append(Operation(method, f"{{}}.{method}({{}})", call, getattr(operator, name)))
        elif name in f"{_STANDARD} {_OTHERS}".split() and accepts(getattr(kind, method), 1):
            ours = getattr(Value, name, None) if name in _STANDARD.split() else None
            found.append(Operation(method, f"{{}}.{method}()", call, ours))
    return {op.method: op for op in found if op.method in dir(kind)}


def methods_of(kind: type) -> list[str]:
    names = [name for name in dir(kind) if not name.startswith("_")]
    return [name for name in names if inspect.isroutine(getattr(kind, name, None))]


def _call(method: str, value: Any, *others: Any) -> Any:
    return getattr(value, method)(*others)


@contextmanager
def watching(
    kind: type, operations: dict[str, Operation], tell: Callable[[Operation, Any, Any, int], None]
) -> Iterator[None]:
    """Within the block, `tell` gets each call's operation, operands, result and depth.

    This shows that a class's `-` is made of its `+` and `*` without reading its private fields.
    A call that raises has the result None. The class gets its own methods back afterwards.
    """
    depth, thread = 0, get_ident()

    def watched(op: Operation, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*operands: Any, **options: Any) -> Any:
            nonlocal depth
            if get_ident() != thread or options or len(operands) != op.arity:
                return method(*operands, **options)
            depth, result = depth + 1, None
            try:
                result = method(*operands)
                return result
            finally:
                depth -= 1
                tell(op, operands[::-1] if op.reflected else operands, result, depth)

        return call

    with _patching, ExitStack() as restore:
        for name, op in operations.items():
            home = next(base for base in kind.__mro__ if name in vars(base))
            own = vars(home)[name]
            with suppress(TypeError):  # a class that is written in C cannot be watched
                setattr(home, name, watched(op, getattr(kind, name)))
                restore.callback(setattr, home, name, own)
        yield
