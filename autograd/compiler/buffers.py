"""Running instructions on fixed buffers, for a set number of samples.

On small arrays NumPy's time goes on making arrays and views, not on arithmetic. So all of those
are made once, and what remains is a list of calls. The buffers belong to one thread at a time.

This file is speed alone. There is no calculus in it, and a learner can skip it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from autograd.compiler import instructions as kinds
from autograd.compiler.elementwise import is_comparison
from autograd.compiler.instructions import Instruction, in_order
from autograd.support.tables import Array

_SMALL = 1 << 14  # up to this size, copying a broadcast operand out in full saves time
_VIEWS = (kinds.Slice, kinds.Reshape)
_GIVEN = (kinds.Argument, kinds.Number, kinds.Constant)
_FEW_SAMPLES = 24  # with more, and tiny matrices, einsum's loop over samples beats matmul
_TINY_PRODUCT = 1024
_LEAST_ROUNDED = 1e-6  # a textbook slope smaller than this has lost too many digits


def strict() -> np.errstate:
    """A context in which NumPy raises at a nan or an overflow."""
    return np.errstate(all="raise", under="ignore")


class Plan(NamedTuple):
    """What one way of running a program computes."""

    arguments: Sequence[kinds.Argument]
    outputs: Instruction
    checks: Sequence[Instruction]  # these must not be 0
    finite: Sequence[Instruction]  # these must be finite, as must the outputs and the gradient
    rounded: Sequence[Instruction] = ()  # slopes that are accurate only if they are not tiny
    gradient: Sequence[Instruction] = ()  # one or none

    @property
    def results(self) -> list[Instruction]:
        return [self.outputs, *self.checks, *self.finite, *self.rounded, *self.gradient]


class Buffers:
    """Making the `calls` reads the arrays in `arguments`, and fills `outputs` and `gradient`.

    What follows from constants and the first `fixed` arguments alone is computed just once.
    If the gradient is `scribbled` on between runs, it must be an assembly that nothing reads.
    """

    def __init__(
        self,
        plan: Plan,
        arguments: Sequence[Array],
        samples: int,
        fixed: int = 0,
        scribbled: bool = False,
    ) -> None:
        self.arguments, self.floats = arguments, sum(array.size for array in arguments)
        self.calls: list[Callable[[], Any]] = []
        self._setup: list[Callable[[], Any]] = []
        self._samples, self._scribbled = samples, plan.gradient[0] if scribbled else None
        self._arrays: dict[Instruction, Array] = dict(zip(plan.arguments, arguments))
        self._dense: dict[Instruction, Array] = {}
        self._free: dict[Any, list[Array]] = defaultdict(list)
        self._spare: dict[Any, Array] = {}  # for operands that are copied out in full
        self._steady: set[Instruction] = set(plan.arguments[:fixed])  # the same at every run
        self._list = self.calls  # where the instruction being bound puts its calls
        self._bind(plan.results)
        self.outputs = self._in_order(plan.outputs)
        self.gradient = self._arrays[plan.gradient[0]] if plan.gradient else np.empty((0, 1))
        self._finite = [self._arrays[x] for x in (plan.outputs, *plan.finite, *plan.gradient)]
        self._rounded = [self._arrays[x] for x in plan.rounded]
        for check in plan.checks:
            self._calls_for(check).append(partial(_require, self._arrays[check]))
        try:
            with strict():
                for call in self._setup:
                    call()
        except FloatingPointError:
            self.calls[:0] = self._setup  # so that every run meets it

    def run(self) -> bool:
        """Whether the results are sound: no flag from NumPy, and all that the plan requires."""
        try:
            for call in self.calls:
                call()
        except FloatingPointError:
            return False
        return all(np.isfinite(array).all() for array in self._finite) and all(
            array.min() > _LEAST_ROUNDED for array in self._rounded
        )

    def _bind(self, results: list[Instruction]) -> None:
        program = in_order(results)
        owners: dict[Instruction, Instruction] = {}  # whose memory each array is in
        last_use: dict[Instruction, Instruction | None] = {}
        for each in program:
            owners[each] = owners[each.operands[0]] if isinstance(each, _VIEWS) else each
            last_use.update({owners[x]: each for x in each.operands})
            if not isinstance(each, kinds.Argument) and self._steady.issuperset(each.operands):
                self._steady.add(each)
        self._steady -= {self._scribbled}
        last_use.update({owners[x]: None for x in results})
        self._place_pieces(program, Counter(chain(results, *[each.operands for each in program])))
        pooled: dict[Instruction, Array] = {}
        for each in program:
            self._list = self._calls_for(each)
            spent = [
                pooled.pop(owner)
                for owner in {owners[x] for x in each.operands}
                if last_use[owner] is each and owner in pooled
            ]
            # A call may write over an operand, but NumPy is slow to do so on a single number.
            if isinstance(each, kinds.Call) and self._shape(each) != (1, 1):
                self._release(spent)
            if each not in self._arrays and not isinstance(each, _VIEWS + _GIVEN):
                shape = self._shape(each)
                if each in self._steady:
                    self._arrays[each] = self._new(shape)
                else:
                    self._arrays[each] = pooled[each] = self._reused(shape)
            self._add(each)
            self._release(spent)

    # Memory

    def _shape(self, each: Instruction) -> tuple[int, ...]:
        return (*each.shape[:-1], each.shape[-1] * self._samples) if each.batched else each.shape

    def _new(self, shape: tuple[int, ...], kind: Any = float) -> Array:
        array = np.zeros(shape, kind)
        self.floats += array.size
        return array

    def _reused(self, shape: tuple[int, ...]) -> Array:
        free = self._free[shape]
        return free.pop() if free else self._new(shape)

    def _release(self, arrays: list[Array]) -> None:
        while arrays:
            self._free[arrays[-1].shape].append(arrays.pop())

    def _place_pieces(self, program: list[Instruction], uses: Counter[Instruction]) -> None:
        """Have the pieces of an assembly computed where they belong, which saves copying them."""
        for whole in program:
            if not isinstance(whole, kinds.Assemble):
                continue
            array = self._arrays[whole] = self._new(self._shape(whole))
            for place, piece in zip(whole.places[: whole.apart], whole.operands):
                maker = piece.operands[0] if isinstance(piece, kinds.Reshape) else piece
                if (
                    (not whole.overlaps or uses[piece] == uses[maker] == 1)
                    and array[place].shape == self._shape(piece)
                    and not (maker in self._arrays or maker in self._steady)
                    and not isinstance(maker, _VIEWS + _GIVEN)
                ):
                    self._arrays[maker] = array[place].reshape(self._shape(maker))

    def _in_order(self, each: Instruction) -> Array:
        """Its array with the rows one after another, which an argument's may not be."""
        array = self._arrays[each]
        if array.flags.c_contiguous:
            return array
        if each not in self._dense:
            self._dense[each] = self._new(array.shape)
            self._calls_for(each).append(partial(self._dense[each].__setitem__, ..., array))
        return self._dense[each]

    # Calls

    def _calls_for(self, each: Instruction) -> list[Callable[[], Any]]:
        return self._setup if each in self._steady else self.calls

    def _do(self, function: Any, *args: Any, **keywords: Any) -> None:
        self._list.append(partial(function, *args, **keywords))

    def _add(self, each: Instruction) -> None:
        arrays, operands = self._arrays, each.operands
        match each:
            case kinds.Call():
                self._call(each, arrays[each])
            case kinds.Number():
                arrays[each] = np.full((1, 1), each.value)
            case kinds.Constant():
                arrays[each] = each.values
            case kinds.Slice():
                arrays[each] = arrays[operands[0]][each.rows]
            case kinds.Reshape():
                arrays[each] = self._in_order(operands[0]).reshape(self._shape(each))
            case kinds.Pick():
                self._do(self._in_order(operands[0]).take, each.index, 0, arrays[each], "clip")
            case kinds.Product():
                self._product(each, arrays[each])
            case kinds.Reduce():
                self._reduce(each, arrays[each])
            case kinds.Assemble():
                self._assemble(each, arrays[each])
            case kinds.Spread():
                self._do(arrays[each].__setitem__, ..., arrays[operands[0]])
            case kinds.SumOfSamples():  # a product with ones is quicker than a reduction
                ones = np.ones((self._samples, 1))
                self._do(self._in_order(operands[0]).dot, ones, arrays[each])
            case kinds.Lookup():
                table, out = self._in_order(operands[0]), arrays[each]
                cells = self._cells(operands[1], operands[0].batched, out.shape)
                self._do(table.take, cells, None, out, "clip")
            case kinds.Deposit():
                amounts, out = self._in_order(operands[0]), arrays[each]
                cells = self._cells(operands[1], each.batched, amounts.shape)
                self._do(out.fill, 0.0)
                self._do(np.add.at, out.reshape(-1), cells.reshape(-1), amounts.reshape(-1))

    def _call(self, each: kinds.Call, out: Array) -> None:
        function, operands = each.function, each.operands
        exponent = operands[-1].value if isinstance(operands[-1], kinds.Number) else None
        if function is np.power and exponent == 2:
            function, operands = np.square, operands[:1]
        choosy = function in (np.maximum, np.minimum)  # slow on a lone number, and name their out
        arrays = [self._broadcast(x, i, out, choosy) for i, x in enumerate(operands)]
        if choosy:
            self._do(function, *arrays, out=out)
        elif function is np.where:
            self._do(lambda: np.copyto(out, np.where(*arrays)))
        elif is_comparison(each):  # quicker than having the comparison convert as it goes
            self._do(function, *arrays, truths := self._new(out.shape, bool))
            self._do(out.__setitem__, ..., truths)
        else:
            self._do(function, *arrays, out)

    def _broadcast(self, operand: Instruction, position: int, out: Array, always: bool) -> Array:
        """The operand in the form that is quickest for a call that fills `out`."""
        array = self._arrays[operand]
        if array.shape == out.shape:
            if array.base is out and array.flags.c_contiguous:
                return out  # NumPy would otherwise have to work out how the two overlap
            return self._in_order(operand)
        if array.size == 1 and not always:
            return array.reshape(())
        if out.size > _SMALL:
            return array
        if operand in self._steady:
            self._setup.append(partial((full := self._new(out.shape)).__setitem__, ..., array))
            return full
        key = (position, out.shape)
        full = self._spare[key] = self._spare[key] if key in self._spare else self._new(out.shape)
        self._do(full.__setitem__, ..., array)
        return full

    def _product(self, each: kinds.Product, out: Array) -> None:
        a, b = (self._arrays[x] for x in each.operands)
        if each.by_sample:
            volume = a.shape[1] * a.shape[2] * out.shape[2]
            if self._samples > _FEW_SAMPLES and volume < _TINY_PRODUCT:
                return self._do(np.einsum, each.subscripts, a, b, out=out)
            a, b, out = (np.moveaxis(array, 3, 0) for array in (a, b, out))
        a, b = (array.mT if flip else array for array, flip in zip((a, b), each.flips))
        if each.operands[1] in self._steady and not b.flags.c_contiguous and b.size <= _SMALL:
            self._setup.append(partial((turned := self._new(b.shape)).__setitem__, ..., b))
            b = turned  # a small product with a transpose is several times slower
        if a.ndim == 2 and a.flags.forc and b.flags.forc:
            return self._do(a.dot, b, out)
        return self._do(np.matmul, a, b, out)

    def _reduce(self, each: kinds.Reduce, out: Array) -> None:
        outer, count, _ = each.axes
        array = self._in_order(each.operands[0]).reshape(outer, count, -1)
        if each.function is not np.add:
            self._do(each.function.reduce, array, 1, None, out.reshape(outer, -1))
        elif outer == 1:
            self._do(np.ones(count).dot, array[0], out.reshape(-1))
        elif array.shape[2] == 1:
            self._do(array[:, :, 0].dot, np.ones(count), out.reshape(-1))
        else:
            self._do(np.matmul, np.ones(count), array, out.reshape(outer, -1))

    def _assemble(self, each: kinds.Assemble, out: Array) -> None:
        is_disturbed = each is self._scribbled or each.overlaps
        for gap in each.gaps if is_disturbed else ():
            self._do(out[gap].fill, 0.0)
        for i, (place, piece) in enumerate(zip(each.places, each.operands)):
            array = self._arrays[piece]
            if not isinstance(place, slice):
                self._do(_add_to_rows, out, place, array)
            elif i >= each.apart:
                self._do(np.add, rows := out[place], array, rows)
            elif array.ctypes.data != out[place].ctypes.data:
                calls = self._list if is_disturbed else self._calls_for(piece)
                calls.append(partial(out[place].__setitem__, ..., array))

    def _cells(self, positions: Instruction, batched: bool, shape: tuple[int, ...]) -> Array:
        """Where each position is in a table that is laid out flat."""
        array, cells = self._arrays[positions], self._new(shape, np.intp)
        calls = self._calls_for(positions)
        calls.append(partial(cells.__setitem__, ..., array))
        if batched and self._samples > 1:
            columns = np.tile(np.arange(self._samples), (len(cells), 1))
            calls.append(partial(np.multiply, cells, np.array(self._samples), cells))
            calls.append(partial(np.add, cells, columns, cells))
        return cells


def _require(conditions: Array) -> None:
    if np.count_nonzero(conditions) < conditions.size:
        raise FloatingPointError("a check failed")


def _add_to_rows(out: Array, rows: Any, amounts: Array) -> None:
    out[rows] += amounts
