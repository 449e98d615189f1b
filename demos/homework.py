"""Homework for a class: a different sheet for each student, and marks from a spreadsheet.

python -m demos.homework                # writes the sheets, the keys and answers.csv to fill in
python -m demos.homework answers.csv    # writes the scores and the feedback beside that file
"""

import csv
import io
import random
import re
import sys
from pathlib import Path

import pandas as pd

import viz
from autograd import Value, grad, grade, sigmoid, tanh

STUDENTS = range(1, 61)
VALUES = ["h", "y", "L"]
GRADIENTS = ["dL/dy", "dL/dh", "dL/dw2", "dL/db2", "dL/dw1", "dL/db1", "dL/dx"]
COLUMNS = ["student", *VALUES, *GRADIENTS]
POINTS = {"right": 1, "carried": 0.5, "wrong": 0, "blank": 0}


def exercise(student: int) -> Value:
    """The student's number is the seed, so marking builds the very graph that the sheet set."""
    draw = random.Random(student)
    while True:
        x, w1, b1, w2, b2 = leaves = [
            Value(draw.choice([-1, 1]) * draw.randint(2, 15) / 10, name)
            for name in ("x", "w1", "b1", "w2", "b2")
        ]
        h = tanh(w1 * x + b1).named("h")
        y = sigmoid(w2 * h + b2).named("y")
        loss: Value = ((y - draw.randint(0, 1)) ** 2).named("L")
        # No gradient has vanished, and forgetting the slope of tanh would show.
        if abs(h.data) > 0.4 and all(abs(slope.data) > 0.01 for slope in grad(loss, leaves)):
            return loss


def set_homework(folder: Path) -> None:
    for student in STUDENTS:
        loss, title = exercise(student), f"Homework 2, sheet {student}"
        for kind, answers in (("sheet", False), ("key", True)):
            page = viz.worksheet(loss, answers, title=title, level="named")
            page.save(folder / f"{kind}s" / f"{kind}-{student:02}.md")
    if not (folder / "answers.csv").exists():  # it may have been filled in
        pd.DataFrame({"student": STUDENTS}, columns=COLUMNS).to_csv(
            folder / "answers.csv", index=False
        )
    print(f"Wrote {len(STUDENTS)} sheets, their keys and answers.csv to {folder}")


def read_answers(path: Path) -> pd.DataFrame:
    """Each student's row, as typed: `grade` reads −0.05 and 1/4, which pandas would not."""
    text = path.read_text("utf-8-sig").replace("∂", "d")
    if not (heading := re.search("(?im)^.*dL/d", text)):  # a title may stand above it
        raise ValueError(f"no row has the columns' names, {', '.join(COLUMNS)}")
    rows = io.StringIO(text[heading.start() :])
    cells = pd.read_csv(rows, sep=None, engine="python", header=None, dtype=str, na_filter=False)
    short = cells.isna().any(axis="columns")
    # No answer comes near 1,000, so a comma in one is a decimal mark.
    cells = cells.fillna("").map(lambda cell: cell.strip().replace(",", "."))
    header = [name.lower() for name in cells.iloc[0]]
    for name in COLUMNS:
        if (count := header.count(name.lower())) != 1:
            raise ValueError(f"the heading needs one column called {name}, and it has {count}")
    table = cells.iloc[1:, [header.index(name.lower()) for name in COLUMNS]]
    table = table.set_axis(COLUMNS, axis="columns")[lambda rows: rows.ne("").any(axis="columns")]
    numbers = pd.to_numeric(table["student"], errors="coerce")
    for faulty, fault in (
        (~numbers.isin(STUDENTS), f"is not a number from 1 to {len(STUDENTS)}"),
        (numbers.duplicated(), "has more than one row"),
        (short[table.index], "has fewer cells than there are columns"),
    ):
        if faulty.any():
            raise ValueError(f"student {table['student'][faulty].iloc[0]!r} {fault}")
    return table.set_index(numbers.astype(int))


def mark_homework(path: Path) -> None:
    table, folder = read_answers(path), path.with_name(f"{path.stem}-marked")
    folder.mkdir(exist_ok=True)
    scores = []
    for student in STUDENTS:
        try:
            if student not in table.index:
                raise ValueError("there is no row for this student")
            row = table.loc[student]
            report = grade(exercise(student), row[GRADIENTS], values=row[VALUES], level="named")
        except ValueError as problem:  # for the teacher to settle; the others are still marked
            feedback = f"Not marked: {problem}"
            scores.append({"student": student, "note": feedback})
            print(f"Student {student}. {feedback}", file=sys.stderr)
        else:
            verdicts: list[str] = [mark.verdict for mark in report.marks]
            score = sum(POINTS[verdict] for verdict in verdicts)
            feedback = f"Sheet {student}: {score:g} out of {len(verdicts)}\n\n{report}"
            scores.append(
                {"student": student, "score": score} | {v: verdicts.count(v) for v in POINTS}
            )
        (folder / f"feedback-{student:02}.txt").write_text(feedback + "\n", "utf-8")
    frame = pd.DataFrame(scores, columns=["student", "score", *POINTS, "note"])
    frame.to_csv(folder / "scores.csv", index=False, float_format="%g", encoding="utf-8-sig")
    print(f"Marked {frame['score'].count()} of {len(frame)}. Wrote scores and feedback to {folder}")


if __name__ == "__main__":
    try:
        mark_homework(Path(sys.argv[1])) if sys.argv[1:] else set_homework(Path("out/homework"))
    except (OSError, ValueError, csv.Error) as error:
        sys.exit(f"homework: {error}")
