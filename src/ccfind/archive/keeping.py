"""Copying one session into the archive."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from posixpath import dirname
from typing import Any, NamedTuple

from ccfind import agents
from ccfind.agents.base import Holdings
from ccfind.archive import MANIFEST, Archive, comparing, conversation, frames, make_folders, private
from ccfind.archive.copies import Copies, CopyRules
from ccfind.archive.expiry import changed_before
from ccfind.archive.holdings import below, files_of, located
from ccfind.archive.manifest import CONVERSATION, FACTS, Manifest, Newer, load_from, save
from ccfind.model import Session
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import BadFile, Problem, open_regular, reason_for
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.system.private import flush_folder

LINKS = ("parent", "first_record")


class KeepRequest(NamedTuple):
    session: Session
    source: Source
    expires_ms: int | None = None  # if it is kept by default: when its agent may delete it
    other_paths: Collection[str] = ()  # the session's diverged copies, each with its own folder


class KeepResult(NamedTuple):
    changed: bool
    restorable: bool
    shrunk: bool  # the source has just been found cut short, and the copy has more
    rewritten: bool  # the generation before this one stays too
    missed: Sequence[Problem]  # side files that could not be read


def keep(archive: Archive, request: KeepRequest, verify: bool = False) -> KeepResult:
    """Bring a session's copy up to date. OSError or BadFile leaves it as it was; `verify` ignores stamps."""
    session = request.session
    with archive.writing():
        folder = _folder_for(archive, request)
        old = _load_or_set_aside(archive, session.agent, folder)
        if old and session.lost and not old.is_lost:  # its remains must not replace the full copy
            return KeepResult(False, old.restorable, False, False, ())
        target = folder if old else archive.draft
        os.makedirs(target, 0o700, exist_ok=True)
        copier = SessionCopier(request, old, target, archive.scratch, verify)
        on_disk = old
        try:
            new = copier.run()
            if new != old:
                on_disk = None  # if saving fails, either manifest may be there
                save(target, new)
            on_disk = new
        finally:
            if on_disk:
                _sweep(target, on_disk)
        if not old:
            make_folders(os.path.dirname(folder))
            os.rename(target, folder)
            flush_folder(os.path.dirname(folder))
    return KeepResult(
        changed=not old or _content(new) != _content(old),
        restorable=new.restorable,
        shrunk=new.is_ahead and not (old and old.is_ahead),
        rewritten=new.transcript in copier.copies.rewritten,
        missed=copier.missed,
    )


class SessionCopier:
    """Copies the files of one source into a folder, and makes the manifest that names them."""

    def __init__(
        self, request: KeepRequest, old: Manifest | None, folder: str, scratch: str, verify: bool
    ) -> None:
        self.session, self.source, self.expires_ms = request.session, request.source, request.expires_ms
        self.old, self.folder, self.scratch, self.verify = old, folder, scratch, verify
        self.agent = agents.load(self.session.agent)
        self.store, self.transcript = self.source.root, CONVERSATION
        self.excerpts = dict(old.excerpts) if old and not old.by_default else {}
        self.missed: list[Problem] = []
        # What links a session to its thread. A session with files of its own has that in them.
        self.links = {name: old.facts[name] for name in LINKS if old and name in old.facts}
        rules = CopyRules(
            self.expires_ms is not None, verify, cache(self._was_edited), cache(self._loses_a_message)
        )
        self.copies = Copies(folder, old.files if old else (), rules)

    def run(self) -> Manifest:
        session, source, old = self.session, self.source, self.old
        holdings = None if session.lost else self.agent.holdings(source)
        if holdings:
            self._take_files(holdings)
        else:
            self._take_conversation()
        if self.expires_ms is None:
            self.copies.keep_for_good()
        # An earlier generation has outlived a clean-up or was asked for, so it is never erased unasked.
        by_default = self.expires_ms is not None and (not old or old.by_default) and not self.copies.earlier
        new = Manifest(
            *(session.agent, session.id, self.store, self.transcript),
            restorable=holdings is not None,
            last_resort=source.rank < 0,
            modified_ms=source.modified_ms,
            stamp=source.stamp,
            facts=_facts(session) | self.links,
            excerpts=self.excerpts,
            files=self.copies.all(),
            by_default=by_default,
            expires_ms=self.expires_ms or 0,
            former_folders=self._former_folders(),
        )
        if old and (new.is_ahead or self.transcript in self.copies.outdated):
            return new._replace(facts=old.facts, modified_ms=old.modified_ms, expires_ms=old.expires_ms)
        return new

    def _take_files(self, holdings: Holdings) -> None:
        for store in self.agent.stores(Scan(self.source.root)):
            if transcript := below(self.source.path, store):
                break
        else:
            raise BadFile(f"it lies outside {self.source.root}")
        self.store, self.transcript = store, transcript
        scan = Scan(store)
        files = {transcript: False} | files_of(holdings, scan)
        self.missed += scan.problems
        self._follow_move(list(files))
        for path, shared in files.items():
            try:
                file = open_regular(located(path, store))
            except (OSError, BadFile) as error:
                if path == transcript:
                    raise
                if not isinstance(error, FileNotFoundError):
                    self.missed.append(Problem(located(path, store), reason_for(error)))
                continue
            with file:
                self.copies.take(path, file, shared)
        if not self.missed:
            self._drop_vanished(self.copies.current.keys() - files.keys(), holdings)
        self.excerpts |= {name: text for at, text in holdings.excerpts.items() if (name := below(at, store))}

    def _drop_vanished(self, paths: Collection[str], holdings: Holdings) -> None:
        """Drop outdated snapshots, and what was kept by default of a file that the user has deleted."""
        snapshot_folders = tuple(f"{below(folder, self.store)}/" for folder in holdings.passing)
        for path in paths:
            copy = self.copies.current[path]
            if path.startswith(snapshot_folders):
                del self.copies.current[path]
            elif self.old and copy.default_size:
                # A side file may be older than the transcript, and so be cleaned up before it.
                expires_ms = self.old.expires_ms - max(0, self.old.modified_ms - copy.modified_ms)
                if changed_before(expires_ms, located(path, self.store), self.store):
                    self.copies.erase_default_part(path)

    def _take_conversation(self) -> None:
        copy = self.copies.current.get(CONVERSATION)
        is_as_left = copy and copy.data_stamp == frames.data_stamp(self.folder, copy)
        if is_as_left and self.old and self.old.stamp == self.source.stamp and not self.verify:
            return
        self._follow_move([CONVERSATION])
        draft = os.path.join(self.folder, f"{CONVERSATION}.new")
        with open(draft, "wb", opener=private) as lines:
            lines.writelines(conversation.lines(self._events()))
        with open_regular(draft) as file:
            self.copies.take(CONVERSATION, file, shared=False, verify=True)

    def _events(self) -> Iterator[Event]:
        """Yield the session's events, and note on the way what links it to other sessions."""
        for event in self.agent.events(self.source, Reading(), summaries=True):
            if isinstance(event, Facts):
                self.links |= {name: getattr(event, name) for name in LINKS if getattr(event, name)}
            yield event

    def _follow_move(self, paths: list[str]) -> None:
        if self.old and self.old.transcript != self.transcript:
            self.copies.follow_move(self.old.transcript, paths)

    def _former_folders(self) -> list[str]:
        if not self.old:
            return []
        folders = {*self.old.former_folders, dirname(self.old.transcript)}
        return sorted(folders - {dirname(self.transcript)})

    def _was_edited(self) -> bool:
        """Tell whether the user, and not the agent's clean-up, changed the session.

        A clean-up never comes early, and never changes text in the middle of a conversation.
        """
        if not self.old or changed_before(self.old.expires_ms, self.source.path, self.store):
            return True
        latest = self.old._replace(files=self.old.generation())
        return comparing.judge(self.source, latest, self.folder, self.scratch) == "whole"

    def _loses_a_message(self) -> bool:
        return bool(self.old and comparing.loses_a_message(self.source, self.old, self.folder, self.scratch))


def _folder_for(archive: Archive, request: KeepRequest) -> str:
    """Choose the folder that holds this copy of the session, or held it before it moved, or a new one."""
    agent, source = request.session.agent, request.source
    folders = archive.possible_folders(agent, request.session.id)
    manifests = {}
    for folder in filter(os.path.lexists, folders):
        with suppress(BadFile):
            manifests[folder] = load_from(archive, agent, folder)
    for folder, kept in manifests.items():
        if kept.location == source.path:
            return folder
    for folder, kept in manifests.items():
        if kept.location not in request.other_paths and (request.session.lost or _has_moved(kept, source)):
            return folder
    for folder in folders:
        if folder not in manifests:
            return folder
    raise BadFile(f"the archive has {len(folders)} diverged copies of it already")


def _has_moved(kept: Manifest, source: Source) -> bool:
    """Tell whether the source is the kept session at another path. In another store its bytes must say so."""
    if not kept.restorable or below(source.path, kept.store):
        return True
    with open_regular(source.path) as file:
        return frames.starts_with(file, kept.transcript_copy)


def _load_or_set_aside(archive: Archive, agent: str, folder: str) -> Manifest | None:
    """Load a manifest. If it is damaged the folder is set aside: it may hold what the source does not."""
    if not os.path.lexists(folder):
        return None
    try:
        return load_from(archive, agent, folder)
    except Newer:
        raise
    except BadFile:
        pass
    names = (f"{folder}.damaged-{number}" for number in count(1))
    os.rename(folder, next(name for name in names if not os.path.lexists(name)))
    return None


def _sweep(folder: str, manifest: Manifest) -> None:
    """Remove what was superseded, or left by a writer that failed."""
    for name in set(os.listdir(folder)) - {MANIFEST, *(copy.data for copy in manifest.files)}:
        if name.endswith((".zst", ".new")):
            with suppress(OSError):
                os.unlink(os.path.join(folder, name))


def _facts(session: Session) -> dict[str, Any]:
    title, asked = session.title, " ".join((session.first_prompt or "").split())
    is_opening = asked == title or (title.endswith("…") and asked.startswith(title[:-1]))
    facts = session._asdict() | ({"title": None, "opening": title} if is_opening else {})
    return {name: kind(facts[name]) for name, kind in FACTS.items() if facts.get(name) is not None}


def _content(manifest: Manifest) -> set[tuple[str, int, int]]:
    return {(copy.data, copy.size, copy.crc32) for copy in manifest.files}
