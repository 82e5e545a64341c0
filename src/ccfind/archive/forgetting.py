"""Erasing sessions from the archive: also those that are not listed, being damaged or of a disabled agent."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import unquote

from ccfind.agents import TABLE
from ccfind.archive import MANIFEST, Archive, comparing, frames, manifest, remove_tree
from ccfind.archive.backlog import Backlog
from ccfind.archive.expiry import changed_before
from ccfind.archive.holdings import located
from ccfind.archive.unpacking import clear_scratch
from ccfind.index import KEY_LENGTH, digest_of
from ccfind.model import Error, Identity, Session
from ccfind.reading.files import open_regular, stamp_of
from ccfind.reading.scan import Scan, Source
from ccfind.system.private import flush_folder


class Inventory:
    """Every folder in the archive, by the session that it belongs to."""

    def __init__(self, archive: Archive) -> None:
        archive.check_version()
        self.archive = archive
        self.folders: dict[Identity, list[str]] = defaultdict(list)
        self.manifests: dict[Identity, manifest.Manifest] = {}
        for agent in TABLE:
            whole = {_base_name(folder): kept for folder, kept in manifest.all_of(archive, agent)}
            self.manifests |= {(agent, kept.id): kept for kept in whole.values()}
            for folder in archive.folders(agent):
                name = _base_name(folder)
                self.folders[agent, whole[name].id if name in whole else unquote(name)].append(folder)

    def named(self, name: str, others: Iterable[Identity]) -> Identity:
        """Return the kept session with this key or id, or the start of one that fits no other session."""
        digests = {who: digest_of(*who) for who in (*self.folders, *others)}
        found = [who for who, digest in digests.items() if who[1].startswith(name) or digest.startswith(name)]
        if len(name) >= KEY_LENGTH:
            found = [who for who in found if who[1] == name] or found
        if not name or self.folders.keys().isdisjoint(found):
            raise Error(f"the archive has no session {name[:80]!r}")
        if len(found) > 1:
            keys = ", ".join(digests[who][:KEY_LENGTH] for who in found[:5])
            raise Error(f"{name!r} is ambiguous: {len(found)} sessions start so, such as {keys}")
        return found[0]

    def erase(self, who: Identity) -> None:
        with self.archive.writing():
            for folder in self.folders[who]:
                _erase(self.archive, folder)
        clear_scratch(self.archive.scratch)

    def forks_of(self, who: Identity) -> list[Identity]:
        """Return the sessions that continue this one, and so hold its transcript."""
        if who not in self.manifests:
            return []
        transcript = self.manifests[who].transcript
        return [
            other
            for other, kept in self.manifests.items()
            if other[0] == who[0] and any(copy.shared and copy.path == transcript for copy in kept.files)
        ]


def erase_if_unchanged(archive: Archive, stamps: Mapping[str, str]) -> None:
    """Erase each folder whose manifest still has the given stamp: the user may just have asked to keep it."""
    with archive.writing():
        for folder, stamp in stamps.items():
            with suppress(FileNotFoundError):
                if stamp_of(os.stat(os.path.join(folder, MANIFEST))) == stamp:
                    _erase(archive, folder)
    clear_scratch(archive.scratch)


def withdraw_agent(archive: Archive, agent: str) -> None:
    """Erase the default copies of a disabled agent, except those that may be all that a clean-up has left."""
    with archive.writing():
        for folder, kept in list(manifest.all_of(archive, agent)):
            if not kept.by_default:
                continue
            is_whole_in_store = not kept.is_ahead and kept.stamp.startswith(Scan("").stamp(kept.location))
            if is_whole_in_store or changed_before(kept.expires_ms, kept.location, kept.store):
                _erase(archive, folder)
    Backlog.discard(archive)


def withdraw_default_copy(archive: Archive, session: Session, source: Source, is_unwanted: bool) -> None:
    """Erase the default copy of a source that is no longer kept by default, if the user has edited that.

    The copy `is_unwanted` in any case once the user has chosen a retention. Turns that only it has stay.
    """
    with archive.writing():
        for folder, kept in manifest.of_session(archive, session.agent, session.id).items():
            if not kept.by_default or kept.location != source.path:
                continue
            if not is_unwanted and all(_is_in_store(copy, kept) for copy in kept.files):
                continue
            is_early = changed_before(kept.expires_ms, source.path, kept.store)
            if is_early or comparing.judge(source, kept, folder, archive.scratch) == "whole":
                _erase(archive, folder)


def _is_in_store(copy: manifest.Copy, kept: manifest.Manifest) -> bool:
    with suppress(FileNotFoundError), open_regular(located(copy.path, kept.store)) as file:
        return stamp_of(os.fstat(file.fileno())) == copy.stamp or frames.starts_with(file, copy)
    return False


def _erase(archive: Archive, folder: str) -> None:
    """Remove a folder all at once, as readers see it. The caller holds the archive's lock."""
    with suppress(FileNotFoundError):
        os.rename(folder, archive.draft)
        flush_folder(os.path.dirname(folder))
        remove_tree(archive.draft)


def _base_name(folder: str) -> str:
    return os.path.basename(folder).partition(".")[0]
