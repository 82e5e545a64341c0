"""Keeping, forgetting and restoring, as far as they need the index."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ccfind.agents import TABLE
from ccfind.archive import Archive
from ccfind.archive.backlog import Backlog
from ccfind.archive.listing import ArchiveScan, is_keepable, is_kept
from ccfind.archive.policy import KeepPolicy
from ccfind.index import KEY_LENGTH, Index, digest_of
from ccfind.model import DAY_MS, Error, Identity, Progress, Session
from ccfind.reading.diverged import separate
from ccfind.reading.files import BadFile, reason_for
from ccfind.reading.scan import Source
from ccfind.system.private import folder_lock, is_locked

if TYPE_CHECKING:
    from ccfind.archive.rounds import KeepReport

# The limits of what a command keeps itself, instead of leaving it to the background builder.
FEW_SESSIONS, FEW_BYTES = 50, 16 << 20
URGENT_DAYS = 7  # by default, a command itself keeps only what expires within this many days


class Keeper:
    """The archive's work on the sessions of one index. `setting` is as `keep_setting` returns it."""

    def __init__(
        self,
        index: Index,
        archive: Archive,
        setting: bool | None,
        note: Callable[[str], object],
        progress: Progress,
    ) -> None:
        self.index, self.archive, self.note, self.progress = index, archive, note, progress
        self.policy = KeepPolicy(index, setting)

    def keep(self, sessions: Sequence[Session], verify: bool = False) -> "KeepReport":
        """Keep sessions that the user asked for."""
        return self._run(sessions, partial(self.progress, "Keeping"), verify, None)

    def keepable(self, sessions: Iterable[Session]) -> list[Session]:
        return [session for session in sessions if is_keepable(session, self.index.source(session))]

    def keep_all(self, in_background: bool) -> None:
        """Apply the policy. In the background that is only to what has changed, and only in one process."""
        self.clean_up()
        if not self._agents() or (not self.policy.setting and self.archive.refusal()):
            return
        with folder_lock(self.archive.cache, wait=not in_background) as has_lock:
            if not has_lock:
                return
            self.index.with_repair(self.index.sync)
            backlog = self._backlog()
            sessions = self.keepable(self.index.with_repair(self.index.sessions))
            sessions = [session for session in sessions if self.index.source(session)]
            if in_background:
                sessions = [session for session in sessions if (session.agent, session.id) in backlog.waiting]
            complaint, failed = self._apply_policy(sessions, partial(self.progress, "Keeping"))
            backlog.settle(failed | self.index.failures.keys())
        if complaint and self.policy.setting:
            raise Error(complaint)
        if complaint:  # nobody asked for these copies, so they do not make `index` fail
            self.note(f"warning: {complaint}")

    def catch_up(self, has_builder: bool) -> bool:
        """Apply the policy to what has been indexed since last time. Return whether to start a builder."""
        self.clean_up()
        if not self._agents():
            return False
        backlog = self._backlog()
        ready = backlog.waiting and backlog.waiting.difference(self.index.behind())
        if not ready or self.index.fault or self.archive.refusal():
            return False
        if has_builder and len(ready) > FEW_SESSIONS:
            return not is_locked(self.archive.cache)
        try:
            sessions = self.keepable(self.index.with_repair(partial(self._sessions_among, ready)))
            later = self._for_the_builder(sessions) if has_builder else set()
            now = [session for session in sessions if (session.agent, session.id) not in later]
            complaint, failed = self._apply_policy(now, lambda *_: None)
        except Error as error:
            self.note(f"warning: nothing is being kept: {error}")
            return False
        backlog.settle((backlog.waiting - ready) | later | failed)
        if complaint:
            self.note(f"warning: {complaint}")
        return bool(later) and not is_locked(self.archive.cache)

    def clean_up(self) -> None:
        """Erase the default copies of what the user removed, and whatever a killed writer left."""
        scans = [scan for scan in self.index.stores.scans.values() if isinstance(scan, ArchiveScan)]
        removed = {folder: stamp for scan in scans for folder, stamp in scan.removed.items()}
        try:
            self.archive.clear_leftovers(place.root for place in self.index.stores.places if scans)
            if removed:
                from ccfind.archive.forgetting import erase_if_unchanged

                erase_if_unchanged(self.archive, removed)
        except OSError as error:
            self.note(f"warning: cannot erase from {self.archive.folder}: {reason_for(error)}")

    def keeps_by_default(self, session: Session) -> bool:
        source = self.index.source(session)
        copies = separate(source) if source else []
        return any(self.policy.default_expiry_ms(session, copy) is not None for copy in copies)

    def has_current_copy(self, session: Session) -> bool:
        """Tell whether the archive has the session as it is now, and not only as it once was."""
        source = self.index.source(session)
        if source is None:
            return False
        # Reading a manifest for each row would double the time that a picker takes to open.
        if (session.agent, session.id) in self._up_to_date and self._is_followed(session):
            return True
        return self.archive.has(session) and self._manifest_holds(session, source)

    def _is_followed(self, session: Session) -> bool:
        """Tell whether the policy copies whatever is added to a session."""
        return bool(self.policy.setting) or self.keeps_by_default(session)

    @cached_property
    def _up_to_date(self) -> set[Identity]:
        """The sessions that have a folder in the archive, and have not changed since the policy saw them."""
        scans = [scan for scan in self.index.stores.scans.values() if isinstance(scan, ArchiveScan)]
        archived = {(scan.agent, name) for scan in scans for name in scan.names(scan.root)}
        return archived - self._backlog().waiting if archived else archived

    def _manifest_holds(self, session: Session, source: Source) -> bool:
        from ccfind.archive import manifest

        own = separate(source)[0]
        copies = manifest.of_session(self.archive, session.agent, session.id).values()
        return is_kept(own) or any(kept.holds_all_of(own) for kept in copies)

    def can_restore(self, session: Session) -> bool:
        source = self.index.source(session)
        return bool(source and is_kept(source) and source.extra.restorable)

    def forget(self, names: Sequence[str]) -> None:
        """Erase sessions from the archive. None is erased unless each name is that of just one session."""
        from ccfind.archive.forgetting import Inventory

        inventory, live = Inventory(self.archive), self.index.stores.sources
        everyone = [(agent, id) for agent, own in live.items() for id in own]
        chosen = dict.fromkeys(inventory.named(name, everyone) for name in names)
        for agent, id in chosen:
            inventory.erase((agent, id))
            self.note(f"{digest_of(agent, id)[:KEY_LENGTH]} is erased from the archive")
            source = live.get(agent, {}).get(id)
            if source and not is_kept(source):
                self._say_that_the_agent_has(agent, id)
            for fork in inventory.forks_of((agent, id)):
                if fork not in chosen:
                    self.note(
                        f"the kept session {digest_of(*fork)[:KEY_LENGTH]} builds on it, and holds a copy"
                    )

    def restore(self, session: Session, earlier: int) -> None:
        from ccfind.archive.restoring import Destination, restore

        agent, source = session.agent, self.index.source(session)
        folders = list(filter(os.path.isdir, self.archive.possible_folders(agent, session.id)))
        present = source.path if source else None
        if source and is_kept(source):
            folders, present = [source.path], source.extra.stub
        if not folders:
            state = "only its prompts survive" if session.lost else f"it is in its store, as {present}"
            raise Error(f"cannot restore {session.key}: it was never kept, and {state}")
        roots = [p.root for p in self.index.stores.places if (p.agent, p.access) == (agent, "allowed")]
        others = [s.path for s in self.index.stores.sources.get(agent, {}).values() if not is_kept(s)]
        destination = Destination(roots, None if session.lost else present, others)
        try:
            done = restore(self.archive, agent, folders[0], destination, earlier)
        except (Error, BadFile, OSError) as error:
            where = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
            raise Error(f"cannot restore {session.key}: {where}{reason_for(error)}") from error
        more = {1: "", 2: ", with 1 more file"}.get(done.files, f", with {done.files - 1} more files")
        for sentence in (f"restored {done.transcript}{more}", *done.advice):
            self.note(sentence)

    def _run(
        self,
        sessions: Sequence[Session],
        progress: Callable[[int, int], object],
        verify: bool,
        policy: KeepPolicy | None,
    ) -> "KeepReport":
        from ccfind.archive.rounds import keep_all

        pairs = [(self.index.without_annotations(s), self.index.source(s)) for s in sessions]
        self.index.release()
        done = keep_all(self.archive, pairs, progress, verify, policy)
        self.index.hold()
        for remark in done.remarks:
            self.note(remark)
        return done

    def _apply_policy(
        self, sessions: Sequence[Session], progress: Callable[[int, int], object]
    ) -> tuple[str | None, set[Identity]]:
        """Return a complaint if any session failed, and those that did."""
        sessions = list(filter(self._has_work, sessions))
        if not sessions:
            return None, set()
        done = self._run(sessions, progress, False, None if self.policy.setting else self.policy)
        return done.complaint, {(session.agent, session.id) for session in done.failures}

    def _has_work(self, session: Session) -> bool:
        return self._is_followed(session) or self.archive.has(session)

    def _for_the_builder(self, sessions: Sequence[Session]) -> set[Identity]:
        """Return the sessions whose copying should not hold up this call."""
        later, size = set(), 0
        soon_ms = time.time() * 1000 + URGENT_DAYS * DAY_MS
        for session in filter(self._has_work, sessions):
            source = self.index.source(session)
            expires_ms = self.policy.default_expiry_ms(session, source) if source else None
            is_urgent = self.policy.setting or (expires_ms is not None and expires_ms < soon_ms)
            if source and is_urgent and size + source.size <= FEW_BYTES:
                size += source.size
            else:
                later.add((session.agent, session.id))
        return later

    def _sessions_among(self, identities: Collection[Identity]) -> set[Session]:
        named = (session for _, id in identities for session in self.index.named(id))
        return {session for session in named if (session.agent, session.id) in identities}

    def _agents(self) -> set[str]:
        """Return the agents whose sessions the policy may keep, or that have copies to look after."""
        if self.policy.setting:
            return set(TABLE)
        archived = {scan.agent for scan in self.index.stores.scans.values() if isinstance(scan, ArchiveScan)}
        return archived | {agent for agent, _ in self.policy.default_stores}

    def _backlog(self) -> Backlog:
        agents = self._agents()
        sources = {agent: own for agent, own in self.index.stores.sources.items() if agent in agents}
        policy = (self.policy.setting, self.policy.default_stores)
        scope = self.index.setup.scope
        return Backlog(
            self.archive, sources, [*scope.workspace, *(f"not {f}" for f in scope.ignore_rule)], policy
        )

    def _say_that_the_agent_has(self, agent: str, id: str) -> None:
        self.index.with_repair(lambda: self.index.sync_named(id))
        for session in self.keepable(self._sessions_among([(agent, id)])):
            comes_back = self._is_followed(session)
            again = ", so it will be kept again" if comes_back else ""
            self.note(f"{TABLE[agent].label} still has it{again}; to be rid of it, delete it there first")
