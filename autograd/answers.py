"""Numbers as students type them, and the rule that marks them."""

import re
import reprlib
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from math import isfinite
from typing import Any

from autograd.support.scalars import as_number

TOLERANCE = 0.02

_LONGEST = 400  # characters; the smallest float written out in full has 326
_MARKS = str.maketrans(
    dict.fromkeys("−–—‐‑‒", "-")
    | dict.fromkeys("×·⋅∙x", "*")
    | dict.fromkeys("⁄∕÷", "/")
    | {"٫": "."}
)
_POWER = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_GLUED_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_SPACED_DIGITS = re.compile(r"(?<=\d) (?=\d{3}(?![\d/]))|(?<=[.,\d ]\d{3}) (?=\d{1,2}$)")
_DECIMAL = re.compile(
    r"(?P<sign>[-+]?) ?(?:(?P<digits>[\d.,]*\d[\d.,]*?)"
    r"(?: ?e ?(?P<e>[-+]? ?\d+)| ?\* ?(?=10 ?\^)|$))?"
    r"(?:10 ?\^ ?[({]?(?P<power>[-+]?\d+)[)}]?)?"
)
_BLANK = re.compile(r"[-?_ ]*|n/a|nan|<na>")
_EXAMPLES = "write it like 0.05, -0,05, 1/4 or 2e-3"


@dataclass(frozen=True)
class Answer:
    """A number, and how it was typed."""

    value: float
    text: str

    def __float__(self) -> float:
        return self.value


def is_right(answer: float, true: float, tolerance: float = TOLERANCE) -> bool:
    """The one rule of marking. The 1e-12 keeps 1.02 within 2% of 1 in floating point."""
    return abs(answer - true) <= (tolerance + 1e-12) * abs(true)


def check_tolerance(tolerance: float) -> float:
    """The tolerance as a float. From 1 up, it would make 0 a right answer to everything."""
    expected = "tolerance is a fraction from 0 up to 1, such as 0.02 for 2%"
    fraction = as_number(tolerance, expected)
    if not 0 <= fraction < 1:
        raise ValueError(f"{expected}, not {tolerance}")
    return fraction


def is_blank(typed: Any) -> bool:
    """Whether this is how people, or pandas, leave a question unanswered."""
    return typed is None or bool(_BLANK.fullmatch(_tidied(str(typed)[:_LONGEST])))


def parse_answer(typed: Any) -> Answer:
    """Read `0,05`, `−0.05`, `1/4`, `2e-3`, `2×10⁻³` or a number.

    Raises a ValueError that says why if the text is no number, or could be two different ones.
    """
    if not isinstance(typed, str):
        number = as_number(typed, "an answer is a finite number or its text")
        return Answer(number + 0.0, f"{number:.7g}")
    try:
        if len(typed) > _LONGEST:
            raise ValueError(f"it is longer than {_LONGEST} characters")
        value = _read(_tidied(typed))
    except ValueError as reason:
        raise ValueError(f"cannot read {reprlib.repr(typed)} as a number: {reason}") from None
    return Answer(value + 0.0, " ".join(typed.split()))


def _tidied(typed: str) -> str:
    """In ASCII, with single spaces. Powers and 1½ go first: NFKC would glue their digits on."""
    text = _GLUED_FRACTION.sub(" ", _POWER.sub(r"^\g<0>", typed))
    text = unicodedata.normalize("NFKC", text).lower().translate(_MARKS).replace("**", "^")
    text = "".join(str(unicodedata.decimal(c, c)) for c in text if unicodedata.category(c) != "Cf")
    return _SPACED_DIGITS.sub("", " ".join(text.split()).lstrip("=≈ "))


def _read(text: str) -> float:
    if re.fullmatch(r"[-+]? ?\d+ \d+ ?/ ?\d+", text):
        raise ValueError("write a mixed number as one fraction, like 3/2")
    if re.fullmatch(r"\( ?[\d.,]+(e[-+]?\d+)? ?\)", text):
        raise ValueError("in a spreadsheet, brackets can mean minus; write a sign or no brackets")
    top, slash, bottom = text.partition("/")
    value = _decimal(top)
    if not slash:
        return value
    divisor = _decimal(bottom)
    if not divisor:
        raise ValueError("it divides by zero")
    return _in_range(value / divisor, bool(value))


def _decimal(text: str) -> float:
    match = _DECIMAL.fullmatch(re.sub(r"^\((.*)\)$", r"\1", text.strip()).strip())
    if not match or not (match["digits"] or match["power"]) or (match["e"] and match["power"]):
        raise ValueError(_EXAMPLES)
    exponent = int((match["e"] or match["power"] or "0").replace(" ", ""))
    digits = _with_point(match["digits"] or "1")
    return _in_range(float(f"{match['sign']}{digits}e{exponent}"), Decimal(digits) != 0)


def _with_point(digits: str) -> str:
    """The digits with a decimal point at most, whichever marks were used."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        whole, decimal = digits.replace(",", ""), digits.replace(",", ".")
        raise ValueError(f"the comma could make it {decimal} or {whole}; write the one you mean")
    if re.fullmatch(r"\d*[.,]?\d*", digits):
        return digits.replace(",", ".")
    for thousands, point in (",.", ".,"):
        if re.fullmatch(rf"[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{point}]\d*)?", digits):
            return digits.replace(thousands, "").replace(point, ".")
    raise ValueError(_EXAMPLES)


def _in_range(value: float, nonzero: bool) -> float:
    if not isfinite(value) or (nonzero and not value):
        raise ValueError("it is beyond the range of a float, 5e-324 to 1.8e308")
    return value
