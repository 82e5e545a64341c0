from collections.abc import Sequence

import click

from ccfind.cli import handover, options
from ccfind.cli.app import App
from ccfind.cli.lookup import sessions_named
from ccfind.resume.quoting import SHELLS


@options.subcommand(
    "resume-cmd",
    "ccfind list | fzf | ccfind resume-cmd --copy",
    "ccfind resume-cmd k3x9a1b --fork -- --model opus",
    cls=options.WithExtraArguments,
)
@options.session("names", nargs=-1, metavar="SESSION...")
@click.option("--copy", is_flag=True, help="Copy the command to the clipboard as well.")
@options.resume_options
@click.option(
    "--shell",
    type=click.Choice(SHELLS),
    default="posix",
    help="Quote for this shell. The default suits all but PowerShell.",
)
@options.everywhere
@options.host
def command(app: App, names: Sequence[str], copy: bool, resume_options: options.Values, shell: str) -> None:
    """Print the command that resumes a session in its folder.

    SESSION is as for `show`. Whatever follows -- is added to the agent's arguments.
    """
    lines = [app.history.resume_command(s, shell=shell, **resume_options) for s in sessions_named(app, names)]
    app.print(lines)
    if copy:
        handover.copy(app, "\n".join(lines))
