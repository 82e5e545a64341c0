import os

import click

from ccfind.cli import handover, options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.lookup import is_piped, is_wanted, session_named, session_wanted
from ccfind.model import Error, Session
from ccfind.resume.tmux import PLACES


@options.subcommand(
    "resume",
    "ccfind list --here | fzf | ccfind resume",
    "ccfind resume -g ECONNRESET --tmux split",
    cls=options.WithExtraArguments,
)
@options.session("name", required=False, metavar="[SESSION]")
@options.wanted
@click.option("--pick", is_flag=True, help="Choose in the picker, whatever stdin is.")
@click.option(
    "--print", "prints", is_flag=True, help="Check as usual, but print the command instead of running it."
)
@click.option(
    "--tmux", type=click.Choice(PLACES), help="Run it in a new window, a split or the current pane."
)
@options.wishes
@options.filters
def command(
    app: App,
    name: str | None,
    wanted: options.Values,
    pick: bool,
    prints: bool,
    tmux: str | None,
    wishes: options.Values,
    filters: options.Values,
) -> None:
    """Check that a session can be resumed, and hand the terminal to its agent.

    If its folder is gone or it is already running, you are asked what to do. With no SESSION, -s, -g, -q or
    pipe, the picker opens.
    """
    if name and (is_wanted(wanted) or pick):
        raise click.UsageError("Give either SESSION or a way to find it. Quote several words after -s.")
    if tmux and prints:
        raise click.UsageError("Give --print or --tmux, not both.")
    if tmux and not os.environ.get("TMUX"):
        raise Error("--tmux works only inside tmux")
    way = handover.Way(wishes, prints, tmux)
    if is_wanted(wanted):
        handover.resume(app, session_wanted(app, filters, **wanted), way)
    elif pick or not (name or is_piped()):
        handover.pick(app, filters, "quick", way=way)
    else:
        handover.resume(app, _passing(app, session_named(app, name, "resume"), filters), way)


def _passing(app: App, session: Session, filters: options.Values) -> Session:
    """Filters hold for a session that is named, too."""
    given = [name for name, value in filters.items() if value not in (None, False, ())]
    if (
        given
        and not session.lost
        and session.key not in (s.key for s in app.history.sessions(full=False, **filters))
    ):
        raise NothingFound(f"{session.key} does not pass {' and '.join(f'--{name}' for name in given)}")
    return session
