"""Reading printed formulas back as Python, to check them against numbers."""

import math
import random
import re

import autograd as ag
from autograd import DomainError, Value, ops

FUNCTIONS = ops.TABLE | {
    "ln": ops.log,
    "σ": ops.sigmoid,
    "φ": ops.normal_pdf,
    "Φ": ops.normal_cdf,
    "π": math.pi,
    "softmax": lambda *zs: [None, *ag.softmax(zs)],
}
_TEXT = {"−": "-", "·": "*", "×": "*", "^": "**", "²": "**2", "³": "**3", "√": "sqrt", ")(": ")*("}
_TEXT |= {"log₂": "log2", "log₁₀": "log10", "₁": "[1]", "₂": "[2]", "₃": "[3]"}
_LATEX = {r"\left": "", r"\right": "", r"\,": "*", r"\cdot": "*", r"\times": "*", "^": "**"}
_LATEX |= {r"\sigma ": "σ", r"\varphi ": "φ", r"\Phi ": "Φ", r"\pi ": "π", r"\sqrt": "sqrt"}


def read_text(text, numbers):
    for written, python in _TEXT.items():
        text = text.replace(written, python)
    return eval(text, FUNCTIONS | numbers)


def read_latex(text, numbers):
    text = re.sub(r"(?<=\))_\{(\d)\}", r"[\1]", re.sub(r"\\mathrm\{(\w+)\}", r"\1", text))
    text = re.sub(r"_\{(\d+)\}", r"\1", text)
    for written, python in _LATEX.items():
        text = text.replace(written, python)
    text = text.replace("{", "(").replace("}", ")")
    while (start := text.rfind(r"\frac")) >= 0:
        middle = _closing(text, start + 5)
        end = _closing(text, middle)
        text = f"{text[:start]}({text[start + 5 : middle]}/{text[middle:end]}){text[end:]}"
    return eval(text, FUNCTIONS | numbers)


def _closing(text, start):
    depth = 0
    for i in range(start, len(text)):
        depth += (text[i] == "(") - (text[i] == ")")
        if not depth:
            return i + 1


UNARY = [ag.exp, ag.log, ag.sqrt, ag.sin, ag.cos, ag.tanh, ag.sigmoid, ag.arctan, ag.erf]
UNARY += [ag.log2, ag.log10, ag.gelu, lambda x: -x, lambda x: x**2, lambda x: x**-1.5]
UNARY += [lambda x: x * -3, lambda x: 2 - x, lambda x: x / 3, lambda x: -0.7 / x, lambda x: 2**x]
BINARY = [ops.add, ops.sub, ops.sub, ops.mul, ops.mul, ops.div, ops.div, ops.power]
BINARY += [lambda a, b: ag.dot([a, -2], [b, a], b), lambda a, b: ag.softmax([a, b, a])[1]]
BINARY += [lambda a, b: ag.logsumexp([a, b]), lambda a, b: ag.mean([a, b, a])]


def random_graph(seed):
    """Three leaves and a result, with a third of the nodes between them named."""
    rng = random.Random(seed)
    nodes = [Value(rng.uniform(-2, 2), name) for name in "abc"]
    length = rng.randint(4, 11)
    while len(nodes) < length:
        a, b = rng.choice(nodes[-2:]), rng.choice(nodes)
        try:
            node = rng.choice(UNARY)(a) if rng.random() < 0.4 else rng.choice(BINARY)(a, b)
        except DomainError:
            continue
        if 1e-3 < abs(node.data) < 1e3:
            nodes.append(node.named(f"n{len(nodes)}") if rng.random() < 1 / 3 else node)
    return nodes[-1].named("L")


def differentiable_graphs(count):
    for seed in range(count):
        result = random_graph(seed)
        try:
            result.backward()
        except DomainError:
            continue
        yield result
