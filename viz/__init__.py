"""Pictures of graphs and networks, plots, pages for students, and the command line."""

from typing import TYPE_CHECKING

from autograd.support.lazy import on_first_use

if TYPE_CHECKING:
    from viz.figures.figure import Figure
    from viz.graphs.drawing import draw
    from viz.networks.diagram import network
    from viz.plots import plot_activation, plot_boundary, plot_loss
    from viz.steppers.stepping import stepper
    from viz.worksheets.worksheet import worksheet
else:
    __getattr__, __dir__ = on_first_use(
        globals(),
        Figure="figures.figure",
        draw="graphs.drawing",
        network="networks.diagram",
        plot_activation="plots",
        plot_boundary="plots",
        plot_loss="plots",
        stepper="steppers.stepping",
        worksheet="worksheets.worksheet",
    )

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
