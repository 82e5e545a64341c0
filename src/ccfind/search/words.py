"""A word or phrase of a ranked search, and finding it in text whatever the case, accents and punctuation."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from ccfind.index.terms import HUMP, LONGEST_TERM, OVERLONG, encode, is_unspaced, spaced, spaced_character
from ccfind.index.texts import Texts, all_of, any_of, term
from ccfind.search.snippets import MOST_SPANS, Span

# How well an occurrence fits: `reset` in "reset" or "doReset", in "resetting", in "ECONNRESET".
WHOLE, START, INSIDE = 1.0, 0.8, 0.45
SHORTEST_INSIDE = 5  # a shorter word is inside too many others: port, import
MOST_PARTS = 12


class Haystack(NamedTuple):
    cased: bytes
    lowered: bytes

    @classmethod
    def of(cls, data: bytes) -> "Haystack":
        return cls(cased := spaced(data), cased.lower())


class Word:
    """One or more parts in a row: `retry`, `src/auth.py`, `"socket hang up"`, `连接池`."""

    def __init__(
        self, parts: Sequence[bytes], typed: str = "", is_quoted: bool = False, inside: bool = False
    ):
        self.parts, self.is_quoted = tuple(parts), is_quoted
        self.typed = typed or b" ".join(parts).decode()
        self.is_compound = len(parts) > 1
        self.may_be_inside = inside or (len(parts[0]) >= SHORTEST_INSIDE and not is_quoted)
        self.regex = re.compile(b" *".join(map(re.escape, parts)))

    @property
    def is_fixed(self) -> bool:
        """Neither to be corrected nor taken apart."""
        return self.is_quoted or any(map(is_unspaced, self.typed))

    def occurrences(self, haystack: Haystack) -> Iterator[tuple[float, int, int]]:
        """The fit, start and end of each."""
        cased, lowered = haystack
        found = self.regex.search(lowered)
        while found:
            start, end = found.span()
            if start == 0 or lowered[start - 1] <= 32 or HUMP.match(cased, start):
                if end == len(lowered) or lowered[end] <= 32:
                    yield WHOLE, start, end
                elif not self.is_quoted:
                    yield START, start, end
            elif self.may_be_inside:
                yield INSIDE, start, end
            found = self.regex.search(lowered, start + 1)

    def fit(self, haystack: Haystack) -> float:
        best = 0.0
        for fit, _, _ in self.occurrences(haystack):
            if (best := max(best, fit)) == WHOLE:
                break
        return best

    def index_queries(self, texts: Texts) -> list[tuple[float, str]]:
        """For each fit, the blocks that may have the word so. For a single part, they do."""
        first = self.parts[0]
        if max(map(len, self.parts)) > LONGEST_TERM:
            return [(START, term(OVERLONG))]
        holders = texts.words_with(first, at_end=self.is_compound) if self.may_be_inside else None
        inner = [
            term(word) for word in sorted(holders or ()) if not word.startswith(first) and word != OVERLONG
        ]
        if not self.is_compound:
            queries = [(WHOLE, term(first))] + ([] if self.is_quoted else [(START, term(first, prefix=True))])
            return queries + ([(INSIDE, any_of(inner))] if inner else [])
        # Parts may stand apart or run together: getUser_name. A short one starts too many words to ask for.
        clauses = [
            any_of([term(part, prefix=True), *([term(before + part, prefix=True)] if before else inner)])
            for before, part in islice(pairwise([b"", *self.parts]), MOST_PARTS)
            if len(part) > 2
        ]
        apart = all_of(clauses or map(term, self.parts[:-1][:MOST_PARTS]))
        return [(WHOLE, any_of([apart, term(b"".join(self.parts)[:LONGEST_TERM], prefix=True)]))]


def spans_of(words: Sequence[Word], text: str, most: int = MOST_SPANS) -> list[Span]:
    """Where the words are in the text as it was written."""
    haystack = Haystack.of(encode(text))
    found = sorted(place[1:] for word in words for place in islice(word.occurrences(haystack), most))
    if found and not text.isascii():
        # No character gives fewer than no bytes, but a run of accents may: look a little further.
        head = text[: found[-1][1] + 1000]
        sizes = {c: 1 if c.isascii() else len(spaced_character(c).encode()) for c in set(head)}
        ends = list(accumulate(map(sizes.__getitem__, head)))
        found = [(bisect_right(ends, start), bisect_left(ends, end) + 1) for start, end in found]
    merged: list[Span] = []
    for start, end in found:
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
