from collections.abc import Sequence
from functools import partial
from itertools import chain

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import lines_of, print_found, print_rows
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
    if cells is not None:
        from ccfind.cli.columns import print_for_fzf

        named = [app.history.sessions(" ".join(words), lost=lost, full=False, **filters)] if words else None
        print_for_fzf(app, named or app.history.sessions_as_known(lost=lost, **filters), cells)
        return
    if words or filters["last"] is not None or app.as_json or app.fields or app.history.hosts.meant():
        ask = partial(app.history.sessions, " ".join(words), lost=lost, full=app.needs_all, **filters)
        print_found(app, ask, SESSIONS)
        return
    parts = app.history.sessions_as_known(lost=lost, **filters)
    # On a terminal, every row has a say in the widths.
    print_rows(app, [*chain.from_iterable(parts)] if app.columns else next(parts, []), SESSIONS)
    app.out.flush()
    for part in parts:
        app.print(lines_of(app, part, SESSIONS))
