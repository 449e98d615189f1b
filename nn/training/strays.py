"""Values that the loss depends on, but that no optimiser would ever move."""

import sys
from collections.abc import Collection, Iterable
from typing import Any

from autograd import Value, ops
from autograd.compiler.watching import Watch


class Strays:
    """Looks among the Values made before now. `owners` are the model and the loss.

    A user who listed the optimiser's parameters may have left others out on purpose, and is at
    most told of them.
    """

    def __init__(self, known: Iterable[Value], owners: list[Any], listed_by_user: bool) -> None:
        self._known, self._owners, self._listed_by_user = set(known), owners, listed_by_user
        self._now = Value(0).serial
        self._newcomers: set[Value] = set()
        self.quiet = False

    def note_newcomers(self, since: int) -> None:
        """Parameters that `on_epoch` has made are in no optimiser, though the model lists them."""
        self._newcomers |= {p for p in self._owners[0].parameters() if p.serial > since}

    def check(self, loss: Value, sources: Collection[Value]) -> None:
        """`sources` has every older Value that the loss uses, and may have more."""
        if not self.quiet and (late := [x for x in sources if x in self._newcomers]):
            self.quiet = True
            print(
                f"Held fixed: the loss uses {self._named(late)}, which on_epoch made and the "
                "optimiser lacks. To train it, call fit again.",
                file=sys.stderr,
            )
        unknown = {x for x in set(sources) - self._known if x.serial < self._now}
        if not unknown:
            return
        self._known |= unknown
        strays = [x for x in self._reached(loss) if x in unknown and not _is_data(x)]
        if not strays or self.quiet:
            return
        found = f"the loss uses {self._named(strays)}, which model.parameters() lacks"
        if self._listed_by_user:
            self.quiet = True
            print(f"Held fixed: {found}, as does the optimiser.", file=sys.stderr)
        elif any(x.op for x in strays):
            raise ValueError(
                f"{found}. The result of an operation is no parameter, and is not computed "
                "again: write Value(0.1 * x) rather than Value(x) * 0.1, or move the operation "
                "into forward()"
            )
        else:
            raise ValueError(
                f"{found}, so it would never train. Keep it in an attribute of the model. To hold "
                "it fixed, give it role='input', or pass an optimiser with its own list, such as "
                "optimizer=nn.SGD(model.parameters())"
            )

    def _named(self, values: list[Value]) -> str:
        first = min(values, key=lambda x: x.serial)
        name = Watch(*self._owners).path_of(first) or first.label
        more = f" and {len(values) - 1} more" * (len(values) > 1)
        return f"Value({first.data:.6g}){f' in {name}' if name else ''}{more}"

    def _reached(self, loss: Value) -> list[Value]:
        """Every Value that a gradient could reach, going no further than the older ones."""
        nodes, seen = [loss], {loss}
        for node in nodes:
            if node.serial > self._now and node.op is not ops.detach:
                nodes += (fresh := set(node.inputs) - seen)
                seen |= fresh
        return nodes


def _is_data(value: Value) -> bool:
    """An input, or something computed from one, such as the state that a last call left."""
    return any(node.role == "input" for node in value.graph())
