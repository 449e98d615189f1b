"""The key under a picture. It is the graph's label, so it is neither a node nor an edge."""

from viz import theme
from viz.figures.escaping import span
from viz.folding.picture import Picture

_SIZE = 9


def legend(picture: Picture, grads: bool, taken: int | None) -> str:
    """The kinds of box in this picture, how to read its edges, and what was folded."""
    kinds = {box.kind for box in picture.boxes}
    swatches = [
        f'<td border="1" style="rounded" color="{look.border}" bgcolor="{look.fill}" '
        f'cellpadding="3">{span(kind, _SIZE, theme.INK)}</td>'
        for kind, look in theme.LOOKS.items()
        if kind in kinds
    ]
    notes = list(picture.notes)
    if grads and picture.links:
        swatches += [
            _cell("positive", theme.POSITIVE, bold=True),
            _cell("negative", theme.NEGATIVE, bold=True),
            _cell("thicker is larger"),
        ]
        notes.insert(0, "Values go along the arrows; gradients, upstream × local, come back.")
    if taken is not None:
        notes.append("Dashed: not complete yet. Yellow: the latest step.")
    key = f'<table border="0" cellspacing="4" cellpadding="0"><tr>{"".join(swatches)}</tr></table>'
    rows = "".join(f"<tr>{_cell(note)}</tr>" for note in notes)
    return f'<<table border="0" cellspacing="0"><tr><td>{key}</td></tr>{rows}</table>>'


def _cell(text: str, colour: str = theme.MUTED, bold: bool = False) -> str:
    return f'<td cellpadding="1">{span(text, _SIZE, colour, bold)}</td>'
