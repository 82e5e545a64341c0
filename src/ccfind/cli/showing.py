"""Printing conversations: at once, through a pager, as JSON, or as they grow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from ccfind.cli.app import App, NothingFound
from ccfind.cli.excerpt import WHOLE, View, lines_of, messages_in, page_of
from ccfind.model import Match, Session
from ccfind.render.messages import message_object
from ccfind.render.rows import as_object, json_line
from ccfind.render.transcript import Numbered


def show(app: App, sessions: Sequence[Session], view: View, follow: bool, may_page: bool) -> None:
    full = view.context is not None or app.as_json
    matches = cache(partial(app.history.match, text=view.match, full=full))
    if (view.context is not None or view.span.start) and not (follow or view.is_brief):
        _require_a_message(view, (messages_in(app, s, view, matches(s).messages) for s in sessions))
    if follow:
        _follow(app, app.history.local_session(sessions[0]), view, matches(sessions[0]))
    elif app.as_json:
        for session in sessions:
            _print_json(app, session, view, matches(session))
    else:
        lines = _pages(app, sessions, view, matches)
        if app.out.isatty() and may_page:
            from ccfind.cli.pager import page

            page(app, lines)
        else:
            app.print(lines)


def _pages(
    app: App, sessions: Sequence[Session], view: View, matches: Callable[[Session], Match]
) -> Iterator[str]:
    for number, session in enumerate(sessions):
        if number:
            yield ""
        yield from page_of(app, session, view, matches)


def _require_a_message(view: View, excerpts: Iterable[Iterable[Numbered]]) -> None:
    if not any(map(any, excerpts)):
        within = "that range" if view.span != WHOLE else "the session"
        matching = f" that matches {view.match!r}" if view.context is not None else ""
        raise NothingFound(f"{within} has no message{matching}")


def _print_json(app: App, session: Session, view: View, match: Match) -> None:
    """Print a message at a time, since a session may not fit in memory."""
    hits = match.messages
    if not session.host:  # the rest of its thread may not have been read yet
        session = session._replace(thread=app.history.first_key(session))
    head = as_object(app.masked(session)) | ({"matched_messages": list(hits)} if view.match else {})
    app.out.write(f'{json_line(head)[:-1]},"messages":[')
    for count, numbered in enumerate(messages_in(app, session, view, hits)):
        app.out.write(("," if count else "") + json_line(message_object(session, *app.masked(numbered))))
    tail = app.masked(
        {"length": app.history.length(session), "changed": app.history.conversation(session).changed_files()}
    )
    app.out.write(f"],{json_line(tail)[1:]}\n")


def _follow(app: App, session: Session, view: View, match: Match) -> None:
    """Print a session's messages as they arrive. With --json, each message is a line of its own."""
    from ccfind.cli.live import arriving

    recent = app.history.conversation(session).prompts(view.prompts) if view.prompts else None
    span = slice(recent[0][0], None) if recent else view.span
    with_output = view.tools or view.form == "json"
    messages = arriving(app.history, app.is_being_read, session, span, with_output, app.masked)
    if view.prompts is not None:
        messages = (pair for pair in messages if pair[1].kind == "prompt")
    if view.form == "json":
        lines: Iterator[str] = (json_line(message_object(session, *pair)) for pair in messages)
    else:
        lines = lines_of(app, session, view, match, messages)
    for line in lines:
        app.print([line])
