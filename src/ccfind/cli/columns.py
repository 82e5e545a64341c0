"""Printing sessions and hits as the picker shows them."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, count, islice

import click

from ccfind.cli.app import App
from ccfind.cli.output import require_any
from ccfind.model import Hit, Session
from ccfind.render.columns import FIRST_ROWS, Columns, Extras
from ccfind.render.folding import Folding
from ccfind.render.text import Paint
from ccfind.search.workspace import repository_of

MOST_TOLD_APART = 100  # telling two alike sessions apart costs a read of each


def columns(app: App, cells: int, paint: Paint) -> Columns:
    history, asked = app.history, count()
    is_indexed = cache(history.local.is_indexed)

    def mark(session: Session) -> str:
        return ", ".join(caution.word for caution in history.conversation(session).cautions() if caution.word)

    def last_prompt(session: Session) -> str:
        is_cheap = next(asked) < MOST_TOLD_APART and is_indexed()
        return (
            "".join(app.masked(message.text) for _, message in history.conversation(session).prompts(1))
            if is_cheap
            else ""
        )

    return Columns(cells, paint, Extras(mark, repository_of, last_prompt))


def in_batches(hits: Sequence[Hit]) -> list[Sequence[Hit]]:
    """Split hits into batches that are laid out apart, so the first rows look the same when more follow."""
    return [hits[start : start + FIRST_ROWS] for start in range(0, len(hits), FIRST_ROWS)]


def print_sessions_for_fzf(
    app: App, parts: Iterable[Sequence[Session]], cells: int, folds_automated: bool, limit: int | None
) -> None:
    """Print a folded list of at most `limit` rows."""
    parts = iter(parts)
    first = next(parts, [])  # reading it brings the index, and so the threads, up to date
    folding = Folding(app.local.threads())
    whole: Iterable[Sequence[Session]] = chain([first], parts)
    if limit:  # in a first run the rest takes seconds to read, so it is left out if the newest will do
        is_enough = len(Folding(folding.threads).plain_list(first[: 2 * limit], folds_automated)) >= limit
        whole = [first] if is_enough else [list(chain.from_iterable(whole))]
    print_for_fzf(app, (folding.plain_list(part, folds_automated)[:limit] for part in whole), cells, folding)


def print_for_fzf(
    app: App, parts: Iterable[Sequence[Session | Hit]], cells: int, folding: Folding | None = None
) -> None:
    if app.as_json or app.fields:
        raise click.UsageError("--fzf goes with neither --json nor --fields.")
    parts, layout = iter(parts), columns(app, cells, app.paint)
    if folding:
        layout = layout._replace(folded=folding.others)
    first = next(parts, [])
    require_any(app, first)
    for part in chain([first], parts):
        rows = layout.for_fzf([app.masked(found) for found in part])
        while some := "".join(islice(rows, 50)):
            app.out.write(some)
        app.out.flush()
    if folding and folding.notice():
        app.note(folding.notice())
