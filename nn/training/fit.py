"""`fit`: checking the arguments, and putting a training run together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from autograd import DomainError, Value
from autograd.support.scalars import described
from nn.epochs import History
from nn.layers import Seed, generator, positive
from nn.losses import mse
from nn.module import Module, modules_of
from nn.optimizers import SGD, Adam, Optimizer
from nn.parameters import has_stock_forward, parameters_of
from nn.training.compiling import Programs
from nn.training.data import Rows
from nn.training.loop import Run
from nn.training.objective import Loss, named_loss
from nn.training.step import Descent, Schedule
from nn.training.strays import Strays
from nn.training.task import Task

OPTIMIZERS = {"sgd": SGD, "adam": Adam}


def fit(
    model: Module,
    X: Any,
    y: Any = None,
    loss: str | Loss = "mse",
    optimizer: Any = "sgd",
    lr: float | Schedule | None = None,
    epochs: int = 100,
    batch_size: int | None = None,
    seed: Seed = 0,
    progress: bool = True,
    validation: Any = None,
    on_epoch: Callable[[History], object] | None = None,
) -> History:
    """Train the model in place. Each step descends the mean loss of a shuffled batch.

    `loss` and `optimizer` are names, or a function of (outputs, targets) and an object. With no
    `y`, the model returns each row's loss itself. `lr` is a number, or a function of the step.
    After each epoch the pair `validation=(X, y)` is measured, and `on_epoch(history)` is called.
    """
    if not isinstance(model, Module):
        raise TypeError(f"fit takes an nn.Module, not {described(model)}")
    loss = named_loss(loss)
    if y is None and (loss is not mse or has_stock_forward(model)):
        raise TypeError("fit needs y, unless it has no loss= and your forward() returns the loss")
    if on_epoch is not None and not callable(on_epoch):
        raise TypeError(f"on_epoch is a function of the history, not {described(on_epoch)}")
    epochs, rng = positive(epochs, "epochs", least=0), generator(seed)
    size = None if batch_size is None else positive(batch_size, "batch_size")
    schedule = lr if callable(lr) else None

    with _in_training(model):
        task = Task(model, X, y, loss)
        if on_epoch:  # were it to change X in place, only some kinds of step would see that
            task.rows = Rows(*[table.copy() for table in task.rows.tables])
        checks = None if validation is None else task.validation_rows(validation)
        optimizer, parameters, strays = _optimizer(model, task, optimizer, lr)
        model.data_schema = task.schema
        started = monotonic()
        programs = Programs(model, task.user_loss, parameters, optimizer, task.targets_checked)
        descent = Descent(task, programs, optimizer, schedule, rng.spawn(1)[0], strays)
        validate = _validator(task, descent, checks) if checks else None
        size = min(size or len(task.rows), len(task.rows))
        run = Run(descent, size, rng, validate, on_epoch, started)
        rate = getattr(optimizer, "lr", None)
        try:
            return run.train(epochs, progress)
        finally:
            if schedule:
                optimizer.lr = rate


@contextmanager
def _in_training(model: Module) -> Iterator[None]:
    resting = [module for module in modules_of(model) if vars(module).get("training") is False]
    for module in resting:
        module.training = True
    try:
        yield
    finally:
        for module in resting:
            module.training = False


def _optimizer(
    model: Module, task: Task, optimizer: Any, lr: Any
) -> tuple[Any, list[Value], Strays]:
    """The optimiser as an object, the parameters that it may move, and a guard for the rest."""
    if isinstance(optimizer, str):
        if optimizer.lower() not in OPTIMIZERS:
            raise ValueError(f"unknown optimizer {optimizer!r}; use an object, 'sgd' or 'adam'")
        optimizer = OPTIMIZERS[optimizer.lower()]
    if not hasattr(optimizer, "step") or hasattr(optimizer, "add_param_group"):  # PyTorch's
        raise TypeError(
            "the optimizer is 'sgd', 'adam', or an object such as nn.Adam(model.parameters()) "
            f"whose step() moves Values, not {type(optimizer)}"
        )
    owned, is_object = list(model.parameters()), not isinstance(optimizer, type)
    listed = _parameters_of(optimizer) if is_object else []
    strays = Strays([*owned, *listed], [model, task.user_loss], is_object)
    strays.quiet = bool(listed) and not set(listed) >= set(owned)
    used = set(owned)
    for loss in task.rehearse():
        strays.check(loss, nodes := loss.graph())
        used.update(nodes if listed else ())
    if not is_object:
        optimizer = optimizer(owned, **({} if lr is None or callable(lr) else {"lr": lr}))
    elif listed and used.isdisjoint(listed):
        raise ValueError("the optimiser holds none of this model's parameters")
    elif lr is not None and not callable(lr) and lr != getattr(optimizer, "lr", None):
        raise ValueError("an optimiser object keeps its own rate: leave out lr, or set its .lr")
    if callable(lr) and not hasattr(optimizer, "lr"):
        raise TypeError(f"a schedule sets the optimiser's .lr, which {type(optimizer)} lacks")
    if isinstance(optimizer, Optimizer):
        return optimizer, optimizer.parameters, strays
    if not owned and not listed:
        raise ValueError("there are no parameters to optimise")
    return optimizer, list(dict.fromkeys([*owned, *listed])), strays


def _parameters_of(optimizer: Any) -> list[Value]:
    return optimizer.parameters if isinstance(optimizer, Optimizer) else parameters_of(optimizer)


def _validator(
    task: Task, descent: Descent, rows: Rows
) -> Callable[[], tuple[float, float | None]]:
    for tables in rows.groups:
        descent.programs.get(task.validation_loss, tables)

    def validate() -> tuple[float, float | None]:
        descent.settle()
        try:
            results = descent.programs.outputs(task.validation_loss, rows, descent.weights)
        except DomainError as error:
            raise DomainError(f"validation {error}") from None
        descent.settle()
        return task.scores(rows, results)

    return validate
