"""What `gradcheck` found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite
from typing import Literal, TypeAlias

from autograd.support.reports import Readable, listed
from autograd.text import Table, number
from autograd.value import Value

Verdict: TypeAlias = Literal["ok", "kink", "wrong"]
_MOST_ROWS, _MOST_NOTES = 40, 8


@dataclass(frozen=True)
class Row:
    """One input. `note` gives the reason for anything but a clean "ok"."""

    input: Value
    name: str
    analytic: float
    numeric: float
    verdict: Verdict
    note: str

    @property
    def error(self) -> float:
        """The slopes' difference as a share of the larger; beside a true 0, the difference."""
        if not isfinite(self.numeric):
            return inf
        if self.analytic == 0 and self.verdict == "ok":
            return abs(self.numeric)
        return abs(self.analytic - self.numeric) / (max(abs(self.analytic), abs(self.numeric)) or 1)

    @property
    def swamped(self) -> bool:
        """Whether it passed only in that rounding noise hid the slope."""
        return self.verdict == "ok" and bool(self.note)


@dataclass(frozen=True, repr=False)
class Report(Readable):
    """A row for each input. It is true if none is wrong."""

    rows: list[Row]

    @property
    def ok(self) -> bool:
        return all(row.verdict != "wrong" for row in self.rows)

    def __bool__(self) -> bool:
        return self.ok

    def table(self) -> Table:
        """Every row, however many there are."""
        return _table(self.rows)

    def parts(self) -> list[str]:
        worst = sorted(self.rows, key=lambda r: (r.verdict != "wrong", not r.note, -r.error))
        if len(self.rows) <= _MOST_ROWS:
            parts: list[str] = [self.table()]
        else:
            shown = _MOST_ROWS // 2
            parts = [_table(worst[:shown]), f"These are the worst {shown}; .table() has them all."]
        notes: dict[str, list[str]] = {}
        for row in sorted(self.rows, key=lambda row: row.verdict != "wrong"):
            if row.note:
                notes.setdefault(row.note, []).append(row.name)
        parts += [f"{listed(names)}: {note}." for note, names in notes.items()][:_MOST_NOTES]
        counts = Counter(map(_verdict, self.rows))
        tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        return [*parts, f"gradcheck {'passed' if self.ok else 'FAILED'}: {tally}."]


def _verdict(row: Row) -> str:
    return "ok (swamped)" if row.swamped else row.verdict


def _table(rows: Sequence[Row]) -> Table:
    cells = [
        (r.name, number(r.analytic, 7), number(r.numeric, 7), number(r.error, 1), _verdict(r))
        for r in rows
    ]
    return Table.of(("input", "analytic", "numeric", "error", "verdict"), cells, right=(1, 2, 3))
