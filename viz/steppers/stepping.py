"""`stepper`: one HTML file that plays the forward and the backward pass, a step at a time."""

import json
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from autograd.support.files import PathLike, write_atomically
from autograd.text import number
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.figures.escaping import shortened
from viz.folding.levels import picture_of
from viz.folding.picture import Picture
from viz.steppers.frames import Frame, frames_of
from viz.steppers.looks import LIT
from viz.steppers.scene import Scene
from viz.steppers.slides import slides
from viz.working import shorten_names

MOST_STEPS = 5000  # a frame each, unless the picture is folded into layers
MOST_SLIDES = 500  # each holds the whole picture


def stepper(
    root: Value,
    *,
    quiz: bool = False,
    level: str | None = None,
    focus: Value | str | None = None,
    digits: int = 4,
) -> "Stepper":
    """A page that steps through the graph of `root`. `quiz=True` opens it with the quiz on.

    `level`, `focus` and `digits` are those of `draw`.
    """
    recording = Recording(root, digits)
    picture = picture_of(recording, level, focus)
    if picture.level != "layer":
        steps = sum(len(node.inputs) for node in picture.box_of)
        if steps > MOST_STEPS and level is None:
            picture = picture_of(recording, "layer", focus)
        elif steps > MOST_STEPS:
            raise ValueError(
                f"at level={level!r} this graph has {steps:,} steps, and a stepper holds "
                f"{MOST_STEPS:,}. Try level='layer', or focus=w for the paths from one Value"
            )
    shorten_names(recording)
    return Stepper(picture, quiz)


class Stepper:
    """It shows itself in a notebook. `len` counts its frames."""

    def __init__(self, picture: Picture, quiz: bool) -> None:
        self._picture, self._quiz = picture, bool(quiz)
        self._frames = frames_of(picture)

    @property
    def html(self) -> str:
        """The whole page, which needs no other file and no network."""
        recording, frames = self._picture.recording, self._frames
        film = {"quiz": self._quiz, "digits": recording.digits, "litLook": LIT}
        film["frames"] = [self._for_page(frame) for frame in frames]
        return Template(_part("page.html")).substitute(
            title=escape(f"Backpropagation through {recording.name(recording.root)}"),
            style=_part("page.css"),
            picture=Scene(self._picture, frames[0].changes),
            # With no `<` in it, no label can end the script element.
            film=json.dumps(film, separators=(",", ":")).replace("<", "\\u003c"),
            script="\n".join(map(_part, ("guess.js", "camera.js", "player.js"))),
        )

    def _for_page(self, frame: Frame) -> dict[str, object]:
        answer = frame.answer
        return vars(frame) | {
            "lines": [shortened(line, 400) for line in frame.lines],
            "answerText": None
            if answer is None
            else number(answer, self._picture.recording.digits),
        }

    def save(self, path: PathLike) -> Path:
        """Write the page, and return the path."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(
                f"a stepper is saved as .html, not as {Path(path).name!r}; "
                "for SVGs, use save_frames(folder)"
            )
        return write_atomically(path, self.html.encode("utf-8"))

    def save_frames(self, folder: PathLike) -> list[Path]:
        """Write frame-001.svg, frame-002.svg, … for slides, and return their paths."""
        if len(self) > MOST_SLIDES:
            raise ValueError(
                f"{len(self):,} frames are too many to save as slides; the limit is {MOST_SLIDES}. "
                "Make the stepper with level='layer', or with focus=w"
            )
        return [
            write_atomically(Path(folder, f"frame-{count:03}.svg"), svg.encode("utf-8"))
            for count, svg in enumerate(slides(self._picture, self._frames), 1)
        ]

    def __len__(self) -> int:
        return len(self._frames)

    def _repr_html_(self) -> str:
        # A frame of its own keeps the notebook's styles, shortcuts and MathJax out.
        return (
            f'<iframe title="Backpropagation, step by step" srcdoc="{escape(self.html)}" '
            'style="width:100%;height:600px;border:0" allowfullscreen></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Stepper of {len(self)} frames: see it with .save('steps.html')>"


def _part(name: str) -> str:
    return files("viz.steppers").joinpath(name).read_text("utf-8")
