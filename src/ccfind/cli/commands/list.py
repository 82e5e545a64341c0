from collections.abc import Sequence
from functools import partial

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import print_found, print_in_parts
from ccfind.render.rows import SESSIONS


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
def command(app: App, words: Sequence[str], filters: options.Values, lost: bool, cells: int | None) -> None:
    """Print one row per session, newest first.

    WORDS must all occur in the title, first prompt, project or branch. If no session has them, near
    matches are listed instead.
    """
    exact = partial(app.history.sessions, " ".join(words), lost=lost, full=app.needs_all, **filters)
    at_once = partial(app.history.sessions_as_known, lost=lost, **filters)  # whose titles may be guesses
    if cells is not None:
        from ccfind.cli.columns import print_for_fzf

        print_for_fzf(app, [exact()] if words else at_once(), cells)
    elif words or filters["last"] or app.as_json or app.fields or app.history.hosts.meant():
        print_found(app, exact, SESSIONS)
    else:
        print_in_parts(app, at_once(), SESSIONS)
