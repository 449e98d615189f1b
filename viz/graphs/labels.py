"""What boxes, links and sums say: fixed text, and the quantities that fill it in.

No number of the pass is written here, so the same lines serve a picture, each step of a walk and
the live page.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, combinations, pairwise
from math import ceil
from typing import Literal, TypeAlias

from autograd import ops
from autograd.value import Value
from viz.figures.escaping import LONGEST_NAME, shortened
from viz.figures.text import Line, Span, ems, name_spans, text_spans
from viz.folding.picture import Box, Link, Picture
from viz.graphs.quantities import (
    CarriedBy,
    GradientOf,
    IdleUnits,
    LocalOf,
    ProbabilityOf,
    Quantity,
    StoredIn,
    ValueOf,
)
from viz.theme import INK, MUTED, TEXT, TITLE

Grads: TypeAlias = bool | Literal["stored"]
Part: TypeAlias = Span[str | Quantity]
Template: TypeAlias = Line[str | Quantity]

_LONGEST_FORMULA = 90  # characters
_WIDE, _NARROW = 14, 8.5  # ems in a line of a formula; a box with several inputs is tall anyway
_MOST_OUTPUTS, _MOST_CLASSES, _MOST_TERMS = 4, 30, 8  # that are written one by one
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def labels_of(picture: Picture, grads: Grads = True) -> dict[str, list[Template]]:
    """The lines of each box and link by its id, and of the weights' sums beneath as s0, s1, …"""
    writer = _Writer(picture, grads)
    labels = {box.id: list(writer.box(box)) for box in picture.boxes}
    labels |= {link.id: writer.link(link) for link in picture.links}
    if grads and not picture.recording.forward:
        sums = [writer.sum(*uses) for uses in picture.shared.items() if grads is True]
        sums += [writer.sum(weight, ()) for weight in picture.listed]
        labels |= {f"s{count}": [line] for count, line in enumerate(sums)}
    return labels


class _Writer:
    def __init__(self, picture: Picture, grads: Grads) -> None:
        self.recording, self.grads = picture.recording, grads
        self.inputs = Counter(link.target for link in picture.links if not link.source.host)
        self.softmaxes = _softmaxes(picture)

    def name(self, node: Value, colour: str = INK, bold: bool = False) -> list[Part]:
        return [*name_spans(shortened(self.recording.name(node), LONGEST_NAME), colour, bold)]

    def value(self, node: Value, size: float) -> Template:
        return Line([*self.name(node, bold=True), Span(" = ", INK), Span(ValueOf(node), INK)], size)

    def box(self, box: Box) -> Iterator[Template]:
        output, several = box.outputs[-1], len(box.outputs) > 1
        if not box.summary:
            yield self.value(output, TEXT if box.host else TITLE)
            title = (ems(self.recording.name(output), bold=True) + 5) * TITLE / TEXT
            width = max(_NARROW if self.inputs[box] > 1 else _WIDE, min(title, _WIDE))
            formula = shortened(self.recording.formula(output), _LONGEST_FORMULA)
            yield from self.formula(formula, self.recording.inputs(output), width)
        else:
            yield from self.folded(box)
        for normaliser in self.softmaxes.get(box, ()):
            yield from self.probabilities(normaliser, output)
        if self.grads == "stored" or (self.grads and not box.host):
            gradient = gradient_of(box, self.grads)
            word: list[Part] = [Span("grad", gradient)]
            if self.recording.forward:
                seed = self.name(self.recording.seed)
                word = [Span(x.text, gradient, shift=x.shift) for x in (Span("∂/∂", INK), *seed)]
                word.append(Span(" =", gradient))
            bar = [Span("‖", gradient)] * several
            yield _line([*bar, *word, *bar, Span(" ", gradient), Span(gradient, gradient)], TEXT)

    def folded(self, box: Box) -> Iterator[Template]:
        name = name_spans(shortened(box.name, LONGEST_NAME), INK, bold=box.kind != "result")
        if box.kind == "result":
            yield self.value(box.outputs[0], TITLE)
        yield Line(name, TEXT if box.kind == "result" else TITLE)
        yield from self.formula(box.summary, (), _NARROW)
        if box.units:
            outputs, idle, low, high = box.units
            count: Part = Span(IdleUnits(outputs, low, high), INK)
            yield Line([count, Span(f" of {len(outputs):,} {idle}", INK)], TEXT)
        named = [x for x in box.outputs if not self.recording.is_anonymous(x)]
        if (
            len(box.outputs) <= _MOST_OUTPUTS
            and box.kind not in ("result", "parameter")
            and box not in self.softmaxes
        ):
            yield from (self.value(x, TEXT) for x in (named if box.outputs[1:] else box.outputs))

    def formula(self, text: str, inputs: Iterable[Value], width: float) -> list[Template]:
        """Broken into even lines, and with the scripts of its inputs' names."""
        names = [self.recording.name(x) for x in inputs]
        return [_line(text_spans(row, names, MUTED), TEXT) for row in _broken(text, width)]

    def probabilities(self, normaliser: Value, shown_in: Value) -> Iterator[Template]:
        classes: list[list[Part]] = []
        for position, logit in enumerate(normaliser.operands):
            name: list[Part] = [Span(f"p{position + 1}".translate(_SUBSCRIPTS), INK)]
            if isinstance(logit, Value) and not self.recording.is_anonymous(logit):
                name = [Span("p(", INK), *self.name(logit), Span(")", INK)]
            amount = ProbabilityOf(normaliser, position, shown_in)
            classes.append([*name, Span(" = ", INK), Span(amount, INK)])
        abreast = ceil(len(classes) / 15)
        for start in range(0, len(classes), abreast):
            spans = [
                x for one in classes[start : start + abreast] for x in (Span(",  ", INK), *one)
            ]
            yield _line(spans[1:], TEXT)

    def link(self, link: Link) -> list[Template]:
        """The gradient alone, and then where it comes from."""
        if not self.grads:
            return []
        beneath: list[Part] = [Span("× ", MUTED), Span(LocalOf(link), MUTED)]
        if len(link.receivers) > 1:
            beneath = [Span(f"norm of {len(link.receivers):,}", MUTED)]
        elif len(link.edges) > 1:
            beneath = [Span(f"sum of {len(link.edges):,}", MUTED)]
        elif self.grads == "stored":  # the true gradient would give the answer away
            return [Line(beneath, TEXT)]
        gradient: Template = Line([Span(CarriedBy(link), CarriedBy(link), bold=True)], TITLE)
        return [] if self.grads == "stored" else [gradient, Line(beneath, TEXT)]

    def sum(self, weight: Value, links: Sequence[Link]) -> Template:
        """`∂L/∂w = 0.1 + (−0.3) = −0.2`, or with no links, the total alone."""
        spans = [
            Span("∂", INK),
            *self.name(self.recording.root),
            Span("/∂", INK),
            *self.name(weight),
        ]
        if len(links) > _MOST_TERMS:
            spans.append(Span(f" = the sum of {len(links):,} shares", INK))
        else:
            for i, link in enumerate(links):
                share = CarriedBy(link, bracketed=i > 0)
                spans += [Span(" + " if i else " = ", INK), Span(share, share)]
        total = (StoredIn if self.grads == "stored" else GradientOf)((weight,))
        spans += [Span(" = ", INK), Span(total, total, bold=True)]
        return _line(spans, TITLE if links else TEXT)


def gradient_of(box: Box, grads: Grads) -> Quantity:
    return (StoredIn if grads == "stored" else GradientOf)(tuple(box.outputs))


def _softmaxes(picture: Picture) -> dict[Box, list[Value]]:
    """Where to list the probabilities of each softmax, unless all of them have a box already."""
    alone = (box.members[0] for box in picture.boxes if not box.summary)
    boxed = Counter(node.operands[1] for node in alone if node.op is ops.share)
    listed: dict[Box, list[Value]] = {}
    for box in picture.boxes:
        inside = (x for node in box.members if node.op for x in picture.recording.folded(node))
        normalisers = [x for x in inside if x.op is ops.logsumexp]
        if len(normalisers) == 1 and boxed[x := normalisers[0]] < len(x.operands) <= _MOST_CLASSES:
            listed[box], boxed[x] = normalisers, len(x.operands)
    return listed


def _line(spans: Iterable[Part], size: float) -> Template:
    """With neighbouring text of one face joined."""
    joined: list[Part] = []
    for span in spans:
        last = joined[-1] if joined else None
        if last and isinstance(last.text, str) and isinstance(span.text, str):  # noqa: SIM102
            if (last.colour, last.bold, last.shift) == (span.colour, span.bold, span.shift):
                span = Span(last.text + span.text, span.colour, span.bold, span.shift)
                joined.pop()
        joined += [span] * (span.text != "")
    return Line(joined, size)


def _broken(formula: str, width: float) -> list[str]:
    """Up to three lines of about this width, broken outside brackets where that costs little."""
    breaks = [found.start() for found in re.finditer(r" [+−×] |(?<=,) ", formula)]
    reach = list(accumulate([ems(c) * (c not in "_{}") for c in formula], initial=0.0))
    depth = list(accumulate([(c == "(") - (c == ")") for c in formula]))
    outermost = min((depth[at] for at in breaks), default=0)

    def harm(at: int) -> float:
        inside = 1.2 * outermost + 3 * (depth[at] - outermost)
        return 0.8 + inside + 2 * formula.startswith(" ×", at)

    def cost(chosen: tuple[int, ...]) -> tuple[float, float]:
        widest = max(reach[end] - reach[start] for start, end in pairwise((0, *chosen, -1)))
        return max(widest, width) + sum(map(harm, chosen)), widest

    counts = range(min(ceil(reach[-1] / width), 3))
    best = min((x for count in counts for x in combinations(breaks, count)), key=cost, default=())
    return [formula[a + 1 : b] for a, b in pairwise((-1, *best, len(formula))) if formula]
