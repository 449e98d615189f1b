"""From the way that small expressions fail to the mistake that would make them fail so."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import nan
from typing import NamedTuple

from autograd.checking.engines.expressions import Term
from autograd.checking.engines.runs import Run, close, grad_of
from autograd.support.reports import listed
from autograd.text import number


class Cause(NamedTuple):
    """`{}` in the text stands for the methods at fault. With none, the fault is the pass's own."""

    kind: str
    text: str


class Finding(NamedTuple):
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
    run: Run, cause: Cause, methods: Sequence[str], expression: str, names: dict[Term, str]
) -> Finding:
    if cause.kind in ("leftover", "stuck"):
        expression += ", after an earlier backward() that used a, and a.grad = 0"
    seen = run.parting.symptom(names.get(run.parting.term))
    text = cause.text.replace("{}", listed(methods, 12) or "this expression", 1)
    text += ". Look first in any code that they share" * (len(methods) > 1)
    return Finding(expression, seen, *run.parting[2:4], cause.kind, tuple(methods), text)


_TEXTS = {
    "seed": "backward() does not start from 1. Set the result's .grad to 1 before the first step",
    "start": "a new value's .grad does not start at 0, so that number is added to every gradient",
    "idle": "backward() gives the result its gradient, but no operation passes any on. Check that "
    "it runs the step of every node, the result included, after setting the result's .grad to 1, "
    "and that the constructor keeps the operands",
    "reseeded": "backward() sets .grad to 1 on nodes other than the result. Only the result "
    "starts at 1, so a recursion must not go through the line that sets it",
    "data": "the pass multiplies by a node's .data where the chain rule needs its .grad",
    "order": "the order of the pass is wrong: a node passes its gradient on before all of it has "
    "arrived. List the nodes in topological order, each after its operands, and go through that "
    "list in reverse",
    "shallow": "the pass stops after one step: it reaches the result's operands but not theirs. "
    "Visit every node below the result, and the result first: in reverse topological order, or "
    "along a tape from its end",
    "repeated": "the pass runs a node's step more than once, so its share is counted again. Keep "
    "a set of visited nodes, and run each node once, in reverse topological order. A recursion "
    "along every path must pass on the share that has just arrived, not the whole .grad",
    "product": "the gradient is right through two operations but not through three. Hand down "
    "the product of all the local derivatives so far, not only the latest one",
    "skipped": "the pass skips an edge that leads to a node it has already visited. Visit each "
    "node once, but add a share along every edge",
    "equality": "different nodes that hold the same number are taken for one node. Remember "
    "visited nodes by identity, not by .data, and do not define __eq__ or __hash__ by it",
    "set": "the same expression is right on some runs and wrong on others. A set has no order, so "
    "operands that are kept in one cannot be matched with their derivatives; keep them in a tuple",
    "sign": "the pass subtracts each share from .grad, and should add it. The minus sign of "
    "gradient descent belongs in the update of the weights",
    "altered": "the pass rounds or clips each share. Keep gradients whole: round them only to "
    "print them, and clip them only when the pass is over. A .grad of integer type rounds too",
    "stops early": "the pass misses some of the nodes below the result. It must follow every "
    "operand, and go on past a leaf: look for a break or a return where continue is meant",
    "negative": "the pass goes no further from a node whose gradient is negative. Every gradient "
    "must be passed on, whatever its sign",
    "stuck": "backward() passes over a node that an earlier backward() visited. Start each pass "
    "with an empty set of visited nodes, not a default argument or a flag that stays set",
    "leftover": "backward() also runs the nodes of an earlier graph. Look for a list or set that "
    "outlives the call: a default argument such as topo=[], a class attribute or a global",
    "unlinked": "the gradient reaches an operand of {} but goes no further. The new node does not "
    "list that operand among its children, so the pass never visits it, "
    "or else the backward step is stored on the operand instead of the new node",
    "shared state": "the backward step of {} uses the numbers of another call. Keep what it needs "
    "on the new node, not on the class or in a global",
    "overwrite": ".grad is set with = instead of += in the backward step of {}. A value that is "
    "used twice needs the sum of both shares, but here the second replaces the first",
    "same operand": "when both operands of {} are the same value, it gets only one of its two "
    "shares. A set or dict of operands holds it once; keep them in a tuple, and add each share on "
    "its own",
    "unknown": "none of the usual ones. Each operation is right on its own, so look at how "
    "backward() treats this particular graph",
}
KNOWN = {kind: Cause(kind, text) for kind, text in _TEXTS.items()}


def of_event(run: Run) -> Cause | None:
    """The cause of anything other than a wrong number."""
    what, event = run.parting.what, run.parting.event
    if what == "changed":
        where = "its backward step writes to .data, not .grad" if run.yours else "it works in place"
        return Cause("mutation", f"{{}} changes an operand's .data: {where}")
    if what not in ("forward", "backward"):
        return None
    hints = {
        "'NoneType' object is not callable": "A node has None for its backward step. Store the "
        "function without calling it, and give leaves one that does nothing",
        "RecursionError": "Something calls itself without end",
        "returns None": "It may lack its return statement",
        "returns": "It should return a new value of your class, with a plain number as its .data",
    }
    hint = next((f". {hint}" for sign, hint in hints.items() if sign in event), "")
    subject = "{}" if what == "forward" else "backward() through {}"
    return Cause("error", f"{subject} {event}{hint}")


def of_value(runs: Sequence[Run], only_numbers: bool) -> Cause:
    """Why an operation gives the wrong `.data`."""
    op, computed = runs[0].root.op, [run for run in runs if run.root in run.data]
    with suppress(ArithmeticError, TypeError):
        if (
            op.ours
            and op.arity == 2
            and all(
                close(run.data[run.root], op.ours(*run.numbers(run.root)[::-1])) for run in computed
            )
        ):
            why = ". Python calls a reflected method with self on the right" * op.reflected
            return Cause("swapped", f"the operands of {{}} are swapped{why}")
    if only_numbers:
        return Cause("value", "the forward value of {} is wrong when an operand is a plain number")
    return Cause("value", f"the forward value of {op.method} is wrong, before any gradient")


class Share(NamedTuple):
    """What one operand received from an operation that was itself the result."""

    side: int
    yours: float
    ours: float
    other: float  # what the other operand should receive
    result: float
    seed: float  # the result's .grad
    right: bool


def _shares(runs: Sequence[Run]) -> list[Share]:
    return [
        Share(i, run.yours[x], run.ours[x], run.ours[y], run.data[z], run.yours[z], run.agrees(x))
        for run, z in [(run, run.root) for run in runs if run.yours]
        if run.failed or run.numbers(z) != [0]  # at a kink, ours is whatever theirs is
        for i, (x, y) in enumerate(zip(z.inputs, z.inputs[::-1]))
    ]


def _all(shares: Sequence[Share], guess: Callable[[Share], float]) -> bool:
    return all(close(share.yours, guess(share)) for share in shares)


def of_every_rule(runs: Sequence[Run]) -> Cause | None:
    """One mistake in `backward()` or the constructor that explains every operation's gradients."""
    if len({run.root.op for run in runs if run.failed and run.yours}) < 2:
        return None
    shares, start = _shares(runs), grad_of(runs[0].engine(1.5))
    wrong, most = [s for s in shares if not s.right], max(abs(s.yours) for s in shares)
    fits = {
        "start": start and _all(wrong, lambda s: s.ours + start),
        "seed": _all(shares, lambda s: s.seed * s.ours),
        "idle": _all(shares, lambda _: 0),
        "data": _all(shares, lambda s: s.ours * s.result),
        "sign": _all(shares, lambda s: -s.ours),
        "repeated": _all(wrong, lambda s: 2 * s.ours),
        "reseeded": _all(wrong, lambda _: 1),
        "altered": _all(shares, lambda s: max(-most, min(s.ours, most)))
        or all(round(s.yours, 4) == s.yours and abs(s.yours - s.ours) < 1 for s in shares),
    }
    return next((KNOWN[kind] for kind in fits if fits[kind]), None)


def of_rule(runs: Sequence[Run]) -> Cause:
    """Why an operation, with nothing before or after it, gives the wrong gradient."""
    sides = {share.side for share in _shares(runs) if not share.right}
    shares = [share for share in _shares(runs) if share.side in sides]
    one_of_two = len(sides) < len(runs[0].leaves)
    whose = f"the {('left', 'right')[min(sides)]} operand" if one_of_two else ""
    rule = f"the derivative rule of {{}}{' for ' * one_of_two}{whose}"
    if _all(shares, lambda _: 0):
        return Cause(
            "no gradient",
            f"no gradient passes through {{}}{' to ' * one_of_two}{whose}. Check that the new "
            "node is given its backward step, and that the step adds the local derivative times "
            "the new node's .grad to the operand's .grad",
        )
    largest = max(shares, key=lambda share: abs(share.ours))
    factor = largest.yours / (largest.ours or 1)
    mistakes: list[tuple[Callable[[Share], float], str, str]] = [
        (lambda s: -s.ours, "rule", "has the wrong sign"),
        (
            lambda s: s.ours * s.result,
            "upstream",
            "multiplies by the result's .data, not its .grad",
        ),
        (lambda s: s.ours + 1, "upstream", "adds the result's .grad, and should multiply by it"),
        (lambda s: s.other, "rule", "is wrong: it is the rule for the other operand"),
        (lambda s: s.ours * factor, "rule", f"is off by a factor of {number(factor)}"),
    ]
    found = (Cause(kind, f"{rule} {text}") for guess, kind, text in mistakes if _all(shares, guess))
    return next(found, Cause("rule", f"{rule.format(runs[0].root.op.method)} is wrong"))


def arrives_late(run: Run) -> bool:
    """Whether a second pass reaches a leaf that the first left at 0, as it does if out of order."""
    with suppress(Exception):
        run.values[run.root].backward()
    return grad_of(run.values[run.parting.term]) != 0


def of_upstream(failed: Sequence[Run]) -> Cause:
    """Why an operation that is right alone is wrong once its result is multiplied by something."""
    upstreams = [(run.parting, run.numbers(run.root)[1]) for run in failed]
    if all(close(parting.yours, parting.ours / upstream) for parting, upstream in upstreams):
        return Cause(
            "upstream",
            "the chain rule is missing from {}: the local derivative is passed on without being "
            "multiplied by the result's .grad",
        )
    when = " when that is negative" * all(upstream < 0 for _, upstream in upstreams)
    return Cause(
        "upstream",
        f"the chain rule is misapplied in {{}}: the gradient is right when the result's .grad is "
        f"1, but does not scale with it{when}. The whole local derivative, in brackets, must be "
        "multiplied by the result's .grad, once",
    )


def of_sharing(failed: Sequence[Run]) -> Cause:
    """Why a leaf that is used twice lacks a share. In a pass of its own, does one use add to it?"""
    run = failed[0]
    term, leaf = run.root.inputs[0], run.parting.term
    before = grad_of(run.values[leaf])
    with suppress(Exception):
        run.compute(term).backward()
    share = dict(zip(term.inputs, run.slopes(term))).get(leaf, nan)
    return KNOWN["skipped" if close(grad_of(run.values[leaf]), before + share) else "overwrite"]
