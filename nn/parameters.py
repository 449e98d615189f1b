"""Finding what an object holds in its attributes, however nested."""

from collections import deque
from collections.abc import Collection, Iterator, Mapping
from types import MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from autograd import Value
from autograd.compiler.compiled import Compiled
from autograd.compiler.data import PLAIN, is_data
from autograd.compiler.decorated import Decorated


def holdings(owner: object) -> Iterator[Any]:
    """The owner and all beneath it but plain data, depth first. Only a Value can come up twice."""
    visited: dict[int, object] = {}
    layouts: dict[type, tuple[list[str], list[Any]]] = {}
    pending = [owner]
    while pending:
        item = pending.pop()
        if isinstance(item, Value):
            yield item
        elif not isinstance(item, PLAIN) and id(item) not in visited:
            visited[id(item)] = item
            yield item
            if not is_data(contents := _contents(item, layouts)):
                pending += reversed(list(contents))


def parameters_of(owner: object) -> list[Value]:
    leaves = [x for x in holdings(owner) if isinstance(x, Value) and not x.op and x.role != "input"]
    return list(dict.fromkeys(leaves))


def has_stock_forward(model: Any) -> bool:
    """Whether its `forward` is that of an MLP, a Layer or a Neuron."""
    return getattr(model.forward, "__module__", None) in ("nn.layers", "nn.mlp")


def is_stock(model: Any) -> bool:
    """Whether it is made wholly of those three, and so runs none of the user's code."""
    if type(model).__module__ not in ("nn.layers", "nn.mlp") or not has_stock_forward(model):
        return False
    parts = vars(model).get("layers") or vars(model).get("neurons")
    return all(map(is_stock, parts)) if parts else isinstance(model.activation, str)


def _contents(item: Any, layouts: dict[type, tuple[list[str], list[Any]]]) -> Collection[Any]:
    if isinstance(item, (list, tuple, deque)):
        return item
    if isinstance(item, Mapping):
        return item.values()
    if isinstance(item, (set, frozenset)):
        return sorted((x for x in item if isinstance(x, Value)), key=lambda x: x.serial)
    if isinstance(item, np.ndarray):
        return item.ravel().tolist() if item.dtype == object else []
    if isinstance(item, (type, ModuleType, Compiled, Decorated)):  # their Values are no one's
        return []
    if hasattr(type(item), "iloc"):  # pandas
        columns = [column for _, column in item.items()] if item.ndim == 2 else [item]
        return [column.tolist() for column in columns if column.dtype == object]
    if type(item) not in layouts:
        layouts[type(item)] = _layout(type(item))
    slots, shared = layouts[type(item)]
    own = getattr(item, "__dict__", {}).values()
    return [*own, *[getattr(item, name, None) for name in slots], *shared]


def _layout(kind: type) -> tuple[list[str], list[Any]]:
    """The names of a class's slots, and its class attributes other than methods."""
    slots, shared = [], []
    for base in kind.__mro__[:-1]:
        for name, member in vars(base).items():
            if isinstance(member, MemberDescriptorType) and "__slots__" in vars(base):
                slots.append(name)
            elif not name.startswith("__") and not hasattr(type(member), "__get__"):
                shared.append(member)
    return slots, shared
