"""Where each word of a query occurs: from the index, or from the stores for what is not indexed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.index.blocks import Block, Lane
from ccfind.index.terms import SEPARATOR, decode, encode_all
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


def _entries_with(word: Word, haystack: Haystack, most: int | None = None) -> dict[int, float]:
    """The places of the entries that have the word, with its best fit in each."""
    fits: dict[int, float] = {}
    place = position = 0
    for fit, start, _ in word.occurrences(haystack):
        place += haystack.lowered.count(SEPARATOR, position, start)
        position, fits[place] = start, max(fit, fits.get(place, 0))
        if len(fits) == most:
            break
    return fits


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
    """By session key, and before any filter: only the sessions that have every word are ever fetched."""

    def __init__(
        self, selection: Selection, query: Query, lanes: Collection[int], every_message: bool
    ) -> None:
        scanned = selection.scan(Scanner(query, lanes, every_message).find)
        self.scanned = {key: found for key, found in scanned.items() if found}
        self.selection, self.library, self.lanes = selection, selection.library, lanes
        self._behind = self.library.keys_behind()
        self.named = [self.in_names(word) for word in query.words]
        # For each word: the weight of its best occurrence, and an indexed block that has it.
        self.weights: list[dict[str, float]] = []
        self.samples: list[dict[str, int]] = []
        for number, word in enumerate(query.words):
            weights, samples = self._in_index(word)
            weights |= {
                key: weight for key, found in self.scanned.items() if (weight := found.weights[number])
            }
            for key, in_name in self.named[number].items():
                in_text = weights.get(key, 0)
                weights[key] = max(in_name, in_text) + 0.05 * min(in_name, in_text)
            self.weights.append(weights)
            self.samples.append(samples)

    def in_names(self, word: Word) -> dict[str, float]:
        """The weight of a word in each session's title, project, branch, id or key."""
        if len(self.lanes) < len(Lane):
            return {}
        catalog, found = self.library.catalog, dict[str, float]()
        sessions = self._fetched(catalog.keys_named(max(word.parts, key=len)))
        names = [name for s in sessions for name in (f"{s.project or ''} {s.branch or ''}", s.title)]
        for place, fit in _entries_with(word, Haystack.of(encode_all(names))).items():
            key, weight = sessions[place // 2].key, fit * (TITLE_WEIGHT if place % 2 else PLACE_WEIGHT)
            found[key] = max(weight, found.get(key, 0))
        for key in catalog.keys_starting(word.typed) if len(word.typed) >= SHORTEST_ID else ():
            found[key] = max(TITLE_WEIGHT if len(word.typed) >= SURE_ID else 0.2, found.get(key, 0))
        return found

    def blocks_with(self, word: Word) -> Callable[[str], list[tuple[int, int]]]:
        """Gives for a key the lane and number of each indexed block that may have the word."""
        texts = self.library.texts
        found = texts.holding(any_of(query for _, query in word.index_queries(texts)))
        return lambda key: (
            [] if key in self._behind else [at for at in found.get(key, ()) if at[0] in self.lanes]
        )

    def read(self, blocks: Iterable[int]) -> Iterator[tuple[Block, Haystack]]:
        return ((block, Haystack.of(block.text)) for block in map(self.library.texts.block, blocks))

    def _fetched(self, keys: Collection[str]) -> list[Session]:
        only = self.selection.only
        return self.library.ledger.snapshot.sessions([only.key] * (only.key in keys) if only else keys)

    def _in_index(self, word: Word) -> tuple[dict[str, float], dict[str, int]]:
        weights: dict[str, float] = {}
        samples, texts, only = {}, self.library.texts, self.selection.only
        for fit, query in word.index_queries(texts):
            rows = texts.counts(query)
            for key, lane, count, block in [row for row in rows if row[0] == only.key] if only else rows:
                weight = weight_of(lane, fit, count)
                if weight > weights.get(key, 0) and lane in self.lanes and key not in self._behind:
                    weights[key], samples[key] = weight, block
        return weights, samples
