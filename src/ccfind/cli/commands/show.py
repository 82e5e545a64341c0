import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, dropwhile, islice, takewhile
from operator import not_
from typing import NamedTuple, TypeVar

import click

from ccfind.cli import options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.lookup import sessions_named
from ccfind.model import Match, Session
from ccfind.render import export
from ccfind.render.layout import Layout
from ccfind.render.messages import message_object
from ccfind.render.preview import CRAMPED, REACH, Preview
from ccfind.render.rows import LATER_FIELDS, as_object, json_line
from ccfind.render.transcript import Heading, Numbered, Transcript

WIDEST = 120  # longer lines of prose are hard to read
NARROW = 60  # a preview narrower than this gets the short header
BRIEF_ROWS = 60
WHOLE = slice(0, None)
T = TypeVar("T")


class View(NamedTuple):
    """Which messages to show, and how."""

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
    masks: bool

    def screened(self, value: T) -> T:
        """Before it is cut, wrapped or coloured, any of which would hide a secret from the mask."""
        if not self.masks:
            return value
        from ccfind.render.mask import masked

        return masked(value)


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
@options.span
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown.")
@options.as_json
@click.option("--mask", is_flag=True, help="Replace secrets with [masked].")
@click.option("-f", "--follow", is_flag=True, help="Go on printing messages as they arrive.")
@click.option(
    "--brief", is_flag=True, help="For a preview: how it began, or the best --match, and how it ended."
)
@click.option("--width", type=click.IntRange(0), metavar="N", help="Wrap at N columns.")
@click.option("--height", type=click.IntRange(1, 10**6), metavar="N", help="With --brief: fit into N lines.")
@click.option("--no-header", is_flag=True, help="Leave out the title and the facts below it.")
@click.option("--no-pager", is_flag=True, help="Use no pager on a terminal.")
@options.colour
@options.everywhere
@options.host
def command(
    app: App,
    names: Sequence[str],
    prompts: str | None,
    tools: bool,
    match: str,
    context: int | None,
    span: slice,
    as_markdown: bool,
    mask: bool,
    follow: bool,
    brief: bool,
    width: int | None,
    height: int | None,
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
    if prompts and (context is not None or span != WHOLE):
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
        width,
        height or _from_fzf("LINES") or BRIEF_ROWS,
        form,
        not no_header,
        mask,
    )
    sessions = list(sessions_named(app, names, provisional=brief))
    full = context is not None or app.as_json
    matches = cache(partial(app.history.match, text=match, full=full))
    if (context is not None or span.start) and not (follow or brief):
        _require_a_message(view, (_messages(app, s, view, matches(s).messages) for s in sessions))
    if follow:
        if len(sessions) > 1:
            raise click.UsageError("--follow takes one session.")
        _follow(app, app.history.own(sessions[0]), view, matches(sessions[0]))
    elif app.as_json:
        for session in sessions:
            _print_json(app, session, view, matches(session))
    else:
        pages = (chain([""] * bool(n), _page(app, s, view, matches)) for n, s in enumerate(sessions))
        warnings: list[str] = []  # must wait until the pager has left the screen
        lines = _watched(chain.from_iterable(pages), view, warnings.append)
        if app.out.isatty() and not no_pager:
            from ccfind.cli.pager import page

            page(app, lines)
        else:
            app.print(lines)
        for warning in warnings:
            app.note(warning)


def _watched(lines: Iterator[str], view: View, warn: Callable[[str], object]) -> Iterator[str]:
    """Markdown is for passing on, so the first secret in it is told of."""
    if view.form == "markdown" and not view.masks:
        from ccfind.render.secrets import secrets

        for line in lines:
            yield line
            if secrets(line):
                warn("warning: this seems to hold a secret, such as a token or password; --mask hides it")
                break
    yield from lines


def _messages(app: App, session: Session, view: View, hits: Sequence[int]) -> Iterable[Numbered]:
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


def _require_a_message(view: View, excerpts: Iterable[Iterable[Numbered]]) -> None:
    if not any(map(any, excerpts)):
        within = "that range" if view.span != WHOLE else "the session"
        matching = f" that matches {view.match!r}" if view.context is not None else ""
        raise NothingFound(f"{within} has no message{matching}")


def _layout(app: App, view: View, match: Match) -> Layout:
    """fzf cuts off what is too wide for its preview, where a terminal wraps it."""
    if columns := view.width or _from_fzf("COLUMNS"):
        return Layout(app.paint, columns, match)
    columns = app.columns and min(WIDEST, app.columns)
    return Layout(app.paint, columns, match, is_copyable=bool(columns) and not view.is_brief)


def _from_fzf(measure: str) -> int | None:
    value = os.environ.get(f"FZF_PREVIEW_{measure}", "")
    return int(value) if value.isdecimal() else None


def _page(app: App, session: Session, view: View, matches: Callable[[Session], Match]) -> Iterable[str]:
    """Another host lays out its own previews, which saves round trips."""
    is_plain = view.form == "text" and view.has_header and not (view.masks or view.tools)
    if not (session.host and view.is_brief and is_plain and view.span == WHOLE and view.context is None):
        return _lines(app, session, view, matches(session))
    options = {
        "match": view.match or None,
        "prompts": view.prompts,
        "width": _layout(app, view, Match()).columns,
        "height": view.height,
        "color": "always" if app.paint.is_on else "never",
    }
    return map(app.paint.restyled, app.history.hosts.conversation(session).preview(options))


def _lines(
    app: App, session: Session, view: View, match: Match, messages: Iterable[Numbered] | None = None
) -> Iterator[str]:
    layout = _layout(app, view, match)
    header = list(_header(app, session, view, layout)) if view.has_header else []
    is_preview = view.is_brief and messages is None
    if messages is None:
        messages = map(view.screened, _messages(app, session, view, match.messages))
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
    changed = [] if view.is_brief or view.prompts is not None else app.history.changed_files(session)
    notes = [caution.sentence for caution in app.history.cautions(session)]
    heading = view.screened(Heading(session, app.history.length(session), changed, notes))
    if view.form == "markdown":
        return export.header(heading)
    if view.is_brief or (_from_fzf("COLUMNS") or NARROW) < NARROW:
        return heading.brief_lines(layout, is_cramped=view.height < 2 * CRAMPED)
    return heading.lines(layout)


def _preview(
    app: App, session: Session, view: View, layout: Layout, opening: list[Numbered], rows_taken: int
) -> Iterator[str]:
    ending = opening
    if len(opening) == REACH and view.span == WHOLE and view.context is None:
        last = list(app.history.read(session, app.history.length(session) - REACH))
        has_prompt = any(message.kind == "prompt" for _, message in last)
        ending = view.screened(last if has_prompt else [*app.history.prompts(session, 1), *last])
    transcript = Transcript(session, layout._replace(columns=layout.cells - 1), view.tools)
    rows = view.height - rows_taken
    return Preview(transcript, max(rows, 1), at_hit=bool(layout.match.messages)).lines(opening, ending)


def _print_json(app: App, session: Session, view: View, match: Match) -> None:
    """A message at a time, since a session may not fit in memory."""
    hits = match.messages
    head = as_object(view.screened(session)) | ({"matched_messages": list(hits)} if view.match else {})
    tail = {name: head.pop(name) for name in LATER_FIELDS}
    app.out.write(f'{json_line(head)[:-1]},"messages":[')
    for count, numbered in enumerate(_messages(app, session, view, hits)):
        app.out.write("," * bool(count) + json_line(message_object(session, *view.screened(numbered))))
    tail |= view.screened(
        {"length": app.history.length(session), "changed": app.history.changed_files(session)}
    )
    app.out.write(f"],{json_line(tail)[1:]}\n")


def _follow(app: App, session: Session, view: View, match: Match) -> None:
    """With --json, each message is a line of its own."""
    from ccfind.live import arriving

    recent = app.history.prompts(session, view.prompts) if view.prompts else None
    span = slice(recent[0][0], None) if recent else view.span
    with_output = view.tools or view.form == "json"
    messages = arriving(app.history, app.is_being_read, session, span, with_output, view.screened)
    if view.prompts is not None:
        messages = (pair for pair in messages if pair[1].kind == "prompt")
    if view.form == "json":
        lines: Iterator[str] = (json_line(message_object(session, *pair)) for pair in messages)
    else:
        lines = _watched(_lines(app, session, view, match, messages), view, app.note)
    for line in lines:
        app.print([line])
