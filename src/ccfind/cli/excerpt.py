"""The part of a conversation that was asked for, as lines."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, takewhile
from operator import not_
from typing import NamedTuple

from ccfind.cli.app import App
from ccfind.model import Match, Session
from ccfind.render import export
from ccfind.render.layout import Layout
from ccfind.render.preview import CRAMPED, REACH, Preview
from ccfind.render.transcript import Heading, Numbered, Transcript

WIDEST = 120  # longer lines of prose are hard to read
NARROW = 60  # a preview narrower than this gets the short header
WHOLE = slice(0, None)


class View(NamedTuple):
    """The options of `show`: which messages to print, and how."""

    prompts: int | None  # 0 for all of them
    span: slice
    match: str
    context: int | None
    tools: bool
    is_brief: bool
    width: int | None
    height: int
    form: str
    has_header: bool


def messages_in(app: App, session: Session, view: View, hits: Sequence[int]) -> Iterable[Numbered]:
    if view.prompts is not None:
        return app.history.conversation(session).prompts(view.prompts or None)
    start, stop = view.span.start, view.span.stop
    near = None
    if view.context is not None:
        reach = min(view.context, 100_000)
        near = {index for hit in hits for index in range(hit - reach, hit + reach + 1)}
        start, stop = max(start, min(near, default=0)), min(stop or 1 << 60, max(near, default=-1) + 1)
    elif view.is_brief and hits:
        start = hits[0]
    messages = takewhile(lambda pair: stop is None or pair[0] < stop, app.history.read(session, start))
    return messages if near is None else (pair for pair in messages if pair[0] in near)


def _layout(app: App, view: View, match: Match) -> Layout:
    """Return the layout for a transcript. fzf cuts off wide lines in its preview, where a terminal wraps."""
    if columns := view.width or from_fzf("COLUMNS"):
        return Layout(app.paint, columns, match)
    columns = app.columns and min(WIDEST, app.columns)
    return Layout(app.paint, columns, match, is_copyable=bool(columns) and not view.is_brief)


def from_fzf(measure: str) -> int | None:
    value = os.environ.get(f"FZF_PREVIEW_{measure}", "")
    return int(value) if value.isdecimal() else None


def page_of(app: App, session: Session, view: View, matches: Callable[[Session], Match]) -> Iterable[str]:
    """Return the lines that show a session. Another host lays out its own previews, to save round trips."""
    is_plain = view.form == "text" and view.has_header and not (app.masks or view.tools)
    if not (view.is_brief and is_plain and view.span == WHOLE and view.context is None):
        return lines_of(app, session, view, matches(session))
    options: dict[str, object] = {
        "match": view.match or None,
        "prompts": view.prompts,
        "width": _layout(app, view, Match()).columns,
        "height": view.height,
        "color": "always" if app.paint.is_on else "never",
    }
    ready_made = app.history.conversation(session).preview(options)
    if ready_made is None:
        return lines_of(app, session, view, matches(session))
    return map(app.paint.restyled, ready_made)


def lines_of(
    app: App, session: Session, view: View, match: Match, messages: Iterable[Numbered] | None = None
) -> Iterator[str]:
    layout = _layout(app, view, match)
    header = list(_header(app, session, view, layout)) if view.has_header else []
    is_preview = view.is_brief and messages is None
    if messages is None:
        messages = map(app.masked, messages_in(app, session, view, match.messages))
    if view.form == "markdown":
        body = export.turns(session, messages, view.tools)
    elif view.prompts is not None:
        body = Transcript(session, layout).prompts(messages, view.is_brief)
    elif is_preview:
        body = _preview(app, session, view, layout, list(islice(messages, REACH)), len(header))
    else:
        body = Transcript(session, layout, view.tools).body(messages)
    return chain(header, body) if header else dropwhile(not_, body)


def _header(app: App, session: Session, view: View, layout: Layout) -> Iterator[str]:
    changed = (
        [] if view.is_brief or view.prompts is not None else app.history.conversation(session).changed_files()
    )
    notes = [caution.sentence for caution in app.history.conversation(session).cautions()]
    before, after = ([], []) if view.is_brief else app.history.neighbours(session)
    heading = app.masked(Heading(session, app.history.length(session), changed, notes, before, after))
    if view.form == "markdown":
        return export.header(heading)
    if view.is_brief or (from_fzf("COLUMNS") or NARROW) < NARROW:
        return heading.brief_lines(layout, is_cramped=view.height < 2 * CRAMPED)
    return heading.lines(layout)


def _preview(
    app: App, session: Session, view: View, layout: Layout, opening: list[Numbered], rows_taken: int
) -> Iterator[str]:
    ending = opening
    if len(opening) == REACH and view.span == WHOLE and view.context is None:
        last = list(app.history.read(session, app.history.length(session) - REACH))
        has_prompt = any(message.kind == "prompt" for _, message in last)
        ending = app.masked(last if has_prompt else [*app.history.conversation(session).prompts(1), *last])
    transcript = Transcript(session, layout._replace(columns=layout.cells - 1), view.tools)
    rows = view.height - rows_taken
    return Preview(transcript, max(rows, 1), at_hit=bool(layout.match.messages)).lines(opening, ending)
