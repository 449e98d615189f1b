"""What `gradcheck` found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf, isclose, isfinite
from typing import Literal, TypeAlias

from autograd.checking.differences import Slopes
from autograd.support.reports import Readable, listed
from autograd.text import Table, number
from autograd.value import Value

Verdict: TypeAlias = Literal["ok", "kink", "wrong"]
_MOST_ROWS, _MOST_NOTES = 40, 8


@dataclass(frozen=True)
class Row:
    """One input, or the entry at `index` of an array. `note` explains all but a clean "ok"."""

    input: Value | float
    name: str
    analytic: float
    numeric: float
    verdict: Verdict
    note: str
    swamped: bool = False  # it passed only in that rounding noise hid the slope
    index: tuple[int, ...] = ()
    array: str = ""  # its name, if the note is about the whole array

    @property
    def error(self) -> float:
        """The slopes' difference as a share of the larger; beside a true 0, the difference."""
        if not isfinite(self.numeric - self.analytic):
            return inf
        if self.analytic == 0 and self.verdict == "ok":
            return abs(self.numeric)
        return abs(self.analytic - self.numeric) / (max(abs(self.analytic), abs(self.numeric)) or 1)


@dataclass(frozen=True, repr=False)
class Report(Readable):
    """A row for each input. It is true if none is wrong.

    `stale` has the stored and the true gradient of each input whose `.grad` is not this graph's.
    """

    rows: list[Row]
    notes: list[str]
    stale: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return all(row.verdict != "wrong" for row in self.rows)

    def __bool__(self) -> bool:
        return self.ok

    def table(self) -> Table:
        """Every row, however many there are."""
        return _table(self.rows)

    def parts(self) -> list[str]:
        worst = sorted(
            self.rows, key=lambda r: (r.verdict != "wrong", not r.note, -float(f"{r.error:.1g}"))
        )
        if len(self.rows) <= _MOST_ROWS:
            parts: list[str] = [self.table()]
        else:
            shown = _MOST_ROWS // 2
            parts = [_table(worst[:shown]), f"These are the worst {shown}; .table() has them all."]
        notes: dict[str, dict[str, None]] = {}
        for row in sorted(self.rows, key=lambda row: row.verdict != "wrong"):
            if row.note:
                notes.setdefault(row.note, {})[row.array or row.name] = None
        parts += [f"{listed([*names])}: {note}." for note, names in notes.items()][:_MOST_NOTES]
        parts += self.notes + ([_stale_note(self.stale)] if self.stale else [])
        counts = Counter(map(_verdict, self.rows))
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        tally += f"; but {len(self.stale)} stale .grad" * bool(self.stale)
        return [*parts, f"gradcheck {'passed' if self.ok else 'FAILED'}: {tally}."]


def slope_text(slopes: Slopes) -> str:
    if not slopes.sides:
        return number(slopes.best.slope, 7)
    left, right = (
        "no slope" if side.margin == inf else number(side.slope * (abs(side.slope) > side.margin))
        for side in slopes.sides
    )
    return f"{left} on the left and {right} on the right"


def kink_note(operation: str, slopes: Slopes) -> str:
    where = f"{operation} has no single slope" if operation else "there is no single slope here"
    seen = f": the result has {slope_text(slopes)}" if slopes.sides else ""
    return f"{where}{seen}. Check again a little to one side"


def _stale_note(stale: dict[str, tuple[float, float]]) -> str:
    name, (stored, true) = next(iter(stale.items()))
    times = round(stored / true) if true and isfinite(stored / true) else 0
    repeated = times > 1 and all(isclose(a, times * b, rel_tol=1e-6) for a, b in stale.values())
    why = (
        f"It is {times} times too large, as after {times} calls of backward()"
        if repeated
        else "It may hold the gradient of an earlier pass"
    )
    return (
        f"{listed([*stale])}: the stored .grad is not this graph's gradient. {name}.grad is "
        f"{number(stored, 7)}, where this graph gives {number(true, 7)}. {why}. Leaves add up, so "
        "call zero_grad() before backward()."
    )


def _verdict(row: Row) -> str:
    return "ok (swamped)" if row.swamped else row.verdict


def _table(rows: Sequence[Row]) -> Table:
    cells = [
        (r.name, number(r.analytic, 7), number(r.numeric, 7), number(r.error, 1), _verdict(r))
        for r in rows
    ]
    return Table.of(("input", "analytic", "numeric", "error", "verdict"), cells, right=(1, 2, 3))
