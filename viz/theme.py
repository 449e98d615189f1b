"""The colours and the typeface that all pictures share."""

from typing import NamedTuple

FONT = "Arial,Helvetica,sans-serif"

PAPER = "#ffffff"  # a picture brings its own background, so it reads on a dark page too
INK = "#1b2330"
MUTED = "#566070"
FAINT = "#b4bbc6"
HIGHLIGHT = "#ffe566"

# Blue and orange stay apart under every common kind of colour blindness.
POSITIVE = "#c2500a"
NEGATIVE = "#1565b8"
ZERO = "#6b7482"
NORM = "#4a3f78"  # a norm has no sign


class Look(NamedTuple):
    fill: str
    border: str


LOOKS = {
    "input": Look("#dff3e6", "#3f9463"),
    "parameter": Look("#fdf1cf", "#b98d1c"),
    "leaf": Look("#dff2f5", "#3a8c9b"),  # a user's own Value, which could be either of those
    "operation": Look("#f1f3f7", "#8690a0"),
    "result": Look("#ebe3fa", "#6f4fb3"),
}


def sign_colour(x: float) -> str:
    return POSITIVE if x > 0 else NEGATIVE if x < 0 else ZERO
