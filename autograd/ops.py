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

from autograd.op import TABLE, Lookup, Op, place

__all__ = ["TABLE"]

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
           lambda a, b, y: b * a ** (b - 1), lambda a, b, y: y * log(a),
           level=lambda a, b: ((a == 0) & (b == 0), (a == 0) & (b > 0)),  # a⁰ and 0ᵇ are constant
           array="{0} ** {1}")

# Smooth functions
exp = Op("exp", "exp({0})", math.exp, lambda x, y: y, array="np.exp({0})")
log: Op = Op("log", "ln({0})", math.log, lambda x, y: 1 / x, array="np.log({0})")
log2 = Op("log2", "log₂({0})", math.log2, lambda x, y: 1 / (x * math.log(2)), array="np.log2({0})")
log10 = Op("log10", "log₁₀({0})", math.log10, lambda x, y: 1 / (x * math.log(10)),
           array="np.log10({0})")
log1p = Op("log1p", "log1p({0})", math.log1p, lambda x, y: 1 / (1 + x), array="np.log1p({0})")
sqrt = Op("sqrt", "√({0})", math.sqrt, lambda x, y: 1 / (2 * y), array="np.sqrt({0})",
          remedy="For a norm squared, sum the squares; otherwise add 1e-12 under the root")
sin: Op = Op("sin", "sin({0})", math.sin, lambda x, y: cos(x), array="np.sin({0})")
cos: Op = Op("cos", "cos({0})", math.cos, lambda x, y: -sin(x), array="np.cos({0})")
tan = Op("tan", "tan({0})", math.tan, lambda x, y: 1 + y**2, array="np.tan({0})")
arctan = Op("arctan", "arctan({0})", math.atan, lambda x, y: bell(x), array="np.arctan({0})")
sinh: Op = Op("sinh", "sinh({0})", math.sinh, lambda x, y: cosh(x), array="np.sinh({0})")
cosh: Op = Op("cosh", "cosh({0})", math.cosh, lambda x, y: sinh(x), array="np.cosh({0})")
erf = Op("erf", "erf({0})", math.erf, lambda x, y: 2 / math.sqrt(math.pi) * gauss(x),
         array="erf({0})")

# Activations. Their values are arranged so that exp never overflows. Books write the first two
# slopes as 1 − y² and y(1 − y), which are the same but lose their digits as y nears 1.
tanh: Op = Op("tanh", "tanh({0})", math.tanh, lambda x, y: sech(x) ** 2, array="np.tanh({0})")
sigmoid: Op = Op("sigmoid", "σ({0})", lambda x: 1 / (1 + math.exp(-x)) if x > -709.78 else 0.0,
                 lambda x, y: y * sigmoid(-x),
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
maximum: Op = Op("maximum", "max({0})", max, lambda xs, y: _split_among_equal(xs, y),
                 flat=True, variadic=True)
minimum: Op = Op("minimum", "min({0})", min, lambda xs, y: _split_among_equal(xs, y),
                 flat=True, variadic=True)
step: Op = Op("step", "step({0})", lambda x: 1.0 if x > 0 else 0.0, lambda x, y: 0.0,
              array="np.sign(np.maximum({0}, 0))", flat=True)
detach = Op("detach", "detach({0})", float, lambda x, y: 0.0, array="{0}", flat=True)

# Choices. Of take's operands, the first is an index into the rest.
where = Op("where", "where({0}, {1}, {2})", lambda c, a, b: a if c else b,
           lambda c, a, b, y: 0.0, lambda c, a, b, y: unequal(c, 0), lambda c, a, b, y: equal(c, 0),
           array="np.where({0}, {1}, {2})", flat=True)
take = Lookup("take", "take({0})", lambda xs: xs[1 + place(xs[0], len(xs) - 1)],
              lambda xs, y: [0.0, *[equal(xs[0], i) for i in range(len(xs) - 1)]],
              flat=True, variadic=True)

# Sums of any number of operands, in one node
total = Op("total", "Σ({0})", sum, lambda xs, y: [1.0] * len(xs), variadic=True)
mean = Op("mean", "mean({0})", lambda xs: sum(xs) / len(xs),
          lambda xs, y: [1 / len(xs)] * len(xs), variadic=True)
logsumexp: Op = Op("logsumexp", "logsumexp({0})",
                   lambda xs: (top := max(xs)) + math.log(sum([math.exp(x - top) for x in xs])),
                   lambda xs, y: _softmax(xs), variadic=True)

# One output of a softmax, from its logit and the logsumexp of all the logits.
share = Op("softmax", "exp({0} − {1})", lambda z, normaliser: math.exp(z - normaliser),
           lambda z, normaliser, y: y, lambda z, normaliser, y: -y,
           array="np.exp({0} - {1})")

# Helpers for the rules above
sign: Op = Op("sign", "sign({0})", lambda x: float((x > 0) - (x < 0)), lambda x, y: 0.0,
              array="np.sign({0})", flat=True)
sech: Op = Op("sech", "sech({0})", lambda x: 1 / math.cosh(x) if abs(x) < 710 else 0.0,
          lambda x, y: -y * tanh(x),
          array="1 / np.cosh({0})")
gauss: Op = Op("gauss", "exp(−{0}²)", lambda x: math.exp(-x * x), lambda x, y: -2 * (x * y),
           array="np.exp(-{0} ** 2)")
bell: Op = Op("bell", "1/(1 + {0}²)", lambda x: 1 / (1 + x * x), lambda x, y: -2 * (x * y) * y,
              array="1 / (1 + {0} ** 2)")
normal_pdf: Op = Op("normal_pdf", "φ({0})", lambda x: math.exp(-x * x / 2) / math.sqrt(2 * math.pi),
                    lambda x, y: -x * y,
                    array="np.exp(-{0} ** 2 / 2) / np.sqrt(2 * np.pi)")
normal_cdf: Op = Op("normal_cdf", "Φ({0})", lambda x: math.erfc(-x / math.sqrt(2)) / 2,
                    lambda x, y: normal_pdf(x),
                    array="erfc(-{0} / np.sqrt(2)) / 2")

# What rounding takes from 1 − σ(x). It is 0 on paper, but all that is left once σ(x) rounds to 1.
residue = Op("residue", "ε({0})", lambda x: sigmoid(-x) - (1 - sigmoid(x)), lambda x, y: 0.0,
             flat=True)

# Comparisons, as 1 or 0
_NO_SLOPE = (lambda a, b, y: 0.0,) * 2
less = Op("less", "[{0} < {1}]", lambda a, b: 1.0 * (a < b), *_NO_SLOPE,
          array="1.0 * ({0} < {1})", flat=True)
at_most = Op("at_most", "[{0} ≤ {1}]", lambda a, b: 1.0 * (a <= b), *_NO_SLOPE,
             array="1.0 * ({0} <= {1})", flat=True)
equal: Op = Op("equal", "[{0} = {1}]", lambda a, b: 1.0 * (a == b), *_NO_SLOPE,
           array="1.0 * ({0} == {1})", flat=True)
unequal: Op = Op("unequal", "[{0} ≠ {1}]", lambda a, b: 1.0 * (a != b), *_NO_SLOPE,
             array="1.0 * ({0} != {1})", flat=True)

# fmt: on


def split_dot(operands: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any], Any]:
    """The weights, the inputs and the bias, which a dot has as one list in that order."""
    size = len(operands) // 2
    return operands[:size], operands[size:-1], operands[-1]


def _dot(operands: Sequence[Any]) -> Any:
    ws, xs, bias = split_dot(operands)
    return sum(map(operator.mul, ws, xs), bias)


def _dot_slopes(operands: Sequence[Any], _y: Any) -> Sequence[Any]:
    ws, xs, _bias = split_dot(operands)
    return (*xs, *ws, 1.0)  # a weight's slope is its input, and an input's is its weight


dot = Op("dot", "Σ w·x + b", _dot, _dot_slopes, variadic=True)

TABLE.update({op.name: op for op in list(globals().values()) if isinstance(op, Op)})


def _softmax(xs: Sequence[Any]) -> list[Any]:
    top = detach(maximum(*xs))  # shifting all alike changes no share, and exp cannot overflow
    powers = [exp(x - top) for x in xs]
    whole = total(*powers)
    return [power / whole for power in powers]


def _split_among_equal(xs: Sequence[Any], y: Any) -> list[Any]:
    """The operand that became the result has slope 1. Those that tie for it split that evenly."""
    winners = [equal(x, y) for x in xs]
    count = total(*winners)
    return [winner / count for winner in winners]
