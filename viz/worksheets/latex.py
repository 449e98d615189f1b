"""Any text as LaTeX that plain pdflatex compiles, and that never runs as a command."""

import unicodedata
from collections.abc import Callable
from itertools import groupby

_MATH = {
    "αβγδεζηθικλμ": "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu",
    "νξπρςστυφχψω": "nu xi pi rho varsigma sigma tau upsilon varphi chi psi omega",
    "ΓΔΘΛΞΠΣΦΨΩ": "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
    "∂×·√ℓ∇∆ϵϕµ→": "partial times cdot surd ell nabla Delta epsilon phi mu to",
}
_SYMBOLS = {
    character: rf"\ensuremath{{\{command}}}"
    for characters, commands in _MATH.items()
    for character, command in zip(characters, commands.split(), strict=True)
}
_SYMBOLS |= {c: rf"\ensuremath{{{c}}}" for c in "<>|"} | {c: "\\" + c for c in "#%&"}
_SYMBOLS |= {c: rf"\texttt{{\char{ord(c)}}}" for c in '\\{}$_^~"`'}
_SYMBOLS |= {c: f"{{{c}}}" for c in "[]*"}  # after `\\`, these would start an argument
_SYMBOLS |= {"-": "-{}", "'": "'{}", "’": "'", "…": r"\dots{}"}
_SYMBOLS |= {"−": r"\ensuremath{-}", "′": r"\ensuremath{'}"}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0307\u0308\u030c\u0327", "`'^~=.\"vc"))
_MATH_ACCENTS = dict(zip("\u0302\u0303\u0304\u0307\u20d7", ["hat", "tilde", "bar", "dot", "vec"]))
_LONGEST_WORD = 16  # letters; a longer one may be broken anywhere, so that it stays in its column
_SHIFTS = {"<sub>": "textsubscript", "<super>": "textsuperscript"}


def latex(text: str, as_picture: Callable[[str], str]) -> str:
    """`as_picture` is given each run of letters that LaTeX's own fonts lack, such as Thai."""
    return " ".join(_word(_letters(word), as_picture) for word in text.split(" "))


def _word(letters: list[str], as_picture: Callable[[str], str]) -> str:
    pieces = []
    for known, run in groupby(letters, lambda letter: _spelled(letter) is not None):
        if known:
            pieces += [str(_spelled(letter)) for letter in run]
        else:
            pieces.append(as_picture("".join(run)))
    return (r"\allowbreak{}" if len(letters) > _LONGEST_WORD else "").join(pieces)


def _letters(text: str) -> list[str]:
    """Each character together with the marks that sit on it."""
    letters: list[str] = []
    for character in text:
        if letters and unicodedata.category(character).startswith("M"):
            letters[-1] += character
        else:
            letters.append(character)
    return letters


def _spelled(letter: str) -> str | None:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    shift = _SHIFTS.get(unicodedata.decomposition(base).partition(" ")[0])
    if shift and not marks:
        parts = [_spelled(c) for c in unicodedata.normalize("NFKD", base)]
        return None if None in parts else rf"\{shift}{{{''.join(map(str, parts))}}}"
    spelled = _SYMBOLS.get(base, base if " " <= base <= "~" else None)
    if spelled is None or not marks:
        return spelled
    mark = "".join(marks)
    if base.isascii() and base.isalpha() and mark in _ACCENTS:
        return rf"\{_ACCENTS[mark]}{{{spelled}}}"
    if base.isalpha() and mark in _MATH_ACCENTS:
        return rf"\ensuremath{{\{_MATH_ACCENTS[mark]}{{{spelled}}}}}"
    return None
