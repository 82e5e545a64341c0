from collections.abc import Sequence

import click

from ccfind.cli import handover, options
from ccfind.cli.app import App
from ccfind.cli.lookup import has_piped_rows, names_given
from ccfind.system.settings import LOCAL


@options.subcommand(
    "pick", "ccfind pick auth", "ccfind pick --style browse --here", "ccfind grep ECONNRESET | ccfind pick"
)
@click.argument("query", nargs=-1)
@click.option(
    "--style",
    type=click.Choice(["browse", "quick"]),
    help="quick, the default: typing searches, and Enter resumes. browse: j and k move, Enter shows details.",
)
@options.filters
@options.host
@options.colour
def command(app: App, query: Sequence[str], style: str | None, filters: options.Values) -> None:
    """Search as you type, and resume with Enter. Plain `ccfind` does this too.

    QUERY starts a search of everything, or in the browse style a filter on names. Ctrl-G switches between
    the two, and F1 lists the keys. Inside $(...), Enter prints the resume command and starts nothing.

    With rows on stdin, it offers only their sessions.
    """
    from ccfind.picker.fzf import terminal_size

    if has_piped_rows() and terminal_size():
        finder = app.history.finder
        sessions = [finder.session(name, provisional=True) for name in dict.fromkeys(names_given(()))]
        filters = filters | {"only": ",".join(dict.fromkeys(session.key for session in sessions))}
        finder.chosen = tuple(dict.fromkeys(session.host or LOCAL for session in sessions))
    handover.pick(app, filters, style, " ".join(query))
