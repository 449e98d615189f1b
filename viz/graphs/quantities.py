"""The numbers that a picture's labels await, and what they read at one moment of a pass."""

from collections import defaultdict
from collections.abc import Collection, Container
from dataclasses import dataclass
from math import exp, hypot, isclose
from typing import Literal, NamedTuple, TypeAlias

from autograd.text import factor, number
from autograd.value import Value
from viz import theme
from viz.folding.picture import Link, Picture


@dataclass(frozen=True)
class ValueOf:
    node: Value


@dataclass(frozen=True)
class GradientOf:
    """One node's gradient, or the norm of several."""

    nodes: tuple[Value, ...]


@dataclass(frozen=True)
class StoredIn:
    """The same, from each `.grad` as it stands."""

    nodes: tuple[Value, ...]


@dataclass(frozen=True)
class CarriedBy:
    """What a link adds to the gradient of its receiver, or the norm if it has several."""

    link: Link
    bracketed: bool = False


@dataclass(frozen=True)
class LocalOf:
    """The local derivative along a link of one edge."""

    link: Link


@dataclass(frozen=True)
class ProbabilityOf:
    """One class of a softmax, which is known once the node that it is `shown_in` is."""

    normaliser: Value
    position: int
    shown_in: Value


@dataclass(frozen=True)
class IdleUnits:
    """How many units are at most `low` or at least `high` on every row."""

    units: tuple[tuple[Value, ...], ...]
    low: float
    high: float


Quantity: TypeAlias = (
    ValueOf | GradientOf | StoredIn | CarriedBy | LocalOf | ProbabilityOf | IdleUnits
)


class Reading(NamedTuple):
    state: Literal["unreached", "partial", "final", "wrong"]
    amount: float
    is_norm: bool = False

    @property
    def colour(self) -> str:
        if self.state in ("unreached", "wrong"):
            return theme.WRONG if self.state == "wrong" else theme.MUTED
        return theme.NORM if self.is_norm else theme.sign_colour(self.amount)


class Moment:
    """A picture after `taken` steps, with the values of the `known` nodes. None means all."""

    def __init__(
        self, picture: Picture, taken: int | None = None, known: Container[Value] | None = None
    ) -> None:
        self.picture, self.recording = picture, picture.recording
        self.taken, self.known = taken, known

    def text(self, quantity: Quantity) -> str:
        state, amount, _ = self.read(quantity)
        if state == "unreached":
            return "?"
        if isinstance(quantity, IdleUnits):
            return f"{amount:,.0f}"
        text = (factor if is_bracketed(quantity) else number)(amount, self.recording.digits)
        building = state == "partial" and isinstance(quantity, GradientOf)
        return text + " so far" * building + " ✗" * (state == "wrong")

    def read(self, quantity: Quantity) -> Reading:
        data = self.recording.data
        match quantity:
            case ValueOf(node):
                return self._once_known(node, data[node])
            case ProbabilityOf(normaliser, position, shown_in):
                logit = normaliser.numbers[position]
                return self._once_known(shown_in, exp(logit - data[normaliser]))
            case IdleUnits(units, low, high):
                idle = sum(not any(low < data[x] < high for x in unit) for unit in units)
                return self._once_known(units[-1][-1], idle)
            case GradientOf(nodes):
                return self._gradient(nodes)
            case StoredIn(nodes):
                stored = _reading([node.grad for node in nodes], True, len(nodes))
                return stored if all(map(self._is_true, nodes)) else stored._replace(state="wrong")
            case CarriedBy(link):
                return self._carried(link)
            case LocalOf(link):
                steps = () if self.taken is None else self.picture.steps[link]
                reached = self.taken is None or any(step.index < self.taken for step in steps)
                local = self.recording.slope(*link.edges[0])
                return Reading("final" if reached else "unreached", local)

    def _once_known(self, node: Value, amount: float) -> Reading:
        return Reading("final" if self.known is None or node in self.known else "unreached", amount)

    def _is_true(self, node: Value) -> bool:
        """To the digits shown, since it may have been copied in by hand."""
        digits, true = self.recording.digits, self.recording.grad(node)
        same = number(node.grad, digits) == number(true, digits)
        return same or isclose(node.grad, true, rel_tol=1e-9)

    def _gradient(self, nodes: tuple[Value, ...]) -> Reading:
        recording = self.recording
        if self.taken is None or nodes[-1] is recording.seed:
            return _reading([recording.grad(node) for node in nodes], True, len(nodes))
        totals, complete = [], True
        for node in nodes:
            arrivals, arrived = recording.arrivals[node], recording.arrived(node, self.taken)
            totals += [arrivals[arrived - 1].total] if arrived else []
            complete &= arrived == len(arrivals)
        return _reading(totals, complete, len(nodes))

    def _carried(self, link: Link) -> Reading:
        count = len(link.receivers)
        if self.taken is None and not self.recording.forward:  # a large graph's steps are slow
            return _reading(self.picture.passed_back(link), True, count)
        steps = self.picture.steps[link]
        taken = [step for step in steps if self.taken is None or step.index < self.taken]
        totals: dict[Value, float] = defaultdict(float)
        for step in taken:
            totals[step.target] += step.contribution
        return _reading(totals.values(), len(taken) == len(steps), count)


def is_bracketed(quantity: Quantity) -> bool:
    """Whether it follows an operator, and so takes brackets when it is negative."""
    return isinstance(quantity, LocalOf) or (isinstance(quantity, CarriedBy) and quantity.bracketed)


def _reading(amounts: Collection[float], complete: bool, count: int) -> Reading:
    amount = hypot(*amounts) if count > 1 else sum(amounts)
    return Reading(
        "final" if complete else "partial" if amounts else "unreached", amount, count > 1
    )
