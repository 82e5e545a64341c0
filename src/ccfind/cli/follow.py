"""`show --follow`."""

from collections.abc import Iterator

from ccfind.cli.app import App
from ccfind.cli.changes import libraries
from ccfind.cli.show import Numbered, View, transcript_of
from ccfind.index.blocks import WINDOW
from ccfind.model import Message, Session, ToolCall, Trouble
from ccfind.render.rows import json_line
from ccfind.render.transcript import markdown, message_object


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
    unseen = recent[0][0] if recent else view.span.start
    awaited: set[tuple[int, int]] = set()  # calls that were shown before their output came
    for library in libraries(app):
        if not (found := library.find(session.key)):
            raise Trouble(f"session {session.key} has been deleted")
        awaited = {call for call in awaited if unseen - call[0] <= WINDOW}
        for index, message in library.messages(found[0], min([unseen, *(call[0] for call in awaited)])):
            if index >= unseen:
                unseen = index + 1
                yield index, message
            for place, call in enumerate(message.tool_calls):
                if call.output is None and (view.tools or view.form == "json"):
                    awaited.add((index, place))
                elif (index, place) in awaited:
                    awaited.remove((index, place))
                    yield (
                        index,
                        Message(message.role, "tool", "", None, [ToolCall(call.name, None, call.output)]),
                    )
