"""A unique name for each node: its label, else the user's variable, else v1, v2, …"""

import inspect
import re
from collections import Counter
from collections.abc import Sequence
from itertools import count
from types import FrameType

from autograd.value import Value

_OUR_PACKAGES = ("autograd", "nn", "viz", "contextlib", "functools")  # and those that wrap ours
_MARIMO_CELL = re.compile(r"^_cell_[A-Za-z0-9-]+(?=_.)")  # marimo stores `_w` as `_cell_Hbol_w`


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in _OUR_PACKAGES


def callers_variables() -> dict[Value, str]:
    """The Values that are held in variables where the user's code called ours."""
    frame = inspect.currentframe()
    while frame and is_ours(frame):
        frame = frame.f_back
    held: dict[Value, str] = {}
    for scope in (frame.f_locals, frame.f_globals) if frame else ():
        for variable, content in list(scope.items()):
            # `_`, `__` and `_7` are a REPL's memory of results, not the user's names.
            if (
                isinstance(content, Value)
                and variable.isidentifier()
                and variable.strip("_0123456789")
            ):
                held.setdefault(content, _MARIMO_CELL.sub("", variable))
    return held


def automatic_names(nodes: Sequence[Value]) -> dict[Value, str]:
    """v1, v2, … for the nodes with no label: the operations in order, then the leaves.

    Variables play no part, so each name means the same node wherever the graph is read.
    """
    labels = {node.label for node in nodes}
    unlabelled = sorted((node for node in nodes if not node.label), key=lambda x: x.op is None)
    return dict(zip(unlabelled, (name for n in count(1) if (name := f"v{n}") not in labels)))


def unique_names(nodes: Sequence[Value], variables: dict[Value, str]) -> dict[Value, str]:
    """A name for each node. Later holders of a name in use become `name#2`, `name#3`, …"""
    automatic = automatic_names(nodes)
    wishes = [(node, node.label) for node in nodes if node.label]
    wishes += [(node, variables[node]) for node in nodes if not node.label and node in variables]
    wishes += [(node, name) for node, name in automatic.items() if node not in variables]
    wished, names = {wish for _, wish in wishes}, {}
    uses: Counter[str] = Counter()
    for node, wish in wishes:
        uses[wish] += 1
        while uses[wish] > 1 and f"{wish}#{uses[wish]}" in wished:
            uses[wish] += 1
        names[node] = wish if uses[wish] == 1 else f"{wish}#{uses[wish]}"
    return {node: names[node] for node in nodes}
