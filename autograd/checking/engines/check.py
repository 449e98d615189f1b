"""`check_engine`: on our expressions, or on one of the learner's own."""

import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from copy import copy
from dataclasses import dataclass
from math import nan
from typing import Any
from warnings import catch_warnings

from autograd.checking.calling import Caller, listed_inputs
from autograd.checking.differences import Probe
from autograd.checking.engines.causes import KNOWN, Finding, finding, of_event
from autograd.checking.engines.expressions import (
    Operation,
    Term,
    methods_of,
    operations_of,
    watching,
)
from autograd.checking.engines.runs import Engine, Run, close, grad_of, number_in
from autograd.checking.engines.trials import Trials
from autograd.support.reports import Readable, listed
from autograd.support.scalars import as_number, is_number
from autograd.text import number

_USUAL = {"__add__": "a + b", "__sub__": "a - b", "__mul__": "a * b", "__truediv__": "a / b"}
_USUAL |= {"__pow__": "a ** 2", "__neg__": "-a", "__radd__": "2 + a", "__rsub__": "2 - a"}
_USUAL |= {"__rmul__": "2 * a", "__rtruediv__": "2 / a"}
_USUAL |= {name: name for name in ("exp", "log", "tanh", "sigmoid", "relu")}
_AWKWARD = -0.0123456789  # for a constructor that rounds, or drops a sign


@dataclass(frozen=True, repr=False)
class EngineReport(Readable):
    """It is true if there is no finding. A note is not a failure."""

    name: str
    summary: str
    findings: list[Finding]
    notes: list[str]

    @property
    def ok(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.ok

    def parts(self) -> list[str]:
        count = len(self.findings)
        outcome = f"FAILED: {count} finding{'s' * (count > 1)}" if count else "passed"
        return [
            f"{self.summary}.",
            *[f"{i}. {finding}" for i, finding in enumerate(self.findings, 1)],
            *[f"Note: {note}." for note in self.notes],
            f"check_engine({self.name}) {outcome}.",
        ]


def check_engine(
    engine: Engine, f: Callable[..., Any] | None = None, inputs: Any = None
) -> EngineReport:
    """Run your own Value class beside gradwalk's, and name the likely cause of any difference.

    The class needs `MyValue(number)`, `.data`, `.grad` and `.backward()`. With `f` and `inputs`,
    that one expression is checked, and the report gives the first node at which the engines part.
    """
    if (f is None) != (inputs is None) or not (f is None or callable(f)):
        raise TypeError(
            "give a function and its inputs together, as in "
            "check_engine(MyValue, lambda a, b: a * b + a, [1.5, -2])"
        )
    # An engine that is being debugged prints a great deal.
    with redirect_stdout(io.StringIO()), catch_warnings(action="ignore"):
        engine = _constructor(engine)
        kind = type(value := engine(_AWKWARD))
        if not (operations := operations_of(kind)):
            raise TypeError(f"{kind.__name__} has no operation to check yet; start with __add__")
        if not close(kept := number_in(value.data), _AWKWARD):
            made, seen = f"{kind.__name__}({_AWKWARD})", f"its .data is {value.data!r}"
            cause = "the constructor does not keep the number that it is given"
            lossy = Finding(made, seen, kept, _AWKWARD, "value", (), cause)
            return EngineReport(kind.__name__, "No operation was tried", [lossy], [])
        if f is not None:
            return EngineReport(kind.__name__, *_on_function(engine, operations, f, inputs))
        trials = Trials(engine, operations, {})
    names = list(dict.fromkeys(method.strip("_") for method in operations))
    summary = f"Tried {', '.join(names)} in {trials.count:,} expressions"
    return EngineReport(kind.__name__, summary, trials.findings, _notes(kind, trials))


def _constructor(engine: Engine) -> Engine:
    """The engine, once it is known to make values. It is given ints only if it takes them."""
    needs = "check_engine needs a class with MyValue(number), .data, .grad and .backward()"
    if not callable(engine):
        raise TypeError(f"{needs}. Pass the class itself, not a {type(engine).__name__} object")
    for x in (1.5, 0.0, _AWKWARD):
        try:
            value = engine(x)
        except Exception as error:
            raise TypeError(f"{needs}, but making one from {x} raised {error!r}") from error
    if lacking := [f".{name}" for name in ("data", "grad", "backward") if not hasattr(value, name)]:
        raise TypeError(f"{needs}, but {type(value).__name__} lacks {listed(lacking)}")
    with suppress(Exception):
        engine(2)
        return engine
    return lambda x: engine(float(x))


def _notes(kind: type, trials: Trials) -> list[str]:
    has = {"log" if method == "ln" else method.lower() for method in trials.operations}
    missing = [use for method, use in _USUAL.items() if method not in has] + trials.refused
    unknown = [name for name in methods_of(kind) if name not in trials.operations]
    lists = {
        "not supported, so not tried": missing,
        "not tried, since the name is not that of an operation known here": [
            name for name in unknown if "backward" not in name and "grad" not in name
        ],
        "akin to an operation at fault, so check again once that is mended": trials.dependants,
    }
    return [f"{why}: {listed(names, 20)}" for why, names in lists.items() if names] + trials.notes


def _on_function(
    engine: Engine, operations: dict[str, Operation], f: Callable[..., Any], inputs: Any
) -> tuple[str, list[Finding], list[str]]:
    """The summary, findings and notes for one expression of the learner's."""
    kind = type(engine(1.0))
    expected, given = f"an input is a finite number or a {kind.__name__}", listed_inputs(inputs)
    numbers = [as_number(x.data if isinstance(x, kind) else x, expected) for x in given]
    call = Caller(f, len(numbers))
    root, names, called, closed_over = _record(engine, operations, call, numbers)
    run = Run(engine, root)
    names |= {term: f"v{i}" for i, term in enumerate(run.steps, 1)}
    names |= {term: number(term.number, 7) for term in run.leaves if term not in names}
    if not run.failed:
        count = f"{len(run.steps):,} operation{'s' * (len(run.steps) != 1)}"
        summary = f"The engines agree on the {count} that f asks of the class"
        if close(number_in(call([*map(engine, numbers)]).data), run.data[root], 0):
            return summary, _beyond_the_class(engine, call, numbers, closed_over), []
        note = "f gives another result each time, so only the class's own steps were checked"
        return summary, [], [note]
    where, suspects = _first_parting(run, names)
    points: dict[str, list[Sequence[float]]] = {}
    for term in suspects[:8]:
        points.setdefault(term.op.method, []).append(run.numbers(term))
    needed = {key: op for key, op in operations.items() if key in {*called, "__add__", "__mul__"}}
    found = Trials(engine, needed, points).findings
    if findings := [each for each in found if not each.methods or called & {*each.methods}]:
        return where, findings, []
    if run.parting.what == "backward" and isinstance(run.parting.error, RecursionError):
        note = "backward() hits Python's recursion limit on f, so no gradient of f was compared"
        return "The engines agree on the forward pass", [], [note]
    return where, [finding(run, of_event(run) or KNOWN["unknown"], [], "f", names)], []


def _record(
    engine: Engine, operations: dict[str, Operation], call: Caller, numbers: list[float]
) -> tuple[Term, dict[Term, str], set[str], list[Any]]:
    """What f computes, its inputs' names, the methods it calls, and the other values it uses."""
    # Results may be of a sister class, as when each operation has its own.
    kind: Any = [base for base in type(engine(1.0)).__mro__ if hasattr(base, "backward")][-1]
    values = [engine(x) for x in numbers]
    terms = {id(value): Term(x) for value, x in zip(values, numbers)}
    leaves, others, called = list(terms.values()), [], set()
    alive = list(values)  # or an id could be used again

    def term_of(value: Any) -> Term | float:
        if not isinstance(value, kind):
            return value if type(value) is int else number_in(value)
        if id(value) not in terms:
            terms[id(value)] = Term(number_in(value.data))
            others.append(value)
        return terms[id(value)]

    def record(op: Operation, operands: Sequence[Any], result: Any, depth: int) -> None:
        called.add(op.method)
        scalars = all(isinstance(x, kind) or is_number(x) for x in operands)
        if scalars and not depth and isinstance(result, kind):
            terms[id(result)] = op(*map(term_of, operands))
            alive.append(result)

    with watching(type(values[0]), operations, record):
        result = call(values)
    if not isinstance(root := term_of(result), Term):
        raise TypeError(f"f must return one {kind.__name__}, not {type(result).__name__}")
    return root, dict(zip(leaves, call.names)), called, others


def _first_parting(run: Run, names: dict[Term, str]) -> tuple[str, list[Term]]:
    """A sentence on where the engines first differ, and the operations that led to it."""

    def defined(term: Term) -> str:
        return f"{names[term]} = {term.text(names)}" if term.operands else names[term]

    parting, term = run.parting, run.parting.term
    if parting.what != "grad":
        seen = parting.symptom(names[term])
        return f"The engines part at {defined(term)}: {seen}", [term] if term.operands else []
    judged = run.terms if any(run.yours[x] for x in run.steps[:-1]) else run.leaves
    first = next(x for x in reversed(judged) if not run.agrees(x))
    users = [x for x in run.steps if first in x.inputs]
    seen = parting._replace(yours=run.yours[first], ours=run.ours[first]).symptom(names[first])
    source = f". It gets that from {listed([*map(defined, users)], 3)}" * bool(users)
    opening = f"Going back from the result, the engines first part at {defined(first)}"
    return f"{opening}: {seen}{source}", users


def _beyond_the_class(
    engine: Engine, call: Caller, inputs: list[float], closed_over: list[Any]
) -> list[Finding]:
    """A function that builds its own node is out of our sight, so finite differences judge it."""

    def value(numbers: list[float]) -> float:
        return number_in(call([engine(x) for x in numbers]).data)

    def gradient(numbers: list[float]) -> list[float]:
        values, held = [engine(x) for x in numbers], [copy(x.grad) for x in closed_over]
        call(values).backward()
        for x, grad in zip(closed_over, held):
            x.grad = grad
        return [grad_of(x) for x in values]

    def plainly_right(i: int, claim: float) -> bool:
        probe = Probe(lambda x: value([*inputs[:i], x, *inputs[i + 1 :]]), inputs[i], nan, 0)
        return close(claim, probe.central(1e-6 * max(abs(inputs[i]), 1)), 0)

    with suppress(TypeError):  # as for a complex power, just beyond the edge of its domain
        if all(plainly_right(i, claim) for i, claim in enumerate(gradient(inputs))):
            return []  # the full check takes some fifty calls of f
    from autograd.checking.arrays.check import check_arrays

    for row in check_arrays(value, [inputs], gradient).rows:
        if row.verdict == "wrong":
            seen = (
                f"your {call.names[row.index[0]]}.grad is {number(row.analytic, 7)}, and finite "
                f"differences give {number(row.numeric, 7)}"
            )
            cause = (
                "a step that f takes outside the class's own operations. Look at any function or "
                "method that builds a node by itself, and for a number taken out with .data"
            )
            return [Finding("f", seen, row.analytic, row.numeric, "outside", (), cause)]
    return []
