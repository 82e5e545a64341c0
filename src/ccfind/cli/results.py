"""Printing what a listing command found, or saying why there is nothing."""

from collections.abc import Iterator, Sequence

from ccfind.agents import TABLE
from ccfind.cli.app import COLOURS, App, NothingFound
from ccfind.cli.options import Output
from ccfind.model import Hit, Session, Trouble
from ccfind.render.rows import COLUMNS, as_object, json_line, rows
from ccfind.search.filters import Filters


def lines_of(app: App, results: Sequence[Session | Hit], output: Output) -> Iterator[str]:
    if output.as_json:
        objects = (as_object(found, app.resume_argv, output.fields) for found in results)
        return map(json_line, objects)
    usual = [*COLUMNS, "snippet"] if results and isinstance(results[0], Hit) else COLUMNS
    return rows(results, output.fields or usual, app.resume_argv, app.paint, COLOURS)


def print_results(app: App, results: Sequence[Session | Hit], filters: Filters, output: Output) -> None:
    require_any(app, results, filters)
    app.print(lines_of(app, results[: filters.last], output))


def require_any(app: App, results: Sequence[object], filters: Filters, sought: str | None = None) -> None:
    """Also tells of agents that were asked for but may not be read."""
    closed = dict.fromkeys(
        place.agent
        for place in app.library.ledger.places
        if place.agent in (filters.agents or ()) and place.access != "allowed"
        if place.exists() or not results
    )
    advice = "; ".join(
        f"{TABLE[agent].label} is not enabled: run `ccfind config` to let ccfind read its own folder"
        if app.settings.of(agent).enabled
        else f"{agent} is disabled: run `ccfind config --enable {agent}`"
        for agent in closed
        if not (app.settings.of(agent).enabled and app.is_demo)
    )
    if advice and not results:
        raise Trouble(advice)
    if advice:
        app.note(advice)
    if not results:
        raise NothingFound(f"no sessions found{f' for {sought!r}' if sought else ''}{_why(app, filters)}")


def _why(app: App, filters: Filters) -> str:
    library = app.library
    sessions = [s for s in library.sessions(provisional=True) if filters.lost in (None, s.lost)]
    confined = " in this workspace (--all looks everywhere)" if library.scope.workspace else ""
    if not confined and not any(filters.agents is None or s.agent in filters.agents for s in sessions):
        is_unexpected = filters.agents or any(library.ledger.survey.sources.values())
        return "; `ccfind doctor` tells where it looked and what was skipped" if is_unexpected else ""
    if sessions and not any(map(filters.accepts, sessions)):
        return f": the filters leave none of {len(sessions)}{confined}"
    return confined
