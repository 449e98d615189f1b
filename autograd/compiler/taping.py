"""Replaying a program on the same buffers, for a loop that calls it many thousand times.

On small arrays NumPy's time goes on making arrays and views, not on arithmetic. So the program
is run once on `Taped` arrays, which note each call with its buffers; after that only the calls
are repeated. The buffers are shared, so a tape belongs to one thread.

This file is speed alone, for `nn.fit`. There is no calculus in it, and a learner can skip it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from autograd.support.tables import Array

Call = Callable[[], Any]

_SMALL = 2048  # floats; up to here a call costs more than its arithmetic


class Tape:
    """The calls made on the arrays that it `watch`es. Refill those, and repeat the calls."""

    def __init__(self) -> None:
        self._entries: list[list[Any]] = []

    def watch(self, array: Array) -> Any:
        return Taped(array, self._entries)

    def calls(self) -> list[Call]:
        return [partial(call, *arguments) for call, *arguments in self._entries]


class Taped(NDArrayOperatorsMixin):
    """An array whose operations are noted as [function, *arguments, out]."""

    def __init__(self, array: Array, entries: list[list[Any]], owner: Taped | None = None) -> None:
        self.array, self.shape, self._entries = array, array.shape, entries
        self._owner = self if owner is None else owner
        self._views = 0
        self._unread: list[Any] | None = None  # the entry that fills it, until something reads it

    def __len__(self) -> int:
        return len(self.array)

    def _view(self, array: Array) -> Taped:
        self._owner._views += 1
        return Taped(array, self._entries, self._owner)

    @property
    def T(self) -> Taped:
        return self._view(self.array.T)

    @property
    def mT(self) -> Taped:
        return self._view(self.array.mT)

    def _note(self, function: Any, inputs: Sequence[Any], out: Array) -> Taped:
        result = Taped(out, self._entries)
        result._unread = entry = [function, *map(buffer_of, inputs), out]
        self._entries.append(entry)
        return result

    @np.errstate(all="ignore")  # the buffers hold placeholders while taping
    def _any(self, function: Callable[..., Array], *inputs: Any) -> Taped:
        """A call that has no faster form: make its result afresh and copy it in."""
        arrays = [buffer_of(x) for x in inputs]
        return self._note(
            lambda out: np.copyto(out, function(*arrays)), (), function(*arrays).copy()
        )

    def reshape(self, *shape: int) -> Taped:
        view = self.array.reshape(shape)
        if np.may_share_memory(view, self.array):
            return self._view(view)
        return self._any(lambda array: array.reshape(shape), self)

    def repeat(self, count: int, axis: int) -> Taped:
        return self._any(lambda array: array.repeat(count, axis), self)

    def astype(self, kind: type) -> Taped:
        return self._note(
            lambda a, out: np.copyto(out, a, "unsafe"), [self], np.zeros(self.shape, kind)
        )

    def max(self, axis: int, keepdims: bool = False) -> Taped:
        return self._any(lambda array: array.max(axis, keepdims=keepdims), self)

    def sum(self, axis: int | None, keepdims: bool = False) -> Any:
        if axis is None:
            return self.sum(0, keepdims).sum(1, keepdims)
        if not keepdims:
            return self._any(lambda array: np.add.reduce(array, axis), self)
        ones = np.ones((1, self.shape[axis]))  # a product with ones is quicker than a reduction
        return self @ ones.T if axis else ones @ self

    def __getitem__(self, index: Any) -> Taped:
        if isinstance(index, (slice, int)):
            return self._view(self.array[index])
        return self._note(lambda a, out: a.take(index, 0, out, "clip"), [self], self.array[index])

    def __setitem__(self, index: Any, source: Any) -> None:
        if isinstance(index, slice) and isinstance(source, Taped):
            target = self.array[index]
            is_in_place = target.__array_interface__ == source.array.__array_interface__  # as in +=
            if is_in_place or source._moved_to(target):
                return
        self._entries.append([self.array.__setitem__, index, buffer_of(source)])

    def _moved_to(self, target: Array) -> bool:
        """Save a copy by having it computed there, if nothing else refers to where it is now."""
        owner = self._owner
        alone = owner._views == (self is not owner) and self.array.size == owner.array.size
        fits = target.shape == self.shape and target.flags["C"] and self.array.flags["C"]
        if not (owner._unread and alone and fits):
            return False
        owner.array = owner._unread[-1] = target.reshape(owner.shape)
        self.array, owner._unread = target, None
        return True

    def __array_function__(self, function: Any, _types: Any, args: Any, kwargs: Any) -> Taped:
        if function is np.broadcast_to:
            return self._note(lambda a, out: np.copyto(out, a), [self], np.empty(args[1]))
        if function is np.ones_like:  # its last row is never written, so once is enough
            return Taped(np.ones(kwargs["shape"]), self._entries)
        result = Taped(np.zeros(self.shape), self._entries)
        if function is not np.empty_like:
            assert function is np.zeros_like
            self._entries.append([result.array.fill, 0.0])
        return result

    @np.errstate(all="ignore")
    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, out: Any = None) -> Taped:
        if method != "__call__":
            return self._any(getattr(ufunc, method), *inputs)
        if ufunc is np.power and isinstance(inputs[1], int) and inputs[1] == 2:
            ufunc, inputs = np.square, inputs[:1]
        # A Python number would be converted at every call.
        arrays = [
            np.array(x, float) if isinstance(x, (int, float)) else buffer_of(x) for x in inputs
        ]
        buffer = buffer_of(out[0]) if out else np.ascontiguousarray(ufunc(*arrays))
        if ufunc is np.matmul:
            # BLAS is quickest on rows in order, and a fixed operand is put in order only once.
            arrays = [a if isinstance(x, Taped) else a.copy() for a, x in zip(arrays, inputs)]
            if all(a.ndim == 2 and a.flags.forc for a in arrays):
                ufunc = np.ndarray.dot
        elif buffer.size <= _SMALL and ufunc is not np.power:
            arrays = [self._in_full(a, x, buffer.shape) for a, x in zip(arrays, inputs)]
        if ufunc in (np.maximum, np.minimum):  # these take `out` by keyword only
            ufunc = partial(_with_out, ufunc)
        result = self._note(ufunc, arrays, buffer)
        return out[0] if out else result

    def _in_full(self, array: Array, source: Any, shape: tuple[int, ...]) -> Array:
        """The array in full and in order: a copy costs less than a ufunc's general loop."""
        if array.shape == shape and array.flags.c_contiguous:
            return array
        full = np.broadcast_to(array, shape).copy()
        if isinstance(source, Taped):
            self._entries.append([full.__setitem__, ..., array])
        return full


def _with_out(ufunc: Any, a: Array, b: Array, out: Array) -> None:
    ufunc(a, b, out=out)


def buffer_of(x: Any) -> Any:
    """The array behind a Taped one, for something that will read it."""
    if not isinstance(x, Taped):
        return x
    x._owner._unread = None
    return x.array
