"""search: forgiving, best first.

A score's whole part is its tier: 2 for the phrase, 1 for all the words, 0 for corrected ones. The fraction
is relevance, and last of all recency.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ccfind.index.blocks import Lane
from ccfind.model import DAY_MS, Hit
from ccfind.search.evidence import LANE_WEIGHTS, Evidence, best_excerpt, messages_with
from ccfind.search.exact import Grep
from ccfind.search.filters import Selection
from ccfind.search.query import Query
from ccfind.search.snippets import snippet_of
from ccfind.search.words import Word

PHRASE, WORDS = 2, 1
RECENCY = 0.02
# How much text is read to find an unquoted phrase. Only a query of very common words gets to the end of it.
PHRASE_BUDGET = 256 << 20
READING_COST = 10_000  # fetching a block takes as long as scanning this much
MOST_CORRECTIONS = 3


class Results(NamedTuple):
    hits: list[Hit]
    query: Query  # as corrected
    corrections: Sequence[tuple[str, str]] = ()


class Search(NamedTuple):
    selection: Selection
    lanes: Collection[int] = tuple(Lane)
    limit: int | None = 50
    every_message: bool = False
    phrase_budget: int = PHRASE_BUDGET
    snippets: int | None = None  # for how many of the hits, if not for all

    def run(self, query: Query) -> Results:
        if query.pattern:
            hits = Grep(query.pattern, self.lanes, self.every_message).run(self.selection, self.limit)
            return Results([hit._replace(score=PHRASE) for hit in hits], query)
        if not query.words:
            return Results([Hit(s, "", score=0) for s in self.selection.sessions()[: self.limit]], query)
        corrections: list[tuple[str, str]] = []
        for _ in range(MOST_CORRECTIONS):
            ranking = Ranking(self, query, is_corrected=bool(corrections))
            if hits := list(islice(ranking.hits(), self.limit)):
                return Results(hits, query, corrections)
            from ccfind.search.spelling import alternatives

            words: list[Word] = []
            for number, word in enumerate(query.words):
                meant = [word] if ranking.occurs(number) else alternatives(word, self.selection, self.lanes)
                if meant is None:
                    return Results([], query)
                if (retyped := " ".join(other.typed for other in meant)) != word.typed:
                    corrections.append((word.typed, retyped))
                words += meant
            if words == list(query.words):
                break
            query = query._replace(words=words)
        return Results([], query)


class Ranking:
    def __init__(self, search: Search, query: Query, is_corrected: bool) -> None:
        self.search, self.query, self.is_corrected = search, query, is_corrected
        self.phrase = query.phrase
        self.evidence = Evidence(search.selection, query, search.lanes, search.every_message)
        first, *others = self.evidence.weights
        candidates = search.selection.sessions(keys=set(first).intersection(*others))
        self.sessions = {session.key: session for session in candidates}
        self.confirmed: dict[tuple[str, Word | None], int] = {}  # a block that has this compound
        self.ruled_out: set[int] = set()  # blocks that were read, and lack the phrase

    def hits(self) -> Iterator[Hit]:
        relevance = self._relevance()
        phrased = self._phrase_weights(self.phrase, relevance) if self.phrase and relevance else {}
        newest = max((session.updated_ms for session in self.sessions.values()), default=0)
        scores = {}
        for key, session in self.sessions.items():
            tier = PHRASE if key in phrased or not self.phrase else WORDS
            fraction = 0.75 * phrased[key] + 0.1 * relevance[key] if key in phrased else 0.9 * relevance[key]
            fraction += RECENCY / (1 + (newest - session.updated_ms) / (30 * DAY_MS))
            scores[key] = tier / 3 + fraction / 3 if self.is_corrected else tier + fraction
        compounds = [number for number, word in enumerate(self.query.words) if word.is_compound]
        ordered = sorted(scores, key=scores.__getitem__, reverse=True)
        confirmed = (key for key in ordered if key in phrased or all(self._has(key, n) for n in compounds))
        for place, key in enumerate(confirmed):
            wants_snippet = self.search.snippets is None or place < self.search.snippets
            hit = self._hit(key) if wants_snippet else Hit(self.sessions[key], "")
            yield hit._replace(score=round(scores[key], 4))

    def occurs(self, number: int) -> bool:
        sessions = self.search.selection.sessions(keys=self.evidence.weights[number])
        is_compound = self.query.words[number].is_compound
        return any(not is_compound or self._has(session.key, number) for session in sessions)

    def _relevance(self) -> dict[str, float]:
        """Rare words count for more, and long sessions for less."""
        weights = self.evidence.weights
        rarity = [1 / math.log(3 + len(found)) for found in weights]
        totals = dict.fromkeys(self.sessions, 0.0)
        for found, share in zip(weights, (value / sum(rarity) for value in rarity), strict=True):
            for key in totals:
                totals[key] += share * found[key]
        return {key: totals[key] * (0.9 + 20 / (200 + s.message_count)) for key, s in self.sessions.items()}

    def _phrase_weights(self, phrase: Word, relevance: dict[str, float]) -> dict[str, float]:
        """The sessions that have the whole phrase, as far as needed to fill the results, best lanes first."""
        evidence, budget = self.evidence, self.search.phrase_budget
        found = {key: scanned.phrase_weight for key, scanned in evidence.scanned.items()}
        found |= {key: max(weight, found.get(key, 0)) for key, weight in evidence.in_names(phrase).items()}
        found = {key: weight for key, weight in found.items() if weight and key in relevance}
        wanted = self.search.snippets or self.search.limit or len(relevance)
        wanted -= sum(weight > LANE_WEIGHTS[0] for weight in found.values())
        keys = sorted(relevance, key=relevance.__getitem__, reverse=True)
        for lane, key, number in self._blocks_by_lane(phrase, keys) if wanted > 0 else ():
            if found.get(key, 0) < LANE_WEIGHTS[lane]:
                ((block, haystack),) = evidence.read([number])
                budget -= len(block.text) + READING_COST
                if phrase.fit(haystack):
                    found[key], self.confirmed[key, phrase] = LANE_WEIGHTS[lane], number
                    wanted -= 1
                else:
                    self.ruled_out.add(number)
            if wanted <= 0 or budget <= 0:
                break
        return found

    def _blocks_by_lane(self, word: Word, keys: Sequence[str]) -> Iterator[tuple[int, str, int]]:
        for lane in Lane:
            for key in filter(self.evidence.keys_with(word, lane).__contains__, keys):
                yield from (
                    (lane, key, block) for at, block in self.evidence.blocks_with(word, key) if at == lane
                )

    def _has(self, key: str, number: int) -> bool:
        """The index knows that a compound's parts share a block, but not that they stand together."""
        evidence, word = self.evidence, self.query.words[number]
        if key in evidence.named[number] or key in evidence.scanned:
            return True
        for _, block in evidence.blocks_with(word, key):
            if word is self.phrase and block in self.ruled_out:
                continue
            if any(word.fit(haystack) for _, haystack in evidence.read([block])):
                self.confirmed[key, word] = block
                return True
        return False

    def _sample(self, key: str, word: Word) -> list[int]:
        """The best block that has the word, if any has."""
        if word.is_compound:
            return [self.confirmed[key, word]] if (key, word) in self.confirmed else []
        return [block for _, block in islice(self.evidence.blocks_with(word, key), 1)]

    def _hit(self, key: str) -> Hit:
        evidence, words = self.evidence, self.query.words
        session, messages = self.sessions[key], set()
        if scanned := evidence.scanned.get(key):
            excerpt, messages = scanned.excerpt, scanned.messages
        else:
            with_phrase = self.confirmed.get((key, self.phrase))
            blocks = (
                [with_phrase] if with_phrase else sorted({b for w in words for b in self._sample(key, w)})
            )
            excerpts = (best_excerpt(*pair, words, self.phrase) for pair in evidence.read(blocks))
            excerpt = max(filter(None, excerpts), key=lambda excerpt: excerpt.merit, default=None)
            if self.search.every_message:
                blocks = sorted({block for word in words for _, block in evidence.blocks_with(word, key)})
                messages = messages.union(*(messages_with(*pair, words) for pair in evidence.read(blocks)))
        if excerpt:
            return Hit(session, excerpt.snippet, excerpt.spans, sorted(messages) or [excerpt.message])
        name = " · ".join(filter(None, (session.title, session.project, session.branch, session.id)))
        return Hit(session, *snippet_of(name, self.query.spans(name)))
