from collections.abc import Sequence

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.results import print_results
from ccfind.model import Session
from ccfind.search.filters import Filters, Selection


@options.subcommand(
    "list",
    "ccfind list | fzf --preview 'ccfind show {1}' | ccfind resume-cmd",
    "ccfind list auth --since 2w --here",
)
@click.argument("words", nargs=-1)
@options.filters
@click.option("--lost", is_flag=True, help="List instead the sessions of which only the prompts survive.")
@options.output
def command(app: App, words: Sequence[str], filters: Filters, lost: bool, output: options.Output) -> None:
    """Print one row per session, newest first.

    WORDS must all occur in the title, first prompt, project or branch. If no session has them, near
    matches are listed instead.
    """
    filters = filters._replace(lost=lost)
    if words or filters != Filters() or output != options.Output(False, None):
        print_results(app, listed(app, " ".join(words), filters), filters, output)
        return
    parts = app.library.sessions_as_known()
    print_results(app, next(parts, []), filters, output)
    app.out.flush()
    for part in parts:
        print_results(app, part, filters, output)


def listed(app: App, words: str, filters: Filters) -> Sequence[Session]:
    sessions = app.library.healing(lambda: Selection(app.library, filters).sessions())
    if not words.strip():
        return sessions
    from ccfind.search.names import named

    sessions, is_fuzzy = named(sessions, words)
    if is_fuzzy:
        app.note(f"no session has {words!r}; these are fuzzy matches")
    return sessions
