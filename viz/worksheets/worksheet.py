"""`worksheet`: a backward pass as an exercise on paper, or as its answer key."""

import re
from base64 import b64encode
from functools import cached_property
from pathlib import Path

from autograd.answers import TOLERANCE, check_tolerance
from autograd.support.files import PathLike, write_atomically
from autograd.text import digits_for, number
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.figures.figure import Figure
from viz.graphs.drawing import figure_of
from viz.graphs.levels import picture_of
from viz.working import shorten_names, unsolved
from viz.worksheets.digits import TYPED, as_printed
from viz.worksheets.typesetting import Blank, Cell, Section, Sheet, as_html, as_latex, as_markdown

MOST_STEPS = 500
_DRAWN_STEPS = 30  # up to so many, the picture has a box for each row; more may be folded
_LINE = 32  # letters that fill a line of handwriting

_Row = tuple[str | float, ...]


def worksheet(
    root: Value,
    answers: bool = False,
    *,
    title: str = "Backpropagation by hand",
    level: str = "op",
    digits: int = 4,
    tolerance: float = TOLERANCE,
) -> "Worksheet":
    """The exercise of computing `root` and its gradients by hand, or with `answers`, its key.

    At `level="named"` it asks about named nodes only. It has `digits` significant digits, or more
    if right arithmetic would otherwise miss the `tolerance` that it states.
    """
    if not isinstance(answers, bool):  # "no" is true, and would hand out the key
        raise TypeError(f"answers is True or False, not {answers!r}")
    if not isinstance(title, str):
        raise TypeError(f"a title is text, not {type(title).__name__}")
    recording, tolerance = Recording(root, digits, level), check_tolerance(tolerance)
    steps = sum(len(recording.edges(node)) for node in recording.nodes)
    if steps > MOST_STEPS:
        raise ValueError(
            f"this graph has {steps:,} steps, and a worksheet holds {MOST_STEPS}. "
            "Use a smaller network, or one row of data"
        )
    if (edges := sum(len(node.inputs) for node in recording.operations)) > 10 * MOST_STEPS:
        raise ValueError(
            f"the formulas of this graph fold up {edges:,} steps, and those of a worksheet hold "
            f"{10 * MOST_STEPS:,}. Use a smaller network, or one row of data"
        )
    recording = as_printed(recording, tolerance)
    picture = picture_of(recording, level if steps <= _DRAWN_STEPS else None)
    given = {node for node in recording.nodes if node.op is None}
    figure = figure_of(picture) if answers else figure_of(picture, grads=False, known=given)
    shorten_names(recording)
    return Worksheet(_sheet(recording, answers, title, tolerance), figure)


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

    @cached_property
    def _inline_picture(self) -> str:
        """A PNG, because markdown-it refuses an SVG in this form."""
        return f"data:image/png;base64,{b64encode(self._figure.render('png')).decode('ascii')}"

    def _repr_markdown_(self) -> str:
        return as_markdown(self._sheet, self._inline_picture)

    def _repr_html_(self) -> str:
        return as_html(self._sheet, self._inline_picture)

    def __repr__(self) -> str:
        return "<Worksheet: see it with .save('sheet.md') or .save('sheet.tex')>"


def _sheet(recording: Recording, answers: bool, title: str, tolerance: float) -> Sheet:
    digits, name, partial = recording.digits, recording.name, recording.partial
    exact = max(digits, TYPED)

    def given(leaf: Value) -> str:
        x = recording.data[leaf]
        return f"{name(leaf)} = {number(x, digits_for(x, digits, exact))}"

    def section(
        heading: str, instruction: str, columns: dict[str, int], shown: int, rows: list[_Row]
    ) -> Section:
        """The first columns are `shown`, and only the key fills in the rest."""
        cells = [[x if isinstance(x, str) else number(x, digits) for x in row] for row in rows]
        if answers:
            return Section(heading, instruction, columns, cells)
        # The short blanks of a column are alike, so that their size gives no answer away.
        least = [min(max(digits + 4, *map(len, column)), _LINE) for column in zip(*cells)]
        blanked: list[list[Cell]] = [
            [x if i < shown else Blank(max(len(x), least[i])) for i, x in enumerate(row)]
            for row in cells
        ]
        return Section(heading, instruction, columns, blanked)

    leaves = [node for node in recording.nodes if node.op is None]
    forward: list[_Row] = [
        (
            name(x),
            recording.formula(x, in_full=True, digits=exact),
            recording.worked_formula(x, in_full=True),
            recording.data[x],
        )
        for x in recording.nodes
        if x.op
    ]
    backward: list[_Row] = [
        (
            str(s.index + 1),
            unsolved(s),
            recording.local_formula(s.node, s.position),
            s.upstream,
            s.local,
            s.contribution,
            s.total,
        )
        for s in recording.steps
    ]
    sections = [
        section(
            "Forward pass",
            "Work out each value in turn.",
            {"node": 3, "formula": 8, "in numbers": 11, "value": 4},
            2,
            forward,
        ),
        section(
            "Backward pass",
            f"Start from {partial(recording.root)} = 1. A contribution is upstream × "
            "local, and the total is the sum of a node's contributions so far.",
            {"step": 1, "chain rule": 7, "local, in symbols": 5}
            | dict.fromkeys(("upstream", "local", "contribution", "total"), 3),
            2,
            backward,
        ),
        section(
            "Gradients",
            "Collect the results.",
            {"gradient": 5, "value": 4},
            1,
            [(partial(leaf), recording.grad(leaf)) for leaf in leaves],
        ),
    ]
    return Sheet(
        title + ": answers" * answers,
        f"Given {', '.join(map(given, leaves))}, find {name(recording.root)} and its gradients. "
        f"Keep {digits} significant digits throughout. "
        f"An answer within {100 * tolerance:g}% of the true value is right.",
        [section for section in sections if section.rows],
    )
