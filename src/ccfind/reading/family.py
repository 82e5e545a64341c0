"""Folding subagents into the session that started them: which they are, and what they said."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple, TypeVar

from ccfind.model import Message
from ccfind.reading.events import Event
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
    """A session and its descendants. JSON makes a list of a family, so take one apart by position."""

    id: str
    stamp: str
    modified_ms: int
    size: int
    children: list[str]
    gone: str | None  # if they are all subagents, the session that they have outlived


T = TypeVar("T")
AnyMember = TypeVar("AnyMember", Member, Source)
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
    for gone, (head, *rest) in _grouped((member, member.parent or None) for member in members):
        yield Family(
            head.id,
            " ".join(member.stamp for member in (head, *rest)),
            max(member.modified_ms for member in (head, *rest)),
            sum(member.size for member in (head, *rest)),
            [member.id for member in rest],
            gone,
        )


def heads(logs: Iterable[Log]) -> Iterator[Source]:
    """The sessions with no parent. The `extra` of each, a list of paths, gains its descendants' paths."""
    for gone, (head, *rest) in _grouped(logs):
        if rest:
            head = head._replace(
                stamp=" ".join(member.stamp for member in (head, *rest)),
                size=sum(member.size for member in (head, *rest)),
                extra=[*head.extra, *(path for member in rest for path in (member.path, *member.extra))],
            )
        yield orphan(head, gone) if gone else head


def orphan(child: Source, parent: str) -> Source:
    """Make a subagent that outlived its session stand for that session, as a last resort."""
    return child._replace(id=parent, rank=-1, orphan=True)


def with_parent(scan: Scan, log: Source, facts: str, stamp: str, parent: Callable[[str], str | None]) -> Log:
    """Pair a log with its parent's id, which `parent` finds in the file `facts` that has this `stamp`."""
    return log._replace(stamp=f"{log.stamp} {stamp}"), scan.remember(facts, partial(parent, facts), stamp)


def _grouped(members: Iterable[tuple[AnyMember, str | None]]) -> Iterator[tuple[str | None, list[AnyMember]]]:
    """Group each session with its descendants; then the children of each missing parent, with its id."""
    children = defaultdict(list)
    for member, parent in members:
        children[parent].append(member)
    present = {member.id for siblings in children.values() for member in siblings}
    starts: list[tuple[str | None, list[AnyMember]]] = [(None, [head]) for head in children.pop(None, [])]
    starts += [
        (id, sorted(children.pop(id), key=itemgetter(0))) for id in list(children) if id and id not in present
    ]
    for gone, family in starts:
        parents = set()
        for member in family:
            if member.id in children and member.id not in parents:  # each copy of a session gets them
                parents.add(member.id)
                family += sorted(children[member.id], key=itemgetter(0))
        yield gone, family


def if_readable(path: str, reading: Reading, events: Iterable[T]) -> Iterator[T]:
    """Yield a child's events, or note its file as skipped. `events` must not have opened the file yet."""
    try:
        yield from events
    except (BadFile, FileNotFoundError) as error:
        reading.skip(path, reason_for(error))


def merged(streams: Iterable[Iterable[tuple[int, T]]]) -> Iterator[T]:
    """Merge streams of (time, item), so that reading as files grow gives what one later reading would."""
    return map(itemgetter(1), heapq.merge(*streams, key=itemgetter(0)))


def interleaved(own: Iterable[Event], children: Iterable[Iterable[Event]]) -> Iterator[Event]:
    """Merge a session's events with its subagents' by time. A subagent with no times comes last."""
    others = [_timed(as_subagent(child), YEAR_2200_MS) for child in children]
    return merged([_timed(own, 0), *others]) if others else iter(own)


def read_logs(
    own: str, children: Sequence[str], reading: Reading, read: Callable[[str], Iterator[Event]]
) -> Iterator[Event]:
    """Return what `read` finds in the log of a session and in those of its subagents."""
    if reading.continued and reading.marks.keys() - {own, *children}:
        raise StartOver
    others = (if_readable(path, reading, read(path)) for path in children if not reading.ends_only)
    return interleaved(read(own), others)


def _timed(events: Iterable[Event], clock: int) -> Iterator[tuple[int, Event]]:
    for event in events:
        if isinstance(event, Message):
            clock = event.timestamp_ms or clock
            yield clock, event
        else:
            yield 0, event  # an output stays close to its call, however much a child says meanwhile
