import os

import click

from ccfind.cli import options, resuming, short_forms
from ccfind.cli.app import App
from ccfind.cli.lookup import is_piped, sessions_named
from ccfind.model import Trouble
from ccfind.resume.plan import Wishes
from ccfind.resume.tmux import PLACES
from ccfind.search.filters import Filters


@options.subcommand(
    "resume",
    "ccfind list --here | fzf | ccfind resume",
    "ccfind resume -g ECONNRESET --tmux split",
    cls=resuming.WithExtraArguments,
)
@click.argument("name", required=False, metavar="[SESSION]")
@short_forms.wanted
@click.option("--pick", is_flag=True, help="Choose in the picker, whatever stdin is.")
@click.option(
    "--print", "prints", is_flag=True, help="Check as usual, but print the command instead of running it."
)
@click.option(
    "--tmux", type=click.Choice(PLACES), help="Run it in a new window, a split or the current pane."
)
@resuming.wishes
@options.filters
def command(
    app: App,
    name: str | None,
    wanted: short_forms.Wanted,
    pick: bool,
    prints: bool,
    tmux: str | None,
    wishes: Wishes,
    filters: Filters,
) -> None:
    """Check that a session can be resumed, and hand the terminal to its agent.

    If its folder is gone or it is already running, you are asked what to do. With no SESSION, -s, -g, -q or
    pipe, the picker opens.
    """
    if name and (wanted or pick):
        raise click.UsageError("Give either SESSION or a way to find it. Quote several words after -s.")
    if tmux and prints:
        raise click.UsageError("Give --print or --tmux, not both.")
    if tmux and not os.environ.get("TMUX"):
        raise Trouble("--tmux works only inside tmux")
    destination = resuming.Destination(prints, tmux)
    if wanted:
        session = short_forms.chosen(app, wanted, filters)
    elif pick or not (name or is_piped()):
        from ccfind.cli.pick import pick_and_act

        pick_and_act(app, filters, is_quick=True, wishes=wishes, destination=destination)
        return
    else:
        session, *others = sessions_named(app, [name] if name else [])
        if others:
            raise Trouble(f"resume takes one session, and was given {1 + len(others)}")
    resuming.resume(app, session, wishes, destination)
