"""Who has a word of a query, and where. The engine says who may; where it cannot be sure, the text does."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, product
from typing import TYPE_CHECKING

from ccfind.index import ALL, Block, Index, Lane, Part
from ccfind.index.terms import encode
from ccfind.search.excerpts import Excerpt
from ccfind.search.forms import Lookup
from ccfind.search.query import Query
from ccfind.search.words import Word

if TYPE_CHECKING:
    from ccfind.index import Condition, Passage

FEW_PASSAGES = 6  # of one message or session, so many are enough to see a word in
USUAL_PASSAGES = 500  # more are counted first
AT_ONCE = 10_000  # sessions


class Evidence:
    def __init__(self, index: Index, lookup: Lookup, query: Query, lanes: Collection[int]) -> None:
        self.index, self.lookup, self.words = index, lookup, lookup.words
        self.lanes, self.parts = lanes, self.parts_for(lanes)
        self.query, self.distinctive = query, query.distinctive
        self.pieces = [piece for word in self.distinctive for piece in word.pieces]
        self.variants_of = lookup.variants(query.words)
        self.variants = list(dict.fromkeys(chain(*self.variants_of.values())))
        self.pieces += self.variants
        self.worth = {piece: lookup.rarity(piece) / 2 for piece in self.pieces}
        self.worth |= {word: lookup.rarity(word) for word in self.distinctive}
        if len(query.words) > 1:
            self.worth[query.phrase] = sum(self.worth.values())
        self._reach = 2 * len(query.text) if len(query.text) > 40 else 0
        self._block = lru_cache(2)(index.block)
        self.read = lru_cache(256)(self._read)

    @staticmethod
    def parts_for(lanes: Collection[int]) -> list[Part]:
        """Return the parts to search. With --in, a session's names do not count."""
        parts = [Part(lane) for lane in sorted(lanes)]
        return [Part.NAMES, *parts] if len(lanes) == len(Lane) else parts

    def holders(self, word: Word, text_ids: Collection[int]) -> set[int]:
        """Return the text ids, among those given, of the sessions that have the word."""
        if len(text_ids) > AT_ONCE:
            some, others = (listed := list(text_ids))[:AT_ONCE], listed[AT_ONCE:]
            return self.holders(word, some) | self.holders(word, others)
        lacking = set(text_ids)
        for condition, part in product(self.lookup.conditions(word), self.parts) if word.is_plain else ():
            lacking -= self.words.texts_with(part, condition, lacking) if lacking else set()
        for part in () if word.is_plain else self.parts:
            for passage in self.passages(part, self.lookup.condition_in(part, word), lacking):
                if (
                    passage.text_id in lacking
                    and (excerpt := self.read(passage))
                    and word.is_in(excerpt.haystack)
                ):
                    lacking.remove(passage.text_id)
        return set(text_ids) - lacking

    def passages(
        self, part: Part, condition: "Condition", text_ids: Collection[int], most: int = 0
    ) -> list["Passage"]:
        """Return the passages that meet the condition, in stored order."""
        condition = self.words.all_of([condition, self.words.of_texts(text_ids)])
        found = self.words.best(part, {}, most or USUAL_PASSAGES, condition) if text_ids else []
        if not most and len(found) == USUAL_PASSAGES:
            found = self.words.best(part, {}, self.words.count(part, condition), condition)
        return sorted(found)

    def first_with(self, words: Iterable[Word], text_id: int) -> list[Excerpt]:
        """Return an excerpt with the first of the words that the session has outside its names."""
        for word, part in product(words, (part for part in self.parts if part != Part.NAMES)):
            for condition in self._conditions(word, part):
                most = FEW_PASSAGES if word.is_plain else 0
                for excerpt in map(self.read, self.passages(part, condition, [text_id], most)):
                    if excerpt and word.is_in(excerpt.haystack):
                        return [excerpt]
        return []

    def any_word(self, words: Iterable[Word]) -> "Condition":
        return self.words.any_of(map(self.lookup.condition, words))

    def words_by_message(self, word: Word, text_id: int) -> dict[int, set[Word]]:
        """Return the query's words in each message, from the passages that have this word."""
        found: dict[int, set[Word]] = defaultdict(set)
        readings = Counter[int]()
        for passage, (first, *others) in self._with_messages([word], text_id, ALL):
            readings[first] += 1
            if first in found and not others and readings[first] > FEW_PASSAGES:
                continue  # one huge output has thousands
            for message, haystack in excerpt.texts() if (excerpt := self._read(passage)) else ():
                for other in (other for other in self.worth if other.is_in(haystack)):
                    found[message].add(other)
        return found

    def messages_with_a_word(self, text_id: int, within: range) -> set[int]:
        """Return the messages with a word of the query. Some may lie outside `within`."""
        words, found = [*self.distinctive, *self.pieces], set[int]()
        is_engine_sure = all(word.is_plain for word in words)
        for passage, messages in self._with_messages(words, text_id, within):
            if not (unknown := {m for m in messages - found if m in within}):
                continue
            if is_engine_sure and len(messages) == 1:
                found |= messages
            elif excerpt := self._read(passage):
                found |= {
                    message
                    for message, haystack in excerpt.texts()
                    if message in unknown and any(word.is_in(haystack) for word in words)
                }
        return found

    def _with_messages(
        self, words: Sequence[Word], text_id: int, within: range
    ) -> Iterator[tuple["Passage", set[int]]]:
        """Yield each passage that may have one of the words, with the messages that it covers."""
        any_word = self.any_word(words)
        for part in (part for part in self.parts if part != Part.NAMES):
            blocks = self.words.of_blocks(self.index.blocks_holding(text_id, part, within))
            for passage in self.passages(part, self.words.all_of([any_word, blocks]), [text_id]):
                if block := self._block(passage.block):
                    first, last = (block.place_at(passage.start + byte) for byte in (0, passage.length))
                    yield passage, set(block.messages(first, last - first + 1))

    def _conditions(self, word: Word, part: Part) -> list["Condition"]:
        return self.lookup.conditions(word) if word.is_plain else [self.lookup.condition_in(part, word)]

    def _read(self, passage: "Passage") -> Excerpt | None:
        if passage.part == Part.NAMES:
            names = encode("".join(self.index.names_of(passage.text_id)))
            return Excerpt(Block(Part.NAMES, names, []), 0, len(names), self.worth)
        if not (block := self._block(passage.block)):
            return None
        return Excerpt(block, passage.start, passage.start + passage.length, self.worth, self._reach)
