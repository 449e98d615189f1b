"""The recorded graph as the page's engine reads it, and how far the page can follow an edit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from autograd import ops
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.figures.escaping import shortened
from viz.steppers.arithmetic import Arithmetic
from viz.steppers.formulas import CONSTANT_DIGITS


def graph_of(
    recording: Recording, places: Mapping[Value, int], arithmetic: Arithmetic
) -> dict[str, Any]:
    """Nodes by their places, oldest first, with the constants numbered after them."""
    nodes, constants = recording.operations, dict[str, int]()

    def place(x: Value | float) -> int:
        if isinstance(x, Value):
            return places[x]
        return constants.setdefault(repr(x), len(nodes) + len(constants))

    operations = [[arithmetic.rule_of[x], *map(place, x.operands)] if x.op else 0 for x in nodes]
    folds = {
        places[box]: [[*map(place, recording.folded(box))], [*map(place, recording.inputs(box))]]
        for box in recording.nodes
        if box.op and recording.level == "named"
    }
    return {
        "operations": operations,
        "numbers": [0 if x.op else recording.data[x] for x in nodes] + [*map(float, constants)],
        "boxes": [*map(place, recording.nodes)],
        "folds": folds or None,
        "weights": [places[x] for x in nodes if x.op is None and x.role == "parameter"],
        "names": [recording.name(x) for x in nodes],
        "labelled": [int(bool(x.label)) for x in nodes],
        "labels": {
            places[x]: shortened(x.label) for x in nodes if x.label not in (None, recording.name(x))
        },
        "refused": {
            places[x]: (low, high)
            for x, low, high in _fragile(nodes)
            if not low <= abs(recording.data[x]) < high
        },
        "constantDigits": max(recording.digits, CONSTANT_DIGITS),
    }


def _fragile(nodes: Sequence[Value]) -> Iterator[tuple[Value, float, float]]:
    """Nodes, and the sizes at which rounding would show in what is computed from them.

    Softmax and the cross-entropies record a more careful graph for such numbers; this is not it.
    """
    for node in nodes:
        if node.op in (ops.share, ops.sub):
            yield from ((x, 1e9, 1.7e308) for x in node.inputs if x.op is ops.logsumexp)
        elif node.op is ops.log and (rest := node.inputs[0]).op is ops.sub:
            one, p = rest.operands
            if not isinstance(one, Value) and one == 1 and p.op is ops.sigmoid:
                yield rest, 0, 1e-10


def why_read_only(recording: Recording, arithmetic: Arithmetic) -> str:
    """What stops the page from following an edit, if anything does."""
    for node in recording.operations:
        if hasattr(node, "steers"):
            return (
                f"This page is read-only: an index that take used depends on "
                f"{recording.name(node)}, and other numbers might pick another entry. "
                "The page can follow a choice such as where(step(x), a, b)."
            )
        if node.op is ops.where and not isinstance(node.operands[0], Value):
            return (
                f"This page is read-only: {recording.name(node)} = where(…) chose by a comparison "
                "that Python made once, and that other numbers might reverse. "
                "The page can follow a condition that is a Value, such as step(x)."
            )
    for node in arithmetic.unwritten[:1]:
        assert node.op is not None
        return (
            f"This page is read-only: it cannot compute {shortened(node.op.name)} for other "
            "numbers. It cannot see inside a compiled function, or a custom_op that uses more than "
            "its inputs, arithmetic and gradwalk's functions."
        )
    return ""
