import re
from collections.abc import Sequence

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.excerpt import WHOLE, View, from_fzf
from ccfind.cli.lookup import sessions_named
from ccfind.cli.showing import show

BRIEF_ROWS = 60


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
    shell_complete=options.complete_session,  # a session may follow --prompts in place of a number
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
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown, with secrets masked.")
@options.as_json
@options.mask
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
    app.masks_by_default |= as_markdown
    app.is_preview = from_fzf("COLUMNS") is not None
    view = View(
        prompts=int(prompts) if prompts else None,
        span=span,
        match=match,
        context=context,
        tools=tools,
        is_brief=brief,
        width=width,
        height=height or from_fzf("LINES") or BRIEF_ROWS,
        form="json" if app.as_json else "markdown" if as_markdown else "text",
        has_header=not no_header,
    )
    sessions = list(sessions_named(app, names, provisional=brief))
    if follow and len(sessions) > 1:
        raise click.UsageError("--follow takes one session.")
    show(app, sessions, view, follow, may_page=not no_pager)
