"""What someone typed into a ranked search. Nothing is a syntax error: what is not understood is text."""

import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ccfind.index.terms import plain
from ccfind.model import Error
from ccfind.search.filters import Filters
from ccfind.search.pattern import Pattern
from ccfind.search.snippets import Span
from ccfind.search.times import parse_time
from ccfind.search.words import SHORTEST_INSIDE, Word, spans_of
from ccfind.search.workspace import spellings_of

FILTER = r'(?<!\S)(agent|dir|branch|file(?!://)|since|until):(?:"([^"]*)"?|(\S*))'
LANGUAGE = r"[A-Za-z][+#]+"  # C++ and F#: without its sign, the letter starts a great many words
MOST_WORDS = 40


class Query(NamedTuple):
    text: str  # without its filters
    words: Sequence[Word] = ()
    pattern: Pattern | None = None  # for `re:`, and for text that has no word in it
    remarks: Sequence[str] = ()  # on what may not have been taken as it was meant

    @property
    def phrase(self) -> Word | None:
        """All the words in a row, if there is more than one part to them."""
        parts = [part for word in self.words for part in word.parts]
        if len(self.words) == 1:
            return self.words[0] if len(parts) > 1 else None
        return Word(parts, inside=len(parts[0]) >= SHORTEST_INSIDE) if parts else None

    def spans(self, text: str) -> list[Span]:
        return self.pattern.spans(text) if self.pattern else spans_of(self.words, text)


def parse_query(typed: str, filters: Filters, agent_names: Collection[str]) -> tuple[Query, Filters]:
    remarks = []

    def take_filter(found: re.Match[str]) -> str:
        nonlocal filters
        if typed.count('"', 0, found.start()) % 2:
            return found[0]
        try:
            if value := found[2] or found[3]:
                filters = _narrowed(filters, found[1], value, agent_names)
        except ValueError as error:
            remarks.append(f"{found[0]!r} is taken as text: {error}")
            return found[0]
        return ""

    query = _query_of(re.sub(FILTER, take_filter, typed).strip())
    return query._replace(remarks=(*remarks, *query.remarks)), filters


def _query_of(text: str) -> Query:
    if text.startswith("re:"):
        try:
            return Query(text, pattern=Pattern(text[3:], is_regex=True) if text[3:] else None)
        except Error as trouble:
            return Query(text, pattern=Pattern(text[3:]), remarks=[f"{trouble}; it is taken as text"])
    if re.fullmatch(LANGUAGE, name := text.strip('"')):
        return Query(text, pattern=Pattern(rf"\b{re.escape(name)}", is_regex=True, ignore_case=True))
    words = [
        Word(parts, quoted or bare, is_quoted=bool(quoted or re.fullmatch(LANGUAGE, bare)))
        for quoted, bare in re.findall(r'(?<!\S)"([^"]+)"|(\S+)', text)
        if (parts := plain(quoted or bare).split())
    ]
    return Query(text, words[:MOST_WORDS], Pattern(text) if text and not words else None)


def _narrowed(filters: Filters, name: str, value: str, agent_names: Collection[str]) -> Filters:
    match name:
        case "agent":
            # The start of a name will do, so that results appear while it is being typed.
            wanted = value.lower().split(",")
            starts = tuple(start for start in wanted if start and start not in agent_names)
            agents = {agent for agent in agent_names if agent in wanted or agent.startswith(starts)}
            if not agents:
                raise ValueError(f"the agents are {', '.join(agent_names)}")
            return filters._replace(agents=agents if filters.agents is None else agents & set(filters.agents))
        case "dir" if os.path.isabs(value) or value.split("/")[0] in ("~", ".", ".."):
            return filters._replace(workspaces=[*filters.workspaces, spellings_of(value)])
        case "dir":
            return filters._replace(folder_parts=[*filters.folder_parts, value])
        case "branch":
            return filters._replace(branches=[*filters.branches, value])
        case "file":
            return filters._replace(files=[*filters.files, value])
        case "since":
            return filters._replace(since=max(parse_time(value), filters.since or 0))
        case _:
            until = parse_time(value, end_of_day=True)
            return filters._replace(until=min(until, filters.until or until))
