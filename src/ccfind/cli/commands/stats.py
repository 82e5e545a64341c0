from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import require_any
from ccfind.render import charts
from ccfind.render.rows import json_line


@options.subcommand("stats", "ccfind stats --since 1m", "ccfind stats --json | jq .agents")
@options.filters
@options.as_json
@options.colour
def command(app: App, filters: options.Values) -> None:
    """Count sessions, messages and disk use, and chart when you work.

    Messages are prompts and replies. The charts count prompts by local day and hour.
    """
    report = app.history.stats(**filters) or {}
    require_any(app, report)
    app.print([json_line(report)] if app.as_json else charts.stats(report, app.paint))
