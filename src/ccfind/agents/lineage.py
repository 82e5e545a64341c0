"""For stores that keep a subagent as a session of its own: folding it into the one that started it."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple
from zlib import crc32

from ccfind.agents.messages import as_subagent
from ccfind.model import Event, Message


class Member(NamedTuple):
    id: str
    parent: str | None
    stamp: str
    modified_ms: int
    size: int


class Family(NamedTuple):
    """A session and all of its descendants. JSON makes a list of it, so take it apart by position."""

    id: str
    stamp: str
    modified_ms: int
    size: int
    children: list[str]


def families(members: Iterable[Member]) -> Iterator[Family]:
    """A child whose parent is gone belongs to none."""
    by_parent = defaultdict(list)
    for member in members:
        by_parent[member.parent or None].append(member)
    for head in by_parent.pop(None, []):
        family = [head]
        for member in family:
            family += sorted(by_parent.pop(member.id, []), key=itemgetter(0))
        yield Family(
            head.id,
            " ".join(member.stamp for member in family),
            max(member.modified_ms for member in family),
            sum(member.size for member in family),
            [member.id for member in family[1:]],
        )


def digest(*values: object) -> str:
    """A short stamp for any values."""
    return f"{crc32(ascii(values).encode()):x}"


def interleaved(parent: Iterable[Event], children: Iterable[Iterable[Event]]) -> Iterator[Event]:
    """All events in order of time, except that an output stays next to its call."""
    streams = [_clocked(parent), *(_clocked(as_subagent(child)) for child in children)]
    return map(itemgetter(1), heapq.merge(*streams, key=itemgetter(0)))


def _clocked(events: Iterable[Event]) -> Iterator[tuple[int, Event]]:
    clock = 0
    for event in events:
        if isinstance(event, Message):
            clock = max(clock, event.timestamp_ms or 0)
        yield clock, event
