"""The `name=value` words that follow a formula."""

import re
from collections.abc import Sequence

from autograd.answers import parse_answer
from viz.formulas.reading import identity
from viz.formulas.tokens import FormulaError, brief, is_name

# What separates `w=1, x=2` or `w = 1; x = 2`. A comma that comes before a digit is a decimal one.
_ASSIGNED = re.compile(r"(?:^|(?<=[\s,;]))([^\s,;=＝]+)\s*[=＝]")


def given_values(words: Sequence[str]) -> dict[str, float]:
    """The values by name, however the shell happened to split them."""
    stray, *pairs = _ASSIGNED.split(" ".join(words))
    if stray.strip():
        raise FormulaError(
            f'"{brief(stray.strip())}" is not name=value; if it is part of the formula, '
            "put the whole formula in double quotes"
        )
    values: dict[str, float] = {}
    seen = set()
    for name, typed in zip(pairs[::2], pairs[1::2]):
        try:
            if not is_name(name):
                raise ValueError("a name starts with a letter and has no operator in it")
            if identity(name) in seen:
                raise ValueError("this name already has a value")
            values[name] = parse_answer(typed.strip().rstrip(",; ")).value
        except ValueError as reason:
            raise FormulaError(f'in "{brief(name)}={brief(typed.strip())}": {reason}') from None
        seen.add(identity(name))
    return values
