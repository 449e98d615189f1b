"""One expression, run on a learner's class and beside it on ours."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from math import isfinite, nan
from traceback import extract_tb
from typing import Any, Literal, NamedTuple

from autograd.checking.differences import Probe
from autograd.checking.engines.operations import Operation
from autograd.errors import DomainError
from autograd.support.scalars import is_number
from autograd.value import Value

Engine = Callable[[float], Any]
TOLERANCE = 2e-5  # loose enough for single precision, or for a small epsilon inside a log
_SINGLE_ROUNDING = 2**-23


@dataclass(eq=False, repr=False)
class Term:
    """A leaf that holds `number`, or an operation on other terms and plain numbers."""

    number: float = nan
    op: Operation | None = None
    operands: Sequence[Term | float] = ()
    serial: int = field(default_factory=count().__next__)

    @property
    def inputs(self) -> list[Term]:
        return [x for x in self.operands if isinstance(x, Term)]

    def graph(self) -> list[Term]:
        terms, seen = [self], {self}
        for term in terms:
            fresh = [x for x in dict.fromkeys(term.inputs) if x not in seen]
            terms += fresh
            seen.update(fresh)
        return sorted(terms, key=lambda term: term.serial)


def apply(op: Operation, *operands: Term | float) -> Term:
    return Term(nan, op, operands)


class Parting(NamedTuple):
    """Where the engines differ: in a term's `.data` or `.grad`, or by an event such as an error."""

    term: Term
    what: Literal["data", "grad", "changed", "forward", "backward"]
    yours: float = nan
    ours: float = nan
    event: str = ""
    error: Exception | None = None


class Run:
    """A forward and a backward pass. It raises DomainError where mathematics has no answer.

    Ours works from the learner's own intermediate numbers, so that rounding does not build up.
    Only leaves are judged, since an engine is free to discard the gradients of inner nodes.
    """

    def __init__(self, engine: Engine, root: Term) -> None:
        self.engine, self.root, self.terms = engine, root, root.graph()
        self.leaves = [term for term in self.terms if not term.op]
        self.values: dict[Term, Any] = {}
        self.data: dict[Term, float] = {}
        self.yours: dict[Term, float] = {}
        self.ours: dict[Term, float] = defaultdict(float, {root: 1.0})
        self._sizes: dict[Term, float] = defaultdict(float, {root: 1.0})  # before paths cancel
        self.parting = self._forward() or self._backward()

    def agrees(self, term: Term) -> bool:
        return abs(self.yours[term] - self.ours[term]) <= TOLERANCE * self._sizes[term]

    def numbers(self, term: Term) -> list[float]:
        return [self.data[x] if isinstance(x, Term) else x for x in term.operands]

    def _forward(self) -> Parting | None:
        for term in self.terms:
            if not term.op:
                self.values[term], self.data[term] = self.engine(term.number), term.number
                continue
            numbers = self.numbers(term)
            ours = term.op.ours(*map(Value, numbers)).data if term.op.ours else nan
            operands = [self.values[x] if isinstance(x, Term) else x for x in term.operands]
            try:
                value = self.values[term] = term.op.theirs(*operands)
            except Exception as error:
                if term.op.ours:  # an engine may work out its slopes at once, and find none
                    self._our_slopes(term)
                return Parting(term, "forward", event=_raises(error), error=error)
            if not hasattr(value, "backward") or not is_number(value.data):
                held = hasattr(value, "backward")
                what = type(value.data if held else value).__name__
                event = f"returns {'a value whose .data is ' * held}{what}"
                return Parting(term, "forward", event=event.replace("NoneType", "None"))
            yours = self.data[term] = float(value.data)
            if not term.op.ours and not isfinite(yours):
                raise DomainError(f"{term.op.method} has no finite result at {numbers[0]}")
            if changed := self._changed(term.inputs):
                return changed
            if term.op.ours and not close(yours, ours, min(1, max(map(abs, numbers)))):
                return Parting(term, "data", yours, ours)
        return None

    def _changed(self, terms: Sequence[Term]) -> Parting | None:
        for term in terms:
            if not close(now := number_in(self.values[term].data), self.data[term]):
                return Parting(term, "changed", now, self.data[term])
        return None

    def _backward(self) -> Parting | None:
        try:
            self.values[self.root].backward()
        except Exception as error:
            self._differentiate()
            return Parting(self.root, "backward", event=_raises(error), error=error)
        self.yours = {term: grad_of(self.values[term]) for term in self.terms}
        self._differentiate()
        wrong = [x for x in self.leaves if not self.agrees(x)]
        if not wrong:
            return None
        x = wrong[0]
        return self._changed(self.leaves) or Parting(x, "grad", self.yours[x], self.ours[x])

    def _differentiate(self) -> None:
        for term in reversed(self.terms):
            try:
                slopes = self.slopes(term) if term.op else []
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
        op, numbers = term.op, self.numbers(term)
        assert op is not None
        if not op.ours or (numbers == [0] and op.ours in (Value.relu, Value.__abs__, abs)):
            return [self._measured(op, numbers[0], self.data[term])]
        return self._our_slopes(term)

    def _our_slopes(self, term: Term) -> list[float]:
        assert term.op is not None and term.op.ours is not None
        ours = [Value(self.data[x]) if isinstance(x, Term) else x for x in term.operands]
        term.op.ours(*ours).backward()
        return [x.grad for x in ours if isinstance(x, Value)]

    def _measured(self, op: Operation, x: float, y: float) -> float:
        """By finite differences. At a kink, the class may choose any slope between the sides."""
        try:
            op.theirs(leaf := self.engine(x)).backward()
            claim = grad_of(leaf)
        except Exception:  # the run itself reports that
            claim = 0.0

        def value(at: float) -> float:
            with suppress(Exception):  # as at the points that the trials find it failing on
                return number_in(op.theirs(self.engine(at)).data)
            return nan

        probe = Probe(value, x, y, _SINGLE_ROUNDING * max(abs(x), abs(y), 1))
        if not isfinite(probe.at(-1e-3) + probe.at(1e-3)):
            raise DomainError(f"{x} is on the edge of the domain of {op.method}")
        slopes = probe.slopes(claim)
        return claim if slopes.allow(claim) else float(f"{slopes.best.slope:.4g}")

    def written(self) -> tuple[str, dict[Term, str]]:
        """The expression as Python, and the names in it. A term that is used twice gets a name."""
        uses = Counter(x for term in self.terms for x in term.inputs)
        names = dict(zip(self.leaves, "abcdefghijk"))
        texts = dict(names)
        lines: list[str] = []
        for term in self.terms:
            if term.op:
                texts[term] = write(term, texts, names)
                if uses[term] > 1:
                    names[term] = "uvwxyzpqrst"[len(lines)]
                    lines.append(f"{names[term]} = {texts[term]}")
                    texts[term] = names[term]
        at = ", ".join(f"{names[x]} = {x.number!r}" for x in self.leaves)
        return f"{'; '.join([*lines, texts[self.root]])} at {at}", names


def write(term: Term, texts: dict[Term, str], names: dict[Term, str]) -> str:
    """One operation, with brackets round any operand that is not a name or a call."""
    assert term.op is not None
    operands, enclosed = [], term.op.notation.startswith("abs")
    for x in term.operands:
        if isinstance(x, Term):
            bare = enclosed or x in names or (x.op is not None and x.op.notation.endswith(")"))
            operands.append(texts[x] if bare else f"({texts[x]})")
        else:
            operands.append(f"({x!r})" if x < 0 else repr(x))
    return term.op.notation.format(*operands)


def close(yours: float, ours: float, scale: float = 1e-6) -> bool:
    return abs(yours - ours) <= TOLERANCE * (abs(ours) + scale / 10)


def number_in(field: Any) -> float:
    """A `.data` or `.grad`. None stands for 0, and a gradient may be a value itself."""
    field = field if is_number(field) else getattr(field, "data", field)
    return 0.0 if field is None else float(field) if is_number(field) else nan


def grad_of(value: Any) -> float:
    return number_in(getattr(value, "grad", None))


def _raises(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "raises RecursionError"
    frame = extract_tb(error.__traceback__)[-1]
    inside = frame.filename != __file__ and frame.name != "_call"
    where = f" (in {frame.name}, line {frame.lineno})" * inside
    return f"raises {type(error).__name__}{': ' * bool(str(error))}{error!s:.200}{where}"
