import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd.answers import parse_answer
from autograd.text import number

SPELLINGS = {
    0.05: ["0.05", "0,05", ".05", ",05", " +0.050\n", "５e-2", "٠٫٠٥", "= 0.05", "1/20", "0.1/2"],
    -0.05: ["−0.05", "–0,05", "- 0.05", "(-0.05)", "-1/20", "1/-20", "(−1)/20", "\u200e-0.05"],
    0.002: ["2e-3", "2E−3", "2,0e-3", "2×10⁻³", "2 x 10^-3", "2*10**-3", "2·10^(-3)", "0,002"],
    0.25: ["1/4", "1 / 4", "¼", "1⁄4", "0,250", Fraction(1, 4), np.float32(0.25), np.array(0.25)],
    1234.5: ["1,234.5", "1.234,5", "1 234,5", "1\u202f234.5", Decimal("1234.5")],
    1.234: ["1.234", "1,2340"],
    1e6: ["1,000,000", "1 000 000", "10^6", "10⁶", "1e+6", 1_000_000],
    0.0004385: ["0.000 438 5"],
    0: ["0", "-0", "0.000", "0/3", "0e999", 0],
}


@pytest.mark.parametrize(
    ("typed", "value"), [(typed, value) for value, ways in SPELLINGS.items() for typed in ways]
)
def test_spellings(typed, value):
    assert parse_answer(typed).value == value


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("1,234", "1.234 or 1234"),
        ("-12,345", "12.345 or 12345"),
        ("1 1/2", "mixed"),
        ("1½", "mixed"),
        ("1/0", "zero"),
        ("1e999", "range"),
        ("1e-999", "range"),
        ("1e300/1e-300", "range"),
        ("9" * 10**6, "longer"),
        *[(text, "write it like") for text in ("", "-", "nan", "inf", "1 2", "--1", "1/2/3")],
        *[(text, "write it like") for text in ("2²", "1.2.3", "5%", "2e", "1_0", "210^3", "2*3")],
        (math.nan, "finite"),
    ],
    ids=lambda x: str(x)[:12],
)
def test_refusals_say_why(typed, reason):
    with pytest.raises(ValueError, match=reason):
        parse_answer(typed)


@pytest.mark.parametrize("typed", [None, [1], 1j, b"1"])
def test_other_types(typed):
    with pytest.raises(TypeError, match="an answer is"):
        parse_answer(typed)


@pytest.mark.parametrize(
    ("typed", "inside", "outside"),
    [
        ("0.05", [0.045, 0.0599], [0.0449, 0.06, -0.05]),
        ("-0.050", [-0.0495, -0.0509], [-0.0494, -0.051, 0.05]),
        (np.float32(0.1), [0.05, 0.19], [0.2]),
        (3.0, [2.5, 3.9], [2.4, 4]),
        ("1200", [1150, 1234], [1149, 1251]),
        ("100", [96, 104], [149]),
        ("1/3", [1 / 3], [0.3333]),
        ("0", [0], [0.004, -1e-300]),
        ("0.00", [0], [0.004]),
    ],
)
def test_what_an_answer_stands_for(typed, inside, outside):
    answer = parse_answer(typed)
    assert all(map(answer.fits, inside)) and not any(map(answer.fits, outside))


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text("0123456789.,-+−e/×x^*() ½²⁻=", max_size=12) | st.text(max_size=6))
def test_only_our_own_errors_come_out(typed):
    try:
        answer = parse_answer(typed)
    except ValueError as error:
        assert any(why in str(error) for why in ("write ", "divides by zero", "range of a float"))
    else:
        assert math.isfinite(answer.value) and answer.fits(answer.value) and answer.digits >= 0


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.floats(-1e308, 1e308), st.integers(1, 17))
def test_what_we_print_can_be_typed_back(x, digits):
    assert parse_answer(x).value == x
    assert parse_answer(number(x, digits)).fits(x)
