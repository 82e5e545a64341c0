import click

from ccfind.blame.render import BLAMES, LINES, listing
from ccfind.cli import options
from ccfind.cli.app import App, NothingFound
from ccfind.cli.output import lines_of
from ccfind.model import BlamedLine
from ccfind.render.rows import as_object, json_line, rows


@options.subcommand(
    "blame",
    "ccfind blame src/retry.py:42 | head -1 | ccfind read",
    "ccfind blame HEAD~2",
    "ccfind blame '#311'",
    "ccfind blame --annotate src/retry.py | fzf -d '\\t' --preview 'ccfind show {1} --range {2} --tools'",
)
@click.argument("target", type=click.Path(readable=False))
@click.option("--annotate", is_flag=True, help="Print the file's lines instead: key, index, line and text.")
@options.filters
@options.output(BLAMES)
def command(app: App, target: str, annotate: bool, filters: options.Values) -> None:
    """Print the sessions that wrote some lines, a commit or a pull request, likeliest first.

    TARGET is FILE, FILE:LINE, FILE:FIRST-LAST, a git revision, '#NUMBER' or a pull request's URL. A row is
    that of `search`, with the prompt that led to the edit as its snippet, and then the edit's index.
    """
    if not annotate:
        if not (found := app.history.blame(target, full=app.needs_all, **filters)):
            raise _no_evidence(app, target)
        app.print(lines_of(app, found, BLAMES))
        return
    lines = _masked(app, app.history.annotate(target, **filters))
    if not any(line.session for line in lines):
        raise _no_evidence(app, target)
    if app.as_json:
        app.print(json_line(as_object(line, LINES, app.fields)) for line in lines)
    elif app.columns and not app.fields:
        app.print(listing(lines, app.paint))
    else:
        app.print(rows(lines, LINES, app.fields, app.paint))


def _masked(app: App, lines: list[BlamedLine]) -> list[BlamedLine]:
    """Mask the lines as one text too: only its neighbours show that a line is part of a private key."""
    if not app.masks:
        return lines
    harmless = set(app.masked("\n".join(line.text for line in lines)).split("\n"))
    masked = app.masked_rows(lines)
    return [line if line.text in harmless else line._replace(text="[masked]") for line in masked]


def _no_evidence(app: App, target: str) -> NothingFound:
    """Return the error for no answer. It has a message only on a terminal, not for an editor or a script."""
    if app.err.isatty():
        return NothingFound(f"no session is known to have written {target}")
    return NothingFound()
