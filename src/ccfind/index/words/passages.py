"""Cutting a block into passages, and a passage into the words that are indexed."""

import re
from collections.abc import Iterator

from ccfind.index.terms import HUMP, SEPARATOR, composed, spaced

SAID_SIZE, TOOL_SIZE = 700, 2800  # bytes: about 120 and 350 words
OVERLAP = 100  # where a text is cut, so that a few words in a row are always together in some passage
LONGEST_TERM = 255
HEAD = 64  # this many bytes of a longer term are indexed
OVERLONG = "\u2026"  # the term that stands for all longer ones; no text can produce it

BREAK = re.compile(rb"[\0-/:-@]|\xe3\x80\x82")  # no word spans these. The last is the CJK full stop
CROSSED_OUT = b"x" * 32 + b" " + b"x" * 223
# A regex finds one letter twice as fast as any capital, so humps are looked for in the shape of the text.
SHAPE = bytes(
    ord("A" if chr(b).isupper() else "a" if chr(b).islower() else "0" if chr(b).isdigit() else " ")
    for b in range(128)
).ljust(256)
LATER_PART = re.compile(HUMP.pattern.replace(b"[A-Z]", b"A") + rb"(?:[a0]+|[A0]*(?!a))")


def spans_in(text: bytes, size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each passage. A passage ends with a text if it can, and else with a line."""
    start = 0
    while len(text) - start > size + size // 3:
        least, most = start + size // 2, start + size
        if (end := text.rfind(SEPARATOR, least, most + size // 4)) >= 0:
            following = end + 1
        else:
            end = text.rfind(b"\n", least, most)
            end = end if end >= 0 else _next_break(text, most)
            following = _next_break(text, end - OVERLAP)
        yield start, end
        start = following
    if start < len(text):
        yield start, len(text)


def _next_break(text: bytes, position: int) -> int:
    return found.start() if (found := BREAK.search(text, position)) else len(text)


def words_of(passage: bytes) -> bytes:
    """Return a passage's words in order, separated by spaces.

    The later parts of camel-case names follow at the end: `parseXmlFile` adds `xml` and `file`.
    """
    words = spaced(passage).replace(SEPARATOR, b" ")
    if not words.isascii() and (whole := composed(words)) != words:
        words = b" ".join([whole, words])  # grep looks for the pieces
    if b"x" * (LONGEST_TERM + 1) in words.translate(CROSSED_OUT):  # much faster than measuring each
        words = b" ".join([word if len(word) <= LONGEST_TERM else _stand_in(word) for word in words.split()])
    return b" ".join(
        [words, *[words[part.start() : part.end()] for part in LATER_PART.finditer(words.translate(SHAPE))]]
    ).lower()


def _stand_in(word: bytes) -> bytes:
    return f"{word[:HEAD].decode(errors='ignore')} {OVERLONG}".encode()
