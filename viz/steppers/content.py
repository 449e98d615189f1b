"""All that the page's scripts are told: the graph, the frames, and what each label says."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from math import isfinite
from typing import Any

from autograd.value import Value
from autograd.walking.recording import Recording
from viz import theme
from viz.figures.escaping import shortened
from viz.figures.text import Span, scripted
from viz.folding.picture import Picture
from viz.graphs import dot
from viz.graphs.labels import labels_of
from viz.graphs.quantities import CarriedBy, GradientOf, IdleUnits, LocalOf, ProbabilityOf, ValueOf
from viz.steppers.arithmetic import Arithmetic
from viz.steppers.formulas import templates
from viz.steppers.frames import Frame
from viz.steppers.graph import graph_of, why_read_only
from viz.working import unsolved

COLOURS = {
    "positive": theme.POSITIVE,
    "negative": theme.NEGATIVE,
    "zero": theme.ZERO,
    "norm": theme.NORM,
    "muted": theme.MUTED,
    "waiting": theme.LOOKS["operation"].border,
}
_LONGEST_RULE = 400  # characters
_MOST_OUTPUTS = 8


def content_of(picture: Picture, frames: Sequence[Frame], arithmetic: Arithmetic) -> dict[str, Any]:
    recording = picture.recording
    places = {node: place for place, node in enumerate(recording.operations)}

    def listed(nodes: Iterable[Value]) -> list[int]:
        return [places[node] for node in nodes]

    def quantity(x: object) -> Any:
        """As quantities.js reads it. Fixed text stays as it is."""
        match x:
            case ValueOf():
                return ["value", places[x.node]]
            case GradientOf():
                return ["gradient", *listed(x.nodes)]
            case CarriedBy():
                return ["term" if x.bracketed else "carried", x.link.id]
            case LocalOf():
                return ["local", x.link.id]
            case ProbabilityOf():
                return ["probability", places[x.normaliser], x.position, places[x.shown_in]]
            case IdleUnits():
                bounds = [bound if isfinite(bound) else None for bound in (x.low, x.high)]
                return ["idle", *bounds, *map(listed, x.units)]
            case str():
                return x
        raise TypeError(f"the page cannot show {x!r}")

    def span(of: Span[Any]) -> list[Any]:
        """What may change in it: its text and its colour, either of which is 0 if fixed."""
        return [0 if isinstance(x, str) else quantity(x) for x in (of.text, of.colour)]

    def frame(of: Frame) -> dict[str, Any]:
        told = {key: vars(of)[key] for key in ("title", "known", "taken", "lit")}
        if of.node is not None:
            return told | {"node": places[of.node]}
        if of.step is None:
            return told | {"lines": [[*map(quantity, line)] for line in of.lines]}
        rule = shortened(of.step.in_symbols, _LONGEST_RULE)
        return told | {"step": of.step.index, "rule": rule, "unsolved": unsolved(of.step)}

    def formula(node: Value) -> list[Any]:
        """An unknown custom_op cannot be asked about. 1 says that the question is the caption."""
        shown, *asked = templates(recording, node, places)
        if not unwritten.isdisjoint(recording.folded(node)):
            return [shown]
        return [shown, *[1 if x == shown else x for x in asked]]

    unwritten = set(arithmetic.unwritten)
    return {
        "graph": graph_of(recording, places, arithmetic),
        "readOnly": why_read_only(recording, arithmetic),
        "digits": recording.digits,
        "frames": [*map(frame, frames)],
        "formulas": {places[x.node]: formula(x.node) for x in frames if x.node is not None},
        "boxes": {box.id: listed(box.outputs) for box in picture.boxes},
        "links": {
            link.id: (link.source.id, link.target.id, *_runs(step.index for step in steps))
            for link, steps in picture.steps.items()
        },
        "labels": {
            name: [[*map(span, line.spans)] for line in lines]
            for name, lines in labels_of(picture).items()
        },
        "scripts": [
            (name, [(x.text, x.shift) for x in spans])
            for name, spans in scripted(map(recording.name, places), theme.INK).items()
        ],
        "outputs": listed(_outputs(recording)),
        "colours": COLOURS,
        "widths": (dot.THINNEST, dot.THICKEST, dot.DECADES),
    }


def _outputs(recording: Recording) -> list[Value]:
    """The named nodes nearest the result, if they are few: what a student watches in training."""
    waiting, seen, named = [*recording.root.inputs], set(), []
    while waiting:
        if (node := waiting.pop()).op and node not in seen:
            seen.add(node)
            if recording.is_anonymous(node):
                waiting += node.inputs
            else:
                named.append(node)
    return sorted(named, key=lambda node: node.serial) if len(named) <= _MOST_OUTPUTS else []


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Rising numbers as ranges, for a layer's thousands of steps lie in a few."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    return [(run[0], run[-1] + 1) for run in runs]
