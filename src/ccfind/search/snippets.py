"""The line of text that shows why a session matched."""

import re
from collections.abc import Sequence

Span = tuple[int, int]
LEAD = 24
LENGTH = 160
MOST_SPANS = 200
BLANKS = re.compile(r"\s+")


def snippet_of(text: str, spans: Sequence[Span]) -> tuple[str, list[Span]]:
    """The text around the first span, on one line, and where the spans are in it."""
    first = spans[0] if spans else (0, 0)
    start = max(0, first[0] - LEAD)
    if start and (blank := BLANKS.search(text, start - 1, first[0])):
        start = blank.end()
    end = max(start + LENGTH, min(first[1], start + 3 * LENGTH))
    snippet, marks, position = "…" if start else "", [], start
    for left, right in spans:
        if position <= left < end:
            snippet = (snippet + BLANKS.sub(" ", text[position:left])).lstrip()
            position = min(right, end)
            found = BLANKS.sub(" ", text[left:position])
            marks.append((len(snippet), len(snippet) + len(found)))
            snippet += found
    rest = BLANKS.sub(" ", text[position:end]).rstrip() + ("…" if end < len(text) else "")
    return snippet + (rest if snippet else rest.lstrip()), marks
