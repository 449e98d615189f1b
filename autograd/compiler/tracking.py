"""Keeping a program true to its function, though the function is no longer being run."""

from collections.abc import Callable, Sequence
from threading import RLock
from time import perf_counter
from typing import Any, NamedTuple

from autograd.compiler.program import Program
from autograd.compiler.trace import Trace
from autograd.compiler.watching import Watch
from autograd.errors import TraceError
from autograd.passes.symbols import Symbol
from autograd.value import Value

_PATIENCE = 20  # trace again once the program has run this many times as long as that takes
_MOST_REPEATS, _REPEATING = 30, 0.002  # traces, and seconds, spent at the start on comparing


class Current(NamedTuple):
    trace: Trace
    program: Program


class Tracked:
    """A trace and its program. They are made again when anything that the roots read has changed.

    What cannot be seen to change is caught by tracing again, at the start and at intervals.
    If the results will fill `.grad`, the function must leave that alone.
    """

    def __init__(
        self,
        trace: Callable[[], Trace],
        build: Callable[[Trace], Program],
        roots: Sequence[Any],
        fills_grad: bool = False,
    ) -> None:
        self._trace, self._build, self._roots = trace, build, roots
        self._fills_grad = fills_grad
        self._lock, self._running = RLock(), 0.0
        before = self._watch = Watch(*roots)
        try:
            traced = self._traced()
            if before.changed():  # its side effects happen this once, unless they keep symbols
                self._watch = Watch(*roots)
                before.hide_changed_numbers()
                self._compare(traced)
            else:
                self._repeat(traced)
        except BaseException:
            before.restore()
            raise
        if self._watch.holds(Symbol):
            before.restore()
            self._watch = before
        self._current = Current(traced, build(traced))

    def current(self) -> Current:
        with self._lock:
            if self._watch.changed():
                watch, self._watch = self._watch, Watch(*self._roots)
                try:
                    if not (traced := self._traced()).same_as(self._current.trace):
                        self._current = Current(traced, self._build(traced))
                    watch = self._watch
                finally:
                    self._watch.restore()
                    self._watch = watch  # after a failure, the next call must try again
            elif self._running > _PATIENCE * self._tracing:
                self._watch = Watch(*self._roots)  # the generators have moved on, as they may
                self._compare(self._current.trace)
            return self._current

    def ran(self, seconds: float) -> None:
        self._running += seconds

    def _traced(self) -> Trace:
        watch, start = self._watch, perf_counter()
        if watch.opaque and "next" in watch.names:
            raise TraceError(
                f"the function can take items from the iterator {watch.opaque}, and a trace would "
                "reuse one for ever. Take them outside it and pass them in"
            )
        marks = _marked_gradients(watch) if self._fills_grad else {}
        traced = self._trace()
        if any(x.grad is not mark for x, mark in marks.items()):
            raise TraceError(
                "the function changes a .grad, which would happen only while it is traced. "
                "Keep zero_grad() and backward() in the loop that calls it"
            )
        if source := self._watch.drew():
            raise TraceError(
                f"the function draws random numbers from {source}, and a trace would reuse one "
                "draw for ever. Draw them outside it and pass them in, or use nn.Dropout"
            )
        self._tracing = perf_counter() - start
        return traced

    def _repeat(self, traced: Trace) -> None:
        affordable = int(_REPEATING / self._tracing)
        for _ in range(min(max(affordable, bool(self._watch.opaque)), _MOST_REPEATS)):
            self._compare(traced)

    def _compare(self, traced: Trace) -> None:
        try:
            again = self._traced()
        finally:
            self._watch.restore()
        if not again.same_as(traced):
            raise TraceError(
                "the function computes something different at each call, as with random numbers, "
                "a counter or a clock, and a trace would freeze that. Pass it in as an argument"
            )
        self._running = 0.0


def _marked_gradients(watch: Watch) -> dict[Value, float]:
    """Make each `.grad` in reach a new float, so that even writing 0 over 0 can be told."""
    if watch.names.isdisjoint(("grad", "zero_grad", "backward")):
        return {}
    marks = {}
    for x in watch.held():
        if type(x) is Value:
            marks[x] = x.grad = x.grad + 0.0
    return marks
