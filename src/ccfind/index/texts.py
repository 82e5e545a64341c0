"""Reading stored text: blocks by session or by the words in them, and the vocabulary."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from ccfind.index.blocks import Block, Damaged, decompress
from ccfind.index.terms import LONGEST_TERM, OVERLONG, SEPARATOR, spaced

HEXADECIMAL = b"0123456789abcdef"
MOST_EXPANSIONS = 300


def term(word: bytes, prefix: bool = False) -> str:
    """A query for one word. Words hold no ASCII but letters and digits, so none can be syntax."""
    return f'"{word.decode()}"{"*" if prefix else ""}'


def all_of(queries: Iterable[str]) -> str:
    return f"({' AND '.join(queries)})"


def any_of(queries: Iterable[str]) -> str:
    return f"({' OR '.join(queries)})"


class Texts:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        # It reads one snapshot, and the picker asks much the same again at every key and preview.
        self.holding = lru_cache(16)(self._holding)
        self.counts = lru_cache(64)(self._counts)
        self.words_with = lru_cache(64)(self._words_with)

    def block(self, block: int) -> Block:
        query = "SELECT lane, packed FROM blocks JOIN contents USING (block) WHERE block = ?"
        found = self.database.execute(query, (block,)).fetchone()
        if found is None:
            raise Damaged("a block is missing")
        return Block.unpack(*found)

    def lane(self, text: int, lane: int, start: int = 0, backwards: bool = False) -> Iterator[Block]:
        """The blocks of one lane that hold message `start` or a later one."""
        query = "SELECT block FROM blocks WHERE text = ? AND lane = ? AND last_message >= ? ORDER BY block"
        blocks = self.database.execute(query, (text, lane, start)).fetchall()
        return (self.block(block) for (block,) in (reversed(blocks) if backwards else blocks))

    def _holding(self, query: str | None) -> dict[str, list[tuple[int, int]]]:
        """By session key, the lane and number of each block that matches (all, for None): prompts first."""
        blocks = "words CROSS JOIN blocks ON block = words.rowid" if query else "blocks"
        condition = "WHERE words MATCH :query" if query else ""
        rows = f"SELECT lane, block, key FROM {blocks} CROSS JOIN sessions USING (text) {condition}"
        found: dict[str, list[tuple[int, int]]] = {}
        for lane, block, key in sorted(self.database.execute(rows, {"query": query})):
            found.setdefault(key, []).append((lane, block))
        return found

    def _counts(self, query: str) -> list[tuple[str, int, int, int]]:
        """For each session key and lane that match: those, how many blocks match, and the first of them."""
        return self.database.execute(
            "SELECT key, lane, count, first FROM ("
            "  SELECT text, lane, count(*) AS count, min(block) AS first"
            "  FROM words CROSS JOIN blocks ON block = words.rowid WHERE words MATCH ? GROUP BY text, lane"
            ") CROSS JOIN sessions USING (text)",
            (query,),
        ).fetchall()

    def _words_with(self, fragment: bytes, at_end: bool = False) -> set[bytes] | None:
        """The indexed words that hold a fragment, or None if they are too many to be of use."""
        needle, found = fragment + b" " * at_end, set()
        # Hashes are most of the vocabulary, and few fragments could be part of one.
        for words in self._word_lists(with_hashes=not fragment.strip(HEXADECIMAL)):
            position = words.find(needle)
            while position >= 0:
                end = words.index(b" ", position)
                word = words[words.rfind(b" ", 0, position) + 1 : end]
                found.add(word if len(word) <= LONGEST_TERM else OVERLONG)
                if len(found) > MOST_EXPANSIONS:
                    return None
                position = words.find(needle, end)
        return found

    @cached_property
    def spellings(self) -> list[str]:
        """The words that a misspelt one could have been."""
        found: set[bytes] = set()
        for words in self._word_lists(with_hashes=False):
            found.update(filter(bytes.isalpha, set(words.split())) if words.isascii() else words.split())
        return b" ".join(found).decode().split()

    def _word_lists(self, with_hashes: bool) -> Iterator[bytes]:
        """Words, each followed by a space: the vocabulary, and the blocks written since it was listed."""
        query = "SELECT packed FROM vocabulary WHERE ? OR NOT hexadecimal"
        yield from (decompress(packed) for (packed,) in self.database.execute(query, (with_hashes,)))
        query = "SELECT block FROM blocks WHERE block > (SELECT vocabulary_block FROM progress)"
        for (block,) in self.database.execute(query).fetchall():
            yield spaced(self.block(block).text).lower().replace(SEPARATOR, b" ") + b" "
