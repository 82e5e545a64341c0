"""Linking sessions into threads, by evidence alone. Closeness in time is no evidence."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from ccfind.index import Index, Origin
from ccfind.system import briefs

Link = tuple[str, str]  # the keys of a session and of the one that it came from


def threads_in(index: Index) -> dict[str, str]:
    """Map the key of each session that shares a thread with another to the key of the thread's first."""
    origins = index.origins()
    handovers = list(_handovers(origins, index))
    if handovers:
        origins = index.origins([source for _, source in handovers])
    links = [*_parents(origins), *handovers]
    links += _plans(origins, explained={key for key, _ in links})
    derived = {key for key, _ in links}
    by_key = {origin.key: origin for origin in origins}
    threads: dict[str, str] = {}
    for group in _connected([*links, *_siblings(origins)]):
        members = [by_key[key] for key in group if key in by_key and by_key[key].listed]
        if len(members) > 1:
            # A fork copies the times of its original, so the time alone cannot tell which came first.
            first = min(members, key=lambda o: (o.key in derived, o.created_ms, o.updated_ms, o.key))
            threads.update((member.key, first.key) for member in members)
    return threads


def _parents(origins: Sequence[Origin]) -> Iterator[Link]:
    keys = {(origin.agent, origin.id): origin.key for origin in origins}
    for origin in origins:
        if origin.parent and (origin.agent, origin.parent) in keys:
            yield origin.key, keys[origin.agent, origin.parent]


def _handovers(origins: Sequence[Origin], index: Index) -> Iterator[Link]:
    named = {origin.key: origin.handed_from for origin in origins if origin.handed_from}
    if not named:
        return
    keys = index.all_keys()
    sources = briefs.keys_by_folder(keys) | {key: key for key in keys}
    yield from ((key, sources[name]) for key, name in named.items() if name in sources)


def _plans(origins: Sequence[Origin], explained: set[str]) -> Iterator[Link]:
    """Link each session that nothing else explains to the one that last wrote its plan before it began."""
    authors: dict[str, list[Origin]] = {}
    for origin in origins:
        for digest in (origin.proposes or "").split():
            if digest != origin.implements:
                authors.setdefault(digest, []).append(origin)
    for origin in origins:
        if origin.implements in authors and origin.key not in explained:
            earlier = [a for a in authors[origin.implements] if a.created_ms <= origin.created_ms]
            if earlier:
                yield origin.key, max(earlier, key=lambda author: (author.created_ms, author.key)).key


def _siblings(origins: Sequence[Origin]) -> Iterator[Link]:
    """Pair the sessions that have the same source, which need not exist any more."""
    seen: dict[Hashable, str] = {}
    for origin in origins:
        sources = (
            ("record", origin.agent, origin.first_record),
            ("parent", origin.agent, origin.parent),
            ("plan", "", origin.implements),
            ("brief", "", origin.handed_from),
        )
        for source in sources:
            if source[2] and seen.setdefault(source, origin.key) != origin.key:
                yield origin.key, seen[source]


def _connected(links: Iterable[Link]) -> Iterator[set[str]]:
    """Yield each group of keys that the links join."""
    neighbours: dict[str, list[str]] = {}
    for one, other in links:
        neighbours.setdefault(one, []).append(other)
        neighbours.setdefault(other, []).append(one)
    while neighbours:
        start, waiting = neighbours.popitem()
        group = {start}
        while waiting:
            key = waiting.pop()
            group.add(key)
            waiting += neighbours.pop(key, ())
        yield group
