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
    Indexing does this by itself for what an agent would delete by default, and after
    `ccfind config --keep` for all.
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
    done = app.history.keep(sessions, verify=verify)
    damaged = _unlisted_damage(app) if verify and not (names or is_filtered) else []
    if not (quiet or damaged):
        require_any(app, sessions)
    if done.kept and not quiet:
        app.note(f"{_count(len(done.kept))} in the archive, {len(done.copied)} of them new or changed")
        for agent in dict.fromkeys(session.agent for session in done.unrestorable):
            some = _count(sum(session.agent == agent for session in done.unrestorable))
            where = f"{TABLE[agent].label} has {some} in a database or a shared file"
            app.note(f"{where}: the conversation is kept, but cannot be restored")
    if done.complaint or damaged:
        raise Error("; ".join(filter(None, (done.complaint, *damaged))))


def _unlisted_damage(app: App) -> list[str]:
    """Describe the copies that are too damaged to be listed, and so to be verified one by one."""
    from ccfind.archive import Archive, health

    setup = app.history.local.setup()
    return health.unreadable_folders(Archive(setup.data_folder, setup.cache_folder), TABLE)


def _count(sessions: int) -> str:
    return "1 session" if sessions == 1 else f"{sessions} sessions"
