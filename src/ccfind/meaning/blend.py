"""Words and meaning in one ranking: closeness in meaning is one more thing that a session is scored by."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from heapq import nlargest
from itertools import islice
from threading import Lock, Thread
from typing import TYPE_CHECKING

from ccfind.meaning import require_packages
from ccfind.model import Error, Hit
from ccfind.search.query import Query
from ccfind.search.ranker import Candidate, Ranker
from ccfind.search.words import Word

if TYPE_CHECKING:
    from ccfind.meaning.model import Model

MEANING = 2.9  # what a standard deviation of closeness adds to the relevance by words
WORD_BY_WORD, MOST_WORD_BY_WORD = 35, 30  # what a cosine of 1 adds word by word, for so many of the best
WORD_RANKS = 40  # a later session by words counts as having the relevance of this one
WORDLESS = 2  # with fewer results, a session that the words did not find starts so far below the last
TRUSTED_SHARE = 0.6  # of the query's worth: if some session has so much, the words count in full
RELATED = 0.23  # a cosine that unrelated English seldom reaches
SHARE_OF_BEST = 0.6
MOST_BY_MEANING = 50
ENOUGH = 3  # sessions with the phrase
KEYWORDS = 2  # with so few words, one session that has them as a phrase is the answer

_LOADING = Lock()


def blended(
    ranker: Ranker, ranked: list[Candidate], note: Callable[[str], object], is_forced: bool
) -> tuple[list[Candidate], dict[int, Hit]]:
    """Return the new order, and by text id the hits that only meaning found.

    Unless meaning `is_forced`, trouble with it is only noted, and the words answer alone.
    """
    if not (is_forced or _can_gain(ranker.query, ranked)):
        return ranked, {}
    try:
        return _blended(ranker, ranked)
    except Error as error:
        if is_forced:
            raise
        note(f"searched by words alone: {error}")
        return ranked, {}


def _blended(ranker: Ranker, ranked: list[Candidate]) -> tuple[list[Candidate], dict[int, Hit]]:
    index = ranker.index
    model = _loaded(index.setup.settings.model)
    from ccfind.meaning.nearest import hit_of, nearest, word_by_word

    query = model.embed_query(_as_meant(ranker.query))
    nears = nearest(model, index.setup, ranker.selection.sessions(), ranker.evidence.lanes, query.vector)
    by_id = {text_id: near for near in nears if (text_id := index.text_id(near.session, even_if_behind=True))}
    least = max(RELATED, SHARE_OF_BEST * max((near.closeness for near in nears), default=0))
    closest = set(islice(by_id, MOST_BY_MEANING))
    candidates, hits = list(ranked), {}
    for candidate in ranker.more(closest - {candidate.text_id for candidate in ranked}):
        near = by_id[candidate.text_id]
        if ranker.is_result(candidate):
            candidates.append(candidate)
        elif near.closeness >= least and not ranker.all_words and (hit := hit_of(index, near)):
            candidates.append(candidate)
            hits[candidate.text_id] = hit

    # A session that is not embedded yet counts as average, in both steps.
    relevance = dict(zip(candidates, _by_words(ranker, ranked, candidates), strict=True))
    for candidate in candidates:
        if candidate.text_id in by_id:
            relevance[candidate] += MEANING * by_id[candidate.text_id].standard_score
    best = nlargest(MOST_WORD_BY_WORD, candidates, key=relevance.__getitem__)
    if embedded := [candidate for candidate in best if candidate.text_id in by_id]:
        compared = [by_id[candidate.text_id] for candidate in embedded]
        cosines = word_by_word(index.setup, compared, query, lambda word: ranker.lookup.rarity(Word([word])))
        own, average, lowest = (
            dict(zip(embedded, cosines, strict=True)),
            sum(cosines) / len(cosines),
            min(cosines),
        )
        for candidate in best:  # counted from the lowest, so that none falls below a session not compared
            relevance[candidate] += WORD_BY_WORD * (own.get(candidate, average) - lowest)

    is_corrected = any(word.is_corrected for word in ranker.distinctive)
    for candidate in candidates:
        candidate.has_phrase &= not is_corrected
        candidate.relevance = relevance[candidate]
    return sorted(candidates, key=Candidate.rank, reverse=True), hits


def is_description(query: Query) -> bool:
    """Return whether the query is likely to need the model, before any session has been ranked."""
    return len(query.words) > KEYWORDS and _can_gain(query, [])


def preload(setting: str | None) -> None:
    """Load the model in a thread, while the words are ranked. The search itself reports a failure."""

    def load() -> None:
        with suppress(Error):
            _loaded(setting)

    if not _load.cache_info().currsize:
        Thread(target=load).start()


def _by_words(ranker: Ranker, ranked: list[Candidate], candidates: list[Candidate]) -> list[float]:
    """Return each candidate's relevance by words, lessened as far as it rests on few of the words.

    One word met by chance scores high if the others occur nowhere. Meaning should then decide.
    """
    floor = min((candidate.relevance for candidate in ranked[:WORD_RANKS]), default=0)
    if len(ranked) < WORD_RANKS:
        floor -= WORDLESS
    worth = {word: ranker.evidence.worth[word] for word in ranker.distinctive}
    shares = [
        sum(value for word, value in worth.items() if word not in candidate.missing) / sum(worth.values())
        for candidate in candidates
    ]
    trust = min(1, max(shares, default=0) / TRUSTED_SHARE) ** 3
    return [
        floor + max(0, candidate.relevance - floor) * trust * share**0.5
        for candidate, share in zip(candidates, shares, strict=True)
    ]


def _as_meant(query: Query) -> str:
    """Return the text to embed. In a sentence, a corrected word was often a real one that no session has."""
    if len(query.words) > KEYWORDS and any(word.is_corrected for word in query.words):
        return " ".join(word.typed for word in query.words)
    return query.text


def _loaded(setting: str | None) -> "Model":
    with _LOADING:
        return _load(setting)


@lru_cache(1)
def _load(setting: str | None) -> "Model":
    require_packages()
    from ccfind.meaning.model import Model

    return Model(setting, is_for_queries=True).load()


def _can_gain(query: Query, ranked: list[Candidate]) -> bool:
    """Return whether meaning can help. It cannot with quoted words, hashes, paths or CJK."""
    is_english = any(
        word.is_plain and word.text.isascii() and word.text.isalpha() for word in query.distinctive
    )
    if len(query.words) <= KEYWORDS:
        return is_english and not (ranked and ranked[0].has_phrase)
    is_corrected = any(word.is_corrected for word in query.distinctive)
    is_answered = not is_corrected and sum(candidate.has_phrase for candidate in ranked) >= ENOUGH
    return is_english and not is_answered
