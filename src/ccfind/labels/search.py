"""Names and tags in a ranked search. They are not in the index, so their hits are merged in afterwards."""

import re
from collections import defaultdict
from collections.abc import Mapping

from ccfind.index import Lane
from ccfind.index.terms import folded
from ccfind.labels.store import Label
from ccfind.model import Hit, Identity, Session
from ccfind.search.answer import PHRASE, USUAL_LIMIT, Search
from ccfind.search.filters import Selection
from ccfind.search.query import Query
from ccfind.search.snippets import snippet_of

SHORTEST_START = 3  # a shorter word of a query matches only a whole word


class LabelWords:
    """The searchable text of all names and tags."""

    def __init__(self, labels: Mapping[Identity, Label]) -> None:
        self.identities: dict[str, list[Identity]] = defaultdict(list)  # by folded text, which many may share
        for who, label in labels.items():
            if label.name or label.tags:
                self.identities[folded(f"{label.name}\n{label.tags}")].append(who)

    def holders(self, word: str) -> list[Identity]:
        """Return the sessions whose name or tags have a word that starts so."""
        word = folded(word)
        texts = [text for text in self.identities if word in text]
        if not texts:
            return []
        ending = "" if len(word) >= SHORTEST_START or not word.isascii() else "(?![a-z0-9])"
        pattern = re.compile(f"(?<![a-z0-9]){re.escape(word)}{ending}")
        return [who for text in texts if pattern.search(text) for who in self.identities[text]]

    def merged(self, selection: Selection, search: Search, hits: list[Hit]) -> list[Hit]:
        """Put first the sessions whose labels have most of the query, or all that their text lacks."""
        query = search.query
        if query.pattern or len(search.lanes) < len(Lane):
            return hits
        words = [word.typed for word in query.distinctive]
        had: dict[Identity, list[str]] = defaultdict(list)
        for word in words:
            for who in self.holders(word):
                had[who].append(word)
        if not had:
            return hits
        limit = USUAL_LIMIT if selection.filters.last is None else selection.filters.last
        candidates, ranked = [*hits], {_identity(hit.session) for hit in hits}
        # Only the ranker has applied not:, so with it no session is added.
        if not query.banned:
            unranked = [who for who in had if who not in ranked]
            if len(hits) >= limit:  # there is no room at the end
                unranked = [who for who in unranked if 2 * len(had[who]) > len(words)]
            sessions = selection.sessions(selection.index.keys_of(unranked))
            sessions.sort(key=lambda session: -len(had[_identity(session)]))
            candidates += [_hit(session, query, words) for session in sessions[:limit]]

        first, rest = [], []
        for hit in candidates:
            own = had.get(_identity(hit.session))
            if not own:
                rest.append(hit)
                continue
            missing = [word for word in hit.missing if word not in own]
            if missing and search.all_words:
                continue
            hit = hit._replace(missing=missing, by_meaning=False)
            if 2 * len(own) > len(words) or not missing:
                first.append(hit)
            else:
                rest.append(hit)
        first.sort(key=lambda hit: (len(hit.missing), -len(had[_identity(hit.session)])))
        # A session with every word still comes before one that lacks some.
        whole = [hit for hit in rest if not hit.missing and not hit.by_meaning]
        if any(hit.missing for hit in first) and whole:
            count = sum(not hit.missing for hit in first)
            rest = [*whole, *first[count:], *(hit for hit in rest if hit.missing or hit.by_meaning)]
            first = first[:count]
        return _with_falling_scores(first, rest)[:limit]


def _with_falling_scores(first: list[Hit], rest: list[Hit]) -> list[Hit]:
    """Return both lists as one, in which no score is above the one before. Hosts are merged by score."""
    hits = [hit._replace(score=0.9999 if hit.missing else PHRASE + 0.9999) for hit in first]
    for hit in rest:
        hits.append(hit._replace(score=min(hit.score or 0, hits[-1].score or 0)) if hits else hit)
    return hits


def _hit(session: Session, query: Query, words: list[str]) -> Hit:
    text = " ".join([session.title, *(f"#{tag}" for tag in session.tags)])
    snippet, spans = snippet_of(text, query.spans(text))
    return Hit(session, snippet, spans, score=0, missing=words)


def _identity(session: Session) -> Identity:
    return session.agent, session.id
