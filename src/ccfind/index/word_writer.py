"""Making the word index follow the stored text: its shards, on every core, and then the vocabulary."""

import string
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from functools import partial

from tantivy import Searcher

from ccfind.index.catalog import Catalog
from ccfind.index.schema import Part, Shard
from ccfind.index.shard_writer import ShardWriter
from ccfind.index.words.reader import EVERY_DOCUMENT
from ccfind.index.words.vocabulary import HEXADECIMAL, LONG_LIST, MOST_LISTS, packed_lists
from ccfind.system.workers import in_parallel

# The conversation comes first, so it is searchable long before the tool text is.
CONVERSATION = (Part.REPLIES, Part.ABOUT, Part.PROMPTS, Part.NAMES)
ORDER = (*CONVERSATION, Part.TOOLS)
FEW_NOTES = 150  # up to this many changes extend the vocabulary; more rebuild it
MANY_NOTES = 1000  # so many are worth starting workers for
MANY_PASSAGES = 300_000
WAIT_SECONDS = 60

Changes = tuple[Shard, dict[int, int]]  # the items to index, each with its last note


class WordWriter:
    """Updates the word index from the stored text. The caller must hold the builder's lock."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog, self.database = catalog, catalog.database
        catalog.release()

    def update(self, progress: Callable[[int, int], object], erases: bool = False) -> None:
        """Index all that has changed. If it `erases`, also remove every trace of deleted text."""
        changes = self._changes(ORDER)
        total, done = sum(len(notes) for _, notes in changes), 0
        lists, is_listed = self.database.execute(
            "SELECT (SELECT count(*) FROM vocabulary), is_listed FROM state"
        ).fetchone()
        is_small = total <= FEW_NOTES and is_listed and lists < MOST_LISTS

        def advance() -> None:
            nonlocal done
            done += 1
            progress(min(done, total), total)

        def write_here(own: Changes) -> int:
            ShardWriter(self.catalog, own[0], adds_to_vocabulary=is_small).update(own[1], advance)
            return 0  # `advance` has counted them

        if self.catalog.folder and total >= MANY_NOTES and not is_small:
            with closing(in_parallel(partial(write_in, self.catalog.folder), changes, write_here)) as written:
                for _, count in written:
                    done += count
                    progress(min(done, total), total)
        else:
            for own in changes:
                write_here(own)
        for shard in self.catalog.shards() if erases else ():
            ShardWriter(self.catalog, shard).erase()
        if erases or not is_small:
            self._list_vocabulary()

    def update_conversation(self) -> None:
        """Make the conversations that are stored so far searchable, while the workers store more."""
        for shard, notes in self._changes(CONVERSATION):
            ShardWriter(self.catalog, shard).update(notes, lambda: None)

    def _changes(self, parts: Collection[Part]) -> list[Changes]:
        """Return what each shard of these parts has yet to take in, in the order of the parts."""
        query = "SELECT shard, item, max(note) FROM unindexed WHERE part = ? GROUP BY shard, item ORDER BY 3"
        changes: dict[Shard, dict[int, int]] = {}
        for part in parts:
            for number, item, note in self.database.execute(query, (part,)):
                changes.setdefault(Shard(part, number), {})[item] = note
        return list(changes.items())

    def _list_vocabulary(self) -> None:
        searchers = [
            each.searcher() for shard, each in self.catalog.engines().items() if shard.part != Part.ABOUT
        ]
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


def write_in(folder: str, changes: Changes) -> int:
    """Open the index in `folder`, update one shard, and count its items. A worker process can call this."""
    shard, notes = changes
    with closing(Catalog.existing(folder, WAIT_SECONDS)) as catalog:
        ShardWriter(catalog, shard).update(notes, lambda: None)
    return len(notes)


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
