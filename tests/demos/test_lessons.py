"""Each lesson runs as a reader runs it, and prints the results that it should."""

import ast
import importlib
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PICTURES = runpy.run_path(str(ROOT / "docs" / "gallery.py"))["PICTURES"]
LESSONS = [lesson for lesson in PICTURES if lesson != "xor"]


@pytest.fixture
def run(tmp_path):
    """Run a lesson with the encoding of a Windows pipe, and return what it printed."""
    importlib.import_module("matplotlib.font_manager")  # its first use may report on stderr

    def run(lesson):
        env = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1252"}
        command = [sys.executable, "-m", f"demos.{lesson}"]
        done = subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, encoding="cp1252"
        )
        assert (done.returncode, done.stderr) == (0, "")
        assert "\\u" not in done.stdout
        written = {tmp_path / name for name in re.findall(r"^Wrote (.+)", done.stdout, re.M)}
        assert written == set((tmp_path / "out").iterdir())
        assert tmp_path / "out" / PICTURES[lesson] in written
        return done.stdout

    return run


def rows(text, name):
    """The numbers in each table row whose first cell matches `name`."""
    found = re.findall(rf"^(?:{name})  +(.+)", text.replace("−", "-"), re.M)
    assert found, name
    return np.array([re.findall(r"-?\d[\d.e-]*", line) for line in found], dtype=float)


def test_regression(run):
    from demos.regression import XS, YS

    text = run("regression")
    assert f"squared error is {11 / 3:.4f}" in text
    slope = np.cov(XS, YS)[0, 1] / np.var(XS, ddof=1)
    line = [np.mean(YS) - slope * np.mean(XS), slope]
    assert rows(text, "300|least squares")[:, :2] == pytest.approx(np.array([line, line]), 1e-5)
    small, right, large = rows(text, "too small|right|too large")[:, -1]
    assert right == pytest.approx(rows(text, "300")[0, -1], 0.01)
    assert 10 * right < small < np.mean(np.square(YS)) < large


def test_neuron(run):
    text = run("neuron")
    assert rows(text, r".* \+ 0\.\d").tolist() == [[0.55, 0.55], [-0.25, 0], [0.5, 0.5]]
    before, gradient, after = rows(text, "w1|w2|b").T
    assert gradient == pytest.approx([-0.00268601820, -0.00537203640, -0.0537203640], 1e-5)
    assert after == pytest.approx(before - 0.5 * gradient, 1e-5)
    assert float(re.search(r"falls from 0.012312 to (\d\.\d+)", text)[1]) < 0.012312
    stacked, merged, bent = rows(text, r"\(\d, \d\)").T
    assert list(stacked) == list(merged) != list(bent)


def test_gates(run):
    text = run("gates")
    assert rows(text, "AND|OR")[:, :4].round().tolist() == [[0, 0, 0, 1], [0, 1, 1, 1]]
    assert rows(text, "XOR")[0, :4] == pytest.approx(0.5, abs=0.01)
    errors = abs(rows(text, r"2-4-1, seed \d|3-4-1")[:, :4] - [0, 1, 1, 0])
    assert errors.shape == (11, 4)
    assert errors.max() < 0.1


def test_matrix_form(run):
    from demos.matrix_form import TARGETS, W1, W2, X

    def loss(weights):
        h = 1 / (1 + np.exp(-weights[:12].reshape(4, 3) @ X))
        return np.sum((TARGETS - 1 / (1 + np.exp(-weights[12:].reshape(2, 4) @ h))) ** 2)

    text, start = run("matrix_form"), np.r_[W1.ravel(), W2.ravel()]
    numeric = [(loss(start + nudge) - loss(start - nudge)) / 2e-5 for nudge in 1e-5 * np.eye(20)]
    assert rows(text, r"w\d_\d") == pytest.approx(np.c_[numeric, numeric, numeric], 1e-6)
    assert " @ " in text
    true, *shortcuts = np.sign(rows(text, r"h\d")).T
    assert [(shortcut != true).any() for shortcut in shortcuts] == [True, True]
    rarely, often = map(int, re.findall(r"degrees +(\d+) of 1000", text))
    assert rarely < 20
    assert 400 < often < 600


def test_two_two_two(run):
    text = run("two_two_two")
    errors = re.findall(r"(?:y\)\S* =|falls to) (0\.\d+)", text)
    assert errors == ["0.298371109", "0.291027774", "0.291027924"]
    gradients = rows(text.partition("too early")[0], r"w\d")[:, 1]
    assert gradients[0] == pytest.approx(0.000438568, abs=1e-9)
    assert gradients[4] == pytest.approx(0.082167041, abs=1e-9)


def test_iris(run):
    text = run("iris")
    assert text.count("a 4-3-3 network with 27 weights") == 2
    assert "It gets 29/30" in text
    assert re.findall(r"^row (\d+)", text, re.M) == ["134"]
    scores = rows(text, r"\d")[:, 1]
    assert len(scores) == 10
    assert np.sum(scores >= 29) >= 9
    assert rows(text, "4-3|4-10-3|4-8-8-8-3")[:, 0].tolist() == [15, 83, 211]
    assert rows(text, r"4-[\d-]+")[:, -1].min() >= 27


def test_digits(run):
    text = run("digits")
    assert "4000 digits to learn from and 1000 held" in text
    plain, shifted = rows(text, r"256-.*(?:sigmoid|softmax)")[:, -1].reshape(2, 3)
    assert (shifted >= [86, 91, 94]).all()
    assert (shifted[1:] > plain[1:]).all()
    before, after = rows(text, "before|after")
    assert np.ptp(before) < 0.5 < after[0]  # the first held-out digit is a 0
    assert after[1:].max() < 0.5


def test_vanishing(run):
    sigmoid, relu = rows(run("vanishing"), r"\d+").T
    assert len(sigmoid) == 10
    assert (sigmoid[:-1] < sigmoid[1:] / 2).all()
    assert relu.max() < 10 * relu.min()


@pytest.mark.parametrize("lesson", LESSONS)
def test_lessons_use_public_names_only(lesson):
    packages, used = {"autograd", "nn", "viz"}, []
    for node in ast.walk(ast.parse((ROOT / "demos" / f"{lesson}.py").read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            used += [(node.module, alias.name) for alias in node.names]
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            used.append((node.value.id, node.attr))
    ours = [(module, name) for module, name in used if module.partition(".")[0] in packages]
    assert ours
    for module, name in ours:
        assert module in packages
        assert name in importlib.import_module(module).__all__


def test_the_gallery_has_one_small_picture_for_each_lesson():
    page = (ROOT / "docs" / "gallery.md").read_text("utf-8")
    shown = re.findall(r"\]\((images/[^/]+)\)", page)
    assert shown == [f"images/{lesson}{Path(name).suffix}" for lesson, name in PICTURES.items()]
    for name in shown:
        assert (ROOT / "docs" / name).stat().st_size < (200_000 if "gif" in name else 80_000)
