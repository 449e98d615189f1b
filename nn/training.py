"""`fit`: checking the arguments and the data, and putting a training run together."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import DomainError, Value
from autograd.compiler.program import Program
from nn.data import (
    check_probabilities,
    column_names,
    in_order,
    input_rows,
    model_inputs,
    target_rows,
)
from nn.descent import Descent
from nn.epochs import History, Run
from nn.layers import Seed, generator, positive
from nn.module import Module, as_list
from nn.objectives import Loss, Objective, objective
from nn.optimizers import SGD, Adam, Array, assign
from nn.predicting import class_indices, natural_threshold, row_by_row
from nn.programs import compile_model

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
    inputs = np.ascontiguousarray(model_inputs(model, X), float)
    features = model.input_names or column_names(X)
    batch = len(inputs) if batch_size is None else positive(batch_size, "batch_size")
    batch = min(batch, len(inputs))
    try:
        outputs = as_list(model(inputs[0].tolist()))
    except DomainError as error:
        raise DomainError(f"row 0: {error}") from None
    if not outputs or not all(isinstance(output, Value) for output in outputs):
        raise TypeError("to be trained, a model must return a Value or a flat list of Values")
    goal = objective(loss, outputs)
    targets, classes = _targets(y, len(inputs), len(outputs), goal, model.classes, "y")
    threshold = _threshold(model, goal, targets, classes)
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

    sizes = {"x": inputs.shape[1], "t": len(outputs)}
    program = compile_model(
        model, lambda x, t: measure(x, t)[:1], sizes, goal.built_in, parameters, "p", 1 / batch
    )
    descent = Descent(
        lambda x, t: measure(x, t)[0], program, optimizer, parameters, [inputs, targets], batch
    )
    validate = None
    if checks:
        forward = program and compile_model(model, measure, sizes, goal.built_in, parameters)
        scored = classes is not None or _holds_classes(targets)
        split = natural_threshold(outputs[0]) if threshold is None else threshold
        validate = _validator(measure, forward, descent, checks, split if scored else None, goal)
    model.classes, model.class_threshold, model.input_names = classes, threshold, features
    return Run(descent, len(inputs), batch, rng, validate).train(epochs, progress)


def _targets(
    y: Any, rows: int, outputs: int, goal: Objective, classes: list[Any] | None, name: str
) -> tuple[Array, list[Any] | None]:
    targets, classes = target_rows(y, outputs, goal.classifying, classes, name)
    if len(targets) != rows:
        raise ValueError(f"{name[:-1]}X has {rows} rows, but {name} has {len(targets)}")
    targets = np.ascontiguousarray(targets, float)
    if goal.classifying:
        check_probabilities(targets, goal.exclusive, name)
    return targets, classes


def _holds_classes(targets: Array) -> bool:
    """Whether they take two levels, with exactly one high in each row if there are several."""
    one_each = targets.shape[1] == 1 or ((targets == targets.max()).sum(1) == 1).all()
    return bool(one_each) and len(np.unique(targets)) == 2


def _threshold(
    model: Module, goal: Objective, targets: Array, classes: list[Any] | None
) -> float | None:
    """Where one output divides its classes: as the loss says, else midway between two targets."""
    if targets.shape[1] > 1:
        return None
    if goal.threshold is not None:
        return goal.threshold
    levels = np.unique(targets) if classes is None else (0, 1)
    return float(levels[0] / 2 + levels[1] / 2) if len(levels) == 2 else model.class_threshold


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
    listed = getattr(optimizer, "parameters", None)
    parameters = listed if isinstance(listed, list) else owned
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
    place = {parameter: i for i, parameter in enumerate(descent.parameters)}
    order = np.array([place[p] for p in program.parameters]) if program else None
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
