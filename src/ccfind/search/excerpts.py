"""Reading a passage that the engine found: how close together the words are, and the line that shows it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from ccfind.index import Block
from ccfind.index.terms import SEPARATOR, decode
from ccfind.search.snippets import Span, snippet_of
from ccfind.search.words import Haystack, Word, as_written

MARGIN = 160  # read on either side of a passage
WINDOW = 130  # so much fits in a snippet
LEAD = 50  # a snippet starts at most so far before its rarest word
PAIR_GAP = 16  # between two words that belong together there is room for a stop word or two
FETCHING = 8000  # finding a block takes as long as unpacking so many bytes
MOST_PLACES = 6  # of one word

Place = tuple[int, int, int]  # where a word starts and ends, and its number


class Excerpt:
    def __init__(self, block: Block, start: int, end: int, worth: Mapping[Word, float], reach: int = 0):
        """Read a passage, and `reach` more bytes on either side for a phrase that runs over its edge."""
        text, margin = block.text, MARGIN + reach
        before, after = text.find(b" ", start - margin, start), text.rfind(b" ", end, end + margin)
        start = 0 if start <= margin else before if before >= 0 else start
        end = len(text) if end + margin >= len(text) else after if after >= 0 else end
        self.lane, self.data = block.lane, text[start:end]
        self.haystack, self.cost = Haystack.of(self.data), min(len(text), 1 << 16) + FETCHING
        self._words, self._worth = list(worth), list(worth.values())
        self._messages = block.messages(block.place_at(start), 1 + self.data.count(SEPARATOR))

    @property
    def worth(self) -> float:
        """Return the worth of the words in the snippet."""
        return self._window[0]

    @property
    def rarest(self) -> Word:
        """Return the rarest word in the snippet."""
        return self._words[self._rarest[2]]

    def texts(self, needle: bytes = b"") -> Iterator[tuple[int, Haystack]]:
        """Yield the index and the text of each message, or of each that has the needle once it is lowered."""
        cased, lowered = (side.split(SEPARATOR) for side in self.haystack)
        for place in [place for place, text in enumerate(lowered) if needle in text]:
            yield self._messages[place], Haystack(cased[place], lowered[place])

    def pairs(self, words: Sequence[Word]) -> float:
        """Return the worth of the neighbours in the query that are neighbours here."""
        close = {
            (first, second)
            for place, (_, end, first) in enumerate(self._places)
            for start, _, second in self._places[place + 1 : place + 4]
            if 0 <= start - end <= PAIR_GAP
        }
        numbers = map(self._words.index, words) if close else ()
        return sum(self._worth[a] + self._worth[b] for a, b in pairwise(numbers) if (a, b) in close)

    def share_of(self, runs: Sequence[bytes]) -> float:
        """Return the share of the runs of words, from `runs_of`, that the excerpt has."""
        steady = _without_numbers(self.haystack.lowered)
        return sum([run in steady for run in runs]) / max(2, len(runs))

    def snippet(self) -> tuple[str, list[Span], int]:
        """Return the snippet's text, the spans of its words, and the index of its message."""
        lowered, rarest = self.haystack.lowered, self._rarest[0]
        entry, offset = lowered.count(SEPARATOR, 0, rarest), lowered.rfind(SEPARATOR, 0, rarest) + 1
        first = min(start for start, _, _ in self._window[1] if start >= rarest - LEAD)
        stop = min((lowered + SEPARATOR).index(SEPARATOR, rarest), first + 4 * WINDOW)
        text = decode(self.data.split(SEPARATOR)[entry])
        spans = [(start - offset, end - offset) for start, end, _ in self._places if first <= start < stop]
        return *snippet_of(text, as_written(spans, text)), self._messages[entry]

    @cached_property
    def _places(self) -> list[Place]:
        found = enumerate([word.occurrences(self.haystack, MOST_PLACES) for word in self._words])
        return sorted([(start, end, number) for number, spans in found for start, end in spans])

    @cached_property
    def _window(self) -> tuple[float, list[Place]]:
        """Return the highest worth within one message and one snippet, and the places that have it."""
        places, best, span = self._places, 0.0, slice(0)
        for first, (start, _, _) in enumerate(places):
            stop = self.haystack.lowered.find(SEPARATOR, start, start + WINDOW)
            stop, last, seen, worth = start + WINDOW if stop < 0 else stop, first, 0, 0.0
            while last < len(places) and places[last][0] < stop:
                if not seen >> (number := places[last][2]) & 1:
                    seen, worth = seen | 1 << number, worth + self._worth[number]
                last += 1
            if (worth := round(worth, 6)) > best:
                best, span = worth, slice(first, last)
        return best, places[span]

    @property
    def _rarest(self) -> Place:
        return max(self._window[1], key=lambda place: self._worth[place[2]])


def runs_of(haystack: Haystack) -> list[bytes]:
    """Return every three words in a row, numbers aside: an error comes again with other numbers."""
    words = _without_numbers(haystack.lowered).split()
    return list({b" %s " % b" ".join(words[start : start + 3]) for start in range(len(words) - 2)})


def _without_numbers(lowered: bytes) -> bytes:
    return b" %s " % b" ".join([word for word in lowered.split() if word >= b":"])
