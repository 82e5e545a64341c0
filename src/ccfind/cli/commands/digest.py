import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import lines_of, require_any
from ccfind.digest.outline import by_project
from ccfind.digest.render import WORK, markdown, page
from ccfind.search.workspace import repository_of


@options.subcommand(
    "digest",
    "ccfind digest yesterday --markdown",
    "ccfind digest --since monday --here",
    "ccfind digest 'last week' --json | jq -r '.commits[]'",
)
@click.argument("day", required=False, shell_complete=options.Time().shell_complete)
@click.option("--markdown", "as_markdown", is_flag=True, help="Print a list that is ready to paste, masked.")
@click.option("--prompts", is_flag=True, help="Add what was asked and the files that were changed.")
@options.filters
@options.output(WORK)
def command(app: App, day: str | None, as_markdown: bool, prompts: bool, filters: options.Values) -> None:
    """Print what was done today and what was left open, by project.

    For another span, give a DAY such as yesterday, friday, 'last week' or a date, or --since and --until.
    Each thread that was active then is listed, with the commits and pull requests of that span alone, and
    automated runs are counted. A pipe gets a row for each session.
    """
    if as_markdown and (app.as_json or app.fields):
        raise click.UsageError("Give --markdown, or --json and --fields, not both.")
    works = app.history.digest(day, full=app.needs_all, **filters)
    has_span = day or filters["since"] or filters["until"]
    require_any(app, works, sought=day if has_span else "today")
    app.masks_by_default |= as_markdown
    if not as_markdown and (app.as_json or app.fields or not app.columns):
        app.print(lines_of(app, works, WORK))
        return
    shown = list(map(app.masked, works))
    projects = by_project(shown, app.local.threads(), repository_of, folds_automated=not filters["automated"])
    if as_markdown:
        app.print(markdown(projects, prompts))
    else:
        app.print(page(projects, app.paint, app.columns or 80, prompts))
