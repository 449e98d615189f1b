"""Everything that an object holds in its attributes, however nested."""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import numpy as np

from autograd import Value


def holdings(owner: object) -> Iterator[Any]:
    """The owner and all beneath it, depth first. Only a Value can come up twice."""
    visited: dict[int, object] = {}
    pending = [owner]
    while pending:
        item = pending.pop()
        if isinstance(item, Value):
            yield item
        elif id(item) not in visited:
            visited[id(item)] = item
            yield item
            pending += reversed(_contents(item))


def parameters_of(owner: object) -> list[Value]:
    leaves = [x for x in holdings(owner) if isinstance(x, Value) and not x.op and x.role != "input"]
    return list(dict.fromkeys(leaves))


@contextmanager
def restored(owner: object) -> Iterator[list[tuple[Any, Any]]]:
    """Afterwards, put back its attributes, lists and dicts. Gives each with a copy as it was."""
    stores = [x if type(x) in (list, dict) else _attributes(x) for x in holdings(owner)]
    saved = [(store, store.copy()) for store in stores if store is not None]
    try:
        yield saved
    finally:
        for store, copy in saved:
            if isinstance(store, list):
                store[:] = copy
            else:
                store.update(copy)
                for key in store.keys() - copy.keys():
                    del store[key]


def _attributes(item: Any) -> dict[str, Any] | None:
    return None if isinstance(item, (type, ModuleType)) else getattr(item, "__dict__", None)


def _contents(item: Any) -> list[Any]:
    if isinstance(item, (list, tuple, deque)):
        return list(item)
    if isinstance(item, Mapping):
        return list(item.values())
    if isinstance(item, np.ndarray):
        return list(item.flat) if item.dtype == object else []
    if isinstance(item, (set, frozenset)):
        return sorted((x for x in item if isinstance(x, Value)), key=lambda x: x.serial)
    contents = list((_attributes(item) or {}).values())
    if hasattr(type(item), "forward"):  # a Module's class attributes are its own too
        shared = (x for kind in type(item).__mro__ for x in vars(kind).values())
        contents += [x for x in shared if isinstance(x, (Value, list)) or hasattr(x, "forward")]
    return contents
