"""`stepper`: one HTML file in which to step through both passes, edit the numbers and descend."""

import re
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from autograd.answers import TOLERANCE, check_tolerance
from autograd.support.files import PathLike, write_atomically
from autograd.support.scalars import as_number
from autograd.value import Value
from autograd.walking.recording import Recording
from viz.folding.picture import Picture
from viz.graphs.levels import picture_of
from viz.steppers.arithmetic import Arithmetic, as_json
from viz.steppers.content import content_of
from viz.steppers.frames import box_by_box, frames_of
from viz.steppers.scene import scene_of, scene_style
from viz.steppers.slides import FORMATS, save_slides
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
    lr: float = 0.1,
    tolerance: float = TOLERANCE,
) -> "Stepper":
    """A live page for the graph of `root`. `quiz=True` opens it with the quiz on.

    `level`, `focus` and `digits` are those of `draw`, and `tolerance` is that of `grade`.
    `lr` is the learning rate that the page starts with.
    """
    if not as_number(lr, "lr is a positive number") > 0:
        raise ValueError(f"lr is a positive number, not {lr}")
    settings = {"quiz": bool(quiz), "rate": float(lr), "tolerance": check_tolerance(tolerance)}
    recording = Recording(root, digits)
    picture = picture_of(recording, level, focus)
    if picture.level != "layer":
        steps = sum(len(picture.recording.edges(node)) for node in picture.box_of)
        if steps > MOST_STEPS and level is None:
            picture = picture_of(recording, "layer", focus)
        elif steps > MOST_STEPS:
            raise ValueError(
                f"at level={level!r} this graph has {steps:,} steps, and a stepper holds "
                f"{MOST_STEPS:,}. Try level='layer', or focus=w for the paths from one Value"
            )
    shorten_names(picture.recording)
    return Stepper(box_by_box(picture), focus is not None, settings)


class Stepper:
    """It shows itself in a notebook. `len` counts its frames."""

    def __init__(self, picture: Picture, focused: bool, settings: dict[str, float]) -> None:
        self._picture, self._settings = picture, settings
        self._frames = frames_of(picture, focused)

    @property
    def html(self) -> str:
        """The whole page, which needs no other file and no network."""
        recording, scene = self._picture.recording, scene_of(self._picture)
        arithmetic = Arithmetic(recording.operations)
        content = content_of(self._picture, self._frames, arithmetic) | self._settings
        # A link names the page that it was made for, since it refers to nodes by their places.
        content["fingerprint"] = sha256(as_json(content).encode()).hexdigest()[:8]
        page = files("viz.steppers").joinpath("page")
        scripts = sorted(part.name for part in page.iterdir() if part.name.endswith(".js"))
        return Template(_part("page.html")).substitute(
            title=escape(f"Backpropagation through {recording.name(recording.root)}"),
            style=_part("page.css") + scene_style(scene),
            picture=scene,
            content=as_json(content),
            script="".join([*map(_part, scripts), str(arithmetic)]),
        )

    def save(self, path: PathLike) -> Path:
        """Write the page, and return the path."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise ValueError(
                f"a stepper is saved as .html, not as {Path(path).name!r}; "
                "for SVG, PDF or PNG, use save_frames(folder, format)"
            )
        return write_atomically(path, self.html.encode("utf-8"))

    def save_frames(self, folder: PathLike, format: str = "svg") -> list[Path]:
        """Write frame-001.svg, frame-002.svg, … for slides, or "pdf" or "png"; return the paths."""
        if (kind := str(format).lower().removeprefix(".")) not in FORMATS:
            raise ValueError(f"frames are saved as 'svg', 'pdf' or 'png', not as {format!r}")
        if len(self) > MOST_SLIDES:
            raise ValueError(
                f"{len(self):,} frames are too many to save as slides; the limit is {MOST_SLIDES}. "
                "Make the stepper with level='layer', or with focus=w"
            )
        return save_slides(self._picture, self._frames, folder, kind)

    def __len__(self) -> int:
        return len(self._frames)

    def _repr_html_(self) -> str:
        # A frame of its own keeps the notebook's styles, shortcuts and MathJax out.
        # An untrusted notebook drops the frame and the style, which leaves the line.
        return (
            '<iframe class="gradwalk-stepper" title="Backpropagation, step by step" '
            f'srcdoc="{escape(self.html)}" style="width:100%;height:640px;border:0" '
            "allowfullscreen></iframe><p>Trust this notebook, or run the cell again, to see the "
            "stepper.</p><style>.gradwalk-stepper + p { display: none }</style>"
        )

    def __repr__(self) -> str:
        return (
            f"<Stepper of {len(self)} frames: see it in a trusted notebook, "
            "or with .save('steps.html')>"
        )


def _part(name: str) -> str:
    """A file of page/, without the indentation and the lines of comment."""
    text = files("viz.steppers").joinpath("page", name).read_text("utf-8")
    return re.sub(r"^\s*(//.*\n)?", "", text, flags=re.MULTILINE)
