"""Cutting a formula, plain or LaTeX, into tokens that remember where they were typed."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from viz.formulas.functions import function_called
from viz.formulas.names import BRACED, COMMAND, END, GREEK, ONE_LETTER, WORD, shown

LONGEST_FORMULA = 10_000  # characters

_SPELLINGS = {
    "-": "−–‐‑", "*": "×·⋅∙•∗", "/": "÷∕⁄", "^": "ˆ", "|": "∣‖", "=": "≔≡", "é": "∆∇",
    "\n": "\u2028\u2029",
    "'": "₀₁₂₃₄₅₆₇₈₉₊₋′’\u200c\u200d", "²": "⁰¹²³⁴⁵⁶⁷⁸⁹", "½": "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞",
}  # fmt: skip
_SKETCHED = {typed: sign for sign, spellings in _SPELLINGS.items() for typed in spellings}


def _commands(words: str) -> str:
    return rf"\\(?:{words}){END}"


def _sized(side: str, bracket: str) -> str:
    r"""A bracket, perhaps as `\left(` or `{\bigl(}`."""
    size = rf"\\(?:{side}|[Bb]igg?{side[0]}?)\s*"
    return rf"\{{{size}(?:{bracket})\s*\}}|(?:{size})?(?:{bracket})"


_BAR = r"\\?\||" + _commands("[Vv]ert")
_BLOCK = r"\{(?:equation|align|aligned|gather|split|multline)\*?\}"
_RAISED = "(?:[⁺⁻]?[²ˣ])"
# Each kind of token with its pattern, and the first that matches counts.
_KINDS = {
    " ": rf"[^\S\r\n]|[$&~]|\\[,;:! ()[\]]|\{{?\\begin{_BLOCK}|\\end{_BLOCK}\}}?"
    rf"|\\(?:label|tag){BRACED}|(?:np|math|torch)\.(?=[a-z])|"
    + _commands("displaystyle|textstyle|nonumber|notag"),
    "\n": r"[\r\n]|\\\\(?:\[\d+[a-z]{2}\])?|" + _commands("q?quad"),
    "number": r"(?:\d+\{,\}\d+|\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|½",
    "exponent": rf"(?:[⁺⁻]?²|[⁺⁻]ˣ|(?<=[e)\d])ˣ){_RAISED}*",
    "^": r"\^|\*\*",
    "*": r"\*|" + _commands("cdot|times|ast"),
    "/": "/|" + _commands("div"),
    "=": ":?=|" + _commands("coloneqq|equiv|triangleq"),
    "frac": _commands("[dtc]?frac"),
    "over": _commands("over"),
    "sqrt": _commands("sqrt"),
    "|(": rf"\\(?:left|[Bb]igg?l)\s*(?:{_BAR})|" + _sized("left", _commands("l[Vv]ert")),
    "|)": rf"\\(?:right|[Bb]igg?r)\s*(?:{_BAR})|" + _sized("right", _commands("r[Vv]ert")),
    "|": rf"(?:\\[Bb]igg?\s*)?(?:{_BAR})",
    "(": _sized("left", r"[(\[]|\\\{"),
    ")": _sized("right", r"[)\]]|\\\}|\}"),
    "name": rf"e(?=ˣ)|{COMMAND}|{WORD}",
    "sign": r"[-+√,;.{]",
    "unknown": "(?s:.)",
}
_TOKEN = re.compile("|".join(f"(?P<_{i}>{pattern})" for i, pattern in enumerate(_KINDS.values())))
_WRAPPER = re.compile(r"(?m)^([ $]*)\{(\\(?:display|text)style.*)\}(?=[ $.,\r]*$)")  # Wikipedia's

# What books print that means something else than it would be read as, or than one number.
_DERIVATIVE = r"\\[dt]?frac\s*\{\s*(d|\\mathrm\s*\{d\})[^{}]*\}\s*\{\s*\1 ?[A-Za-z\\]|\\partial|∂"
_REFUSED = {
    _DERIVATIVE + r"|\bd/d[a-z]\b ?[\w(\[]": "leave out the derivative sign, and give the function",
    r"\\sum|\\prod|[∑∏]": "write the terms out, as in w_1 x_1 + w_2 x_2",
    r"\\top|\\intercal|[ᵀ⊤]": "inputs are single numbers, so write the terms of the product out",
    r"\\begin\{cases\}|[<>≤≥]": "there are no conditions; use max, min, relu or step",
}


class FormulaError(ValueError):
    """A fault in a formula, told in one line that marks the place."""


class Token(NamedTuple):
    kind: str  # a key of _KINDS, or the sign itself
    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def name(self) -> str:
        return shown(self.text)

    def through(self, last: "Token") -> "Token":
        return self._replace(end=last.end)

    def fault(self, problem: str) -> FormulaError:
        """`column 5, in "L = >>1/2x<< + b": ...`"""
        *earlier, before = self.source[: self.start].split("\n")
        after = self.source[self.end :].partition("\n")[0]
        line = f"line {len(earlier) + 1}, " if "\n" in self.source else ""
        left = before if len(before) <= 24 else "..." + before[-21:]
        excerpt = f"{left}>>{brief(self.text, 60)}<<{brief(after)}".strip()
        message = f'{line}column {len(before) + 1}, in "{excerpt}": {problem}'
        return FormulaError("".join(c if c.isprintable() else " " for c in message))

    def two_ways(self, first: str, second: str) -> FormulaError:
        """The fault of a text that is ambiguous. Either reading may be typed in its place."""
        advice = f"write {first} or {second}" if len(self.text) <= 60 else "add brackets"
        return self.fault(f"this can be read in two ways; {advice}")


def brief(text: str, length: int = 24) -> str:
    """The start of a text that may be too long to quote."""
    return text if len(text) <= length else text[: length - 3] + "..."


def is_latex(source: str) -> bool:
    """If so, `wx` is a product and braces are not seen. LaTeX does not multiply with `*`."""
    return bool(re.search(r"[\\$]", source) or (re.search(r"[_^]\{", source) and "*" not in source))


def tokens(source: str) -> Iterator[Token]:
    if len(source) > LONGEST_FORMULA:
        raise FormulaError(
            f"the formula has {len(source):,} characters, and the limit is {LONGEST_FORMULA:,}"
        )
    if source.count("$") % 2:
        problem = "this $ has no partner; a shell keeps LaTeX whole only in single quotes"
        raise Token("$", source, place := source.rindex("$"), place + 1).fault(problem)
    for pattern, problem in _REFUSED.items():
        if found := re.search(pattern, source):
            raise Token("unknown", source, *found.span()).fault(problem)
    kinds = list(_KINDS)
    for match in _TOKEN.finditer(_WRAPPER.sub(r"\1 \2 ", _sketch(source))):
        kind = kinds[int(str(match.lastgroup)[1:])]
        token = Token(match[0].replace("{", "(") if kind == "sign" else kind, source, *match.span())
        if kind == "unknown" or (match[0] == "~" and not is_latex(source)):
            called = unicodedata.name(token.text, f"U+{ord(token.text):04X}").lower()
            raise token.fault(f"this character ({called}) has no meaning in a formula")
        if kind == "name":
            _check_name(token)
        if kind != " ":
            yield token


def letters(word: Token) -> list[Token]:
    """A word as LaTeX reads it, one letter at a time: `w_1x_1` is w_1 and x_1."""
    sketch = _sketch(word.text)
    if sketch[0] == "_":
        raise word.fault("a subscript belongs right after its name, as in x_1^2")
    if not re.fullmatch(f"(?>{ONE_LETTER})+", sketch):
        return [word]
    spans = [letter.span() for letter in re.finditer(ONE_LETTER, sketch)]
    return [word._replace(start=word.start + a, end=word.start + b) for a, b in spans]


def is_name(text: str) -> bool:
    return bool(re.fullmatch(f"{COMMAND}|{WORD}", _sketch(text)))


def _check_name(token: Token) -> None:
    command = re.match(r"\\[A-Za-z]+(?=$|\s*[_^'])", token.text)
    is_function = function_called(token.name) or token.name.startswith("log_")
    if command and not is_function and not re.match(GREEK, token.text):
        raise token.fault(f"{brief(token.text)} is not among the LaTeX that is understood")
    if re.match(r"\{?\\text\w*\s*\{( |[^{}]* \})", token.text) or not is_name(token.name):
        raise token.fault("only a name may stand here, with no words or arithmetic in it")


def _sketch(text: str) -> str:
    """The text in few characters, since `re` has no class for a letter, a mark or a superscript."""
    return text if text.isascii() else "".join(map(_sketched, text))


def _sketched(character: str) -> str:
    category, form = unicodedata.category(character), unicodedata.decomposition(character)
    if character.isascii() or character in "⁺⁻⁽⁾√" or character.isdecimal():
        return character
    if character in _SKETCHED:
        return _SKETCHED[character]
    if form.startswith("<wide>"):
        return _sketched(unicodedata.normalize("NFKC", character)[0])
    if character.isalpha():
        return "ˣ" if form.startswith("<super>") else "'" if form.startswith("<sub>") else "é"
    if category[0] == "M":
        return "'"
    return " " if character.isspace() or category == "Cf" else "?"
