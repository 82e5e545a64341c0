from collections.abc import Callable, Sequence

import click

from ccfind.agents import TABLE
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.results import print_results
from ccfind.index.blocks import Lane
from ccfind.model import Trouble
from ccfind.search.filters import Filters, Selection
from ccfind.search.query import Query, parse_query
from ccfind.search.ranked import Results, Search

USUAL_LIMIT = 50


@options.subcommand(
    "search",
    "ccfind search webhook retries",
    """ccfind search '"socket hang up" agent:codex since:2w'""",
)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Always, or never, search by meaning too. By default that is done when words find little.",
)
@options.lanes
@options.filters
@options.output
def command(
    app: App,
    words: Sequence[str],
    semantic: bool | None,
    lanes: set[Lane],
    filters: Filters,
    output: options.Output,
) -> None:
    """Print the 50 sessions that answer WORDS best, best first.

    All words must occur; they may be unfinished, misspelt, or part of a name or path. WORDS may hold
    "quoted phrases", the filters agent:, dir:, branch:, file:, since: and until:, or re:PATTERN.

    After `ccfind index --semantic`, sessions that are close in meaning follow those that have the words.
    """
    query, filters = parse_query(" ".join(words), filters._replace(lost=None), TABLE)
    search = Search(
        Selection(app.library, filters), lanes, filters.last or USUAL_LIMIT, output.wants_every_message
    )
    results = answer(app, search, query, semantic, app.note)
    for line in announcements(results):
        app.note(line)
    print_results(app, results.hits, filters, output)


def answer(
    app: App, search: Search, query: Query, semantic: bool | None, note: Callable[[str], object]
) -> Results:
    """With `semantic` None, by meaning too if that is on and the words need it. The model stays loaded."""
    if semantic is False or not (semantic or app.has_vectors):
        return app.library.healing(lambda: search.run(query))
    from ccfind.search.semantic import require_extra
    from ccfind.search.semantic.blend import blended

    if not app.has_vectors:
        require_extra()
        raise Trouble("search by meaning is off; `ccfind index --semantic` turns it on")
    return app.library.healing(lambda: blended(search, query, bool(semantic), note))


def announcements(results: Results) -> list[str]:
    corrections = (
        f"no session has {old!r}; searched for {new!r} instead" for old, new in results.corrections
    )
    return [*results.query.remarks, *corrections]
