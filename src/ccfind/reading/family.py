"""Folding subagents into the session that started them: which they are, and what they said."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from operator import itemgetter
from typing import NamedTuple, TypeVar

from ccfind.model import Event, Message
from ccfind.reading.files import BadFile, reason_for
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import as_subagent
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import YEAR_2200_MS


class Member(NamedTuple):
    """A session that is not one file, such as a row of a database."""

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


T = TypeVar("T")
Kin = TypeVar("Kin", Member, Source)
Log = tuple[Source, str | None]  # with the id of its parent, or None if it stands by itself


def descendants(id: str, children: Mapping[str, Iterable[str]]) -> list[str]:
    """A session's subagents and theirs, each once."""
    family, seen = [id], {id}
    for member in family:
        for child in children.get(member, ()):
            if child not in seen:
                seen.add(child)
                family.append(child)
    return family[1:]


def families(members: Iterable[Member]) -> Iterator[Family]:
    for head, *rest in _grouped((member, member.parent or None) for member in members):
        yield Family(
            head.id,
            " ".join(member.stamp for member in (head, *rest)),
            max(member.modified_ms for member in (head, *rest)),
            sum(member.size for member in (head, *rest)),
            [member.id for member in rest],
        )


def heads(logs: Iterable[Log]) -> Iterator[Source]:
    """The sessions with no parent. Each one's `extra`, a list of paths, gains those of its descendants."""
    for family in _grouped(logs):
        if len(family) == 1:
            yield family[0]
            continue
        yield family[0]._replace(
            stamp=" ".join(member.stamp for member in family),
            size=sum(member.size for member in family),
            extra=[path for member in family for path in (member.path, *member.extra)][1:],
        )


def with_parent(scan: Scan, log: Source, facts: str, stamp: str, parent: Callable[[str], str | None]) -> Log:
    """A log beside a file of `facts`, which has this `stamp` and in which `parent` finds an id."""
    return log._replace(stamp=f"{log.stamp} {stamp}"), scan.remember(facts, partial(parent, facts), stamp)


def _grouped(members: Iterable[tuple[Kin, str | None]]) -> Iterator[list[Kin]]:
    """Each head, followed by its descendants. A child whose parent is gone belongs to none."""
    children = defaultdict(list)
    for member, parent in members:
        children[parent].append(member)
    for head in children.pop(None, []):
        family = [head]
        for member in family:
            if member.id in children:
                family += sorted(children.pop(member.id), key=itemgetter(0))
        yield family


def if_readable(path: str, reading: Reading, events: Iterable[T]) -> Iterator[T]:
    """A child's file that is gone or no good costs only itself. `events` must not have opened it yet."""
    try:
        yield from events
    except (BadFile, FileNotFoundError) as error:
        reading.skip(path, reason_for(error))


def merged(streams: Iterable[Iterable[tuple[int, T]]]) -> Iterator[T]:
    """In order of the time before each, so that reading as files grow gives what one later reading would."""
    return map(itemgetter(1), heapq.merge(*streams, key=itemgetter(0)))


def interleaved(own: Iterable[Event], children: Iterable[Iterable[Event]]) -> Iterator[Event]:
    """In order of the messages' times. A child that has none comes last."""
    others = [_timed(as_subagent(child), YEAR_2200_MS) for child in children]
    return merged([_timed(own, 0), *others]) if others else iter(own)


def read_logs(head: Source, reading: Reading, read: Callable[[str], Iterator[Event]]) -> Iterator[Event]:
    """What `read` finds in the logs of one of the `heads`."""
    if reading.continued and reading.marks.keys() - {head.path, *head.extra}:
        raise StartOver
    children = (if_readable(path, reading, read(path)) for path in head.extra if not reading.hasty)
    return interleaved(read(head.path), children)


def _timed(events: Iterable[Event], clock: int) -> Iterator[tuple[int, Event]]:
    for event in events:
        if isinstance(event, Message):
            clock = event.timestamp_ms or clock
            yield clock, event
        else:
            yield 0, event  # an output stays close to its call, however much a child says meanwhile
