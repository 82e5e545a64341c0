from collections.abc import Iterable

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.changes import libraries
from ccfind.cli.list import listed
from ccfind.cli.results import lines_of
from ccfind.model import Session
from ccfind.search.filters import Filters


@options.subcommand("watch", "ccfind watch --here", "ccfind watch --json | jq -r .title")
@options.filters
@options.output
def command(app: App, filters: Filters, output: options.Output) -> None:
    """Print a row whenever a session appears or changes.

    It runs until it is interrupted. With --last N, it starts with the N newest sessions.
    """
    known: dict[str, Session] | None = None
    for _ in libraries(app):
        sessions = listed(app, "", filters)
        changed: Iterable[Session] = sessions[: filters.last or 0]
        if known is None:
            app.note("watching for new messages; Ctrl-C stops")
        else:
            changed = (session for session in sessions if session != known.get(session.key))
        app.print(lines_of(app, list(changed)[::-1], output))
        known = {session.key: session for session in sessions}
