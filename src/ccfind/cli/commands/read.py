import click

from ccfind.cli import handover, options, picking
from ccfind.cli.app import App
from ccfind.cli.lookup import message_named
from ccfind.picker.view import RowId
from ccfind.picker.views.reader import Reader
from ccfind.render.text import one_line


@options.subcommand(
    "read", "ccfind read k3x9a1b --match ECONNRESET", "ccfind commands docker | fzf | ccfind read"
)
@options.session("name", required=False, metavar="SESSION")
@click.option("--match", metavar="TEXT", default="", help="Mark what `ccfind search TEXT` finds.")
@options.colour
@options.everywhere
@options.host
def command(app: App, name: str | None, match: str) -> None:
    """Read a conversation in fzf, search it, and copy from it.

    It opens at the message that a row or JSON line names, else at the best --match, else at the end. F1 lists
    the keys.
    """
    session, index = message_named(app, name, "read")
    cursor = None if index is None else RowId(session.key, str(index))
    view = Reader(key=session.key, match=one_line(match).strip(), cursor=cursor)
    handover.act_on(app, picking.choose(app, view, "`ccfind show` or `messages`"))
