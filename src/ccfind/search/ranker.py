"""The one ranker. The engine scores passages and whole sessions, and only the best of them are read.

The weights were fitted to recollections of real sessions: `docs/search.md` has the method.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from itertools import pairwise, product
from typing import TYPE_CHECKING

from ccfind.index import Outline, Part
from ccfind.model import DAY_MS, Session
from ccfind.search.evidence import Evidence
from ccfind.search.excerpts import Excerpt, runs_of
from ccfind.search.filters import Selection
from ccfind.search.query import Query
from ccfind.search.words import STOP_WORDS, Haystack, Word, is_volatile
from ccfind.terms import encode, plain, stem

if TYPE_CHECKING:
    from ccfind.index import Condition, Passage

# Each weighs the best BM25 score in that part: the log of its share of what all the words are worth.
NAMES, PROMPTS, REPLIES, TOOLS, CONVERSATION = 3.5, 4.1, 3.4, 3.2, 4
TOGETHER = 3.6  # the share of the query's worth that fits in one snippet
RUNS = 7  # the square of the share of the query that is there word for word
PAIRS = 3.4  # the share of its neighbouring words that are neighbours there too
ALL_NEAR, NEAR_BYTES = 12, 2000  # having every word, in a session so short that none is far from another
EXACT = 6  # a phrase in quotes; a version or an address, by its share
OWN_ID = 20
TIME, TIME_DAYS = 6.5, 4  # being of the time that the query names; so many days off counts half
LENGTH = 0.55  # taken off for each time that a session is e times as long
RECENCY = 0.05
# How much a word of the query counts.
VOLATILE, OF_A_TIME, RUN_TOGETHER = 0.3, 0.2, 0.7

PARTS = tuple(Part)
MOST_EXACT = 3
MOST_TERMS = 32  # of a long pasted text, the rarest
LEAST_PASSAGES = 200  # asked of each part
READ_CLOSELY, MOST_PRINTED = 12, 5  # sessions: the best, and the best by tool text
MOST_MISSES = 24  # passages that are read for the phrase in vain
BATCH = 1000
SHORTEST_ID, SURE_ID = 4, 7


class Candidate:
    """A session, and why it may be the one."""

    session: Session  # once it is admitted

    def __init__(self, outline: Outline) -> None:
        self.text, self.outline = outline.text, outline
        self.best: dict[Part, Passage] = {}
        self.with_phrase: Passage | None = None
        self.missing: list[Word] = []
        self.relevance = 0.0

    def score(self, part: Part) -> float:
        return self.best[part].score if part in self.best else 0

    def rank(self) -> tuple[bool, float]:
        return bool(self.with_phrase), self.relevance


class Ranker:
    def __init__(self, selection: Selection, evidence: Evidence, query: Query, limit: int, all_words: bool):
        self.selection, self.evidence, self.query = selection, evidence, query
        self.limit, self.all_words = limit, all_words
        self.index, self.words, self.lookup = selection.index, evidence.words, evidence.lookup
        self.telling = query.telling
        self.clues = [clue for word in self.telling for clue in (word, *word.pieces)]
        self.weights = self._weights()
        self.within = [] if selection.texts is None else [self.words.of_texts(selection.texts)]
        self.ids = {word: self._texts_with_id(word) for word in self.telling}
        self.candidates: dict[int, Candidate] = {}
        self._seen: set[int] = set()  # also texts that no session has any more

    def run(self) -> list[Candidate]:
        """Best first."""
        waiting, wanted = self._likely(), max(self.limit, READ_CLOSELY)
        # An error that only a tool printed scores little until its passage is read.
        printed = nlargest(MOST_PRINTED, waiting, key=lambda candidate: candidate.score(Part.TOOLS))
        printed = [candidate for candidate in printed if candidate.score(Part.TOOLS)]
        waiting = [*printed, *(candidate for candidate in waiting if candidate not in printed)]
        admitted: list[Candidate] = []
        while len(admitted) < wanted and (waiting or (waiting := self._rest())):
            count = min(BATCH, wanted + MOST_PRINTED)
            admitted += filter(self.is_result, self.examine(waiting[:count]))
            del waiting[:count]
        admitted.sort(key=Candidate.rank, reverse=True)
        self._read_closely(c for place, c in enumerate(admitted) if place < READ_CLOSELY or c in printed)
        return sorted(admitted, key=Candidate.rank, reverse=True)

    def examine(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Those that pass the filters, with the words that each lacks."""
        sessions = {s.key: s for s in self.selection.sessions({c.outline.key for c in candidates})}
        passed = {c.text: c for c in candidates if c.outline.key in sessions}
        # Whoever has the phrase has every word.
        unsure = {text for text, candidate in passed.items() if not candidate.with_phrase}
        for text in unsure:
            passed[text].missing.clear()
        for word in self.telling:
            holders = self.evidence.holders(word, unsure - self.ids[word], self.all_words) | self.ids[word]
            for text in unsure:
                if text not in holders:
                    passed[text].missing.append(word)
                elif word.is_exact:
                    passed[text].relevance += EXACT * (1 if word.is_quoted else 2 / (1 + len(self.telling)))
        for candidate in passed.values():
            if len(self.telling) > 1 and not candidate.missing:
                candidate.relevance += ALL_NEAR / (1 + (self.index.size_of(candidate.text) / NEAR_BYTES) ** 2)
            candidate.session = sessions[candidate.outline.key]
        return list(passed.values())

    def more(self, texts: Collection[int]) -> list[Candidate]:
        """These, examined, whether or not they have a word."""
        self._take_in((), texts)
        return self.examine([self.candidates[text] for text in texts if text in self.candidates])

    def is_result(self, candidate: Candidate) -> bool:
        if self.all_words or len(candidate.missing) < len(self.telling):
            return not (self.all_words and candidate.missing)
        return any(
            self.evidence.holders(clue, [candidate.text]) for clue in self.clues if clue not in self.telling
        )

    def best_excerpt(self, candidate: Candidate, is_close: bool) -> Excerpt | None:
        """The passage that shows why it was found. Unless `is_close`, the engine's scores decide."""
        if candidate.with_phrase and candidate.with_phrase.part != Part.NAMES:
            return self.evidence.read(candidate.with_phrase)
        passages = [passage for part, passage in candidate.best.items() if part < Part.NAMES]
        if not is_close:
            passages = sorted(passages, key=lambda passage: -passage.score / (1 + passage.part / 5))[:1]
        excerpts = [excerpt for excerpt in map(self.evidence.read, passages) if excerpt and excerpt.worth]
        if not excerpts or any(word.is_exact and word not in candidate.missing for word in self.telling):
            excerpts += self._excerpts_of(candidate)
        return max(excerpts, key=lambda excerpt: (excerpt.worth, -excerpt.lane), default=None)

    def _likely(self) -> list[Candidate]:
        """By the words that are scored: the best of all, of the query's time, and for each exact word."""
        everywhere = [*self.evidence.parts, *[Part.CONVERSATION] * (Part.NAMES in self.evidence.parts)]
        conditions: list[list[Condition]] = [[]]
        if self.query.time and (texts := self.index.texts_between(*self.query.time)):
            conditions.append([self.words.of_texts(texts)])
        passages = [p for also in conditions for part in everywhere for p in self._best(part, also)]
        for word, part in product([w for w in self.telling if w.is_exact][:MOST_EXACT], self.evidence.parts):
            # Its parts say little, so where their order is indexed it scores as one more word.
            share = 0 if part == Part.TOOLS else 1 / len(self.telling)
            with_it = self._best(part, [self.lookup.condition_in(part, word)])
            passages += (passage._replace(score=passage.score + share) for passage in with_it)
        passages = [passage for passage in passages if passage.score > 0]
        in_a_row = self._in_a_row()
        found = self._take_in([*passages, *in_a_row], set[int]().union(*self.ids.values()))
        self._find_phrase(in_a_row)
        return sorted(found, key=Candidate.rank, reverse=True)

    def _rest(self) -> list[Candidate]:
        """Some more of those that have any form of a word; none only if there are no more."""
        clues = [max(self.telling, key=self.lookup.rarity)] if self.all_words else self.clues
        while not (self.within and self._seen.issuperset(self.selection.texts or ())):
            unseen = self.words.all_of(
                [self.evidence.any_word(clues)], but_not=[self.words.of_texts(self._seen)]
            )
            passages = [passage for part in self.evidence.parts for passage in self._best(part, [unseen])]
            if (found := self._take_in(passages)) or not passages:
                return sorted(found, key=Candidate.rank, reverse=True)
        return []

    def _best(self, part: Part, conditions: list["Condition"]) -> list["Passage"]:
        self.index.checkpoint()
        count = min(max(LEAST_PASSAGES, 4 * self.limit), 20 * BATCH)
        conditions = conditions + self.within
        return self.words.best(
            part, self.weights[part], count, self.words.all_of(conditions) if conditions else None
        )

    def _take_in(self, passages: Sequence["Passage"], texts: Collection[int] = ()) -> list[Candidate]:
        new = {*texts, *(passage.text for passage in passages)} - self._seen
        self._seen |= new
        found = {outline.text: Candidate(outline) for outline in self.index.outlines(new)}
        for passage in sorted(passages, key=lambda passage: passage.score):
            if candidate := found.get(passage.text):
                candidate.best[passage.part] = passage
        newest = max((candidate.outline.updated_ms for candidate in found.values()), default=0)
        for candidate in found.values():
            candidate.relevance = self._relevance(candidate, newest)
        self.candidates |= found
        return list(found.values())

    def _relevance(self, candidate: Candidate, newest_ms: int) -> float:
        _, _, created_ms, updated_ms, message_count = candidate.outline
        prompts, replies, tools, names, conversation = map(math.log1p, map(candidate.score, PARTS))
        # What a title says is as good as said.
        prompts, conversation = max(prompts, names), max(conversation, names)
        relevance = NAMES * names + PROMPTS * prompts + REPLIES * replies + TOOLS * tools
        relevance += CONVERSATION * conversation
        relevance -= LENGTH * math.log(3 + message_count)
        relevance += RECENCY / (1 + (newest_ms - updated_ms) / (30 * DAY_MS))
        if self.query.time:
            off_ms = max(0, self.query.time[0] - updated_ms, created_ms - self.query.time[1])
            relevance += TIME / (1 + off_ms / (TIME_DAYS * DAY_MS))
        is_named = any(
            candidate.text in texts and len(word.typed) >= SURE_ID for word, texts in self.ids.items()
        )
        return relevance + OWN_ID * is_named

    def _in_a_row(self) -> list["Passage"]:
        """Passages that may have the phrase."""
        *tokens, last = plain(self.query.text).decode().split()
        if len(self.query.phrase.parts) == 1:
            return []
        ending = Word(
            [last], "", False, self.query.phrase.may_go_on, not tokens and self.query.phrase.may_be_inside
        )
        parts = self.evidence.parts
        return [p for part in parts for p in self._best(part, [self.lookup.in_a_row(tokens, ending, part)])]

    def _find_phrase(self, passages: Sequence["Passage"]) -> None:
        """In as many sessions as there is room for, the likeliest first."""
        phrase, found, misses = self.query.phrase, 0, Counter[bool]()
        known = [(self.candidates[p.text], p) for p in passages if p.text in self.candidates]
        for candidate, passage in sorted(known, key=lambda pair: (-pair[0].relevance, pair[1].part)):
            is_tools = passage.part == Part.TOOLS  # where the engine knows nothing of the order of words
            if (
                found < max(self.limit, READ_CLOSELY)
                and not candidate.with_phrase
                and misses[is_tools] < MOST_MISSES
            ):
                if (excerpt := self.evidence.read(passage)) and phrase.is_in(excerpt.haystack):
                    candidate.with_phrase, found = passage, found + 1
                else:
                    misses[is_tools] += 1

    def _read_closely(self, candidates: Iterable[Candidate]) -> None:
        runs, worth = runs_of(Haystack.of(encode(self.query.text))), self.evidence.worth
        in_order = [piece for word in self.telling for piece in word.pieces or [word]]
        most = sum(worth[first] + worth[second] for first, second in pairwise(in_order))
        total = sum(worth[word] for word in self.telling)
        for candidate in candidates if runs or most else ():
            if candidate.with_phrase:
                candidate.relevance += TOGETHER + RUNS + PAIRS
                continue
            passages = (passage for part, passage in candidate.best.items() if part < Part.NAMES)
            excerpts = list(filter(None, map(self.evidence.read, passages)))
            candidate.relevance += TOGETHER * min(1, max((e.worth for e in excerpts), default=0) / total)
            said = (excerpt for excerpt in excerpts if excerpt.lane != Part.TOOLS)
            candidate.relevance += (
                RUNS * max((excerpt.share_of(runs) for excerpt in excerpts), default=0) ** 2
            )
            candidate.relevance += (
                PAIRS * max((excerpt.pairs(in_order) for excerpt in said), default=0) / (most or 1)
            )

    def _excerpts_of(self, candidate: Candidate) -> list[Excerpt]:
        """One with the rarest word that it has, or failing that with a piece of one."""
        had = [word for word in self.telling if word not in candidate.missing]
        for word in (
            sorted(had, key=lambda word: (word.is_exact, self.evidence.worth[word]), reverse=True)
            or self.clues
        ):
            for part in (part for part in self.evidence.parts if part != Part.NAMES):
                passages = self.evidence.passages(
                    part, self.lookup.condition_in(part, word), [candidate.text], all=False
                )
                for excerpt in map(self.evidence.read, passages):
                    if excerpt and word.is_in(excerpt.haystack):
                        return [excerpt]
        return []

    def _weights(self) -> dict[Part, Mapping[str, float]]:
        """For each part, what each indexed word is worth: all the query's words together, 1."""
        counted = {word: (count, self.lookup.forms(word)) for word, count in self._counted().items()}
        there = sorted(
            (pair for pair in counted.values() if pair[1].scored), key=lambda p: -p[0] * p[1].said_rarity
        )
        said_total = sum(count * forms.said_rarity for count, forms in there[:MOST_TERMS])
        tool_total = sum(count * forms.tool_rarity for count, forms in there[:MOST_TERMS])
        weights: tuple[dict[str, float], ...] = ({}, {}, {})
        for count, forms in there[:MOST_TERMS]:
            for form, fit in forms.scored.items():
                in_said = count * fit * forms.said_rarity / said_total
                in_tools = count * fit * forms.tool_rarity / tool_total
                for own, term, weight in zip(
                    weights, (form, form, stem(form)), (in_said, in_tools, in_said), strict=True
                ):
                    own[term] = max(weight, own.get(term, 0))
        return dict.fromkeys(Part, weights[0]) | {Part.TOOLS: weights[1], Part.CONVERSATION: weights[2]}

    def _counted(self) -> dict[Word, float]:
        """The plain words that are scored, and how much each counts."""
        counted: dict[Word, float] = {}
        for word in [*(word for word in self.query.time_words if not word.is_stop_word), *self.telling]:
            share = 1 if word in self.telling else OF_A_TIME
            parts = [part for part in word.parts if part not in STOP_WORDS] or word.parts
            for plain_word in [word] if len(word.parts) == 1 else (Word.loose([part]) for part in parts):
                counted[plain_word] = share * (VOLATILE if is_volatile(plain_word.text) else 1)
            if len(word.parts) > 1:
                counted[Word([word.text], may_go_on=word.may_go_on)] = share
        for first, second in pairwise(word for word in self.query.words if word.is_plain):
            if not first.is_stop_word and first.text.isalpha():
                counted.setdefault(Word([first.text + second.text]), RUN_TOGETHER)
        return counted

    def _texts_with_id(self, word: Word) -> set[int]:
        if len(word.typed) < SHORTEST_ID or Part.NAMES not in self.evidence.parts:
            return set()
        return self.index.texts_named(word.typed)
