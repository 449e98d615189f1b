"""LaTeX, printed by SymPy with terms and factors in the order of the chain rule."""

import re
import unicodedata
from collections import Counter
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

from autograd import ops
from autograd.formulas.converting import Converter
from autograd.text import digits_for, number, subscript
from autograd.value import Value
from autograd.walking.expressions import Expression, Part
from autograd.walking.graph import Graph
from autograd.walking.notation import SUM, readable

_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho "
_GREEK += "varsigma sigma tau upsilon varphi chi psi omega"
_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_LETTERS = dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _GREEK.split()))
_LETTERS |= dict(zip("ΓΔΘΛΞΠΣΦΨΩ", _CAPITALS.split()))
_SIGNS = {letter: rf"\{name} " if name != "o" else name for letter, name in _LETTERS.items()}
_SIGNS |= {mark: "\\" + mark for mark in "#$%&_{} "} | {"\\": r"\backslash ", "^": r"\hat{\ }"}
_SIGNS |= {
    "~": r"\sim ",
    "<": "{<}",
    ">": "{>}",
    "′": "{}'",
    "'": "{}'",
    "−": "-",
    "∂": r"\partial ",
}
_SIGNS |= {"…": r"\dots "} | {subscript(n): f"{{}}_{n}" for n in range(10)}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot"}
# One letter, perhaps with an accent, an index and a superscript: ŷ, w1, w2_1, h_{t-1}, x^{(2)}
_MATHEMATICAL = re.compile(
    r"([A-Za-zΑ-Ωα-ω])([\u0302-\u0304\u0307]?)"
    r"(?:_?(\d+(?:_\d+)*)|_([A-Za-z0-9]+)|_\{([^{}]+)\})?(?:\^\{([^{}]+)\}|\^(\d+|\(\w+\)))?"
)
_PLAIN_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_MARKS = {"[": r"\left[", "]": r"\right]", "|{0}|": r"\left|{0}\right|", "≤": r"\le", "≠": r"\ne"}
_MARKS |= {" is ": r"\text{{ is }}"}


class _Printer(LatexPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: Any) -> str:
        return str(symbol.name)


class Typesetter(Converter):
    """Names and functions become symbols that are already typeset, so that σ(z) stays σ(z)."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self._names = {node: typeset_name(graph.name(node)) for node in graph.nodes}
        self._uses = Counter(self._names.values())
        self._print = _Printer({"order": "none", "mul_symbol": r"\,"}).doprint

    def name(self, node: Value) -> str:
        clashes = self._uses[self._names[node]] > 1  # as w1 and w_1 would
        return _upright(self.graph.name(node)) if clashes else self._names[node]

    def write(self, part: Part, room: int) -> str:
        return str(self._print(self.convert(readable(part, room))))

    def symbol(self, node: Value) -> Any:
        name = self.name(node)
        loose = name.startswith(r"\mathrm") and self.graph.name_term(node).binding == SUM
        return sp.Symbol(rf"\left({name}\right)" if loose else name)

    def number(self, x: float) -> Any:
        text = number(abs(x), digits_for(x, self.graph.digits, typed=7))
        mantissa, _, exponent = text.partition("e")
        typeset = rf"{mantissa} \times 10^{{{exponent}}}" if exponent else text
        return self.product(-1 if x < 0 else 1, int(text) if text.isdigit() else sp.Symbol(typeset))

    def sum(self, terms: list[Any]) -> Any:
        return sp.Add(*[x for term in terms for x in sp.Add.make_args(term)], evaluate=False)

    def product(self, *factors: Any) -> Any:
        flat = [x for factor in factors for x in sp.Mul.make_args(sp.S(factor))]
        coefficient = sp.Mul(*[x for x in flat if x.is_Rational])
        rest = [x for x in flat if not x.is_Rational]
        rest.sort(key=lambda x: not (x.is_Symbol and x.name[0].isdigit()))  # decimals first
        return sp.Mul(*([] if coefficient == 1 else [coefficient]), *rest, evaluate=False)

    def power(self, base: Any, exponent: Any) -> Any:
        if exponent == -1 and ((base.is_Rational and base) or base.is_Pow):
            return (
                1 / base if base.is_Rational else self.power(base.base, self.product(-1, base.exp))
            )
        return base if exponent == 1 else sp.Pow(base, exponent, evaluate=False)

    def function(self, part: Expression) -> Any:
        items, notation = [self._print(self.convert(x)) for x in part.parts], part.op.notation
        if not items:
            return sp.Symbol(_typeset_word(notation))
        if call := re.fullmatch(r"(?s)(.+)\([^()]*\)([₀-₉]*)", notation):
            name, listed = call[1].format(), ", ".join(items)
            if part.op is ops.sqrt:
                return sp.Symbol(rf"\sqrt{{{listed}}}")
            return sp.Symbol(rf"{_typeset_word(name)}\left({listed}\right){_typeset_word(call[2])}")
        for mark, typeset in _MARKS.items():
            notation = notation.replace(mark, typeset)
        return sp.Symbol(notation.format(*[", ".join(items)] if part.op.variadic else items))


def typeset_name(name: str) -> str:
    """Mathematics where that is plainly meant, and otherwise the name as it was typed."""
    spelled = re.sub("(?=[₀-₉])", "_", name, count=1).translate(_PLAIN_DIGITS)
    if not (match := _MATHEMATICAL.fullmatch(unicodedata.normalize("NFD", spelled))):
        return _upright(name)
    letter, accent, digits, word, braced, *raised = match.groups("")
    typeset = rf"\{_ACCENTS[accent]}{{{_escaped(letter)}}}" if accent else _escaped(letter)
    for mark, script in zip("_^", (digits.replace("_", ",") + word + braced, "".join(raised))):
        if script:
            script = _upright(script) if re.search("[A-Za-z]{3}", script) else _escaped(script)
            typeset += f"{mark}{{{script}}}"
    return typeset


def _typeset_word(word: str) -> str:
    """The name of a function or a constant: σ, tanh, log₂, π."""
    stem = word.rstrip("₀₁₂₃₄₅₆₇₈₉")
    index = word[len(stem) :].translate(_PLAIN_DIGITS)
    typeset = _upright(stem) if len(stem.rstrip("′")) > 1 else _escaped(stem)
    return typeset + (f"_{{{index}}}" if index else "")


def _upright(text: str) -> str:
    return rf"\mathrm{{{_escaped(text)}}}"


def _escaped(text: str) -> str:
    """For mathematics mode, where LaTeX, MathJax and KaTeX all read these escapes alike."""
    text = "".join(c if c.isprintable() else " " for c in text)
    pieces = re.findall(rf"[^\x00-\x7f{''.join(map(re.escape, _SIGNS))}]+|.", text)
    return "".join(_SIGNS.get(x) or (x if x.isascii() else rf"\text{{{x}}}") for x in pieces)
