"""`worksheet`: a backward pass as an exercise on paper, or as its answer key."""

import re
from base64 import b64encode
from pathlib import Path

from autograd.support.files import PathLike, write_atomically
from autograd.text import digits_for, number
from autograd.value import Value
from autograd.walking.notation import formula
from autograd.walking.recording import Recording
from viz.figures.figure import Figure
from viz.folding.levels import picture_of
from viz.folding.picture import Picture
from viz.graphs.drawing import figure_of
from viz.graphs.labels import as_label, box_rows
from viz.working import shorten_names, unsolved
from viz.worksheets.typesetting import Section, Sheet, as_latex, as_markdown

MOST_STEPS = 500


def worksheet(root: Value, answers: bool = False, *, digits: int = 4) -> "Worksheet":
    """The exercise of computing `root` and its gradients by hand, or with `answers`, its key."""
    if not isinstance(answers, bool):  # "no" is true, and would hand out the key
        raise TypeError(f"answers is True or False, not {answers!r}")
    recording = Recording(root, digits)
    steps = sum(len(node.inputs) for node in recording.nodes)
    if steps > MOST_STEPS:
        raise ValueError(
            f"this graph has {steps:,} steps, and a worksheet holds {MOST_STEPS}. "
            "Use a smaller network, or one row of data"
        )
    picture = picture_of(recording)
    figure = figure_of(picture) if answers else _without_answers(picture)
    shorten_names(recording)
    return Worksheet(_sheet(recording, answers), figure)


class Worksheet:
    """It shows itself in a notebook."""

    def __init__(self, sheet: Sheet, figure: Figure) -> None:
        self._sheet, self._figure = sheet, figure

    def save(self, path: PathLike) -> Path:
        """Write Markdown (.md) or LaTeX (.tex), with its picture beside it, and return the path."""
        target = Path(path)
        # LaTeX and Markdown each trip over some characters in the name of a file.
        stem = re.sub(r"[^A-Za-z0-9_-]", lambda found: f"_{ord(found[0]):x}", target.stem)
        if target.suffix.lower() == ".md":
            pictures = {f"{stem}-graph.svg": self._figure.render("svg")}
            text = as_markdown(self._sheet, f"{stem}-graph.svg")
        elif target.suffix.lower() == ".tex":
            text, pictures = as_latex(self._sheet, self._figure, stem)
        else:
            raise ValueError(f"a worksheet is saved as .md or .tex, not as {target.name!r}")
        for name, content in pictures.items():
            write_atomically(target.with_name(name), content)
        return write_atomically(path, text.encode("utf-8"))

    def _repr_markdown_(self) -> str:
        svg = b64encode(self._figure.render("svg")).decode("ascii")
        return as_markdown(self._sheet, f"data:image/svg+xml;base64,{svg}")

    def __repr__(self) -> str:
        return "<Worksheet: see it with .save('sheet.md') or .save('sheet.tex')>"


def _without_answers(picture: Picture) -> Figure:
    """The forward picture, with no computed value in it."""
    figure = figure_of(picture, grads=False)
    given = {node for node in picture.recording.nodes if node.op is None}
    for box in picture.boxes:
        figure.graph.node(box.id, as_label(box_rows(picture.recording, box, None, given)))
    return figure


def _sheet(recording: Recording, answers: bool) -> Sheet:
    exact = max(recording.digits, 10)  # for the numbers that the student starts from

    def blank(*cells: str | float) -> list[str | None]:
        """Cells that only the key fills in."""
        texts = [x if isinstance(x, str) else number(x, recording.digits) for x in cells]
        return [text if answers else None for text in texts]

    def given(leaf: Value) -> str:
        """In full, if it is short enough to have been typed."""
        x = recording.data[leaf]
        return f"{recording.name(leaf)} = {number(x, digits_for(x, recording.digits, exact))}"

    name, result = recording.name, recording.name(recording.root)
    leaves = [node for node in recording.nodes if node.op is None]
    forward = [
        [
            name(x),
            formula(x, name, exact, in_full=True),
            *blank(recording.worked_formula(x), recording.data[x]),
        ]
        for x in recording.nodes
        if x.op
    ]
    backward = [
        [
            str(step.index + 1),
            unsolved(step),
            *blank(step.local_formula, step.upstream, step.local, step.contribution, step.total),
        ]
        for step in recording.steps
    ]
    gradients = [[recording.partial(leaf), *blank(recording.grad(leaf))] for leaf in leaves]
    sections = [
        Section(
            "Forward pass",
            "Work out each value in turn.",
            {"node": 5, "formula": 7, "in numbers": 8, "value": 3},
            forward,
        ),
        Section(
            "Backward pass",
            f"Start from {recording.partial(recording.root)} = 1. A contribution is upstream × "
            "local, and the total is the sum of a node's contributions so far.",
            {"step": 1, "chain rule": 7, "local, in symbols": 5}
            | dict.fromkeys(("upstream", "local", "contribution", "total"), 3),
            backward,
        ),
        Section("Gradients", "Collect the results.", {"gradient": 5, "value": 3}, gradients),
    ]
    return Sheet(
        "Backpropagation by hand" + ": answers" * answers,
        f"Given {', '.join(map(given, leaves))}, find {result} and its gradients "
        f"to {recording.digits} significant digits.",
        [section for section in sections if section.rows],
    )
