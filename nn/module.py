"""`Module`: anything with parameters and a `forward`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from autograd import Value
from autograd.support.files import PathLike
from autograd.support.scalars import as_number, is_number, is_row
from nn import modes, saving
from nn.parameters import holdings, parameters_of
from nn.training import predict
from nn.training.schema import Schema, by_name, schema_in


class Module:
    """Subclass it and define `forward(x)`. There is no need to call `super().__init__()`."""

    def forward(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a forward(self, x) method")

    def __call__(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        if hasattr(x, "iloc"):
            x = by_name(x, self.data_schema.input_names, "the row")
        return self.forward(as_inputs(x), *args, **kwargs)

    def parameters(self) -> list[Value]:
        """Each leaf Value held in attributes, however nested, once, in the order of definition."""
        return parameters_of(self)

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0

    def train(self, mode: bool = True) -> Self:
        """Set `training` here and in every Module within. Dropout acts only while it is true."""
        for module in modules_of(self):
            module.training = bool(mode)
        return self

    def eval(self) -> Self:
        return Module.train(self, False)

    @property
    def training(self) -> Any:
        own = vars(self).get("training", True)
        return False if own is True and modes.evaluating.get() else own

    @training.setter
    def training(self, mode: bool) -> None:
        vars(self)["training"] = mode

    @property
    def data_schema(self) -> Schema:
        """What `fit` has learned about the data."""
        return schema_in(vars(self))

    @data_schema.setter
    def data_schema(self, schema: Schema) -> None:
        vars(self)["data_schema"] = schema

    @property
    def classes(self) -> Any:
        """The labels that the outputs stand for, or None."""
        return self.data_schema.classes

    @classes.setter
    def classes(self, labels: Any) -> None:
        self.data_schema = replace(self.data_schema, classes=labels)

    def predict(self, X: Any) -> Any:
        """The outputs for every row of X, as an array of rows × outputs."""
        return predict.predict(self, X)

    def classify(self, X: Any, threshold: float | None = None) -> Any:
        """The label for every row of X. A lone output above `threshold` means the second class."""
        return predict.classify(self, X, threshold)

    def save(self, path: PathLike) -> Path:
        """Write one JSON file that `nn.load` reads back."""
        return saving.save(self, path)


def modules_of(model: Module) -> list[Module]:
    return [x for x in holdings(model) if isinstance(x, Module)]


def as_inputs(x: Any) -> Any:
    """A number or a flat row, with its plain numbers made into input Values x1, x2, …"""
    if type(x) is not list:
        if is_number(x):
            return _input(x, "x")
        if not is_row(x) or getattr(x, "ndim", 1) != 1:
            return x
        x = list(x)
    return [v if isinstance(v, Value) else _input(v, f"x{i}") for i, v in enumerate(x, 1)]


def as_list(outputs: Any) -> list[Any]:
    """A model's outputs as a list, be there one or several."""
    return list(outputs) if is_row(outputs) else [outputs]


def _input(v: Any, name: str) -> Any:
    if not is_number(v):
        return v
    return Value(as_number(v, f"the input {name} must be a finite number"), name, "input")
