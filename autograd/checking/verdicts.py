"""`gradcheck`: backpropagation against finite differences, and the cause when they differ."""

from collections.abc import Callable, Iterable
from functools import partial
from math import inf
from typing import Any

from autograd import ops
from autograd.checking.differences import Probe, Slopes
from autograd.checking.nudging import Edge, Nudger
from autograd.checking.report import Report, Row, Verdict
from autograd.checking.subject import Function
from autograd.text import number
from autograd.value import Value
from autograd.walking.recording import Recording, check_result


def gradcheck(f: Callable[..., Any] | Value, inputs: Any = None) -> Report:
    """Compare each input's gradient with the slope seen by nudging that input.

    `gradcheck(f, inputs)` takes numbers or Values. `f` takes them one by one, as one list, or not
    at all if it closes over them. `gradcheck(L)` checks every leaf of a recorded graph, and
    `gradcheck(L, [w, "b"])` some of its nodes. Every `.data` and `.grad` is left as it was found.
    """
    if not callable(f):
        recording = Recording(check_result(f))
        if inputs is None:
            inputs = [node for node in recording.nodes if node.op is None]
        elif isinstance(inputs, str) or not isinstance(inputs, Iterable):
            inputs = [inputs]
        if not (nodes := [recording.find(x) for x in inputs]):
            raise ValueError("gradcheck needs at least one input")
        nudger = Nudger(recording)
        return Report([_row(nudger, x, None) for x in nodes])
    with Function(f, inputs) as function:
        nudger = Nudger(function.record())
        function.check_repeatable()
        return Report([_row(nudger, x, function) for x in function.inputs])


def _row(nudger: Nudger, x: Value, function: Function | None) -> Row:
    recording = nudger.recording
    analytic = recording.grad(x)
    if function:
        probe = Probe(partial(function.result, x), x.data, function.value, nudger.noise)
    else:
        data = recording.data
        probe = Probe(partial(nudger.result, x), data[x], data[recording.root], nudger.noise)
    slopes = probe.slopes(analytic)
    verdict: Verdict = "ok"
    note = ""
    if not slopes.confirm(analytic):
        verdict, note = _diagnose(nudger, x, slopes, probe, function)
    return Row(x, recording.name(x), analytic, slopes.best.slope, verdict, note)


def _diagnose(
    nudger: Nudger, x: Value, slopes: Slopes, probe: Probe, function: Function | None
) -> tuple[Verdict, str]:
    """Why the nudges did not confirm the gradient. Each operation is now checked on its own."""
    recording = nudger.recording
    analytic = recording.grad(x)
    edges = list(nudger.edges_from(x))
    disputed = [
        edge
        for edge in edges
        if recording.grad(edge[0]) and not nudger.measured(edge).allow(nudger.claimed(edge))
    ]
    for edge in disputed:
        if edge[0].op is not ops.detach:
            return "wrong", _bad_rule(nudger, edge)
    if not slopes.allow(analytic):
        for offset in (slopes.best.step, -slopes.best.step):
            recorded = Probe(partial(nudger.result, x), probe.x, probe.at(0), 0).at(offset)
            if function and abs(probe.at(offset) - recorded) > probe.noise:
                return "wrong", _leak(function.first_moving_constant(x, probe.x + offset))
        for node, _ in edges:
            if node.op is ops.detach:
                return "wrong", _detached(nudger, x, node)
    kinks = [node for node, position in edges if nudger.measured((node, position)).sides]
    if slopes.sides or (kinks and not slopes.allow(analytic)):
        return "kink", _kink(kinks, slopes)
    return "ok", (
        "rounding noise swamps the finite difference, so it could not show an error of 0.1%. "
        "No operation on the way was found at fault"
    )


def _use(node: Value) -> str:
    assert node.op is not None
    return node.op.describe(node.numbers, node.operands)


def _slope(slopes: Slopes) -> str:
    if not slopes.sides:
        return number(slopes.best.slope, 7)
    left, right = (
        "no slope" if side.margin == inf else number(side.slope * (abs(side.slope) > side.margin))
        for side in slopes.sides
    )
    return f"{left} on the left and {right} on the right"


def _bad_rule(nudger: Nudger, edge: Edge) -> str:
    node, position = edge
    which = f" for input {position + 1}" if len(node.operands) > 1 else ""
    return (
        f"the derivative of {_use(node)}{which} is at fault: its rule gives "
        f"{number(nudger.claimed(edge), 7)}, but its slope is {_slope(nudger.measured(edge))}"
    )


def _leak(node: Value | None) -> str:
    where = f" It comes back as a constant in {_use(node)}." if node else ""
    return (
        f"the function and its graph move differently.{where} Look for a number taken out with "
        ".data, or a Value that is computed outside the function"
    )


def _detached(nudger: Nudger, x: Value, node: Value) -> str:
    data, analytic = nudger.recording.data, nudger.recording.grad(x)
    held = partial(nudger.result, x, hold_detached=True)
    rest = Probe(held, data[x], data[nudger.recording.root], nudger.noise).slopes(analytic)
    return (
        f"{_use(node)} stops the gradient on purpose, but finite differences see through it. "
        f"With it held fixed they give {_slope(rest)}, which "
        + ("agrees" if rest.allow(analytic) else "still differs")
    )


def _kink(kinks: list[Value], slopes: Slopes) -> str:
    where = f"{_use(kinks[0])} has no single slope" if kinks else "there is no single slope here"
    seen = f": the result has {_slope(slopes)}" if slopes.sides else ""
    return f"{where}{seen}. Check again a little to one side"
