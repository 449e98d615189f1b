"""Lesson 1. Fit a line by gradient descent, and see what the learning rate does."""

import matplotlib.pyplot as plt
import numpy as np

import nn
import viz
from autograd import Value, hessian
from demos.lesson import heading, save, say, table

XS = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0]
YS = [1.3, 1.7, 3.4, 3.6, 5.3, 5.7, 7.4, 7.7, 9.2]
RATES = {"too small": 0.001, "right": 0.1, "too large": 0.165}


def loss_of_line(w0: Value, w1: Value) -> Value:
    loss: Value = nn.mse([w0 + w1 * x for x in XS], YS)
    return loss


def descend(rate: float, steps: int) -> list[tuple[float, float, float]]:
    """(w0, w1, loss) at the start and after each step."""
    w0, w1, path = Value(0), Value(0), []
    for _ in range(steps + 1):
        loss = loss_of_line(w0, w1)
        path.append((w0.data, w1.data, loss.data))
        loss.backward()
        for w in (w0, w1):
            w.data -= rate * w.grad
            w.grad = 0.0  # or the next backward() would add to it
    return path


def main() -> None:
    heading("How wrong is a prediction?")
    actual, predicted = [9, 9, 8], [10, 8, 5]
    say("Square each error, so that none cancels another, and take the mean.")
    rows = [(t, y, t - y, (t - y) ** 2) for t, y in zip(actual, predicted)]
    table(["actual", "predicted", "error", "squared"], rows)
    say(f"The mean squared error is {nn.mse(predicted, actual):.4f}.")

    heading("Gradient descent")
    say(f"""Fit y = w0 + w1·x to {len(XS)} points. backward() gives the slope of the loss L for
        each weight, and a step goes the other way: w ← w − {RATES["right"]}·∂L/∂w.""")
    path = descend(RATES["right"], 300)
    slope, intercept = np.polyfit(XS, YS, 1).tolist()
    best = ("least squares", intercept, slope, loss_of_line(Value(intercept), Value(slope)).data)
    rows_by_step = [(step, *path[step]) for step in (0, 1, 2, 3, 10, 30, 100, 300)]
    table(["step", "w0", "w1", "loss"], [*rows_by_step, best], digits=6)
    say("The last row comes from the least-squares formula. Descent lands on the same line.")

    heading("The learning rate")
    paths = {name: descend(rate, 50) for name, rate in RATES.items()}
    ends = [(name, RATES[name], *paths[name][-1]) for name in RATES]
    table(["after 50 steps", "rate", "w0", "w1", "loss"], ends)
    weights = [Value(0), Value(0)]
    curvature = np.linalg.eigvalsh(hessian(loss_of_line(*weights), weights)).max()
    say(f"""A small rate crawls. A large one jumps across the valley and lands higher each time.
        The valley's sharpest curvature is {curvature:.4g}, so any rate above
        2/{curvature:.4g} = {2 / curvature:.4g} diverges.""")

    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    left.scatter(XS, YS, color="black", zorder=3)
    for step, shade in ((0, "0.8"), (1, "0.6"), (2, "0.4"), (300, "tab:orange")):
        w0, w1, _ = path[step]
        left.plot(XS, [w0 + w1 * x for x in XS], color=shade, label=f"step {step}")
    left.set(xlabel="x", ylabel="y", title=f"The line, at a rate of {RATES['right']}")
    left.legend()
    for name, rate in RATES.items():
        viz.plot_loss([loss for _, _, loss in paths[name][:-1]], right, label=f"{name}: {rate}")
    right.set(xlabel="step", title="Three rates")
    save(figure, "regression.png")


if __name__ == "__main__":
    main()
