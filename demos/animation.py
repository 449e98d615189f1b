"""Watch a network learn: its boundary and its loss, drawn as it trains."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import PillowWriter
from numpy.typing import NDArray

import nn
import viz
from demos.lesson import OUT, heading, save, say

EPOCHS = 400
SHOWN = {round(epoch) for epoch in np.geomspace(1, EPOCHS, 30)}  # early epochs change the most


def spirals(size: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Two arms that wind round each other, so that no straight line parts them."""
    radius, arm = np.tile(np.linspace(0.3, 2, size), 2), np.repeat([0, 1], size)
    angle = 3.5 * radius + np.pi * arm
    points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    return points + np.random.default_rng(0).normal(0, 0.08, points.shape), arm


def main() -> None:
    heading("Watching a network learn")
    X, y = spirals(100)
    model = nn.MLP(2, [16, 16, 1], activation="tanh", output="sigmoid", seed=0)
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    film = PillowWriter(fps=5)

    def draw(history: nn.History) -> None:
        """fit calls this after every epoch, when the model holds that epoch's weights."""
        epoch = len(history.loss)
        if epoch not in SHOWN:
            return
        left.clear()
        right.clear()
        viz.plot_boundary(model, X, y, left)
        left.set_title(f"Epoch {epoch}: {np.mean(model.classify(X) == y):.0%} right")
        viz.plot_loss(history, right)
        right.set(yscale="linear", xlim=(0, EPOCHS), ylim=(0, 0.8), title="The loss so far")
        film.grab_frame()
        figure.set_layout_engine("none")  # the axes stay where the first frame put them

    OUT.mkdir(exist_ok=True)
    with film.saving(figure, OUT / "animation.gif", dpi=80):
        history = nn.fit(
            model,
            X,
            y,
            "cross_entropy",
            "adam",
            lr=0.005,
            epochs=EPOCHS,
            progress=False,
            on_epoch=draw,
        )
    say(f"""A 2-16-16-1 network parts two spirals. Its boundary starts nearly straight, and bends
        as the loss falls from {history.loss[0]:.3f} to {history.loss[-1]:.3f}. In the end it gets
        {np.sum(model.classify(X) == y)} of {len(y)} points right.""")
    say(f"Wrote {OUT / 'animation.gif'}")
    save(figure, "animation.png")


if __name__ == "__main__":
    main()
