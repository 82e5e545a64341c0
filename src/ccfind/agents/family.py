"""Folding subagents into their parent, for stores that keep each as a session of its own."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from ccfind.agents.files import BadFile, reason_for
from ccfind.agents.messages import as_subagent
from ccfind.agents.reading import Reading, StartOver
from ccfind.agents.scan import Source
from ccfind.agents.values import YEAR_2200_MS
from ccfind.model import Event, Message

Member = tuple[Source, str | None]  # with the id of its parent, or None if it stands by itself


def heads(members: Iterable[Member]) -> Iterator[Source]:
    """The sessions with no parent. Each one's `extra`, a list of logs, gains those of its descendants."""
    children = defaultdict(list)
    for source, parent in members:
        children[parent].append(source)
    for head in children.pop(None, []):
        if head.id not in children:
            yield head
            continue
        family = [head]
        for member in family:
            family += children.pop(member.id, [])
        yield head._replace(
            stamp=" ".join(member.stamp for member in family),
            size=sum(member.size for member in family),
            extra=[path for member in family for path in (member.path, *member.extra)][1:],
        )


def interleaved(source: Source, reading: Reading, read: Callable[[str], Iterator[Event]]) -> Iterator[Event]:
    """What `read` finds in a session's log and in the logs in its `extra`, in order of time."""
    if reading.continued and reading.marks.keys() - {source.path, *source.extra}:
        raise StartOver
    if reading.hasty or not source.extra:
        return read(source.path)
    streams = [_timed(read(source.path), 0)]
    streams += [_timed(_child(path, reading, read), YEAR_2200_MS) for path in source.extra]
    return map(itemgetter(1), heapq.merge(*streams, key=itemgetter(0)))


def _child(path: str, reading: Reading, read: Callable[[str], Iterator[Event]]) -> Iterator[Event]:
    try:
        yield from as_subagent(read(path))
    except (BadFile, FileNotFoundError) as error:
        reading.skip(path, reason_for(error))


def _timed(events: Iterable[Event], clock: int) -> Iterator[tuple[int, Event]]:
    for event in events:
        if isinstance(event, Message):
            clock = event.timestamp_ms or clock
            yield clock, event
        else:
            yield 0, event  # an output stays close to its call, however much a child says meanwhile
