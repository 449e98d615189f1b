"""Typed answers and the marking rule. The quiz is tested against the same table."""

import json
import math
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograd.answers import check_tolerance, is_blank, is_right, parse_answer
from autograd.text import number

CASES = json.loads((Path(__file__).parents[1] / "numbers.json").read_text("utf-8"))
NUMBERS = [Fraction(1, 4), np.float32(0.25), np.array(0.25), Decimal("0.25"), 0.25]


@pytest.mark.parametrize(("typed", "value"), CASES["read"] + [(x, 0.25) for x in NUMBERS])
def test_spellings(typed, value):
    assert parse_answer(typed).value == value and not is_blank(typed)


@pytest.mark.parametrize(
    ("typed", "reason"),
    [*CASES["refused"], ("9" * 10**6, "longer"), (math.inf, "finite")],
    ids=lambda x: str(x)[:12],
)
def test_refusals_say_why(typed, reason):
    with pytest.raises(ValueError, match=reason):
        parse_answer(typed)
    assert not is_blank(typed)


@pytest.mark.parametrize("typed", [*CASES["blank"], None, math.nan, np.float32("nan")])
def test_blanks(typed):
    assert is_blank(typed)
    with pytest.raises((TypeError, ValueError)):
        parse_answer(typed)


@pytest.mark.parametrize("typed", [None, [1], 1j, b"1"])
def test_other_types(typed):
    with pytest.raises(TypeError, match="an answer is"):
        parse_answer(typed)


@pytest.mark.parametrize(("answer", "true", "tolerance", "right"), CASES["marked"])
def test_the_rule(answer, true, tolerance, right):
    assert is_right(answer, true, tolerance) is right


@pytest.mark.parametrize("tolerance", [2, 1, -0.01, math.nan, "2%", None])
def test_a_tolerance_is_a_fraction(tolerance):
    with pytest.raises((TypeError, ValueError), match=r"0\.02 for 2%"):
        check_tolerance(tolerance)


@pytest.mark.parametrize(("x", "digits", "text"), CASES["written"])
def test_how_numbers_are_written(x, digits, text):
    assert number(x, digits) == text


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text("0123456789.,-+−e/×x^*() ½²⁻=", max_size=12) | st.text(max_size=6))
def test_text_is_refused_with_a_reason_or_read_as_python_would(typed):
    try:
        answer = parse_answer(typed)
    except ValueError as error:
        assert any(why in str(error) for why in ("write ", "divides by zero", "range of a float"))
        return
    try:
        expected = float(typed)
    except ValueError:
        expected = parse_answer(answer.text).value
    assert answer.value == expected and math.isfinite(expected)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.floats(-1e308, 1e308), st.integers(1, 17))
def test_what_we_print_can_be_typed_back(x, digits):
    assert parse_answer(x).value == x
    assert parse_answer(number(x, digits)).value == pytest.approx(x, rel=5 / 10**digits, abs=1e-323)
