"""Small graphs for the tests of pages and worksheets."""

from autograd import Value, dot, sigmoid, total

LABELS = [
    *("a:b", "<x>", r"\nabla", '"&amp;"', "{a|b}", "가중치", "น้ำหนัก", "權重", "وزن", "θ̂"),
    *("$x_1^2$", "50%#~", "[*]", "</script>", "<!--", "`a`", "--", "${title}", r"\end{document}"),
]


def sigmoid_neuron():
    """z = 0.36, ŷ = 0.589040434, L = 0.0123120253, ∂L/∂w₁ = −0.0026860182, ∂L/∂b = −0.053720364"""
    ws = Value(0.2, "w₁"), Value(0.5, "w₂")
    xs = Value(0.05, "x₁"), Value(0.1, "x₂")
    z = dot(ws, xs, Value(0.3, "b")).named("z")
    return ((0.7 - sigmoid(z).named("ŷ")) ** 2).named("L")


def shared_input():
    """L = x·x − 7x at 3: x receives −7, 3 and 3."""
    x = Value(3, "x")
    return ((x * x).named("s") - (7 * x).named("t")).named("L")


def labelled(labels=LABELS):
    return total([Value(i + 0.5, label) for i, label in enumerate(labels)]).named("L")


def fan(count):
    """A graph of `count` steps."""
    return total([Value(i) for i in range(count)])
