"""What each tool answers: a short page of text, which ends by saying how to read on."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

from ccfind.history import History
from ccfind.mcp import excerpts
from ccfind.model import Error, Hit, Message, MessageHit, Session
from ccfind.render.text import counted, one_line
from ccfind.render.times import local_date

USUAL_HITS, MOST_HITS = 8, 20
PAGE_LENGTH = 6000  # characters of messages
PROMPT_LENGTH = 500


class PageRange(NamedTuple):
    """The part of the search results that one page shows."""

    offset: int
    limit: int
    callers: Collection[str]  # the ids of the caller's own session, which is left out


def search(history: History, query: str, window: PageRange, **filters: Any) -> str:
    hits = history.search(query, full=False, **_asked(filters, window))
    call = {"query": query, **filters}
    return _hits(history, hits, excerpts.of_hit, "search", call, window)


def grep(history: History, pattern: str, regex: bool, window: PageRange, **filters: Any) -> str:
    hits = history.grep(pattern, regex=regex, full=False, **_asked(filters, window))
    call = {"pattern": pattern, "regex": regex, **filters}
    return _hits(history, hits, excerpts.of_hit, "grep", call, window)


def blame(history: History, target: str, window: PageRange) -> str:
    history.finder.heeds_default = False  # the target is on this machine
    hits = history.blame(target, full=False, **_asked({}, window))
    return _hits(history, hits, excerpts.of_edit, "blame", {"target": target}, window)


def show(history: History, name: str, start: int, offset: int, match: str, prompts: bool, tools: bool) -> str:
    session = history.session(name.strip())
    parts, room = (
        [f"{_heading(history.masked(session))} · {counted(history.length(session), 'message')}"],
        PAGE_LENGTH,
    )
    call = {"session": session.key, "match": history.masked(match), "prompts": prompts, "tools": tools}
    for index, message, text in _texts(history, session, start, match, prompts, tools):
        is_first, skipped = len(parts) == 1, offset if index == start else 0
        body = excerpts.quoted(text[skipped : skipped + PAGE_LENGTH])
        part = f"\n#{index} {message.role} ({message.kind})\n{body}"
        if len(part) > room and not is_first:
            return "\n".join([*parts, f"\nRead on: {_call('show', **call, start=index)}"])
        parts.append(part)
        room -= len(part)
        if len(text) > skipped + PAGE_LENGTH:
            rest = _call("show", **call, start=index, offset=skipped + PAGE_LENGTH)
            return "\n".join([*parts, f"\nRead on: {rest}"])
    if len(parts) == 1:
        return f"{parts[0]}\nNo {'such message' if match or prompts else 'message'} from #{start} on."
    whole = _call("show", session=session.key, start="N", tools=True).replace('"N"', "N")
    return "\n".join([*parts, f"\nThat is all. Message N in full: {whole}"])


def _texts(
    history: History, session: Session, start: int, match: str, prompts: bool, tools: bool
) -> Iterator[tuple[int, Message, str]]:
    if match.strip():
        for hit in _matches(history, session, start, match):
            if hit.message.kind == "prompt" or not prompts:
                yield hit.index, hit.message, one_line(history.masked(hit, with_prompt=False).snippet)
    elif prompts:
        asked = history.conversation(session).prompts(None)
        for index, message in dropwhile(lambda pair: pair[0] < start, asked):
            yield index, message, excerpts.short(history.masked(message.text), PROMPT_LENGTH)
    else:
        for index, message in history.read(session, start):
            if tools or message.kind != "subagent" or index == start:
                yield index, message, excerpts.of_message(session, history.masked(message), tools)


def _matches(history: History, session: Session, start: int, match: str) -> Iterator[MessageHit]:
    """Yield a session's matches from `start` on, in order. The first page opens with the best one."""
    best = [] if start else list(history.outline(session, match, best=True))[:1]
    yield from best
    for hit in history.outline(session, match, span=slice(start, None)):
        if not best or hit.index != best[0].index:
            yield hit


def _asked(filters: dict[str, Any], window: PageRange) -> dict[str, Any]:
    """Ask for one more than the page holds, which tells whether there is another."""
    given = {name: value for name, value in filters.items() if value}
    return given | {"limit": window.offset + window.limit + len(window.callers) + 1}


def _hits(
    history: History,
    hits: Sequence[Any],
    excerpt: Callable[[History, Any], tuple[int, str]],
    tool: str,
    call: dict[str, Any],
    window: PageRange,
) -> str:
    if advice := history.finder.unread_agents(found_any=bool(hits)):
        if not hits:
            raise Error(advice)
        history.local.note(advice)
    offset, limit, callers = window
    hits, end = [hit for hit in hits if hit.session.id not in callers], offset + limit
    shown = [history.masked(hit, with_prompt=False) for hit in hits[offset:end]]
    page = [(hit, *excerpt(history, hit)) for hit in shown]
    if not page:
        return "No more sessions." if hits else f"No sessions found{one_line(history.finder.why_nothing())}."
    parts = [f"{_heading(hit.session)}{_remark(hit)}\n#{index}: {text}\n" for hit, index, text in page]
    first, index, _ = page[0]
    parts.append(f"Read one, from the message shown: {_call('show', session=first.session.key, start=index)}")
    if len(hits) > end:
        size = {"limit": limit} if limit != USUAL_HITS else {}
        parts.append(f"More sessions: {_call(tool, **history.masked(call), **size, offset=end)}")
    return "\n".join(parts)


def _heading(session: Session) -> str:
    facts = (local_date(session.updated_ms), session.agent, session.cwd, session.branch)
    known = " · ".join(excerpts.short(fact, excerpts.NAME_LENGTH) for fact in facts if fact)
    return f"{session.key}  {excerpts.short(session.title, excerpts.NAME_LENGTH)}\n{known}"


def _remark(hit: Hit) -> str:
    remarks = []
    if hit.session.lost:
        remarks.append("only its prompts survive")
    if getattr(hit, "by_meaning", False):
        remarks.append("close in meaning only")
    if missing := getattr(hit, "missing", ()):
        remarks.append(f"lacks {', '.join(missing)}")
    if evidence := getattr(hit, "evidence", ()):
        remarks.append(f"evidence: {', '.join(evidence)}")
    return "".join(f" · {excerpts.short(remark, excerpts.NAME_LENGTH)}" for remark in remarks)


def _call(tool: str, **arguments: object) -> str:
    given = {name: value for name, value in arguments.items() if value or name in ("query", "pattern")}
    return f"{tool} {one_line(json.dumps(given, ensure_ascii=False))}"
