import math

import pytest

from demos import forward_mode
from tests.demos.test_lessons import rows


def test_the_lesson(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    forward_mode.main()
    text = capsys.readouterr().out
    for slope in (0.5 * (math.cos(1) + 1), 2 * (math.cos(1) + 1)):
        assert text.count(f"{slope:.4g}  complete") == 2  # once in each mode
    weights, forward, reverse, ratio, difference = rows(text, r"2-\d+-\d+-1").T
    assert list(weights) == [n * n + 5 * n + 1 for n in (2, 4, 8, 16)] == list(ratio)
    assert list(forward) == list(weights * reverse) and max(difference) < 1e-14
    (_, few, one_way), (_, many, other_way) = rows(text, "forward|reverse")
    assert many > 20 * few
    assert one_way == other_way == pytest.approx(5 * (1 - 0.99**50), rel=1e-3)
    assert (tmp_path / "out" / "forward_mode.svg").exists()
