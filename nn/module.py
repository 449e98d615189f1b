"""`Module`: anything with parameters and a `forward`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from autograd import Value
from autograd.support.files import PathLike
from autograd.support.scalars import as_number, is_number, is_row
from nn.parameters import parameters_of


class Module:
    """Subclass it and define `forward(x)`. There is no need to call `super().__init__()`."""

    # What `fit` learns of the data.
    classes: list[Any] | None = None  # the sorted labels
    input_names: list[str] | None = None  # a DataFrame's column names
    trained_width: int | None = None
    class_threshold: float | None = None  # where a lone output divides its two classes

    def forward(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a forward(self, x) method")

    def __call__(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        if self.input_names and hasattr(x, "iloc") and set(x.index) == set(self.input_names):
            x = x[self.input_names]  # a DataFrame's row goes by name, as in `predict`
        return self.forward(as_inputs(x), *args, **kwargs)

    def parameters(self) -> list[Value]:
        """Each leaf Value held in attributes, however nested, once, in the order of definition."""
        return parameters_of(self)

    def zero_grad(self) -> None:
        for parameter in self.parameters():
            parameter.grad = 0.0

    # These three are built on Module, so they are imported when called.
    def predict(self, X: Any) -> NDArray[Any]:
        """The outputs for every row of X, as an array of rows × outputs."""
        from nn.training.predict import predict

        return predict(self, X)

    def classify(self, X: Any) -> NDArray[Any]:
        """The label for every row of X, or its index if the model has no `classes`."""
        from nn.training.predict import classify

        return classify(self, X)

    def save(self, path: PathLike) -> Path:
        """Write one JSON file that `nn.load` reads back."""
        from nn.saving import save

        return save(self, path)


def as_inputs(x: Any) -> Any:
    """A number or a flat row, with its plain numbers made into input Values x1, x2, …"""
    if type(x) is not list:
        if is_number(x):
            return _input(x, "x")
        if not is_row(x) or getattr(x, "ndim", 1) != 1:
            return x
        x = list(x)
    return [v if type(v) is Value else _input(v, f"x{i}") for i, v in enumerate(x, 1)]


def as_list(outputs: Any) -> list[Any]:
    """A model's outputs as a list, be there one or several."""
    return list(outputs) if is_row(outputs) else [outputs]


def _input(v: Any, name: str) -> Any:
    if not is_number(v):
        return v
    return Value(as_number(v, f"the input {name} must be a finite number"), name, "input")
