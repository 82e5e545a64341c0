"""Keeping, forgetting and restoring, as far as they need the index. The archive itself is a store."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ccfind.agents import TABLE
from ccfind.archive import Archive
from ccfind.archive.backlog import Backlog
from ccfind.archive.listing import is_keepable, is_kept
from ccfind.index import KEY_LENGTH, Index, digest_of
from ccfind.model import Error, Identity, Progress, Session
from ccfind.reading.files import BadFile, reason_for
from ccfind.system.private import folder_lock, is_locked

if TYPE_CHECKING:
    from ccfind.archive.rounds import Round

# What a command keeps by itself, rather than leave it to the background.
FEW_SESSIONS, FEW_BYTES = 50, 16 << 20


class Keeping:
    def __init__(
        self, index: Index, archive: Archive, note: Callable[[str], object], progress: Progress
    ) -> None:
        self.index, self.archive, self.note, self.progress = index, archive, note, progress

    def keep(self, sessions: Sequence[Session], verify: bool = False) -> "Round":
        from ccfind.archive.rounds import keep_all

        pairs = [(session, self.index.source(session)) for session in sessions]
        self.index.release()
        done = keep_all(self.archive, pairs, verify, partial(self.progress, "Keeping"))
        self.index.hold()
        for remark in done.remarks:
            self.note(remark)
        return done

    def keepable(self, sessions: Iterable[Session]) -> list[Session]:
        return [s for s in sessions if is_keepable(s, self.index.source(s))]

    def keep_all(self, in_background: bool) -> None:
        """In the background only what has changed, and not if another process is at it."""
        with folder_lock(self.archive.cache, wait=not in_background) as has_lock:
            if not has_lock:
                return
            self.index.with_repair(self.index.sync)
            backlog = self._backlog()
            sessions = [
                s for s in self.keepable(self.index.with_repair(self.index.sessions)) if self.index.source(s)
            ]
            done = self.keep([s for s in sessions if not in_background or (s.agent, s.id) in backlog.waiting])
            backlog.settle({(s.agent, s.id) for s in done.failures} | self.index.failures.keys())
        if done.complaint:
            raise Error(done.complaint)

    def catch_up(self, has_builder: bool) -> bool:
        """Keep what has been indexed since last time. If that is much, the result is to start a builder."""
        backlog, sources = self._backlog(), self.index.stores.sources
        ready = backlog.waiting.difference(self.index.behind())
        if not ready or self.index.fault or self.archive.refusal():
            return False
        new = (
            sources[agent][id] for agent, id in ready if not os.path.isdir(self.archive.folder_of(agent, id))
        )
        if has_builder and (len(ready) > FEW_SESSIONS or sum(source.size for source in new) > FEW_BYTES):
            return not is_locked(self.archive.cache)
        try:
            named = self.index.with_repair(lambda: {s for _, id in ready for s in self.index.named(id)})
            quiet = Keeping(self.index, self.archive, self.note, lambda *_: None)
            done = quiet.keep(self.keepable(s for s in named if (s.agent, s.id) in ready))
        except Error as error:
            self.note(f"warning: nothing is being kept: {error}")
            return False
        backlog.settle((backlog.waiting - ready) | {(s.agent, s.id) for s in done.failures})
        if done.complaint:
            self.note(f"warning: {done.complaint}")
        return False

    def can_restore(self, session: Session) -> bool:
        source = self.index.source(session)
        return bool(source and is_kept(source) and source.extra.restorable)

    def forget(self, names: Sequence[str]) -> None:
        """None is erased unless each name is that of one kept session."""
        from ccfind.archive.forgetting import Inventory

        inventory = Inventory(self.archive)
        digests = {who: digest_of(*who) for who in inventory.folders}
        chosen = dict.fromkeys(_named(name, digests) for name in names)
        for agent, id in chosen:
            inventory.erase((agent, id))
            self.note(f"{digests[agent, id][:KEY_LENGTH]} is erased from the archive")
            source = self.index.stores.sources.get(agent, {}).get(id)
            if source and not is_kept(source) and self._is_keepable(id):
                again = ", so it will be kept again" * self.index.setup.settings.keep
                self.note(f"{TABLE[agent].label} still has it{again}; to be rid of it, delete it there first")
            for fork in inventory.builders_on((agent, id)):
                if fork not in chosen:
                    self.note(f"the kept session {digests[fork][:KEY_LENGTH]} builds on it, and holds a copy")

    def restore(self, session: Session, earlier: int) -> None:
        from ccfind.archive.restoring import Destination, restore

        agent, source = session.agent, self.index.source(session)
        present = source.extra.emptied if source and is_kept(source) else source and source.path
        if not self.archive.has(session):
            state = "only its prompts survive" if session.lost else f"it is in its store, as {present}"
            raise Error(f"cannot restore {session.key}: it was never kept, and {state}")
        roots = [p.root for p in self.index.stores.places if (p.agent, p.access) == (agent, "allowed")]
        others = [s.path for s in self.index.stores.sources.get(agent, {}).values() if not is_kept(s)]
        destination = Destination(roots, None if session.lost else present, others)
        try:
            done = restore(self.archive, agent, session.id, destination, earlier)
        except (Error, BadFile, OSError) as error:
            where = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
            raise Error(f"cannot restore {session.key}: {where}{reason_for(error)}") from error
        more = f", with {done.files - 1} more file{'s' * (done.files > 2)}" * (done.files > 1)
        for sentence in (f"restored {done.transcript}{more}", *done.advice):
            self.note(sentence)

    def _backlog(self) -> Backlog:
        return Backlog(self.archive, self.index.stores.sources, self.index.setup.workspace)

    def _is_keepable(self, id: str) -> bool:
        self.index.with_repair(lambda: self.index.sync_named(id))
        return bool(self.keepable(self.index.named(id)))


def _named(name: str, digests: Mapping[Identity, str]) -> Identity:
    found = [who for who, digest in digests.items() if who[1].startswith(name) or digest.startswith(name)]
    found = [who for who in found if name in (who[1], digests[who][:KEY_LENGTH])] or found
    if not name or not found:
        raise Error(f"the archive has no session {name[:80]!r}")
    if len(found) > 1:
        keys = ", ".join(digests[who][:KEY_LENGTH] for who in found[:5])
        raise Error(f"{name!r} is ambiguous: {len(found)} kept sessions start so, such as {keys}")
    return found[0]
