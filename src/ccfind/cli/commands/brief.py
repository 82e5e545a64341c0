import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.lookup import session_named
from ccfind.system import briefs


@options.subcommand("brief", "ccfind brief k3x9a1b | pbcopy", "ccfind list --here --last 1 | ccfind brief")
@options.session("name", required=False, metavar="SESSION")
@click.option("--hand-over", "path", hidden=True, help="Write it to the private file that `--with` chose.")
@options.mask
@options.everywhere
@options.host
def command(app: App, name: str | None, path: str | None) -> None:
    """Print what another agent needs to carry a session on.

    That is its goal, latest summary, last turns and changed files, in at most 16 kB and with secrets masked.
    `resume --with AGENT` starts an agent on it.
    """
    app.masks_by_default = True
    brief = app.history.brief(session_named(app, name, "brief"), mask=app.masks)
    if path:
        briefs.write(path, brief)
    else:
        app.print([brief])
