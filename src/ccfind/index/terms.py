"""What counts as a word, in one place for indexing and for searching.

`spaced` works a character at a time, and characters that `re.IGNORECASE` takes as equal come out equal
once lowered. So whatever occurs in a text still occurs after both are spaced: the index can rule a block
out, and never loses a match.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

SEPARATOR = b"\0"  # between the texts of a block
LONGEST_TERM = 255
OVERLONG = "\u2026".encode()  # the term that stands for all longer ones; no text can produce it
SLICE = 1 << 20

ASCII = bytes(range(128))
SPACED = bytes(b if b == 0 or b > 127 or chr(b).isalnum() else 32 for b in range(256))
CROSSED_OUT = b"x" * 32 + b" " + b"x" * 223
HUMP = re.compile(rb"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))")
HUMP_ONWARD = re.compile(HUMP.pattern + rb"(?<=(?=([^ ]+)).)")
# Scripts written without spaces, and Korean, whose words take particles: each character is a word.
UNSPACED = (
    "\u0e00\u0eff", "\u1000\u109f", "\u1100\u11ff", "\u1780\u17ff", "\u2e80\u9fff",
    "\uac00\ud7af", "\uf900\ufaff", "\uff66\uffdc", "\U00020000\U0003ffff",
)  # fmt: skip
STROKED = {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "æ": "ae", "œ": "oe"}


def encode(text: str) -> bytes:
    """UTF-8 with no NUL in it, which leaves that byte free to separate texts."""
    return text.replace("\0", "\ud800").encode("utf-8", "surrogatepass")


def encode_all(texts: list[str]) -> bytes:
    """A slice at a time, because one emoji makes every character of a copy take four bytes."""
    return SEPARATOR.join([encode(text) if len(text) <= SLICE else _encode_slices(text) for text in texts])


def _encode_slices(text: str) -> bytes:
    return b"".join([encode(text[start : start + SLICE]) for start in range(0, len(text), SLICE)])


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass").replace("\ud800", "\0")


def is_unspaced(character: str) -> bool:
    return any(span[0] <= character <= span[1] for span in UNSPACED)


@cache
def spaced_character(character: str) -> str:
    """A character beyond ASCII without case or accent, or a space if it is no part of a word."""
    if is_unspaced(character):
        return f" {character} " if character.isalnum() else " "
    folded = unicodedata.normalize("NFD", character.lower().upper().casefold())
    bare = (c for c in folded if not "\u0300" <= c <= "\u036f")
    return "".join(STROKED.get(c, c) if unicodedata.category(c)[0] in "LMN" else " " for c in bare)


def spaced(data: bytes) -> bytes:
    """Encoded text as words between spaces. ASCII keeps its case, which shows where a camel's humps are."""
    if not data.isascii():
        others = set(data.translate(None, ASCII).decode("utf-8", "surrogatepass"))
        changes = {ord(c): new for c in others if (new := spaced_character(c)) != c}
        if len(changes) > 12:
            data = data.decode("utf-8", "surrogatepass").translate(changes).encode()
        else:
            for code, new in changes.items():
                data = data.replace(chr(code).encode("utf-8", "surrogatepass"), new.encode())
    return data.translate(SPACED)


def plain(text: str) -> bytes:
    return spaced(encode(text)).lower()


def name_words(name: str) -> bytes:
    """A title's words in order and then its humps, each between single spaces, to be searched as they are."""
    words = b" ".join(spaced(encode(name)).split())
    return b" ".join([b"", words, b"|", *HUMP_ONWARD.findall(words), b""]).lower()


def terms_of(data: bytes) -> Iterator[bytes]:
    """The words of a block, between spaces, a slice at a time. `parseXmlFile` adds `xmlfile` and `file`."""
    start = 0
    while start < len(data):
        end = _next_break(data, start + SLICE)
        words = set(spaced(data[start:end]).replace(SEPARATOR, b" ").split())
        joined = b" ".join(words)
        if b"x" * (LONGEST_TERM + 1) in joined.translate(CROSSED_OUT):  # much faster than measuring each
            joined = b" ".join([word for word in words if len(word) <= LONGEST_TERM] + [OVERLONG])
        # A text of several slices is mostly data, and base64 has a hump every few letters.
        yield b" ".join([joined, *(HUMP_ONWARD.findall(joined) if start == 0 else ())]).lower()
        start = end


def _next_break(data: bytes, position: int) -> int:
    found = re.compile(rb"[\0-/:-@]").search(data, position)
    return found.start() if found else len(data)
