from itertools import chain
from typing import Any

import click

from ccfind.cli import options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.lookup import session_named
from ccfind.cli.output import lines_of
from ccfind.render.messages import MESSAGES


@options.subcommand(
    "messages",
    "ccfind messages k3x9a1b --match ECONNRESET",
    "ccfind messages k3x9a1b | fzf --preview 'ccfind show {1} --range {2} --tools --no-header'",
)
@options.session("name", required=False, metavar="SESSION")
@click.option("--match", metavar="TEXT", default="", help="Only those in which `ccfind search` finds TEXT.")
@click.option("--best", is_flag=True, help="Only the best --match.")
@options.span
@click.option("--last", "--limit", type=click.IntRange(1, 10**9), metavar="N", help="Only the last N.")
@click.option(
    "--around",
    type=click.IntRange(0, 10**9),
    metavar="INDEX",
    help="With --last N: the N around this message instead.",
)
@options.output(MESSAGES)
@options.everywhere
@options.host
def command(app: App, name: str | None, match: str, **how: Any) -> None:
    """Print one row per message of a session, oldest first.

    A row is key, index, time, role, kind and text. `show --range INDEX` prints that message in full.
    """
    if how["best"] and not match:
        raise click.UsageError("--best needs --match.")
    if how["around"] is not None and not how["last"]:
        raise click.UsageError("--around needs --last.")
    session = session_named(app, name, "messages")
    hits = app.history.outline(session, match, **how)
    if not (first := next(hits, None)):
        matching = f" that matches {match!r}" if match else ""
        raise NothingFound(f"the session has no message{matching}")
    app.print(lines_of(app, chain([first], hits), MESSAGES))
