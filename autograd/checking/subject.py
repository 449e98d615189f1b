"""The user's function, as `gradcheck` calls it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from autograd.support.scalars import as_number, is_number
from autograd.value import Value
from autograd.walking.names import callers_variables, unique_names
from autograd.walking.recording import Recording, check_result

_REPEATS = 20  # two runs with dropout can agree by chance; this many hardly will


class Function:
    """A function of some Values. Leaving its `with` block puts their numbers back."""

    def __init__(self, f: Callable[..., Any], inputs: Any) -> None:
        if inputs is None or isinstance(inputs, (str, Mapping)):
            raise TypeError("gradcheck(f, inputs) takes a list of numbers or Values after f")
        single = is_number(inputs) or not isinstance(inputs, Iterable)
        given = [inputs] if single else list(inputs)
        if not given:
            raise ValueError("gradcheck needs at least one input")
        expected = "an input of gradcheck is a Value or a finite number"
        self.inputs = [x if isinstance(x, Value) else Value(as_number(x, expected)) for x in given]
        self._f = f
        self._ours = [x for x, original in zip(self.inputs, given) if x is not original]
        self._found = [(x, x.data, x.grad) for x in self.inputs]

    def __enter__(self) -> Function:
        return self

    def __exit__(self, *_: object) -> None:
        for x, data, grad in self._found:
            x.data, x.grad = data, grad

    def record(self) -> Recording:
        """Call the function in the first way that it accepts, and keep to that way."""
        ways: list[tuple[Any, ...]] = [tuple(self.inputs), (list(self.inputs),)]
        ways += [] if self._ours else [()]  # a function cannot have closed over our own Values
        refusals = []
        for self._arguments in ways:
            if (names := self._input_names()) is None:
                continue
            for x in self._ours:
                x.label = names[x]
            try:
                result = self._f(*self._arguments)
            except TypeError as refusal:  # a function of one list may have been given one Value
                refusals.append(refusal)
                continue
            recording = self._recording = Recording(_as_value(result))
            self.value = recording.root.data
            nodes = list(dict.fromkeys([*recording.nodes, *self.inputs]))
            recording.names = unique_names(nodes, names | callers_variables())
            return recording
        if refusals:
            raise refusals[0]
        raise TypeError(
            f"f{inspect.signature(self._f)} cannot take {len(self.inputs)} input(s). It may take "
            "them one by one, as one list or, if they are Values that it closes over, not at all"
        )

    def _input_names(self) -> dict[Value, str] | None:
        """The function's own names for the inputs, or None if the arguments do not fit it."""
        names = {x: f"x{i}" for i, x in enumerate(self.inputs, 1)}
        try:
            with suppress(ValueError):  # a built-in function may have no signature
                bound = inspect.signature(self._f).bind(*self._arguments).arguments
                names |= {x: name for name, x in bound.items() if isinstance(x, Value)}
        except TypeError:
            return None
        return names

    def _call(self, x: Value, number: float) -> tuple[Value, float]:
        before, x.data = x.data, number
        try:
            result = _as_value(self._f(*self._arguments))
            return result, result.data
        finally:
            x.data = before

    def result(self, x: Value, number: float) -> float:
        """The function's value if x were this number."""
        return self._call(x, number)[1]

    def check_repeatable(self) -> None:
        for _ in range(_REPEATS):
            if (again := _as_value(self._f(*self._arguments)).data) != self.value:
                raise ValueError(
                    f"the function gave {self.value} and then {again} on the same inputs, so "
                    "finite differences mean nothing. Fix its random numbers or other state, or "
                    "check one recorded result with gradcheck(L)"
                )

    def first_moving_constant(self, x: Value, number: float) -> Value | None:
        """The first operation with a supposed constant that follows x, as `x.data` does."""
        for old, new in zip(self._recording.nodes, self._call(x, number)[0].graph()):
            if old.op is not new.op:
                break
            for operand, before, after in zip(old.operands, old.numbers, new.numbers):
                if before != after and operand is not x and getattr(operand, "op", None) is None:
                    return old
        return None


def _as_value(result: Any) -> Value:
    """A plain number is a result that has lost its whole graph, which the check will then show."""
    return Value(result) if is_number(result) else check_result(result)
