"""Compiling a model, for as long as that does not change what it computes.

A trace is trusted if making it changed nothing that the model can reach, for as long as nothing
else changes any of that. Tracing again from time to time catches whatever is out of reach.
"""

import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from autograd import DomainError, TraceError, Value
from autograd.compiler.plain import as_plain_numbers
from autograd.compiler.program import Program
from autograd.compiler.trace import Trace, trace
from autograd.compiler.watching import Watch
from autograd.errors import at_row
from autograd.support.scalars import as_number
from autograd.support.tables import Array
from autograd.walking.names import is_ours
from nn import modes
from nn.optimizers import assign
from nn.parameters import is_stock
from nn.training.data import Rows
from nn.training.undoing import rehearsal

RowFunction: TypeAlias = Callable[..., Sequence[Any]]  # takes a row of each table
Key: TypeAlias = tuple[str, tuple[int, ...]]  # a function's name, and the lengths of its rows

_TRIAL_ROWS = 6
_TRIAL_NODES, _MOST_TRIALS = 2000, 60  # a small model is traced often, as two draws may well agree


@dataclass
class Compiled:
    """One function on rows of one shape. Its program is built when it is first needed."""

    trace: Trace
    rates: Array  # of dropout, for each number that it draws
    program: Program | None = None

    def same_as(self, other: "Compiled") -> bool:
        return self.trace.same_as(other.trace) and np.array_equal(self.rates, other.rates)

    def masks(self, rng: np.random.Generator | None, rows: int) -> list[Array]:
        """The table of draws that the program takes last, if any. With no `rng`, a rehearsal's."""
        if not len(self.rates):
            return []
        rng = rng or np.random.default_rng(0)
        return [modes.draw_mask(rng, self.rates, np.empty((rows, len(self.rates))))]

    def run(
        self, inputs: list[Array], rows: Sequence[int], weights: Array | None, gradient: bool
    ) -> tuple[Array, Array]:
        """As `Program.run`. An error names its row by the number that `rows` gives it."""
        assert self.program
        numbers = self.program.numbers(weights)
        try:
            return self.program.run(inputs, numbers, gradient=gradient)
        except DomainError:
            for i, row in enumerate(() if isinstance(rows, range) else rows):
                with at_row(row):
                    self.program.run([x[i : i + 1] for x in inputs], numbers, False, gradient)
            raise


@dataclass
class Kept:
    """What may outlast one use of a model. A program is used again only if a new trace matches."""

    programs: dict[Key, Compiled] = field(default_factory=dict)
    last_told: str = ""  # why it runs eagerly


class Programs:
    """The programs for a model's functions. Once it is `eager` there are none, for good.

    `user_loss` is the user's other code in those functions, if any.
    """

    def __init__(
        self,
        model: Any,
        user_loss: object = None,
        parameters: Sequence[Value] = (),
        optimizer: object = None,
        targets_checked: bool = False,
        kept: Kept | None = None,
    ) -> None:
        self.model, self.user_loss, self._optimizer = model, user_loss, optimizer
        self.parameters = list(parameters)  # in the order of the weights, once a program is built
        self._targets_checked = targets_checked
        self.eager = self.reads_optimizer = False
        self.replaced = 0  # how many traces a change has outdated
        self._memory = kept or Kept()
        self._kept = self._memory.programs
        self._current: dict[Key, RowFunction] = {}  # those traced since the last change
        self._tried: set[str] = set()
        self._first: Program | None = None
        self._watch: Watch | None = None

    def get(self, function: RowFunction, tables: list[Array], few: bool = False) -> Compiled | None:
        """The function compiled for these tables, or None if they are to be run eagerly.

        For a `few` rows, it is not worth compiling a function that has only just changed.
        """
        if self.eager:
            return None
        key = function.__name__, tuple(table.shape[1] for table in tables)
        try:
            if key not in self._current:
                new, old = self._trace(function, key), self._kept.get(key)
                self._current[key] = function
                if not (old and old.same_as(new)):
                    self._kept[key] = new
                    self.replaced += old is not None
                    if old and few:
                        return None
            if not (compiled := self._kept[key]).program:
                self._compile(function, key, tables)
        except Exception as reason:  # if it is a real fault, the eager run will meet it too
            self._kept.pop(key, None)
            self._give_up(reason)
            return None
        return compiled

    def refresh(self) -> bool:
        """Call it when other code has run. If anything in reach has changed, trace again."""
        if self.eager or (self._watch and not self._watch.changed()):
            return False
        self._new_watch()
        self._current.clear()
        return True

    def verify(self, thorough: bool, consequence: str) -> bool:
        """Whether the programs still match the model: all, or one shape of each function."""
        if self.eager or self._is_stock():
            return True
        try:
            oldest = {key[0]: key for key in reversed(self._current)}  # of each function
            for key in list(self._current if thorough else oldest.values()):
                self._current[key] = self._current.pop(key)
                if not self._kept[key].same_as(self._trace(self._current[key], key)):
                    raise TraceError("it no longer computes what it did")
        except Exception as reason:
            self._give_up(reason, consequence)
        return not self.eager

    def outputs(self, function: RowFunction, rows: Rows, weights: Array | None = None) -> Any:
        """The function's numbers for each row: an array, or a list of them if they may differ."""
        found = [self.get(function, tables) for tables in rows.groups]
        if self.eager:
            if weights is not None:
                assign(self.parameters, weights)
            return [eagerly(function, rows, row) for row in range(len(rows))]
        results = []
        for compiled, tables, members in zip(filter(None, found), rows.groups, rows.members):
            masks = compiled.masks(None, len(members))
            results.append(compiled.run([*tables, *masks], members, weights, False)[0])
        return [results[group][place] for group, place in rows.homes] or results[0]

    def _is_stock(self) -> bool:
        return self.user_loss is None and is_stock(self.model)

    def _new_watch(self) -> Watch:
        unread = [] if self.reads_optimizer else [self._optimizer]
        self._watch = Watch(self.model, self.user_loss, ignore=unread)
        return self._watch

    def _trace(self, function: RowFunction, key: Key) -> Compiled:
        def call(x: list[Value], *targets: list[Value]) -> Sequence[Any]:
            with as_plain_numbers(chain(*targets)):  # a Module makes Values of its inputs alone
                return function(x, *targets)

        with self._unchanging(), _noting_reads(self._optimizer) as reads:
            traced = trace(call, dict(zip("xt", key[1])))
        if reads and not self.reads_optimizer:
            self.reads_optimizer, self._watch = True, None
            return self._trace(function, key)
        if any(x.op for x in traced.captured):
            raise TraceError("it uses a result that was computed outside forward()")
        if self._targets_checked:  # so the program need not check them again at every step
            targets = set(traced.inputs["t"])
            traced.requirements = [
                check
                for check in traced.requirements
                if not targets.issuperset(check.subject.inputs or [check.subject])
            ]
        rates = [draw.source.__self__.p for draw in traced.draws for _ in draw.symbols]  # type: ignore[attr-defined]
        return Compiled(traced, np.array(rates))

    @contextmanager
    def _unchanging(self) -> Iterator[None]:
        """Raise TraceError if the user's code changes or draws anything within, and undo that."""
        if self._is_stock():
            yield
            return
        watch = self._watch
        if not watch or watch.changed() or watch.drew():
            watch = self._new_watch()
        if watch.opaque:
            raise TraceError(f"it can take items from the iterator {watch.opaque}")
        try:
            yield
        finally:
            changed, drew = watch.changed(), watch.drew()
            if changed or drew:
                watch.restore()
        if drew:
            raise TraceError(f"it draws random numbers from {drew}; for dropout, use nn.Dropout")
        if changed:
            raise TraceError(f"each call changes {changed}")

    def _compile(self, function: RowFunction, key: Key, tables: list[Array]) -> None:
        compiled, wrt = self._kept[key], "p" if self.parameters else None
        program = Program(compiled.trace, self.parameters, wrt, fold_biases=True, like=self._first)
        compiled.program = program
        if not self._is_stock() and key[0] not in self._tried:
            self._tried.add(key[0])
            self._try_out(function, key, tables)
        if self.parameters and not self._first:
            self._first, self.parameters = program, program.parameters

    def _try_out(self, function: RowFunction, key: Key, tables: list[Array]) -> None:
        """Trace again, then compare on real rows from the least target to the greatest."""
        compiled = self._kept[key]
        size = len(compiled.trace.nodes) + len(compiled.trace.captured)
        for _ in range(min(_TRIAL_NODES // (size + 1), _MOST_TRIALS)):
            if not compiled.same_as(self._trace(function, key)):
                raise TraceError("it computes something different at each call")
        ranked = np.argsort(tables[-1][:, 0], kind="stable")
        picked = ranked[np.unique(np.linspace(0, len(ranked) - 1, _TRIAL_ROWS).astype(int))]
        sample = Rows(*[table[picked] for table in tables])
        try:
            with rehearsal(self.model, self.user_loss), self._unchanging():
                expected = [eagerly(function, sample, row) for row in range(len(sample))]
        except DomainError:
            return  # the real run will name the row
        inputs = [*sample.groups[0], *compiled.masks(None, len(sample))]
        found = compiled.run(inputs, range(len(sample)), None, False)[0]
        if not np.allclose(found, expected, 1e-7, 1e-9):
            raise TraceError("it computes something different on real numbers")

    def _give_up(self, reason: Exception, consequence: str = "") -> None:
        self.eager = True
        cause = str(reason).partition("\n")[0].rstrip(".")
        frames = traceback.walk_tb(reason.__traceback__)
        places = [f" ({f.f_code.co_name}, line {line})" for f, line in frames if not is_ours(f)]
        place = places[-1] if places else ""
        line = f"The model cannot be traced{place}, so it runs eagerly{consequence}: {cause}."
        if line != self._memory.last_told:
            self._memory.last_told = line
            print(line, file=sys.stderr)


def eagerly(function: RowFunction, rows: Rows, row: int) -> Array:
    """The function's numbers for one row, by the scalar engine."""
    with at_row(row):
        outputs = function(*rows[row])
    expected = "a model returns autograd.Values or numbers"
    return np.array([y.data if isinstance(y, Value) else as_number(y, expected) for y in outputs])


@contextmanager
def _noting_reads(optimizer: Any) -> Iterator[list[str]]:
    """An optimiser changes at every step. Many models can reach theirs, but few look at it."""
    kind: Any = type(optimizer)
    reads: list[str] = []

    def read(self: Any, name: str) -> Any:
        if name not in ("__class__", "parameters") and not is_ours(sys._getframe(1)):
            reads.append(name)
        return kind.__getattribute__(self, name)

    if optimizer is None:
        yield reads
        return
    try:
        optimizer.__class__ = type(
            kind.__name__, (kind,), {"__slots__": (), "__getattribute__": read}
        )
    except (TypeError, AttributeError):  # it cannot be listened to, so assume the worst
        reads.append("")
    try:
        yield reads
    finally:
        with suppress(TypeError, AttributeError):
            optimizer.__class__ = kind
