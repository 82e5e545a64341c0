"""Making text safe for a terminal, fitting it to a width, and colouring it."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

ESCAPE = r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
STYLE = r"\x1b\[[0-9;]{0,40}m"
# Controls, line separators, the marks that reverse the direction of text, and halves of characters.
UNSAFE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
# What joins emoji, tints them or makes a symbol one. No two terminals agree on the width of the result.
EMOJI_GLUE = "[\ufe0f\U0001f3fb-\U0001f3ff]|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])"

LINE_END = "⏎"

Span = tuple[int, int]

BOLD, DIM = "1", "2"
RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "31", "32", "33", "34", "35", "36"
MATCH = "1;30;43"


def safe(text: str) -> str:
    """Make text safe to print. Lines and tabs stay, escape sequences go, and other controls become spaces."""
    if text.isprintable():
        return text
    return re.sub(f"[{UNSAFE}]", " ", re.sub(ESCAPE, "", text.replace("\r\n", "\n")))


def blanked(text: str) -> str:
    """Return the text on one line with every character still in its place, for text that has spans."""
    return (
        text
        if text.isprintable()
        else re.sub(f"{ESCAPE}|[\t\n{UNSAFE}]", lambda found: " " * len(found[0]), text)
    )


def one_line(text: str) -> str:
    return text if text.isprintable() else " ".join(safe(text).split())


def command_on_one_line(command: str) -> str:
    """Mark where each line ended: joined by a space, two commands would read as one."""
    lines = re.split("\r\n|[\n\r]", re.sub(STYLE, "", command).strip())
    return f" {LINE_END} ".join(" ".join(spelled_out(line).split()) for line in lines)


def spelled_out(text: str) -> str:
    """Replace each control but newline and tab by its code, for text in which nothing may be hidden."""
    return re.sub(f"[{UNSAFE}]", lambda found: ascii(found[0])[1:-1], text)


def unglued(text: str) -> str:
    return text if text.isascii() else re.sub(EMOJI_GLUE, "", text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _is_simple(text: str) -> bool:
    """Tell whether each character is one cell by itself. Then wcwidth, which loads slowly, is not needed."""
    return text.isascii() or not re.search("[^\0-\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u21ff]", text)


def width(text: str) -> int:
    if _is_simple(text):
        return len(text)
    from wcwidth import wcswidth

    return max(0, int(wcswidth(text)))


def fit(text: str, cells: int) -> int:
    """Return how many of the text's characters fit in that width."""
    count = min(len(text), cells)
    while count > 0 and (excess := width(text[:count]) - cells) > 0:
        count -= (excess + 1) // 2
    return max(0, count)


def cut(text: str, cells: int) -> str:
    """Cut text to a width, never inside a grapheme, with an ellipsis for what is left out."""
    if len(text) <= 2 * cells and width(text) <= cells:
        return text
    if cells <= 0:
        return ""
    end = fit(text, cells - 1)
    if not _is_simple(text[max(0, end - 1) : end + 1]):
        from wcwidth import grapheme_boundary_before

        end = grapheme_boundary_before(text, end + 1)
    return f"{text[:end]}…"


def around(text: str, spans: Sequence[Span], cells: int) -> tuple[str, list[Span]]:
    """Return the text safe, on one line and cut so that its first span shows, and the moved spans."""
    if not spans:
        return cut(unglued(one_line(text)), cells), []
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    blank = blanked(text)
    pieces = [unglued(blank[start:end]) for start, end in pairwise(edges)]
    before, first, *after = pieces
    lead = max((cells - width(first) - 2) // 3, cells - width("".join([first, *after])) - 1, 0)
    skipped = len(before) - fit(before[::-1], lead)
    if skipped > 1 and width(before + first) > cells * 2 // 3:  # to the start of a word, if one is in reach
        pieces[0] = "…" + before[before.find(" ", skipped - 1) + 1 or skipped :]
    ends = list(accumulate(map(len, pieces)))
    return cut("".join(pieces), cells), list(zip(ends[::2], ends[1::2], strict=False))


def shares(room: int, wanted: Sequence[int], weights: Sequence[int]) -> list[int]:
    """Divide the room by weight. What one part does not need goes to the others."""
    given, weight_left = [0] * len(wanted), sum(weights)
    for place in sorted(range(len(wanted)), key=lambda place: wanted[place] / weights[place]):
        given[place] = max(0, min(wanted[place], room * weights[place] // weight_left))
        room, weight_left = room - given[place], weight_left - weights[place]
    return given


def padded(text: str, cells: int) -> str:
    text = cut(text, cells)
    return text + " " * (cells - width(text))


class Paint(NamedTuple):
    """The one decision on colour, made once for a run."""

    is_on: bool

    def __call__(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.is_on and text and style else text

    def restyled(self, line: str) -> str:
        """A line that was painted elsewhere, made safe but for its colours."""
        pieces = re.split(f"({STYLE})", line)
        if not self.is_on or len(pieces) == 1:
            return "".join(map(safe, pieces[::2]))
        return "".join(piece if place % 2 else safe(piece) for place, piece in enumerate(pieces)) + "\x1b[0m"

    def marked(self, text: str, spans: Sequence[Span], style: str = "", mark: str = MATCH) -> str:
        """A line, made safe, with its spans highlighted."""
        if not (self.is_on and spans):
            return self(safe(text), style)
        pieces, position = [], 0
        for start, end in spans:
            pieces += [(text[position:start], style), (text[start:end], mark)]
            position = end
        pieces.append((text[position:], style))
        return "".join(self(safe(piece), style) for piece, style in pieces)
