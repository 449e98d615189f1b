"""The frames as pictures of one size, each with its caption, saved as a numbered series."""

import zlib
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from autograd.support.files import PathLike, write_atomically
from viz.folding.picture import Picture
from viz.graphs.drawing import figure_of
from viz.graphs.quantities import Moment
from viz.steppers.frames import Frame
from viz.working import forward_line

FORMATS = ("svg", "pdf", "png")
_PNG_END = 12  # bytes in the chunk that must come last


def save_slides(
    picture: Picture, frames: Sequence[Frame], folder: PathLike, format: str
) -> list[Path]:
    """Write the series, then delete what is left of an earlier, longer one."""
    paths = [Path(folder, f"frame-{count:03}.{format}") for count in range(1, len(frames) + 1)]
    for path, frame in zip(paths, frames):
        write_atomically(path, _signed(_slide(picture, frame, format), format))
    for path in Path(folder).expanduser().glob(f"frame-[0-9][0-9][0-9].{format}"):
        if int(path.stem[-3:]) > len(frames) and _is_as_we_wrote_it(path, format):
            path.unlink()
    return paths


def _slide(picture: Picture, frame: Frame, format: str) -> bytes:
    recording, taken = picture.recording, frame.taken or 0
    known = {x for count, x in enumerate(recording.nodes) if count < frame.known or x.op is None}
    if frame.step:
        lines = frame.step.lines()
    elif frame.node is not None:
        lines = [forward_line(recording, frame.node)]
    else:
        text = Moment(picture, taken, known).text
        lines = [
            "".join(x if isinstance(x, str) else text(x) for x in line) for line in frame.lines
        ]
    caption = [frame.title, *lines]
    figure = figure_of(picture, taken=taken, known=known, lit=frame.lit, caption=caption)
    return figure.render(format)


def _signature(content: bytes, format: str) -> bytes:
    """A comment in the file's own format, which fits this content alone."""
    words = b"gradwalk frame " + sha256(content).hexdigest()[:32].encode()
    if format == "png":
        chunk = b"tEXtComment\0" + words
        return (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    return b"<!-- %b -->\n" % words if format == "svg" else b"%% %b\n" % words


def _signed(content: bytes, format: str) -> bytes:
    end = len(content) - _PNG_END * (format == "png")
    return content[:end] + _signature(content, format) + content[end:]


def _is_as_we_wrote_it(path: Path, format: str) -> bool:
    """Someone else's file of such a name stays, and so does a frame that has been edited."""
    if path.is_symlink() or not path.is_file():
        return False
    found = path.read_bytes()
    end = len(found) - _PNG_END * (format == "png")
    return found == _signed(found[: end - len(_signature(b"", format))] + found[end:], format)
