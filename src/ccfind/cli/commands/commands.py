from collections.abc import Sequence

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import print_rows
from ccfind.render.rows import COMMANDS


@options.subcommand(
    "commands",
    "ccfind commands docker | fzf",
    "ccfind commands git rebase --here --last 1 --json",
    """ccfind commands '"gh pr create"' --failed""",
)
@click.argument("words", nargs=-1)
@click.option("--failed", is_flag=True, help="Only runs that failed.")
@click.option("--pick", is_flag=True, help="Choose one in fzf, and print it exactly. It is never run.")
@click.option(
    "--visible", is_flag=True, help="With --pick: spell out control characters, for a command line."
)
@options.filters
@options.output(COMMANDS)
def command(
    app: App, words: Sequence[str], failed: bool, pick: bool, visible: bool, filters: options.Values
) -> None:
    """Print each shell command that an agent ran, newest first.

    A row is key, index, updated, project, command and failed, of its latest run; --json has the command
    exactly. WORDS and "quoted phrases" must all occur in it, and case matters only in one with a capital
    letter. --since and --until go by the time of the run.
    """
    if pick:
        if app.as_json or app.fields:
            raise click.UsageError("--pick goes with neither --json nor --fields.")
        from ccfind.cli.handover import pick_command

        pick_command(app, filters | {"failed": failed}, " ".join(words), visible)
        return
    found = app.history.commands(" ".join(words), failed=failed, full=app.needs_all, **filters)
    print_rows(app, found, COMMANDS, "commands")
