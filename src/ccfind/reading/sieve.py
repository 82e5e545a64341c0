"""Ruling a JSON or text file out of a grep without parsing it. Any doubt counts as "it may be there"."""

import re
from collections.abc import Collection, Iterable
from heapq import nlargest

from ccfind.reading.files import BadFile, open_regular

CHUNK = 1 << 18
OVERLAP = 256
MOST_WORDS = 3
WORD = r"[^\W_]{4,64}"
# A regex that ignores case takes these for the ASCII letter, and `bytes.lower` does not.
LOOK_ALIKES = {
    "\u0130".encode(): b"i",
    "\u0131".encode(): b"i",
    "\u212a".encode(): b"k",
    "\u017f".encode(): b"s",
}


def distinctive_words(literals: Iterable[str]) -> list[bytes]:
    """Words that a file must have, in some case, if a text in it holds all the literals; longest first."""
    words = {word for literal in literals for word in re.findall(WORD, literal)}
    caseless = (word for word in words if all(c.isascii() or c.lower() == c == c.upper() for c in word))
    lowered = {word.lower().encode() for word in caseless}
    # A number may be written differently from how it is shown: 1e3, 1000.0.
    return nlargest(MOST_WORDS, (word for word in lowered if word.strip(b"0123456789e")), key=len)


def may_hold_any(paths: Iterable[str], words: Collection[bytes]) -> bool:
    """Return whether any of the files may contain any of the words, which must be in lower case."""
    for path in paths:
        try:
            with open_regular(path) as file:
                tail = b""
                while read := file.read(CHUNK):
                    chunk = _lowered(tail + read)
                    if any(word in chunk for word in words) or _may_hide_letters(chunk):
                        return True
                    tail = read[-OVERLAP:]
        except FileNotFoundError:
            continue
        except (OSError, BadFile):
            return True
    return False


def _lowered(chunk: bytes) -> bytes:
    for letter, plain in LOOK_ALIKES.items():
        if letter[:1] in chunk:  # looking for one byte is ten times as fast as looking for two
            chunk = chunk.replace(letter, plain)
    return chunk.lower()


def _may_hide_letters(chunk: bytes) -> bool:
    """Return whether a chunk has escapes or UTF-16, in which a search for plain bytes would miss a word."""
    for found in re.finditer(rb"\\u(?!00[01])", chunk):
        before = chunk[max(0, found.start() - OVERLAP) : found.start()]
        if (len(before) - len(before.rstrip(b"\\"))) % 2 == 0 or not before.strip(b"\\"):
            return True
    return b"\0" in chunk  # as UTF-16 has
