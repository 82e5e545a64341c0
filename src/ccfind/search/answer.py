"""A ranked search from end to end: by words, by meaning too if need be, or in haste."""

from collections.abc import Callable, Collection
from typing import NamedTuple, Never

from ccfind.model import Error, Hit, Match, Session
from ccfind.search.filters import Selection
from ccfind.search.query import Query
from ccfind.search.ranked import PHRASE_BUDGET, Search
from ccfind.search.upkeep import HASTY_BACKLOG, has_vectors, unindexed_bytes

USUAL_LIMIT = 50
HASTY_BUDGET = 1 << 20


class Question(NamedTuple):
    query: Query
    lanes: Collection[int]
    semantic: bool | None  # None: by meaning too, if that is on and the words need it
    every_message: bool
    is_hasty: bool
    snippets: int | None


class IndexedOnly(Selection):
    """Of a session that is not indexed yet, only the title, project and branch are searched."""

    def sessions(self, provisional: bool = False, keys: Collection[str] | None = None) -> list[Session]:
        return super().sessions(True, keys)

    def scan(self, *_: object) -> dict[str, Never]:  # type: ignore[override]
        return {}


def answer(selection: Selection, question: Question, note: Callable[[str], object]) -> list[Hit]:
    query, lanes, semantic, every_message, is_hasty, snippets = question
    limit, is_on = selection.filters.last, has_vectors(selection.library.scope)
    limit = USUAL_LIMIT if limit is None and not snippets else limit
    if is_partial := is_hasty and unindexed_bytes(selection.library) > HASTY_BACKLOG:
        selection = IndexedOnly(*selection)
        note("Still reading the sessions that are not indexed yet…")
    search = Search(selection, lanes, limit, every_message, _budget(is_hasty), snippets)
    if is_hasty or semantic is False or not (semantic or is_on):
        results = search.run(query)
    else:
        from ccfind.search.semantic import require_extra
        from ccfind.search.semantic.blend import blended

        if not is_on:
            require_extra()
            raise Error("search by meaning is off; `ccfind index --semantic` turns it on")
        results = blended(search, query, bool(semantic), note)
    if results.corrections and is_partial:  # the word as typed may yet turn up
        return []
    for remark in results.query.remarks:
        note(remark)
    for old, new in results.corrections:
        note(f"no session has {old!r}; searched for {new!r} instead")
    return results.hits


def match(only: Selection, query: Query, every_message: bool, is_hasty: bool) -> Match:
    results = Search(only, every_message=every_message, phrase_budget=_budget(is_hasty)).run(query)
    return Match(results.hits[0].matched_messages if results.hits else (), results.query.spans)


def _budget(is_hasty: bool) -> int:
    return HASTY_BUDGET if is_hasty else PHRASE_BUDGET
