"""Reading a passage that the engine found: how close together the words are, and the line that shows it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from ccfind.index import Block
from ccfind.search.snippets import Span, snippet_of
from ccfind.search.words import Haystack, Word, as_written
from ccfind.terms import SEPARATOR, decode

MARGIN = 160  # read on either side of a passage
WINDOW = 130  # so much fits in a snippet
LEAD = 50  # a snippet starts at most so far before its rarest word
PAIR_GAP = 16  # between two words that belong together there is room for a stop word or two
MOST_PLACES = 12  # of one word

Worth = Mapping[Word, float]


class Place(NamedTuple):
    start: int
    end: int
    word: Word


class Excerpt:
    def __init__(self, block: Block, start: int, end: int, worth: Worth, reach: int = 0) -> None:
        """It takes in `reach` more bytes on either side, for a phrase that runs over its edge."""
        text, margin = block.text, MARGIN + reach
        before, after = text.find(b" ", start - margin, start), text.rfind(b" ", end, end + margin)
        start = 0 if start <= margin else before if before >= 0 else start
        end = len(text) if end + margin >= len(text) else after if after >= 0 else end
        self.lane, self.worth, self.data = block.lane, worth, text[start:end]
        first = text.count(SEPARATOR, 0, start)
        self._messages = block.messages(first, 1 + self.data.count(SEPARATOR))
        self.haystack = Haystack.of(self.data)

    @cached_property
    def places(self) -> list[Place]:
        found = ((word, islice(word.occurrences(self.haystack), MOST_PLACES)) for word in self.worth)
        return sorted((Place(*span, word) for word, spans in found for span in spans), key=lambda p: p[:2])

    @cached_property
    def window(self) -> tuple[float, list[Place]]:
        """The places that are worth most together, within one message and one snippet; and their worth."""
        best: tuple[float, list[Place]] = (0, [])
        for number, first in enumerate(self.places):
            stop = self.haystack.lowered.find(SEPARATOR, first.start, first.start + WINDOW)
            stop = first.start + WINDOW if stop < 0 else stop
            near = [place for place in self.places[number : number + 20] if place.start < stop]
            if (worth := sum(map(self.worth.__getitem__, {place.word for place in near}))) > best[0] + 1e-9:
                best = (worth, near)
        return best

    def words_by_message(self) -> Iterator[tuple[int, Word]]:
        lowered = self.haystack.lowered
        for word in self.worth:
            entry = position = 0
            for start, _ in word.occurrences(self.haystack):
                entry, position = entry + lowered.count(SEPARATOR, position, start), start
                yield self._messages[entry], word

    def pairs(self, words: Sequence[Word]) -> float:
        """The worth of the neighbours in the query that are neighbours here."""
        close = {
            (first.word, second.word)
            for number, first in enumerate(self.places)
            for second in self.places[number + 1 : number + 4]
            if 0 <= second.start - first.end <= PAIR_GAP
        }
        return sum(self.worth[a] + self.worth[b] for a, b in pairwise(words) if (a, b) in close)

    def share_of(self, runs: Sequence[bytes]) -> float:
        """Of these runs of words, as `runs_of` gives them."""
        steady = _without_numbers(self.haystack.lowered)
        return sum(run in steady for run in runs) / max(2, len(runs))

    def snippet(self) -> tuple[str, list[Span], int]:
        """Its text, the words in that, and the index of its message."""
        window = self.window[1]
        rarest = max(window, key=lambda place: self.worth[place.word]).start if window else 0
        lowered = self.haystack.lowered
        entry, offset = lowered.count(SEPARATOR, 0, rarest), lowered.rfind(SEPARATOR, 0, rarest) + 1
        first = min((place.start for place in window if place.start >= rarest - LEAD), default=0)
        stop = (lowered + SEPARATOR).index(SEPARATOR, rarest)
        text = decode(self.data.split(SEPARATOR)[entry])
        spans = ((start - offset, end - offset) for start, end, _ in self.places if first <= start < stop)
        return *snippet_of(text, as_written(spans, text)), self._messages[entry]


def runs_of(haystack: Haystack) -> list[bytes]:
    """Every three words in a row, numbers aside: an error comes again with other numbers in it."""
    words = _without_numbers(haystack.lowered).split()
    return list({b" %s " % b" ".join(words[start : start + 3]) for start in range(len(words) - 2)})


def _without_numbers(lowered: bytes) -> bytes:
    return b" %s " % b" ".join([word for word in lowered.split() if not word[:1].isdigit()])
