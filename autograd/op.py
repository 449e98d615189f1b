"""The record that describes one operation. The operations themselves are in `ops`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from math import isfinite, nan
from typing import Any, ClassVar, overload

from autograd.errors import DomainError
from autograd.support.scalars import as_number

Rule = Callable[..., Any]
UNDEFINED = (ArithmeticError, ValueError)  # how Python says that there is no real result
TABLE: dict[str, Op] = {}  # the built-in operations by name, which `ops` fills in
serials = count()  # nodes are numbered as they are made


class Node:
    """What an Op needs to know of a Value, which is defined in terms of Ops."""

    __slots__ = ()
    record: ClassVar[Rule]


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
        if arity and len(operands) != arity:
            raise TypeError(f"{self.name} takes {arity} input(s), but got {len(operands)}")
        declined = None
        for x in operands:  # as with Python's operators, each kind of node gets its turn
            if type(x) is not float and isinstance(x, Node) and type(x) is not declined:
                node = x.record(self, *operands) if 0 < arity < 3 else x.record(self, operands)
                if node is not NotImplemented:
                    return node
                declined = type(x)
        try:
            numbers = [*map(self.constant, operands)]
        except TypeError:
            return self._on_arrays(operands)
        return self.evaluate(numbers, numbers)

    def _on_arrays(self, operands: Sequence[Any]) -> Any:
        """Entry by entry, if there are NumPy arrays among the operands; else the TypeError."""
        if not any(hasattr(x, "__array_ufunc__") and getattr(x, "ndim", 0) for x in operands):
            raise self.refusal(*self.packed(operands))
        import numpy as np

        return np.frompyfunc(self, len(operands), 1)(*operands)

    def packed(self, operands: Sequence[Any]) -> tuple[Any, Any]:
        """The operands as a node keeps them, in `left` and `right`."""
        if self.arity == 2:
            return operands[0], operands[1]
        return operands[0] if self.arity == 1 else tuple(operands), None

    def constant(self, operand: Any) -> float:
        """A plain operand as a float."""
        if type(operand) is float and isfinite(operand):
            return operand
        return as_number(operand, self._expected)

    def evaluate(self, numbers: Sequence[float], operands: Sequence[Any]) -> float:
        """The value at these numbers. The operands lend their labels to the error."""
        try:
            result = self.value(numbers) if self.variadic else self.value(*numbers)
        except UNDEFINED as failure:
            if isinstance(failure, IndexError):  # it says more than we could
                raise
            result = nan
        if not isfinite(result):
            raise DomainError(f"{self.describe(numbers, operands)} has no finite real result")
        return float(result)

    def refusal(self, left: Any, right: Any) -> Exception:
        """Why the operation fails on these operands: a bad constant, or else its domain."""
        operands = (left, right)[: self.arity] if self.arity in (1, 2) else left
        try:
            constants = [x if isinstance(x, Node) else self.constant(x) for x in operands]
            self.evaluate([getattr(x, "_data", x) for x in constants], operands)
        except (TypeError, ValueError) as reason:
            return reason
        return DomainError(f"{self.name} has no finite real result")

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


def _built_in(name: str) -> Op:
    """Pickles name this function, so it stays where it is."""
    return TABLE[name]
