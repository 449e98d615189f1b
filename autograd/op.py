"""The record that describes one operation. The operations themselves are in `ops`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from math import isfinite, nan
from typing import Any, NoReturn, overload

from autograd.errors import BadIndexError, DomainError
from autograd.support.scalars import NotANumberError, as_number

Rule = Callable[..., Any]
UNDEFINED = (ArithmeticError, ValueError)  # how Python says that there is no real result
TABLE: dict[str, Op] = {}  # the built-in operations by name, which `ops` fills in
serials = count()  # nodes are numbered as they are made


class Recordable:
    """What an Op needs to know of a Value, which is defined in terms of Ops."""

    __slots__ = ()

    @staticmethod
    def recorder(op: Op) -> Rule:
        raise NotImplementedError


class Op:
    """One operation: its name, how it is written, its value and its local derivatives.

    Call it on Values to record it, or on plain numbers to get a float.

    `derivatives` holds one rule for each operand; a rule takes the operands, then the result.
    A `variadic` operation takes its operands as one sequence, and its one rule returns them all.
    `array` is the value as NumPy source, for `compile`; without one, `value` itself is traced.
    In a `flat` operation a slope of 0 means that the result ignores that operand nearby.
    `level` says for each operand whether the slope is 0 at a point where its rule has no value.
    `remedy` says what to do about a slope that is not finite.
    """

    def __init__(
        self,
        name: str,
        notation: str,
        value: Rule,
        *derivatives: Rule,
        array: str | None = None,
        flat: bool = False,
        variadic: bool = False,
        level: Rule | None = None,
        remedy: str = "",
    ) -> None:
        self.name = name
        self.notation = notation
        self.value = value
        self.derivatives = derivatives
        self.array = array
        self.flat = flat
        self.variadic = variadic
        self.level = level
        self.remedy = remedy
        self.arity = 0 if variadic else len(derivatives)
        self._expected = f"{name} takes Values or finite real numbers"
        # A node keeps more than two operands as one sequence, and these two take them so.
        self.compute: Rule = value if self.arity <= 2 else lambda xs: value(*xs)
        self.slopes: Rule = (
            derivatives[0] if variadic else lambda xs, y: [rule(*xs, y) for rule in derivatives]
        )

    @overload
    def __call__(self, *operands: float) -> float: ...
    @overload
    def __call__(self, *operands: Any) -> Any: ...
    def __call__(self, *operands: Any) -> Any:
        arity = self.arity
        if arity == len(operands) == 1 and type(x := operands[0]) is float and isfinite(x):
            return self.evaluate(operands, operands)  # as a rule calls it, in every backward pass
        if arity and len(operands) != arity:
            raise TypeError(f"{self.name} takes {arity} input(s), but got {len(operands)}")
        declined = None
        for x in operands:  # as with Python's operators, each kind of node gets its turn
            if type(x) is not float and isinstance(x, Recordable) and type(x) is not declined:
                record = x.recorder(self)
                node = record(*operands) if 0 < arity < 3 else record(operands)
                if node is not NotImplemented:
                    return node
                declined = type(x)
        try:
            numbers = [self.constant(x) for x in operands if not isinstance(x, Recordable)]
        except NotANumberError:
            if not any(hasattr(x, "__array_ufunc__") and getattr(x, "ndim", 0) for x in operands):
                raise
            import numpy as np

            return np.frompyfunc(self, len(operands), 1)(*operands)  # entry by entry
        return self.evaluate(numbers, numbers)

    def packed(self, operands: Sequence[Any]) -> tuple[Any, Any]:
        """The operands, or their numbers, as a node keeps them in its two slots."""
        if self.arity == 2:
            return operands[0], operands[1]
        return operands[0] if self.arity == 1 else tuple(operands), None

    def unpacked(self, left: Any, right: Any) -> tuple[Any, ...]:
        return (left, right) if self.arity == 2 else (left,) if self.arity == 1 else left

    def constant(self, operand: Any) -> float:
        """A plain operand as a float."""
        if (type(operand) is float or type(operand) is int) and -1e308 < operand < 1e308:
            return operand * 1.0
        return as_number(operand, self._expected)

    def evaluate(self, numbers: Sequence[float], operands: Sequence[Any]) -> float:
        """The value at these numbers. The operands lend their labels to the error."""
        try:
            result: float = self.value(numbers) if self.variadic else self.value(*numbers)
        except UNDEFINED:
            result = nan
        return result if isfinite(result) else self.refuse(numbers, operands)

    def refuse(self, numbers: Sequence[float], operands: Sequence[Any]) -> NoReturn:
        raise DomainError(f"{self.describe(numbers, operands)} has no finite real result")

    def describe(self, numbers: Sequence[float], operands: Sequence[Any]) -> str:
        """One use of the operation, for an error: `log(x = -1)`."""
        shown = [
            f"{label} = {number:.12g}" if (label := getattr(x, "label", None)) else f"{number:.12g}"
            for x, number in zip(operands[:12], numbers)
        ]
        return f"{self.name}({', '.join(shown)}{', ...' if len(operands) > 12 else ''})"

    def __repr__(self) -> str:
        return f"<operation {self.name}>"

    def __reduce__(self) -> str | tuple[Any, ...]:
        return _built_in, (self.name,)


class Lookup(Op):
    """An operation whose first operand is an index into the rest."""

    def refuse(self, numbers: Sequence[float], operands: Sequence[Any]) -> NoReturn:
        place(numbers[0], len(numbers) - 1)
        super().refuse(numbers, operands)


def place(index: float, size: int) -> int:
    """The index as an int, if a table of that size has such an entry."""
    if not (0 <= index < size and index == int(index)):
        raise BadIndexError(f"take needs a whole number from 0 to {size - 1}, not {index:.12g}")
    return int(index)


def _built_in(name: str) -> Op:
    """Pickles name this function, so it stays where it is."""
    return TABLE[name]
