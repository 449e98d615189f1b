"""Arrays in a program, and how gradient finds its way back into them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import numpy as np

from autograd.compiler.code import Code, Scaled
from autograd.compiler.listing import Listing


class Block:
    """An array. It is `wanted` if a gradient that was asked for passes through it."""

    def __init__(self, listing: Listing, code: Code, wanted: bool) -> None:
        self.listing, self.code, self.wanted = listing, code, wanted
        self._pieces: dict[str, tuple[Sequence[int], list[Scaled]]] = {}

    def take(self, places: Sequence[int], name: str | None = None) -> Block:
        """Some of its rows, in any order. Without a name, a slice is left in line."""
        if len(places) == self.code.size and list(places) == list(range(len(places))):
            return self
        index = self.listing.index(places)
        code = Code(f"{self.code.atom}[{index}]", len(places), self.code.batched)
        if name or ":" not in index:
            code = self.listing.assign(self.listing.name(name), code)
        return _Part(self, code, index, places)

    def receive(self, gradient: Scaled, consumer: Code) -> None:
        """Add the gradient from one use of this array."""
        self._add("", range(self.code.size), gradient.summed(consumer, self.code))

    def _add(self, index: str, places: Sequence[int], gradient: Scaled) -> None:
        self._pieces.setdefault(index, (places, []))[1].append(gradient)

    def gradient(self) -> Scaled | None:
        """Write the lines that add up what it has received. None if that is nothing."""
        if not self._pieces:
            return None
        if list(self._pieces) != [""]:
            return Scaled(1.0, self.scattered())
        gradients = self._pieces[""][1]
        only = gradients[0]
        if len(gradients) == 1 and (only.array is None or only.array.text.isidentifier()):
            return only
        if all(g.array is None for g in gradients):
            return Scaled(sum(g.scale for g in gradients))
        return Scaled(1.0, self.listing.assign(f"d{self.code.text}", self._sum(gradients)))

    def _sum(self, gradients: list[Scaled]) -> Code:
        return self.listing.combine([gradient.code() for gradient in gradients])

    def scattered(self) -> Code:
        """The gradient in a new array of this one's shape, with each piece in its place."""
        listing, pieces, name = self.listing, self._pieces, f"d{self.code.text}"
        covered = np.fromiter(chain(*[places for places, _ in pieces.values()]), int)
        once = bool((np.bincount(covered, minlength=self.code.size) == 1).all())
        listing.lines.append(f"{name} = np.{'empty' if once else 'zeros'}_like({self.code.text})")
        for index, (places, gradients) in pieces.items():
            amount = self._sum(gradients)
            if index and ":" not in index and len(set(places)) < len(places):
                # `+=` would count a repeated index once, so sort the repeats together and sum.
                order = np.argsort(places, kind="stable")
                distinct, starts = np.unique(np.array(places)[order], return_index=True)
                rows = amount.spread(len(places), self.code.batched).atom
                runs = f"{rows}[{listing.array('i', order)}], {listing.array('i', starts)}"
                amount = Code(f"np.add.reduceat({runs})")
                index = listing.index(distinct.tolist())
            listing.lines.append(f"{name}[{index or ':'}] {'=' if once else '+='} {amount.text}")
        return Code(name, self.code.size, self.code.batched)


class _Part(Block):
    """Rows of another block, which is where their gradient goes."""

    def __init__(self, whole: Block, code: Code, index: str, places: Sequence[int]) -> None:
        super().__init__(whole.listing, code, whole.wanted)
        self._whole, self._index, self._places = whole, index, places

    def _add(self, index: str, places: Sequence[int], gradient: Scaled) -> None:
        assert not index, "parts are taken from whole blocks"
        self._whole._add(self._index, self._places, gradient)
