"""Showing why a session was found: its snippet, and the messages that match."""

from collections.abc import Sequence
from functools import cache

from ccfind.index import Part
from ccfind.model import Hit, Session
from ccfind.search.evidence import Evidence
from ccfind.search.excerpts import Excerpt
from ccfind.search.query import Query
from ccfind.search.ranker import Candidate
from ccfind.search.snippets import snippet_of

AS_GOOD = 0.8  # of the best message's worth, for another to be among the matched ones
LANE_STEP = 0.2  # unless they have been read, a prompt is shown before a reply that scores this much more


def hits_of(evidence: Evidence, candidates: Sequence[Candidate], every_message: bool) -> list[Hit]:
    """Return a hit for each candidate. Without `every_message`, only its snippet's message is named."""
    text_ids = [candidate.text_id for candidate in candidates]
    blocks_with = cache(lambda word: evidence.blocks_with(word, text_ids))

    def hit_of(candidate: Candidate) -> Hit:
        if not (excerpt := _best_excerpt(evidence, candidate)):
            return hit_by_name(candidate.session, evidence.query)
        snippet, spans, message = excerpt.snippet()
        messages = {message}
        if every_message:
            blocks = blocks_with(excerpt.rarest).get(candidate.text_id, ())
            worth = evidence.worth_by_message(excerpt.rarest, blocks)
            least = AS_GOOD * worth.get(message, 0)
            messages.update(number for number in worth if worth[number] >= least)
        return Hit(candidate.session, snippet, spans, sorted(messages))

    return list(map(hit_of, candidates))


def hit_by_name(session: Session, query: Query) -> Hit:
    name = " · ".join(filter(None, (session.title, session.project, session.branch, session.id)))
    return Hit(session, *snippet_of(name, query.spans(name)))


def _best_excerpt(evidence: Evidence, candidate: Candidate) -> Excerpt | None:
    if candidate.with_phrase and candidate.with_phrase.part != Part.NAMES:
        return evidence.read(candidate.with_phrase)
    passages = candidate.passages()
    if not candidate.is_read:
        passages = sorted(passages, key=lambda passage: -passage.score / (1 + LANE_STEP * passage.part))[:1]
    excerpts = [excerpt for excerpt in map(evidence.read, passages) if excerpt and excerpt.worth]
    had = [word for word in evidence.distinctive if word not in candidate.missing]
    had.sort(key=lambda word: (word.is_exact, evidence.worth[word]), reverse=True)
    if not excerpts or any(
        not word.is_plain and not any(word.is_in(e.haystack) for e in excerpts) for word in had[:1]
    ):
        excerpts += evidence.first_with([*had, *evidence.pieces], candidate.text_id)
    return max(excerpts, key=lambda excerpt: (excerpt.worth, -excerpt.lane), default=None)
