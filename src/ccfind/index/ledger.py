"""Setting the catalog against the stores: what is gone, and what has to be read."""

import os
import sqlite3
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ccfind import agents
from ccfind.agents.host import Host
from ccfind.agents.scan import Source
from ccfind.index import cache
from ccfind.index.catalog import AGENT, CWD, ID, LOST, PATH, ROOT, STAGE, STAMP, TEXT, Catalog, Row, Stage
from ccfind.index.stores import Survey, places
from ccfind.model import is_within
from ccfind.settings import Settings

if TYPE_CHECKING:
    from ccfind.index.jobs import Job

FEW_BLOCKS = 100  # so few that a command can remove or tidy them without anyone noticing
Identity = tuple[str, str]  # agent and native id


class Scope(NamedTuple):
    """What one call may read, and where it keeps its cache and the user's data."""

    host: Host
    settings: Settings
    folder: str
    data_folder: str
    workspace: Sequence[str] = ()  # if any, sessions of other folders are neither returned nor indexed


class Ledger:
    def __init__(self, scope: Scope, catalog: Catalog) -> None:
        self.scope, self.catalog = scope, catalog
        self.places = places(scope.host, scope.settings)
        self.stores = [place for place in self.places if place.is_readable()]
        self.survey = Survey(self.stores, catalog.recall)
        self.rows: dict[Identity, Row] = {}
        self.stale: dict[Identity, Source] = {}  # the index lacks their present text
        self.hidden: set[Identity] = set()  # in the catalog, but not for this call
        self.tried: set[Identity] = set()  # this call has already stored them, or found them too large
        self.compare()
        self._forget_what_is_gone()
        for store, scan in self.survey.scans.items():
            if scan.learned:
                catalog.write(partial(catalog.remember, store.agent, store.root, scan.remembered))
                self.is_out_of_date = True

    def compare(self) -> None:
        """Read the catalog, and go on reading from that snapshot."""
        self.version, self.is_out_of_date = self.catalog.hold(), False
        rows = self.rows = {(row[AGENT], row[ID]): row for row in self.catalog.rows()}
        self.stale, self.hidden, self.absent = {}, set(), dict(rows)
        stored = Stage.STORED
        for agent, sources in self.survey.sources.items():
            for id, source in sources.items():
                row = self.absent.pop((agent, id), None)
                if row and row[STAMP] == source.stamp and row[STAGE] == stored and row[PATH] == source.path:
                    continue
                if row and source.rank < 0 and not row[LOST] and self.survey.is_unreadable(row[PATH]):
                    continue  # the real one is not gone
                if self._is_elsewhere(agent, source, row):
                    self.hidden.add((agent, id))
                else:
                    self.stale[agent, id] = source
        self.hidden.update(
            who for who, row in self.absent.items() if not self.survey.is_unreadable(row[PATH])
        )

    def stage_of(self, who: Identity) -> int:
        """How much is known of a stale session as it is now; -1 for nothing."""
        row, source = self.rows.get(who), self.stale[who]
        return row[STAGE] if row and (row[STAMP], row[PATH]) == (source.stamp, source.path) else -1

    def jobs(self, stale: Iterable[Identity]) -> list["Job"]:
        from ccfind.index.intake import Intake
        from ccfind.index.jobs import Job

        jobs = []
        for who in stale:
            job = Job(who[0], self.stale[who], self.stale[who].size)
            if (row := self.rows.get(who)) and row[TEXT]:
                query = "SELECT text, version, cursor FROM texts WHERE text = ?"
                for text, version, cursor in self.catalog.database.execute(query, (row[TEXT],)).fetchall():
                    cost = Intake(job.agent, job.source, cursor).cost
                    job = Job(job.agent, job.source, cost, text, version, cursor)
            jobs.append(job)
        return jobs

    def store_now(self, jobs: Sequence["Job"], dropped: Sequence[int] = ()) -> None:
        """Index a little in this process, if the cache will have it, and remove what that makes unused."""
        if self.catalog.refusal:
            return
        from ccfind.index.writer import Writer

        writer, count = Writer(self.catalog, self.scope.workspace), self._count
        self.is_out_of_date = True
        try:
            writer.store(jobs)
            unused = {*dropped, *(job.text for job in jobs)}.intersection(writer.unused_texts())
            if sum(count("blocks WHERE text = ?", text) for text in unused) <= FEW_BLOCKS:
                writer.remove([text for text in unused if text])
            if dropped:
                self.catalog.database.execute("UPDATE progress SET has_forgotten = 1")
                if count("blocks") <= FEW_BLOCKS:
                    writer.tidy()
        except sqlite3.Error as error:
            if not cache.is_refusal(error):
                raise
            self.catalog.go_on_in_memory(error)

    def is_untidy(self, at_all: bool = False) -> bool:
        """Whether enough has changed to be worth a builder's time, even with no session left to read."""
        recent = self._count("blocks WHERE block > (SELECT vocabulary_block FROM progress)")
        return (
            recent > (0 if at_all else FEW_BLOCKS + len(self.rows) // 100)
            or self._count("progress WHERE has_forgotten") > 0
            or self._count("texts") > sum(bool(row[TEXT]) for row in self.rows.values())
        )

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

    def _forget_what_is_gone(self) -> None:
        gone = [row for who, row in self.absent.items() if who in self.hidden and not self._is_set_aside(row)]
        if gone:
            self.catalog.write(partial(self.catalog.forget, gone))
            self.store_now([], [row[TEXT] or 0 for row in gone])
            self.compare()

    def _is_set_aside(self, row: Row) -> bool:
        """Whether only this call's variables lead away from it: the next shell may want it again."""
        own = self.scope.settings.of(row[AGENT])
        is_known_place = any((p.agent, p.root) == (row[AGENT], row[ROOT]) for p in self.places)
        return own.enabled and not own.path and not is_known_place and os.path.exists(row[PATH])
