"""Who has a word of a query, and where. The engine says who may; where it cannot be sure, the text does."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, product
from typing import TYPE_CHECKING

from ccfind.index import Block, Index, Lane, Part
from ccfind.index.terms import encode
from ccfind.index.words.passages import spans_in
from ccfind.search.excerpts import Excerpt
from ccfind.search.forms import Lookup
from ccfind.search.query import Query
from ccfind.search.words import Haystack, Word

if TYPE_CHECKING:
    from ccfind.index import Condition, Passage

FEW_PASSAGES = 6  # of one message or session, so many are enough to see a word in
USUAL_PASSAGES = 500  # more are counted first
NEARBY = 1000  # bytes on either side of a word
READ_AT_ONCE = 1 << 18  # bytes of a huge block
AT_ONCE = 10_000  # sessions
MOST_RECENT, LARGEST_RECENT = 200, 1 << 17  # blocks that are kept unpacked, and the bytes of one


class Evidence:
    def __init__(
        self, index: Index, lookup: Lookup, query: Query, lanes: Collection[int], skips_tools: bool = False
    ) -> None:
        self.index, self.lookup, self.words = index, lookup, lookup.words
        self.lanes, self.parts = lanes, self.parts_for(lanes)
        if skips_tools:
            self.lanes = [lane for lane in lanes if lane != Lane.TOOLS]
            self.parts = [part for part in self.parts if part != Part.TOOLS]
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
        self._block = lru_cache(2)(self._recent_block)
        self.read = lru_cache(256)(self._read)

    @staticmethod
    def parts_for(lanes: Collection[int]) -> list[Part]:
        """Return the parts to search. With --in, a session's names do not count."""
        parts = [Part(lane) for lane in sorted(lanes)]
        return [Part.NAMES, *parts] if len(lanes) == len(Lane) else parts

    def holders(self, word: Word, text_ids: Collection[int]) -> set[int]:
        """Return the text ids, among those given, of the sessions that have the word."""
        verdicts = self.lookup.verdicts(word, tuple(self.parts))
        unknown = [text_id for text_id in text_ids if text_id not in verdicts]
        for start in range(0, len(unknown), AT_ONCE):
            some = unknown[start : start + AT_ONCE]
            lacking = self._lacking(word, some)
            verdicts.update((text_id, text_id not in lacking) for text_id in some)
        return {text_id for text_id in text_ids if verdicts[text_id]}

    def _lacking(self, word: Word, text_ids: Collection[int]) -> set[int]:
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
        return lacking

    def passages(
        self, part: Part, condition: "Condition", text_ids: Collection[int], most: int = 0
    ) -> list["Passage"]:
        """Return the passages that meet the condition, in stored order."""
        condition = self.words.all_of([condition, self.words.of_texts(text_ids)])
        found = self.words.best(part, {}, most or USUAL_PASSAGES, condition, text_ids) if text_ids else []
        if not most and len(found) == USUAL_PASSAGES:
            found = self.words.best(part, {}, self.words.count(part, condition), condition, text_ids)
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

    def blocks_with(self, word: Word, text_ids: Collection[int]) -> dict[int, list[int]]:
        """Return by text id the blocks of these sessions that may have the word."""
        condition = self.words.all_of([self.lookup.condition(word), self.words.of_texts(text_ids)])
        found = (self.words.blocks_with(Part(lane), condition) for lane in self.lanes)
        return self.index.blocks_by_text(set[int]().union(*found), self.lanes)

    def worth_by_message(self, word: Word, blocks: Iterable[int]) -> dict[int, float]:
        """Return for each message that has the word the worth of the query's words that are near it."""
        found: dict[int, set[Word]] = defaultdict(set)
        others = [other for other in self.worth if other != word]
        for message, haystack in self._texts_in(blocks, word.needle):
            for start, end in word.occurrences(haystack, FEW_PASSAGES if others else 1):
                found[message].add(word)
                if lacking := [other for other in others if other not in found[message]]:
                    near = haystack.around(start, end, NEARBY)
                    found[message].update([other for other in lacking if other.is_in(near)])
        return {message: sum(map(self.worth.__getitem__, words)) for message, words in found.items()}

    def messages_with_a_word(self, text_id: int, within: range) -> set[int]:
        """Return the messages with a word of the query. Some may lie outside `within`."""
        words, found = [*self.distinctive, *self.pieces], set[int]()
        if any(word.is_short_start for word in words):
            return self._messages_by_reading(words, text_id, within)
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

    def _messages_by_reading(self, words: Sequence[Word], text_id: int, within: range) -> set[int]:
        """Return the messages in a range that have one of the words, without asking the engine."""
        blocks = [block for lane in self.lanes for block in self.index.blocks_holding(text_id, lane, within)]
        return {
            message
            for message, haystack in self._texts_in(blocks)
            if message in within and any(word.is_in(haystack) for word in words)
        }

    def _texts_in(self, blocks: Iterable[int], needle: bytes = b"") -> Iterator[tuple[int, Haystack]]:
        """Yield each text of the blocks that has the needle, with the index of its message."""
        for block in filter(None, map(self._block, blocks)):
            for start, end in spans_in(block.text, READ_AT_ONCE):
                yield from Excerpt(block, start, end, self.worth).texts(needle)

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

    def _recent_block(self, number: int) -> Block | None:
        """Return a block, and keep the last few for the next query."""
        self.index.checkpoint()
        recent = self.lookup.blocks
        block = recent.pop(number, None) or self.index.block(number)
        if block and len(block.text) <= LARGEST_RECENT:
            recent[number] = block
            if len(recent) > MOST_RECENT:
                del recent[next(iter(recent))]
        return block

    def _read(self, passage: "Passage") -> Excerpt | None:
        if passage.part == Part.NAMES:
            names = encode("".join(self.index.names_of(passage.text_id)))
            return Excerpt(Block(Part.NAMES, names, []), 0, len(names), self.worth)
        if not (block := self._block(passage.block)):
            return None
        return Excerpt(block, passage.start, passage.start + passage.length, self.worth, self._reach)
