"""Three matplotlib plots. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

import autograd
from autograd import DomainError, Value
from autograd.support.scalars import described
from autograd.support.tables import rereadable
from autograd.walking.recording import Recording
from nn.activations import ACTIVATIONS, Activation, name_of, resolve
from nn.module import Module
from nn.training.data import check_pairing, input_names, input_rows
from nn.training.labels import class_indices, target_rows
from nn.training.predict import known_threshold
from nn.training.schema import Schema
from viz.figures.plot_text import find_fonts, literal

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


def plot_boundary(
    model: Any, X: Any, y: Any, ax: Axes | None = None, threshold: float | None = None
) -> Axes:
    """The rows of a two-column X, marked by class, over the regions that the model gives each.

    `threshold` is as in `classify`. If none is known, the legend shows the one that suits y.
    """
    if not isinstance(model, Module):
        raise TypeError(f"plot_boundary takes an nn.Module, not {described(model)}")
    X, y, schema = rereadable(X), rereadable(y), model.data_schema
    points = input_rows(model, X, schema)
    if isinstance(points, list) or points.shape[1] != 2:
        raise ValueError(f"a boundary needs two inputs, but X has {len(points[0])} column(s)")
    n_outputs, title = model.predict(points[:1]).shape[1], None
    truth, classes = _classes(y, n_outputs, schema)
    check_pairing(X, y)
    if n_outputs == 1 and threshold is None and known_threshold(model, points) is None:
        outputs = model.predict(points)
        splits = [0.5 if isinstance(classes[0], str) else sum(classes) / 2, 0.0]
        threshold = max(splits, key=lambda split: (class_indices(outputs, split) == truth).sum())
        title = f"split at {threshold:g}"

    xs, ys = np.meshgrid(_span(points[:, 0]), _span(points[:, 1]))
    grid = np.column_stack([xs.ravel(), ys.ravel()])
    regions = model.classify(grid) if threshold is None else model.classify(grid, threshold)
    regions, indices = regions.reshape(xs.shape), range(len(classes))
    ax = ax or _new_axes()
    dots, size = [], 90 if len(points) <= 20 else 30
    for i, colour, marker in zip(indices, cycle(_COLOURS), cycle(_MARKERS)):
        inside = regions == list(indices if schema.labels is None else schema.labels)[i]
        ax.contourf(xs, ys, inside, [0.5, 1.5], colors=[colour], alpha=0.2, zorder=0)
        x1, x2 = points[truth == i].T
        dots.append(ax.scatter(x1, x2, s=size, color=colour, marker=marker, edgecolors="white"))
    across, up = map(literal, schema.input_names or input_names(X) or ("x1", "x2"))
    ax.set(xlabel=across, ylabel=up)
    names = map(literal, classes)
    ax.legend(dots, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False, title=title)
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


def _classes(y: Any, outputs: int, schema: Schema) -> tuple[NDArray[Any], list[Any]]:
    """The index of each row's class, and the label of each class."""
    labelled = replace(schema, classes=schema.labels)
    targets, found = target_rows(y, outputs, labelled, probabilities=True)
    if outputs == 1 and found.classes is None and len(levels := np.unique(targets)) == 2:
        return class_indices(targets, levels.mean()), levels.tolist()
    labels = found.classes or found.output_names or range(max(outputs, 2))
    return class_indices(targets, 0.5), list(labels)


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
