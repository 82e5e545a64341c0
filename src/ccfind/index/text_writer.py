"""Writing text to the index. Each transaction leaves it true, so a kill at any moment costs only time."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import NamedTuple

from ccfind.index.blocks import BLOCK_SIZE, ENTRY_SIZE, Block, compress, dump_json
from ccfind.index.catalog import Catalog, Stage
from ccfind.index.extract import Extract, Summary
from ccfind.index.jobs import Job, confined
from ccfind.index.setup import Scope
from ccfind.index.terms import SEPARATOR
from ccfind.model import Identity
from ccfind.reading.files import Problem, reason_for
from ccfind.reading.lines import StartOver

BUFFER_SIZE = 8 << 20  # packed bytes held between transactions
LONGEST_APPEND = 32 << 20  # an append is saved in one transaction, so a longer one starts over instead
SMALL_BLOCK = BLOCK_SIZE // 2


class Packed(NamedTuple):
    """A compressed block, ready to be written."""

    lane: int
    last_message: int
    size: int
    data: bytes
    runs: bytes | None

    @classmethod
    def of(cls, block: Block) -> "Packed":
        size = len(block.text) + ENTRY_SIZE * len(block.entries)
        runs = block.runs()
        return cls(
            block.lane, block.entries[-1][0], size, block.pack(), compress(dump_json(runs)) if runs else None
        )


class Draft:
    """One session on its way into the index. Nothing refers to its blocks until its summary is saved."""

    def __init__(self, job: Job, continued: bool) -> None:
        self.job, self.continued = job, continued
        self.text_id = job.text_id if continued else None
        self.blocks: list[Packed] = []
        self.replaced: list[int] = []  # old blocks whose text is now part of new ones
        self.summary: Summary | None = None
        self.cursor: bytes | None = None
        self.sampled = False


class TextWriter:
    def __init__(self, catalog: Catalog, scope: Scope) -> None:
        self.catalog, self.database, self.scope = catalog, catalog.database, scope
        self.drafts: list[Draft] = []
        self.buffered = 0

    def store(self, jobs: Sequence[Job]) -> dict[Identity, Problem]:
        """Store the text of each job's session. Return those that failed, which the next call tries again."""
        failures = {}
        for job in jobs:
            try:
                try:
                    self._take(job, job.cursor)
                except StartOver:
                    self._take(job, None)
            except OSError as error:
                failures[job.agent, job.source.id] = Problem(job.source.path, reason_for(error))
        self._flush()
        return failures

    def _take(self, job: Job, cursor: bytes | None) -> None:
        extract = Extract(job.agent, job.source, cursor)
        if extract.reading.continued and extract.cost > LONGEST_APPEND:
            extract = Extract(job.agent, job.source)
        draft = Draft(job, extract.reading.continued)
        self.drafts.append(draft)
        try:
            begun: set[int] = set()
            for block in extract.blocks():
                if draft.continued and block.lane not in begun:
                    begun.add(block.lane)
                    block = self._joined_to_last(draft, block)
                packed = Packed.of(block)
                draft.blocks.append(packed)
                self.buffered += len(packed.data)
                if self.buffered > BUFFER_SIZE and not draft.continued:
                    self._flush()
        except BaseException:
            self.drafts = [other for other in self.drafts if other is not draft]
            raise
        draft.summary, draft.cursor = confined(extract.summary(), self.scope), extract.cursor()
        draft.sampled = extract.reading.sampled

    def _joined_to_last(self, draft: Draft, block: Block) -> Block:
        """Join a block to its lane's last one, if that is small, so a live session makes few blocks."""
        query = "SELECT max(block), size FROM blocks WHERE text = ? AND lane = ?"
        number, size = self.database.execute(query, (draft.text_id, block.lane)).fetchone()
        if number is None or size > SMALL_BLOCK:
            return block
        last = self.catalog.blocks.block(number)
        draft.replaced.append(number)
        return Block(block.lane, last.text + SEPARATOR + block.text, last.entries + block.entries)

    def _flush(self) -> None:
        with self.catalog.transaction():
            for draft in self.drafts:
                self._write(draft)
            self.catalog.pass_on_labels(draft.job.source.path for draft in self.drafts if draft.summary)
        self.drafts = [draft for draft in self.drafts if draft.summary is None]
        self.buffered = 0

    def _write(self, draft: Draft) -> None:
        execute, summary = self.database.execute, draft.summary
        if summary and not summary.listed:
            # Nothing to search. Text 0 is the empty one.
            self.catalog.save(summary, Stage.STORED, text_id=0)
            return
        if draft.continued:
            query = "UPDATE texts SET version = version + 1 WHERE text = ? AND version = ?"
            if not execute(query, (draft.text_id, draft.job.version)).rowcount:
                return  # another process stored the same lines first
        elif draft.text_id is None:
            if summary and self.catalog.is_stored(summary):
                return  # another process stored the same session first
            draft.text_id = execute("INSERT INTO texts (version) VALUES (0)").lastrowid
        elif not execute("SELECT 1 FROM texts WHERE text = ? AND version = 0", (draft.text_id,)).fetchone():
            draft.blocks.clear()
            return  # a builder removed its first blocks as leftovers; the session stays behind
        self._remove_blocks(draft.replaced)
        for lane, last_message, size, data, runs in draft.blocks:
            row = (draft.text_id, lane, last_message, size)
            block = execute("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            execute("INSERT INTO contents VALUES (?, ?)", (block, data))
            if runs:
                execute("INSERT INTO runs VALUES (?, ?)", (block, runs))
        draft.blocks.clear()
        if summary:
            query = "UPDATE texts SET cursor = ?, sampled = sampled OR ? WHERE text = ?"
            execute(query, (draft.cursor, draft.sampled, draft.text_id))
            self.catalog.save(summary, Stage.STORED, draft.text_id, draft.continued)

    def remove(self, text_ids: Iterable[int], most_blocks: float = float("inf")) -> None:
        """Delete those of the stored texts that no session refers to.

        They belong to deleted or rewritten sessions, or to a builder that was killed or is still running.
        """
        query = "SELECT block FROM blocks WHERE text = ? ORDER BY block LIMIT 200"
        for text_id in text_ids:
            while self.catalog.count("blocks WHERE text = ?", text_id) <= most_blocks:
                with self.catalog.transaction():
                    if self.catalog.has("sessions WHERE text = ?", text_id):
                        break
                    # First, so that an append which began earlier finds its text gone.
                    self.database.execute("UPDATE texts SET version = NULL WHERE text = ?", (text_id,))
                    blocks = [block for (block,) in self.database.execute(query, (text_id,))]
                    self._remove_blocks(blocks)
                    if not blocks:
                        self.database.execute("DELETE FROM texts WHERE text = ?", (text_id,))
                        break

    def _remove_blocks(self, blocks: Sequence[int]) -> None:
        for table in ("contents", "runs", "blocks"):
            self.database.executemany(f"DELETE FROM {table} WHERE block = ?", zip(blocks))


def store_in(folder: str, wait_seconds: float, scope: Scope, jobs: Sequence[Job]) -> dict[Identity, Problem]:
    """Open the index in `folder` and store the jobs' text there. A worker process can call this."""
    with closing(Catalog.existing(folder, wait_seconds)) as catalog:
        return TextWriter(catalog, scope).store(jobs)
