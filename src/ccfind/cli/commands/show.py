import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice, takewhile
from typing import NamedTuple

import click

from ccfind.agents import TABLE
from ccfind.cli import options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.lookup import sessions_named
from ccfind.model import Match, Message, Session
from ccfind.render.messages import message_object
from ccfind.render.rows import as_object, json_line
from ccfind.render.text import DIM
from ccfind.render.transcript import Heading, Transcript, markdown

Numbered = Iterable[tuple[int, Message]]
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
    has_header: bool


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
@options.session("names", nargs=-1, metavar="SESSION...")
@click.option(
    "--prompts",
    is_flag=False,
    flag_value="0",
    metavar="[N]",
    shell_complete=options.complete_session,  # it need not have its number
    help="Only the prompts, or the last N.",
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
@click.option("--no-header", is_flag=True, help="Leave out the title and the facts below it.")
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
    follow: bool,
    brief: bool,
    width: int | None,
    no_header: bool,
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
    if app.as_json and as_markdown:
        raise click.UsageError("Give --json or --markdown, not both.")
    form = "json" if app.as_json else "markdown" if as_markdown else "text"
    view = View(
        int(prompts) if prompts else None,
        span,
        match,
        context,
        tools,
        brief,
        width or _width(app),
        form,
        not no_header,
    )
    sessions = list(sessions_named(app, names, provisional=brief))
    full = context is not None or app.as_json
    matches = cache(partial(app.history.match, text=match, full=full, hasty=brief))
    if (context is not None or span.start) and not (follow or brief):
        _require_a_message(view, (_messages(app, s, view, matches(s).messages) for s in sessions))
    if follow:
        if len(sessions) > 1:
            raise click.UsageError("--follow takes one session.")
        _follow(app, sessions[0], view, matches(sessions[0]))
    elif app.as_json:
        for session in sessions:
            _print_json(app, session, view, matches(session))
    else:
        pages = (chain([""] * bool(n), _lines(app, s, view, matches(s))) for n, s in enumerate(sessions))
        if app.out.isatty() and not no_pager:
            from ccfind.cli.pager import page

            page(app, chain.from_iterable(pages))
        else:
            app.print(chain.from_iterable(pages))


def _transcript(app: App, session: Session, view: View, match: Match) -> Transcript:
    listing = TABLE[session.agent]
    lists_files = view.has_header and not view.is_brief and view.prompts is None
    changed = app.history.changed_files(session) if lists_files else []
    notes = [caution.sentence for caution in app.history.cautions(session)]
    heading = Heading(session, listing.label, listing.colour, changed, notes)
    return Transcript(heading, app.paint, view.width, view.tools, match.spans, view.is_brief)


def _width(app: App) -> int | None:
    if (preview := os.environ.get("FZF_PREVIEW_COLUMNS", "")).isdigit():
        return int(preview)
    return min(WIDEST, os.get_terminal_size(app.out.fileno()).columns or 80) if app.out.isatty() else None


def _messages(app: App, session: Session, view: View, hits: Sequence[int]) -> Numbered:
    if view.prompts is not None:
        return app.history.prompts(session, view.prompts or None)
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


def _require_a_message(view: View, excerpts: Iterable[Numbered]) -> None:
    if not any(map(any, excerpts)):
        within = "that range" if view.span != slice(0, None) else "the session"
        matching = f" that matches {view.match!r}" if view.context is not None else ""
        raise NothingFound(f"{within} has no message{matching}")


def _lines(app: App, session: Session, view: View, match: Match) -> Iterator[str]:
    hits = match.messages
    transcript, messages = _transcript(app, session, view, match), _messages(app, session, view, hits)
    if view.form == "markdown":
        yield from markdown(transcript.heading, messages, view.tools, view.has_header)
        return
    if not view.has_header:
        yield from islice(transcript.body(messages), 1, None)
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


def _print_json(app: App, session: Session, view: View, match: Match) -> None:
    """A message at a time, since a session may not fit in memory."""
    hits = match.messages
    head = as_object(session) | ({"matched_messages": list(hits)} if view.match else {})
    app.out.write(f'{json_line(head)[:-1]},"messages":[')
    for count, (index, message) in enumerate(_messages(app, session, view, hits)):
        app.out.write("," * bool(count) + json_line(message_object(index, message)))
    app.out.write("]}\n")


def _follow(app: App, session: Session, view: View, match: Match) -> None:
    """With --json, each message is a line of its own."""
    from ccfind.live import arriving

    recent = app.history.prompts(session, view.prompts) if view.prompts else None
    span = slice(recent[0][0], None) if recent else view.span
    transcript = _transcript(app, session, view, match)
    messages = arriving(app.history, app.is_being_read, session, span, view.tools or view.form == "json")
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
