"""Running a recorded graph again on other inputs."""

from collections.abc import Iterable, Mapping
from typing import Any

from autograd.value import Value


def replay(nodes: Iterable[Value], replacements: Mapping[Value, Any]) -> dict[Value, Any]:
    """Each node's counterpart once some have been replaced by other Values or plain numbers.

    `nodes` are oldest first. Labels carry over, so an error reads as it would in the original.
    """
    new = dict(replacements)
    for node in nodes:
        if node.op is not None and node not in new:
            result = node.op(*[new.get(x, x) for x in node.operands])
            if isinstance(result, Value):
                result.label = node.label
            new[node] = result
    return new
