"""Ruling a JSON or text file out of a grep without parsing it. Any doubt counts as "it may be there"."""

import re
from collections.abc import Collection, Iterable

from ccfind.agents.files import BadFile, open_regular

CHUNK = 1 << 18
OVERLAP = 256
MOST_WORDS = 3
WORD = r"[^\W_]{4,64}"
# JSON could spell any letter as \u0041, though clients do so only for control characters. After just one
# more backslash it is no escape.
ESCAPED_LETTER = rb"\\u(?!00[01])(?:(?<!\\\\u)|(?<=\\\\\\u))"
# A regex that ignores case takes these for the ASCII letter, and `bytes.lower` does not.
LOOK_ALIKES = {b"i": ("\u0130", "\u0131"), b"k": ("\u212a",), b"s": ("\u017f",)}


def telling_words(literals: Iterable[str]) -> list[bytes]:
    """Words that a file must have, in some case, if a text in it holds all the literals."""
    words = {word for literal in literals for word in re.findall(WORD, literal)}
    caseless = (word for word in words if all(c.isascii() or c.lower() == c == c.upper() for c in word))
    lowered = {word.lower().encode() for word in caseless}
    # A number may be written differently from how it is shown: 1e3, 1000.0.
    return sorted((word for word in lowered if word.strip(b"0123456789e")), key=len)[-MOST_WORDS:]


def may_hold(paths: Iterable[str], words: Collection[bytes], doubts: Collection[bytes]) -> bool:
    """Whether the files have all the words between them, or any of `doubts` (in lower case)."""
    missing = set(words)
    # A NUL gives away UTF-16.
    rare = [
        b"\0",
        *(c.encode() for letter in LOOK_ALIKES if letter in b"".join(words) for c in LOOK_ALIKES[letter]),
    ]
    for path in paths:
        try:
            with open_regular(path) as file:
                tail = b""
                while read := file.read(CHUNK):
                    chunk = (tail + read).lower()
                    missing = {word for word in missing if word not in chunk}
                    if not missing or re.search(ESCAPED_LETTER, chunk):
                        return True
                    # Looking for one byte is ten times as fast as looking for two.
                    if any(sign[:1] in chunk and sign in chunk for sign in (*rare, *doubts)):
                        return True
                    tail = read[-OVERLAP:]
        except FileNotFoundError:
            continue
        except (OSError, BadFile):
            return True
    return False
