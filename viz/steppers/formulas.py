"""A box's worked line, with gaps where the page puts the numbers."""

import re
from collections.abc import Mapping
from copy import copy

from autograd.value import Value
from autograd.walking.notation import PRODUCT, Term
from autograd.walking.recording import Recording

CONSTANT_DIGITS = 12  # in a question, so that rounding a constant cannot spoil the answer
_MOST_NUMBERS = 25  # in a question: twelve weights, their inputs and a bias

Template = list[str | tuple[int, str]]  # a gap is a node's place, and when it needs brackets
_GAP = re.compile(r"\0(\d+)(factor|base|)\0")


class _Gap(Term):
    """A negative `factor` needs brackets, and a `base` also if it has a power of ten."""

    def within(self, binding: int, leading: bool = True) -> str:
        need = "base" if binding > PRODUCT else "" if leading else "factor"
        return f"{self.text[:-1]}{need}\0"


def templates(recording: Recording, node: Value, places: Mapping[Value, int]) -> list[Template]:
    """`z = w·x + b = □ × □ + □ = ` for the caption, and then in full for the quiz to ask.

    The second is left out where the student could not be shown every number that it needs.
    """
    shown = _template(recording, node, places, in_full=False)
    if sum(len(x.operands) for x in recording.folded(node)) > 10 * _MOST_NUMBERS:
        return [shown]
    exact = copy(recording)
    exact.digits = max(recording.digits, CONSTANT_DIGITS)
    asked = _template(exact, node, places, in_full=True)
    is_whole = not any("…" in piece for piece in asked[1:] if isinstance(piece, str))
    return [shown, asked] if is_whole and len(asked) <= 2 * _MOST_NUMBERS + 2 else [shown]


def _template(
    recording: Recording, node: Value, places: Mapping[Value, int], in_full: bool
) -> Template:
    worked = recording.worked_formula(node, in_full, lambda x: _Gap(f"\0{places[x]}\0"))
    before, *rest = _GAP.split(f"{worked} = ")
    pieces: Template = [f"{recording.name(node)} = {recording.formula(node, in_full)} = ", before]
    for place, need, after in zip(rest[::3], rest[1::3], rest[2::3]):
        follows_sign = before.endswith(("+ ", "− "))  # as the first term of a sum within a sum
        pieces += [(int(place), need or "factor" * follows_sign), before := after]
    return pieces
