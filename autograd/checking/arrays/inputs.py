"""A plain function's inputs as arrays of doubles, and its gradient matched up with them."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from math import isfinite, nan
from typing import Any

import numpy as np

from autograd.checking.calling import parameter_names
from autograd.support.scalars import described, is_number
from autograd.support.tables import Array
from autograd.value import Value


class Input:
    """One number, array or nested list. A nudge is made in `numbers`, which f never sees."""

    def __init__(self, given: Any, name: str) -> None:
        self.given, self.name = given, name
        self.numbers = _doubles(given, f"the input {name}")
        self.whole = np.asarray(given).dtype.kind in "biu"
        self.held = False  # labels or indices, which are passed as they were given
        if not (finite := np.isfinite(self.numbers)).all():
            index = tuple(np.argwhere(~finite)[0].tolist())
            raise ValueError(f"{self.entry(index)} is {self.numbers[index]}, not a finite number")

    def entry(self, index: tuple[int, ...]) -> str:
        return f"{self.name}{list(index)}" if index else self.name

    def fresh(self) -> Any:
        """A copy in the form that was given, so that f may write to it."""
        numbers = np.asarray(self.given) if self.held else self.numbers
        if isinstance(self.given, np.matrix):
            return numbers.copy().view(np.matrix)
        is_array = isinstance(self.given, np.ndarray) or (
            numbers.ndim and hasattr(self.given, "shape")
        )
        return numbers.copy() if is_array else numbers.tolist()

    def __iter__(self) -> Iterator[Input]:
        yield self

    def match(self, gradient: Any) -> Iterator[Array | None]:
        if gradient is None:
            yield None
            return
        claims = _doubles(gradient, f"the gradient for {self.name}")
        lone = claims.size == 1 == self.numbers.size
        yield claims.reshape(self.numbers.shape) if lone else claims


class Group:
    """A list or dict of inputs."""

    def __init__(self, given: Any, name: str, members: dict[Any, Input | Group]) -> None:
        self.given, self.name, self.members = given, name, members

    def fresh(self) -> Any:
        copies = {key: member.fresh() for key, member in self.members.items()}
        return copies if isinstance(self.given, Mapping) else list(copies.values())

    def __iter__(self) -> Iterator[Input]:
        for member in self.members.values():
            yield from member

    def match(self, gradient: Any) -> Iterator[Array | None]:
        """One array for each input within, or None for one that is to be left unchecked."""
        members = self.members
        if isinstance(gradient, Mapping):
            keys = {key: m.name if type(key) is int else key for key, m in members.items()}
            spelt = [(key, f"d{key}", name, f"d{name}") for key, name in keys.items()]
            found = [next((key for key in keys if key in gradient), None) for keys in spelt]
            if None in found:
                lacking = list(members.values())[found.index(None)].name
                raise ValueError(
                    f"the gradient has nothing for {lacking}; its keys are {list(gradient)}"
                )
            parts = [gradient[key] for key in found]
        else:
            sized = isinstance(gradient, (list, tuple, Iterator)) or np.ndim(gradient) > 0
            parts = list(gradient) if sized else [gradient]
        if len(parts) != len(members):
            got = _kind(gradient) if isinstance(gradient, np.ndarray) else len(parts)
            raise ValueError(
                "the gradient must give one number or array for each of "
                f"{', '.join(member.name for member in members.values())}, but it gave {got}"
            )
        for member, part in zip(members.values(), parts):
            yield from member.match(part)


class PlainFunction:
    """f and its gradient. Each call gets fresh copies of the inputs, with the current nudge."""

    def __init__(self, f: Callable[..., Any], inputs: Any, gradient: Any) -> None:
        self._f, self._gradient = f, gradient
        if inputs is None:
            raise TypeError("give the inputs too, as in gradcheck(f, [W, b], gradient=g)")
        inputs = list(inputs) if isinstance(inputs, Iterator) else inputs
        ways = [[inputs]]
        if isinstance(inputs, (list, tuple)) or (isinstance(inputs, np.ndarray) and inputs.ndim):
            ways.insert(isinstance(inputs, np.ndarray), list(inputs))
        refusals: list[Exception] = []
        for given in ways:
            if (names := parameter_names(f, len(given))) is not None:
                members = [
                    _read(x, name or f"x{i}") for i, (x, name) in enumerate(zip(given, names), 1)
                ]
                self._arguments = Group(given, "", dict(enumerate(members)))
                self.inputs = list(self._arguments)
                if not any(x.numbers.size for x in self.inputs):
                    raise ValueError("gradcheck needs at least one input")
                try:
                    self.first = self._first_value()
                    return
                except (TypeError, IndexError) as refusal:  # a function of one list, given its item
                    refusals.append(refusal)
        if refusals:
            raise refusals[0]
        raise TypeError(
            f"f{inspect.signature(f)} cannot take {len(ways[0])} input(s). It gets copies of "
            "them, one by one or all as one, so it cannot close over them"
        )

    def _first_value(self) -> float:
        try:
            value = self.value()
        except (TypeError, IndexError) as refusal:
            if not any(x.whole for x in self.inputs):
                raise
            if not self._hold_whole_numbers():
                refusal.add_note(
                    "gradcheck passes whole numbers as floats, to nudge them. To pass labels or "
                    "indices as they are, let the gradient give None for them"
                )
                raise
            value = self.value()
        if not isfinite(value):
            raise ValueError("f has no finite real value at these inputs, so it has no slope")
        return value

    def _hold_whole_numbers(self) -> bool:
        """Leave as integers the inputs for which the gradient gives None. Are there any?"""
        for x in self.inputs:
            x.held = x.whole
        try:
            claims = self.gradient()
        except (TypeError, IndexError, ValueError):
            claims = [x.numbers for x in self.inputs]
        for x, claim in zip(self.inputs, claims):
            x.held = x.whole and claim is None
        return any(x.held for x in self.inputs)

    def value(self) -> float:
        """f at the inputs as they stand; nan outside its domain."""
        with np.errstate(all="ignore"):
            result = self._f(*self._arguments.fresh())
        if isinstance(result, complex):
            return nan
        result = result.data if isinstance(result, Value) else result
        if isinstance(result, np.ndarray) and result.size == 1:
            result = result.item()
        if not is_number(result):
            raise TypeError(
                f"f must return one number, the loss, not {_kind(result)}. Check a layer through "
                "(layer(x) * dout).sum(), and a function that returns (loss, gradients) through "
                "lambda *a: both(*a)[0] and gradient=lambda *a: both(*a)[1]"
            )
        return float(result) if isfinite(result) else nan

    def gradient(self) -> list[Array | None]:
        """A copy of what is claimed for each input."""
        given = self._gradient
        if callable(given):
            with np.errstate(all="ignore"):
                given = given(*self._arguments.fresh())
        if given is None:
            raise TypeError("the gradient returned None; it must return one result for each input")
        only, *others = self._arguments.members.values()
        if not others and not _wraps(given, only):
            given = [given]
        return list(self._arguments.match(given))


def _kind(thing: Any) -> str:
    return f"an array of shape {thing.shape}" if isinstance(thing, np.ndarray) else described(thing)


def _wraps(gradient: Any, only: Input | Group) -> bool:
    """Whether the gradient of a lone input is `[dW]`, rather than `dW` itself."""
    if isinstance(gradient, Mapping):
        return isinstance(only, Input)
    if not isinstance(gradient, (list, tuple)) or len(gradient) != 1:
        return False
    if isinstance(only, Group):
        return len(only.members) > 1 or isinstance(only.given, Mapping)
    return hasattr(gradient[0], "shape") or np.shape(gradient) != only.numbers.shape


def _read(given: Any, name: str) -> Input | Group:
    if isinstance(given, Mapping):
        return Group(given, name, {k: _read(x, f"{name}[{k!r}]") for k, x in given.items()})
    if isinstance(given, (list, tuple)) and _shape(given) is None:
        return Group(given, name, {i: _read(x, f"{name}[{i}]") for i, x in enumerate(given)})
    return Input(given, name)


def _shape(given: Any) -> tuple[int, ...] | None:
    """That of nested lists of numbers, if they make one array."""
    if not isinstance(given, (list, tuple)):
        return () if is_number(given) else None
    shapes = set(map(_shape, given)) or {()}
    inner = shapes.pop()
    return None if shapes or inner is None else (len(given), *inner)


def _doubles(given: Any, what: str) -> Array:
    if hasattr(given, "requires_grad") and (given.requires_grad or "input" in what):
        raise TypeError(f"{what} must be a plain number or a NumPy array, not {described(given)}")
    try:
        array = np.asarray(given)
        if array.dtype.kind in "biuf" or (
            array.dtype == object and all(map(is_number, array.flat))
        ):
            return np.array(array, np.float64, order="C")
    except ValueError:
        pass  # rows of different lengths
    raise TypeError(f"{what} must be a plain number or an array of them, not {described(given)}")
