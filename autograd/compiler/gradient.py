"""The backward pass: the chain rule on the forward pass's steps, newest first.

Operations take their slopes from the table. All else only moves or multiplies rows, and sends
its gradient back the way that they came.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from autograd import ops
from autograd.compiler.elementwise import SHIFT, slope
from autograd.compiler.forward import (
    Applied,
    Collected,
    Extreme,
    Forward,
    LookedUp,
    Multiplied,
    Step,
)
from autograd.compiler.indexing import Route, collected, picked
from autograd.compiler.instructions import (
    Deposit,
    Instruction,
    Number,
    Product,
    Reshape,
    added,
    call,
    reshaped,
    spread,
    sum_of_samples,
    times,
)

_ONE = np.zeros(1, np.intp)


class Backward:
    """The `gradient` of `seed` times the first output, with respect to the argument `wrt`.

    It uses the textbook slopes of tanh and the sigmoid, listed in `rounded` because they lose
    their digits near 0. `CarefulBackward` does not.
    """

    textbook = True

    def __init__(self, forward: Forward, wrt: str, seed: float) -> None:
        argument, outputs = forward.arguments[wrt], forward.outputs
        self._wanted = {argument}
        for step in forward.steps:
            if not self._wanted.isdisjoint(step.operands) and getattr(step, "op", 0) is not SHIFT:
                self._wanted.add(step)
        self.rounded: list[Instruction] = []
        self.dead_ends: list[Instruction] = []  # they go no further, but must be finite too
        self.gradients: dict[Step, Instruction] = {}
        self._wholes: dict[Step, list[Instruction]] = {step: [] for step in self._wanted}
        self._routes: dict[Step, list[Route]] = {step: [] for step in self._wanted}
        if outputs in self._wanted:
            self._routes[outputs].append(Route(Number(seed), _ONE, _ONE))
        for step in reversed(forward.steps):
            if step in self._wanted and (self._wholes[step] or self._routes[step]):
                self.gradients[step] = gradient = self._received(step)
                if not isinstance(gradient, Reshape):
                    gradient.named(step.array)
                self._pass_back(step, gradient)
        found = self.gradients.get(argument, Number(0))
        self.gradient = spread(found, argument.array.size, argument.array.batched)

    def _received(self, step: Step) -> Instruction:
        """Its gradient, where a lone row or a shared column stands for all that are the same."""
        routed = [collected(step.array.size, routes)] if (routes := self._routes[step]) else []
        return added([*self._wholes[step], *routed])

    def _pass_back(self, step: Step, gradient: Instruction) -> None:
        if isinstance(step, Collected):
            for operand, (_, places, targets) in zip(step.operands, step.routes):
                if operand in self._wanted:
                    amounts = _for_samples(gradient, step, operand)
                    self._routes[operand].append(Route(amounts, targets, places))
        elif isinstance(step, Applied | Extreme):
            if isinstance(step, Extreme):
                gradient = picked(gradient, step.owners)
            if not (slopes := list(self._slopes(step))):
                self.dead_ends.append(gradient)
            for operand, local in slopes:
                self._give(operand, times(gradient, self._factor(step, local)), step)
        elif isinstance(step, Multiplied):
            a, b = step.product.operands
            dz = reshaped(_in_full(gradient, step), *step.product.shape).named(step.array)
            left, right = step.operands
            if left in self._wanted:
                da = Product(dz, self._partner(b), (False, True)).named(a)
                self._give(left, reshaped(da, da.size, 1), left)
            if right in self._wanted:
                db = Product(self._partner(a), dz, (True, False))
                self._give(right, _for_samples(reshaped(db, db.size, 1), step, right), right)
        elif isinstance(step, LookedUp):
            table = step.operands[0].array
            amounts = Deposit(_in_full(gradient, step), step.positions, table.size, table.batched)
            self._give(step.operands[0], amounts, step.operands[0])

    def _slopes(self, step: Applied | Extreme) -> Iterator[tuple[Step, Instruction]]:
        arrays, result, total = [operand.array for operand in step.operands], step.array, added
        if isinstance(step, Extreme):  # its rule is run on one operand that stands for them all
            owners, result = step.owners, picked(result, step.owners)

            def total(arrays: Sequence[Instruction]) -> Instruction:
                route = Route(arrays[0], np.arange(len(owners)), owners)
                return picked(collected(step.array.size, [route]), owners)

        for position, operand in enumerate(step.operands):
            if operand in self._wanted:
                local = slope(step.op, position, arrays, result, self.textbook, total)
                if self.textbook and step.op in (ops.tanh, ops.sigmoid):
                    self.rounded.append(local)
                if not (step.op.flat and isinstance(local, Number) and local.value == 0):
                    yield operand, local

    def _factor(self, step: Applied | Extreme, local: Instruction) -> Instruction:
        return local

    def _partner(self, matrix: Instruction) -> Instruction:
        return matrix

    def _give(self, operand: Step, amounts: Instruction, consumer: Step) -> None:
        """Add to the operand's gradient, summing along any axis on which it was broadcast."""
        size = consumer.array.size
        if operand.array.size == 1 < size:
            route = Route(amounts, np.arange(size), np.zeros(size, np.intp))
            amounts = collected(1, [route])
        self._wholes[operand].append(_for_samples(amounts, consumer, operand))


class _Reach(Backward):
    """The same pass with every slope taken as 1, but for the zeros of flat regions. So a step's
    "gradient" is 1 on the rows that the chain rule reaches, and 0 on those that are cut off."""

    def _received(self, step: Step) -> Instruction:
        return call(np.sign, super()._received(step))

    def _factor(self, step: Applied | Extreme, local: Instruction) -> Instruction:
        return call(np.not_equal, local, Number(0)) if step.op.flat else Number(1)

    def _partner(self, matrix: Instruction) -> Instruction:
        return reshaped(spread(Number(1), matrix.size, matrix.batched), *matrix.shape)


class CarefulBackward(Backward):
    """Slower, but as the engine is: an infinite slope does no harm behind a flat region."""

    textbook = False

    def __init__(self, forward: Forward, wrt: str, seed: float) -> None:
        self._reached = _Reach(forward, wrt, 1.0).gradients
        super().__init__(forward, wrt, seed)

    def _factor(self, step: Applied | Extreme, local: Instruction) -> Instruction:
        if isinstance(step, Extreme) or isinstance(local, Number):
            return local
        return call(np.where, self._reached[step], local, Number(0))


def _for_samples(amounts: Instruction, consumer: Step, operand: Step) -> Instruction:
    """An operand that all samples share gets the sum of their gradients."""
    return sum_of_samples(amounts) if consumer.array.batched > operand.array.batched else amounts


def _in_full(gradient: Instruction, step: Step) -> Instruction:
    return spread(gradient, step.array.size, step.array.batched)
