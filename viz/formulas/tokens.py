"""Cutting a formula into tokens, each of which remembers where it was typed."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_FORMULA = 10_000  # characters

# Each way to type a sign, and how Python spells it. Its `~` is free to stand for the root.
_SPELLINGS = {
    "+": "+", "-": "-−–‐‑", "*": "*×·⋅∙•∗", "/": "/÷∕⁄", "**": "^ˆ", "~": "√",
    "(": "([{", ")": ")]}", "|": "|∣", ",": ",", "=": "=≔", ";": ";\n",
}  # fmt: skip
_SIGNS = {typed: sign for sign, spellings in _SPELLINGS.items() for typed in spellings}

# Tokens are matched in a sketch of the text, where `a` is any letter and `_` is any mark that
# may continue a name, since `re` has no class for either.
_TOKEN = re.compile(
    r"""(?P<number>(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|½)
      | (?P<name>[ae]([ae_\d]|⁽[²ae]+⁾)*)
      | (?P<exponent>⁻?²+)
      | (?P<sign>\*\*|[-+*/^~()|,=;])
      | (?P<unknown>[^ ])""",
    re.VERBOSE,
)


class FormulaError(ValueError):
    """A fault in a formula, told in one line that marks the place."""


class Token(NamedTuple):
    kind: str  # "number", "name", "exponent", or a sign as Python spells it
    source: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    def through(self, last: "Token") -> "Token":
        return self._replace(end=last.end)

    def fault(self, problem: str) -> FormulaError:
        """`column 5, in "L = >>2x<< + b": ...`"""
        *earlier, before = self.source[: self.start].split("\n")
        after = self.source[self.end :].partition("\n")[0]
        line = f"line {len(earlier) + 1}, " if "\n" in self.source else ""
        left = before if len(before) <= 24 else "..." + before[-21:]
        excerpt = f"{left}>>{brief(self.text)}<<{brief(after)}".strip()
        excerpt = "".join(c if c.isprintable() else " " for c in excerpt)
        return FormulaError(f'{line}column {len(before) + 1}, in "{excerpt}": {problem}')


def brief(text: str) -> str:
    """The start of a text that may be too long to quote."""
    return text if len(text) <= 24 else text[:21] + "..."


def tokens(source: str) -> Iterator[Token]:
    if len(source) > LONGEST_FORMULA:
        raise FormulaError(
            f"the formula has {len(source):,} characters, and the limit is {LONGEST_FORMULA:,}"
        )
    for match in _TOKEN.finditer("".join(map(_sketch, source))):
        kind = match[0].replace("^", "**") if match.lastgroup == "sign" else str(match.lastgroup)
        token = Token(kind, source, *match.span())
        if kind == "unknown":
            called = unicodedata.name(token.text, f"U+{ord(token.text):04X}").lower()
            raise token.fault(f"this character ({called}) has no meaning in a formula")
        yield token


def is_name(text: str) -> bool:
    match = _TOKEN.fullmatch("".join(map(_sketch, text)))
    return match is not None and match.lastgroup == "name"


def _sketch(character: str) -> str:
    category = unicodedata.category(character)
    if character in "⁰¹²³⁴⁵⁶⁷⁸⁹":
        return "²"
    if character in "⁻⁽⁾":
        return character
    if category[0] == "M" or character in "₀₁₂₃₄₅₆₇₈₉₊₋'′’\u200c\u200d":
        return "_"
    if unicodedata.decomposition(character).startswith("<wide>"):
        character = unicodedata.normalize("NFKC", character)[0]
    if character in _SIGNS:
        return _SIGNS[character].replace("**", "^")
    if character.isalpha() or character in "_∆∇":
        return "e" if character in "eE" else "a"
    if character.isdecimal() or character == ".":
        return character
    if character in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞":
        return "½"
    return " " if character.isspace() or category == "Cf" else "?"
