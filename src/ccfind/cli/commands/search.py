from collections.abc import Sequence
from typing import Any

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import print_rows
from ccfind.render.rows import RANKED_HITS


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
@click.option("--no-wait", "hasty", is_flag=True, help="Answer from what is indexed so far.")
@options.parts
@options.filters
@options.output(RANKED_HITS)
@options.for_fzf
def command(app: App, words: Sequence[str], filters: options.Values, cells: int | None, **how: Any) -> None:
    """Print the 50 sessions that answer WORDS best, best first.

    All words must occur; they may be unfinished, misspelt, or part of a name or path. WORDS may hold
    "quoted phrases", the filters agent:, dir:, branch:, file:, since: and until:, or re:PATTERN.

    After `ccfind index --semantic`, sessions that are close in meaning follow those that have the words.
    """
    hits = app.history.search(" ".join(words), full=app.needs_all, **how, **filters)
    if cells is None:
        print_rows(app, hits, RANKED_HITS)
    else:
        from ccfind.cli.columns import in_lots, print_for_fzf

        print_for_fzf(app, in_lots(hits), cells)
