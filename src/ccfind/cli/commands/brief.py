from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.lookup import session_named


@options.subcommand("brief", "ccfind brief k3x9a1b | pbcopy", "ccfind list --here --last 1 | ccfind brief")
@options.session("name", required=False, metavar="SESSION")
@options.everywhere
@options.host
def command(app: App, name: str | None) -> None:
    """Print what another agent needs to carry a session on.

    That is its goal, latest summary, last turns and changed files, in at most 16 kB and with secrets masked.
    `resume --with AGENT` starts an agent on it.
    """
    app.print([app.history.brief(session_named(app, name, "brief"))])
