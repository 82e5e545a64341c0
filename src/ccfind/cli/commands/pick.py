from collections.abc import Sequence

import click

from ccfind.cli import handover, options
from ccfind.cli.app import App


@options.subcommand("pick", "ccfind pick auth", "ccfind pick --style quick --here")
@click.argument("query", nargs=-1)
@click.option(
    "--style",
    type=click.Choice(["browse", "quick"]),
    help="browse: j and k move, and Enter shows details. quick: typing searches, and Enter resumes.",
)
@options.filters
@options.host
@options.colour
def command(app: App, query: Sequence[str], style: str | None, filters: options.Values) -> None:
    """Choose a session in fzf, and copy its command or resume it.

    QUERY starts a filter on names, or in the quick style a search of everything. Ctrl-G switches between
    the two, and ? lists the keys.
    """
    handover.pick(app, filters, style, " ".join(query))
