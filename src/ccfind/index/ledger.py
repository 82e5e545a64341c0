"""Setting the catalog against the stores: what is gone, and what has to be read."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from ccfind import agents
from ccfind.index import cache
from ccfind.index.catalog import AGENT, CWD, ID, LOST, PATH, ROOT, STAGE, STAMP, TEXT, Catalog, Row
from ccfind.index.snapshot import MANY, Snapshot
from ccfind.index.snapshot import Identity as Identity
from ccfind.machine import Machine
from ccfind.model import Session, is_within
from ccfind.reading.files import Problem
from ccfind.reading.scan import Source
from ccfind.settings import Settings
from ccfind.stores.local import Survey, places

if TYPE_CHECKING:
    from ccfind.index.jobs import Job

FEW_BLOCKS = 100  # so few that a command can remove or tidy them without anyone noticing
STATE = attrgetter("id", "stamp", "path")


class Scope(NamedTuple):
    """What one call may read, and where it keeps its cache and the user's data."""

    machine: Machine
    settings: Settings
    folder: str
    data_folder: str
    workspace: Sequence[str] = ()  # if any, sessions of other folders are neither returned nor indexed

    @property
    def vectors_folder(self) -> str:
        """It exists while search by meaning is on."""
        return os.path.join(self.folder, "vectors")


class Ledger:
    def __init__(self, scope: Scope, catalog: Catalog) -> None:
        self.scope, self.catalog = scope, catalog
        self.places = places(scope.machine, scope.settings)
        self.stores = [place for place in self.places if place.is_readable()]
        self.survey = Survey(self.stores, catalog.recall)
        self.stale: dict[Identity, Source] = {}  # the index lacks their present text
        self.hidden: set[Identity] = set()  # in the catalog, but not for this call
        self.tried: set[Identity] = set()  # this call has already stored them, or found them too large
        self.failures: dict[Identity, Problem] = {}  # sources that could not be read this time
        for store, scan in self.survey.scans.items():
            if scan.learned:
                catalog.write(partial(catalog.remember, store.agent, store.root, scan.remembered))
        self.compare()
        if gone := [row for who in self.hidden if (row := self.snapshot.row(who)) and self._is_gone(row)]:
            catalog.write(partial(catalog.forget, gone))
            self.store_now([], [row[TEXT] or 0 for row in gone])

    @property
    def rows(self) -> dict[Identity, Row]:
        return self.snapshot.rows()

    def compare(self) -> None:
        """Take a new snapshot of the index, and see where it differs from the stores."""
        snapshot, stale, hidden = Snapshot(self.catalog), {}, set()
        for agent in agents.TABLE:
            sources = self.survey.sources.get(agent, {})
            # A difference of sets, because this is all that most calls do for each of 20,000 sessions.
            differences = self.catalog.states(agent) ^ set(map(STATE, sources.values()))
            if len(differences) > MANY:
                snapshot.rows()
            for id in sorted({id for id, *_ in differences}):
                source, row = sources.get(id), snapshot.row((agent, id))
                is_real = source and (source.rank >= 0 or not row or row[LOST])
                if row and not is_real and self.survey.is_unreadable(row[PATH]):
                    continue  # it may well be there still
                if source is None or self._is_elsewhere(agent, source, row):
                    hidden.add((agent, id))
                else:
                    stale[agent, id] = source
        self.snapshot, self.stale, self.hidden = snapshot, stale, hidden

    def shown(self, sessions: list[Session]) -> list[Session]:
        if self.hidden:
            sessions = [session for session in sessions if (session.agent, session.id) not in self.hidden]
        workspace = self.scope.workspace
        return [s for s in sessions if is_within(s.cwd, workspace)] if workspace else sessions

    def stage_of(self, who: Identity) -> int:
        """How much is known of a stale session as it is now; -1 for nothing."""
        row, source = self.snapshot.row(who), self.stale[who]
        return row[STAGE] if row and (row[STAMP], row[PATH]) == (source.stamp, source.path) else -1

    def jobs(self, stale: Iterable[Identity]) -> list["Job"]:
        from ccfind.index.intake import Intake
        from ccfind.index.jobs import Job

        jobs = []
        for who in stale:
            job = Job(who[0], self.stale[who], self.stale[who].size)
            if (row := self.snapshot.row(who)) and row[TEXT]:
                query = "SELECT text, version, cursor FROM texts WHERE text = ?"
                for text, version, cursor in self.catalog.database.execute(query, (row[TEXT],)).fetchall():
                    cost = Intake(job.agent, job.source, cursor).cost
                    job = Job(job.agent, job.source, cost, text, version, cursor)
            jobs.append(job)
        return jobs

    def store_now(self, jobs: Sequence["Job"], dropped: Sequence[int] = ()) -> None:
        """Index a little in this process, if the cache will have it, and remove what that makes unused."""
        try:
            if not self.catalog.refusal:
                self._store(jobs, dropped)
        except sqlite3.Error as error:
            if not cache.is_refusal(error):
                raise
            self.catalog.go_on_in_memory(error)
        self.compare()

    def is_untidy(self, at_all: bool = False) -> bool:
        """Whether enough has changed to be worth a builder's time, even with no session left to read."""
        recent = self._count("blocks WHERE block > (SELECT vocabulary_block FROM progress)")
        texts = self._count("texts")
        return (
            recent > (0 if at_all else FEW_BLOCKS + texts // 100)
            or self._count("progress WHERE has_forgotten") > 0
            or texts > self._count("sessions WHERE text > 0")
        )

    def _store(self, jobs: Sequence["Job"], dropped: Sequence[int]) -> None:
        from ccfind.index.writer import Writer

        writer = Writer(self.catalog, self.scope.workspace)
        writer.store(jobs)
        former = {text for text in (*dropped, *(job.text for job in jobs)) if text}
        unused = [text for text in former if not self._count("sessions WHERE text = ?", text)]
        if sum(self._count("blocks WHERE text = ?", text) for text in unused) <= FEW_BLOCKS:
            writer.remove(unused)
        if any(dropped):
            self.catalog.database.execute("UPDATE progress SET has_forgotten = 1")
            if self._count("blocks") <= FEW_BLOCKS:
                writer.tidy()

    def _count(self, rows: str, *parameters: object) -> int:
        return int(self.catalog.database.execute(f"SELECT count(*) FROM {rows}", parameters).fetchone()[0])

    def _is_elsewhere(self, agent: str, source: Source, row: Row | None) -> bool:
        workspace = self.scope.workspace
        if not workspace:
            return False
        if row and row[PATH] == source.path and row[CWD]:
            return not is_within(row[CWD], workspace)
        if row and row[STAMP] == f"elsewhere {source.stamp}":
            return True
        return not any(agents.load(agent).may_be_in(source, folder) for folder in workspace)

    def _is_gone(self, row: Row) -> bool:
        if row[ID] in self.survey.sources.get(row[AGENT], ()):
            return False
        # Where only this call's variables lead away from a store, the next shell may want it again.
        own = self.scope.settings.of(row[AGENT])
        is_known_place = any((p.agent, p.root) == (row[AGENT], row[ROOT]) for p in self.places)
        return is_known_place or not own.enabled or bool(own.path) or not os.path.exists(row[PATH])
