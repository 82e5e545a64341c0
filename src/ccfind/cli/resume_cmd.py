from collections.abc import Sequence

import click

from ccfind.cli import options, resuming
from ccfind.cli.app import App
from ccfind.cli.lookup import sessions_named
from ccfind.resume.plan import Wishes


@options.subcommand(
    "resume-cmd",
    "ccfind list | fzf | ccfind resume-cmd --copy",
    "ccfind resume-cmd k3x9a1b --fork -- --model opus",
    cls=resuming.WithExtraArguments,
)
@click.argument("names", nargs=-1, metavar="SESSION...")
@click.option("--copy", is_flag=True, help="Copy the command to the clipboard as well.")
@resuming.wishes
@click.option(
    "--shell",
    type=click.Choice(["posix", "sh", "bash", "zsh", "fish", "powershell"]),
    default="posix",
    help="Quote for this shell. The default suits all but PowerShell.",
)
@options.everywhere
def command(app: App, names: Sequence[str], copy: bool, wishes: Wishes, shell: str) -> None:
    """Print the command that resumes a session in its folder.

    SESSION is as for `show`. Whatever follows -- is added to the agent's arguments.
    """
    lines = [resuming.command_for(app, session, wishes, shell) for session in sessions_named(app, names)]
    app.print(lines)
    if copy:
        resuming.copy(app, "\n".join(lines))
