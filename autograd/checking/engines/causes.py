"""From the way that small expressions fail to the mistake that would make them fail so."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from autograd.checking.engines.expressions import Run, close, grad_of, number_in
from autograd.text import number


class Cause(NamedTuple):
    """`{}` in the text stands for the methods at fault. With none, the fault is the pass's own."""

    kind: str
    text: str


IN_BACKWARD = {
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
    "Visit every node below the result, in reverse topological order",
    "repeated": "the pass runs a node's step more than once, so its share is counted again. Keep "
    "a set of visited nodes, and run each node once, in reverse topological order",
    "skipped": "the pass skips an edge that leads to a node it has already visited. Visit each "
    "node once, but add a share along every edge",
    "equality": "different nodes that hold the same number are taken for one node. Remember "
    "visited nodes by identity, not by .data, and do not define __eq__ or __hash__ by it",
    "set": "the same expression is right on some runs and wrong on others. A set has no order, so "
    "operands that are kept in one cannot be matched with their derivatives; keep them in a tuple",
    "sign": "the pass subtracts each share from .grad, and should add it. The minus sign of "
    "gradient descent belongs in the update of the weights",
    "stops early": "the pass misses some of the nodes below the result. It must follow every "
    "operand, and go on past a leaf: look for a break or a return where continue is meant",
    "negative": "the pass goes no further from a node whose gradient is negative. Every gradient "
    "must be passed on, whatever its sign",
    "stuck": "backward() passes over a node that an earlier backward() visited. Start each pass "
    "with an empty set of visited nodes, not a default argument or a flag that stays set",
    "leftover": "backward() also runs the nodes of an earlier graph. Look for a list or set that "
    "outlives the call: a default argument such as topo=[], a class attribute or a global",
}


def in_backward(kind: str) -> Cause:
    return Cause(kind, IN_BACKWARD[kind])


def of_event(run: Run) -> Cause | None:
    """The cause of anything other than a wrong number."""
    assert run.parting is not None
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
    return Cause("error", f"{subject} {event.rstrip('.')}{hint}")


def of_value(runs: Sequence[Run], only_numbers: bool) -> Cause:
    """Why an operation gives the wrong `.data`."""
    op = runs[0].root.op
    assert op is not None and op.ours is not None
    with suppress(ArithmeticError, TypeError):
        if op.arity == 2 and all(
            close(run.data[run.root], op.ours(*run.numbers(run.root)[::-1]))
            for run in runs
            if run.root in run.data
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
    right: bool


def _shares(runs: Sequence[Run]) -> list[Share]:
    return [
        Share(i, run.yours[x], run.ours[x], run.ours[y], run.data[run.root], run.agrees(x))
        for run in runs
        if run.parting or run.numbers(run.root) != [0]  # at a kink, ours is whatever theirs is
        for x, y in zip(run.root.inputs, run.root.inputs[::-1])
        for i in [list(run.root.operands).index(x)]
    ]


def _all(shares: Sequence[Share], guess: Callable[[Share], float]) -> bool:
    return all(close(share.yours, guess(share)) for share in shares)


def _factor(shares: Sequence[Share]) -> float | None:
    first = max(shares, key=lambda share: abs(share.ours))
    factor = first.yours / (first.ours or 1)
    return factor if _all(shares, lambda share: factor * share.ours) else None


def of_every_rule(runs: Sequence[Run]) -> Cause | None:
    """One mistake in `backward()` or the constructor that explains every operation's gradients."""
    runs = [run for run in runs if run.yours]
    if len({run.root.op for run in runs if run.parting}) < 2:
        return None
    shares, start = _shares(runs), grad_of(runs[0].engine(1.5))
    wrong = [share for share in shares if not share.right]
    if start and _all(wrong, lambda share: share.ours + start):
        return in_backward("start")
    if all(close(s.yours, run.yours[run.root] * s.ours) for run in runs for s in _shares([run])):
        return in_backward("seed")
    if _all(shares, lambda _: 0):
        return in_backward("idle")
    if _all(shares, lambda share: share.ours * share.result):
        return in_backward("data")
    if _all(shares, lambda share: -share.ours):
        return in_backward("sign")
    if _all(wrong, lambda share: 2 * share.ours):
        return in_backward("repeated")
    if _all(wrong, lambda _: 1):
        return in_backward("reseeded")
    return None


def of_rule(runs: Sequence[Run]) -> Cause:
    """Why an operation, with nothing before or after it, gives the wrong gradient."""
    op, shares = runs[0].root.op, _shares([run for run in runs if run.yours])
    assert op is not None
    sides = {share.side for share in shares if not share.right}
    shares = [share for share in shares if share.side in sides]
    one_of_two = len(sides) < len(runs[0].leaves)
    whose = f"the {('left', 'right')[min(sides)]} operand" if one_of_two else ""
    rule = f"the derivative rule of {{}}{' for ' * bool(whose)}{whose}"
    if _all(shares, lambda _: 0):
        return Cause(
            "no gradient",
            f"no gradient passes through {{}}{' to ' * bool(whose)}{whose}. Check that the new "
            "node is given its backward step, and that the step adds the local derivative times "
            "the new node's .grad to the operand's .grad",
        )
    if _all(shares, lambda share: -share.ours):
        return Cause("rule", f"{rule} has the wrong sign")
    if _all(shares, lambda share: share.ours * share.result):
        return Cause("upstream", f"{rule} multiplies by the result's .data, not by its .grad")
    if _all(shares, lambda share: share.ours + 1):
        return Cause("upstream", f"{rule} adds the result's .grad, and should multiply by it")
    if _all(shares, lambda share: share.other):
        return Cause("rule", f"{rule} is wrong: it is the rule for the other operand")
    if (factor := _factor(shares)) is not None:
        return Cause("rule", f"{rule} is off by a factor of {number(factor)}")
    return Cause("rule", f"{rule.format(op.method)} is wrong")


def arrives_late(run: Run) -> bool:
    """Whether a second pass reaches a leaf that the first left at 0, as it does if out of order."""
    assert run.parting is not None
    with suppress(Exception):
        run.values[run.root].backward()
    return grad_of(run.values[run.parting.term]) != 0


UNLINKED = Cause(
    "unlinked",
    "the gradient reaches an operand of {} but goes no further. The new node does not list that "
    "operand among its children, so the pass never visits it",
)


def of_upstream(runs: Sequence[Run]) -> Cause:
    """Why an operation that is right alone is wrong once its result is multiplied by something."""
    failed = [(run, run.parting, run.numbers(run.root)[1]) for run in runs if run.parting]
    if all(close(parting.yours, parting.ours / upstream) for _, parting, upstream in failed):
        return Cause(
            "upstream",
            "the chain rule is missing from {}: the local derivative is passed on without being "
            "multiplied by the result's .grad",
        )
    when = " when that is negative" * all(upstream < 0 for *_, upstream in failed)
    return Cause(
        "upstream",
        f"the chain rule is misapplied in {{}}: the gradient is right when the result's .grad is "
        f"1, but does not scale with it{when}. The whole local derivative, in brackets, must be "
        "multiplied by the result's .grad, once",
    )


def of_sharing(runs: Sequence[Run]) -> Cause:
    """Why a leaf that is used twice does not get the sum of its shares."""
    run = next(run for run in runs if run.parting)
    if _keeps_earlier_share(run):
        return in_backward("skipped")
    return Cause(
        "overwrite",
        ".grad is set with = instead of += in the backward step of {}. A value that is used "
        "twice needs the sum of both shares, but here the second replaces the first",
    )


def _keeps_earlier_share(run: Run) -> bool:
    """Whether the operation does add to what a leaf holds, when it meets that leaf only once."""
    assert run.parting is not None
    term, leaf = run.root.inputs[0], run.values[run.parting.term]
    assert term.op is not None
    before = grad_of(leaf)
    with suppress(Exception):
        term.op.theirs(*[run.values.get(x, x) for x in term.operands]).backward()  # type: ignore[arg-type]
    share = run.slopes(term)[term.inputs.index(run.parting.term)]
    return close(number_in(leaf.grad), before + share)


TWICE = Cause(
    "same operand",
    "when both operands of {} are the same value, it gets only one of its two shares. A set or "
    "dict of operands holds it once; keep them in a tuple, and add each share on its own",
)

UNKNOWN = Cause(
    "unknown",
    "none of the usual ones. Each operation is right on its own, so look at how backward() "
    "treats this particular graph",
)
