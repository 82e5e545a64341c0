"""Words and meaning in one ranking: closeness in meaning is one more thing that a session is scored by."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from threading import Lock, Thread
from typing import TYPE_CHECKING

from ccfind.meaning import require_packages
from ccfind.model import Error, Hit
from ccfind.search.query import Query
from ccfind.search.ranker import Candidate, Ranker

if TYPE_CHECKING:
    from ccfind.meaning.model import Model

MEANING = 0.7  # the weight of a session's standard score, against the log of its rank by words
WORD_RANKS = 40  # a later rank by words, or none, counts as this one
COMPLETE = 0.7  # added for having every word
BASE, SCALE = 8, 2  # bring the sum to the range of the ranker's relevance
RELATED = 0.23  # a cosine that unrelated English seldom reaches
SHARE_OF_BEST = 0.6
MOST_BY_MEANING = 50
ENOUGH = 3  # sessions with the phrase
KEYWORDS = 2  # so few words describe nothing, and a session that has them all is the answer

_LOADING = Lock()


def blended(
    ranker: Ranker, ranked: list[Candidate], note: Callable[[str], object], is_forced: bool
) -> tuple[list[Candidate], dict[int, Hit]]:
    """Return the new order, and by text id the hits that only meaning found.

    Unless meaning `is_forced`, trouble with it is only noted, and the words answer alone.
    """
    if not (is_forced or _can_gain(ranker.query, ranked)):
        return ranked, {}
    index = ranker.index
    try:
        model = _loaded(index.setup.settings.model)
        from ccfind.meaning.nearest import hit_of, nearest

        nears = nearest(
            model, index.setup, ranker.selection.sessions(), ranker.evidence.lanes, ranker.query.text
        )
    except Error as error:
        if is_forced:
            raise
        note(f"searched by words alone: {error}")
        return ranked, {}
    by_text = {text: near for near in nears if (text := index.text_id(near.session, even_if_behind=True))}
    least = max(RELATED, SHARE_OF_BEST * max(near.closeness for near in nears)) if nears else RELATED
    related = [text for text, near in by_text.items() if near.closeness >= least][:MOST_BY_MEANING]
    candidates, hits = list(ranked), {}
    for candidate in ranker.more({*related} - {candidate.text_id for candidate in ranked}):
        if ranker.is_result(candidate):
            candidates.append(candidate)
        elif not ranker.all_words and (hit := hit_of(index, by_text[candidate.text_id])):
            candidates.append(candidate)
            hits[candidate.text_id] = hit
    is_corrected = any(word.is_corrected for word in ranker.distinctive)
    for place, candidate in enumerate(candidates, 1):
        word_rank = min(place, WORD_RANKS) if place <= len(ranked) else WORD_RANKS
        near = by_text.get(candidate.text_id)  # a session that is not embedded yet counts as average
        score = MEANING * (near.standard_score if near else 0) - math.log(word_rank)
        if not (candidate.missing or is_corrected):
            score += COMPLETE
        candidate.has_phrase &= not is_corrected
        candidate.relevance = BASE + SCALE * score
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


def _loaded(setting: str | None) -> "Model":
    with _LOADING:
        return _load(setting)


@lru_cache(1)
def _load(setting: str | None) -> "Model":
    require_packages()
    from ccfind.meaning.model import Model

    return Model(setting).load()


def _can_gain(query: Query, ranked: list[Candidate]) -> bool:
    """Quotes ask for those very words. A hash or a path means nothing to the model, nor does CJK."""
    is_english = any(
        word.is_plain and word.text.isascii() and word.text.isalpha() for word in query.distinctive
    )
    if len(query.words) <= KEYWORDS:
        return is_english and not (ranked and not ranked[0].missing)
    is_corrected = any(word.is_corrected for word in query.distinctive)
    is_answered = not is_corrected and sum(candidate.has_phrase for candidate in ranked) >= ENOUGH
    return is_english and not is_answered
