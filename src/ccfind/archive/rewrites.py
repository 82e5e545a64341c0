"""What a rewrite of a file has lost. Some agents write a whole document anew at every message."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from ccfind.reading.files import MIB

MOST_TEXTS = 500_000  # at most this many texts are held in memory, as hashes
MOST_LOST = 4 * MIB
# What changes at every save and says nothing: a time, or JSON's punctuation with the numbers in it.
NOISE = re.compile(
    rb"(?:[\s:,\[\]{}]++(?:[-+.\deE]++|true|false|null)?)*+|(?:\w+: )?\d{4}-\d\d-\d\d[T ][\d:.+Z-]+\s*"
)


def lost_bytes(old: Callable[[], Iterable[bytes]], new: Iterable[bytes]) -> int:
    """Measure the strings and lines that the old bytes have more often than the new, up to MOST_LOST."""
    missing: Counter[int] = Counter()
    for texts in _texts(old()):
        missing.update(map(hash, texts))
        if len(missing) > MOST_TEXTS:
            return MOST_LOST
    for texts in _texts(new):
        missing.subtract(filter(missing.__contains__, map(hash, texts)))
    size = 0
    for texts in _texts(old()):
        size += sum(len(text) for text in texts if missing[hash(text)] > 0 and not NOISE.fullmatch(text))
        if size >= MOST_LOST:
            return MOST_LOST
    return size


def _texts(data: Iterable[bytes]) -> Iterator[list[bytes]]:
    rest = b""
    for piece in data:
        *texts, rest = (rest + piece).replace(b"\n", b'"').split(b'"')
        if len(rest) > MOST_LOST:
            texts, rest = [*texts, rest], b""
        yield texts
    yield [rest]
