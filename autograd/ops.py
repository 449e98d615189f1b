"""The table of operations: all the calculus that gradwalk knows.

An entry reads Op(name, notation, value, derivative, ...), with one derivative for each operand.
In a derivative, `y` is the operation's own result.

Derivatives use only arithmetic and other entries, and never branch. So the same rule runs on
floats for `backward`, on Values for `grad`, and on symbols for printed formulas and `compile`.
"""

import math
import operator
from collections.abc import Sequence
from typing import Any

from autograd.errors import TraceError
from autograd.op import Op

# fmt: off

# Arithmetic
add = Op("add", "{0} + {1}", operator.add, lambda a, b, y: 1.0, lambda a, b, y: 1.0,
         array="{0} + {1}")
sub = Op("sub", "{0} − {1}", operator.sub, lambda a, b, y: 1.0, lambda a, b, y: -1.0,
         array="{0} - {1}")
mul = Op("mul", "{0}·{1}", operator.mul, lambda a, b, y: b, lambda a, b, y: a,
         array="{0} * {1}")
div = Op("div", "{0}/{1}", operator.truediv, lambda a, b, y: 1 / b, lambda a, b, y: -y / b,
         array="{0} / {1}")
neg = Op("neg", "−{0}", operator.neg, lambda x, y: -1.0, array="-{0}")
power = Op("pow", "{0}^{1}", math.pow,
           lambda a, b, y: b * a ** (b - 1 + _both_zero(b, a)),
           lambda a, b, y: y * log(a + _both_zero(a, y)),
           array="{0} ** {1}")

# Smooth functions
exp = Op("exp", "exp({0})", math.exp, lambda x, y: y, array="np.exp({0})")
log: Op = Op("log", "ln({0})", math.log, lambda x, y: 1 / x, array="np.log({0})")
sqrt = Op("sqrt", "√({0})", math.sqrt, lambda x, y: 1 / (2 * y), array="np.sqrt({0})")
sin: Op = Op("sin", "sin({0})", math.sin, lambda x, y: cos(x), array="np.sin({0})")
cos: Op = Op("cos", "cos({0})", math.cos, lambda x, y: -sin(x), array="np.cos({0})")
tan = Op("tan", "tan({0})", math.tan, lambda x, y: 1 + y**2, array="np.tan({0})")
arctan = Op("arctan", "arctan({0})", math.atan, lambda x, y: bell(x), array="np.arctan({0})")

# Activations. Their values are arranged so that exp never overflows.
tanh = Op("tanh", "tanh({0})", math.tanh, lambda x, y: 1 - y**2, array="np.tanh({0})")
sigmoid = Op("sigmoid", "σ({0})", lambda x: 1 / (1 + math.exp(-x)) if x > -709.78 else 0.0,
             lambda x, y: y * (1 - y),
             array="1 / (1 + np.exp(-{0}))")
softplus = Op("softplus", "softplus({0})", lambda x: max(x, 0.0) + math.log1p(math.exp(-abs(x))),
              lambda x, y: sigmoid(x),
              array="np.maximum({0}, 0) + np.log1p(np.exp(-np.abs({0})))")
gelu = Op("gelu", "gelu({0})", lambda x: x * normal_cdf(x),
          lambda x, y: normal_cdf(x) + x * normal_pdf(x))

# Functions with a kink or a jump
relu = Op("relu", "relu({0})", lambda x: x if x > 0 else 0.0, lambda x, y: step(x),
          array="np.maximum({0}, 0)", flat=True)
leaky_relu = Op("leaky_relu", "leaky_relu({0}, {1})", lambda x, slope: x if x > 0 else slope * x,
                lambda x, slope, y: step(x) + slope * (1 - step(x)),
                lambda x, slope, y: minimum(x, 0),
                array="np.maximum({0}, 0) + {1} * np.minimum({0}, 0)")
absolute = Op("abs", "|{0}|", abs, lambda x, y: sign(x), array="np.abs({0})")
maximum = Op("maximum", "max({0}, {1})", max,
             lambda a, b, y: (1 + sign(a - b)) / 2, lambda a, b, y: (1 + sign(b - a)) / 2,
             array="np.maximum({0}, {1})", flat=True)
minimum: Op = Op("minimum", "min({0}, {1})", min,
                 lambda a, b, y: (1 + sign(b - a)) / 2, lambda a, b, y: (1 + sign(a - b)) / 2,
                 array="np.minimum({0}, {1})", flat=True)
step: Op = Op("step", "step({0})", lambda x: 1.0 if x > 0 else 0.0, lambda x, y: 0.0,
              array="np.sign(np.maximum({0}, 0))", flat=True)
detach = Op("detach", "detach({0})", float, lambda x, y: 0.0, array="{0}", flat=True)

# Any number of operands, in one node. Those of dot are the weights, the inputs, then the bias.
total = Op("total", "Σ({0})", sum, lambda xs, y: [1.0] * len(xs), variadic=True)
mean = Op("mean", "mean({0})", lambda xs: sum(xs) / len(xs),
          lambda xs, y: [1 / len(xs)] * len(xs), variadic=True)
dot = Op("dot", "Σ w·x + b", lambda xs: sum(map(operator.mul, xs, xs[len(xs) // 2 : -1]), xs[-1]),
         lambda xs, y: xs[(n := len(xs) // 2) : -1] + xs[:n] + (1.0,), variadic=True)
logsumexp: Op = Op("logsumexp", "logsumexp({0})",
                   lambda xs: (top := max(xs)) + math.log(sum([math.exp(x - top) for x in xs])),
                   lambda xs, y: softmax(xs), variadic=True)

# One output of a softmax, from its logit and the logsumexp of all the logits.
share = Op("softmax", "exp({0} − {1})", lambda z, normaliser: math.exp(z - normaliser),
           lambda z, normaliser, y: y, lambda z, normaliser, y: -y,
           array="np.exp({0} - {1})")

# Helpers for the rules above
sign: Op = Op("sign", "sign({0})", lambda x: float((x > 0) - (x < 0)), lambda x, y: 0.0,
              array="np.sign({0})", flat=True)
is_zero = Op("is_zero", "[{0} = 0]", lambda x: float(abs(x) == 0), lambda x, y: 0.0,
             array="1 - np.abs(np.sign({0}))", flat=True)
bell: Op = Op("bell", "1/(1 + {0}²)", lambda x: 1 / (1 + x * x), lambda x, y: -2 * (x * y) * y,
              array="1 / (1 + {0} ** 2)")
normal_pdf: Op = Op("normal_pdf", "φ({0})", lambda x: math.exp(-x * x / 2) / math.sqrt(2 * math.pi),
                    lambda x, y: -x * y,
                    array="np.exp(-{0} ** 2 / 2) / np.sqrt(2 * np.pi)")
normal_cdf: Op = Op("normal_cdf", "Φ({0})", lambda x: math.erfc(-x / math.sqrt(2)) / 2,
                    lambda x, y: normal_pdf(x),
                    array="erfc(-{0} / np.sqrt(2)) / 2")
peak = Op("peak", "max({0})", max, lambda xs, y: [0.0] * len(xs), flat=True, variadic=True)

# fmt: on

TABLE = {op.name: op for op in list(globals().values()) if isinstance(op, Op)}


def softmax(xs: Sequence[Any]) -> list[Any]:
    """exp(x − logsumexp(xs)) for each x: n + 1 nodes, where a full Jacobian needs n² edges."""
    xs, normaliser = normalised(xs)
    return [share(x, normaliser) for x in xs]


def normalised(xs: Sequence[Any]) -> tuple[list[Any], Any]:
    """Logits with their logsumexp. Shifting them all alike changes no probability, and keeps the
    digits that huge ones would round away. Ordinary ones are left alone, for a simpler graph."""
    try:
        top = max(getattr(x, "data", x) for x in xs)
    except TraceError:
        shift = peak(*xs)
        xs = [x - shift for x in xs]
        return xs, log(total(*map(exp, xs)))
    xs = [x - top for x in xs] if abs(top) > 1000 else list(xs)
    return xs, logsumexp(*xs)


def _both_zero(a: Any, b: Any) -> Any:
    """1 or 0. It steers the power rule past 0 × ∞ at 0⁰ and 0ᵇ, where the slope is simply 0."""
    try:
        return a == 0 and b == 0
    except TraceError:
        return is_zero(a) * is_zero(b)
