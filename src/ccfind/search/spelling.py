"""What a word that occurs nowhere was meant to be."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from ccfind.index.blocks import Block
from ccfind.index.terms import plain, terms_of
from ccfind.index.texts import term
from ccfind.search.filters import Selection
from ccfind.search.names import slips_allowed
from ccfind.search.words import Word

SHORTEST_FRAGMENT = 3


def near(word: str, spellings: Collection[str]) -> dict[str, int]:
    """The spellings within a slip or two of `word`, with the number of slips. A transposition is one."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import extract

    found = extract(word, spellings, scorer=OSA.distance, score_cutoff=slips_allowed(word), limit=20)
    return {spelling: int(slips) for spelling, slips, _ in found}


class NearbyWords(NamedTuple):
    """Finds in a session's own text the words that hold `word`, or nearly are it."""

    word: str
    lanes: Collection[int]

    def find(self, blocks: Iterable[Block]) -> set[str]:
        found: set[str] = set()
        for terms in (
            t.decode() for block in blocks if block.lane in self.lanes for t in terms_of(block.text)
        ):
            words = terms.split()
            found.update(near(self.word, words), [w for w in words if self.word in w][:5])
        return found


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
    sessions = selection.sessions()
    keys = {session.key for session in sessions}
    names = plain(" ".join(f"{s.title} {s.project or ''} {s.branch or ''}" for s in sessions))
    unindexed = [*selection.scan(NearbyWords(typed, lanes).find).values(), set(names.decode().split())]
    sessions_with, texts = {}, selection.library.texts
    if not any(map(str.isdigit, typed)):  # a near miss of a hash or a version is another one
        slips = near(typed, texts.spellings) | near(typed, list(set().union(*unindexed)))
        for spelling in slips:
            indexed = {key for lane in lanes for key in texts.keys_by_lane(term(spelling.encode()))[lane]}
            if count := len(indexed & keys) + sum(spelling in words for words in unindexed):
                sessions_with[spelling] = (-slips[spelling], count, spelling)
    if sessions_with:
        return [Word([max(sessions_with, key=sessions_with.__getitem__).encode()])]
    return None if word.may_be_inside else [Word([part], word.typed, inside=True)]
