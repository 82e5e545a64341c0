"""What a word that occurs nowhere was meant to be."""

from collections.abc import Collection, Iterable
from functools import reduce
from operator import ior
from typing import NamedTuple

from ccfind.index.blocks import Block
from ccfind.index.terms import plain, terms_of
from ccfind.index.texts import term
from ccfind.search.filters import Selection
from ccfind.search.names import slips_allowed
from ccfind.search.words import Word

SHORTEST_FRAGMENT = 3
SHORTEST_START = 7  # a shorter word is one slip from the start of too many others


class Misspelt(NamedTuple):
    word: str
    lanes: Collection[int]
    is_start: bool  # of a longer word: `permisions` in `permissionsFromCache`

    def near(self, spellings: Collection[str]) -> dict[str, int]:
        """What is within a slip or two of the word, with the number of slips. A transposition is one."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        word, allowed = self.word, slips_allowed(self.word)
        if self.is_start:
            head, tail, allowed = word[:3], word[4:], 1  # which leaves one of the two whole
            likely = (other for other in spellings if other.startswith(head) or tail in other)
            spellings = sorted({other[: len(word) + more] for other in likely for more in (-1, 0, 1)})
        found = extract(word, spellings, scorer=OSA.distance, score_cutoff=allowed, limit=20)
        return {spelling: int(slips) for spelling, slips, _ in found}

    def find(self, blocks: Iterable[Block]) -> dict[str, int]:
        """`near`, in a session's own text."""
        found: dict[str, int] = {}
        for terms in (t for block in blocks if block.lane in self.lanes for t in terms_of(block.text)):
            found |= self.near(terms.decode().split())
        return found

    def respelt(self, selection: Selection) -> str | None:
        """With the fewest slips, and then in the most sessions."""
        unindexed = list(selection.scan(self.find).values())
        sessions, texts = selection.sessions(), selection.library.texts
        names = plain(" ".join(f"{s.title} {s.project or ''} {s.branch or ''}" for s in sessions))
        unindexed.append(self.near(sorted(set(names.decode().split()))))
        keys, ranks = {session.key for session in sessions}, []
        for spelling, slips in reduce(ior, unindexed, self.near(texts.spellings)).items():
            by_lane = texts.keys_by_lane(term(spelling.encode(), prefix=self.is_start))
            indexed = keys & set().union(*(by_lane[lane] for lane in self.lanes))
            if count := len(indexed) + sum(spelling in found for found in unindexed):
                ranks.append((-slips, count, spelling))
        return max(ranks)[-1] if ranks else None


def alternatives(word: Word, selection: Selection, lanes: Collection[int]) -> list[Word] | None:
    """What to look for in place of a word with no hit: its parts, a respelling, the inside of others."""
    if word.is_fixed:
        return None
    if word.is_compound:
        # Numbers mean something only together: 10.9.8.7 is not any 10, 9, 8 and 7.
        return None if any(map(bytes.isdigit, word.parts)) else [Word([part]) for part in word.parts]
    (part,) = word.parts
    if len(typed := part.decode()) < SHORTEST_FRAGMENT:
        return None
    if not any(map(str.isdigit, typed)):  # a near miss of a hash or a version is another one
        for is_start in (False, True) if len(typed) >= SHORTEST_START else (False,):
            if meant := Misspelt(typed, lanes, is_start).respelt(selection):
                return [Word([meant.encode()])]
    return None if word.may_be_inside else [Word([part], word.typed, inside=True)]
