from collections.abc import Sequence
from typing import Any

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import print_found
from ccfind.model import Hit
from ccfind.render.rows import RANKED_HITS


@options.subcommand(
    "search",
    "ccfind search why did the webhook retry twice last week",
    """ccfind search '"socket hang up" agent:codex not:flaky'""",
)
@click.argument("words", nargs=-1, required=True)
@click.option("--all-words", is_flag=True, help="Only sessions that have every word.")
@click.option(
    "--semantic/--no-semantic",
    default=None,
    help="Always, or never, search by meaning too. By default that is done where it can help.",
)
@click.option("--no-wait", "wait", flag_value=False, default=True, help="Answer from what is indexed so far.")
@click.option("--rough", is_flag=True, help="Answer sooner: skip tool text, and weigh fewer sessions.")
@options.parts
@options.filters
@options.host
@options.output(RANKED_HITS)
@options.for_fzf
@options.fold
def command(
    app: App, words: Sequence[str], filters: options.Values, cells: int | None, fold: str | None, **how: Any
) -> None:
    """Print the 50 sessions that answer WORDS best, best first.

    WORDS may be a sentence, keywords or a pasted error. A session need not have them all, and they may be
    unfinished, misspelt, or part of a name or path. A time, such as "last week" or "in March", favours the
    sessions of then. WORDS may hold "quoted phrases", not:WORD, the filters agent:, dir:, branch:, file:,
    model:, tag:, since: and until:, or re:PATTERN.

    What is not indexed yet is indexed first. After `ccfind index --semantic`, meaning counts too.
    """

    def ask() -> list[Hit]:
        hits = app.history.search(" ".join(words), full=app.needs_all, **how, **filters)
        if not how["wait"] and (notice := app.incomplete_notice()):
            app.note(notice)
        return hits

    if cells is None:
        if fold:
            raise click.UsageError("--fold goes with --fzf.")
        print_found(app, ask, RANKED_HITS)
    else:
        from ccfind.cli.columns import in_batches, print_for_fzf
        from ccfind.render.folding import Folding

        hits = ask()
        folding = Folding(app.local.threads() if fold else {})
        print_for_fzf(app, in_batches(folding.by_thread(hits)), cells, folding)
