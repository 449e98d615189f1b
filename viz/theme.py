"""The colours and the typeface that all pictures share."""

from typing import NamedTuple

FONT = "Arial,Helvetica,sans-serif"
TEXT, TITLE = 12, 13  # sizes in points; nothing but a subscript is under TEXT

PAPER = "#ffffff"  # a picture brings its own background, so it reads on a dark page too
INK = "#1b2330"
MUTED = "#566070"
FAINT = "#b4bbc6"
HIGHLIGHT = "#fff0a0"  # every colour of text has a contrast of 4.5:1 on this
OUTLINE_FILL, OUTLINE = "#f6f8fb", "#ccd3de"  # of a group

# Blue and orange stay apart under every common kind of colour blindness.
POSITIVE = "#b44708"
NEGATIVE = "#1565b8"
ZERO = "#626b79"
NORM = "#4a3f78"  # a norm has no sign
WRONG = "#c0132b"


class Look(NamedTuple):
    fill: str
    border: str


LOOKS = {
    "input": Look("#dff3e6", "#3f9463"),
    "parameter": Look("#fdf1cf", "#b98d1c"),
    "leaf": Look("#dff2f5", "#3a8c9b"),  # a user's own Value, which could be either of those
    "operation": Look("#ffffff", "#7c8697"),
    "result": Look("#ebe3fa", "#6f4fb3"),
}


def sign_colour(x: float) -> str:
    return POSITIVE if x > 0 else NEGATIVE if x < 0 else ZERO
