"""The kept sessions that stand in for what the stores have lost.

Every call runs this, so a manifest is opened only when it or its source has changed.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ccfind import agents
from ccfind.archive import DIVERGED, MANIFEST, Archive
from ccfind.archive.expiry import changed_before, is_gone
from ccfind.archive.marks import mark_of, mark_of_all
from ccfind.model import Session
from ccfind.reading.diverged import join, separate
from ccfind.reading.files import BadFile, Problem, folder_stamp
from ccfind.reading.scan import Scan, Source
from ccfind.stores.local import Place, Recall, StoreListing

KEPT = "kept "  # starts the stamp of a kept source
READER = "ccfind.archive.reader"
COPYING_MS = 60_000  # a source may be deleted while its copy is still being written


class Kept(NamedTuple):
    """What a Source in the archive carries as its `extra`."""

    agent: str
    scratch: str
    cwd: str | None
    restorable: bool
    stub: str | None  # the path of its transcript, if the store has an empty file or a stub there


class ManifestOutline(NamedTuple):
    """The fields of a manifest that the listing caches between calls."""

    id: str
    store: str
    location: str
    modified_ms: int
    size: int
    rank: int
    cwd: str | None
    restorable: bool
    lost_stamp: str | None  # the source's stamp, if the transcript was gone before it was kept
    expires_ms: int  # 0 unless it was kept by default


class ArchiveScan(Scan):
    """The scan of one agent's folder in the archive."""

    def __init__(self, agent: str, archive: Archive, recall: Recall) -> None:
        root = os.path.join(archive.folder, agent)
        super().__init__(root, partial(recall, agent, root))
        self.agent, self.archive = agent, archive
        self.removed: dict[str, str] = {}  # the default copies to erase: each folder and its manifest's stamp


class ArchiveStore(NamedTuple):
    """The archive as one more store of each agent, which supplies the sessions that its own have lost."""

    data_folder: str
    cache_folder: str

    def sources(self, listing: StoreListing, recall: Recall) -> Iterator[tuple[str, list[Source]]]:
        archive = Archive(self.data_folder, self.cache_folder)
        for agent in agents_in(archive):
            own = [place for place in listing.places if place.agent == agent]
            if all(place.access != "disabled" for place in own):
                scan = ArchiveScan(agent, archive, recall)
                listing.scans[Place(agent, scan.root, "allowed")] = scan
                roots = {place.root: place.access != "declined" for place in own}
                yield agent, _sources(scan, listing.sources.get(agent, {}), roots)


def is_kept(source: Source | None) -> bool:
    return source is not None and isinstance(source.extra, Kept)


def is_keepable(session: Session, source: Source | None) -> bool:
    """Tell whether there is more of a session than prompts in a history that no clean-up touches."""
    if not session.lost or is_kept(source):
        return True
    return source is not None and agents.load(session.agent).has_subagents_left(source)


def agents_in(archive: Archive) -> list[str]:
    """Return the agents that the archive has a folder for, unless it is of a newer version."""
    try:
        names = [] if archive.refusal() else os.listdir(archive.folder)
    except OSError:
        return []
    return [name for name in agents.TABLE if name in names]


def _sources(scan: ArchiveScan, live: Mapping[str, Source], roots: Mapping[str, bool]) -> list[Source]:
    """Return a source for each session of which the archive has turns that the `live` source lacks.

    `roots` are the agent's stores, and whether each may be read.
    """
    stamps = f"{folder_stamp(scan.root)} {mark_of_all(live.values())}"
    memo = scan.remember(scan.root, partial(_survey, scan, live), stamps)
    copies: dict[str, list[Source]] = defaultdict(list)
    replaced = set()  # the ids whose live source is only what is left of the session
    for name in memo["doubtful"] if memo else ():
        folder = f"{scan.root}{os.sep}{name}"
        path = f"{folder}{os.sep}{MANIFEST}"
        stamp = scan.stamp(path)
        fields = scan.remember(path, partial(_outline, scan, folder), stamp)
        if not fields:
            continue
        kept = ManifestOutline(*fields)
        rival = _rival(kept, live.get(kept.id))
        verdict = _verdict(scan, kept, folder, stamp, rival)
        if verdict == "whole":
            continue
        if kept.store in roots:
            is_listed = roots[kept.store]
        else:  # it may still be in a store that this call's environment hides
            is_listed = verdict in ("stub", "empty") or not os.path.exists(kept.location)
        if not is_listed:
            continue
        if kept.expires_ms and _was_removed(scan, kept, folder, stamp, rival):
            scan.removed[folder] = stamp
            continue
        if verdict != "partial":
            replaced.add(kept.id)
        if rival and rival.size and verdict == "empty":
            scan.problems.append(
                Problem(rival.path, "no message in it can be read, so its kept copy is shown")
            )
        stub = rival.path if rival and verdict in ("stub", "empty") else None
        extra = Kept(scan.agent, scan.archive.scratch, kept.cwd, kept.restorable, stub)
        source = Source(
            kept.id, scan.root, folder, KEPT + stamp, kept.modified_ms, kept.size, extra, kept.rank
        )
        copies[kept.id].append(source._replace(reader=READER))
        if rival and verdict == "stub":
            copies[kept.id].append(rival)
    return [_joined(own, None if id in replaced else live[id]) for id, own in copies.items()]


def _joined(copies: list[Source], live: Source | None) -> Source:
    """Make one source of the live one, or else of the latest kept one, and all the others."""
    if live:
        return join(live, copies)
    if len(copies) == 1:
        return copies[0]
    first, *others = sorted(copies, key=lambda copy: (not is_kept(copy), -copy.modified_ms))
    return join(first, others)


def _is_diverged_copy(name: str) -> bool:
    return name.partition(DIVERGED)[2].isdecimal()


def _rival(kept: ManifestOutline, live: Source | None) -> Source | None:
    """Return the live copy that a kept one was made from, or else the main one."""
    if live is None:
        return None
    copies = separate(live)
    return next((copy for copy in copies if copy.path == kept.location), copies[0])


def _verdict(scan: ArchiveScan, kept: ManifestOutline, folder: str, stamp: str, rival: Source | None) -> str:
    """Return "gone", or how much of the kept session the rival has: see `comparing.Verdict`."""
    if rival is None:
        return "gone"
    if kept.lost_stamp:
        has_no_less = (
            rival.rank >= 0 or rival.stamp == kept.lost_stamp or rival.modified_ms > kept.modified_ms
        )
        return "whole" if has_no_less else "gone"
    if rival.orphan or rival.rank < 0 <= kept.rank:
        return "gone"  # only the prompts, the subagents or a lesser copy have outlived the session
    judge = partial(_judge, rival, folder, scan.archive.scratch)
    return scan.remember(f"{folder}#verdict", judge, f"{stamp} {rival.stamp}") or "whole"


def _was_removed(
    scan: ArchiveScan, kept: ManifestOutline, folder: str, stamp: str, rival: Source | None
) -> bool:
    """Tell whether a default copy's source went, or lost turns, before its agent could have deleted it."""

    def look() -> bool:
        if rival is not None and rival.path == kept.location:
            return changed_before(kept.expires_ms, kept.location, kept.store)
        existed_ms = os.stat(os.path.join(folder, MANIFEST)).st_ctime * 1000 - COPYING_MS
        if not is_gone(kept.location):
            return False
        return changed_before(kept.expires_ms, kept.location, kept.store, existed_ms)

    return bool(scan.remember(f"{folder}#removed", look, f"{stamp} {rival and rival.stamp}"))


def _outline(scan: ArchiveScan, folder: str) -> list[Any]:
    from ccfind.archive import manifest

    kept = manifest.load_from(scan.archive, scan.agent, folder)
    outline = ManifestOutline(
        *(kept.id, kept.store, kept.location, kept.modified_ms, kept.size),
        rank=-1 if kept.last_resort else 0,
        cwd=kept.facts.get("cwd"),
        restorable=kept.restorable,
        lost_stamp=kept.stamp if kept.is_lost else None,
        expires_ms=kept.expires_ms if kept.by_default else 0,
    )
    return list(outline)


def _survey(scan: Scan, live: Mapping[str, Source]) -> dict[str, Any]:
    """Name the folders whose session the store may lack in part or whole, and mark the sources of the rest.

    Nearly all are still in the store, under the name of their folder, and unchanged since the last survey.
    """
    before = scan.recalled(scan.root) or {"whole": ""}
    known = set(before["whole"].split())  # one string, which every call parses far faster than a list
    whole, doubtful = [], []
    for name in os.listdir(scan.root):
        if "." in name and not _is_diverged_copy(name):
            continue
        source = live.get(name)
        if source is None or source.rank < 0:
            doubtful.append(name)
            continue
        mark = mark_of(source)
        if mark in known or _plainly_continues(separate(source)[0], os.path.join(scan.root, name)):
            whole.append(mark)
        else:
            doubtful.append(name)
    return {"whole": " ".join(whole), "doubtful": sorted(doubtful)}


def _plainly_continues(source: Source, folder: str) -> bool:
    from ccfind.archive import manifest

    with suppress(OSError, BadFile):
        return manifest.load(folder).is_plainly_continued_by(source)
    return False


def _judge(source: Source, folder: str, scratch: str) -> str:
    from ccfind.archive import comparing, manifest

    kept = manifest.load(folder)
    return "whole" if kept.is_plainly_continued_by(source) else comparing.judge(source, kept, folder, scratch)
