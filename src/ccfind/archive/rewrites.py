"""What a rewrite of a file has lost. Some agents write a whole document anew at every message."""

import re
from collections.abc import Callable, Iterable, Iterator

from ccfind.reading.files import MIB

MOST_TEXTS = 500_000  # that are held in memory, as hashes
MOST_LOST = 4 * MIB
# What changes at every save and says nothing: a time, or JSON's punctuation with the numbers in it.
NOISE = re.compile(
    rb"(?:[\s:,\[\]{}]++(?:[-+.\deE]++|true|false|null)?)*+|(?:\w+: )?\d{4}-\d\d-\d\d[T ][\d:.+Z-]+\s*"
)


def lost_texts(old: Callable[[], Iterable[bytes]], new: Iterable[bytes]) -> list[bytes] | None:
    """The strings and lines that only the old one has, in order; None if they are too many to tell."""
    missing: set[int] = set()
    for texts in _texts(old()):
        missing.update(map(hash, texts))
        if len(missing) > MOST_TEXTS:
            return None
    for texts in _texts(new):
        missing.difference_update(map(hash, texts))
    lost, size = [], 0
    for text in (text for texts in _texts(old()) for text in texts if hash(text) in missing):
        if not NOISE.fullmatch(text):
            lost.append(text)
            if (size := size + len(text)) > MOST_LOST:
                return None
    return lost


def _texts(data: Iterable[bytes]) -> Iterator[list[bytes]]:
    rest = b""
    for piece in data:
        *texts, rest = (rest + piece).replace(b"\n", b'"').split(b'"')
        if len(rest) > MOST_LOST:
            texts, rest = [*texts, rest], b""
        yield texts
    yield [rest]
