"""`show --follow`."""

from collections.abc import Iterator
from typing import NamedTuple

from ccfind.cli.app import App
from ccfind.cli.changes import libraries
from ccfind.cli.show import Numbered, View, transcript_of
from ccfind.index.blocks import WINDOW
from ccfind.index.library import Library
from ccfind.model import Message, Session, ToolCall, Trouble
from ccfind.render.rows import json_line
from ccfind.render.transcript import markdown, message_object


class Shown(NamedTuple):
    """How much of a message has been printed. Agents add to a message, and a rewind replaces it."""

    timestamp_ms: int | None
    length: int
    text_hash: int
    answered: list[bool]  # for each call

    @classmethod
    def of(cls, message: Message) -> "Shown":
        answered = [call.output is not None for call in message.tool_calls]
        return cls(message.timestamp_ms, len(message.text), hash(message.text), answered)

    def is_start_of(self, message: Message) -> bool:
        is_same_text = hash(message.text[: self.length]) == self.text_hash
        return is_same_text and (self.length > 0 or message.timestamp_ms == self.timestamp_ms)


def follow_session(app: App, session: Session, view: View) -> None:
    """With --json, each message is a line of its own."""
    query = None
    if view.match:
        from ccfind.search.filters import Filters
        from ccfind.search.query import parse_query

        query, _ = parse_query(view.match, Filters(), ())
    transcript = transcript_of(app, session, view, query)
    messages = _arriving(app, session, view)
    if view.prompts is not None:
        messages = (pair for pair in messages if pair[1].kind == "prompt")
    if view.form == "json":
        lines: Iterator[str] = (json_line(message_object(*pair)) for pair in messages)
    elif view.form == "markdown":
        lines = markdown(transcript.heading, messages, view.tools)
    else:
        app.print(transcript.header())
        lines = transcript.body(messages) if view.prompts is None else transcript.prompts(messages)
    for line in lines:
        app.print([line])


def _arriving(app: App, session: Session, view: View) -> Numbered:
    recent = app.library.last_prompts(session, view.prompts) if view.prompts else None
    first, stop = recent[0][0] if recent else view.span.start, view.span.stop
    shown: dict[int, Shown] = {}
    for library in libraries(app):
        current = _as_it_is_now(library, session)
        start = _where_to_reread(library, current, shown, first)
        end = start
        for index, message in library.messages(current, start):
            if stop is not None and index >= stop:
                return
            for news in _news(message, shown.get(index), view.tools or view.form == "json"):
                yield index, news
            shown[index], end = Shown.of(message), index + 1
        if end == stop:
            return
        shown = {index: part for index, part in shown.items() if index < end}


def _as_it_is_now(library: Library, session: Session) -> Session:
    for found in library.find(session.key):
        if found.id == session.id and (session.lost or not found.lost):
            return found
    raise Trouble(f"session {session.key} has been deleted")


def _where_to_reread(library: Library, session: Session, shown: dict[int, Shown], first: int) -> int:
    """Only the last messages still grow, unless the conversation was rewound past them."""
    start = max(shown, default=0) - WINDOW
    if start not in shown:
        return first
    there = next(library.messages(session, start), None)
    return start if there and shown[start].is_start_of(there[1]) else first


def _news(message: Message, shown: Shown | None, with_output: bool) -> Iterator[Message]:
    if shown is None or not shown.is_start_of(message):
        yield message
        return
    late = [
        ToolCall(call.name, None, call.output)
        for call, was_answered in zip(message.tool_calls, shown.answered, strict=False)
        if with_output and call.output is not None and not was_answered
    ]
    if late:
        yield Message(message.role, "tool", "", None, late)
    text, calls = message.text[shown.length :], message.tool_calls[len(shown.answered) :]
    if text or calls:
        yield Message(message.role, message.kind, text, message.timestamp_ms, calls)
