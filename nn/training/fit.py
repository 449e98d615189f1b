"""`fit`: checking the arguments and the data, and putting a training run together."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from autograd import DomainError, Value
from autograd.compiler.program import Program, places
from autograd.errors import at_row
from autograd.support.tables import Array
from nn.epochs import History, Run
from nn.layers import Seed, generator, positive
from nn.module import Module, as_list
from nn.optimizers import SGD, Adam, Optimizer, assign
from nn.parameters import parameters_of
from nn.training.compiling import compile_model, row_by_row
from nn.training.data import (
    check_probabilities,
    column_names,
    in_order,
    input_rows,
    model_inputs,
    target_rows,
)
from nn.training.objective import Loss, Objective, objective
from nn.training.predict import class_indices, natural_threshold
from nn.training.step import Descent

OPTIMIZERS = {"sgd": SGD, "adam": Adam}


def fit(
    model: Module,
    X: Any,
    y: Any,
    loss: str | Loss = "mse",
    optimizer: Any = "sgd",
    lr: float | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    seed: Seed = 0,
    progress: bool = True,
    validation: tuple[Any, Any] | None = None,
) -> History:
    """Train the model in place. Each step descends the mean loss of a shuffled batch.

    `loss` and `optimizer` are names, or a function of (outputs, targets) and an object.
    `validation` is a pair (X, y), measured after each epoch.
    """
    if not isinstance(model, Module):
        raise TypeError(f"fit takes an nn.Module, not {type(model).__name__}")
    epochs, rng = positive(epochs, "epochs", least=0), generator(seed)
    inputs = np.ascontiguousarray(model_inputs(model, X))
    features = model.input_names or column_names(X)
    batch = len(inputs) if batch_size is None else positive(batch_size, "batch_size")
    batch = min(batch, len(inputs))
    try:
        with at_row(0):
            outputs = as_list(model(inputs[0].astype(float).tolist()))
    except TypeError as error:
        error.add_note("fit gives forward() a row as a list of Values, even for one input: x[0].")
        raise
    if not outputs or not all(isinstance(output, Value) for output in outputs):
        raise TypeError("to be trained, a model must return a Value or a flat list of Values")
    goal = objective(loss, outputs)
    targets, classes = _targets(y, len(inputs), len(outputs), goal, model.classes, "y")
    threshold = model.class_threshold
    if len(outputs) == 1 and len(levels := [0, 1] if classes else np.unique(targets)) == 2:
        threshold = goal.threshold(outputs[0], *map(float, levels))
    optimizer, parameters = _optimizer(model, optimizer, lr)
    checks = None
    if validation is not None:
        if not isinstance(validation, (tuple, list)) or len(validation) != 2:
            raise TypeError("validation is a pair, (X, y)")
        rows = input_rows(validation[0], inputs.shape[1], features, "validation X")
        labels = in_order(validation[1], column_names(y), "validation y")
        answers, _ = _targets(labels, len(rows), len(outputs), goal, classes, "validation y")
        checks = [rows, answers]

    def measure(x: Any, t: Any) -> list[Any]:
        """One row's loss, then its outputs."""
        result = model(x)
        error = goal.loss(result, t if len(t) > 1 else t[0])
        if not isinstance(error, Value):
            raise TypeError(f"the loss must return one Value, not {type(error).__name__}")
        return [error, *as_list(result)]

    def row_loss(x: Any, t: Any) -> list[Any]:
        return measure(x, t)[:1]

    tables = [inputs, targets]
    if not goal.built_in:  # let the loss refuse what it would refuse by hand, which a trace skips
        for row in {int(targets[:, 0].argmin()), int(targets[:, 0].argmax())}:
            with at_row(row):
                measure(*[table[row].astype(float).tolist() for table in tables])
    prepare = partial(compile_model, model, trusted=goal.built_in, parameters=parameters)
    program = prepare(row_loss, tables, wrt="p", seed=1 / batch, fold_biases=True)
    descent = Descent(row_loss, program, optimizer, parameters, tables, batch)
    validate = None
    if checks:
        forward = program and prepare(measure, checks)
        scored = classes is not None or _holds_classes(targets)
        split = natural_threshold(outputs[0]) if threshold is None else threshold
        validate = _validator(measure, forward, descent, checks, split if scored else None, goal)
    model.classes, model.class_threshold, model.input_names = classes, threshold, features
    model.trained_width = inputs.shape[1]
    return Run(descent, rng, validate).train(epochs, progress)


def _targets(
    y: Any, rows: int, outputs: int, goal: Objective, classes: list[Any] | None, name: str
) -> tuple[Array, list[Any] | None]:
    targets, classes = target_rows(y, outputs, goal.classifying, classes, name)
    if len(targets) != rows:
        raise ValueError(f"{name[:-1]}X has {rows} rows, but {name} has {len(targets)}")
    targets = np.ascontiguousarray(targets)
    if goal.classifying:
        check_probabilities(targets, goal.exclusive, name)
    return targets, classes


def _holds_classes(targets: Array) -> bool:
    """Whether they take two levels, with exactly one high in each row if there are several."""
    one_each = targets.shape[1] == 1 or ((targets == targets.max()).sum(1) == 1).all()
    return bool(one_each) and len(np.unique(targets)) == 2


def _optimizer(model: Module, optimizer: Any, lr: float | None) -> tuple[Any, list[Value]]:
    """The optimiser as an object, and the parameters that it moves."""
    if isinstance(optimizer, str):
        if optimizer.lower() not in OPTIMIZERS:
            raise ValueError(f"unknown optimizer {optimizer!r}; use an object, 'sgd' or 'adam'")
        optimizer = OPTIMIZERS[optimizer.lower()]
    owned = model.parameters()
    if isinstance(optimizer, type):
        optimizer = optimizer(owned, **({} if lr is None else {"lr": lr}))
    elif not hasattr(optimizer, "step"):
        raise TypeError(f"the optimizer is a name or has a step(), unlike {optimizer!r}")
    elif lr is not None and lr != getattr(optimizer, "lr", None):
        raise ValueError("an optimiser object keeps its own rate: leave out lr, or set its .lr")
    is_ours = isinstance(optimizer, Optimizer)
    parameters = optimizer.parameters if is_ours else parameters_of(optimizer) or owned
    if set(owned).isdisjoint(parameters):
        raise ValueError("the optimiser holds none of this model's parameters")
    return optimizer, parameters


def _validator(
    measure: Callable[..., Sequence[Any]],
    program: Program | None,
    descent: Descent,
    tables: list[Array],
    threshold: float | None,
    goal: Objective,
) -> Callable[[], tuple[float, float | None]]:
    """A function that gives the mean loss now, and the accuracy if there is a `threshold`."""
    order = places(program.parameters, descent.parameters) if program else None
    truth = class_indices(tables[1], 0.5 if goal.classifying else threshold or 0.0)

    def validate() -> tuple[float, float | None]:
        try:
            if program:
                results = program.run(tables, program.numbers(descent.weights[order]))[0]
            else:
                assign(descent.parameters, descent.weights)
                results = row_by_row(measure, tables)
        except DomainError as error:
            raise DomainError(f"validation {error}") from None
        loss = float(results[:, 0].mean())
        if threshold is None:
            return loss, None
        return loss, float((class_indices(results[:, 1:], threshold) == truth).mean())

    return validate
