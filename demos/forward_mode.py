"""Lesson 9. The chain rule run both ways, and why networks are trained in reverse."""

import nn
import viz
from autograd import Value, Walk, sin, total
from demos.lesson import heading, save, say, table


def both_ways(result: Value, inputs: list[Value]) -> tuple[int, int, float]:
    """The steps that each mode takes to find every ∂result/∂input, and their largest difference."""
    reverse = Walk(result)
    steps, difference = 0, 0.0
    for x in inputs:
        forward = Walk(result, forward_from=x)
        forward.to(result)
        steps += forward.position
        gap = forward.recording.grad(result) - reverse.recording.grad(x)
        difference = max(difference, abs(gap))
    return steps, len(reverse), difference


def one_function() -> None:
    x, y = Value(2.0, "x"), Value(0.5, "y")
    p = x * y
    s = sin(p)
    f = s + p
    heading("Forward mode")
    say("""Take p = x·y, s = sin(p) and f = s + p, at x = 2 and y = 0.5. Forward mode picks one
        input and carries ∂/∂x along every edge, in the order in which f was computed.""")
    forward = Walk(f, forward_from=x)
    say(forward.table())
    say("That gave the derivative of every node, but only for x. For y it must start again.")
    say(Walk(f, forward_from=y).table())
    heading("Reverse mode")
    say("""Reverse mode picks one result and carries ∂f/∂ along the same edges, with the same local
        derivatives, the other way. One pass gives both ∂f/∂x and ∂f/∂y.""")
    say(Walk(f).table())
    forward.to(f)
    save(viz.draw(forward), "forward_mode.svg")


def counting() -> None:
    heading("Counting the work")
    say("""A step is one multiplication and one addition. A network has many weights and one loss.
        These are the steps that it takes to find the gradient of every weight, on one row.""")
    rows = []
    for width in (2, 4, 8, 16):
        model = nn.MLP(2, [width, width, 1], activation="tanh", seed=0)
        weights = model.parameters()
        forward, reverse, difference = both_ways(nn.mse(model([1.0, -0.5]), 1), weights)
        ratio = forward // reverse
        rows.append((f"2-{width}-{width}-1", len(weights), forward, reverse, ratio, difference))
    header = ["network", "weights", "forward steps", "reverse steps", "ratio", "largest difference"]
    table(header, rows, digits=2)
    say("""The gradients agree, but forward mode makes one pass for each weight. With a million
        weights it would do a million times the work, so networks are trained in reverse.""")

    heading("When forward mode wins")
    say("""Turn the shape round: one input and many results. A ball is thrown against air drag, and
        we want to know how its height at each of 50 moments depends on its starting speed.""")
    start = Value(20.0, "speed")
    speeds, heights = [start], [start * 0.05]
    for _ in range(49):
        speeds.append(speeds[-1] * 0.99 - 9.8 * 0.05)
        heights.append(heights[-1] + speeds[-1] * 0.05)
    # The total only gathers the heights into one graph. Its own edges are not walked.
    walk = Walk(total(heights), forward_from=start)
    walk.to(heights[-1])
    last = Walk(heights[-1]).recording.grad(start)
    modes = [
        ("forward", 1, walk.position, walk.grad(heights[-1])),
        ("reverse", len(heights), sum(len(Walk(height)) for height in heights), last),
    ]
    table(["mode", "passes", "steps", "∂(last height)/∂speed"], modes)


def main() -> None:
    one_function()
    counting()


if __name__ == "__main__":
    main()
