from collections.abc import Sequence

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.lookup import sessions_named
from ccfind.cli.output import lines_of
from ccfind.render.rows import SESSIONS


@options.subcommand(
    "label",
    "ccfind label k3x9a1b --name 'Webhook retries' --pin",
    "ccfind grep ECONNRESET | ccfind label --tag network",
    "ccfind list --hidden | ccfind label --unhide",
)
@options.session("names", nargs=-1, metavar="[SESSION]...")
@click.option("--name", metavar="TEXT", help="Show this as the title. An empty name removes the name.")
@click.option("--tag", multiple=True, metavar="TAG", help="Add this tag.")
@click.option("--untag", multiple=True, metavar="TAG", help="Remove this tag.")
@click.option("--pin", is_flag=True, help="Put the session at the head of the picker's plain list.")
@click.option("--unpin", is_flag=True, help="Undo --pin.")
@click.option("--hide", is_flag=True, help="Leave the session out of every answer. Its key still works.")
@click.option("--unhide", is_flag=True, help="Undo --hide.")
@options.output(SESSIONS)
@options.everywhere
def command(
    app: App,
    names: Sequence[str],
    name: str | None,
    tag: Sequence[str],
    untag: Sequence[str],
    pin: bool,
    unpin: bool,
    hide: bool,
    unhide: bool,
) -> None:
    """Name, tag, pin or hide sessions.

    With no SESSION, it reads rows from stdin. All the sessions are changed, or none. With --json or
    --fields it prints them as they are then. Nothing is written in an agent's store.
    """
    prints = app.as_json or app.fields
    if name is None and not (tag or untag or pin or unpin or hide or unhide or prints):
        raise click.UsageError("Give --name, --tag, --untag, --pin, --unpin, --hide or --unhide.")
    pinned, hidden = _switch("pin", pin, unpin), _switch("hide", hide, unhide)
    sessions = sessions_named(app, names)
    labelled = app.history.label(sessions, name=name, tag=tag, untag=untag, pin=pinned, hide=hidden)
    if prints:
        app.print(lines_of(app, labelled, SESSIONS))


def _switch(name: str, on: bool, off: bool) -> bool | None:
    if on and off:
        raise click.UsageError(f"Give --{name} or --un{name}, not both.")
    return on if on or off else None
