"""The classes and operations that the pickles in this folder refer to."""

import nn
from autograd import Value, custom_op, total

blend = custom_op(
    "blend",
    lambda t, a, b: t * a + (1 - t) * b,
    lambda t, a, b: a - b,
    lambda t, a, b: t,
    lambda t, a, b: 1 - t,
)


class Residual(nn.Module):
    def __init__(self):
        self.inner = nn.MLP(2, [3, 2], activation="tanh", seed=0)
        self.gain = Value(0.5, "gain")

    def forward(self, x):
        return total([a + self.gain * b for a, b in zip(x, self.inner(x))])
