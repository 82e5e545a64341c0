import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

import click

from ccfind.agents import TABLE
from ccfind.cli import options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.lookup import sessions_named
from ccfind.cli.marks import warnings
from ccfind.model import Message, Session
from ccfind.render.rows import as_object, json_line
from ccfind.render.text import DIM
from ccfind.render.transcript import Heading, Transcript, markdown, message_object
from ccfind.resume.status import Status
from ccfind.search.filters import Filters, Selection, absolute

if TYPE_CHECKING:
    from ccfind.search.query import Query

Numbered = Iterable[tuple[int, Message]]
Matches = tuple["Query | None", Sequence[int]]
BRIEF_MESSAGES, BRIEF_LINES = 60, 150
WIDEST = 120


class View(NamedTuple):
    """Which messages to show, and how."""

    prompts: int | None  # 0 for all of them
    span: slice
    match: str
    context: int | None
    tools: bool
    is_brief: bool
    width: int | None
    form: str


def _span(context: click.Context, _: click.Parameter, text: str | None) -> slice:
    if text is None:
        return slice(0, None)
    if not (found := re.fullmatch(r"(\d{0,12}):(\d{0,12})|(\d{1,12})", text)):
        raise click.BadParameter(f"{text!r} is not N, FIRST:LAST, FIRST: or :LAST")
    first, last = found[1] or found[3], found[2] or found[3]
    if first and last and int(first) > int(last):
        raise click.BadParameter(f"{text!r} ends before it starts")
    return slice(int(first or 0), int(last) + 1 if last else None)


@options.subcommand(
    "show",
    "ccfind show k3x9a1b --prompts 20",
    "ccfind show k3x9a1b --match ECONNRESET --context 2 --json",
)
@click.argument("names", nargs=-1, metavar="SESSION...")
@click.option(
    "--prompts", is_flag=False, flag_value="0", metavar="[N]", help="Only the prompts, or the last N."
)
@click.option("--tools", is_flag=True, help="Tool input and output in full, and what subagents said.")
@click.option("--match", metavar="TEXT", default="", help="Highlight what `ccfind search TEXT` finds.")
@click.option(
    "-C",
    "--context",
    type=click.IntRange(0),
    metavar="N",
    help="Only the messages with a --match, and N on either side.",
)
@click.option("--range", "span", metavar="A:B", callback=_span, help="Only messages A to B, counted from 0.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown.")
@options.as_json
@click.option("-f", "--follow", is_flag=True, help="Go on printing messages as they arrive.")
@click.option("--brief", is_flag=True, help="For a preview: a few screens, starting at the best --match.")
@click.option("--width", type=click.IntRange(0), metavar="N", help="Wrap at N columns.")
@click.option("--no-pager", is_flag=True, help="Use no pager on a terminal.")
@options.colour
@options.everywhere
def command(
    app: App,
    names: Sequence[str],
    prompts: str | None,
    tools: bool,
    match: str,
    context: int | None,
    span: slice,
    as_markdown: bool,
    as_json: bool,
    follow: bool,
    brief: bool,
    width: int | None,
    no_pager: bool,
) -> None:
    """Print a conversation.

    SESSION is a key, a native id, the start of either, or a row or JSON line; with - or a pipe, each line of
    stdin. `view` is another name for this command.
    """
    if prompts and not re.fullmatch(r"\d{1,5}", prompts):  # in `--prompts SESSION`, that is no number
        names, prompts = [prompts, *names], "0"
    if context is not None and not match:
        raise click.UsageError("--context needs --match.")
    if prompts and (context is not None or span != slice(0, None)):
        raise click.UsageError("--prompts goes with neither --range nor --context.")
    if follow and context is not None:
        raise click.UsageError("--follow does not go with --context.")
    if as_json and as_markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    form = "json" if as_json else "markdown" if as_markdown else "text"
    view = View(
        int(prompts) if prompts else None, span, match, context, tools, brief, width or _width(app), form
    )
    sessions = list(sessions_named(app, names, provisional=brief))
    matches = cache(partial(_matches, app, view=view))
    if (context is not None or span.start) and not (follow or brief):
        _require_a_message(view, (_messages(app, s, view, matches(s)[1]) for s in sessions))
    if follow:
        from ccfind.cli.follow import follow_session

        if len(sessions) > 1:
            raise click.UsageError("--follow takes one session.")
        follow_session(app, sessions[0], view)
    elif as_json:
        for session in sessions:
            _print_json(app, session, view, matches(session))
    else:
        pages = (chain([""] * bool(n), _lines(app, s, view, matches(s))) for n, s in enumerate(sessions))
        if app.out.isatty() and not no_pager:
            from ccfind.cli.pager import page

            page(app, chain.from_iterable(pages))
        else:
            app.print(chain.from_iterable(pages))


def transcript_of(app: App, session: Session, view: View, query: "Query | None" = None) -> Transcript:
    listing, inside = TABLE[session.agent], f"{session.cwd}/"
    files = {} if view.is_brief or view.prompts is not None else app.library.files(session)
    changed = {absolute(path, session).removeprefix(inside): None for path in files if files[path]}
    notes = [sentence for _, sentence in warnings(app, Status(), session)]
    heading = Heading(session, listing.label, listing.colour, list(changed), notes)
    transcript = Transcript(heading, app.paint, view.width, view.tools, is_brief=view.is_brief)
    return transcript._replace(spans=query.spans) if query else transcript


def _width(app: App) -> int | None:
    if (preview := os.environ.get("FZF_PREVIEW_COLUMNS", "")).isdigit():
        return int(preview)
    return min(WIDEST, os.get_terminal_size(app.out.fileno()).columns or 80) if app.out.isatty() else None


def _matches(app: App, session: Session, view: View) -> Matches:
    """The query as corrected, and the messages with a hit: all for a context or JSON, else the best."""
    if not view.match.strip():
        return None, ()
    from ccfind.search.query import parse_query
    from ccfind.search.ranked import Search

    query, _ = parse_query(view.match, Filters(), TABLE)
    every_message = view.context is not None or view.form == "json"
    search = Search(Selection(app.library, only=session), every_message=every_message)
    search = search._replace(phrase_budget=1 << 20) if view.is_brief else search
    results = app.library.healing(lambda: search.run(query))
    return results.query, results.hits[0].messages if results.hits else ()


def _messages(app: App, session: Session, view: View, hits: Sequence[int]) -> Numbered:
    if view.prompts is not None:
        return app.library.last_prompts(session, view.prompts or None)
    start, stop = view.span.start, view.span.stop
    near = None
    if view.context is not None:
        reach = min(view.context, 100_000)
        near = {index for hit in hits for index in range(hit - reach, hit + reach + 1)}
        start, stop = max(start, min(near, default=0)), min(stop or 1 << 60, max(near, default=-1) + 1)
    elif view.is_brief and hits:
        start = hits[0]
    messages = takewhile(lambda pair: stop is None or pair[0] < stop, app.library.messages(session, start))
    return messages if near is None else (pair for pair in messages if pair[0] in near)


def _require_a_message(view: View, excerpts: Iterable[Numbered]) -> None:
    if not any(map(any, excerpts)):
        within = "that range" if view.span != slice(0, None) else "the session"
        matching = f" that matches {view.match!r}" if view.context is not None else ""
        raise NothingFound(f"{within} has no message{matching}")


def _lines(app: App, session: Session, view: View, matches: Matches) -> Iterator[str]:
    query, hits = matches
    transcript, messages = transcript_of(app, session, view, query), _messages(app, session, view, hits)
    if view.form == "markdown":
        yield from markdown(transcript.heading, messages, view.tools)
        return
    yield from transcript.header()
    if view.prompts is not None:
        yield from transcript.prompts(messages)
    elif view.is_brief:
        remaining = iter(messages)
        lines = transcript.body(islice(remaining, BRIEF_MESSAGES), at_hit=bool(hits))
        yield from islice(lines, BRIEF_LINES)
        if any(lines) or next(remaining, None):
            yield from ("", app.paint(f"… `ccfind show {session.key}` has the rest", DIM))
    else:
        yield from transcript.body(messages)


def _print_json(app: App, session: Session, view: View, matches: Matches) -> None:
    """A message at a time, since a session may not fit in memory."""
    _, hits = matches
    head = as_object(session, app.resume_argv) | ({"matched_messages": list(hits)} if view.match else {})
    app.out.write(f'{json_line(head)[:-1]},"messages":[')
    for count, (index, message) in enumerate(_messages(app, session, view, hits)):
        app.out.write("," * bool(count) + json_line(message_object(index, message)))
    app.out.write("]}\n")
