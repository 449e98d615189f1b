"""XOR by hand: three sigmoid neurons, forward and backward, with every number shown."""

from collections.abc import Sequence

import viz
from autograd import Value, Walk, dot, gradcheck, sigmoid, total
from demos.lesson import heading, save, say, table

INPUTS = [(0, 0), (0, 1), (1, 0), (1, 1)]
WEIGHTS = {1: ([5, 5], -8), 2: ([-7, -7], 3), 3: ([-11, -11], 6)}  # and the bias, for each neuron
UNTRAINED = {1: ([0.9, -0.7], -0.4), 2: ([-0.8, 1.1], -0.3), 3: ([0.8, 0.6], -0.2)}


def parameters(n: int, weights: Sequence[float], bias: float) -> tuple[list[Value], Value]:
    ws = [Value(w, f"w{n}{i}", role="parameter") for i, w in enumerate(weights, 1)]
    return ws, Value(bias, f"b{n}", role="parameter")


def neuron(n: int, inputs: list[Value]) -> Value:
    ws, b = parameters(n, *WEIGHTS[n])
    z: Value = dot(ws, inputs, b).named(f"z{n}")
    h: Value = sigmoid(z)
    return h.named(f"H{n}")


def network(x1: int, x2: int) -> tuple[list[Value], Value]:
    """The three neurons' outputs, and the loss."""
    xs = [Value(x1, "x1", role="input"), Value(x2, "x2", role="input")]
    h1, h2 = neuron(1, xs), neuron(2, xs)
    h3 = neuron(3, [h1, h2])
    error = (h3 - (x1 ^ x2)).named("e")
    return [h1, h2, h3], (error**2).named("L")


def loss_on_all_rows() -> Value:
    """The same three neurons before they have learned. Every row uses the one set of weights."""
    (w1, b1), (w2, b2), (w3, b3) = [parameters(n, *UNTRAINED[n]) for n in UNTRAINED]
    squares = []
    for (x1, x2), row in zip(INPUTS, ["₀₀", "₀₁", "₁₀", "₁₁"]):
        h1 = sigmoid(dot(w1, [x1, x2], b1)).named(f"H1{row}")
        h2 = sigmoid(dot(w2, [x1, x2], b2)).named(f"H2{row}")
        h3 = sigmoid(dot(w3, [h1, h2], b3)).named(f"H3{row}")
        squares.append((h3 - (x1 ^ x2)) ** 2)
    loss: Value = total(squares)
    return loss.named("L")


def written_out(h: Value) -> str:
    """A neuron's forward pass, read back from the graph that it recorded."""
    (z,) = h.inputs
    w1, w2, a1, a2, b = z.inputs
    terms = f"{w1:g} × {a1:.4g} + {w2:g} × {a2:.4g} + {b:g}".replace("+ -", "- ")
    return f"{h.label} = σ({terms}) = σ({z:.4g}) = {h:.7g}"


def truth_tables() -> None:
    heading("AND, OR and XOR")
    rows = [(x1, x2, x1 & x2, x1 | x2, x1 ^ x2) for x1, x2 in INPUTS]
    table(["x1", "x2", "AND", "OR", "XOR"], rows)
    say("""One straight line can part the 1s from the 0s of AND, or of OR, so one neuron can compute
        them. No line does that for XOR, which takes three: H1 is on when both inputs are, H2 is on
        when neither is, and H3 is on when H1 and H2 are both off.""")


def forward_passes() -> None:
    heading("Forward")
    rows = []
    for x1, x2 in INPUTS:
        neurons, _ = network(x1, x2)
        say(f"x1 = {x1}, x2 = {x2}:\n" + "\n".join(map(written_out, neurons)))
        outputs = [h.data for h in neurons]
        rows.append((x1, x2, *outputs, " ".join(str(round(y)) for y in outputs), x1 ^ x2))
    table(["x1", "x2", "H1", "H2", "H3", "rounded", "XOR"], rows, digits=7)


def backward_pass(x1: int, x2: int) -> None:
    heading(f"Backward, for x1 = {x1}, x2 = {x2}")
    _, loss = network(x1, x2)
    say(f"""The error is e = H3 − {x1 ^ x2}, and the loss is L = e² = {loss:.7g}.
        Start from ∂L/∂L = 1. Each step takes one edge, multiplies the gradient that has come so
        far by the edge's local derivative, and adds the product to the gradient of its input.""")
    say("\n".join(f"Step {count}: {step}" for count, step in enumerate(Walk(loss), 1)))

    heading("A check by finite differences")
    say("Nudge each number a little, and see whether L moves as its gradient says it should.")
    print(gradcheck(loss))


def pictures() -> None:
    heading("Pictures")
    for x1, x2 in INPUTS:
        _, loss = network(x1, x2)
        save(viz.draw(loss), f"xor_{x1}_{x2}.svg")
    save(viz.stepper(loss), "xor_steps.html")
    say("""That page steps through the pass above. The next has all four rows, and weights that know
        nothing yet. Hold Descend there, and watch the four values of H3 go to 0, 1, 1 and 0.""")
    save(viz.stepper(loss_on_all_rows(), lr=0.5), "xor_learning.html")


def main() -> None:
    truth_tables()
    forward_passes()
    backward_pass(1, 1)
    pictures()


if __name__ == "__main__":
    main()
