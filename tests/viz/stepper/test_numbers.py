"""The page writes, reads and marks numbers as Python does, by the table that they share."""

import json
import math
import random
from pathlib import Path

import mpmath
import pytest

from autograd.answers import parse_answer
from autograd.text import factor, number

TABLE = json.loads((Path(__file__).parents[2] / "numbers.json").read_text("utf-8"))
READ = """(texts) => texts.map((text) => {
  try { return readAnswer(text); } catch (reason) { return reason.message; }
})"""


def each(page, function, rows):
    return page.evaluate(f"(rows) => JSON.parse(rows).map({function})", json.dumps(rows))


def test_the_table_of_answers(scripts):
    typed, values = zip(*TABLE["read"])
    assert dict(zip(typed, scripts.evaluate(READ, list(typed)))) == dict(zip(typed, values))
    refusals = scripts.evaluate(READ, [text for text, _ in TABLE["refused"]])
    for (text, words), refusal in zip(TABLE["refused"], refusals):
        assert words in str(refusal), text
    assert all(each(scripts, "isBlank", TABLE["blank"]))
    assert not any(each(scripts, "isBlank", typed))


def test_the_table_of_marks(scripts):
    marks = each(
        scripts, "([answer, truth, share]) => isRight(answer, truth, share)", TABLE["marked"]
    )
    assert marks == [row[3] for row in TABLE["marked"]]


def test_the_table_of_written_numbers(scripts):
    written = each(scripts, "([x, digits]) => number(x, digits)", TABLE["written"])
    assert written == [row[2] for row in TABLE["written"]]


def test_random_numbers_are_written_alike(scripts):
    draw = random.Random(0)
    xs = [draw.gauss(0, 1) * 10.0 ** draw.randint(-12, 12) for _ in range(1500)]
    xs += [draw.randint(-9999, 9999) / 2 ** draw.randint(0, 6) for _ in range(1500)]  # exact ties
    xs += [float(draw.randint(1, 2_000_000)) for _ in range(500)] + [1.7e308, -5e-324, 999_950.0]
    rows = [(x, draw.choice([1, 2, 3, 4, 4, 6, 12, 17])) for x in xs]
    written = each(scripts, "([x, n]) => [number(x, n), factor(x, n), general(x, n)]", rows)
    assert written == [[number(x, n), factor(x, n), f"{x:.{n}g}"] for x, n in rows]


def test_random_typing_is_read_alike(scripts):
    draw = random.Random(0)
    bits = [*"0123456789" * 2, *"..,,-−+e/ ()^×²½", "10^", "×10^", "000", "⁻³", "๕", "\u00a0", "="]
    typed = ["".join(draw.choices(bits, k=draw.randint(1, 6))) for _ in range(4000)]
    for text, read in zip(typed, scripts.evaluate(READ, typed)):
        try:
            assert read == parse_answer(text).value, text
        except ValueError as reason:
            assert str(reason).endswith(f": {read}"), text


def test_the_error_function(scripts):
    xs = [k / 16 for k in range(-100, 420)] + [1e-300, -1e-9, math.nextafter(1.5, 0)]
    for x, (erf, erfc) in zip(xs, each(scripts, "(x) => [erf(x), erfc(x)]", xs)):
        assert erf == pytest.approx(float(mpmath.erf(x)), rel=1e-14, abs=0)
        assert erfc == pytest.approx(float(mpmath.erfc(x)), rel=2e-13, abs=0)
