"""Copying one session into the archive."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from ccfind import agents
from ccfind.agents.base import Holdings
from ccfind.archive import MANIFEST, Archive, conversation, frames, make_folders, private
from ccfind.archive.copies import Copies
from ccfind.archive.holdings import below, files_of, located
from ccfind.archive.manifest import CONVERSATION, FACTS, Manifest, Newer, load_from, save
from ccfind.model import Session
from ccfind.reading.files import SAMPLE, BadFile, Problem, open_regular, reason_for
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.system.private import flush_folder


class Outcome(NamedTuple):
    changed: bool
    restorable: bool
    shrunk: bool  # the source has just been found cut short, and the copy has more
    rewritten: bool  # the generation before this one stays too
    missed: Sequence[Problem]  # side files that could not be read


def keep(archive: Archive, session: Session, source: Source, verify: bool = False) -> Outcome:
    """If it raises OSError or BadFile, the copy is as it was. To `verify` is to trust no stamp."""
    folder = archive.folder_of(session.agent, session.id)
    with archive.writing():
        old = _manifest_of(archive, session, folder)
        if old and session.lost and not old.is_lost:  # its remains must not take the place of all of it
            return Outcome(False, old.restorable, False, False, ())
        os.makedirs(place := folder if old else archive.draft, 0o700, exist_ok=True)
        keeper = Keeper(session, source, old, Copies(place, old.files if old else ()), verify)
        named = old
        try:
            new = keeper.run()
            if new != old:
                named = None  # if saving fails, either manifest may be the one on disk
                save(place, new)
            named = new
        finally:
            if named:
                _sweep(place, named)
        if not old:
            make_folders(os.path.dirname(folder))
            os.rename(place, folder)
            flush_folder(os.path.dirname(folder))
    return Outcome(
        changed=not old or _content(new) != _content(old),
        restorable=new.restorable,
        shrunk=new.is_ahead and not (old and old.is_ahead),
        rewritten=new.transcript in keeper.copies.rewritten,
        missed=keeper.missed,
    )


class Keeper:
    def __init__(
        self, session: Session, source: Source, old: Manifest | None, copies: Copies, verify: bool
    ) -> None:
        self.session, self.source, self.old, self.copies, self.verify = session, source, old, copies, verify
        self.agent = agents.load(session.agent)
        self.store, self.transcript = source.root, CONVERSATION
        self.excerpts = dict(old.excerpts) if old else {}
        self.missed: list[Problem] = []

    def run(self) -> Manifest:
        session, source, old = self.session, self.source, self.old
        if holdings := None if session.lost else self.agent.holdings(source):
            self._take_files(holdings)
        else:
            self._take_conversation()
        new = Manifest(
            *(session.agent, session.id, self.store, self.transcript),
            restorable=holdings is not None,
            last_resort=source.rank < 0,
            modified_ms=source.modified_ms,
            stamp=source.stamp,
            facts=_facts(session),
            excerpts=self.excerpts,
            files=self.copies.all(),
        )
        return new._replace(facts=old.facts, modified_ms=old.modified_ms) if old and new.is_ahead else new

    def _take_files(self, holdings: Holdings) -> None:
        for store in self.agent.stores(Scan(self.source.root)):
            if transcript := below(self.source.path, store):
                break
        else:
            raise BadFile(f"it lies outside {self.source.root}")
        self.store, self.transcript = store, transcript
        files = {transcript: False} | files_of(holdings, scan := Scan(store))
        self.missed += scan.problems
        self._follow_move(list(files))
        for path, shared in files.items():
            try:
                file = open_regular(located(path, store), SAMPLE)  # so that a sample reads no more
            except (OSError, BadFile) as error:
                if path == transcript:
                    raise
                if not isinstance(error, FileNotFoundError):
                    self.missed.append(Problem(located(path, store), reason_for(error)))
                continue
            with file:
                self.copies.take(path, file, shared, self.verify)
        passing = tuple(f"{below(folder, store)}/" for folder in holdings.passing)
        for path in self.copies.current.keys() - files.keys():
            if path.startswith(passing) and not self.missed:
                del self.copies.current[path]
        self.excerpts |= {name: text for at, text in holdings.excerpts.items() if (name := below(at, store))}

    def _take_conversation(self) -> None:
        copy, folder = self.copies.current.get(CONVERSATION), self.copies.folder
        is_as_left = copy and copy.data_stamp == frames.data_stamp(folder, copy)
        if is_as_left and self.old and self.old.stamp == self.source.stamp and not self.verify:
            return
        self._follow_move([CONVERSATION])
        with open(draft := os.path.join(folder, f"{CONVERSATION}.new"), "wb", opener=private) as lines:
            lines.writelines(conversation.lines(self.agent.events(self.source, Reading(), summaries=True)))
        with open_regular(draft) as file:
            self.copies.take(CONVERSATION, file, shared=False, verify=True)

    def _follow_move(self, paths: list[str]) -> None:
        if self.old and self.old.transcript != self.transcript:
            self.copies.follow_move(self.old.transcript, paths)


def _manifest_of(archive: Archive, session: Session, folder: str) -> Manifest | None:
    """A folder whose manifest is damaged is set aside: its files may hold what the source no longer does."""
    if not os.path.lexists(folder):
        return None
    try:
        return load_from(archive, session.agent, folder)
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
