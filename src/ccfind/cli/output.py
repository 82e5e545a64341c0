"""Printing what a listing command found, or saying why there is nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import chain

from ccfind.cli.app import App, NothingFound
from ccfind.model import Error, Hit, Session
from ccfind.render.rows import RowType, as_object, json_line, rows


def print_rows(app: App, results: Sequence[object], row_type: RowType, what: str = "sessions") -> None:
    require_any(app, results, what=what)
    app.print(lines_of(app, results, row_type))


def print_in_parts(app: App, parts: Iterator[Sequence[object]], row_type: RowType) -> None:
    """Print rows as each part arrives. A terminal waits for all parts, which decide the column widths."""
    print_rows(app, [*chain.from_iterable(parts)] if app.columns else next(parts, []), row_type)
    app.out.flush()
    app.print(lines_of(app, chain.from_iterable(parts), row_type))


def print_found(app: App, ask: Callable[[], Sequence[Session | Hit]], row_type: RowType) -> None:
    """Print an answer to which other hosts may add. The rows of a late host follow the rest."""
    finder, printed = app.history.finder, set[str]()
    if not finder.hosts():
        print_rows(app, ask(), row_type)
        return
    row_type = row_type._replace(columns=(*row_type.columns, "host"))

    def print_new(results: Sequence[Session | Hit]) -> None:
        keyed = {(found.session if isinstance(found, Hit) else found).key: found for found in results}
        app.print(lines_of(app, [found for key, found in keyed.items() if key not in printed], row_type))
        app.out.flush()
        printed.update(keyed)

    finder.early = print_new
    results = ask()
    require_any(app, results)
    print_new(results)


def lines_of(
    app: App, results: Iterable[object], row_type: RowType, is_endless: bool = False
) -> Iterator[str]:
    results = app.masked_rows(results)
    if app.as_json and app.answers_host:
        return (json_line(as_object(r, row_type, app.fields) | _unasked_fields(app, r)) for r in results)
    if app.as_json:
        return (json_line(as_object(found, row_type, app.fields)) for found in results)
    if cells := app.columns:
        from ccfind.render.table import Table

        return Table(row_type, app.fields, app.paint, cells, is_endless).lines(results)
    return rows(results, row_type, app.fields, app.paint)


def _unasked_fields(app: App, found: object) -> dict[str, object]:
    """Return the fields that another machine cannot ask for, because an older host would refuse them."""
    session = found.session if isinstance(found, Hit) else found
    assert isinstance(session, Session)
    return {
        "model": session.model,
        "bytes": session.bytes,
        "automated": bool(session.automated),
        "thread": app.local.threads().get(session.key),
        "tags": list(session.tags),
        "pinned": session.pinned,
        "hidden": session.hidden,
    }


def require_any(app: App, results: Sized, sought: str | None = None, what: str = "sessions") -> None:
    """Raise if nothing was found, and tell of agents that were asked for but may not be read."""
    if advice := app.history.finder.unread_agents(found_any=bool(results)):
        if not results:
            raise Error(advice)
        app.note(advice)
    if not results:
        for_query = f" for {sought!r}" if sought else ""
        raise NothingFound(f"no {what} found{for_query}{app.history.finder.why_nothing()}")
