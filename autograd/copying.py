"""`pickle` and `copy.deepcopy` for graphs of any depth.

Both recurse into whatever an object refers to. So a Value first hands over its ancestors as a
flat list, oldest first; each then finds its own operands already copied, and nothing nests.
"""

import threading
import weakref
from typing import Any

from autograd.op import serials

_thread = threading.local()


class _Progress:
    """What the current copy has been handed. It lives as long as the copier's memo holds it."""

    def __init__(self) -> None:
        self.listed: set[Any] = set()
        self.copied: set[Any] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()


def reduce_value(node: Any) -> tuple[Any, ...]:
    progress = _thread.progress() if hasattr(_thread, "progress") else None
    if progress is None or node in progress.copied:  # one copier never asks twice
        progress = _Progress()
        _thread.progress = weakref.ref(progress)
    progress.copied.add(node)
    ancestors = [node]
    for ancestor in ancestors:
        for x in ancestor.inputs:
            if x not in progress.listed:
                progress.listed.add(x)
                ancestors.append(x)
    first = (progress, *sorted(ancestors[1:], key=lambda x: x.serial))
    fields = (node._data, node.op, node.operands, node.numbers, node.grad, node.label, node.role)
    return _rebuild, (first, type(node), *fields), getattr(node, "__dict__", None)


def _rebuild(_first: Any, kind: Any, data: float, *fields: Any) -> Any:
    """Pickles name this function, so its place and its arguments stay as they are."""
    node = kind.__new__(kind)
    node._data, node.serial = data, next(serials)  # later than those of its operands
    node.op, operands, numbers, node.grad, node.label, node.role = fields
    node.left = node.right = None
    if node.op:
        node.left, node.right = [None if type(x) is float else x for x in node.op.packed(operands)]
        (node.a, node.b), node.y = node.op.packed(numbers[:-1]), numbers[-1]
    return node
