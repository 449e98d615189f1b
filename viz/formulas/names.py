"""Names: how LaTeX writes them, how they are shown, and how people type them at a shell."""

import re
import unicodedata
from functools import lru_cache

_LETTERS = "αβγδεζηθικλμνξπρστυφχψω"
_CALLED = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in _LETTERS
}
_CALLED |= {letter.upper(): word.title() for letter, word in _CALLED.items()} | {"ℓ": "ell"}
_GREEK = {word: letter for letter, word in _CALLED.items()}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307", "vec": "\u20d7"}
_CALLED |= {mark: word for word, mark in _ACCENTS.items()}
_RAISED = str.maketrans("0123456789+-ijklLt", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁱʲᵏˡᴸᵗ")

# These patterns are for a sketch of the text, in which é is any letter beyond ASCII and ' any mark.
BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
END = "(?![A-Za-z])"
_LETTER = "[A-Za-zé]"
_ACCENT = rf"\\(?:wide)?({'|'.join(_ACCENTS)}|overline){END}"
_FONT = (
    rf"\\(?:operatorname\*?|math(?:rm|bf|it|sf|cal|scr)|text(?:rm|bf|it)?|boldsymbol|bm|rm){END}"
)
GREEK = rf"\\(?:var)?({'|'.join(_GREEK)}){END}"
_STYLED = rf"(?:(?:{_ACCENT}|{_FONT})\s*)+(?:{BRACED}|{GREEK}|{_LETTER})"
_SUBSCRIPT = rf"\s*_\s*(?:{BRACED}|{_STYLED}|{GREEK}|\d+|{_LETTER})"
_LAYER = r"(?<!e)\s*\^\s*\{\s*[(\[](\d+|[ijklLt](?:\s*[-+]\s*\d)?)[)\]]\s*\}"
_SUFFIX = rf"{_SUBSCRIPT}|{_LAYER}|'|⁽[²ˣéA-Za-z⁺⁻]+⁾"
COMMAND = rf"(?:\\Delta\s*{_LETTER}|{_STYLED}|\{{\s*{_STYLED}\s*\}}|\\[A-Za-z]+)(?:{_SUFFIX})*"
WORD = rf"[A-Za-zéˣ_](?:{_SUFFIX}|[A-Za-zéˣ_\d])*"
ONE_LETTER = rf"{_LETTER}\d*(?:{_SUFFIX})*"


@lru_cache(4096)
def shown(typed: str) -> str:
    r"""`\hat{y}_{1}` is ŷ_1, and `a^{(2)}` is a⁽²⁾. ℓ and l stay different, as do x₁ and x1."""
    layers = [
        f"⁽{''.join(inside.split()).translate(_RAISED)}⁾" for inside in re.findall(_LAYER, typed)
    ]
    name = re.sub(_FONT, " ", re.sub(_LAYER, "", typed))
    name = re.sub(GREEK, lambda found: _GREEK[found[1]], name)
    name = re.sub(
        _ACCENT + r"[\s{]*(\w)",
        lambda found: found[2] + _ACCENTS[found[1].replace("overline", "bar")],
        name,
    )
    name = re.sub(r"[\s{}\\]", "", name)
    name = re.sub(r"_([^_]*[-−+,./][^_']*)", r"_{\1}", name)  # h_t-1 would read as a difference
    return unicodedata.normalize("NFC", name + "".join(layers))


@lru_cache(4096)
def loosely(name: str) -> str:
    """What is left of a name on a plain keyboard: ŷ and y_hat are yhat, and θ₀ is theta0."""
    name = unicodedata.normalize("NFKD", name.replace("⁽", "_").replace("ℓ", "ell"))
    name = "".join(_CALLED.get(letter, letter) for letter in name)
    return re.sub(r"(?<!\d)_|[{})]", "", name.replace("−", "-").replace("′", "'"))
