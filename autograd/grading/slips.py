"""The usual slips, the number that each would give, and the hint that says so."""

from collections.abc import Container, Iterator, Sequence
from heapq import heappop, heappush
from itertools import islice
from math import isfinite
from typing import NamedTuple

from autograd import ops
from autograd.answers import is_right
from autograd.grading.working import Question, Working, local_at
from autograd.text import is_short, number
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step

_MOST_EDGES = 20  # among more suspects than this, one would fit any number by chance
_PLAIN = (ops.neg, ops.detach)  # one operand, but nobody would call them activations


class Slip(NamedTuple):
    """`clause` may mention the {input} and {node} of the `step` where it was made."""

    gives: float
    clause: str
    step: Step | None = None

    def repeats(self, other: "Slip") -> bool:
        """Whether this is the same slip in other words, or a step further along one path."""
        same_place = self.step and other.step and self.step.input is other.step.input
        same_kind = self.clause.startswith(other.clause)
        return bool(same_place or same_kind) and is_right(self.gives, other.gives, 1e-9)

    def in_words(self, sheet: Recording) -> str:
        """A fact about the number, for what the student did we cannot know."""
        clause = self.clause
        if self.step:
            ends = {"input": self.step.input, "node": self.step.node}
            words = {end: _called(sheet, node) for end, node in ends.items()}
            made = _formula(sheet, self.step.node)
            words["made"] = f"{words['node']} = {made}" if sheet.is_box(self.step.node) else made
            words["upstream"] = sheet.partial(self.step.node)
            words["function"] = _function(self.step.node)
            clause = clause.format(**words)
        return f"{number(self.gives)} if {clause}."


def matching_slips(
    question: Question,
    answer: float,
    workings: Sequence[Working],
    sheet: Recording,
    written: Container[Question],
) -> list[Slip]:
    """The two likeliest slips that give the answer, from the numbers in the student's working."""
    kind, node = question
    expected = workings[0].follows[question]
    if not answer or not isfinite(expected):  # anything at all may give 0
        return []
    if kind == "gradient" and node is sheet.root:
        return []
    suspects = [Slip(-expected, "the sign is flipped")]
    if kind == "gradient":
        suspects += [s for working in workings for s in _backward(working, node, sheet, written)]
    suspects += [Slip(expected * 10**n, "the decimal point is misplaced") for n in (1, -1, 2, -2)]
    if is_short(answer, 2):  # rough work strays this far, though seldom to a slip's very number
        suspects = [
            slip
            for slip in suspects
            if not is_right(slip.gives, expected, 0.1 if is_right(answer, slip.gives, 0) else 0.25)
        ]
    found: list[Slip] = []
    if answer in (float(f"{expected:.1g}"), float(f"{expected:.2g}")):
        found.append(Slip(answer, f"{number(expected)} is rounded too far: keep more digits"))
    for slip in suspects:
        # Rough arithmetic lands near a mild slip by chance, so that one must fit more closely.
        distinct = 20 * abs(answer - slip.gives) < abs(answer - expected)
        if distinct and is_right(answer, slip.gives) and not any(map(slip.repeats, found)):
            found.append(slip)
    return found[:2]


def _backward(
    working: Working, node: Value, sheet: Recording, written: Container[Question]
) -> Iterator[Slip]:
    """Each slip that could lie between the written gradients and this one, likeliest first."""
    expected, used = working.follows["gradient", node], working.used
    edges = list(islice(_unwritten_edges(working, node, written), _MOST_EDGES))
    by_operation = working.recording.level == "op"

    def instead(step: Step, reach: float, local: float, clause: str) -> Slip:
        change = used["gradient", step.node] * local - working.contribution(step)
        return Slip(expected + reach * change, clause, step)

    for step, reach in edges:
        if len(step.arrivals) > 1:
            twice = working.recording.inputs(step.node).count(step.input) > 1
            advice = (
                "{made} uses {input} more than once"
                if twice
                else "add what reaches {input} through {node}"
            )
            yield instead(step, reach, 0, f"a branch is missed: {advice}")
        if len(step.arrivals) > 2 and step.input is node:
            clause = "every branch is missed but the one through {node}: add them all"
            yield Slip(working.contribution(step), clause, step)
    for step, reach in edges:
        if by_operation and _is_activation(step.node):
            yield instead(step, reach, 1, "the derivative of the activation {made} is forgotten")
            for local, clause in _misapplied(working, step):
                yield instead(step, reach, local, clause)
    for step, reach in edges:
        if sheet.is_box(step.node):
            change = working.locals[step.index] - working.contribution(step)
            clause = "the local derivative alone is used: multiply it by {upstream}"
            yield Slip(expected + reach * change, clause, step)
    yield Slip(expected / 2, "a factor of 2 is missing")
    yield Slip(expected * 2, "there is a factor of 2 too many")
    for step, reach in edges:
        local, edge = working.locals[step.index], "from {input} to {node}"
        yield instead(step, reach, -local, f"the sign is flipped on the way {edge}")
        if local != -1:  # leaving that out is flipping the sign
            yield instead(step, reach, 1, f"the local derivative is left out on the way {edge}")
        if by_operation and step.node.op in (ops.mul, ops.dot) and not _is_bias(step):
            clause = "{input} itself is taken for the slope of {made}: use the other factor"
            yield instead(step, reach, used["value", step.input], clause)
    clause = f"the value of {sheet.name(node)} is given in place of its gradient"
    yield Slip(used["value", node], clause)


def _unwritten_edges(
    working: Working, node: Value, written: Container[Question]
) -> Iterator[tuple[Step, float]]:
    """The edges from the node up to the next answers, each with ∂(its input)/∂node."""
    reach, waiting = {node: 1.0}, [(node.serial, node)]
    while waiting:
        x = heappop(waiting)[1]
        for step in working.recording.arrivals[x]:
            if isfinite(local := working.locals[step.index]):
                yield step, reach[x]
                if ("gradient", step.node) not in written:
                    if step.node not in reach:
                        heappush(waiting, (step.node.serial, step.node))
                    reach[step.node] = reach.get(step.node, 0.0) + reach[x] * local


def _is_activation(node: Value) -> bool:
    return node.op is ops.leaky_relu or (len(node.operands) == 1 and node.op not in _PLAIN)


def _is_bias(step: Step) -> bool:
    return step.node.op is ops.dot and step.position == len(step.node.operands) - 1


def _misapplied(working: Working, step: Step) -> Iterator[tuple[float, str]]:
    """The slopes that come of confusing a function's input with its output."""
    if len(step.node.operands) == 1:
        x, y = (working.used["value", node] for node in (step.input, step.node))
        at_output = "{function}′ is taken at the output {node}: take it at {input}"
        yield local_at(step, {step.input: y}), at_output
        from_input = "{input} is put into the formula for {function}′, which uses the output {node}"
        yield (
            local_at(step, {step.input: x, working.recording.definition(step.node): x}),
            from_input,
        )
        yield y, "{function} itself stands where its derivative should"


def _function(node: Value) -> str:
    assert node.op is not None
    return "σ" if node.op is ops.sigmoid else node.op.name


def _called(sheet: Recording, node: Value) -> str:
    """A node that is folded away has no name on the student's sheet, only a formula."""
    return sheet.name(node) if sheet.is_box(node) else _formula(sheet, node)


def _formula(sheet: Recording, node: Value) -> str:
    return (sheet if sheet.is_box(node) else sheet.at("named", keep=[node])).formula(node)
