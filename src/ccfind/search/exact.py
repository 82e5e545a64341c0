"""grep: the index proposes blocks, and their text decides."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ccfind.index.blocks import Block, Lane
from ccfind.index.terms import LONGEST_TERM, OVERLONG
from ccfind.index.texts import Texts, all_of, any_of, term
from ccfind.model import Hit
from ccfind.search.filters import Selection
from ccfind.search.pattern import Needs, Pattern
from ccfind.search.snippets import Span, snippet_of

MOST_WORDS = 8  # of one literal; more would narrow the blocks down no further
SHORTEST_FRAGMENT = 3


class Finding(NamedTuple):
    lane: int
    snippet: str
    spans: list[Span]
    messages: list[int]


class Grep(NamedTuple):
    pattern: Pattern
    lanes: Collection[int] = tuple(Lane)
    every_message: bool = False  # otherwise only the one in the snippet is given

    def run(self, selection: Selection, limit: int | None = None) -> list[Hit]:
        scanned = selection.scan(self.find, self.pattern.literals)
        library, texts = selection.library, selection.library.texts
        proposed = texts.holding(index_query(texts, self.pattern.needs))
        keys = (proposed.keys() - library.keys_behind()) | {key for key in scanned if scanned[key]}
        hits: list[Hit] = []
        for session in selection.sessions(keys=keys):
            if len(hits) == limit:
                break
            if library.text_of(session):
                blocks = (block for lane, block in proposed.get(session.key, ()) if lane in self.lanes)
                found = self.find(map(texts.block, blocks), is_sorted=True)
            else:
                found = scanned.get(session.key)
            if found:
                hits.append(Hit(session, found.snippet, found.spans, found.messages))
        return hits

    def find(self, blocks: Iterable[Block], is_sorted: bool = False) -> Finding | None:
        """The first match in a prompt, else in a reply, else in tool text."""
        best, messages = None, set()
        for block in blocks:
            is_better = best is None or block.lane < best.lane
            if block.lane not in self.lanes or not (is_better or self.every_message):
                continue
            for place, text in self.pattern.matches(block):
                if best is None or block.lane < best.lane:
                    snippet, spans = snippet_of(text, self.pattern.spans(text))
                    best = Finding(block.lane, snippet, spans, [block.message_at(place)])
                if not self.every_message:
                    break
                messages.add(block.message_at(place))
            if best and is_sorted and not self.every_message:
                break
        return best._replace(messages=sorted(messages)) if best and messages else best


def index_query(texts: Texts, needs: Needs) -> str | None:
    """A query that every block with a match satisfies; None if that could be any block."""
    clauses: list[str] = []
    for need in needs[:MOST_WORDS]:
        if isinstance(need, bytes):
            clauses += _clauses_of(texts, need)
        elif len(need) <= 50 and all(choices := [index_query(texts, choice) for choice in need]):
            clauses.append(any_of(filter(None, choices)))
    return all_of(clauses) if clauses else None


def _clauses_of(texts: Texts, literal: bytes) -> Iterator[str]:
    """The literal's first word may be the end of a longer one, and its last word the start of one."""
    words = literal.split(b" ")
    places = sorted((place for place, word in enumerate(words) if word), key=lambda at: -len(words[at]))
    for place in places[:MOST_WORDS]:
        word, is_first, is_last = words[place], place == 0, place == len(words) - 1
        if len(word) > LONGEST_TERM:
            yield term(OVERLONG)
        elif not is_first and not is_last:
            yield term(word)
        elif len(word) < SHORTEST_FRAGMENT:
            continue
        elif not is_first:
            yield any_of([term(word, prefix=True), term(OVERLONG)])
        elif (holders := texts.words_with(word, at_end=not is_last)) is not None:
            yield any_of(map(term, {*holders, OVERLONG}))
