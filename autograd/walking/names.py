"""A unique name for each node: its label, else the user's variable, else v1, v2, …"""

import inspect
from collections import Counter
from collections.abc import Sequence
from types import FrameType

from autograd.value import Value

_OUR_PACKAGES = ("autograd", "nn", "viz", "contextlib", "functools")  # and those that wrap ours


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
                held.setdefault(content, variable)
    return held


def unique_names(nodes: Sequence[Value], variables: dict[Value, str]) -> dict[Value, str]:
    """A name for each node. Later holders of a name in use become `name#2`, `name#3`, …"""
    wishes = [(node, node.label) for node in nodes if node.label]
    wishes += [(node, variables[node]) for node in nodes if not node.label and node in variables]
    taken = {wish for _, wish in wishes}
    uses: Counter[str] = Counter()

    def numbered(stem: str) -> str:
        while True:
            uses[stem] += 1
            if (name := f"{stem}{uses[stem]}") not in taken:
                taken.add(name)
                return name

    names = {}
    for node, wish in wishes:
        if f"{wish}#" in uses:
            names[node] = numbered(f"{wish}#")
        else:
            names[node], uses[f"{wish}#"] = wish, 1
    return {node: names.get(node) or numbered("v") for node in nodes}
