"""Making the word index follow the stored text.

Triggers note every change in the table `unindexed`. A note is deleted only once the engine has committed
its work, and doing that work twice is harmless, so a kill at any moment costs only time.
"""

import json
import string
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from tantivy import Document, FieldType, IndexWriter, Query, Searcher

from ccfind.index.about import about_of
from ccfind.index.catalog import Catalog
from ccfind.index.schema import Part
from ccfind.index.terms import beyond_ascii, encode
from ccfind.index.words.engines import file_stamps, schema_of, segments_of, translating
from ccfind.index.words.passages import SAID_SIZE, TOOL_SIZE, spans_in, words_of
from ccfind.index.words.reader import EVERY_DOCUMENT
from ccfind.index.words.vocabulary import HEXADECIMAL, LONG_LIST, MOST_LISTS, add_words, packed_lists

# Prompts and replies come first, so they are searchable long before the tool text is.
ORDER = (Part.NAMES, Part.PROMPTS, Part.REPLIES, Part.ABOUT, Part.TOOLS)
HEAP = 60_000_000
ITEMS_PER_COMMIT = 4000
FEW_NOTES = 150  # up to this many changes extend the vocabulary; more rebuild it
TINY = 200_000  # bytes of text
MANY_PASSAGES = 300_000
FEW_BLOCKS = 1000  # `erase` looks at this many blocks at a time


class WordWriter:
    """Updates the word index from the stored text. The caller must hold the builder's lock."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.database = catalog, catalog.database
        catalog.release()
        self.folder, self.engines = catalog.words_folder(), catalog.engines()
        self.new_words: set[bytes] | None = None

    def update(self, progress: Callable[[int, int], object]) -> None:
        notes = self.database.execute(
            "SELECT part, item, max(note) FROM unindexed GROUP BY part, item ORDER BY 3"
        ).fetchall()
        lists, is_listed = self.database.execute(
            "SELECT (SELECT count(*) FROM vocabulary), is_listed FROM state"
        ).fetchone()
        is_small = len(notes) <= FEW_NOTES and is_listed and lists < MOST_LISTS
        self.new_words, done = set() if is_small else None, count(1)
        (is_tiny,) = self.database.execute(
            f"SELECT total(size) < {TINY} FROM (SELECT size FROM blocks LIMIT 9999)"
        ).fetchone()
        for part in ORDER:
            own = {item: note for at, item, note in notes if at == part}
            if not own:
                continue
            if is_tiny:  # written anew, it has no deleted documents, which would sway its statistics
                own = dict.fromkeys(sorted({*self._items(part), *own}), max(own.values()))
            with self._writer(part) as writer:
                for some in _batches(list(own)):
                    self._rewrite(writer, part, some, lambda: progress(next(done), len(notes)))
                    self._mark_indexed(part, through=own[some[-1]])
        if not is_small:
            self._list_vocabulary()

    def erase(self) -> None:
        """Remove every trace of deleted text.

        Tantivy only marks a deleted document, and cannot be told to merge. But it drops a segment that has
        nothing left, so whatever shares a segment with a deleted document is written again.
        """
        for part in ORDER:
            if items := self._items_beside_deleted(part):
                with self._writer(part) as writer:
                    for some in _batches(items):
                        self._rewrite(writer, part, some)
            with self._writer(part):
                pass  # opening it removes the files that no segment needs
        self._list_vocabulary()

    @contextmanager
    def _writer(self, part: Part) -> Iterator[IndexWriter]:
        with translating(OSError):
            # One thread keeps a block's passages, and sessions of one age, in one segment.
            writer = self.engines[part].writer(HEAP, num_threads=1)
            try:
                # What a killed writer left may hold erased text, or have the name of this one's next file.
                writer.garbage_collect_files()
                yield writer
            finally:
                writer.wait_merging_threads()
            self.engines[part].reload()
        with self.catalog.transaction():
            self._save_file_stamps()

    def _items(self, part: Part) -> list[int]:
        query = (
            f"SELECT block FROM blocks WHERE lane = {part}" if part < Part.NAMES else "SELECT text FROM texts"
        )
        return [item for (item,) in self.database.execute(query)]

    def _rewrite(
        self,
        writer: IndexWriter,
        part: Part,
        items: Sequence[int],
        advance: Callable[[], object] = lambda: None,
    ) -> None:
        """Index the items again in one commit, so that a kill leaves either their old words or the new."""
        writer.delete_documents_by_query(Query.term_set_query(schema_of(part), "item", items))
        for item in items:
            self._add(writer, part, item)
            advance()
        writer.commit()

    def _add(self, writer: IndexWriter, part: Part, item: int) -> None:
        """Add a document for each passage of an item. An item that was removed has none."""
        for text_id, start, length, words in self._passages(part, item):
            document = Document()
            document.add_text("words", words.decode())
            letters = () if words.isascii() else beyond_ascii(words)
            document.add_text("letters", " ".join([EVERY_DOCUMENT, *letters]))
            document.add_unsigned("text", text_id)
            document.add_unsigned("item", item)
            document.add_unsigned("start", start)
            document.add_unsigned("length", length)
            writer.add_document(document)
            if self.new_words is not None and part != Part.ABOUT:
                self.new_words.update(words.split())

    def _passages(self, part: Part, item: int) -> Iterator[tuple[int, int, int, bytes]]:
        if part == Part.NAMES:
            yield from ((item, 0, 0, words_of(encode(names))) for names in self.catalog.names_of(item))
        elif part == Part.ABOUT:
            if about := about_of(self.catalog, item):
                yield item, 0, 0, words_of(about)
        elif found := self.catalog.blocks.with_text(item):
            text_id, block = found
            for start, end in spans_in(block.text, TOOL_SIZE if part == Part.TOOLS else SAID_SIZE):
                yield text_id, start, end - start, words_of(block.text[start:end])

    def _mark_indexed(self, part: Part, through: int) -> None:
        with self.catalog.transaction():
            self.database.execute("DELETE FROM unindexed WHERE part = ? AND note <= ?", (part, through))
            if self.new_words is None:
                self.database.execute("UPDATE state SET is_listed = 0")
            else:
                add_words(self.database, map(bytes.decode, self.new_words))
                self.new_words.clear()
            self._save_file_stamps()

    def _save_file_stamps(self) -> None:
        if self.folder:
            self.database.execute("UPDATE state SET seal = ?", (json.dumps(file_stamps(self.folder)),))

    def _list_vocabulary(self) -> None:
        searchers = [self.engines[part].searcher() for part in Part if part != Part.ABOUT]
        lists, words = [], set[str]()
        for some in _words_in(searchers):
            words.update(some)
            if len(words) > LONG_LIST:
                lists += packed_lists(words)
                words.clear()
        with self.catalog.transaction():
            self.database.execute("DELETE FROM vocabulary")
            self.database.executemany("INSERT INTO vocabulary VALUES (?, ?)", lists + packed_lists(words))
            self.database.execute("UPDATE state SET is_listed = 1")

    def _items_beside_deleted(self, part: Part) -> list[int]:
        assert self.folder
        marked = {place for place, segment in enumerate(segments_of(self.folder, part)) if segment["deletes"]}
        searcher, items = self.engines[part].searcher(), set[int]()
        (last,) = self.database.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()
        for first in range(0, last + 1, FEW_BLOCKS) if marked else ():
            span = Query.range_query(schema_of(part), "item", FieldType.Unsigned, first, first + FEW_BLOCKS)
            hits = searcher.search(span, max(1, searcher.search(span, 1).count)).hits  # type: ignore[attr-defined]
            beside = [address for _, address in hits if address.segment_ord in marked]
            items.update(searcher.fast_field_values("item", beside))  # type: ignore[arg-type]
        return sorted(items)


def _batches(items: Sequence[int]) -> Iterator[Sequence[int]]:
    return (items[start : start + ITEMS_PER_COMMIT] for start in range(0, len(items), ITEMS_PER_COMMIT))


def _words_in(searchers: Sequence[Searcher]) -> Iterator[list[str]]:
    """Yield all indexed words in batches by first letter, or first two: there may be millions of hashes."""
    beyond = {letter for each in searchers for letter, _ in each.terms_with_prefix("letters", "")}
    letters = sorted({*beyond, *string.digits, *string.ascii_lowercase} - {EVERY_DOCUMENT})
    is_large = sum(each.num_docs for each in searchers) > MANY_PASSAGES
    for letter in letters:
        yield [letter for each in searchers if each.doc_freq("words", letter)]
        for start in (
            (letter + second for second in letters) if is_large and letter in HEXADECIMAL else [letter]
        ):
            yield [word for each in searchers for word, _ in each.terms_with_prefix("words", start)]
