"""Writing text to the index. Each transaction leaves it true, so a kill at any moment costs only time."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ccfind.index.blocks import BLOCK_SIZE, ENTRY_SIZE, Block, compress
from ccfind.index.catalog import Catalog, Stage
from ccfind.index.intake import Intake, Summary
from ccfind.index.jobs import Job, confined
from ccfind.index.terms import SEPARATOR, terms_of
from ccfind.index.texts import HEXADECIMAL, Texts
from ccfind.reading.lines import StartOver

BUFFER_SIZE = 8 << 20  # packed bytes and terms held between transactions
LONGEST_APPEND = 32 << 20  # an append is saved in one transaction, so a longer one starts over instead
SMALL_BLOCK = BLOCK_SIZE // 2
WORDS_PER_LIST = 200_000


class Packed(NamedTuple):
    lane: int
    last_message: int
    size: int
    data: bytes
    terms: str

    @classmethod
    def of(cls, block: Block) -> "Packed":
        size = len(block.text) + ENTRY_SIZE * len(block.entries)
        return cls(block.lane, block.entries[-1][0], size, block.pack(), _terms(block))


class Draft:
    """One session on its way into the index. Nothing refers to its blocks until its summary is saved."""

    def __init__(self, job: Job, continued: bool) -> None:
        self.job, self.continued = job, continued
        self.text = job.text if continued else None
        self.blocks: list[Packed] = []
        self.replaced: list[tuple[int, str]] = []  # blocks that new ones take in, with their terms
        self.summary: Summary | None = None
        self.cursor: bytes | None = None


class Writer:
    def __init__(self, catalog: Catalog, workspace: Sequence[str]) -> None:
        self.catalog, self.database, self.workspace = catalog, catalog.database, workspace
        self.drafts: list[Draft] = []
        self.buffered = 0

    def store(self, jobs: Sequence[Job]) -> None:
        for job in jobs:
            with suppress(OSError):  # the source stays stale, and is tried again by the next call
                try:
                    self._take(job, job.cursor)
                except StartOver:
                    self._take(job, None)
        self._flush()

    def _take(self, job: Job, cursor: bytes | None) -> None:
        intake = Intake(job.agent, job.source, cursor)
        if intake.reading.continued and intake.cost > LONGEST_APPEND:
            intake = Intake(job.agent, job.source)
        draft = Draft(job, intake.reading.continued)
        self.drafts.append(draft)
        try:
            begun: set[int] = set()
            for block in intake.blocks():
                if draft.continued and block.lane not in begun:
                    begun.add(block.lane)
                    block = self._joined_to_last(draft, block)
                draft.blocks.append(packed := Packed.of(block))
                self.buffered += len(packed.data) + len(packed.terms)
                if self.buffered > BUFFER_SIZE and not draft.continued:
                    self._flush()
        except BaseException:
            self.drafts = [other for other in self.drafts if other is not draft]
            raise
        draft.summary, draft.cursor = confined(intake.summary(), self.workspace), intake.cursor()

    def _joined_to_last(self, draft: Draft, block: Block) -> Block:
        """Without this, a live session would turn into thousands of blocks of one line."""
        query = "SELECT max(block), size FROM blocks WHERE text = ? AND lane = ?"
        number, size = self.database.execute(query, (draft.text, block.lane)).fetchone()
        if number is None or size > SMALL_BLOCK:
            return block
        last = Texts(self.database).block(number)
        draft.replaced.append((number, _terms(last)))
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
            self.catalog.save(summary, Stage.STORED, text=0)
            return
        if draft.continued:
            query = "UPDATE texts SET version = version + 1 WHERE text = ? AND version = ?"
            if not execute(query, (draft.text, draft.job.version)).rowcount:
                return  # another process took in the same lines first
        elif draft.text is None:
            draft.text = execute("INSERT INTO texts (version) VALUES (0)").lastrowid
        elif not execute("SELECT 1 FROM texts WHERE text = ? AND version = 0", (draft.text,)).fetchone():
            draft.blocks.clear()
            return  # a builder took its first blocks for leftovers; the session stays stale
        for number, terms in draft.replaced:
            self._remove_block(number, terms)
        for lane, last_message, size, data, terms in draft.blocks:
            row = (draft.text, lane, last_message, size)
            block = execute("INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            execute("INSERT INTO contents VALUES (?, ?)", (block, data))
            execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (block, terms))
        draft.blocks.clear()
        if summary:
            execute("UPDATE texts SET cursor = ? WHERE text = ?", (draft.cursor, draft.text))
            self.catalog.save(summary, Stage.STORED, draft.text, draft.continued)

    def unused_texts(self) -> list[int]:
        """Those of deleted and rewritten sessions, of a builder that was killed, or of one at work."""
        query = "SELECT text FROM texts EXCEPT SELECT text FROM sessions"
        return [text for (text,) in self.database.execute(query)]

    def remove(self, texts: Sequence[int]) -> None:
        query = "SELECT block FROM blocks WHERE text = ? ORDER BY block LIMIT 200"
        for text in texts:
            while True:
                with self.catalog.transaction():
                    if self.database.execute("SELECT 1 FROM sessions WHERE text = ?", (text,)).fetchone():
                        break
                    # First, so that an append which began earlier finds its text gone.
                    self.database.execute("UPDATE texts SET version = NULL WHERE text = ?", (text,))
                    blocks = self.database.execute(query, (text,)).fetchall()
                    for (block,) in blocks:
                        self._remove_block(block, _terms(Texts(self.database).block(block)))
                    if not blocks:
                        self.database.execute("DELETE FROM texts WHERE text = ?", (text,))
                        break

    def _remove_block(self, block: int, terms: str) -> None:
        # A contentless FTS5 table forgets a row only when given the same terms again.
        self.database.execute(
            "INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", (block, terms)
        )
        self.database.execute("DELETE FROM contents WHERE block = ?", (block,))
        self.database.execute("DELETE FROM blocks WHERE block = ?", (block,))

    def tidy(self) -> None:
        """Merge the word index, which erases deleted words; list the vocabulary; give back free space."""
        execute = self.database.execute
        with self.catalog.transaction():
            execute("UPDATE progress SET has_forgotten = 0")
        merging = True
        while merging:  # in steps, so that commands can write in between
            with self.catalog.transaction():
                before = self.database.total_changes
                execute("INSERT INTO words (words, rank) VALUES ('merge', -2000)")
                merging = self.database.total_changes - before > 1
        execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, words, row)")
        self.catalog.hold()
        (newest,) = execute("SELECT coalesce(max(block), 0) FROM blocks").fetchone()
        lists, terms = [], execute("SELECT CAST(term AS BLOB) FROM temp.terms")
        while batch := [word for (word,) in terms.fetchmany(WORDS_PER_LIST)]:
            hashes = [word for word in batch if not word.strip(HEXADECIMAL) and not word.isalpha()]
            for hexadecimal, words in enumerate((sorted(set(batch).difference(hashes)), hashes)):
                lists.append((hexadecimal, compress(b" ".join([*words, b""]))))
        with self.catalog.transaction():
            execute("DELETE FROM vocabulary")
            self.database.executemany("INSERT INTO vocabulary VALUES (?, ?)", lists)
            execute("UPDATE progress SET vocabulary_block = ?", (newest,))
        self.database.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE)")


def _terms(block: Block) -> str:
    return b" ".join(terms_of(block.text)).decode()
