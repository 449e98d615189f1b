"""Three matplotlib plots. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

import autograd
from autograd import DomainError, Value
from autograd.walking.recording import Recording
from nn.activations import ACTIVATIONS, Activation, name_of, resolve
from nn.module import Module
from nn.training.data import column_names, model_inputs, target_rows
from nn.training.predict import class_indices
from viz.figures.lettering import find_fonts, literal

# Okabe and Ito's colours, safe for colour-blind readers. Each class has its own marker too.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^DvP*X<>"
_GRID = 300
_SAMPLES = 801


def plot_loss(history: Any, ax: Axes | None = None, label: str | None = None) -> Axes:
    """The loss by epoch, from `nn.fit`'s history or a list of losses. Validation is dashed.

    The scale is logarithmic once the curves on the axes span more than a factor of 100.
    """
    training = _losses(getattr(history, "loss", history))
    validation = getattr(history, "val_loss", [])
    ax = ax or _new_axes()
    if len(validation):
        label, dashed = (label, f"{label}, validation") if label else ("training", "validation")
    epochs, marker = np.arange(1, len(training) + 1), "o" if len(training) == 1 else ""
    (line,) = ax.plot(epochs, training, marker=marker, label=literal(label or ""))
    if len(validation):
        colour = line.get_color()
        ax.plot(epochs, validation, "--", marker=marker, color=colour, label=literal(dashed))
    low, high = ax.dataLim.intervaly
    ax.set(xlabel="epoch", ylabel="loss", yscale="log" if 0 < 100 * low < high else "linear")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if label:
        ax.legend()
    find_fonts(ax)
    return ax


def plot_boundary(model: Any, X: Any, y: Any, ax: Axes | None = None) -> Axes:
    """The rows of a two-column X, marked by class, over the regions that the model gives each."""
    if not isinstance(model, Module):
        raise TypeError(f"plot_boundary takes an nn.Module, not {type(model).__name__}")
    points = model_inputs(model, X)
    if points.shape[1] != 2:
        raise ValueError(f"a boundary needs two inputs, but X has {points.shape[1]} column(s)")
    n_outputs = model.predict(points[:1]).shape[1]
    targets, classes = target_rows(y, n_outputs, classifying=True, classes=model.classes)
    if len(targets) != len(points):
        raise ValueError(f"X has {len(points)} rows, but y has {len(targets)}")
    truth, indices = class_indices(targets, 0.5), range(max(n_outputs, 2))

    xs, ys = np.meshgrid(_span(points[:, 0]), _span(points[:, 1]))
    regions = model.classify(np.column_stack([xs.ravel(), ys.ravel()])).reshape(xs.shape)
    ax = ax or _new_axes()
    dots, size = [], 90 if len(points) <= 20 else 30
    for i, colour, marker in zip(indices, cycle(_COLOURS), cycle(_MARKERS)):
        inside = regions == (model.classes or indices)[i]
        ax.contourf(xs, ys, inside, [0.5, 1.5], colors=[colour], alpha=0.2)
        x1, x2 = points[truth == i].T
        dots.append(ax.scatter(x1, x2, s=size, color=colour, marker=marker, edgecolors="white"))
    across, up = map(literal, model.input_names or column_names(X) or ("x1", "x2"))
    ax.set(xlabel=across, ylabel=up)
    names = map(literal, classes or indices)
    ax.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    find_fonts(ax)
    return ax


def plot_activation(
    activation: Activation, ax: Axes | None = None, limits: tuple[float, float] = (-4, 4)
) -> Axes:
    """An activation, by name or as a function of one Value, and the engine's derivative of it."""
    if activation in ("softmax", autograd.softmax):
        raise ValueError("softmax depends on a whole layer, so it has no curve of its own")
    activation = resolve(activation)
    function = ACTIVATIONS[activation] if isinstance(activation, str) else activation
    low, high = limits
    if not -np.inf < low < high < np.inf:
        raise ValueError(f"limits are two finite numbers, the lower first, not {limits}")
    zs = np.linspace(low, high, _SAMPLES)
    values, slopes = np.array([_value_and_slope(function, z) for z in zs]).T

    ax = ax or _new_axes()
    for axis_line in (ax.axhline, ax.axvline) if low <= 0 <= high else (ax.axhline,):
        axis_line(0, color="0.85", linewidth=0.8)
    ax.plot(*_broken_at_jumps(zs, values), color=_COLOURS[0], linewidth=2, label="f(z)")
    ax.plot(*_broken_at_jumps(zs, slopes), "--", color=_COLOURS[1], label="f′(z)")
    ax.set(xlabel="z", title=literal(name_of(activation).replace("<lambda>", "f")))
    ax.legend()
    find_fonts(ax)
    return ax


def _new_axes() -> Axes:
    return plt.subplots(figsize=(5.5, 4), layout="constrained")[1]


def _losses(losses: Any) -> NDArray[Any]:
    try:
        numbers = np.array([x.data if isinstance(x, Value) else x for x in losses], dtype=float)
    except (TypeError, ValueError):
        raise TypeError("plot_loss takes what nn.fit returns, or a list of losses") from None
    if numbers.ndim != 1 or not numbers.size:
        raise ValueError(f"expected one loss an epoch, not an array of the shape {numbers.shape}")
    return numbers


def _span(column: NDArray[Any]) -> NDArray[Any]:
    margin = 0.15 * (np.ptp(column) or abs(column[0]) or 1)
    return np.linspace(column.min() - margin, column.max() + margin, _GRID)


def _value_and_slope(function: Callable[[Value], Value], at: float) -> tuple[float, float]:
    """Either is nan where it does not exist, which leaves a gap in its curve."""
    z, value = Value(at), np.nan
    try:
        recording = Recording(function(z))  # unlike backward(), it leaves every .grad alone
        value = recording.root.data
        return value, recording.grad(z)
    except DomainError:
        return value, np.nan


def _broken_at_jumps(zs: NDArray[Any], curve: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Put a gap at each jump, where a joining line would show a slope that is not there."""
    rise = np.abs(np.diff(curve))
    nearby = np.pad(rise, 2)
    jumps = np.flatnonzero(rise > 20 * np.fmax(nearby[:-4], nearby[4:]) + 1e-9) + 1
    return np.insert(zs, jumps, np.nan), np.insert(curve, jumps, np.nan)
