"""A snapshot of the state that a function can read: what a trace would freeze, or might disturb."""

from collections.abc import Iterable
from itertools import chain
from operator import is_
from typing import Any

from autograd.compiler.reaching import Place, Reach, Store
from autograd.passes.symbols import Symbol
from autograd.support.scalars import is_number


class Watch:
    """All that the roots reach, as it is now, without entering what is in `ignore`.

    `opaque` is the path of something that changes as it is used but has no state to read, such as
    an iterator; or None. `names` are all that the code on the way mentions.
    """

    def __init__(self, *roots: Any, ignore: Iterable[Any] = ()) -> None:
        reach = Reach(roots, ignore)
        self.opaque, self.names, self._stores = reach.opaque, reach.names, reach.stores
        self._places, self._arrays, self._generators = reach.places, reach.arrays, reach.generators
        self._views = [store.view for store in self._stores]
        self._lengths = [len(store.saved) for store in self._stores]
        self._contents = list(chain.from_iterable(store.saved for store in self._stores))

    def changed(self) -> str | None:
        """The path of something that is not as it was, such as "model.T". Draws do not count."""
        for path, read, _, saved in self._places:
            if (now := read()) is not saved and not _same_number(now, saved):
                return path
        for path, read, _, saved in self._arrays:
            if read() != saved:
                return path
        if [*map(len, self._views)] == self._lengths and all(
            map(is_, chain.from_iterable(self._views), self._contents)
        ):
            return None
        return next((store.path for store in self._stores if _differs(store)), None)

    def drew(self) -> str | None:
        """The path of a random generator that has been drawn from."""
        return next((path for path, read, _, saved in self._generators if read() != saved), None)

    def restore(self) -> None:
        """Put everything back, the generators too."""
        for store in filter(_differs, self._stores):
            store.refill()
        for _, read, write, saved in self._places:
            if read() is not saved:
                write(saved)
        for _, read, write, saved in (*self._arrays, *self._generators):
            if read() != saved:
                write(saved)

    def hide_changed_numbers(self) -> None:
        """Put a symbol for each number that has changed. Counting works on it; using it fails."""
        for _, read, write, saved in self._places:
            if is_number(now := read()) and not _same_number(now, saved):
                write(Symbol())

    def holds(self, kind: type) -> bool:
        """Whether it reached anything of this kind."""
        return any(issubclass(found, kind) for found in set(map(type, self.held())))

    def held(self) -> Iterable[Any]:
        return chain(self._contents, (place.saved for place in self._places))

    def path_of(self, thing: Any) -> str | None:
        holders: list[Place | Store] = [place for place in self._places if place.saved is thing]
        holders += [store for store in self._stores if any(x is thing for x in store.saved)]
        return holders[0].path if holders else None


def _differs(store: Store) -> bool:
    now = list(store.view)
    return len(now) != len(store.saved) or not all(
        a is b or _same_number(a, b) for a, b in zip(now, store.saved)
    )


def _same_number(a: Any, b: Any) -> bool:
    return type(a) is type(b) and isinstance(a, (int, float)) and bool(a == b)
