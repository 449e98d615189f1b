"""Stepping through a backward or a forward-mode pass, one edge at a time."""

import sys
from collections.abc import Iterator

from autograd.text import Table, number, printable
from autograd.value import Value
from autograd.walking.recording import Recording
from autograd.walking.steps import Step


class Walk:
    """The backward pass of a Value, paused before its first step.

    At `level="named"` it steps between the leaves and the named nodes only. With `forward_from=x`
    it carries ∂node/∂x the other way. `position` counts the steps taken. No `.grad` is written.
    """

    def __init__(
        self,
        root: Value,
        digits: int = 4,
        level: str = "op",
        forward_from: Value | str | None = None,
    ) -> None:
        self.recording = Recording(root, digits, level, forward_from=forward_from)
        self.steps = self.recording.steps
        self.recording.names  # noqa: B018 - fixed now, so a later relabelling cannot confuse a walk
        self.position = 0

    @property
    def current(self) -> Step | None:
        """The step taken last."""
        return self.steps[self.position - 1] if self.position else None

    @property
    def done(self) -> bool:
        return self.position == len(self.steps)

    def step(self) -> Step | None:
        """Take the next step and return it. Past the end, stay there and return None."""
        if self.done:
            kind = "forward-mode" if self.recording.forward else "backward"
            _tell_repl(f"The {kind} pass is complete. See .table(), or .reset() to start again.")
            return None
        self.position += 1
        return self.current

    def back(self) -> Step | None:
        """Undo one step and return the one before it, or None at the start."""
        self.position = max(self.position - 1, 0)
        if not self.position:
            _tell_repl(repr(self))
        return self.current

    def to(self, node: Value | str) -> Step | None:
        """Go, forwards or back, to the step that completes the gradient of this Value or name."""
        arrivals = self.recording.arrivals[self.recording.find(node)]
        self.position = arrivals[-1].index + 1 if arrivals else 0
        return self.current

    def reset(self) -> None:
        self.position = 0

    def grad(self, node: Value | str) -> float | None:
        """The node's running sum, or None while nothing has reached it."""
        node = self.recording.find(node)
        if not (arrivals := self.recording.arrivals[node]):  # known from the start
            return self.recording.grad(node)
        taken = self.recording.arrived(node, self.position)
        return arrivals[taken - 1].total if taken else None

    def table(self) -> Table:
        """The whole pass, wherever the walk stands."""
        header = ("step", "chain rule", "upstream", "local", "contribution", "total", "")
        rows = []
        for step in self.steps:
            amounts = (step.upstream, step.local, step.contribution, step.total)
            shown = [number(amount, self.recording.digits) for amount in amounts]
            state = "complete" if step.final else "so far"
            rows.append((str(step.index + 1), step.in_symbols, *shown, state))
        return Table.of(header, rows, right=(0, 2, 3, 4, 5))

    def __len__(self) -> int:
        return len(self.steps)

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __repr__(self) -> str:
        recording = self.recording
        kind = "Forward-mode walk" if recording.forward else "Walk"
        taken = f"{self.position} of {len(self)} steps taken"
        state = f"{kind} of {recording.name(recording.root)}: {taken}"
        seed = f", starting from {recording.partial(recording.seed)} = 1"
        return printable(state if self.position else state + seed)


def _tell_repl(message: str) -> None:
    """A REPL shows nothing for None, which would look like a fault."""
    if hasattr(sys, "ps1"):
        print(message)
