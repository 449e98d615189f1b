"""The key under a picture."""

from viz import theme
from viz.figures.escaping import LONGEST_NAME, shortened
from viz.figures.text import Line, Span, text_spans
from viz.folding.picture import Picture
from viz.graphs.labels import Grads

_GAP = "    "


def legend_of(picture: Picture, grads: Grads, stepping: bool) -> list[Line[str]]:
    """The kinds of box in this picture, how to read its edges, and what was folded."""
    recording, kinds = picture.recording, {box.kind for box in picture.boxes}
    key: list[Span[str]] = []
    for kind, look in theme.LOOKS.items():
        if kind in kinds - {"operation"}:
            key += [Span(f"{_GAP * bool(key)}■ ", look.border), Span(kind, theme.MUTED)]
    notes = list(picture.notes)
    seed = shortened(recording.name(recording.seed), LONGEST_NAME)
    if grads == "stored":
        notes.insert(
            0, "Each grad is the .grad as it stands. ✗ marks one that is not the true one."
        )
    elif grads and picture.links:
        colours = {"positive": theme.POSITIVE, "negative": theme.NEGATIVE}
        if any(len(link.receivers) > 1 for link in picture.links):
            colours["norm, √(Σ g²)"] = theme.NORM
        key += [Span(_GAP + word, colour, bold=True) for word, colour in colours.items()]
        key.append(Span(f"{_GAP}thicker is larger", theme.MUTED))
        start = "A bold number is the grad at its arrow's head"
        if recording.forward:
            start = f"Forward mode: a bold number is ∂/∂{seed} at its arrow's tail"
        if picture.level != "layer":
            notes.insert(0, f"{start} × the grey local derivative.")
    if stepping:
        notes.append("Dashed: not complete yet. Yellow: the latest step.")
    names = [seed, *[box.name for box in picture.boxes]]
    lines = [key, *[text_spans(note, names, theme.MUTED) for note in notes]]
    return [Line(spans, theme.TEXT) for spans in lines]
