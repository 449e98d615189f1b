"""Worksheets: the key is right, the exercise gives nothing away, and the LaTeX compiles."""

import html
import os
import re
import subprocess

import pytest

import nn
import viz
from autograd import Value
from tests.viz.drawn import xor
from tests.viz.needs import program
from tests.viz.page_graphs import LABELS, fan, labelled, shared_input, sigmoid_neuron
from viz.worksheets.worksheet import MOST_STEPS

ANSWERS = ["0.36", "0.589", "0.01231", "0.2219", "0.2421", "0.002686", "0.005372", "0.05372"]


def run(name, *arguments, cwd):
    done = subprocess.run([program(name), *arguments], cwd=cwd, capture_output=True, check=False)
    output = done.stdout.decode("utf-8", "replace")
    assert done.returncode == 0, output[-2000:]
    return output


def typeset(sheet, path):
    """The text of the PDF, picture included."""
    sheet.save(path)
    options = "-interaction=nonstopmode", "-halt-on-error", "-jobname=out"
    run("pdflatex", *options, path.name, cwd=path.parent)
    log = (path.parent / "out.log").read_text("latin-1")
    assert "Missing character" not in log and "Overfull" not in log
    return run("pdftotext", "-raw", "-enc", "UTF-8", "out.pdf", "-", cwd=path.parent)


def markdown(sheet, path):
    """The sheet's text, and the text in its picture."""
    text = sheet.save(path).read_text("utf-8")
    svg = (path.parent / re.search(r"!\[The graph\]\((.*)\)", text)[1]).read_text("utf-8")
    return text, html.unescape(" ".join(re.findall(r">([^<]+)<", svg)))


def test_the_key_has_the_published_numbers(tmp_path):
    text, picture = markdown(viz.worksheet(sigmoid_neuron(), answers=True), tmp_path / "key.md")
    assert "| ∂L/∂w₁ | −0.002686 |" in text and "___" not in text
    assert "| σ(z)(1 − σ(z)) | −0.2219 | 0.2421 | −0.05372 | −0.05372 |" in text
    assert all(answer in text and answer in picture for answer in ANSWERS)


def test_the_exercise_gives_nothing_away(tmp_path):
    text, picture = markdown(viz.worksheet(sigmoid_neuron()), tmp_path / "sheet.md")
    assert "w₁ = 0.2, w₂ = 0.5, x₁ = 0.05, x₂ = 0.1, b = 0.3" in text and "σ(z)" in picture
    assert set(re.findall(r"\d+\.\d+", text + picture)) == {
        "0.2",
        "0.5",
        "0.05",
        "0.1",
        "0.3",
        "0.7",
    }
    assert "(1 − σ" not in text


def test_a_folded_exercise_gives_nothing_away(tmp_path):
    weights = [([[1, 2, 3]] * 8, [1] * 8), ([[1] * 8], [0])]
    model = nn.MLP.from_weights(weights, activation="sigmoid")
    text, picture = markdown(viz.worksheet(model([-1, 1, -1]) ** 2), tmp_path / "sheet.md")
    assert "folded" in picture and not re.search(r"\d\.\d", text + picture)


def test_the_two_edges_of_a_square_are_told_apart():
    text = viz.worksheet(shared_input(), answers=True)._repr_markdown_()
    assert "(as operand 1) | x | 1 | 3 | 3 | −4 |" in text
    assert "(as operand 2) | x | 1 | 3 | 3 | −1 |" in text


def test_given_values_are_not_rounded():
    text = viz.worksheet(Value(1.000003, "x") - 1.000001)._repr_markdown_()
    assert "x = 1.000003," in text and "x − 1.000001" in text


def test_labels_stay_text_in_markdown(tmp_path):
    text, picture = markdown(viz.worksheet(labelled(), answers=True), tmp_path / "key.md")
    rows = text.partition("| gradient | value |\n|---|---|\n")[2].splitlines()
    for label, row in zip(LABELS, rows, strict=True):
        assert re.sub(r"\\(.)", r"\1", row) == f"| ∂L/∂{label} | 1 |"
        assert not set(re.sub(r"\\.", "", row[2:-6])) & set("\\|<>*_`$&[]~")
        assert label in picture


@pytest.mark.parametrize("answers", [False, True])
def test_latex_compiles_and_only_the_key_has_answers(tmp_path, answers):
    text = typeset(viz.worksheet(sigmoid_neuron(), answers), tmp_path / "week 1 가.tex")
    assert [answer in text for answer in ANSWERS] == [answers] * len(ANSWERS)
    assert len(list(tmp_path.glob("*.pdf"))) == 2  # ŷ, σ and w₁ need no pictures of letters


def test_labels_stay_text_in_latex(tmp_path):
    unruly = ["a\0\n\ud800", "W" * 20_000, "".join(map(chr, range(33, 70))), "\u0302", "é ç ½ ™"]
    text = typeset(viz.worksheet(labelled(LABELS + unruly)), tmp_path / "sheet.tex")
    last_table = "".join(text.rpartition("Collect the results")[2].split())
    has_font = [x for x in ("가중치", "權重") if run("fc-list", f":charset={ord(x[0]):x}", cwd=".")]
    for label in [*filter(str.isascii, LABELS), *has_font]:
        assert label in last_table.replace("‘", "`")


def test_sheets_with_different_names_keep_their_own_pictures(tmp_path):
    viz.worksheet(xor()).save(tmp_path / "문제.md")
    viz.worksheet(xor(), answers=True).save(tmp_path / "정답.md")
    assert len({path.read_bytes() for path in tmp_path.glob("*.svg")}) == 2


@pytest.mark.parametrize("name", ["sheet.md", "sheet.tex"])
def test_a_failed_save_leaves_the_old_files(tmp_path, monkeypatch, name):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    viz.worksheet(shared_input()).save(tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        viz.worksheet(xor()).save(tmp_path / name)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_largest_sheet_compiles(tmp_path):
    sheet = viz.worksheet(fan(MOST_STEPS).named("cross_entropy"), answers=True)
    assert "\n500 " in typeset(sheet, tmp_path / "key.tex")


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="501 steps"):
        viz.worksheet(fan(MOST_STEPS + 1))
    with pytest.raises(ValueError, match=r"\.md or \.tex"):
        viz.worksheet(xor()).save(tmp_path / "sheet.pdf")
    with pytest.raises(TypeError, match="True or False"):
        viz.worksheet(xor(), "no")
    assert not list(tmp_path.iterdir())
