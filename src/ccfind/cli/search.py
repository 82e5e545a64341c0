from collections.abc import Sequence

import click

from ccfind.agents import TABLE
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.results import print_results
from ccfind.index.blocks import Lane
from ccfind.search.filters import Filters, Selection
from ccfind.search.query import parse_query
from ccfind.search.ranked import Results, Search

USUAL_LIMIT = 50


@options.subcommand(
    "search",
    "ccfind search webhook retries",
    """ccfind search '"socket hang up" agent:codex since:2w'""",
)
@click.argument("words", nargs=-1, required=True)
@options.lanes
@options.filters
@options.output
def command(
    app: App, words: Sequence[str], lanes: set[Lane], filters: Filters, output: options.Output
) -> None:
    """Print the 50 sessions that answer WORDS best, best first.

    All words must occur; they may be unfinished, misspelt, or part of a name or path. WORDS may hold
    "quoted phrases", the filters agent:, dir:, branch:, file:, since: and until:, or re:PATTERN.
    """
    query, filters = parse_query(" ".join(words), filters._replace(lost=None), TABLE)
    search = Search(
        Selection(app.library, filters), lanes, filters.last or USUAL_LIMIT, output.wants_every_message
    )
    results = app.library.healing(lambda: search.run(query))
    for line in announcements(results):
        app.note(line)
    print_results(app, results.hits, filters, output)


def announcements(results: Results) -> list[str]:
    return [
        f"no session has {typed!r}; searched for {meant!r} instead" for typed, meant in results.corrections
    ]
