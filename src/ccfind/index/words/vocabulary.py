"""All indexed words in flat lists, in which a fragment is found far faster than in the engine's own."""

import sqlite3
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache

from ccfind.index.blocks import compress, decompress

HEXADECIMAL = "0123456789abcdef"
LONG_LIST = 150_000  # words
SHORT_LIST = 16_000  # packed bytes: such a list takes in the words of a small update
MOST_LISTS = 500  # short lists repeat each other's words, so this many are merged


class Vocabulary:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._lists = cache(self._read)
        self.holding = lru_cache(64)(self._holding)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the vocabulary lists every indexed word. It does not while a large update is under way."""
        return bool(self._database.execute("SELECT is_listed FROM state").fetchone()[0])

    @cached_property
    def spellings(self) -> frozenset[str]:
        """All indexed words except hashes: the candidates for correcting a misspelt word."""
        return frozenset(self._lists(False).decode().split())

    def _holding(self, fragment: str, at_end: bool, most: float) -> set[str] | None:
        """The words that hold a fragment, or None if they are too many to be of use, or not known."""
        if not self.is_whole:
            return None
        needle, found = fragment.encode(), set()
        if at_end:
            needle += b" "
        # Hashes are most of the vocabulary, and few fragments could be part of one.
        for words in map(self._lists, (False,) if fragment.strip(HEXADECIMAL) else (False, True)):
            position = words.find(needle)
            while position >= 0:
                end = words.index(b" ", position)
                found.add(words[words.rfind(b" ", 0, position) + 1 : end].decode())
                if len(found) > most:
                    return None
                position = words.find(needle, end)
        return found

    def _read(self, of_hashes: bool) -> bytes:
        lists = self._database.execute("SELECT packed FROM vocabulary WHERE of_hashes = ?", (of_hashes,))
        return b"".join([decompress(packed) for (packed,) in lists])


def add_words(database: sqlite3.Connection, words: Iterable[str]) -> None:
    short = f"FROM vocabulary WHERE length(packed) < {SHORT_LIST}"
    known = b"".join([decompress(packed) for (packed,) in database.execute(f"SELECT packed {short}")])
    database.execute(f"DELETE {short}")
    database.executemany(
        "INSERT INTO vocabulary VALUES (?, ?)", packed_lists({*known.decode().split(), *words})
    )


def packed_lists(words: Iterable[str]) -> list[tuple[bool, bytes]]:
    """Pack words into rows of the `vocabulary` table, hashes apart. Each word is followed by a space."""
    kinds: dict[bool, list[str]] = {False: [], True: []}
    for word in sorted(words):  # which packs better
        is_hash = not word.strip(HEXADECIMAL) and not word.isalpha()
        kinds[is_hash].append(word)
    return [(is_hash, compress(" ".join([*some, ""]).encode())) for is_hash, some in kinds.items() if some]
