from collections.abc import Sequence

import click

from ccfind.cli import options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.lookup import session_named
from ccfind.cli.output import lines_of
from ccfind.render.rows import LINKS


@options.subcommand(
    "links", "ccfind links k3x9a1b --add checkout-redesign", "ccfind list --spec checkout-redesign"
)
@options.session("name", required=False, metavar="SESSION")
@click.option("--add", multiple=True, metavar="NAME", help="Link the session to this spec by hand.")
@click.option("--remove", multiple=True, metavar="NAME", help="Remove a link that was made by hand.")
@options.output(LINKS)
@options.everywhere
def command(app: App, name: str | None, add: Sequence[str], remove: Sequence[str]) -> None:
    """Print the specs that a session is linked to, or edit its manual links.

    A row is the spec, the type of link (manual, file_ref or semantic) and its confidence. A spec is a folder
    such as .kiro/specs/NAME, specs/NNN-NAME or openspec/changes/NAME.
    """
    session = session_named(app, name, "links")
    links = app.history.links(session, add=add, remove=remove)
    app.print(lines_of(app, links, LINKS))
    if not (links or remove):
        raise NothingFound(f"{session.key} is linked to no spec")
