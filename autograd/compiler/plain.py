"""Symbols for arguments that the function, run as written, would get as plain numbers.

A Value is equal only to itself and is hashed as itself. A number is not, so on an ordinary symbol
`a == b` and `token in {0, 3}` would be false at every call.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from autograd import ops
from autograd.op import Op
from autograd.passes.symbols import Symbol, refuse, require
from autograd.support.scalars import is_number
from autograd.value import Node, Value
from autograd.walking.names import is_ours

_COMPARISONS = (ops.less, ops.at_most, ops.equal, ops.unequal)


@contextmanager
def as_plain_numbers(symbols: Iterable[Value]) -> Iterator[None]:
    """Within, they behave as numbers do or refuse, and so does what is computed from them alone."""
    family: list[Any] = []
    for symbol in symbols:
        _adopt(symbol, family)
    try:
        yield
    finally:
        while family:
            family.pop().__class__ = Symbol


def _adopt(symbol: Any, family: list[Any]) -> None:
    symbol.__class__ = _Plain
    symbol.family = family
    family.append(symbol)


class _Plain(Symbol):
    __slots__ = ()
    family: Any = vars(Node)["y"]  # a slot that symbols do not use, renamed

    @staticmethod
    def recorder(op: Op) -> Callable[..., Value]:  # type: ignore[override]
        return _staying_plain(Symbol.recorder(op))

    def _compare(self, relation: Op, *sides: Any) -> Any:
        return self.recorder(relation)(*sides)

    def __mul__(self, other: Any) -> Any:
        # Symbol's own product is of a class that gathers into sums, and could not stay plain.
        return (self.recorder(ops.mul) if _is_plain(other) else Symbol.__mul__)(self, other)

    def __eq__(self, other: object) -> Any:
        return self._compare(ops.equal, self, other)

    def __ne__(self, other: object) -> Any:
        return self._compare(ops.unequal, self, other)

    def __hash__(self) -> int:
        if not is_ours(sys._getframe(1)):
            refuse(
                "a traced number cannot be looked up in a dict or a set. For table[i] write "
                "take(table, i) with a list, and for `i in {0, 3}` write (i == 0) | (i == 3)"
            )
        return object.__hash__(self)

    def __index__(self) -> NoReturn:
        refuse(
            "a traced number is no index or count. For W[token] write take(W, token); take a "
            "count from the len() of an argument, or from a variable outside the function"
        )

    def __mod__(self, *_: object) -> NoReturn:
        refuse("%, // and round cannot be traced; compute the number outside and pass it in")

    __rmod__ = __floordiv__ = __rfloordiv__ = __round__ = __mod__


def _is_plain(x: Any) -> bool:
    return all(map(_is_plain, x)) if type(x) is tuple else type(x) is _Plain or is_number(x)


def _staying_plain(record: Callable[..., Any]) -> Callable[..., Any]:
    """It takes operands, or one tuple of them, of which at least one is a plain symbol."""

    def recorded(*operands: Any) -> Any:
        result = record(*operands)
        if type(result) is Symbol and _is_plain(operands):
            _adopt(result, next(x for x in result.operands if type(x) is _Plain).family)
        return result

    return recorded


def _on_truths(join: Callable[..., Any]) -> Callable[..., Any]:
    def joined(self: _Plain, other: Any) -> Any:
        for x in (self, other):  # on other whole numbers, Python would go bit by bit
            if getattr(x, "op", None) not in _COMPARISONS:
                require((x == 0) | (x == 1), "traced & and | take only 0 and 1, not {:g}", x)
        return join(self, other)

    return joined


def _wrap(wrapper: Callable[[Any], Any], names: str) -> None:
    for name in names.split():
        setattr(_Plain, f"__{name}__", wrapper(getattr(_Plain, f"__{name}__")))


_wrap(_staying_plain, "add radd sub rsub rmul truediv rtruediv pow rpow neg abs")
_wrap(_on_truths, "and rand or ror")
