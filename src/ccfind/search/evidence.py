"""Who has a word of a query, and where. The engine says who may; where it cannot be sure, the text does."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING

from ccfind.index import Block, Index, Lane, Part
from ccfind.search.excerpts import Excerpt
from ccfind.search.forms import Lookup
from ccfind.search.query import Query
from ccfind.search.words import Word
from ccfind.terms import encode

if TYPE_CHECKING:
    from ccfind.index import Condition, Passage

MOST_TRIES = 6  # passages of one session that are read for a compound, unless the answer has to be sure
MOST_PROPOSED = 3000
AT_ONCE = 10_000  # sessions


class Evidence:
    def __init__(self, index: Index, lookup: Lookup, query: Query, lanes: Collection[int]) -> None:
        self.index, self.lookup, self.words = index, lookup, lookup.words
        self.lanes, self.parts = lanes, self.parts_for(lanes)
        self.query, self.telling = query, query.telling
        self.pieces = [piece for word in self.telling for piece in word.pieces]
        self.worth = {piece: lookup.rarity(piece) / 2 for piece in self.pieces}
        self.worth |= {word: lookup.rarity(word) for word in self.telling}
        if len(query.words) > 1:
            self.worth[query.phrase] = sum(self.worth.values())
        self._reach = 2 * len(query.text) if len(query.text) > 40 else 0
        self._block = lru_cache(2)(index.block)
        self.read = lru_cache(256)(self._read)

    @staticmethod
    def parts_for(lanes: Collection[int]) -> list[Part]:
        """With --in, a session's names do not count."""
        return [Part.NAMES] * (len(lanes) == len(Lane)) + [Part(lane) for lane in sorted(lanes)]

    def holders(self, word: Word, texts: Collection[int], is_sure: bool = False) -> set[int]:
        """Those of the texts that have it."""
        if len(texts) > AT_ONCE:
            some, others = (listed := list(texts))[:AT_ONCE], listed[AT_ONCE:]
            return self.holders(word, some, is_sure) | self.holders(word, others, is_sure)
        lacking, is_sure = set(texts), is_sure or word.is_quoted
        for condition in self.lookup.conditions(word) if word.is_plain else ():
            for part in self.parts:
                lacking -= self.words.texts_with(part, condition, lacking) if lacking else set()
        for part in () if word.is_plain else self.parts:
            if lacking:
                passages = self.passages(
                    part, self.lookup.condition_in(part, word), lacking, None if is_sure else MOST_PROPOSED
                )
                self._confirm(word, passages, lacking, is_sure)
        return set(texts) - lacking

    def passages(
        self, part: Part, condition: "Condition", texts: Collection[int], most: int | None
    ) -> list["Passage"]:
        condition = self.words.all_of([condition, self.words.of_texts(texts)])
        return self.words.best(part, {}, most or max(1, self.words.count(part, condition)), condition)

    def first_with(self, words: Iterable[Word], text: int) -> list[Excerpt]:
        """A passage of the text with the first of these that it has outside its names, if any."""
        for word, part in product(words, (part for part in self.parts if part != Part.NAMES)):
            for condition in self._conditions(word, part):
                for excerpt in map(
                    self.read, self.passages(part, condition, [text], None if word.is_quoted else MOST_TRIES)
                ):
                    if excerpt and word.is_in(excerpt.haystack):
                        return [excerpt]
        return []

    def any_word(self, words: Iterable[Word]) -> "Condition":
        return self.words.any_of(map(self.lookup.condition, words))

    def words_by_message(self, words: Sequence[Word], text: int) -> dict[int, set[Word]]:
        """All the words of the query, in the passages that have one of these."""
        found: dict[int, set[Word]] = defaultdict(set)
        readings = Counter[int]()
        for part in (part for part in self.parts if part != Part.NAMES):
            for passage in sorted(self.passages(part, self.any_word(words), [text], None)):
                if not (block := self._block(passage.block)):
                    continue
                first, last = (block.place_at(passage.start + byte) for byte in (0, passage.length))
                readings[first_message := block.message_at(first)] += 1
                is_known = first == last and first_message in found and readings[first_message] > MOST_TRIES
                if not is_known and (excerpt := self._read(passage)):  # one huge output has thousands
                    for message, word in excerpt.words_by_message():
                        found[message].add(word)
        return found

    def _conditions(self, word: Word, part: Part) -> list["Condition"]:
        return self.lookup.conditions(word) if word.is_plain else [self.lookup.condition_in(part, word)]

    def _confirm(self, word: Word, passages: Iterable["Passage"], lacking: set[int], is_sure: bool) -> None:
        tries = Counter[int]()
        for passage in passages:
            if passage.text in lacking and (is_sure or tries[passage.text] < MOST_TRIES):
                tries[passage.text] += 1
                if (excerpt := self.read(passage)) and word.is_in(excerpt.haystack):
                    lacking.remove(passage.text)

    def _read(self, passage: "Passage") -> Excerpt | None:
        if passage.part == Part.NAMES:
            names = encode("".join(self.index.names_of(passage.text)))
            return Excerpt(Block(Part.NAMES, names, []), 0, len(names), self.worth)
        if not (block := self._block(passage.block)):
            return None
        return Excerpt(block, passage.start, passage.start + passage.length, self.worth, self._reach)
