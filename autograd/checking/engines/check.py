"""`check_engine`: on our expressions, or on one of the learner's own."""

import io
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout, suppress
from copy import copy
from typing import Any
from warnings import catch_warnings

from autograd.checking.calling import Caller, numbers_from
from autograd.checking.engines import causes
from autograd.checking.engines.expressions import (
    Engine,
    Run,
    Term,
    apply,
    close,
    grad_of,
    number_in,
    write,
)
from autograd.checking.engines.operations import Operation, operations_of, public_methods, watching
from autograd.checking.engines.report import EngineReport, Finding, finding, symptom
from autograd.checking.engines.trials import Trials
from autograd.op import UNDEFINED
from autograd.support.reports import listed
from autograd.support.scalars import is_number
from autograd.text import number

_USUAL = {"__add__": "a + b", "__sub__": "a - b", "__mul__": "a * b", "__truediv__": "a / b"}
_USUAL |= {"__pow__": "a ** 2", "__neg__": "-a", "__radd__": "2 + a", "__rsub__": "2 - a"}
_USUAL |= {"__rmul__": "2 * a", "__rtruediv__": "2 / a"}
_USUAL |= {name: name for name in ("exp", "log", "tanh", "sigmoid", "relu")}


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
    kind = _class_of(engine)
    operations = operations_of(kind)
    if not operations:
        raise TypeError(f"{kind.__name__} has no operation to check yet; start with __add__")
    # An engine that is being debugged prints a great deal.
    with redirect_stdout(io.StringIO()), catch_warnings(action="ignore"):
        if lossy := _lossy_constructor(engine):
            return EngineReport(kind.__name__, "No operation was tried", [lossy], [])
        if f is not None:
            return _on_function(engine, operations, f, inputs)
        trials = Trials(engine, operations, {})
    names = list(dict.fromkeys(method.strip("_") for method in operations))
    summary = f"Tried {', '.join(names)} in {trials.count:,} expressions"
    return EngineReport(kind.__name__, summary, trials.findings, _notes(kind, trials))


def _class_of(engine: Any) -> type:
    needs = "check_engine needs a class with MyValue(number), .data, .grad and .backward()"
    if not callable(engine):
        raise TypeError(f"{needs}. Pass the class itself, not a {type(engine).__name__} object")
    try:
        value = engine(1.5)
    except Exception as error:
        raise TypeError(f"{needs}, but making one from 1.5 raised {error!r}") from error
    if lacking := [f".{name}" for name in ("data", "grad", "backward") if not hasattr(value, name)]:
        raise TypeError(f"{needs}, but {type(value).__name__} lacks {listed(lacking)}")
    return type(value)


def _lossy_constructor(engine: Engine) -> Finding | None:
    given = -0.0123456789
    if close(kept := number_in(engine(given).data), given):
        return None
    seen = f"its .data is {number(kept, 7)}"
    cause = "the constructor does not keep the number that it is given"
    return Finding(
        f"{type(engine(given)).__name__}({given})", seen, kept, given, "value", (), cause
    )


def _notes(kind: type, trials: Trials) -> list[str]:
    has = {"log" if method == "ln" else method.lower() for method in trials.operations}
    missing = [use for method, use in _USUAL.items() if method not in has] + trials.refused
    unknown = [name for name in public_methods(kind) if name not in trials.operations]
    lists = {
        "not supported, so not tried": missing,
        "not tried, since the name is not that of an operation known here": [
            name for name in unknown if "backward" not in name and "grad" not in name
        ],
        "made from an operation at fault, so check again once that is mended": trials.dependants,
    }
    return [f"{why}: {listed(names, 20)}" for why, names in lists.items() if names] + trials.notes


def _on_function(
    engine: Engine, operations: dict[str, Operation], f: Callable[..., Any], inputs: Any
) -> EngineReport:
    kind = type(engine(1.0))
    numbers = numbers_from(inputs, kind)
    call = Caller(f, len(numbers))
    root, names, called, closed_over = _record(engine, operations, call, numbers)
    run = Run(engine, root)
    steps = [term for term in run.terms if term.op]
    names |= {term: f"v{i}" for i, term in enumerate(steps, 1)}
    names |= {term: number(term.number, 7) for term in run.leaves if term not in names}
    if not run.parting:
        summary = f"The engines agree on the {len(steps):,} operation(s) that f asks of the class"
        if not close(number_in(call([*map(engine, numbers)]).data), run.data[root], 0):
            note = "f gives another result each time, so only the class's own steps were checked"
            return EngineReport(kind.__name__, summary, [], [note])
        findings = _beyond_the_class(engine, call, numbers, closed_over)
        return EngineReport(kind.__name__, summary, findings, [])
    where, suspects = _first_parting(run, names)
    points: dict[str, list[Sequence[float]]] = {}
    for term in suspects[:8]:
        assert term.op is not None
        points.setdefault(term.op.method, []).append(run.numbers(term))
    needed = {
        name: op for name, op in operations.items() if name in {*called, "__add__", "__mul__"}
    }
    found = Trials(engine, needed, points).findings
    findings = [each for each in found if not each.methods or called.intersection(each.methods)]
    if not findings and run.parting.event == "raises RecursionError" and run.root in run.data:
        note = "backward() hits Python's recursion limit on f, so no gradient of f was compared"
        return EngineReport(kind.__name__, "The engines agree on the forward pass", [], [note])
    if not findings:
        cause = causes.of_event(run) or causes.UNKNOWN
        findings = [finding(run, cause, [], ("f", names))]
    return EngineReport(kind.__name__, where, findings, [])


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
            terms[id(result)] = apply(op, *map(term_of, operands))
            alive.append(result)

    with watching(type(values[0]), operations, record):
        result = call(values)
    if not isinstance(root := term_of(result), Term):
        raise TypeError(f"f must return one {kind.__name__}, not {type(result).__name__}")
    return root, dict(zip(leaves, call.names)), called, others


def _first_parting(run: Run, names: dict[Term, str]) -> tuple[str, list[Term]]:
    """A sentence on where the engines first differ, and the operations that led to it."""
    assert run.parting is not None

    def defined(term: Term) -> str:
        return f"{names[term]} = {write(term, names, names)}" if term.op else names[term]

    parting = run.parting
    if parting.what != "grad":
        seen = symptom(parting, names[parting.term])
        suspects = [parting.term] if parting.term.op else []
        return f"The engines part at {defined(parting.term)}: {seen}", suspects
    keeps_inner = any(run.yours[term] for term in run.terms[:-1] if term.op)
    first = next(x for x in reversed(run.terms) if (keeps_inner or not x.op) and not run.agrees(x))
    users = [term for term in run.terms if first in term.inputs]
    seen = symptom(parting._replace(yours=run.yours[first], ours=run.ours[first]), names[first])
    source = f". It gets that from {listed([defined(term) for term in users], 3)}" * bool(users)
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
        step = 1e-6 * max(abs(inputs[i]), 1)
        ends = [[*inputs[:i], inputs[i] + h, *inputs[i + 1 :]] for h in (step, -step)]
        with suppress(TypeError, *UNDEFINED):
            return close(claim, (value(ends[0]) - value(ends[1])) / (2 * step), 0)
        return False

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
