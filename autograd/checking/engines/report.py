"""What `check_engine` found."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograd.checking.engines.causes import Cause
from autograd.checking.engines.expressions import Parting, Run, Term
from autograd.support.reports import Readable, listed
from autograd.text import number


@dataclass(frozen=True)
class Finding:
    """One bug: the smallest expression that shows it, what went wrong there, and why."""

    expression: str
    symptom: str
    yours: float
    ours: float
    kind: str
    methods: tuple[str, ...]  # none if the fault lies in backward() or the constructor
    cause: str

    def __str__(self) -> str:
        return f"{self.expression}: {self.symptom}.\nLikely cause: {self.cause}."


def finding(
    run: Run,
    cause: Cause,
    methods: Sequence[str],
    written: tuple[str, dict[Term, str]] | None = None,
) -> Finding:
    assert run.parting is not None
    expression, names = written or run.written()
    if cause.kind in ("leftover", "stuck"):
        expression += ", after an earlier backward() that used a, and a.grad = 0"
    seen = symptom(run.parting, names.get(run.parting.term))
    text = cause.text.replace("{}", listed(methods, 12) or "this expression", 1)
    text += ". Look first in any code that they share" * (len(methods) > 1)
    return Finding(expression, seen, *run.parting[2:4], cause.kind, tuple(methods), text)


def symptom(parting: Parting, name: str | None) -> str:
    yours, ours = number(parting.yours, 7), number(parting.ours, 7)
    return {
        "data": f"yours gives {yours}, and gradwalk gives {ours}",
        "grad": f"your {name}.grad is {yours}, and gradwalk's is {ours}",
        "changed": f"{name}.data changes from {ours} to {yours}",
        "forward": "it cannot be computed",
        "backward": "backward() fails",
    }[parting.what]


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
