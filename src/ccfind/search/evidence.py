"""Where each word of a query occurs: from the index, or from the stores for what is not indexed."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.index.blocks import Block, Lane
from ccfind.index.terms import SEPARATOR, decode, encode, spaced
from ccfind.index.texts import any_of
from ccfind.model import Session
from ccfind.search.filters import Selection
from ccfind.search.query import Query
from ccfind.search.snippets import Span, snippet_of
from ccfind.search.words import Haystack, Word, spans_of

TITLE_WEIGHT, PLACE_WEIGHT = 1.0, 0.7
LANE_WEIGHTS = (0.85, 0.5, 0.25)
SHORTEST_ID = 4
SURE_ID = 7


def weight_of(lane: int, fit: float, blocks: int) -> float:
    """More mentions count for a little, but never for as much as a better lane."""
    return LANE_WEIGHTS[lane] * fit * (1 - 0.1 / blocks)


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
    votes = Counter(
        place for word in sought for place in _entries_with(word, haystack, 1 if len(sought) == 1 else 20)
    )
    if not votes:
        return None
    place = min(votes, key=lambda place: (-votes[place], place))
    text = decode(block.texts()[place])
    snippet, spans = snippet_of(text, spans_of(sought, text))
    return Excerpt((has_phrase, votes[place], -block.lane), snippet, spans, block.entries[place][1])


def messages_with(block: Block, haystack: Haystack, words: Sequence[Word]) -> set[int]:
    return {block.entries[place][1] for word in words for place in _entries_with(word, haystack)}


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
        fits: list[dict[int, list[float]]] = [defaultdict(list) for _ in words]
        best, phrase_weight, messages = None, 0.0, set()
        for block in (block for block in blocks if block.lane in self.lanes):
            haystack = Haystack.of(block.text)
            present = [
                (found, fit) for word, found in zip(words, fits, strict=True) if (fit := word.fit(haystack))
            ]
            for found, fit in present:
                found[block.lane].append(fit)
            has_phrase = len(present) == len(words) and bool(phrase and phrase.fit(haystack))
            phrase_weight = max(phrase_weight, LANE_WEIGHTS[block.lane] * has_phrase)
            if present and (best is None or (has_phrase, len(present), -block.lane) > best.merit):
                excerpt = best_excerpt(block, haystack, words, phrase)
                best = max(filter(None, (best, excerpt)), key=lambda excerpt: excerpt.merit)
            if present and self.every_message:
                messages |= messages_with(block, haystack, words)
        weights = [
            max(
                (
                    weight_of(lane, f, sum(g >= f for g in seen))
                    for lane, seen in found.items()
                    for f in set(seen)
                ),
                default=0,
            )
            for found in fits
        ]
        return Scanned(weights, phrase_weight, best, messages) if best else None


class Evidence:
    def __init__(
        self, selection: Selection, query: Query, lanes: Collection[int], every_message: bool
    ) -> None:
        scanned = selection.scan(Scanner(query, lanes, every_message).find)
        self.sessions = {session.key: session for session in selection.sessions()}
        self.scanned = {key: found for key, found in scanned.items() if found and key in self.sessions}
        self.library, self.lanes = selection.library, lanes
        self.keys = self.library.keys_by_text(self.sessions.values())
        self._queries: dict[Word, list[tuple[float, str]]] = {}
        self._blocks: dict[Word, dict[str, list[tuple[int, int]]]] = {}
        self._titles = self._spaced_together(session.title for session in self.sessions.values())
        self._places = self._spaced_together(
            f"{s.project or ''} {s.branch or ''}" for s in self.sessions.values()
        )
        self.named = [self.in_names(word) for word in query.words]
        # For each word, by key: the weight of its best occurrence, and an indexed block that has it.
        self.weights: list[dict[str, float]] = []
        self.samples: list[dict[str, int]] = []
        for number, word in enumerate(query.words):
            weights, samples = self._in_index(word)
            weights |= {
                key: found.weights[number] for key, found in self.scanned.items() if found.weights[number]
            }
            for key, weight in self.named[number].items():
                weights[key] = max(weight, weights.get(key, 0)) + 0.05 * min(weight, weights.get(key, 0))
            self.weights.append(weights)
            self.samples.append(samples)

    def in_names(self, word: Word) -> dict[str, float]:
        """The weight of a word in each session's title, project, branch, id or key."""
        if len(self.lanes) < len(Lane):
            return {}
        keys = list(self.sessions)
        found: dict[str, float] = {}
        for haystack, weight in ((self._places, PLACE_WEIGHT), (self._titles, TITLE_WEIGHT)):
            place = position = 0
            for fit, start, _ in word.occurrences(haystack):
                place += haystack.lowered.count(SEPARATOR, position, start)
                position = start
                found[keys[place]] = max(weight * fit, found.get(keys[place], 0))
        if len(start_of_id := word.typed) >= SHORTEST_ID:
            for key, session in self.sessions.items():
                if key.startswith(start_of_id) or session.id.startswith(start_of_id):
                    found[key] = max(TITLE_WEIGHT if len(start_of_id) >= SURE_ID else 0.2, found.get(key, 0))
        return found

    def blocks_with(self, word: Word) -> dict[str, list[tuple[int, int]]]:
        """By key, the lane and number of each indexed block that may have the word."""
        if word not in self._blocks:
            found = self._blocks[word] = defaultdict(list)
            query = any_of(query for _, query in self._index_queries(word))
            for lane, block, text in self.library.texts.holding(query):
                if lane in self.lanes and text in self.keys:
                    found[self.keys[text]].append((lane, block))
        return self._blocks[word]

    def read(self, blocks: Iterable[int]) -> Iterator[tuple[Block, Haystack]]:
        return ((block, Haystack.of(block.text)) for block in map(self.library.texts.block, blocks))

    def name_of(self, session: Session) -> str:
        return " · ".join(filter(None, (session.title, session.project, session.branch, session.id)))

    def _in_index(self, word: Word) -> tuple[dict[str, float], dict[str, int]]:
        weights: dict[str, float] = {}
        samples, keys, lanes = {}, self.keys, self.lanes
        for fit, query in self._index_queries(word):
            for text, lane, count, block in self.library.texts.counts(query):
                if (key := keys.get(text)) and lane in lanes:
                    weight = weight_of(lane, fit, count)
                    if weight > weights.get(key, 0):
                        weights[key], samples[key] = weight, block
        return weights, samples

    def _index_queries(self, word: Word) -> list[tuple[float, str]]:
        if word not in self._queries:
            self._queries[word] = word.index_queries(self.library.texts)
        return self._queries[word]

    @staticmethod
    def _spaced_together(names: Iterable[str]) -> Haystack:
        return Haystack(cased := spaced(SEPARATOR.join(map(encode, names))), cased.lower())

    def name_words(self) -> set[str]:
        return set(
            b" ".join((self._titles.lowered, self._places.lowered)).replace(SEPARATOR, b" ").decode().split()
        )
