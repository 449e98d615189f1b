"""The record that describes one operation. The operations themselves are in `ops`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isfinite, nan
from typing import TYPE_CHECKING, Any, overload

from autograd.errors import DomainError
from autograd.support.scalars import as_number

if TYPE_CHECKING:
    from autograd.value import Value

Rule = Callable[..., Any]
UNDEFINED = (ArithmeticError, ValueError)  # how Python says that there is no real result


class Node:
    """What an Op needs to know of a Value, which is defined in terms of Ops."""

    __slots__ = ()
    _record: Callable[[Op, Sequence[Any]], Value]


class Op:
    """One operation: its name, how it is written, its value and its local derivatives.

    Call it on Values to record it, or on plain numbers to get a float.

    `derivatives` holds one rule for each operand; a rule takes the operands, then the result.
    A `variadic` operation takes its operands as one sequence, and its one rule returns them all.
    `array` is the value as NumPy source, for `compile`; without one, `value` itself is traced.
    In a `flat` operation a slope of 0 means that the result ignores that operand nearby.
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
    ) -> None:
        self.name = name
        self.notation = notation
        self.value = value
        self.derivatives = derivatives
        self.array = array
        self.flat = flat
        self.variadic = variadic
        self._expected = f"{name} takes Values or finite real numbers"

    @overload
    def __call__(self, *operands: float) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, *operands: Value | float) -> Value: ...
    def __call__(self, *operands: Any) -> Any:
        if not self.variadic and len(operands) != len(self.derivatives):
            raise TypeError(
                f"{self.name} takes {len(self.derivatives)} input(s), but got {len(operands)}"
            )
        for operand in operands:
            if isinstance(operand, Node):
                return operand._record(self, operands)
        numbers = [self.constant(operand) for operand in operands]
        return self.evaluate(numbers, numbers)

    def constant(self, operand: Any) -> float:
        """A plain operand as a float."""
        return as_number(operand, self._expected)

    def evaluate(self, numbers: Sequence[float], operands: Sequence[Any]) -> float:
        """The value at these numbers. The operands lend their labels to the error."""
        try:
            result: float = self.value(numbers) if self.variadic else self.value(*numbers)
        except UNDEFINED:
            result = nan
        if not isfinite(result):
            raise DomainError(f"{self.describe(numbers, operands)} has no finite real result")
        return result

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
    from autograd.ops import TABLE

    return TABLE[name]
