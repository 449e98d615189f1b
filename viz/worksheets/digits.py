"""How many digits a worksheet needs, so that right arithmetic on them is marked right."""

from contextlib import suppress
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context
from functools import partial
from itertools import product

from autograd.answers import is_right
from autograd.errors import DomainError
from autograd.grading.working import Working
from autograd.text import is_short
from autograd.value import Value
from autograd.walking.recording import Recording

TYPED = 10  # a number of so many digits or fewer was probably typed, and is given in full
_MOST = 15  # all that a float is sure to hold


def as_printed(recording: Recording, tolerance: float) -> Recording:
    """The graph that the sheet sets: its long numbers are rounded, so that its key follows.

    `.digits` is the fewest at which working by hand keeps within half of the tolerance. What no
    count of digits can save, such as 1 − σ(40), does not raise it.
    """
    true = _numbers(Working(recording, {}), recording)

    def right(sheet: Recording, digits: int) -> set[int]:
        passes = _by_hand(sheet, digits)
        return {
            i
            for i, (x, *found) in enumerate(zip(true, *passes))
            if all(is_right(y, x, tolerance / 2) for y in found)
        }

    possible = right(recording, _MOST)
    for digits in range(recording.digits, _MOST):
        with suppress(DomainError):  # a rounded number may leave an operation's domain
            if right(sheet := _rounded(recording, digits), digits) >= possible:
                return sheet
    recording.digits = max(recording.digits, _MOST)
    return recording


def _numbers(working: Working, sheet: Recording) -> list[float]:
    """What a student writes on the sheet: values, gradients and local derivatives."""
    numbers = [working.used["value", node] for node in sheet.nodes]
    numbers += [working.used["gradient", node] for node in sheet.nodes]
    return numbers + (
        working.locals if working.recording is sheet else [step.local for step in sheet.steps]
    )


def _by_hand(sheet: Recording, digits: int) -> list[list[float]]:
    """The numbers of students who round or who cut short, by the box or by the operation."""
    passes = []
    levels = [sheet] if sheet.level == "op" else [sheet, sheet.at("op")]
    for recording, rounding in product(levels, (ROUND_HALF_UP, ROUND_DOWN)):
        keep = partial(_kept, Context(prec=digits, rounding=rounding))
        passes.append(_numbers(Working(recording, {}, keep=keep), sheet))
    return passes


def _kept(context: Context, x: float) -> float:
    return float(context.create_decimal(f"{x:.{_MOST}g}"))


def _rounded(recording: Recording, digits: int) -> Recording:
    """A copy of the graph, computed from the given numbers as the sheet prints them."""

    def given(x: float) -> float:
        return x if is_short(x, TYPED) else float(f"{x:.{digits}g}")

    copies: dict[Value, Value] = {}
    for node in recording.operations:
        operands = [copies[x] if isinstance(x, Value) else given(x) for x in node.operands]
        copy = node.op(*operands) if node.op else Value(given(recording.data[node]))
        copy.role, copy.label = (
            node.role,
            None if recording.is_anonymous(node) else recording.name(node),
        )
        copies[node] = copy
    sheet = Recording(copies[recording.root], digits, recording.level)
    sheet.names = {copy: recording.name(node) for node, copy in copies.items()}
    return sheet
