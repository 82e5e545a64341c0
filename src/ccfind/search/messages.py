"""Searching within one conversation: which messages match, where each matches best, and how well."""

import sys
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ccfind.model import Match, Message, MessageHit, Session
from ccfind.search.snippets import snippet_of

# The same words count for most where they were typed or said, and least in what a tool was given or gave.
SPOKEN = {"prompt": 0.5, "command": 0.4, "reply": 0.3}
FIRST_STRETCH = 100  # messages

Find = Callable[[range], Collection[int]]  # at least the matching messages of that stretch


class MessageRange(NamedTuple):
    """A choice of messages: all that are `within` a range, or the `most` that are nearest to `place`."""

    within: range = range(sys.maxsize)
    most: int | None = None
    place: int = sys.maxsize

    def among(self, indexes: Sequence[int]) -> Sequence[int]:
        """Return the chosen ones of the sorted `indexes`. Pass a range if they are many."""
        indexes = indexes[bisect_left(indexes, self.within.start) : bisect_left(indexes, self.within.stop)]
        if not self.most:
            return indexes
        start = min(bisect_left(indexes, self.place) - self.most // 2, len(indexes) - self.most)
        return indexes[max(0, start) :][: self.most]

    def found_by(self, find: Find) -> list[int]:
        """Return the chosen messages among those that `find` matches, searching no further than is needed."""
        if not self.most:
            return sorted(find(self.within))
        cut = bisect_left(self.within, self.place)
        earlier, later = _outwards(find, self.within[:cut][::-1]), _outwards(find, self.within[cut:])
        found = list(islice(earlier, self.most // 2))
        for side in (later, earlier):
            found += islice(side, self.most - len(found))
        return sorted(found)


def _outwards(find: Find, rest: range) -> Iterator[int]:
    size = FIRST_STRETCH
    while stretch := rest[:size]:
        found = find(stretch[:: stretch.step])
        yield from sorted((index for index in found if index in stretch), reverse=stretch.step < 0)
        rest, size = rest[size:], size * (4 if len(found) < 8 else 1)


def hit_in(session: Session, index: int, message: Message, match: Match) -> MessageHit:
    texts = message.texts()
    number, spans, merit = match.best_place(texts)
    snippet, marks = snippet_of(texts[number], spans)
    score = merit + (SPOKEN.get(message.kind, 0.1) if number == 0 else 0)
    return MessageHit(session, index, message, snippet, marks, score)
