"""The array instructions that a program is made of. `source` prints them and `buffers` runs them.

An array has a row for each node. If it is `batched` it has a column for each sample, and
otherwise one column that all samples share. In general, a batched array's last axis is as long
as its `shape` says times the number of samples.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from math import prod
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Index: TypeAlias = NDArray[np.intp]

_serials = count()


class Instruction:
    """One array, and how to make it. A `name` that is another instruction means its gradient."""

    def __init__(self, shape: tuple[int, ...], batched: bool, *operands: Instruction) -> None:
        self.shape, self.size, self.batched, self.operands = shape, prod(shape), batched, operands
        self.serial = next(_serials)
        self.name: str | Instruction | None = None
        self.uses: dict[Any, Any] = {}  # what has been made from it, so that none is made twice

    def named(self, name: str | Instruction | None) -> Instruction:
        self.name = self.name or name
        return self


class Argument(Instruction):
    def __init__(self, variable: str, size: int, batched: bool) -> None:
        super().__init__((size, 1), batched)
        self.variable = variable


class Number(Instruction):
    def __init__(self, value: float) -> None:
        super().__init__((1, 1), False)
        self.value = float(value)


class Constant(Instruction):
    def __init__(self, values: Any) -> None:
        super().__init__((len(values), 1), False)
        self.values = np.array(values, float).reshape(-1, 1)


class Call(Instruction):
    """A NumPy function, entry by entry. A lone row or a shared column is broadcast."""

    def __init__(self, function: Callable[..., Any], *operands: Instruction) -> None:
        size, batched = max([x.size for x in operands]), any([x.batched for x in operands])  # noqa: C419
        super().__init__((size, 1), batched, *operands)
        self.function = function


class Spread(Instruction):
    """A lone row or a shared column, repeated."""

    def __init__(self, array: Instruction, size: int, batched: bool) -> None:
        super().__init__((size, 1), batched, array)


class Slice(Instruction):
    def __init__(self, array: Instruction, start: int, size: int) -> None:
        super().__init__((size, 1), array.batched, array)
        self.rows = slice(start, start + size)


class Pick(Instruction):
    """Rows in any order, with repeats."""

    def __init__(self, array: Instruction, index: Index) -> None:
        super().__init__((len(index), 1), array.batched, array)
        self.index = index


class Assemble(Instruction):
    """Zeros, with each operand added to the rows that `places` gives for it.

    The first `apart` of them do not overlap, so they need only be put there, between the `gaps`.
    """

    def __init__(self, size: int, pieces: Sequence[tuple[slice | Index, Instruction]]) -> None:
        self.gaps: list[slice] = []
        apart, others, reached = [], [], 0
        for place, array in pieces:
            if isinstance(place, slice) and place.start >= reached:
                self.gaps += [slice(reached, place.start)] * (place.start > reached)
                apart.append((place, array))
                reached = place.stop
            else:
                others.append((place, array))
        self.gaps += [slice(reached, size)] * (size > reached)
        self.apart, self.overlaps = len(apart), bool(others)
        self.places, arrays = zip(*apart, *others)
        super().__init__((size, 1), any(array.batched for array in arrays), *arrays)


class Reduce(Instruction):
    """The sum, maximum or minimum along the middle axis, with the rows seen as three `axes`."""

    def __init__(self, function: np.ufunc, array: Instruction, axes: tuple[int, int, int]) -> None:
        super().__init__((axes[0] * axes[2], 1), array.batched, array)
        self.function, self.axes = function, axes


class SumOfSamples(Instruction):
    def __init__(self, array: Instruction) -> None:
        super().__init__(array.shape, False, array)


class Reshape(Instruction):
    def __init__(self, array: Instruction, shape: tuple[int, ...]) -> None:
        super().__init__(shape, array.batched, array)


class Product(Instruction):
    """Matrices, or stacks of them, multiplied. `flips` says which of the two are transposed.

    A shared matrix multiplies all the samples in one go, side by side as columns. Operands with
    four axes are a stack for each sample.
    """

    def __init__(self, a: Instruction, b: Instruction, flips: tuple[bool, bool]) -> None:
        self.flips, self.by_sample = flips, len(a.shape) == 4
        stack = a.shape[: len(a.shape) > 2]
        height, width = a.shape[len(stack) + flips[0]], b.shape[len(stack) + 1 - flips[1]]
        batched = self.by_sample or (b.batched and not flips[1])
        super().__init__((*stack, height, width, *a.shape[3:]), batched, a, b)

    @property
    def subscripts(self) -> str:
        """The product for each sample, in einsum's notation."""
        return f"h{'ki' if self.flips[0] else 'ik'}s,h{'jk' if self.flips[1] else 'kj'}s->hijs"


class Lookup(Instruction):
    """For each sample, the rows of a table that its own `positions` name."""

    def __init__(self, table: Instruction, positions: Instruction) -> None:
        super().__init__(positions.shape, table.batched or positions.batched, table, positions)


class Deposit(Instruction):
    """Lookup in reverse: a table of zeros, with each amount added at its position."""

    def __init__(
        self, amounts: Instruction, positions: Instruction, size: int, batched: bool
    ) -> None:
        super().__init__((size, 1), batched, amounts, positions)


def in_order(results: Iterable[Instruction]) -> list[Instruction]:
    """All that the results need, operands first."""
    needed = list(dict.fromkeys(results))
    seen = set(needed)
    for instruction in needed:
        for operand in instruction.operands:
            if operand not in seen:
                seen.add(operand)
                needed.append(operand)
    return sorted(needed, key=attrgetter("serial"))


def call(function: Callable[..., Any], *operands: Instruction) -> Instruction:
    arrays = [x for x in operands if not isinstance(x, Number)]
    if not arrays:
        return Call(function, spread(operands[0], 1, False), *operands[1:])
    key = (function, *[x.value if isinstance(x, Number) else x for x in operands])
    return _once(arrays[0], key, Call, function, *operands)


def spread(array: Instruction, size: int, batched: bool) -> Instruction:
    if (array.size, array.batched) == (size, batched) and not isinstance(array, Number):
        return array
    return _once(array, (Spread, size, batched), Spread, array, size, batched)


def sum_of_samples(array: Instruction) -> Instruction:
    return _once(array, SumOfSamples, SumOfSamples, spread(array, array.size, True))


def reshaped(array: Instruction, *shape: int) -> Instruction:
    whole = array.operands[0] if isinstance(array, Reshape) else array
    return whole if whole.shape == shape else _once(whole, (Reshape, shape), Reshape, whole, shape)


def _once(
    first: Instruction, key: Any, kind: Callable[..., Instruction], *args: Any
) -> Instruction:
    made: Instruction | None = first.uses.get(key)
    if made is None:
        made = first.uses[key] = kind(*args)
    return made


def times(a: Instruction, b: Instruction) -> Instruction:
    """a·b with constant factors moved to the front, so that a run of them costs one pass."""
    (first, left), (second, right) = _factored(a), _factored(b)
    scale = first * second
    if first and second and not 1e-100 < abs(scale) < 1e100:
        return call(np.multiply, a, b)  # the arrays may be what keeps this product in range
    array = call(np.multiply, left, right) if left and right else left or right
    if array is None:
        return Number(scale)
    if abs(scale) == 1:
        return array if scale == 1 else call(np.negative, array)
    return call(np.multiply, Number(scale), array)


def _factored(array: Instruction) -> tuple[float, Instruction | None]:
    match array:
        case Number(value=scale):
            return scale, None
        case Call(function=np.negative, operands=[rest]):
            return -1.0, rest
        case Call(function=np.multiply, operands=[Number(value=scale), rest]):
            return scale, rest
    return 1.0, array


def added(arrays: Sequence[Instruction]) -> Instruction:
    result = arrays[0]
    for array in arrays[1:]:
        if isinstance(array, Call) and array.function is np.negative:
            result = call(np.subtract, result, array.operands[0])
        else:
            result = call(np.add, result, array)
    return result
