"""Words and meaning in one ranking: closeness in meaning is one more thing that a session is scored by."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from ccfind.meaning import require_extra
from ccfind.model import Error, Hit
from ccfind.search.query import Query
from ccfind.search.ranker import Candidate, Ranker

if TYPE_CHECKING:
    from ccfind.meaning.model import Model

MEANING = 10  # against the ranker's weights, for a cosine of 1
LEAST_SHARE, RESPELT = 0.1, 0.5
RELATED = 0.23  # a cosine that unrelated English seldom reaches
SHARE_OF_BEST = 0.6
MOST_BY_MEANING = 50
ENOUGH = 3  # sessions with the phrase
KEYWORDS = 2  # so few words describe nothing, and a session that has them all is the answer


def blended(
    ranker: Ranker, ranked: list[Candidate], note: Callable[[str], object], is_forced: bool
) -> tuple[list[Candidate], dict[int, Hit]]:
    """The new order, and by text the hits that only meaning found.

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
    least = max(RELATED, SHARE_OF_BEST * nears[0].closeness) if nears else RELATED
    related = [text for text, near in by_text.items() if near.closeness >= least][:MOST_BY_MEANING]
    candidates, hits = list(ranked), {}
    for candidate in ranker.more({*related} - {candidate.text for candidate in ranked}):
        if ranker.is_result(candidate):
            candidates.append(candidate)
        elif not ranker.all_words and (hit := hit_of(index, by_text[candidate.text])):
            candidates.append(candidate)
            hits[candidate.text] = hit
    trust = _trust_in_words(ranker, ranked)
    for candidate in candidates:
        candidate.has_phrase &= not any(word.is_respelt for word in ranker.distinctive)
        # One that is not embedded yet is neither helped nor held back.
        near = by_text.get(candidate.text)
        candidate.relevance = trust * candidate.relevance + MEANING * max(
            0, near.closeness if near else least
        )
    return sorted(candidates, key=Candidate.rank, reverse=True), hits


def _trust_in_words(ranker: Ranker, ranked: list[Candidate]) -> float:
    """The less of the query the best session has, the more likely that it was said in other words."""
    worth, missing = ranker.evidence.worth, ranked[0].missing if ranked else ranker.distinctive
    had = sum(
        worth[word] * (RESPELT if word.is_respelt else 1) for word in ranker.distinctive if word not in missing
    )
    return max(LEAST_SHARE, had / sum(worth[word] for word in ranker.distinctive)) ** 2


@lru_cache(1)
def _loaded(setting: str | None) -> "Model":
    require_extra()
    from ccfind.meaning.model import Model

    return Model(setting).load()


def _can_gain(query: Query, ranked: list[Candidate]) -> bool:
    """Quotes ask for those very words. A hash or a path means nothing to the model, nor does CJK."""
    is_english = any(word.is_plain and word.text.isascii() and word.text.isalpha() for word in query.distinctive)
    if len(query.words) <= KEYWORDS:
        return is_english and not (ranked and not ranked[0].missing)
    is_respelt = any(word.is_respelt for word in query.distinctive)
    is_answered = not is_respelt and sum(candidate.has_phrase for candidate in ranked) >= ENOUGH
    return is_english and not is_answered
