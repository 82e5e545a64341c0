"""Asking the word index. Queries are built as objects, so no text of the user's meets a parser."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from heapq import nlargest
from operator import itemgetter
from typing import NamedTuple

from tantivy import DocAddress, Occur, Query, Searcher

from ccfind.index.blocks import Damaged
from ccfind.index.schema import Part, tool_shard_of
from ccfind.index.words.engines import Engines, schema_of, translating
from ccfind.index.words.passages import LONGEST_TERM, OVERLONG
from ccfind.index.words.vocabulary import Vocabulary

Condition = Query
EVERY_DOCUMENT = "."  # in the field of letters
COLUMNS = ("text", "item", "start", "length")  # of a Passage
USUAL_HITS = 2000  # a search with more hits than this counts them first
FEW_TERMS = 100  # up to this many terms are a boolean query; more are a term set, which is read whole


class Passage(NamedTuple):
    """A place in a block where words were found. A hit on names or a whole conversation has no place."""

    part: Part
    text_id: int
    block: int
    start: int
    length: int
    score: float


class Words:
    """The word index as of one moment."""

    longest, overlong = LONGEST_TERM, OVERLONG

    def __init__(self, engines: Engines, vocabulary: Vocabulary) -> None:
        with translating(Damaged):
            self._shards: dict[Part, dict[int, Searcher]] = {part: {} for part in Part}
            for shard, engine in engines.items():
                self._shards[shard.part][shard.number] = engine.searcher()
        self._schema, self.vocabulary = schema_of(Part.PROMPTS), vocabulary
        # The picker asks much the same again at every key.
        self.starting = lru_cache(256)(self._starting)
        self.holders = lru_cache(4096)(self._holders)
        self.size = cache(self._size)
        self.lookup: object = None  # what the search has worked out from these words, for its next query

    # Conditions, which any part can be asked.

    def any_word(self, words: Collection[str]) -> Condition:
        return self._any("words", words)

    def any_starting(self, start: str) -> Condition:
        # Words hold no ASCII but letters and digits, so none can be syntax.
        return Query.regex_query(self._schema, "words", f"{start}.*")

    def in_a_row(self, words: Sequence[str]) -> Condition:
        """Return a condition for the words as a phrase.

        Tool text has no positions, and cannot be asked this.
        """
        return Query.phrase_query(self._schema, "words", [*words]) if words[1:] else self.any_word(words)

    def of_texts(self, text_ids: Collection[int]) -> Condition:
        return self._any("text", text_ids)

    def of_blocks(self, blocks: Collection[int]) -> Condition:
        return self._any("item", blocks)

    def any_of(self, conditions: Iterable[Condition]) -> Condition:
        return Query.boolean_query([(Occur.Should, condition) for condition in conditions])

    def all_of(self, conditions: Iterable[Condition], but_not: Iterable[Condition] = ()) -> Condition:
        wanted = [(Occur.Must, condition) for condition in conditions]
        return Query.boolean_query([*wanted, *((Occur.MustNot, condition) for condition in but_not)])

    # Questions.

    @translating(Damaged)
    def best(
        self,
        part: Part,
        weights: Mapping[str, float],
        count: int,
        condition: Condition | None = None,
        among: Collection[int] | None = None,
    ) -> list[Passage]:
        """Return the best passages by BM25, in no order, with each word's weight in place of its rarity.

        With a `condition`, every passage that meets it qualifies, even one with none of the words.
        If the condition holds only `among` some text ids, naming them spares the other shards.
        """
        terms = {word: Query.term_query(self._schema, "words", word, "freq") for word in weights}
        required = [(Occur.Must, Query.const_score_query(condition, 0))] if condition else []
        found: list[tuple[float, DocAddress, Searcher]] = []
        searchers = self._searchers(part, among)
        for searcher in searchers:
            size, scored = searcher.doc_freq("letters", EVERY_DOCUMENT), []
            for word, weight in weights.items():
                if holders := searcher.doc_freq("words", word):
                    scored.append(
                        (Occur.Should, Query.boost_query(terms[word], weight / self.rarity(holders, size)))
                    )
            hits = searcher.search(Query.boolean_query([*scored, *required]), count, count=False).hits
            found += [(score, address, searcher) for score, address in hits]
        best, passages = nlargest(count, found, key=itemgetter(0)), list[Passage]()
        for searcher in searchers:
            own = [hit for hit in best if hit[2] is searcher]
            addresses, scores = [hit[1] for hit in own], [hit[0] for hit in own]
            columns = (searcher.fast_field_values(name, addresses) for name in COLUMNS)
            passages += map(Passage._make, zip([part] * len(own), *columns, scores, strict=True))
        return passages

    @translating(Damaged)
    def count(self, part: Part, condition: Condition) -> int:
        return sum(_count(searcher, condition) for searcher in self._searchers(part))

    @translating(Damaged)
    def texts_with(self, part: Part, condition: Condition, among: Collection[int]) -> set[int]:
        query = self.all_of([condition, self.of_texts(among)])
        by_text = {"texts": {"terms": {"field": "text", "size": len(among)}}}
        answers = (searcher.aggregate(query, by_text) for searcher in self._searchers(part, among))
        return {int(bucket["key"]) for answer in answers for bucket in answer["texts"]["buckets"]}

    @translating(Damaged)
    def blocks_with(self, part: Part, condition: Condition) -> set[int]:
        blocks: set[int] = set()
        for searcher in self._searchers(part):
            hits = searcher.search(condition, USUAL_HITS, count=False).hits
            if len(hits) == USUAL_HITS:
                hits = searcher.search(condition, _count(searcher, condition), count=False).hits
            blocks.update(searcher.fast_field_values("item", [address for _, address in hits]))  # type: ignore[arg-type]
        return blocks

    @staticmethod
    def rarity(holders: int, size: int) -> float:
        """Return BM25's inverse document frequency for a word in `holders` of `size` documents."""
        return math.log(1 + (max(0, size - holders) + 0.5) / (holders + 0.5))

    def _searchers(self, part: Part, text_ids: Collection[int] | None = None) -> Collection[Searcher]:
        """Return the searchers of a part's shards, or only of those that can hold these texts."""
        shards = self._shards[part]
        if text_ids is None or part != Part.TOOLS:
            return shards.values()
        return [shards[number] for number in sorted(shards.keys() & map(tool_shard_of, text_ids))]

    def _holders(self, part: Part, word: str) -> int:
        """Count the documents of a part that contain a word."""
        return sum([searcher.doc_freq("words", word) for searcher in self._searchers(part)])

    def _starting(self, part: Part, start: str) -> Counter[str]:
        """Map each word that begins with `start` to the number of passages that have it."""
        counts = Counter[str]()
        for searcher in self._searchers(part):
            counts.update(dict(searcher.terms_with_prefix("words", start)))
        return counts

    def _size(self, part: Part) -> int:
        """Count a part's documents, including deleted ones, as `holders` does."""
        return sum(searcher.doc_freq("letters", EVERY_DOCUMENT) for searcher in self._searchers(part))

    def _any(self, field: str, terms: Collection[str] | Collection[int]) -> Condition:
        if len(terms) > FEW_TERMS:
            return Query.term_set_query(self._schema, field, list(terms))
        return self.any_of([Query.term_query(self._schema, field, term, "basic") for term in terms])


def _count(searcher: Searcher, condition: Condition) -> int:
    return int(searcher.search(condition, 1).count)  # type: ignore[attr-defined]
