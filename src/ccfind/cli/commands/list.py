from collections.abc import Sequence

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import lines_of, print_rows
from ccfind.render.rows import SESSIONS


@options.subcommand(
    "list",
    "ccfind list | fzf --preview 'ccfind show {1}' | ccfind resume-cmd",
    "ccfind list auth --since 2w --here",
)
@click.argument("words", nargs=-1)
@options.filters
@click.option("--lost", is_flag=True, help="List instead the sessions of which only the prompts survive.")
@options.output(SESSIONS)
def command(app: App, words: Sequence[str], filters: options.Values, lost: bool) -> None:
    """Print one row per session, newest first.

    WORDS must all occur in the title, first prompt, project or branch. If no session has them, near
    matches are listed instead.
    """
    if words or app.as_json or app.fields:
        sessions = app.history.sessions(" ".join(words), lost=lost, full=app.needs_all, **filters)
        print_rows(app, sessions, SESSIONS)
        return
    parts = app.history.sessions_as_known(lost=lost, **filters)
    print_rows(app, next(parts, []), SESSIONS)
    app.out.flush()
    for part in parts:
        app.print(lines_of(app, part, SESSIONS))
