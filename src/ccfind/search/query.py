"""What someone typed into a ranked search. Nothing is a syntax error: what is not understood is text."""

import os
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ccfind.model import Error
from ccfind.search.filters import Filters
from ccfind.search.snippets import Span
from ccfind.search.words import SHORTEST_INSIDE, Word, parts_of, spans_of

if TYPE_CHECKING:
    from ccfind.search.pattern import Pattern

FILTER = r'(?<!\S)(agent|dir|branch|file(?!://)|model|since|until|tag|not):(?:"([^"]*)"?|(\S*))'
LANGUAGE = r"[A-Za-z][+#]+"  # C++ and F#: without its sign, the letter starts a great many words
# One of these is in every phrase that names a time. Looking for the phrases themselves takes far longer.
TIMELY = frozenset(
    ["today", "yesterday", "ago", "this", "last", "on", "in", "from", "during", "around", "early", "late"]
)
MOST_WORDS = 120
AROUND_WORDS = "\"'`,.;:!?()[]{}<>“”‘’"


class Query(NamedTuple):
    text: str  # without its filters
    words: Sequence[Word] = ()
    pattern: "Pattern | None" = None  # for `re:`, and for text that has no word in it
    banned: Sequence[Word] = ()
    time: tuple[int, int] | None = None  # that it names in passing,
    time_words: Collection[Word] = ()  # and which of the words do so
    remarks: Sequence[str] = ()  # on what may not have been taken as it was meant

    @property
    def distinctive(self) -> list[Word]:
        """Return each word once, without stop words and those of a time, unless that leaves none."""
        words = [word for word in self.words if not word.is_stop_word]
        words = [word for word in words if word not in self.time_words] or words or list(self.words)
        return list({(word.parts, word.is_quoted): word for word in words}.values())

    @property
    def phrase(self) -> Word:
        """Return all the words in a row, as one."""
        if len(self.words) == 1:
            return self.words[0]
        parts = [part for word in self.words for part in word.parts]
        return Word(parts, "", False, self.words[-1].may_go_on, len(parts[0]) >= SHORTEST_INSIDE)

    @property
    def marked(self) -> list[Word]:
        """Return the words to highlight."""
        pieces = [piece for word in self.distinctive for piece in word.pieces]
        return list(dict.fromkeys([self.phrase, *self.distinctive, *pieces])) if self.words else []

    def spans(self, text: str) -> list[Span]:
        return self.pattern.spans(text) if self.pattern else spans_of(self.marked, text)


def parse_query(typed: str, filters: Filters, agent_names: Collection[str]) -> tuple[Query, Filters]:
    remarks, banned = [], []

    def take_filter(found: re.Match[str]) -> str:
        nonlocal filters
        if re.search(r'(?<!\S)"[^"]*$', typed[: found.start()]) and typed.count('"', 0, found.start()) % 2:
            return found[0]
        try:
            if (value := found[2] or found[3]) and found[1] == "not":
                if not (parts := parts_of(value)):
                    raise ValueError("it has no word")
                banned.append(Word(parts, value, is_quoted=bool(found[2])))
            elif value:
                filters = _narrowed(filters, found[1], value, agent_names)
        except ValueError as error:
            remarks.append(f"{found[0]!r} is taken as text: {error}")
            return found[0]
        return ""

    query = _query_of((re.sub(FILTER, take_filter, typed) if ":" in typed else typed).strip())
    return query._replace(banned=banned, remarks=(*remarks, *query.remarks)), filters


def _query_of(text: str) -> Query:
    tokens = list(re.finditer(r'(?<!\S)"([^"]+)"|(\S+)', text))
    words = {
        token.span(): word for token in tokens[:MOST_WORDS] if (word := _word(token, token is tokens[-1]))
    }
    if text and (not words or text.startswith("re:") or re.fullmatch(LANGUAGE, text.strip('"'))):
        return _pattern_query(text)
    query = Query(text, list(words.values()))
    if any(word.text in TIMELY or word.text[0].isdigit() for word in query.words):
        from ccfind.search.times import time_in

        if named := time_in(text):
            (first, last), time = named[0].span(), named[1]
            within = [word for (start, end), word in words.items() if start < last and first < end]
            if not any(word.is_quoted for word in within):
                return query._replace(time=time, time_words=within)
    return query


def _word(token: re.Match[str], is_last: bool) -> Word | None:
    quoted, bare = token.groups()
    if not (parts := parts_of(quoted or bare)):
        return None
    if quoted or re.fullmatch(LANGUAGE, bare):
        return Word(parts, quoted or bare, is_quoted=True)
    return Word.loose(parts, bare.strip(AROUND_WORDS), is_last)


def _pattern_query(text: str) -> Query:
    from ccfind.search.pattern import Pattern

    name = text.strip('"')
    if re.fullmatch(LANGUAGE, name):
        return Query(text, pattern=Pattern(rf"\b{re.escape(name)}", is_regex=True, ignore_case=True))
    if not text.startswith("re:"):
        return Query(text, pattern=Pattern(text))
    try:
        return Query(text, pattern=Pattern(text[3:], is_regex=True) if text[3:] else None)
    except Error as error:
        return Query(text, pattern=Pattern(text[3:]), remarks=[f"{error}; it is taken as text"])


def _narrowed(filters: Filters, name: str, value: str, agent_names: Collection[str]) -> Filters:
    from ccfind.search.times import parse_time
    from ccfind.search.workspace import spellings_of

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
        case "model":
            return filters._replace(models=[*filters.models, value])
        case "tag":
            return filters._replace(tags=[*filters.tags, value])
        case "since":
            return filters._replace(since=max(parse_time(value), filters.since or 0))
        case _:
            until = parse_time(value, end_of_day=True)
            return filters._replace(until=min(until, filters.until or until))
