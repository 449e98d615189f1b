"""`explain`: why a gradient is the number that it is."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal, localcontext
from math import log10
from numbers import Integral

from autograd import ops
from autograd.explaining.paths import WIDE, Path, find_paths, wide_number
from autograd.support.reports import Readable
from autograd.text import Table, factor, number
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step

_VANISHING = 0.01  # a gradient smaller than this is given a reason
_SMALL_FACTOR = 0.05
_ENDS = 6  # of a long path, this many edges are shown at each end
_SATURATING = (ops.sigmoid, ops.tanh, ops.share, ops.softplus, ops.gelu, ops.arctan, ops.erf)


def explain(result: Value, node: Value | str, top: int = 5, digits: int = 4) -> Explanation:
    """∂result/∂node as a sum over paths: the `top` strongest, the rest, and why it is small."""
    if isinstance(top, bool) or not isinstance(top, Integral) or top < 1:
        raise ValueError(f"top is how many paths to list, from 1 up, not {top!r}")
    recording = Recording(result, digits)
    return Explanation(recording, recording.find(node), int(top))


class Explanation(Readable):
    """`gradient` is the sum of the products of `paths`, plus `rest`. There are `count` paths.

    If it vanishes, `reason` says why, and `culprit` is the node most to blame, if one is.
    """

    def __init__(self, recording: Recording, node: Value, top: int) -> None:
        recording.names  # noqa: B018 - fixed now, so a later relabelling cannot confuse the text
        self.recording, self.node = recording, node
        self.gradient = recording.grad(node)
        self.paths, self.count, self._total, self._rest = find_paths(recording, node, top)
        self.rest = float(self._rest) + 0.0
        with localcontext(WIDE):
            self.culprit, self.reason = self._blame()

    def _blame(self) -> tuple[Value | None, str]:
        strongest = self.paths[0]
        if not strongest.exact:
            zeros = [step for path in self.paths for step in path.steps if step.local == 0]
            zeros.sort(key=lambda step: not (step.node.op and step.node.op.flat))
            return zeros[0].node, f"Every path has a factor of 0. {self._causes(zeros)}"
        if abs(self._total) <= abs(strongest.exact) / 10:
            return None, self._cancellation()
        if abs(self._total) >= _VANISHING:
            return None, ""
        shrinking = [step for step in strongest.steps if abs(step.local) < 1]
        shrinking.sort(key=lambda step: abs(step.local))
        if not shrinking:
            return None, self._cancellation()
        small = [step for step in shrinking[:3] if abs(step.local) < _SMALL_FACTOR]
        lost = [log10(abs(step.local)) for step in shrinking]
        if sum(lost[: len(small)]) <= sum(lost) / 2:
            return small[0].node, f"The gradient is small. {self._causes(small)}"
        if abs(self._total) >= _VANISHING / 10:  # a few ordinary factors come to this much
            return None, ""
        return None, (
            f"The gradient fades on the way: the strongest path has {len(lost)} factors below 1, "
            f"typically {number(10 ** (sum(lost) / len(lost)), 2)}. {self._causes(small[:1])}"
        ).rstrip()

    def _cancellation(self) -> str:
        first = self.paths[0].exact
        verb = "nearly cancel" if abs(self._total) > abs(first).scaleb(-12) else "cancel"
        for rank, path in enumerate(self.paths[1:], 2):
            if abs(first + path.exact) <= abs(first) / 10:
                amounts = f"{self._shown(first)} against {self._shown(path.exact)}"
                return f"Paths 1 and {rank} {verb}: {amounts}."
        others = self._shown(self._total - first)
        return f"The paths {verb}: {self._shown(first)} on the strongest, {others} on the others."

    def _causes(self, steps: Sequence[Step]) -> str:
        return " ".join(list(dict.fromkeys(map(self._cause, steps[:20])))[:3])

    def _cause(self, step: Step) -> str:
        """What makes this edge's factor small."""
        recording, node = self.recording, step.node
        name, made = recording.name(step.input), f"{recording.name(node)} = "
        made += recording.formula(node)
        at = f"{name} = {number(recording.data[step.input], recording.digits)}"
        slope = number(step.local, recording.digits)
        if node.op is ops.relu:
            return f"{made} is a dead ReLU: {at} is not above 0."
        dips = node.op is ops.gelu and recording.data[step.input] > -1  # its minimum is flat too
        if node.op in _SATURATING and not dips:
            kind = f"{node.op.name} {made}"
            return f"The {kind} is saturated: at {at} its slope is {slope}."
        if node.op in (ops.maximum, ops.minimum) and not step.local:
            return f"{made} ignores {at}, which lost."
        if node.op in (ops.where, ops.take):
            chooses = step.position == 0
            return (
                f"{made} only chooses by {name}." if chooses else f"{made} did not choose {name}."
            )
        if node.op is ops.detach:
            return f"{made} stops the gradient on purpose."
        if node.op is ops.step:
            return f"{made} is flat on both sides of its jump."
        rule = "" if self._rule(step) == slope else f"{self._rule(step)} = "
        return f"{made} multiplies it by {rule}{slope}."

    def _rule(self, step: Step) -> str:
        return self.recording.local_formula(step.node, step.position)

    def _shown(self, amount: Decimal) -> str:
        return wide_number(amount, self.recording.digits)

    def parts(self) -> list[str]:
        recording = self.recording
        start, end = recording.name(self.node), recording.name(recording.root)
        gradient = f"{recording.partial(self.node)} = {number(self.gradient, recording.digits)}"
        if self.node is recording.root:
            return [f"{gradient}: the backward pass starts here."]
        if self._total and not float(self._total):
            gradient += f" in floating point, which cannot hold {self._shown(self._total)}"
        paths = "along the one path" if self.count == 1 else f"over {_count(self.count)} paths"
        parts = [f"{gradient}, {paths} from {start} to {end}."]
        parts += [self._line(rank, path) for rank, path in enumerate(self.paths, 1)]
        if others := WIDE.subtract(self.count, len(self.paths)):
            who = "path gives" if others == 1 else f"{_count(others)} paths add up to"
            parts.append(f"The other {who} {self._shown(self._rest)}.")
        parts += ["The factors of path 1:", self._table(self.paths[0])]
        return [*parts, self.reason] if self.reason else parts

    def _line(self, rank: int, path: Path) -> str:
        name, digits = self.recording.name, self.recording.digits
        steps = _abridged(path)
        route = " → ".join([name(self.node), *[name(s.node) if s else "…" for s in steps]])
        factors = " × ".join(factor(s.local, digits) if s else "…" for s in steps)
        working = f"{factors} = " if len(steps) > 1 else ""
        return f"{rank}. {route}\n   {working}{self._shown(path.exact)}"

    def _table(self, path: Path) -> Table:
        name, digits = self.recording.name, self.recording.digits
        rows = [
            (f"{name(s.input)} → {name(s.node)}", self._rule(s), number(s.local, digits))
            if s
            else (f"… {len(path.steps) - 2 * _ENDS} more", "", "")
            for s in _abridged(path)
        ]
        return Table.of(("edge", "local derivative", "factor"), rows, right=(2,))


def _abridged(path: Path) -> Sequence[Step | None]:
    steps = path.steps
    return steps if len(steps) <= 2 * _ENDS + 1 else [*steps[:_ENDS], None, *steps[-_ENDS:]]


def _count(paths: Decimal) -> str:
    return f"{int(paths):,}" if paths < 10**9 else wide_number(paths, 3)
