"""One expression, run on a learner's class and beside it on ours."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import isfinite, nan
from os.path import dirname
from traceback import extract_tb
from typing import Any, Literal, NamedTuple

from autograd.checking.differences import Probe
from autograd.checking.engines.expressions import Term
from autograd.errors import DomainError
from autograd.support.scalars import is_number
from autograd.text import number
from autograd.value import Value

Engine = Callable[[float], Any]
TOLERANCE = 2e-5  # loose enough for single precision, or for a small epsilon inside a log
_SINGLE_ROUNDING = 2**-23


class Parting(NamedTuple):
    """Where the engines differ: in a term's `.data` or `.grad`, or by an event such as an error."""

    term: Term
    what: Literal["nothing", "data", "grad", "changed", "forward", "backward"]
    yours: float = nan
    ours: float = nan
    event: str = ""
    error: Exception | None = None

    def symptom(self, name: str | None) -> str:
        yours, ours, where = number(self.yours, 7), number(self.ours, 7), ""
        at = self.error and extract_tb(self.error.__traceback__)[-1]
        if at and dirname(at.filename) != dirname(__file__):
            where = f" (in {at.name}, line {at.lineno})"
        return {
            "data": f"yours gives {yours}, and gradwalk gives {ours}",
            "grad": f"your {name}.grad is {yours}, and gradwalk's is {ours}",
            "changed": f"{name}.data changes from {ours} to {yours}",
            "forward": f"it cannot be computed{where}",
            "backward": f"backward() fails{where}",
        }[self.what]


class Run:
    """A forward and a backward pass. It raises DomainError where mathematics has no answer.

    Ours works from the learner's own intermediate numbers, so that rounding does not build up.
    Only leaves are judged, since an engine is free to discard the gradients of inner nodes.
    """

    def __init__(self, engine: Engine, root: Term) -> None:
        self.engine, self.root, self.terms = engine, root, root.graph()
        self.leaves = [term for term in self.terms if not term.operands]
        self.steps = [term for term in self.terms if term.operands]
        self.values: dict[Any, Any] = {x: engine(x.number) for x in self.leaves}
        self.data: dict[Any, float] = {x: x.number for x in self.leaves}
        self.yours: dict[Term, float] = {}
        self.ours: dict[Term, float] = defaultdict(float, {root: 1.0})
        self._sizes: dict[Term, float] = defaultdict(float, {root: 1.0})  # before paths cancel
        self.parting = next(filter(None, map(self._forward, self.steps)), None) or self._backward()
        self.failed = self.parting.what != "nothing"

    def agrees(self, term: Term) -> bool:
        return abs(self.yours[term] - self.ours[term]) <= TOLERANCE * self._sizes[term]

    def numbers(self, term: Term) -> list[float]:
        return [self.data[x] if isinstance(x, Term) else x for x in term.operands]

    def compute(self, term: Term) -> Any:
        return term.op.theirs(*[self.values.get(x, x) for x in term.operands])

    def _forward(self, term: Term) -> Parting | None:
        op, numbers = term.op, self.numbers(term)
        ours = op.ours(*map(Value, numbers)).data if op.ours else nan
        try:
            value = self.values[term] = self.compute(term)
        except Exception as error:
            if op.ours:  # an engine may work out its slopes at once, and find none
                self._our_slopes(term, op.ours)
            return Parting(term, "forward", event=raises(error), error=error)
        if not (held := hasattr(value, "backward")) or not is_number(value.data):
            what = type(value.data if held else value).__name__.removesuffix("Type")
            event = f"returns {'a value whose .data is ' * held}{what}"
            return Parting(term, "forward", event=event)
        yours = self.data[term] = float(value.data)
        if not op.ours and not isfinite(yours):
            raise DomainError(f"{op.method} has no finite result at {numbers[0]}")
        right = not op.ours or close(yours, ours, min(1, max(map(abs, numbers))))
        return self._changed(term.inputs) or (None if right else Parting(term, "data", yours, ours))

    def _changed(self, terms: Sequence[Term]) -> Parting | None:
        for term in terms:
            if not close(now := number_in(self.values[term].data), self.data[term]):
                return Parting(term, "changed", now, self.data[term])
        return None

    def _backward(self) -> Parting:
        try:
            self.values[self.root].backward()
            self.yours = {term: grad_of(self.values[term]) for term in self.terms}
        except Exception as error:
            return Parting(self.root, "backward", event=raises(error), error=error)
        finally:
            self._differentiate()  # afterwards, since measuring a slope runs a pass of theirs
        for x in self.leaves:
            if not self.agrees(x):
                return self._changed(self.leaves) or Parting(x, "grad", self.yours[x], self.ours[x])
        return Parting(self.root, "nothing")

    def _differentiate(self) -> None:
        for term in reversed(self.steps):
            try:
                slopes = self.slopes(term)
            except DomainError:
                if self.ours[term]:
                    raise
                continue
            rounding = 0.01 if len(term.operands) == 1 else 0  # 1 − tanh² loses its digits
            for x, slope in zip(term.inputs, slopes):
                self.ours[x] += self.ours[term] * slope
                self._sizes[x] += self._sizes[term] * (abs(slope) + rounding)

    def slopes(self, term: Term) -> list[float]:
        """Our local derivative for each of the term's inputs."""
        ours, numbers = term.op.ours, self.numbers(term)
        if not ours or (numbers == [0] and ours in (Value.relu, Value.__abs__, abs)):
            return [self._measured(term, numbers[0])]
        return self._our_slopes(term, ours)

    def _our_slopes(self, term: Term, ours: Callable[..., Value]) -> list[float]:
        operands = [Value(self.data[x]) if isinstance(x, Term) else x for x in term.operands]
        ours(*operands).backward()
        return [x.grad for x in operands if isinstance(x, Value)]

    def _measured(self, term: Term, x: float) -> float:
        """By finite differences. At a kink, the class may choose any slope between the sides."""
        op, y, claim = term.op, self.data[term], 0.0
        with suppress(Exception):  # the run itself reports that
            op.theirs(leaf := self.engine(x)).backward()
            claim = grad_of(leaf)

        def value(at: float) -> float:
            with suppress(Exception):  # as at the points that the trials find it failing on
                return number_in(op.theirs(self.engine(at)).data)
            return nan

        probe = Probe(value, x, y, _SINGLE_ROUNDING * max(abs(x), abs(y), 1))
        if not isfinite(probe.at(-1e-3) + probe.at(1e-3)):
            raise DomainError(f"{x} is on the edge of the domain of {op.method}")
        slopes = probe.slopes(claim)
        return claim if slopes.allow(claim) else float(f"{slopes.best.slope:.4g}")


def close(yours: float, ours: float, scale: float = 1e-6) -> bool:
    return abs(yours - ours) <= TOLERANCE * (abs(ours) + scale / 10)


def number_in(field: Any) -> float:
    """A `.data` or `.grad`. None stands for 0, and a gradient may be a value itself."""
    field = field if is_number(field) else getattr(field, "data", field)
    return 0.0 if field is None else float(field) if is_number(field) else nan


def grad_of(value: Any) -> float:
    return number_in(getattr(value, "grad", None))


def raises(error: Exception) -> str:
    detail = "" if isinstance(error, RecursionError) else f"{error!s:.200}"
    return f"raises {type(error).__name__}: {detail}".rstrip(":. ")
