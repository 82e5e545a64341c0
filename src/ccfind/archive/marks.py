"""Short marks that tell whether sources have changed. Every call asks that of every session."""

from collections.abc import Iterable
from zlib import crc32

from ccfind.reading.scan import Source


def mark_of_all(sources: Iterable[Source]) -> str:
    """Return one mark for many sources. Another order gives another mark, which only costs time."""
    states = "".join([source.stamp + source.path for source in sources])
    return f"{crc32(states.encode(errors='replace')):x}"


def mark_of(source: Source) -> str:
    """Return the mark of one source. It has no space, and gives away no name."""
    place = crc32((source.id + source.path).encode(errors="replace"))
    return hex(place << 32 | crc32(source.stamp.encode(errors="replace")))
