import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.lookup import session_named


@options.subcommand(
    "restore", "ccfind restore k3x9a1b", "ccfind list | grep -F '[kept]' | fzf | ccfind restore"
)
@options.session("name", required=False, metavar="SESSION")
@click.option(
    "--earlier",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="As it was N rewrites ago, if the agent rewrote it.",
)
@options.everywhere
def command(app: App, name: str | None, earlier: int) -> None:
    """Put a kept session back into its agent's store, so that it can be resumed.

    Its files come back byte for byte, all or none, and nothing is overwritten. The archive keeps its copy.
    """
    app.history.restore(session_named(app, name, "restore"), earlier=earlier)
