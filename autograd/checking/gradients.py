"""`gradcheck`: backpropagation against finite differences, and the cause when they differ."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from math import inf
from typing import Any

from autograd import ops
from autograd.checking.calling import Caller, check_repeatable, listed_inputs
from autograd.checking.differences import TOLERANCE, Estimate, Probe, Slopes
from autograd.checking.nudging import Edge, Nudger, is_compiled
from autograd.checking.report import Report, Row, Verdict, kink_note, slope_text
from autograd.errors import BadIndexError
from autograd.higher import check_result
from autograd.op import UNDEFINED
from autograd.support.scalars import as_number, described, is_number, is_row
from autograd.text import number
from autograd.value import Value
from autograd.walking.names import callers_variables, unique_names
from autograd.walking.recording import Recording


def gradcheck(f: Callable[..., Any] | Value, inputs: Any = None, gradient: Any = None) -> Report:
    """Compare each input's gradient with the slope seen by nudging that input.

    `gradcheck(f, inputs)` takes numbers or Values. `f` takes them one by one, as one list, or not
    at all if it closes over them. `gradcheck(L)` checks every leaf of a recorded graph, and
    `gradcheck(L, [w, "b"])` some of its nodes. Every `.data` and `.grad` is left as it was found.

    `gradcheck(f, [W, b], gradient=g)` checks backpropagation written by hand. `f(W, b)` is a float,
    and `g(W, b)` gives one number or array for each input.
    """
    if gradient is not None:
        if not callable(f):
            raise TypeError(f"with gradient=, f is a function of the inputs, not {described(f)}")
        from autograd.checking.arrays.check import check_arrays  # it loads NumPy

        return check_arrays(f, inputs, gradient)
    if callable(f):
        try:
            function = _Function(f, inputs)
            with function.restoring():
                judge = _Judge(function.record(), function)
                return Report([judge.row(x) for x in function.inputs], [])
        except (TypeError, AttributeError) as refusal:
            if described(f) == type(f).__name__:
                raise
            raise TypeError(f"f must be a function of Values, not {described(f)}") from refusal
    recording = Recording(check_result(f))
    if inputs is None:
        inputs = [node for node in recording.nodes if node.op is None]
    elif isinstance(inputs, str) or not isinstance(inputs, Iterable):
        inputs = [inputs]
    if not (nodes := [recording.find(x) for x in inputs]):
        raise ValueError("gradcheck needs at least one input")
    judge = _Judge(recording, None)
    rows = [judge.row(x) for x in nodes]
    note = (
        f"To save time, the last {judge.chained:,} numeric slopes were put together from each "
        "operation's own finite difference."
    )
    return Report(rows, [note] * bool(judge.chained), _stale(recording, nodes))


def _stale(recording: Recording, nodes: Sequence[Value]) -> dict[str, tuple[float, float]]:
    """Stored and true gradients that differ. A `.grad` of 0 is cleared or not computed yet."""
    rounding = 1e-13 * max(abs(recording.grad(x)) for x in nodes)
    return {
        recording.name(x): (x.grad, true)
        for x in nodes
        if x.grad
        and not abs(x.grad - (true := recording.grad(x))) <= TOLERANCE * abs(true) + rounding
    }


class _Function:
    """A function of some Values."""

    def __init__(self, f: Callable[..., Any], inputs: Any) -> None:
        given = listed_inputs(inputs)
        self.inputs = [x if isinstance(x, Value) else Value(_as_input(x)) for x in given]
        self._ours = [x for x, original in zip(self.inputs, given) if x is not original]
        self._call = Caller(f, len(given), closed_over=not self._ours)

    @contextmanager
    def restoring(self) -> Iterator[None]:
        found = [(x, x.data, x.grad) for x in self.inputs]
        try:
            yield
        finally:
            for x, data, grad in found:
                x.data, x.grad = data, grad

    def record(self) -> Recording:
        self._label()  # now, for an error to show; again once we know how f takes its inputs
        recording = self._recording = Recording(self._result())
        names = self._label()
        self.value = recording.root.data
        nodes = list(dict.fromkeys([*recording.nodes, *self.inputs]))
        recording.names = unique_names(nodes, names | callers_variables())
        remedy = ", or check one recorded result with gradcheck(L)"
        check_repeatable(lambda: self._result().data, self.value, remedy)
        return recording

    def _label(self) -> dict[Value, str]:
        names = dict(zip(self.inputs, self._call.names))
        for x in self._ours:
            x.label = names[x]
        return names

    def _result(self) -> Value:
        """A plain number is a result that has lost its whole graph, which the check will show."""
        result = self._call(self.inputs)
        return Value(result) if is_number(result) else check_result(result)

    def _nudged(self, x: Value, number: float) -> tuple[Value, float]:
        before, x.data = x.data, number
        try:
            result = self._result()
            return result, result.data
        finally:
            x.data = before

    def result(self, x: Value, number: float) -> float:
        """The function's value if x were this number."""
        return self._nudged(x, number)[1]

    def takes_as_index(self, x: Value) -> bool:
        for sign in (-1, 1):
            try:
                self.result(x, x.data + sign * 1e-7 * max(abs(x.data), 1))
            except UNDEFINED as refusal:
                if isinstance(refusal, BadIndexError):
                    continue
            return False
        return True

    def first_moving_constant(self, x: Value, number: float) -> Edge | None:
        """The first supposed constant that follows x, as `x.data` or the outcome of x > 0 does."""
        try:
            nodes = self._nudged(x, number)[0].graph()
        except UNDEFINED:
            return None
        for old, new in zip(self._recording.nodes, nodes):
            if old.op is not new.op:
                break
            for i, (operand, before, after) in enumerate(
                zip(old.operands, old.numbers, new.numbers)
            ):
                if before != after and operand is not x and getattr(operand, "op", None) is None:
                    return old, i
        return None


def _as_input(x: Any) -> float:
    if is_row(x) and described(x) == type(x).__name__:
        raise TypeError(
            f"an input of gradcheck is a Value or a finite number, not {described(x)}. List Values "
            "one by one; for arrays and your own backprop, write gradcheck(f, inputs, gradient=g)"
        )
    return as_number(x, "an input of gradcheck is a Value or a finite number")


class _Judge:
    """Gives each input its row. With no function, the recorded graph itself is nudged."""

    def __init__(self, recording: Recording, function: _Function | None) -> None:
        self.recording, self.function, self.nudger = recording, function, Nudger(recording)
        self._use = cache(_use)  # which reads every operand of a long sum
        self.chained = 0  # rows for which the result itself was not nudged

    def row(self, x: Value) -> Row:
        function, analytic, note = self.function, self.recording.grad(x), ""
        probe = self._graph_probe(x)
        if function:
            nudged = partial(function.result, x)
            probe = Probe(nudged, x.data, function.value, self.nudger.whole_noise)
        self.chained += not function and self.nudger.spent
        slopes = probe.slopes(analytic) if function else self._graph_slopes(x)
        if function and not slopes.confirm(analytic) and function.takes_as_index(x):
            function, slopes = None, self._graph_slopes(x)
            note = "take uses it as an index, which cannot be nudged, so the choice was held fixed"
        verdict: Verdict = "ok"
        if not (confirmed := slopes.confirm(analytic)):
            verdict, note = self._diagnose(x, slopes, probe, function)
        swamped = verdict == "ok" and not confirmed
        return Row(x, self.recording.name(x), analytic, slopes.best.slope, verdict, note, swamped)

    def _graph_slopes(self, x: Value, hold_detached: bool = False) -> Slopes:
        if self.nudger.spent:
            return Slopes(self.nudger.chained(hold_detached).get(x, Estimate(0.0, 0.0, 0.0)))
        return self._graph_probe(x, hold_detached).slopes(self.recording.grad(x))

    def _graph_probe(self, x: Value, hold_detached: bool = False) -> Probe:
        data, result = (
            self.recording.data,
            partial(self.nudger.result, x, hold_detached=hold_detached),
        )
        return Probe(result, data.get(x, x.data), data[self.recording.root], self.nudger.noise)

    def _diagnose(
        self, x: Value, slopes: Slopes, probe: Probe, function: _Function | None
    ) -> tuple[Verdict, str]:
        """Why the nudges did not confirm the gradient."""
        fault, kink, detach = self.nudger.trouble(x)
        analytic = self.recording.grad(x)
        allowed = slopes.allow(analytic)
        if fault:
            return "wrong", self._bad_rule(fault)
        if function and (slopes.sides or not allowed):
            kink = self._switch(function, x) or kink
        if function and not allowed and not (kink and kink[0].op is ops.where):
            for offset in (slopes.best.step, -slopes.best.step):
                if abs(probe.at(offset) - self._graph_probe(x).at(offset)) > probe.noise:
                    return "wrong", _leak(function.first_moving_constant(x, probe.x + offset))
        if detach and not allowed:
            rest = self._graph_slopes(x, hold_detached=True)
            if rest.allow(analytic):
                return "wrong", (
                    f"{self._use(detach[0])} stops the gradient on purpose, but finite differences "
                    f"see through it. With it held fixed they give {slope_text(rest)}, which agrees"
                )
        if slopes.sides or (kink and (not allowed or slopes.best.margin == inf)):
            return "kink", kink_note(self._use(kink[0]) if kink else "", slopes)
        return "ok", (
            "rounding noise swamps the finite difference, so it could not show an error of 0.1%. "
            "No operation on the way was found at fault"
        )

    def _switch(self, function: _Function, x: Value) -> Edge | None:
        """A `where` whose condition turns at this very point. Its graph holds only the outcome."""
        if not any(node.op is ops.where for node in self.recording.nodes):
            return None
        for sign in (-1, 1):
            edge = function.first_moving_constant(x, x.data + sign * 1e-13 * (abs(x.data) or 1))
            if edge and (edge[0].op, edge[1]) == (ops.where, 0):
                return edge
        return None

    def _bad_rule(self, edge: Edge) -> str:
        node, position = edge
        which = f" for input {position + 1}" if node.op and node.op.arity != 1 else ""
        return (
            f"the derivative of {self._use(node)}{which} is at fault: its rule gives "
            f"{number(self.nudger.claimed(edge), 7)}, but its slope is "
            + slope_text(self.nudger.measured(edge))
            + ". To find the cause inside it, check its __wrapped__" * is_compiled(node)
        )


def _use(node: Value) -> str:
    assert node.op is not None
    return node.op.describe(node.numbers, node.operands)


def _leak(edge: Edge | None) -> str:
    where = f" It comes back as a constant in {_use(edge[0])}." if edge else ""
    return (
        f"the function and its graph move differently.{where} Look for a number taken out with "
        ".data, or a Value that is computed outside the function"
    )
