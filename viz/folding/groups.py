"""The parts of a graph that the user outlines with `groups=`, or makes one box with `closed=`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.picture import Box, counted


class Groups:
    """`listed` has the title of each node that the user put in a group."""

    def __init__(self, recording: Recording, groups: Any, closed: Any) -> None:
        groups = {} if groups is None else groups
        if not isinstance(groups, Mapping):
            raise TypeError(
                "groups maps each title to its nodes, as in {'step 1': [h1]}; "
                f"it is not a {type(groups).__name__}"
            )
        self.listed: dict[Value, str] = {}
        for title, nodes in groups.items():
            if not (found := list(map(recording.locate, _flattened(nodes)))):
                raise ValueError(f"the group {title!r} is empty")
            for node in found:
                if (other := self.listed.setdefault(node, str(title))) != str(title):
                    raise ValueError(
                        f"{recording.name(node)} is in the groups {other!r} and {title!r}, "
                        "and can stand in only one"
                    )
        self.closed = list(dict.fromkeys(map(str, _flattened(() if closed is None else closed))))
        for title in self.closed:
            if title not in self.listed.values():
                known = ", ".join(map(repr, groups)) or "none; give them with groups="
                raise ValueError(f"no group is called {title!r}; the groups are {known}")

    def titles(self, recording: Recording) -> dict[Value, str]:
        """The group of each listed node, and of whatever only one group uses."""
        if not self.listed:
            return {}
        titles: dict[Value, str] = {}
        users: dict[Value, set[str | None]] = {}
        for node in reversed(recording.nodes):
            used_by = users.pop(node, set())
            title = self.listed.get(node, used_by.pop() if len(used_by) == 1 else None)
            if title is not None:
                titles[node] = title
            for x in recording.inputs(node):
                users.setdefault(x, set()).add(title)
        return titles

    def boxes(self, nodes: Sequence[Value], titles: Mapping[Value, str]) -> list[Box]:
        """One for each closed group that has any of these nodes."""
        held: dict[str | None, list[Value]] = {title: [] for title in self.closed}
        for node in nodes:
            if (title := titles.get(node)) in held:
                held[title].append(node)
        return [Box(x, str(title) or " ", _summary(x)) for title, x in held.items() if x]


def _summary(members: Sequence[Value]) -> str:
    parameters = sum(node.role == "parameter" for node in members)
    return counted(parameters, "parameter") if parameters else counted(len(members), "node")


def _flattened(items: Any) -> list[Any]:
    """One item, a list of them, or rows of them."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        return [items]
    return [x for item in items for x in _flattened(item)]
