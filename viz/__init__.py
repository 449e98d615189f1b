"""Pictures of graphs and networks, plots, pages for students, and the command line."""

from typing import TYPE_CHECKING

from autograd.lazy import on_first_use

if TYPE_CHECKING:
    from viz.diagram import network
    from viz.drawing import draw
    from viz.figure import Figure
    from viz.plots import plot_activation, plot_boundary, plot_loss
    from viz.sheets import worksheet
    from viz.stepping import stepper
else:
    __getattr__, __dir__ = on_first_use(
        globals(),
        Figure="figure",
        draw="drawing",
        network="diagram",
        plot_activation="plots",
        plot_boundary="plots",
        plot_loss="plots",
        stepper="stepping",
        worksheet="sheets",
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
