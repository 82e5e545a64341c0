"""A word of a query, and finding it in text whatever the case, accents, ending and punctuation."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple
from unicodedata import normalize

from ccfind.index.terms import HUMP, composed, encode, is_unspaced, spaced, spaced_character, stem
from ccfind.search.snippets import MOST_SPANS, Span

SHORTEST_START = 3  # bytes; a shorter word starts too many others, unless it is still being typed
SHORTEST_INSIDE = 5  # a shorter one is inside too many others: port, import
LONGEST_PLAIN = 63  # letters, of up to four bytes; a longer word may not be indexed whole
SHORT_HASH = 7
SPACE, LOWER_A = b" a"
STOP_WORDS = frozenset(
    """a about after again all also am an and any are aren as at be because been before being between both but
    by can could couldn d did didn do does doesn doing don done for from get got had hadn has hasn have haven
    he her hers him his how i if in instead into is isn it its just ll m me more most my no not of off on once
    one only or other our out over own re s she should shouldn so some such t than that the their them then
    there these they this those through to too until up us ve very was wasn we were weren what when where
    which while who whom why will with without won would wouldn you your""".split()  # noqa: SIM905
)
WORD = re.compile(rb"[^\0 ]{1,64}+(?![^\0 ])")


class Haystack(NamedTuple):
    cased: bytes
    lowered: bytes

    @classmethod
    def of(cls, data: bytes) -> "Haystack":
        cased = spaced(data)
        return cls(cased, cased.lower())

    def around(self, start: int, end: int, reach: int) -> "Haystack":
        """Return a span with at least `reach` bytes on either side, in whole words."""
        first = self.lowered.rfind(b" ", 0, max(0, start - reach)) + 1
        last = self.lowered.find(b" ", end + reach)
        span = slice(first, last if last >= 0 else None)
        return Haystack(self.cased[span], self.lowered[span])

    def end_of_word(self, start: int) -> int | None:
        """Return the end of the word that starts here, if one does and is not so long as to be data."""
        found = self.is_border(start) and WORD.match(self.lowered, start)
        return found.end() if found else None

    def is_border(self, place: int) -> bool:
        """Return whether a word, or a part of a name, starts or ends here."""
        is_inside = (
            0 < place < len(self.lowered) and self.lowered[place - 1] > 32 and self.lowered[place] > 32
        )
        return not is_inside or bool(HUMP.match(self.cased, place))


class Word:
    """One or more parts in a row: `retry`, `src/auth.py`, `parseXml`, `"socket hang up"`, `连接池`."""

    def __init__(
        self,
        parts: Sequence[str],
        typed: str = "",
        is_quoted: bool = False,
        may_go_on: bool = False,
        may_be_inside: bool = False,
    ) -> None:
        self.parts, self.typed, self.is_quoted = tuple(parts), typed or " ".join(parts), is_quoted
        self.text = "".join(parts)
        self.may_go_on, self.may_be_inside = may_go_on, may_be_inside
        # Then the word index alone can tell who has it.
        self.is_plain = len(parts) == 1 and not is_quoted and len(self.text) <= LONGEST_PLAIN
        self._identity = (self.parts, is_quoted, may_go_on, may_be_inside)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @classmethod
    def loose(cls, parts: Sequence[str], typed: str = "", is_last: bool = False) -> "Word":
        """Make an ordinary word, which may be unfinished and, if long, inside another."""
        is_changing = is_volatile(parts[-1]) and len(parts[-1]) < SHORT_HASH
        may_go_on = is_last or (len("".join(parts).encode()) >= SHORTEST_START and not is_changing)
        may_be_inside = len(parts[0]) >= SHORTEST_INSIDE and (is_last or not is_volatile(parts[0]))
        return cls(parts, typed, False, may_go_on, may_be_inside)

    @property
    def is_stop_word(self) -> bool:
        return not self.is_quoted and STOP_WORDS.issuperset(self.parts)

    @property
    def is_short_start(self) -> bool:
        """Return whether the word is a letter or two that may go on, and so starts a great many words."""
        return self.may_go_on and len(self.text.encode()) < SHORTEST_START

    @property
    def is_corrected(self) -> bool:
        return "".join(parts_of(self.typed)) != self.text

    @property
    def is_exact(self) -> bool:
        """Return whether the word counts only as a whole: a quotation, a version, an address."""
        return self.is_quoted or (len(self.parts) > 1 and not self.pieces)

    @cached_property
    def pieces(self) -> list["Word"]:
        """Return the pieces that count alone. Numbers count only together, and CJK letters in pairs."""
        if len(self.parts) == 1 or self.is_quoted:
            return []
        pairs = [Word(pair) for pair in pairwise(self.parts) if all(is_unspaced(part[0]) for part in pair)]
        words = (
            p for p in self.parts if len(p) >= SHORTEST_START and not (p in STOP_WORDS or is_volatile(p))
        )
        return [*(Word.loose([word]) for word in dict.fromkeys(words)), *pairs]

    @cached_property
    def root(self) -> str:
        """Return the start that all words with this stem share."""
        if is_hash(self.text):
            return self.text[:SHORT_HASH]
        if not (self.text.isascii() and self.text.isalpha()) or len(self.text) < SHORTEST_START:
            return self.text
        root = stem(self.text)
        while not self.text.startswith(root):
            root = root[:-1]
        return root[:-1] if len(root) > SHORTEST_START and root[-1] in "eiy" else root

    def is_kin(self, other: str) -> bool:
        """Return whether the other word has the same stem, or is this hash cut short."""
        if other == self.text:
            return True
        if not self.text.isalpha():
            return len(other) >= SHORT_HASH and self.text.startswith(other) and is_hash(self.text)
        return len(self.text) >= SHORTEST_START and stem(other) == stem(self.text)

    def occurrences(self, haystack: Haystack, most: int = MOST_SPANS) -> list[Span]:
        (cased, lowered), spans = haystack, list[Span]()
        if not self.is_plain or is_unspaced(self.text[0]):
            found = self._regex.search(lowered)
            while found and len(spans) < most:
                if self._fits(haystack, *found.span()):
                    spans.append(found.span())
                found = self._regex.search(lowered, found.start() + 1)
            return spans
        root, text = self.needle, self.text.encode()
        start = lowered.find(root)
        while start >= 0 and len(spans) < most:
            if not self.may_be_inside and start and cased[start] >= LOWER_A and lowered[start - 1] > SPACE:
                pass  # in the middle of a word, as most places of a short root are
            elif (end := haystack.end_of_word(start)) and self.is_kin(lowered[start:end].decode()):
                spans.append((start, end))
            elif lowered.startswith(text, start) and self._fits(haystack, start, start + len(text)):
                spans.append((start, start + len(text)))
            start = lowered.find(root, start + 1)
        return spans

    def is_in(self, haystack: Haystack) -> bool:
        return bool(self.occurrences(haystack, most=1))

    @cached_property
    def needle(self) -> bytes:
        """Return bytes that every occurrence starts with, in a lowered haystack."""
        if self.is_plain and not is_unspaced(self.text[0]):
            return self.root.encode()
        return self.parts[0].encode() if self.parts[0].isascii() else b""

    def _fits(self, haystack: Haystack, start: int, end: int) -> bool:
        is_version = self.text[0].isdigit() and haystack.lowered[start - 1 : start] == b"v"
        starts = self.may_be_inside or haystack.is_border(start - is_version)
        return starts and (self.may_go_on or haystack.is_border(end))

    @cached_property
    def _regex(self) -> re.Pattern[bytes]:
        return re.compile(" *".join(map(_whole_or_in_pieces, self.parts)).encode())  # parts hold no syntax


def _whole_or_in_pieces(part: str) -> str:
    pieces = normalize("NFD", part)
    return part if pieces == part else f"(?:{part}|{' +'.join(pieces)})"


def parts_of(text: str) -> list[str]:
    return HUMP.sub(rb" \g<0>", composed(spaced(encode(text)))).lower().decode().split()


def is_hash(part: str) -> bool:
    return (
        len(part) >= SHORT_HASH
        and not part.strip("0123456789abcdef")
        and not (part.isalpha() or part.isdigit())
    )


def is_volatile(part: str) -> bool:
    """Return whether a part would differ when the same error comes again: a number, time or hash."""
    return part[0].isdigit() or is_hash(part)


def spans_of(words: Iterable[Word], text: str) -> list[Span]:
    """Where the words are in the text as it was written."""
    haystack = Haystack.of(encode(text))
    return as_written([span for word in words for span in word.occurrences(haystack)], text)


def as_written(spans: Iterable[Span], text: str) -> list[Span]:
    """Spans in the haystack of a text, as spans in the text: in order, and merged."""
    found = sorted(spans)
    if found and (not text.isascii() or "\0" in text):
        found = _in_characters(found, text)
    merged: list[Span] = []
    for start, end in found:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _in_characters(spans: list[Span], text: str) -> list[Span]:
    """Turn spans of bytes in a haystack into spans of characters in its text."""
    # No character gives fewer than no bytes, but a run of accents may: look a little further.
    pieces = re.findall("[\x01-\x7f]+|.", text[: max(end for _, end in spans) + 1000], re.DOTALL)
    sizes = [
        len(piece) if "\0" < piece < "\x80" else len(spaced_character(piece.replace("\0", "\ud800")))
        for piece in pieces
    ]
    in_text, in_haystack = (list(accumulate(each, initial=0)) for each in (map(len, pieces), sizes))

    def place(byte: int) -> int:
        """Return the place of the character that a byte came from."""
        number = min(bisect_right(in_haystack, byte), len(pieces)) - 1
        return in_text[number] + min(byte - in_haystack[number], len(pieces[number]) - 1)

    return [(place(start), place(end - 1) + 1) for start, end in spans]
