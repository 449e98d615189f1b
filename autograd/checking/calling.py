"""Calling a user's function: how it takes its inputs, what it names them, and if it repeats."""

import inspect
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

from autograd.support.scalars import is_row

_REPEATS = 20  # two runs with dropout can agree by chance; this many hardly will


def parameter_names(f: Callable[..., Any], count: int) -> list[str | None] | None:
    """The names that f has for this many arguments, or None if it cannot take that many."""
    try:
        bound = inspect.signature(f).bind(*range(count)).arguments
    except ValueError:  # a built-in function may have no signature
        bound = {}
    except TypeError:
        return None
    names = {place: name for name, place in bound.items() if type(place) is int}
    return [names.get(place) for place in range(count)]


def accepts(f: Callable[..., Any], count: int) -> bool:
    return parameter_names(f, count) is not None


def listed_inputs(inputs: Any) -> list[Any]:
    if inputs is None or isinstance(inputs, (str, Mapping)):
        raise TypeError("give a list of numbers or Values after f, one for each of its inputs")
    given = list(inputs) if is_row(inputs) or isinstance(inputs, Set) else [inputs]
    if not given:
        raise ValueError("f needs at least one input to be checked")
    return given


class Caller:
    """Gives f its inputs in the first way that it accepts, and keeps to that way.

    They go one by one, as one list or, if f may have closed over them, not at all.
    """

    def __init__(self, f: Callable[..., Any], count: int, closed_over: bool = False) -> None:
        self._f = f
        self.names = [f"x{i}" for i in range(1, count + 1)]
        ways: list[Callable[[Sequence[Any]], Sequence[Any]]] = [tuple, lambda xs: [list(xs)]]
        ways += [lambda _: ()] * closed_over
        self._ways = [way for way in ways if accepts(f, len(way(self.names)))]
        if not self._ways:
            raise TypeError(
                f"f{inspect.signature(f)} cannot take {count} input(s). It may take them one by "
                "one, as one list or, if they are Values that it closes over, not at all"
            )
        self._own = [own or name for own, name in zip(parameter_names(f, count) or (), self.names)]
        self._plain = self.names
        self.names = self._own or self._plain

    def __call__(self, inputs: Sequence[Any]) -> Any:
        refusals = []
        for way in self._ways:
            try:
                result = self._f(*way(inputs))
            except TypeError as refusal:  # a function of one list may have been given one Value
                refusals.append(refusal)
            else:
                self._ways, self.names = [way], self._own if way is tuple else self._plain
                return result
        raise refusals[0]


def check_repeatable(again: Callable[[], float], first: float, remedy: str = "") -> None:
    for _ in range(_REPEATS):
        if (value := again()) != first:
            raise ValueError(
                f"the function gave {first} and then {value} on the same inputs, so finite "
                f"differences mean nothing. Fix its random numbers or other state{remedy}"
            )
