"""What `fit` is to minimise: a model, a loss and rows, checked against one another."""

from dataclasses import replace
from typing import Any

import numpy as np

from autograd import Value
from autograd.errors import at_row
from autograd.support.scalars import described, is_row
from autograd.support.tables import Array, as_cells, rereadable
from nn import modes
from nn.module import Module, as_list
from nn.parameters import has_stock_forward, is_stock
from nn.training import data
from nn.training.data import Rows, Table, flattened
from nn.training.labels import check_probabilities, class_indices, holds_classes, target_rows
from nn.training.objective import LOSSES, Loss, objective
from nn.training.schema import Schema
from nn.training.undoing import Undo, rehearsal


class Task:
    """With no `y`, the model returns the loss itself. Making a Task leaves the model as it was."""

    def __init__(self, model: Module, X: Any, y: Any, loss: Loss) -> None:
        self._model, self.user_loss = model, None if loss in LOSSES.values() else loss
        X, y, schema = rereadable(X), rereadable(y), model.data_schema
        schema = replace(schema, input_names=schema.input_names or data.input_names(X))
        inputs = data.input_rows(model, X, schema)
        width = inputs.shape[1] if isinstance(inputs, np.ndarray) else max(map(len, inputs))
        self.schema = replace(schema, width=width)
        self._outputs = as_list(_first_result(model, Rows(inputs[:1])[0][0]))
        self._goal = None if y is None else objective(loss, self._outputs)
        self._midway: float | None = None  # between a lone output's two targets
        self._is_scored = self._is_sequence = self.targets_checked = False
        if y is None:
            self.rows = Rows(inputs)
            return
        self._is_sequence = self._takes_sequences(y)
        targets, self.schema = self._targets(X, y, "")
        self.rows = Rows(inputs, targets)
        if not self._is_sequence:
            self.targets_checked = bool(self._goal and self._goal.classifying)
            self._find_classes(np.asarray(targets))

    def row_loss(self, *row: list[Any]) -> list[Any]:
        return self._measured(*row)[:1]

    def validation_loss(self, *row: list[Any]) -> list[Any]:
        """One row's loss with dropout off, then its outputs if they will be classified."""
        with modes.setting(modes.evaluating, True):
            return self._measured(*row)[: None if self._is_scored else 1]

    def rehearse(self) -> list[Value]:
        """The losses of the least and the greatest target, so that a bad one is refused now."""
        picked = {0}
        if self.user_loss and not self.rows.homes:
            first = self.rows.groups[0][-1][:, 0]
            picked = {int(first.argmin()), int(first.argmax())}
        losses = []
        with rehearsal(self._model, self.user_loss):
            for row in picked:
                with at_row(row):
                    losses += self.row_loss(*self.rows[row])
        return losses

    def validation_rows(self, validation: Any) -> Rows:
        size = len(validation) if isinstance(validation, (tuple, list)) else 0
        if self._goal and size != 2:
            raise TypeError("validation is a pair, (X, y)")
        if self._goal or (size == 2 and validation[1] is None):
            X, y = validation
        else:
            X, y = validation[0] if type(validation) is tuple and size == 1 else validation, None
        X, y = rereadable(X), rereadable(y)
        inputs = data.input_rows(self._model, X, self.schema, "validation X")
        return Rows(inputs, self._targets(X, y, "validation ")[0]) if self._goal else Rows(inputs)

    def scores(self, rows: Rows, results: Any) -> tuple[float, float | None]:
        """The mean loss and perhaps the accuracy, from the `validation_loss` of each row."""
        results = np.asarray(results)
        if not self._is_scored:
            return float(results[:, 0].mean()), None
        truth = class_indices(np.asarray(rows.tables[1]), self._midway)
        guesses = class_indices(results[:, 1:], self.schema.threshold)
        return float(results[:, 0].mean()), float((guesses == truth).mean())

    def _measured(self, x: list[Any], t: Any = None) -> list[Any]:
        error = result = self._model(x)
        if self._goal:
            error = self._goal.loss(result, t if len(t) > 1 or self._is_sequence else t[0])
        if not isinstance(error, Value):
            source = "the loss" if self._goal else "with no y, forward()"
            raise TypeError(
                f"{source} must return the row's loss as one Value, not {described(error)}"
            )
        return [error, *flattened(result)] if self._is_scored else [error]

    def _takes_sequences(self, y: Any) -> bool:
        """Whether the rows of y go to the loss as they are, rather than one number an output."""
        if has_stock_forward(self._model):
            return False
        if data.is_ragged(y):
            return True
        cells, flat = as_cells(y, "y")
        if is_row(self._outputs[0]):
            return not flat
        return bool(self.user_loss) and cells.shape[1] not in (1, len(self._outputs))

    def _targets(self, X: Any, y: Any, prefix: str) -> tuple[Table, Schema]:
        assert self._goal
        name, schema = f"{prefix}y", self.schema
        if self._is_sequence:
            is_ragged = data.is_ragged(y)
            targets = data.ragged_rows(y, name) if is_ragged else data.number_rows(y, name)[0]
        else:
            outputs = len(flattened(self._outputs))
            targets, schema = target_rows(y, outputs, schema, self._goal.classifying, name)
            if self._goal.classifying:
                check_probabilities(targets, self._goal.exclusive, name)
        data.check_pairing(X, y, prefix)
        return targets, schema

    def _find_classes(self, targets: Array) -> None:
        """Note whether there is one class a row, and how a lone output tells its two apart."""
        assert self._goal
        schema = self.schema
        self._is_scored = schema.classes is not None or holds_classes(targets)
        if targets.shape[1] > 1:
            return
        found = np.unique(targets).astype(float).tolist()
        earlier = schema.levels or ([] if schema.threshold is None else [0, 1])
        if schema.classes is None and set(found) <= set(earlier):
            pair = earlier
        elif schema.classes is None and len(found) == 2:
            pair = [int(x) if x.is_integer() and abs(x) < 2**53 else x for x in found]
        elif schema.classes is not None or self._goal.classifying:
            pair = [0, 1]
        else:
            self.schema = replace(schema, levels=None, threshold=None)
            return
        with rehearsal(self._model, self.user_loss):
            threshold = self._goal.threshold(flattened(self._outputs)[0], *map(float, pair))
        self._midway = pair[0] / 2 + pair[1] / 2
        self.schema = replace(schema, levels=None if pair == [0, 1] else pair, threshold=threshold)


def _first_result(model: Module, x: list[float]) -> Any:
    """What it returns for one row. The call is undone, unless it is what builds the model."""
    undo, start = None if is_stock(model) else Undo(model), Value(0).serial
    try:
        with at_row(0), modes.setting(modes.mask_generator, np.random.default_rng(0)):
            result = model(x)
            if undo and undo.changed():
                made = {p for p in model.parameters() if p.serial > start}
                if made and _keeps_using(model, x, made):
                    undo = None
    except TypeError as error:
        error.add_note("fit gives forward() a row as a list of Values, even for one input: x[0].")
        raise
    finally:
        if undo:
            undo.restore()
    outputs = flattened(result)
    wrong = [described(output) for output in outputs if not isinstance(output, Value)]
    if wrong or not outputs:
        found = wrong[0] if wrong else "an empty list"
        raise TypeError(
            f"to be trained, a model must return an autograd.Value or a list of them, not {found}"
        )
    return result


def _keeps_using(model: Module, x: list[float], made: set[Value]) -> bool:
    used = {node for y in flattened(model(x)) if isinstance(y, Value) for node in y.graph()}
    return bool(made & used & set(model.parameters()))
