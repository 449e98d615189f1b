"""The homework demo, from the sheets to the scores. Students solve the sheet as it is printed."""

import math
import re
import runpy
import sys

import pandas as pd
import pytest

from demos import homework


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("homework")
    homework.set_homework(folder)
    return folder


def solved(folder, student, forget_tanh=False):
    sheet = (folder / f"sheets/sheet-{student:02}.md").read_text("utf-8")
    target = int(re.search(r"\(y − (\d)\)²", sheet)[1])
    x, w1, b1, w2, b2 = map(float, re.findall(r"\w = (-?[\d.]+),", sheet.replace("−", "-")))
    h = math.tanh(w1 * x + b1)
    y = 1 / (1 + math.exp(-w2 * h - b2))
    dy = 2 * (y - target)
    db2 = dy * y * (1 - y)
    db1 = db2 * w2 * (1 if forget_tanh else 1 - h * h)
    numbers = h, y, (y - target) ** 2, dy, db2 * w2, db2 * h, db2, db1 * x, db1, db1 * w1
    return [str(student), *[f"{number:.4g}" for number in numbers]]


def marked(tmp_path, rows, separator=",", header=homework.COLUMNS):
    path = tmp_path / "class.csv"
    path.write_text("".join(separator.join(row) + "\n" for row in [header, *rows]), "utf-8")
    homework.mark_homework(path)
    return pd.read_csv(tmp_path / "class-marked/scores.csv", index_col="student")


def test_sixty_different_sheets_each_with_its_key(folder):
    sheets = [path.read_text("utf-8") for path in sorted(folder.glob("sheets/*.md"))]
    keys = [path.read_text("utf-8") for path in sorted(folder.glob("keys/*.md"))]
    tasks = [re.search("Given.*", sheet)[0] for sheet in sheets]
    assert len(set(tasks)) == 60 and sheets[16].startswith("# Homework 2, sheet 17\n")
    for student, (task, key) in enumerate(zip(tasks, keys, strict=True), 1):
        assert task in key and f"| ∂L/∂x | {solved(folder, student)[-1]} |" in key.replace("−", "-")


def test_a_class_is_marked(folder, tmp_path):
    rows = [solved(folder, student, forget_tanh=student == 2) for student in range(1, 60)]
    rows[2][4:7] = "", "-", "n/a"
    rows[3][1:] = ["0"] * 10
    rows[4][2] = "about 0.5"
    rows[5][1] = "(0.25)"
    scores = marked(tmp_path, rows[::-1])
    assert list(scores.score[:4]) == [10, 7, 7, 0] and scores.blank[3] == 3
    assert set(scores.score[6:59]) == {10} and scores.score[[5, 6, 60]].isna().all()
    assert (
        "about 0.5" in scores.note[5] and "minus" in scores.note[6] and "no row" in scores.note[60]
    )
    feedback = (tmp_path / "class-marked/feedback-02.txt").read_text("utf-8")
    assert "7 out of 10" in feedback and "h = tanh(w1·x + b1) is forgotten" in " ".join(
        feedback.split()
    )


def test_semicolons_decimal_commas_and_other_columns(folder, tmp_path):
    rows = [[x.replace(".", ",") for x in ["ok", *solved(folder, n)][::-1]] for n in range(1, 9)]
    header = [name.replace("d", "∂") if "/" in name else name.title() for name in homework.COLUMNS]
    assert any(re.fullmatch(r"1,\d{3}", cell) for row in rows for cell in row)
    scores = marked(tmp_path, [*rows, [""] * 12], ";", [*header[::-1], "remarks"])
    assert list(scores.score[:8]) == [10] * 8


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda row: [row, row], "'1' has more than one row"),
        (lambda row: [["61", *row[1:]]], "'61' is not a number from 1 to 60"),
        (lambda row: [row[:3] + row[4:]], "'1' has fewer cells"),
        (lambda row: [[*row, "5"]], "Expected 11 fields"),
    ],
)
def test_a_spreadsheet_that_could_be_misread_is_refused(folder, tmp_path, spoil, message):
    with pytest.raises(ValueError, match=message):
        marked(tmp_path, spoil(solved(folder, 1)))


def test_the_command_marks_the_empty_spreadsheet_and_names_a_missing_column(folder, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["homework", str(folder / "answers.csv")])
    runpy.run_path(homework.__file__, run_name="__main__")
    assert list(pd.read_csv(folder / "answers-marked/scores.csv").blank) == [10] * 60
    (folder / "answers.csv").write_text("student,h\n1,2\n")
    with pytest.raises(SystemExit, match="no row has the columns' names"):
        runpy.run_path(homework.__file__, run_name="__main__")
    (folder / "answers.csv").write_text("student,h,dL/dy\n1,2,3\n")
    with pytest.raises(SystemExit, match="one column called y"):
        runpy.run_path(homework.__file__, run_name="__main__")


def test_setting_the_homework_again_keeps_the_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(homework, "STUDENTS", range(1, 2))
    (tmp_path / "answers.csv").write_text("filled in")
    homework.set_homework(tmp_path)
    assert (tmp_path / "answers.csv").read_text() == "filled in"


@pytest.mark.parametrize("above", ["Student answers, week 2\n\n", "sep=;\n", "Homework 2;;;\n"])
def test_lines_above_the_heading_are_passed_over(folder, tmp_path, above):
    row = solved(folder, 1)
    (tmp_path / "a.csv").write_text(
        f"{above}{';'.join(homework.COLUMNS)}\n{';'.join(map(str, row))}\n"
    )
    assert list(homework.read_answers(tmp_path / "a.csv").loc[1]) == list(map(str, row))
