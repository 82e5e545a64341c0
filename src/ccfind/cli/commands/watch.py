from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.live import changed_sessions
from ccfind.cli.output import lines_of
from ccfind.render.rows import SESSIONS


@options.subcommand("watch", "ccfind watch --here", "ccfind watch --json | jq -r .title")
@options.filters
@options.output(SESSIONS)
def command(app: App, filters: options.Values) -> None:
    """Print a row whenever a session appears or changes.

    It runs until it is interrupted. With --last N, it starts with the N newest sessions.
    """
    batches = changed_sessions(app.history, app.is_being_read, full=app.needs_all, **filters)
    for count, sessions in enumerate(batches):
        if not count:
            app.note("watching for new messages; Ctrl-C stops")
        app.print(lines_of(app, sessions, SESSIONS, is_endless=True))
        app.out.flush()
