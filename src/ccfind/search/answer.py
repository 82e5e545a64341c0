"""A ranked search from end to end: correct the query, rank, bring in meaning, and show why.

The whole part of a score is its tier. A row gets no higher a tier than the row above it, so that a long
session with every word somewhere does not pass one that has most of them together.
"""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ccfind.index import Index, Lane, Part
from ccfind.model import Hit, Match, Session
from ccfind.search.evidence import Evidence
from ccfind.search.filters import Filters, Selection
from ccfind.search.forms import Lookup
from ccfind.search.hits import hit_by_name, hits_of
from ccfind.search.query import Query
from ccfind.search.ranker import ROUGH, SHORTEST_ID, THOROUGH, Candidate, Ranker
from ccfind.search.spelling import corrected
from ccfind.search.words import Word

if TYPE_CHECKING:
    from ccfind.index import Condition
    from ccfind.search.messages import MessageRange

PHRASE, EVERY_WORD = 2, 1
USUAL_LIMIT = 50
KEYWORDS = 2  # in a longer query, a word that the filters leave no trace of is no typo


# Adds another score. It returns the new order, and by text id the hits that have no word of the query.
Reranker = Callable[
    [Ranker, list[Candidate], Callable[[str], object]], tuple[list[Candidate], dict[int, Hit]]
]


class Search(NamedTuple):
    query: Query
    lanes: Collection[int] = tuple(Lane)
    all_words: bool = False
    reranker: Reranker | None = None
    every_message: bool = False
    is_rough: bool = False  # tool text is left out, and fewer sessions are weighed
    is_known: Callable[[str], bool] = lambda word: False  # outside the index, so that it is no typo
    # If this holds of a hit, more hits than the limit are returned, since a later one may take its place.
    may_give_way: Callable[[Session], bool] | None = None
    has_hidden: bool = False  # the index has words that a correction must not suggest


def answer(selection: Selection, search: Search, note: Callable[[str], object]) -> list[Hit]:
    """Return the hits. Call `sync_words` first, unless the query is a pattern with no `not:`."""
    query, limit = search.query, USUAL_LIMIT if selection.filters.last is None else selection.filters.last
    for remark in query.remarks:
        note(remark)
    if query.banned:
        selection = _without(selection, query.banned)
    if query.pattern:
        from ccfind.search.grep import Grep

        hits = Grep(query.pattern, search.lanes, search.every_message).run(selection, limit)
        return [hit._replace(score=PHRASE) for hit in hits]
    if not query.words:
        return [Hit(session, "", score=0) for session in selection.sessions()[:limit]]
    hits = _ranked(selection, search, limit, note)
    if search.is_rough and not hits:
        hits = _ranked(selection, search._replace(is_rough=False), limit, note)
    limit = max(limit, len(hits))
    if selection.index.has_backlog() and not query.banned and len(search.lanes) == len(Lane):
        score, found = hits[0].score if hits else EVERY_WORD, {hit.session.key for hit in hits}
        waiting = [session for session in _waiting(selection, query) if session.key not in found]
        hits[:0] = (hit_by_name(session, query)._replace(score=score) for session in waiting[:limit])
    return hits[:limit]


def _waiting(selection: Selection, query: Query) -> list[Session]:
    """Return the sessions that are not in the word index yet, and whose names have all the words."""
    from ccfind.search.names import has_words

    index, typed = selection.index, " ".join(word.typed for word in query.distinctive)
    named = [(s, index.text_id(s, even_if_behind=True)) for s in selection.sessions() if has_words(s, typed)]
    text_ids = {text_id for _, text_id in named if text_id}
    known = (
        words.texts_with(Part.PROMPTS, words.of_texts(text_ids), text_ids)
        if text_ids and (words := index.words)
        else ()
    )
    return [session for session, text_id in named if text_id not in known]


def _ranked(selection: Selection, search: Search, limit: int, note: Callable[[str], object]) -> list[Hit]:
    wider = max(limit, USUAL_LIMIT) if search.may_give_way else limit
    if not (ranker := _ranker(selection, search, wider, note)):
        return []
    ranked, by_meaning = ranker.run(), dict[int, Hit]()
    if search.reranker:
        ranked, by_meaning = search.reranker(ranker, ranked, note)
    if search.may_give_way and any(search.may_give_way(c.session) for c in ranked[:limit]):
        limit = wider
    scores = _scores(ranked[:limit], any(word.is_corrected for word in ranker.distinctive))
    by_words = [candidate for candidate in ranked[:limit] if candidate.text_id not in by_meaning]
    ranker.add_passages(by_words)
    shown = iter(hits_of(ranker.evidence, by_words, search.every_message))
    hits = [by_meaning.get(candidate.text_id) or next(shown) for candidate in ranked[:limit]]
    if search.is_rough:  # a session may have the missing words in its tool text
        return [hit._replace(score=score) for hit, score in zip(hits, scores, strict=True)]
    return [
        hit._replace(score=score, missing=[word.typed for word in candidate.missing])
        for hit, score, candidate in zip(hits, scores, ranked, strict=False)
    ]


def match(index: Index, session: Session, query: Query, wanted: "MessageRange | None") -> Match:
    """Search one session, for at least the `wanted` messages with a word, or else the best."""
    if query.pattern:
        from ccfind.search.grep import Grep

        found = Grep(query.pattern, every_message=bool(wanted)).find(index.blocks(session))
        return Match(found.messages if found else (), query.spans)
    if not query.words:
        return Match()
    index = index.with_words_of(session)
    keys = [same.key for same in index.named(session.id) if same.agent == session.agent]
    selection = Selection(index, Filters(keys=keys, lost=None, hidden=None))
    if not (ranker := _ranker(selection, Search(query), 1, None)):
        return Match()
    evidence, spans = ranker.evidence, ranker.query.spans
    if wanted and (text_id := index.text_id(session, even_if_behind=True)):
        return Match(wanted.found_by(partial(evidence.messages_with_a_word, text_id)), spans)
    best = hits_of(evidence, ranker.run()[:1], every_message=False)
    return Match(best[0].matched_messages if best else (), spans)


def _ranker(
    selection: Selection, search: Search, limit: int, note: Callable[[str], object] | None
) -> Ranker | None:
    """Return a ranker for the corrected query, if there is an index. With no `note`, no filter sways it."""
    index, query = selection.index, search.query
    if not (words := index.words):
        return None
    lookup, parts, is_sentence = (
        Lookup.of(words),
        Evidence.parts_for(search.lanes),
        len(query.distinctive) > KEYWORDS,
    )
    text_ids = selection.texts if note and not is_sentence else None
    within = [] if text_ids is None else [words.of_texts(text_ids)]

    def count_among(among: "list[Condition]", word: Word) -> int:
        return sum(words.count(part, words.all_of([lookup.condition(word), *among])) for part in parts)

    def count(word: Word) -> int:
        if within:
            return count_among(within, word)
        forms = lookup.forms(word)
        found = [*forms.scored, *forms.others[:50]]
        if (
            len(query.distinctive) > 1
        ):  # a slip is often in the middle of some name: `lables`, `availableSpace`
            found = [form for form in found if form.startswith(word.root) or form.endswith(word.text)]
        return sum(words.holders(part, form) for form in found for part in parts)

    meant, variants = {}, lookup.variants(query.words)
    # While indexing is under way, the word as typed may yet turn up.
    for word in () if index.has_backlog() else query.distinctive:
        is_an_id = len(word.typed) >= SHORTEST_ID and index.texts_named(word.typed)
        if not (word in variants or is_an_id or search.is_known(word.typed)):
            meant[word] = corrected(word, lambda: words.vocabulary.spellings, count, is_sentence)
            may_reveal = search.has_hidden and selection.filters.hidden is False and not within
            if may_reveal and meant[word].parts != word.parts:
                shown = (index.text_id(s, even_if_behind=True) for s in index.sessions() if not s.hidden)
                count_shown = partial(count_among, [words.of_texts(list(filter(None, shown)))])
                meant[word] = corrected(word, lambda: words.vocabulary.spellings, count_shown, is_sentence)
        if word in meant and meant[word].parts != word.parts:
            respelt = " ".join(meant[word].parts)
            query = query._replace(text=query.text.replace(word.typed, respelt))
            if note:
                note(f"no session has {word.typed!r}; searched for {respelt!r} instead")
    query = query._replace(words=[meant.get(word, word) for word in query.words])
    evidence = Evidence(index, lookup, query, search.lanes, skips_tools=search.is_rough)
    return Ranker(selection, evidence, limit, search.all_words, ROUGH if search.is_rough else THOROUGH)


def _without(selection: Selection, banned: Sequence[Word]) -> Selection:
    index = selection.index
    keys = {
        text_id: s.key for s in selection.sessions() if (text_id := index.text_id(s, even_if_behind=True))
    }
    if index.words:
        evidence = Evidence(index, Lookup.of(index.words), Query("", banned), tuple(Lane))
        for word in banned:
            for text_id in evidence.holders(word, keys):
                del keys[text_id]
    return Selection(index, selection.filters._replace(keys=set(keys.values())))


def _scores(ranked: Sequence[Candidate], is_corrected: bool) -> list[float]:
    scores = [0.9999 if is_corrected else PHRASE + 0.9999]
    for candidate in ranked:
        tier = PHRASE if candidate.has_phrase else 0 if candidate.missing else EVERY_WORD
        fraction = min(0.9999, 1 / (1 + math.exp(1 - candidate.relevance / 8)))
        scores.append(min(scores[-1], round(min(tier, int(scores[-1])) + fraction, 4)))
    return scores[1:]
