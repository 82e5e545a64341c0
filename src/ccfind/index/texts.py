"""Reading stored text: blocks by session or by the words in them, and the vocabulary."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from ccfind.index.blocks import Block, Damaged, Lane, decompress
from ccfind.index.terms import LONGEST_TERM, OVERLONG, SEPARATOR, spaced

HEXADECIMAL = b"0123456789abcdef"
MANY_BLOCKS = 2000  # from here on, it is cheaper to learn whose every block is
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
        self.matching = lru_cache(64)(self._matching)
        self.keys_by_lane = lru_cache(64)(self._keys_by_lane)
        self.blocks_of = lru_cache(1024)(self._blocks_of)
        self.words_with = lru_cache(64)(self._words_with)
        self._owners: list[dict[int, str]] = [{} for _ in Lane]  # by lane and block, the session's key
        self._knows_all_owners = False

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

    def holding(self, query: str | None) -> dict[str, list[tuple[int, int]]]:
        """By session key, the lane and number of each block that matches (all, for None): prompts first."""
        blocks = self.matching(query) if query else None
        found: dict[str, list[tuple[int, int]]] = {}
        for lane, owners in enumerate(self._owners_of(blocks)):
            for block in sorted(owners if blocks is None else owners.keys() & blocks):
                found.setdefault(owners[block], []).append((lane, block))
        return found

    def _matching(self, query: str) -> set[int]:
        # As one string, because a row apiece costs three times as much.
        found = self.database.execute("SELECT group_concat(rowid) FROM words WHERE words MATCH ?", (query,))
        return set(map(int, numbers.split(","))) if (numbers := found.fetchone()[0]) else set()

    def _keys_by_lane(self, query: str) -> list[set[str]]:
        blocks = self.matching(query)
        return [set(map(owners.__getitem__, owners.keys() & blocks)) for owners in self._owners_of(blocks)]

    def _blocks_of(self, key: str) -> list[tuple[int, int]]:
        """The lane and number of each block of a session, prompts first."""
        query = "SELECT lane, block FROM sessions JOIN blocks USING (text) WHERE key = ? ORDER BY lane, block"
        return self.database.execute(query, (key,)).fetchall()

    def _owners_of(self, blocks: set[int] | None) -> list[dict[int, str]]:
        if not self._knows_all_owners:
            if blocks is None or len(blocks) > MANY_BLOCKS:
                self._knows_all_owners = True
                rows = "sessions CROSS JOIN blocks USING (text)"
            else:
                rows = (
                    f"blocks CROSS JOIN sessions USING (text) WHERE block IN ({','.join(map(str, blocks))})"
                )
            for lane, block, key in self.database.execute(f"SELECT lane, block, key FROM {rows}"):
                self._owners[lane][block] = key
        return self._owners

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
