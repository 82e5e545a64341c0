from collections.abc import Iterable, Sequence
from functools import partial
from typing import cast

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import print_found, print_in_parts
from ccfind.model import Session
from ccfind.render.rows import SESSIONS
from ccfind.search.options import Options


@options.subcommand(
    "list",
    "ccfind list | fzf --preview-window down --preview 'ccfind show --brief {1}'",
    "ccfind list auth --since 2w --here",
)
@click.argument("words", nargs=-1)
@options.filters
@options.host
@click.option("--lost", is_flag=True, help="List instead the sessions whose transcript is gone.")
@options.output(SESSIONS)
@options.for_fzf
@options.fold
def command(
    app: App, words: Sequence[str], filters: options.Values, lost: bool, cells: int | None, fold: str | None
) -> None:
    """Print one row per session, newest first.

    WORDS must all occur in the title, first prompt, project, branch or tags. If no session has them, near
    matches are listed instead.
    """
    if fold and cells is None:
        raise click.UsageError("--fold goes with --fzf.")
    given = cast(Options, {**filters, "lost": lost})
    if fold and not app.history.finder.hosts():  # --last counts rows, and an old session may be pinned
        given["last"] = None
    ask = partial(app.history.sessions, " ".join(words), full=app.needs_all, **given)
    in_parts = partial(app.history.finder.sessions_in_parts, given)
    if cells is not None:
        from ccfind.cli.columns import print_for_fzf, print_sessions_for_fzf

        # Only the picker gets provisional titles: it corrects them as indexing goes on.
        parts: Iterable[Sequence[Session]] = [ask()] if words else in_parts(provisional=True)
        if filters.get("only"):  # piped rows keep their order
            places = {key: place for place, key in enumerate(filters["only"].split(","))}
            parts = [sorted(part, key=lambda session: places[session.key]) for part in parts]
        if fold:
            print_sessions_for_fzf(app, parts, cells, fold == "all" and not words, filters.get("last"))
        else:
            print_for_fzf(app, parts, cells)
    elif words or app.as_json or app.fields or app.history.finder.hosts():
        print_found(app, ask, SESSIONS)
    else:
        print_in_parts(app, in_parts(provisional=False), SESSIONS)
