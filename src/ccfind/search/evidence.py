"""Where each word of a query occurs: from the index, or from the stores for what is not indexed."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.index.blocks import Block, Lane
from ccfind.index.terms import SEPARATOR, decode
from ccfind.search.filters import Selection
from ccfind.search.query import Query
from ccfind.search.snippets import Span, snippet_of
from ccfind.search.words import INSIDE, START, WHOLE, Haystack, Word, spans_of

TITLE_WEIGHT, PLACE_WEIGHT = 1.0, 0.7
LANE_WEIGHTS = (0.85, 0.5, 0.25)
SNIPPET_SPANS = 8
SHORTEST_ID = 4
SURE_ID = 7


class Excerpt(NamedTuple):
    merit: tuple[bool, int, int]  # has the phrase, how many of the words, the lane negated
    snippet: str
    spans: list[Span]
    message: int


def best_excerpt(
    block: Block, haystack: Haystack, words: Sequence[Word], phrase: Word | None
) -> Excerpt | None:
    """From the entry of a block that answers best."""
    has_phrase = bool(phrase and phrase.fit(haystack))
    sought = [phrase] if phrase and has_phrase else words
    most = 1 if len(sought) == 1 else 8
    votes = Counter(place for word in sought for place in _entries_with(word, haystack, most))
    if not votes:
        return None
    place = min(votes, key=lambda place: (-votes[place], place))
    text = decode(block.text.split(SEPARATOR, place + 1)[place])
    snippet, spans = snippet_of(text, spans_of(sought, text, SNIPPET_SPANS))
    return Excerpt((has_phrase, votes[place], -block.lane), snippet, spans, block.message_at(place))


def messages_with(block: Block, haystack: Haystack, words: Sequence[Word]) -> set[int]:
    return {block.message_at(place) for word in words for place in _entries_with(word, haystack)}


def _entries_with(word: Word, haystack: Haystack, most: int | None = None) -> set[int]:
    places: set[int] = set()
    place = position = 0
    for _, start, _ in word.occurrences(haystack):
        place += haystack.lowered.count(SEPARATOR, position, start)
        position = start
        places.add(place)
        if len(places) == most:
            break
    return places


class Scanned(NamedTuple):
    weights: list[float]
    phrase_weight: float
    excerpt: Excerpt | None
    messages: set[int]


class Scanner(NamedTuple):
    """Finds in a session's own text all that the index and its blocks would have told."""

    query: Query
    lanes: Collection[int]
    every_message: bool

    def find(self, blocks: Iterable[Block]) -> Scanned | None:
        words, phrase = self.query.words, self.query.phrase
        weights = [0.0] * len(words)
        best, phrase_weight, messages = None, 0.0, set()
        for block in (block for block in blocks if block.lane in self.lanes):
            haystack, lane_weight = Haystack.of(block.text), LANE_WEIGHTS[block.lane]
            fits = [word.fit(haystack) for word in words]
            if not any(fits):
                continue
            weights = [max(weight, lane_weight * fit) for weight, fit in zip(weights, fits, strict=True)]
            has_phrase = bool(phrase and all(fits) and phrase.fit(haystack))
            phrase_weight = max(phrase_weight, lane_weight * has_phrase)
            if best is None or (has_phrase, sum(map(bool, fits)), -block.lane) > best.merit:
                excerpt = best_excerpt(block, haystack, words, phrase)
                best = max(filter(None, (best, excerpt)), key=lambda excerpt: excerpt.merit)
            if self.every_message:
                messages |= messages_with(block, haystack, words)
        return Scanned(weights, phrase_weight, best, messages) if best else None


class Evidence:
    """By session key, and before any filter: only the sessions that have every word are ever fetched."""

    def __init__(
        self, selection: Selection, query: Query, lanes: Collection[int], every_message: bool
    ) -> None:
        scanned = selection.scan(Scanner(query, lanes, every_message).find)
        self.scanned = {key: found for key, found in scanned.items() if found}
        self.library, self.lanes = selection.library, sorted(lanes)
        self._only = {selection.only.key} if selection.only else None
        self._behind = self.library.keys_behind()
        self._ladders: dict[Word, list[tuple[float, int, str]]] = {}
        self.named = [self.in_names(word) for word in query.words]
        self.weights: list[dict[str, float]] = []  # for each word, that of its best occurrence
        for number, word in enumerate(query.words):
            weights = self._in_index(word)
            weights |= {
                key: weight for key, found in self.scanned.items() if (weight := found.weights[number])
            }
            weights |= {
                key: weight for key, weight in self.named[number].items() if weight > weights.get(key, 0)
            }
            self.weights.append(weights)

    def in_names(self, word: Word) -> dict[str, float]:
        """The weight of a word in each session's title, project, branch, id or key."""
        if len(self.lanes) < len(Lane):  # --in was given
            return {}
        catalog, found = self.library.catalog, dict[str, float]()
        fits = (0, INSIDE * word.may_be_inside, START * (not word.is_quoted), WHOLE)
        weights = [[max(TITLE_WEIGHT * title, PLACE_WEIGHT * place) for place in fits] for title in fits]
        for spelling in {b" ".join(word.parts), b"".join(word.parts)}:
            for key, in_title, in_place in catalog.names_with(spelling):
                if weights[in_title][in_place] > found.get(key, 0):
                    found[key] = weights[in_title][in_place]
        for key in catalog.keys_starting(word.typed) if len(word.typed) >= SHORTEST_ID else ():
            found[key] = max(TITLE_WEIGHT if len(word.typed) >= SURE_ID else 0.2, found.get(key, 0))
        return found

    def keys_with(self, word: Word, lane: int) -> set[str]:
        """Of the sessions with an indexed block in that lane that may have the word."""
        return set().union(*(self._keys(query, at) for _, at, query in self._ladder(word) if at == lane))

    def blocks_with(self, word: Word, key: str) -> Iterator[tuple[int, int]]:
        """The lane and number of each of a session's indexed blocks that may have the word, best first."""
        texts = self.library.texts
        own, seen = [] if key in self._behind else texts.blocks_of(key), set()
        for _, lane, query in reversed(self._ladder(word)):
            matching = texts.matching(query)
            for at, block in own:
                if at == lane and block in matching and block not in seen:
                    seen.add(block)
                    yield lane, block

    def read(self, blocks: Iterable[int]) -> Iterator[tuple[Block, Haystack]]:
        return ((block, Haystack.of(block.text)) for block in map(self.library.texts.block, blocks))

    def _in_index(self, word: Word) -> dict[str, float]:
        weights: dict[str, float] = {}
        for weight, lane, query in self._ladder(word):
            weights |= dict.fromkeys(self._keys(query, lane), weight)
        return weights

    def _ladder(self, word: Word) -> list[tuple[float, int, str]]:
        """Each way in which the index may have a word, as weight, lane and query, from worst to best."""
        if word not in self._ladders:
            queries = word.index_queries(self.library.texts)
            steps = ((LANE_WEIGHTS[lane] * fit, lane, query) for fit, query in queries for lane in self.lanes)
            self._ladders[word] = sorted(steps)
        return self._ladders[word]

    def _keys(self, query: str, lane: int) -> set[str]:
        keys = self.library.texts.keys_by_lane(query)[lane]
        return (keys if self._only is None else keys & self._only) - self._behind
