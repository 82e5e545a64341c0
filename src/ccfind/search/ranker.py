"""The one ranker. The engine scores passages and whole sessions, and only the best of them are read.

The weights were fitted to recollections of real sessions: `docs/search.md` has the method.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import pairwise, product
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from ccfind.index import Outline, Part
from ccfind.index.terms import composed, encode, plain, stem
from ccfind.model import DAY_MS, Session
from ccfind.search.evidence import Evidence
from ccfind.search.excerpts import runs_of
from ccfind.search.filters import Selection
from ccfind.search.forms import SAID
from ccfind.search.weights import weights_of
from ccfind.search.words import Haystack, Word

if TYPE_CHECKING:
    from ccfind.index import Condition, Passage

# Each weighs the best BM25 score in that part: the log of its share of what all the words are worth.
NAMES, PROMPTS, REPLIES, TOOLS = 5.2, 6.1, 3.6, 2.2
ABOUT = 11  # the same for the title, the prompts and the closing replies, taken as one text
ANYWHERE = 2.4  # the share of the query's words that the session has, the rare ones counting most
TOGETHER = 5  # the share of the query's worth that fits in one snippet
RUNS = 24  # the square of the share of the query that is there word for word
PAIRS = 4.4  # the share of its neighbouring words that are neighbours there too
ALL_NEAR, NEAR_BYTES = 12, 2000  # having every word, in a session so short that none is far from another
EXACT = 6  # a phrase in quotes; a version or an address, by its share
OWN_ID = 20
TIME, TIME_DAYS = 10, 4  # being of the time that the query names; so many days off counts half
LENGTH = 1.3  # taken off for each time that a session is e times as long
RECENCY = 0.05

MOST_EXACT = 3
MOST_PRINTED = 5  # the best sessions by tool text, which are read closely too
MOST_IN_VAIN = 2_000_000  # bytes that are read for the phrase and lack it
TOO_COMMON = 100_000  # with each of its words in so many passages of tool text, it is not looked for there
LONGEST_PAGE = 1000
LOOKS_FOR_EACH = 10  # passages for each session that lacks one: a long session may have all the best
SHORTEST_ID, SURE_ID = 4, 7


class Effort(NamedTuple):
    """How far the ranker looks."""

    passages: int  # asked of each part, at least
    first_page: int  # sessions that are examined together
    read_closely: int  # of the best sessions


THOROUGH, ROUGH = Effort(200, 55, 12), Effort(60, 28, 5)


class Candidate:
    """A session, and why it may be the one."""

    session: Session  # once it is examined

    def __init__(self, outline: Outline) -> None:
        self.text_id, self.outline, self.relevance = outline.text_id, outline, 0.0
        self.best: dict[Part, Passage] = {}
        self.with_phrase: Passage | None = None
        self.missing: Sequence[Word] = ()
        self.has_phrase = self.has_a_word = self.is_read = False

    def passages(self) -> list["Passage"]:
        """Return the best passage of each lane."""
        return [passage for part, passage in self.best.items() if part < Part.NAMES]

    def rank(self) -> tuple[bool, float]:
        return self.has_phrase, self.relevance


class Ranker:
    def __init__(
        self, selection: Selection, evidence: Evidence, limit: int, all_words: bool, effort: Effort
    ) -> None:
        self.effort = effort
        self.selection, self.evidence, self.all_words = selection, evidence, all_words
        self.index, self.words, self.lookup = selection.index, evidence.words, evidence.lookup
        self.query, self.distinctive, self.limit = evidence.query, evidence.distinctive, limit
        self._weights = weights_of(self.query, evidence.variants, self.lookup, evidence.parts)
        self._within = [] if selection.texts is None else [self.words.of_texts(selection.texts)]
        self._ids = {word: self._texts_with_id(word) for word in self.distinctive}
        self._candidates: dict[int, Candidate] = {}
        self._seen: set[int] = set()  # also texts that no session has any more

    def run(self) -> list[Candidate]:
        """Return the results, best first. Each page is ordered alone, so a higher limit only adds rows."""
        waiting = self._likely()
        # An error that only a tool printed scores little until its passage is read.
        printed = nlargest(MOST_PRINTED, (c for c in waiting if Part.TOOLS in c.best), key=_tool_score)
        phrased = sum(bool(candidate.with_phrase) for candidate in waiting)
        printed = [candidate for candidate in printed if phrased < self.effort.read_closely]
        waiting = [*printed, *(candidate for candidate in waiting if candidate not in printed)]
        ranked: list[Candidate] = []
        while len(ranked) < self.limit and (waiting or (waiting := self._rest())):
            count = min(max(self.effort.first_page, len(ranked)), LONGEST_PAGE)
            page = sorted(
                filter(self.is_result, self._examine(waiting[:count])), key=Candidate.rank, reverse=True
            )
            best = page[: max(0, self.effort.read_closely - len(ranked))]
            self._read_closely(c for c in page if c in best or c in printed)
            ranked += sorted(page, key=Candidate.rank, reverse=True)
            del waiting[:count]
        return ranked

    def more(self, text_ids: Collection[int]) -> list[Candidate]:
        """Return the examined candidates for these text ids, whether or not they have a word."""
        self._take_in((), text_ids)
        return self._examine(
            [self._candidates[text_id] for text_id in text_ids if text_id in self._candidates]
        )

    def add_passages(self, candidates: Iterable[Candidate]) -> None:
        """Find passages to show for the candidates that were found as a whole, in one query for a lane."""
        lacking = {c.text_id: c for c in candidates if not (c.passages() or c.with_phrase)}
        for part in (part for part in SAID if part in self.evidence.parts):
            if not lacking:
                return
            among = self.words.of_texts(lacking)
            found = self.words.best(part, self._weights[part], LOOKS_FOR_EACH * len(lacking), among)
            for passage in sorted(found, key=attrgetter("score"), reverse=True):
                if passage.score > 0 and passage.text_id in lacking:
                    lacking.pop(passage.text_id).best[part] = passage

    def is_result(self, candidate: Candidate) -> bool:
        return not candidate.missing if self.all_words else candidate.has_a_word

    def _examine(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Return the candidates that pass the filters, with the words that each lacks."""
        sessions = {s.key: s for s in self.selection.sessions({c.outline.key for c in candidates})}
        passed = [candidate for candidate in candidates if candidate.outline.key in sessions]
        unsure = {c.text_id for c in passed if not c.with_phrase}  # whoever has the phrase has every word
        holders = {
            word: self.evidence.holders(word, unsure - named) | named for word, named in self._ids.items()
        }
        as_typed = set[int]().union(*holders.values())
        for word, text_ids in holders.items():
            for variant in self.evidence.variants_of.get(word, ()):
                text_ids |= self.evidence.holders(variant, unsure - text_ids)
        wordless = unsure.difference(*holders.values())
        for piece in () if self.all_words else self.evidence.pieces:
            wordless -= self.evidence.holders(piece, wordless)
        for c in passed:
            c.session, c.has_a_word = sessions[c.outline.key], c.text_id not in wordless
            c.missing = [
                word for word in self.distinctive if c.text_id in unsure and c.text_id not in holders[word]
            ]
            c.has_phrase |= len(self.query.words) == 1 and c.text_id in as_typed
            for word in (word for word in self.distinctive if word.is_exact and word not in c.missing):
                c.relevance += EXACT * (1 if word.is_quoted else 2 / (1 + len(self.distinctive)))
            if len(self.distinctive) > 1 and not (c.missing or c.with_phrase):
                c.relevance += ALL_NEAR / (1 + (self.index.size_of(c.text_id) / NEAR_BYTES) ** 2)
            if len(self.distinctive) > 1:
                c.relevance += ANYWHERE * self._share(
                    word for word in self.distinctive if word not in c.missing
                )
        return passed

    def _share(self, words: Iterable[Word]) -> float:
        """Return the share of the query that these of its words make up."""
        return sum(self._rarities[word] for word in words) / sum(self._rarities.values())

    @cached_property
    def _rarities(self) -> dict[Word, float]:
        """How rare each word is among sessions. One that all of them have, such as a name, tells nothing."""
        words, part = self.words, Part.ABOUT
        size = words.size(part)
        return {word: words.rarity(words.holders(part, stem(word.text)), size) for word in self.distinctive}

    def _likely(self) -> list[Candidate]:
        """Return the best candidates overall, of the query's time, and for each exact word."""
        everywhere = list(self.evidence.parts)
        if Part.NAMES in everywhere:
            everywhere.append(Part.ABOUT)
        conditions: list[list[Condition]] = [[]]
        if self.query.time and (text_ids := self.index.texts_between(*self.query.time)):
            conditions.append([self.words.of_texts(text_ids)])
        passages = [p for also in conditions for part in everywhere for p in self._best(part, also)]
        for word, part in product(
            [w for w in self.distinctive if w.is_exact][:MOST_EXACT], self.evidence.parts
        ):
            # Its parts say little, so where their order is indexed it scores as one more word.
            share = 0 if part == Part.TOOLS else 1 / len(self.distinctive)
            with_it = self._best(part, [self.lookup.condition_in(part, word)])
            passages += (passage._replace(score=passage.score + share) for passage in with_it)
        passages = [passage for passage in passages if passage.score > 0]
        in_a_row = self._in_a_row()
        found = self._take_in([*passages, *in_a_row], set[int]().union(*self._ids.values()))
        self._find_phrase(in_a_row)
        return sorted(found, key=Candidate.rank, reverse=True)

    def _rest(self) -> list[Candidate]:
        """Return more candidates that have any form of a word; none only if there are no more."""
        rarest = max(self.distinctive, key=self.lookup.rarity)
        required = [rarest, *self.evidence.variants_of.get(rarest, ())]
        any_word = self.evidence.any_word(
            required if self.all_words else [*self.distinctive, *self.evidence.pieces]
        )
        while not (self._within and self._seen.issuperset(self.selection.texts or ())):
            unseen = self.words.all_of([any_word], but_not=[self.words.of_texts(self._seen)])
            passages = [passage for part in self.evidence.parts for passage in self._best(part, [unseen])]
            if (found := self._take_in(passages)) or not passages:
                return sorted(found, key=Candidate.rank, reverse=True)
        return []

    def _best(self, part: Part, conditions: list["Condition"]) -> list["Passage"]:
        self.index.checkpoint()
        count = max(self.effort.passages, len(self._seen))
        condition = self.words.all_of(every) if (every := conditions + self._within) else None
        return self.words.best(part, self._weights[part], count, condition, self.selection.texts)

    def _take_in(self, passages: Sequence["Passage"], text_ids: Collection[int] = ()) -> list[Candidate]:
        new = {*text_ids, *(passage.text_id for passage in passages)} - self._seen
        self._seen |= new
        found = {outline.text_id: Candidate(outline) for outline in self.index.outlines(new)}
        for passage in sorted(passages, key=attrgetter("score")):
            if candidate := found.get(passage.text_id):
                candidate.best[passage.part] = passage
        newest = max((candidate.outline.updated_ms for candidate in found.values()), default=0)
        for candidate in found.values():
            candidate.relevance = self._relevance(candidate, newest)
        for word, named in self._ids.items():
            for text_id in named & found.keys() if len(word.typed) >= SURE_ID else ():
                found[text_id].relevance += OWN_ID
        self._candidates |= found
        return list(found.values())

    def _relevance(self, candidate: Candidate, newest_ms: int) -> float:
        _, _, created_ms, updated_ms, message_count = candidate.outline
        scores = [0.0] * len(Part)
        for part, passage in candidate.best.items():
            scores[part] = math.log1p(passage.score)
        prompts, replies, tools, names, about = scores
        relevance = NAMES * names + REPLIES * replies + TOOLS * tools + ABOUT * about
        relevance += PROMPTS * max(prompts, names)  # what a title says is as good as said
        relevance += RECENCY / (1 + (newest_ms - updated_ms) / (30 * DAY_MS))
        if self.query.time:
            off_ms = max(0, self.query.time[0] - updated_ms, created_ms - self.query.time[1])
            relevance += TIME / (1 + off_ms / (TIME_DAYS * DAY_MS))
        return relevance - LENGTH * math.log(3 + message_count)

    def _in_a_row(self) -> list["Passage"]:
        """Return the passages that may have the phrase."""
        phrase, (*tokens, last) = self.query.phrase, composed(plain(self.query.text)).decode().split()
        ending = Word([last], may_go_on=phrase.may_go_on, may_be_inside=phrase.may_be_inside and not tokens)
        parts = self.evidence.parts if len(phrase.parts) > 1 else []
        if min((self.words.holders(Part.TOOLS, token) for token in tokens), default=0) > TOO_COMMON:
            parts = [part for part in parts if part != Part.TOOLS] or parts
        return [p for part in parts for p in self._best(part, [self.lookup.in_a_row(tokens, ending, part)])]

    def _find_phrase(self, passages: Sequence["Passage"]) -> None:
        """Mark the candidates that have the phrase, the likeliest first, up to the limit."""
        phrase, found, misses = self.query.phrase, 0, Counter[bool]()
        known = [(self._candidates[p.text_id], p) for p in passages if p.text_id in self._candidates]
        for candidate, passage in sorted(known, key=lambda pair: (-pair[0].relevance, pair[1].part)):
            is_tools = passage.part == Part.TOOLS  # where the engine knows nothing of the order of words
            if (
                found >= max(self.limit, self.effort.read_closely)
                or candidate.with_phrase
                or misses[is_tools] > MOST_IN_VAIN
            ):
                continue
            if (excerpt := self.evidence.read(passage)) and phrase.is_in(excerpt.haystack):
                candidate.with_phrase, candidate.has_phrase, found = passage, True, found + 1
                candidate.relevance += TOGETHER + RUNS + PAIRS
            else:
                misses[is_tools] += excerpt.cost if excerpt else 0

    def _read_closely(self, candidates: Iterable[Candidate]) -> None:
        runs, worth = runs_of(Haystack.of(encode(self.query.text))), self.evidence.worth
        in_order = [piece for word in self.distinctive for piece in word.pieces or [word]]
        all_pairs = sum(worth[first] + worth[second] for first, second in pairwise(in_order))
        total = sum(worth[word] for word in self.distinctive)
        for candidate in candidates if runs or all_pairs else ():
            if candidate.with_phrase:
                continue
            excerpts = list(filter(None, map(self.evidence.read, candidate.passages())))
            together = max((excerpt.worth for excerpt in excerpts), default=0) / total
            in_runs = max((excerpt.share_of(runs) for excerpt in excerpts), default=0) if runs else 0
            pairs = max((e.pairs(in_order) for e in excerpts if e.lane != Part.TOOLS), default=0)
            candidate.relevance += (
                TOGETHER * min(1, together) + RUNS * in_runs**2 + PAIRS * pairs / (all_pairs or 1)
            )
            candidate.is_read = True

    def _texts_with_id(self, word: Word) -> set[int]:
        if len(word.typed) < SHORTEST_ID or Part.NAMES not in self.evidence.parts:
            return set()
        return self.index.texts_named(word.typed)


def _tool_score(candidate: Candidate) -> float:
    return candidate.best[Part.TOOLS].score
