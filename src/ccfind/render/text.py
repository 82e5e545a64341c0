"""Making text safe for a terminal, fitting it to a width, and colouring it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

ESCAPE = r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
# Controls, line separators, the marks that reverse the direction of text, and halves of characters.
UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"

BOLD, DIM = "1", "2"
RED, GREEN, YELLOW, BLUE, CYAN = "31", "32", "33", "34", "36"
MATCH = "1;30;43"


def safe(text: str) -> str:
    """Lines and tabs stay; escape sequences go; any other control becomes a space."""
    if text.isprintable():
        return text
    return re.sub(f"[{UNSAFE}]", " ", re.sub(ESCAPE, "", text.replace("\r\n", "\n")))


def blanked(text: str) -> str:
    """On one line with every character still in its place, for text that has spans."""
    return (
        text
        if text.isprintable()
        else re.sub(f"{ESCAPE}|[\t\n{UNSAFE}]", lambda found: " " * len(found[0]), text)
    )


def one_line(text: str) -> str:
    return text if text.isprintable() else " ".join(safe(text).split())


def width(text: str) -> int:
    # The tables take long to load, and most text has no need of them.
    if text.isascii() or not re.search("[^\0-\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u21ff]", text):
        return len(text)
    from wcwidth import wcswidth

    return max(0, int(wcswidth(text)))


def fit(text: str, cells: int) -> int:
    """How many of its characters fit in that width."""
    count = min(len(text), cells)
    while count > 0 and (excess := width(text[:count]) - cells) > 0:
        count -= (excess + 1) // 2
    return max(0, count)


def cut(text: str, cells: int) -> str:
    """At most that wide, with an ellipsis for what is left out."""
    if len(text) <= 2 * cells and width(text) <= cells:
        return text
    return f"{text[: fit(text, cells - 1)]}…" if cells > 0 else ""


def padded(text: str, cells: int) -> str:
    text = cut(text, cells)
    return text + " " * (cells - width(text))


class Paint(NamedTuple):
    """The one decision on colour, made once for a run."""

    is_on: bool

    def __call__(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.is_on and text and style else text

    def marked(self, text: str, spans: Iterable[tuple[int, int]], style: str = "", mark: str = MATCH) -> str:
        """Safe text with its spans highlighted. No style runs over the end of a line."""
        if not self.is_on:
            return safe(text)
        pieces, position = [], 0
        for start, end in spans:
            pieces += [(text[position:start], style), (text[start:end], mark)]
            position = end
        pieces.append((text[position:], style))
        return "".join("\n".join(self(line, s) for line in safe(piece).split("\n")) for piece, s in pieces)
