"""Writing one shard of the word index from the stored text.

Triggers note every change in the table `unindexed`. A note is deleted only once the engine has committed
its work, and doing that work twice is harmless, so a kill at any moment costs only time.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from tantivy import Document, FieldType, IndexWriter, Query

from ccfind.index.about import LONGEST_ABOUT, about_of
from ccfind.index.blocks import Lane
from ccfind.index.catalog import Catalog
from ccfind.index.schema import SHARD_OF_BLOCK, Part, Shard
from ccfind.index.terms import beyond_ascii, encode
from ccfind.index.words.engines import file_stamps, schema_of, segments_of, translating
from ccfind.index.words.passages import SAID_SIZE, TOOL_SIZE, spans_in, words_of
from ccfind.index.words.reader import EVERY_DOCUMENT
from ccfind.index.words.vocabulary import add_words

HEAP = 60_000_000
ITEMS_PER_COMMIT = 4000
ABOUT_PER_COMMIT = 30_000_000  # bytes: the engine queues documents in memory, whatever their size
TINY = 200_000  # bytes of text
FEW_BLOCKS = 1000  # `erase` looks at this many blocks at a time


class ShardWriter:
    """Updates one shard. This process, or the one that it works for, must hold the builder's lock."""

    def __init__(self, catalog: Catalog, shard: Shard, adds_to_vocabulary: bool = False) -> None:
        """Open the shard. Unless it `adds_to_vocabulary`, an update leaves that marked as incomplete."""
        self.catalog, self.database, self.shard = catalog, catalog.database, shard
        self.folder, self.engine = catalog.words_folder(), catalog.engine(shard, catalog.shards().get(shard))
        self.new_words: set[bytes] | None = set() if adds_to_vocabulary else None

    def update(self, notes: Mapping[int, int], advance: Callable[[], object]) -> None:
        """Index the items that have changed. `notes` has the last note of each, in rising order."""
        (is_tiny,) = self.database.execute(
            f"SELECT total(size) < {TINY} FROM (SELECT size FROM blocks LIMIT 9999)"
        ).fetchone()
        if is_tiny:  # written anew, it has no deleted documents, which would sway its statistics
            notes = dict.fromkeys(sorted({*self._items(), *notes}), max(notes.values()))
        with self._writer() as writer:
            for items in self._batches(notes):
                self._rewrite(writer, items, advance)
                self._mark_indexed(through=notes[items[-1]])

    def erase(self) -> None:
        """Remove every trace of deleted text.

        Tantivy only marks a deleted document, and cannot be told to merge. But it drops a segment that has
        nothing left, so whatever shares a segment with a deleted document is written again.
        """
        if beside := self._items_beside_deleted():
            with self._writer() as writer:
                for items in self._batches(beside):
                    self._rewrite(writer, items, lambda: None)
        with self._writer():
            pass  # opening it removes the files that no segment needs

    @contextmanager
    def _writer(self) -> Iterator[IndexWriter]:
        with translating(OSError):
            # One thread keeps a block's passages, and sessions of one age, in one segment.
            writer = self.engine.writer(HEAP, num_threads=1)
            try:
                # What a killed writer left may hold erased text, or have the name of this one's next file.
                writer.garbage_collect_files()
                yield writer
            finally:
                writer.wait_merging_threads()
            self.engine.reload()
        with self.catalog.transaction():
            self._save_file_stamps()

    def _items(self) -> list[int]:
        if self.shard.part >= Part.NAMES:
            return [text_id for (text_id,) in self.database.execute("SELECT text FROM texts")]
        query = f"SELECT block FROM blocks WHERE lane = ? AND {SHARD_OF_BLOCK.format('blocks')} = ?"
        return [block for (block,) in self.database.execute(query, self.shard)]

    def _batches(self, items: Iterable[int]) -> Iterator[list[int]]:
        batch, size = [], 0
        for item in items:
            batch.append(item)
            if self.shard.part == Part.ABOUT:
                size += min(LONGEST_ABOUT, self.catalog.blocks.size_of(item, last_lane=Lane.REPLIES))
            if len(batch) == ITEMS_PER_COMMIT or size > ABOUT_PER_COMMIT:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _rewrite(self, writer: IndexWriter, items: Sequence[int], advance: Callable[[], object]) -> None:
        """Index the items again in one commit, so that a kill leaves either their old words or the new."""
        writer.delete_documents_by_query(Query.term_set_query(schema_of(self.shard.part), "item", items))
        for item in items:
            self._add(writer, item)
            advance()
        writer.commit()

    def _add(self, writer: IndexWriter, item: int) -> None:
        """Add a document for each passage of an item. An item that was removed has none."""
        for text_id, start, length, words in self._passages(item):
            document = Document()
            document.add_text("words", words.decode())
            letters = () if words.isascii() else beyond_ascii(words)
            document.add_text("letters", " ".join([EVERY_DOCUMENT, *letters]))
            document.add_unsigned("text", text_id)
            document.add_unsigned("item", item)
            document.add_unsigned("start", start)
            document.add_unsigned("length", length)
            writer.add_document(document)
            if self.new_words is not None and self.shard.part != Part.ABOUT:
                self.new_words.update(words.split())

    def _passages(self, item: int) -> Iterator[tuple[int, int, int, bytes]]:
        part = self.shard.part
        if part == Part.NAMES:
            yield from ((item, 0, 0, words_of(encode(names))) for names in self.catalog.names_of(item))
        elif part == Part.ABOUT:
            if about := about_of(self.catalog, item):
                yield item, 0, 0, words_of(about)
        elif found := self.catalog.blocks.with_text(item):
            text_id, block = found
            for start, end in spans_in(block.text, TOOL_SIZE if part == Part.TOOLS else SAID_SIZE):
                yield text_id, start, end - start, words_of(block.text[start:end])

    def _mark_indexed(self, through: int) -> None:
        with self.catalog.transaction():
            done = "DELETE FROM unindexed WHERE part = ? AND shard = ? AND note <= ?"
            self.database.execute(done, (*self.shard, through))
            if self.new_words is None:
                self.database.execute("UPDATE state SET is_listed = 0")
            else:
                add_words(self.database, map(bytes.decode, self.new_words))
                self.new_words.clear()
            self._save_file_stamps()

    def _save_file_stamps(self) -> None:
        self.catalog.record_shard(self.shard, file_stamps(self.folder, self.shard) if self.folder else {})

    def _items_beside_deleted(self) -> list[int]:
        assert self.folder
        marked = {
            place for place, segment in enumerate(segments_of(self.folder, self.shard)) if segment["deletes"]
        }
        searcher, items = self.engine.searcher(), set[int]()
        schema = schema_of(self.shard.part)
        (last,) = self.database.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()
        for first in range(0, last + 1, FEW_BLOCKS) if marked else ():
            span = Query.range_query(schema, "item", FieldType.Unsigned, first, first + FEW_BLOCKS)
            hits = searcher.search(span, max(1, searcher.search(span, 1).count)).hits  # type: ignore[attr-defined]
            beside = [address for _, address in hits if address.segment_ord in marked]
            items.update(searcher.fast_field_values("item", beside))  # type: ignore[arg-type]
        return sorted(items)
