"""The kept sessions that stand in for what the stores have lost. Every call runs this: it opens nothing."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

from ccfind import agents
from ccfind.archive import MANIFEST, Archive
from ccfind.model import Message, Session
from ccfind.reading.files import BadFile
from ccfind.reading.scan import Scan, Source
from ccfind.stores.local import Place, Recall, StoreListing

KEPT = "kept "  # starts the stamp of a kept source, and of no other
READER = "ccfind.archive.reader"


class Kept(NamedTuple):
    """The `extra` of a source in the archive."""

    scratch: str
    cwd: str | None
    restorable: bool
    emptied: str | None  # the path of its transcript, if that is still in the store


def is_kept(source: Source | None) -> bool:
    return source is not None and isinstance(source.extra, Kept)


def is_keepable(session: Session, source: Source | None) -> bool:
    """All but the sessions of which only prompts are left, in a history that no clean-up touches."""
    if not session.lost or is_kept(source):
        return True
    return source is not None and agents.load(session.agent).has_subagents_left(source)


def agents_in(archive: Archive) -> list[str]:
    """Those that it has a folder for, unless it is of a newer version."""
    try:
        names = [] if archive.refusal() else os.listdir(archive.folder)
    except OSError:
        return []
    return [name for name in agents.TABLE if name in names]


class ArchiveStore(NamedTuple):
    """The archive as one more store of each agent, for what the agent's own have lost."""

    data_folder: str
    cache_folder: str

    def sources(self, listing: StoreListing, recall: Recall) -> Iterator[tuple[str, list[Source]]]:
        archive = Archive(self.data_folder, self.cache_folder)
        for agent in agents_in(archive):
            own = [place for place in listing.places if place.agent == agent]
            if all(place.access != "disabled" for place in own):
                store = Place(agent, os.path.join(archive.folder, agent), "allowed")
                scan = listing.scans[store] = Scan(store.root, partial(recall, agent, store.root))
                roots = {place.root: place.access != "declined" for place in own}
                yield agent, kept_sources(archive, agent, scan, listing.sources.get(agent, {}), roots)


def kept_sources(
    archive: Archive, agent: str, scan: Scan, live: Mapping[str, Source], roots: Mapping[str, bool]
) -> list[Source]:
    """The sessions in `scan.root` that are not `live`, or only in name.

    `roots` are the agent's stores, and whether each may be read.
    """
    names = {name for name in scan.names(scan.root) if "." not in name}
    # Nearly all are still in the store, under the name of their folder. Those share one memory.
    usual = {name: source for name in names & live.keys() if (source := live[name]).rank >= 0}
    marks = {name: crc32(source.stamp.encode(errors="replace")) for name, source in usual.items()}
    look = partial(_emptied_among, agent, scan, usual, marks)
    emptied = (scan.remember(scan.root, look, str(sum(marks.values()))) or {}).get("emptied", ())
    found, start = [], os.path.join(scan.root, "")
    for name in (*(names - usual.keys()), *emptied):
        folder = start + name
        path = f"{folder}{os.sep}{MANIFEST}"
        stamp = scan.stamp(path)
        if not (outline := scan.remember(path, partial(_outline, agent, archive, folder), stamp)):
            continue
        id, store, transcript, modified_ms, size, rank, cwd, restorable, remains = outline
        rival = live.get(id)
        if (
            rival
            and remains
            and (rival.rank >= 0 or rival.stamp == remains or rival.modified_ms > modified_ms)
        ):
            continue  # it was lost when it was kept, and the store has no less of it now
        if rival and (remains or rival.orphan or rival.rank < 0 <= rank):
            rival = None  # only the prompts, the subagents or a lesser copy have outlived the session
        elif rival and not scan.remember(
            f"{folder}#emptied", partial(_is_emptied, agent, rival), rival.stamp
        ):
            continue
        # A store that only this call's variables lead away from may well have it still.
        if roots[store] if store in roots else rival or not os.path.exists(os.path.join(store, transcript)):
            extra = Kept(archive.scratch, cwd, restorable, rival.path if rival else None)
            found.append(
                Source(id, scan.root, folder, KEPT + stamp, modified_ms, size, extra, rank, reader=READER)
            )
    return found


def _outline(agent: str, archive: Archive, folder: str) -> list[Any]:
    from ccfind.archive import manifest

    kept = manifest.load_from(archive, agent, folder)
    rank = -1 if kept.last_resort else 0
    where = [kept.id, kept.store, kept.transcript]
    remains = kept.stamp if kept.is_lost else None
    return [*where, kept.modified_ms, kept.size, rank, kept.facts.get("cwd"), kept.restorable, remains]


def _emptied_among(
    agent: str, scan: Scan, sources: Mapping[str, Source], marks: Mapping[str, int]
) -> dict[str, Any]:
    """Only a source that has changed is looked into, and only as far as its first message."""
    before = scan.recalled(scan.root) or {"marks": {}, "emptied": []}
    emptied = []
    for name, source in sources.items():
        if (mark := before["marks"].get(name)) == marks[name]:
            emptied += [name] * (name in before["emptied"])
        elif mark is not None or not _is_as_kept(os.path.join(scan.root, name), source):
            emptied += [name] * _is_emptied(agent, source)
    return {"marks": marks, "emptied": emptied}


def _is_as_kept(folder: str, source: Source) -> bool:
    from ccfind.archive import manifest

    with suppress(OSError, BadFile):
        return manifest.load(folder).stamp == source.stamp
    return False


def _is_emptied(agent: str, source: Source) -> bool:
    from ccfind.reading.lines import Reading

    with suppress(OSError):
        events = agents.load(agent).events(source, Reading())
        return not any(isinstance(e, Message) and e.kind not in ("command", "subagent") for e in events)
    return False
