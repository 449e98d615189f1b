"""Symbols for arguments that the function, run as written, would get as plain numbers.

A Value is equal only to itself and is hashed as itself. A number is not, so on an ordinary symbol
`a == b` and `token in {0, 3}` would be false at every call.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from autograd import ops
from autograd.passes.symbols import Symbol, refuse, require
from autograd.support.scalars import is_number
from autograd.value import Node, Value
from autograd.walking.names import is_ours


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


def _arithmetic(name: str) -> Callable[..., Any]:
    def staying_plain(self: _Plain, *others: Any) -> Any:
        result = getattr(Symbol, name)(self, *others)
        if type(result) is Symbol and all(type(x) is _Plain or is_number(x) for x in others):
            _adopt(result, self.family)
        return result

    return staying_plain


def _logic(name: str) -> Callable[..., Any]:
    def on_truths(self: _Plain, other: Any) -> Any:
        for x in (self, other):  # on other whole numbers, Python would go bit by bit
            require((x == 0) | (x == 1), "traced & and | take only 0 and 1, not {:g}", x)
        return getattr(Symbol, name)(self, other)

    return on_truths


def _wrap(wrapper: Callable[[str], Any], names: str) -> None:
    for name in names.split():
        setattr(_Plain, f"__{name}__", wrapper(f"__{name}__"))


_wrap(_arithmetic, "add radd sub rsub mul rmul truediv rtruediv pow rpow neg abs")
_wrap(_logic, "and rand or ror")
