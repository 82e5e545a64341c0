import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import lines_of, require_any
from ccfind.digest.render import WORK, by_project, markdown, page
from ccfind.search.workspace import repository_of


@options.subcommand(
    "digest",
    "ccfind digest yesterday --markdown",
    "ccfind digest --since monday --here",
    "ccfind digest 'last week' --json | jq -r '.commits[]'",
)
@click.argument("day", required=False, shell_complete=options.Time().shell_complete)
@click.option("--markdown", "as_markdown", is_flag=True, help="Print a list that is ready to paste, masked.")
@options.filters
@options.output(WORK)
def command(app: App, day: str | None, as_markdown: bool, filters: options.Values) -> None:
    """Print what was asked, changed and committed today, by project.

    For another span, give a DAY such as yesterday, friday, 'last week' or a date, or --since and --until.
    Each session that was active then is listed, with the work of that span alone.
    """
    if as_markdown and (app.as_json or app.fields):
        raise click.UsageError("Give --markdown, or --json and --fields, not both.")
    works = app.history.digest(day, full=app.needs_all, **filters)
    has_span = day or filters["since"] or filters["until"]
    require_any(app, works, sought=day if has_span else "today")
    app.masks_by_default |= as_markdown
    if as_markdown:
        app.print(markdown(by_project(list(app.masked_rows(works)), repository_of)))
    elif (cells := app.columns) and not (app.as_json or app.fields):
        app.print(page(by_project(list(app.masked_rows(works)), repository_of), app.paint, cells))
    else:
        app.print(lines_of(app, works, WORK))
