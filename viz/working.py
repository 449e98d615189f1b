"""Lines that the command, the stepper and the worksheet all write."""

from autograd.text import number
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step
from viz.figures.escaping import LONGEST_NAME, shortened


def shorten_names(recording: Recording) -> None:
    """Cut long names as a picture does, so that a line still has room for its numbers."""
    recording.names = {
        node: shortened(name, LONGEST_NAME) for node, name in recording.names.items()
    }


def forward_line(recording: Recording, node: Value, result: str | None = None) -> str:
    """`z = v1 + b = 0.01 + 0.3 = 0.31`, or with `result` in place of the last number."""
    working = f"{recording.formula(node)} = {recording.worked_formula(node)}"
    result = result or number(recording.data[node], recording.digits)
    return f"{recording.name(node)} = {working} = {result}"


def unsolved(step: Step) -> str:
    """`∂L/∂z += ∂L/∂ŷ · ∂ŷ/∂z`: the chain rule for one edge, with nothing worked out."""
    recording = step.recording
    node, source = recording.name(step.node), recording.name(step.input)
    rule = f"{recording.partial(step.input)} += {recording.partial(step.node)} · ∂{node}/∂{source}"
    arrivals = step.arrivals
    if len(arrivals) > 1 and recording.inputs(step.node).count(step.input) > 1:  # x·x has two edges
        return f"{rule} (as operand {step.position + 1})"
    return rule
