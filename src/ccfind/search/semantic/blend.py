"""Words and meaning in one ranking.

A literal hit keeps its tier, 2 or 1. Below 1 come the sessions that are only close in meaning, mixed with
loose hits: those of corrected words, and the long tail of words scattered over tool text.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from ccfind.model import Error, Hit
from ccfind.search.query import Query
from ccfind.search.ranked import PHRASE, WORDS, Results, Search
from ccfind.search.semantic import require_extra

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ccfind.search.semantic.model import Model

GOOD = WORDS + 0.4  # the words were said, rather than seen in tool text
ENOUGH_GOOD_HITS = 3
SHORTEST_DESCRIPTION = 3  # words; fewer are keywords
SURE_PLACES = 10
MOST_BY_MEANING = 50
# Loose hits count as this close in meaning, from the worst to the best: a good match by meaning beats them.
LOOSEST, LEAST_LOOSE = 0.25, 0.45


def blended(search: Search, query: Query, is_forced: bool, note: Callable[[str], object]) -> Results:
    """Unless meaning `is_forced`, trouble with it is only noted, and the words answer alone."""
    results = search.run(query)
    if not query.words or not (is_forced or _needs_meaning(query, results, search.limit)):
        return results
    try:
        close = by_meaning(search, query)
    except Error as trouble:
        if is_forced:
            raise
        note(f"searched by words alone: {trouble}")
        return results
    by_key = {hit.session.key: hit for hit in close}
    hits = [
        _rescored(hit, by_key.pop(hit.session.key, None), _is_loose(hit, place, is_forced))
        for place, hit in enumerate(results.hits)
    ]
    hits += (hit._replace(score=min(_score(hit), 0.9999)) for hit in by_key.values())
    return results._replace(hits=sorted(hits, key=_score, reverse=True)[: search.limit])


def by_meaning(search: Search, query: Query) -> list[Hit]:
    model = _loading(search.selection.library.scope.settings.model)
    if model.exception():
        _loading.cache_clear()
    loaded = model.result()
    from ccfind.search.semantic.nearest import nearest

    hits = nearest(loaded, search.selection, search.lanes, query.text)
    return list(islice(hits, max(search.limit or 0, MOST_BY_MEANING)))


@lru_cache(1)
def _loading(setting: str | None) -> "Future[Model]":
    """In a thread: the picker abandons a search at any key, and a half-done import cannot be done again."""
    from concurrent.futures import ThreadPoolExecutor

    def load() -> "Model":
        require_extra()
        import ccfind.search.semantic.nearest  # noqa: F401
        from ccfind.search.semantic.model import Model

        return Model(setting).load()

    pool = ThreadPoolExecutor(1)
    future = pool.submit(load)
    pool.shutdown(wait=False)
    return future


def _needs_meaning(query: Query, results: Results, limit: int | None) -> bool:
    plain = [word for word in query.words if word.typed.rstrip(",.?!").replace("-", "").isalpha()]
    # Quotes ask for those very words. A hash or a path means nothing to the model, nor does CJK.
    if not plain or any(word.is_fixed for word in query.words):
        return False
    literal = [score for score in map(_score, results.hits) if score >= WORDS]
    if len(plain) < max(SHORTEST_DESCRIPTION, len(query.words)):
        return not literal
    return sum(score >= GOOD for score in literal) < min(ENOUGH_GOOD_HITS, limit or ENOUGH_GOOD_HITS)


def _is_loose(hit: Hit, place: int, is_forced: bool) -> bool:
    if is_forced:
        return _score(hit) < PHRASE
    return _score(hit) < (WORDS if place < SURE_PLACES else GOOD)


def _rescored(hit: Hit, close: Hit | None, is_loose: bool) -> Hit:
    """Words and meaning add up like the chances of two independent clues."""
    tier, fraction = divmod(_score(hit), 1)
    if tier >= PHRASE:
        return hit
    if is_loose:
        tier, fraction = 0, LOOSEST + (LEAST_LOOSE - LOOSEST) * fraction
    fraction = 1 - (1 - fraction) * (1 - (_score(close) if close else 0))
    return hit._replace(score=round(tier + min(fraction, 0.9999), 4))


def _score(hit: Hit) -> float:
    return hit.score or 0
