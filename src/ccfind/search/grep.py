"""grep: the word index proposes blocks, and their text decides."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from ccfind.index import Block, Index, Lane, Part
from ccfind.model import Hit, Session
from ccfind.search.filters import Selection
from ccfind.search.pattern import Pattern, Plain
from ccfind.search.snippets import Span, snippet_of

if TYPE_CHECKING:
    from ccfind.index import Condition, Words

MOST_WORDS = 8  # more would narrow the blocks down no further
MOST_CHOICES = 200
SHORTEST_FRAGMENT = 2
MOST_HOLDERS = 3000  # of a fragment
FEW_BLOCKS = 4


class GrepFinding(NamedTuple):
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
        hits: list[Hit] = []
        for session, blocks in proposed(
            selection, self.pattern.needs, self.lanes, filter(scanned.get, scanned)
        ):
            if len(hits) == limit:
                break
            if found := scanned.get(session.key) if blocks is None else self.find(blocks, is_sorted=True):
                hits.append(Hit(session, found.snippet, found.spans, found.messages))
        return hits

    def find(self, blocks: Iterable[Block], is_sorted: bool = False) -> GrepFinding | None:
        """Return the first match in a prompt, else in a reply, else in tool text."""
        best, messages = None, set()
        for block in blocks:
            is_better = best is None or block.lane < best.lane
            if block.lane not in self.lanes or not (is_better or self.every_message):
                continue
            for place, text in self.pattern.matches(block):
                if best is None or block.lane < best.lane:
                    snippet, spans = snippet_of(text, self.pattern.spans(text))
                    best = GrepFinding(block.lane, snippet, spans, [block.message_at(place)])
                if not self.every_message:
                    break
                messages.add(block.message_at(place))
            if best and is_sorted and not self.every_message:
                break
        return best._replace(messages=sorted(messages)) if best and messages else best


def proposed(
    selection: Selection, needs: Plain, lanes: Collection[int], scanned: Iterable[str] = ()
) -> Iterator[tuple[Session, Iterator[Block] | None]]:
    """Yield the sessions that may match, newest first, each with its candidate blocks. Call after `scan`.

    Sessions with the `scanned` keys come too, and have no blocks unless they have been indexed meanwhile.
    """
    index = selection.index
    by_text = index.blocks_by_text(_blocks_in_lanes(index, needs, lanes), lanes)
    for session in selection.sessions({*(outline.key for outline in index.outlines(by_text)), *scanned}):
        text_id = index.text_id(session)
        yield session, filter(None, map(index.block, by_text.get(text_id, ()))) if text_id else None


def _blocks_in_lanes(index: Index, needs: Plain, lanes: Collection[int]) -> set[int] | None:
    blocks: set[int] = set()
    for lane in lanes:
        if not index.words or (found := _blocks(index.words, Part(lane), needs)) is None:
            return None
        blocks |= found
    return blocks


def _blocks(words: "Words", part: Part, needs: Plain) -> set[int] | None:
    """Return the blocks that may match, or None for all. A literal's words may be in two passages of one."""
    literals = [need for need in needs if isinstance(need, bytes)]
    conditions = [condition for literal in literals[:MOST_WORDS] for condition in _conditions(words, literal)]
    blocks = None
    for condition in sorted(conditions, key=lambda condition: words.count(part, condition))[:MOST_WORDS]:
        within: list[Condition] = [] if blocks is None else [words.of_blocks(blocks)]
        blocks = words.blocks_with(part, words.all_of([condition, *within]))
        if len(blocks) <= FEW_BLOCKS:
            return blocks
    for choices in (need for need in needs if isinstance(need, tuple) and len(need) <= MOST_CHOICES):
        if None not in (found := [_blocks(words, part, choice) for choice in choices]):
            either = set[int]().union(*filter(None, found))
            blocks = either if blocks is None else blocks & either
    return blocks


def _conditions(words: "Words", literal: bytes) -> Iterator["Condition"]:
    """Yield a condition for each word of a literal. The first and last may be parts of longer words."""
    parts = literal.decode().split(" ")
    places = sorted((place for place, word in enumerate(parts) if word), key=lambda at: -len(parts[at]))
    for place in places[:MOST_WORDS]:
        word, is_first, is_last = parts[place], place == 0, place == len(parts) - 1
        if len(word.encode()) > words.longest:
            yield words.any_word([words.overlong])
        elif not is_first and not is_last:
            yield words.any_word([word])
        elif len(word) < SHORTEST_FRAGMENT:
            continue
        elif not is_first:
            yield words.any_of([words.any_starting(word), words.any_word([words.overlong])])
        elif (holders := words.vocabulary.holding(word, not is_last, MOST_HOLDERS)) is not None:
            yield words.any_word({*holders, words.overlong})
