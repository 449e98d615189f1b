"""A network's weights in the layout of R's nnet."""

from collections.abc import Sequence
from typing import Any

from autograd.text import Text

_LINE = 80


def summary(weights: Sequence[tuple[Any, Any]]) -> Text:
    """A heading, then a block for each neuron: `b->h1 i1->h1 …` over the weights."""
    sizes = [weights[0][0].shape[1], *[len(matrix) for matrix, _ in weights]]
    count = sum(matrix.size + (0 if bias is None else bias.size) for matrix, bias in weights)
    lines = [f"a {'-'.join(map(str, sizes))} network with {count} weight{'s' * (count != 1)}"]
    sources, hidden = [f"i{i + 1}" for i in range(sizes[0])], 0
    for depth, (matrix, bias) in enumerate(weights, 1):
        stem, first = ("o", 1) if depth == len(weights) else ("h", hidden + 1)
        targets = [f"{stem}{first + i}" for i in range(len(matrix))]
        for i, target in enumerate(targets):
            links = [*([] if bias is None else [("b", bias[i])]), *zip(sources, matrix[i].tolist())]
            lines += _block([(f"{source}->{target}", f"{w:.2f}") for source, w in links])
        sources, hidden = targets, hidden + len(targets)
    return Text("\n".join(lines))


def _block(cells: list[tuple[str, str]]) -> list[str]:
    width = max(len(text) for cell in cells for text in cell)
    across = max(_LINE // (width + 1), 1)
    return [
        " ".join(text.rjust(width) for text in row)
        for start in range(0, len(cells), across)
        for row in zip(*cells[start : start + across])
    ]
