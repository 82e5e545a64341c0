from collections.abc import Sequence

import click

from ccfind.agents import TABLE
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.lookup import names_given, sessions_named
from ccfind.cli.output import require_any
from ccfind.model import Error


@options.subcommand(
    "keep",
    "ccfind keep",
    "ccfind keep --here --since 1w",
    "ccfind grep ECONNRESET | ccfind keep -",
    "ccfind keep --forget k3x9a1b",
)
@options.session("names", nargs=-1, metavar="[SESSION]...")
@click.option("--forget", is_flag=True, help="Erase these sessions from the archive and the index instead.")
@click.option("--verify", is_flag=True, help="Compare every byte, and copy again whatever is damaged.")
@click.option(
    "--quiet", is_flag=True, help="Say nothing unless there is trouble, and exit 0 with no session."
)
@options.filters
def command(
    app: App, names: Sequence[str], forget: bool, verify: bool, quiet: bool, filters: options.Values
) -> None:
    """Copy sessions into the archive, where they outlive their agent's clean-up.

    With no SESSION, all that pass the filters; `-` reads rows from stdin. Only what has changed is copied.
    After `ccfind config --keep`, indexing does this by itself.
    """
    is_filtered = any(value not in (None, False, ()) for value in filters.values())
    if (names or forget) and is_filtered:
        raise click.UsageError("Give either SESSION or filters." if names else "--forget takes no filters.")
    if forget:
        if not names:
            raise click.UsageError("Name the session to forget; `-` reads rows from stdin.")
        app.history.forget(names_given(names))
        return
    sessions = list(dict.fromkeys(sessions_named(app, names))) if names else app.history.keepable(**filters)
    if not quiet:
        require_any(app, sessions)
    done = app.history.keep(sessions, verify=verify)
    if done.kept and not quiet:
        app.note(f"{_count(len(done.kept))} in the archive, {len(done.copied)} of them new or changed")
        for agent in dict.fromkeys(session.agent for session in done.unrestorable):
            some = _count(sum(session.agent == agent for session in done.unrestorable))
            where = f"{TABLE[agent].label} has {some} in a database"
            app.note(f"{where}: the conversation is kept, but cannot be restored")
    if done.complaint:
        raise Error(done.complaint)


def _count(sessions: int) -> str:
    return f"{sessions} session{'s' * (sessions != 1)}"
