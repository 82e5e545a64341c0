"""Keeping the catalog true to the stores: forgetting what is gone, and reading what has changed."""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from os.path import dirname
from typing import TYPE_CHECKING, Any, TypeVar

from ccfind import agents
from ccfind.agents import reader_of
from ccfind.index.catalog import (
    AGENT,
    CWD,
    ID,
    KEY,
    LOST,
    PATH,
    ROOT,
    STAGE,
    STAMP,
    TEXT,
    Catalog,
    Row,
    Stage,
)
from ccfind.index.setup import IGNORING, Setup
from ccfind.model import Identity, Session, is_within
from ccfind.reading.files import Problem
from ccfind.reading.scan import Source, stamp_with_successor
from ccfind.stores.local import StoreListing
from ccfind.system.private import folder_lock, is_refusal

if TYPE_CHECKING:
    from ccfind.index.jobs import Job, Probe

T = TypeVar("T")
SMALL_CHANGE = 4 << 20  # bytes that any command indexes itself; more is left to the builder
FEW_BLOCKS = 100  # so few that a command can remove or erase them without anyone noticing


class Sync:
    """A comparison of the catalog with one listing of the stores, and the means to remove the differences."""

    def __init__(
        self, setup: Setup, catalog: Catalog, listing: StoreListing, checkpoint: Callable[[], object]
    ) -> None:
        self.setup, self.catalog, self.listing, self.checkpoint = setup, catalog, listing, checkpoint
        self.scope = setup.scope
        self.behind: dict[Identity, Source] = {}  # sessions whose current text is not in the index
        self.hidden: set[Identity] = set()  # in the catalog, but not for this call
        self.failures: dict[Identity, Problem] = {}  # sources that could not be read this time
        self._tried: set[Identity] = set()  # already stored by this call, or found too large
        self._sifted: set[Identity] = set()  # already looked through for the titles of other sessions
        self._next_probe: Probe[Any] | None = None
        self._early_findings: dict[Identity, Any] = {}  # of that probe
        self._save_memos()
        self.compare()
        if self.scope.ignored:
            self._erase_ignored()
            self._erase_ignored_from_memos()
        if gone := [row for who in self.hidden if (row := catalog.row(who)) and self._is_gone(row)]:
            catalog.write(partial(catalog.forget, gone))
            self._erase_if_cheap()

    @property
    def unread(self) -> list[Identity]:
        """The sessions whose current text is not in the index, less those that failed to be read."""
        return [who for who in self.behind if who not in self.failures]

    def compare(self) -> None:
        """Read the index as it is now, and see where it differs from the stores."""
        catalog, behind, hidden = self.catalog, {}, set()
        catalog.renew()
        for agent in dict.fromkeys([*self.listing.sources, *catalog.agents()]):
            sources = self._sources(agent)
            for id in sorted(self._differing(agent, sources)):
                source, row = sources.get(id), catalog.row((agent, id))
                is_real = source and (source.rank >= 0 or not row or row[LOST])
                if row and not is_real and self.listing.is_unreadable(row[PATH]):
                    continue  # the session may still exist
                if source is None or self._is_elsewhere(agent, source, row):
                    hidden.add((agent, id))
                else:
                    behind[agent, id] = source
        self.behind, self.hidden = behind, hidden

    def _differing(self, agent: str, sources: dict[str, Source]) -> set[str]:
        """Return the ids of an agent's sessions that are new, changed or gone.

        This is all that most calls do for each of 20,000 sessions.
        """
        catalog, stored = self.catalog, self.catalog.states(agent)
        suspects = [id for id, source in sources.items() if f"{id}{source.stamp}{source.path}" not in stored]
        catalog.expect(len(suspects))
        rows = {id: row for id in suspects if (row := catalog.row((agent, id)))}
        differing = set(suspects)
        for id, row in rows.items():  # a NUL in an id makes it a suspect too
            if (row[STAGE], row[STAMP], row[PATH]) == (Stage.STORED, sources[id].stamp, sources[id].path):
                differing.remove(id)
        if catalog.count("sessions WHERE agent = ?", agent) > len(sources) - len(suspects) + len(rows):
            gone = catalog.ids(agent) - sources.keys()
            catalog.expect(len(gone))
            differing |= gone
        return differing

    def ignored(self) -> set[Identity]:
        """Return the sessions of the folders that the user ignores."""
        if not self.scope.ignored:
            return set()
        return {who for who in self.hidden if (row := self.catalog.row(who)) and self.scope.ignores(row[CWD])}

    def open_words(self) -> None:
        if not self.catalog.wants_words:
            self.catalog.wants_words = True
            if self.catalog.renew():
                self.compare()

    def shown(self, sessions: list[Session]) -> list[Session]:
        if self.hidden:
            sessions = [session for session in sessions if (session.agent, session.id) not in self.hidden]
        workspace = self.setup.workspace
        return [s for s in sessions if is_within(s.cwd, workspace)] if workspace else sessions

    def catch_up(self, identities: Iterable[Identity], provisional: bool) -> None:
        """Bring the rows of these sessions up to date. With `provisional`, their titles may be wrong."""
        identities = list(identities)
        self.store_small_changes(identities)
        enough = Stage.PROVISIONAL if provisional else Stage.SUMMARISED
        unread = [who for who in identities if self._stage(who) < enough]
        if self._next_probe and not provisional:
            self._early_findings |= self._summarise(unread, self._next_probe)
        else:
            self._summarise(unread, provisional=provisional)

    def expect_scan(self, probe: "Probe[Any] | None") -> None:
        self._next_probe, self._early_findings = probe, {}

    def fetch_labels(self, keys: Collection[str]) -> None:
        """Read the unread files beside a single untitled session, since one of them may hold its title."""
        if not self.behind or len(keys) != 1 or not (path := self.catalog.path_if_untitled(*keys)):
            return
        beside = (who for who, source in self.behind.items() if dirname(source.path) == dirname(path))
        unread = (who for who in beside if self._stage(who) < Stage.SUMMARISED)
        sources = {who: self.behind[who] for who in unread if who not in self._sifted}
        labelling = [who for who, source in sources.items() if reader_of(who[0], source).may_label(source)]
        self._summarise(labelling)
        self._sifted.update(sources)

    def scan(
        self,
        probe: "Probe[T]",
        wanted: Callable[[Session], bool],
        literals: Sequence[str],
        probed: Iterable[Identity] = (),
    ) -> dict[str, T]:
        findings: dict[Identity, T] = self._early_findings if probe == self._next_probe else {}
        seen = {*findings, *probed}
        self.expect_scan(None)

        def wanted_of(identities: Iterable[Identity]) -> dict[Identity, str]:
            keys = [row[KEY] for row in map(self.catalog.row, identities) if row]
            return {(s.agent, s.id): s.key for s in self.shown(self.catalog.sessions(keys)) if wanted(s)}

        # After each write the index is read anew, and another process may have changed further sessions.
        while unseen := self.behind.keys() - seen:
            seen |= unseen
            self.store_small_changes(sorted(unseen))
            behind = sorted(unseen & self.behind.keys())
            known = {who for who in behind if self._stage(who) == Stage.SUMMARISED}
            unwanted = known - wanted_of(known).keys()
            findings |= self._summarise([who for who in behind if who not in unwanted], probe, literals)
        return {key: findings[who] for who, key in wanted_of(findings).items()}

    def learn_folders(self) -> None:
        """Give a provisional row to one session in each folder of a store that a scan has wholly skipped."""
        with_row = {who for who in self.behind if self.catalog.row(who)}
        known = {dirname(self.behind[who].path) for who in with_row}
        skipped = {dirname(source.path): who for who, source in self.behind.items() if who not in with_row}
        self._summarise([who for folder, who in skipped.items() if folder not in known], provisional=True)

    def store_small_changes(self, identities: Iterable[Identity]) -> None:
        untried = [who for who in identities if who in self.behind and who not in self._tried]
        if not untried or self.catalog.refusal:
            return
        from ccfind.index.jobs import OPENING_COST
        from ccfind.index.text_writer import TextWriter

        self._tried.update(untried)
        jobs = self._jobs(untried)
        for small in (jobs, [job for job in jobs if job.cost < job.source.size]):  # all, or else the appends
            if small and sum(job.cost + OPENING_COST for job in small) <= SMALL_CHANGE:
                with self._writing():
                    writer = TextWriter(self.catalog, self.scope)
                    writer.store(small)
                    writer.remove([job.text_id for job in small if job.text_id], most_blocks=FEW_BLOCKS)
                return

    def store_all(self, identities: Iterable[Identity], wait_seconds: float) -> Iterator[tuple[int, int]]:
        """Store these sessions' text, newest first, on every core. Yield bytes done and in all, per batch."""
        from ccfind.index.jobs import in_batches
        from ccfind.index.text_writer import TextWriter, store_in
        from ccfind.system.workers import in_parallel

        jobs = sorted(self._jobs(identities), key=lambda job: -job.source.modified_ms)
        batches, done, total = in_batches(jobs), 0, sum(job.cost for job in jobs)
        self.catalog.release()
        if self.catalog.folder:
            store = partial(store_in, self.catalog.folder, wait_seconds, self.scope)
            stored = in_parallel(store, batches)
        else:
            stored = ((b, TextWriter(self.catalog, self.scope).store(b)) for b in batches)
        try:
            with closing(stored):
                for batch, failures in stored:
                    self.failures |= failures
                    done += sum(job.cost for job in batch)
                    yield done, total
        finally:
            self.compare()

    def _summarise(
        self,
        identities: Sequence[Identity],
        probe: "Probe[T] | None" = None,
        literals: Sequence[str] = (),
        provisional: bool = False,
    ) -> dict[Identity, T]:
        """Read sessions from their stores, save their rows, and return what the probe finds in each."""
        if not (identities := [who for who in identities if who not in self.failures]):
            return {}
        from ccfind.index import jobs
        from ccfind.system.workers import in_parallel

        catalog, findings = self.catalog, {}
        todo = [jobs.as_provisional(job) if provisional else job for job in self._jobs(identities)]
        batches = jobs.in_batches(sorted(todo, key=lambda job: -job.cost))
        catalog.release()
        try:
            with closing(in_parallel(partial(jobs.summarise, probe, literals), batches)) as summarised:
                for batch, outcomes in summarised:
                    catalog.write(partial(jobs.save, catalog, self.scope, outcomes))
                    for job, outcome in zip(batch, outcomes, strict=True):
                        if outcome.failure:
                            self.failures[job.agent, job.source.id] = outcome.failure
                        elif outcome.summary:
                            findings[job.agent, job.source.id] = outcome.finding
                    self.checkpoint()
        finally:
            catalog.write(partial(catalog.pass_on_labels, [job.source.path for job in todo]))
            self.compare()
        return findings

    def _sources(self, agent: str) -> dict[str, Source]:
        """Return an agent's sources by id, with stamps that include each session's successor.

        Only a session's text names its successor, so the listing's own stamp cannot.
        """
        sources = self.listing.sources.get(agent, {})
        successors = self.catalog.successors(agent) if sources else {}
        restamped = {
            id: sources[id]._replace(stamp=stamp_with_successor(sources[id].stamp, successors[id]))
            for id in successors
            if id in sources
        }
        return sources | restamped if restamped else sources

    def _jobs(self, identities: Iterable[Identity]) -> list["Job"]:
        from ccfind.index.jobs import job_for

        rows = ((who, self.catalog.row(who)) for who in identities)
        return [
            job_for(self.catalog, who[0], self.behind[who], row[TEXT] if row else None) for who, row in rows
        ]

    def _stage(self, who: Identity) -> int:
        """Return the Stage that the index has reached for a session's current content, or -1 for none."""
        if not (source := self.behind.get(who)):
            return Stage.STORED
        row = self.catalog.row(who)
        return row[STAGE] if row and (row[STAMP], row[PATH]) == (source.stamp, source.path) else -1

    def _save_memos(self) -> None:
        mark = {IGNORING: self.scope.ignore_rule} if self.scope.ignored else {}
        for store, scan in self.listing.scans.items():
            if scan.learned:
                memo = scan.remembered | mark
                self.catalog.write(partial(self.catalog.remember, store.agent, store.root, memo))

    def _erase_ignored_from_memos(self) -> None:
        ignored = self.ignored()
        erased = [
            scan.forget({id for agent, id in ignored if agent == store.agent})
            for store, scan in self.listing.scans.items()
        ]
        if any(erased):
            self._save_memos()

    def _erase_ignored(self) -> None:
        """Reduce each indexed session of an ignored folder to a row that has only that folder."""
        if not any(map(self.scope.ignores, self.catalog.indexed_folders())):
            return
        from ccfind.index.extract import Summary

        catalog = self.catalog
        rows = [r for r in catalog.rows().values() if (r[STAMP] or r[TEXT]) and self.scope.ignores(r[CWD])]

        def erase() -> None:
            catalog.forget(rows)
            for row in rows:
                bare = Summary(row[AGENT], row[ID], row[ROOT], row[PATH], "", cwd=row[CWD])
                catalog.save(bare, Stage.STORED, text_id=0)

        catalog.write(erase)
        self._erase_if_cheap()

    def _erase_if_cheap(self) -> None:
        with self._writing():
            if not self.catalog.refusal and self.catalog.count("blocks") <= FEW_BLOCKS:
                from ccfind.index.cleaning import clean_up

                with folder_lock(self.setup.index_folder, wait=False) as has_lock:
                    if has_lock:
                        clean_up(self.catalog)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Wrap a write to the index. If the cache refuses it, go on in memory and answer from the stores."""
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            if not is_refusal(error):
                raise
            self.catalog.go_on_in_memory(error)
        self.compare()

    def _is_elsewhere(self, agent: str, source: Source, row: Row | None) -> bool:
        if row and row[PATH] == source.path and self.scope.ignores(row[CWD]):
            return True
        workspace = self.setup.workspace
        if not workspace:
            return False
        if row and row[PATH] == source.path and row[CWD]:
            return not is_within(row[CWD], workspace)
        if row and row[STAMP] == f"elsewhere {source.stamp}":
            return True
        return not any(reader_of(agent, source).may_be_in(source, folder) for folder in workspace)

    def _is_gone(self, row: Row) -> bool:
        if row[ID] in self.listing.sources.get(row[AGENT], ()):
            return False
        if row[AGENT] not in agents.TABLE:
            return True
        # Where only this call's variables lead away from a store, the next shell may want it again.
        own = self.setup.settings.of(row[AGENT])
        known = (*self.listing.places, *self.listing.scans)
        is_known_place = any((p.agent, p.root) == (row[AGENT], row[ROOT]) for p in known)
        return is_known_place or not own.enabled or bool(own.path) or not os.path.exists(row[PATH])
