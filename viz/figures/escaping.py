"""Putting a user's text into DOT so that it is shown as typed."""

import html
import re

LONGEST_NAME = 40

# Control characters, lone surrogates and the two non-characters: XML cannot hold them.
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def shortened(text: str, longest: int = 60) -> str:
    """One line of at most `longest` characters, with the middle left out if need be."""
    if len(text) > longest:
        tail = longest // 3
        text = f"{text[: longest - tail - 1]}…{text[-tail:]}"
    return _UNWRITABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def html_text(text: str) -> str:
    """Text for the inside of an HTML-like label, `<...>`. It is never empty, which is an error."""
    escaped = html.escape(shortened(text, 400) or " ")
    return escaped.replace("\\", "\\\\").replace("]", "&#93;")


def plain_text(text: str) -> str:
    """Text for an ordinary label."""
    escaped = html.escape(shortened(text, 400))
    return escaped.replace("&#x27;", "'").replace("\\", "\\\\")


def span(text: str, size: float, colour: str, bold: bool = False) -> str:
    """A run of text in an HTML-like label."""
    inner = f"<b>{html_text(text)}</b>" if bold else html_text(text)
    return f'<font point-size="{size}" color="{colour}">{inner}</font>'
