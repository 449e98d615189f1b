"""Pictures of graphs and networks, plots, pages for students, and the command line."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from viz.figures.figure import Figure
    from viz.graphs.drawing import draw
    from viz.networks.diagram import network
    from viz.plots import plot_activation, plot_boundary, plot_loss
    from viz.steppers.stepping import stepper
    from viz.worksheets.worksheet import worksheet
else:
    # Nothing is imported yet, not even autograd: the command first checks that it finds ours.
    _HOMES = {
        "Figure": "figures.figure",
        "draw": "graphs.drawing",
        "network": "networks.diagram",
        "plot_activation": "plots",
        "plot_boundary": "plots",
        "plot_loss": "plots",
        "stepper": "steppers.stepping",
        "worksheet": "worksheets.worksheet",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'viz' has no attribute {name!r}")
        return getattr(import_module(f"viz.{_HOMES[name]}"), name)

    def __dir__():
        return sorted({*globals(), *_HOMES})


__all__ = [
    "Figure",
    "draw",
    "network",
    "plot_activation",
    "plot_boundary",
    "plot_loss",
    "stepper",
    "worksheet",
]
