import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.results import require_any
from ccfind.index.blocks import Block, Lane
from ccfind.index.library import Library
from ccfind.model import Session
from ccfind.render import charts
from ccfind.render.rows import json_line
from ccfind.render.text import Paint
from ccfind.search.filters import Filters, Selection

CHARTED_DAYS = 35
SHOWN_PROJECTS = 10


@options.subcommand("stats", "ccfind stats --since 1m", "ccfind stats --json | jq .agents")
@options.filters
@options.as_json
@options.colour
def command(app: App, filters: Filters, as_json: bool) -> None:
    """Count sessions, messages and disk use, and chart when you work.

    Messages are prompts and replies. The charts count prompts by local day and hour.
    """
    sessions, times = app.library.healing(lambda: _activity(Selection(app.library, filters)))
    require_any(app, sessions, filters)
    moments = [time.localtime(ms // 1000) for ms in times]
    hours = Counter(moment.tm_hour for moment in moments)
    report = {
        **_totals(app.library, sessions, lambda _: "all")["all"],
        "agents": _totals(app.library, sessions, lambda session: session.agent),
        "projects": _totals(app.library, sessions, lambda session: session.project or "-"),
        "days": dict(sorted(Counter(time.strftime("%Y-%m-%d", moment) for moment in moments).items())),
        "hours": [hours[hour] for hour in range(24)],
    }
    app.print([json_line(report)] if as_json else _drawn(report, app.paint))


def _activity(selection: Selection) -> tuple[list[Session], list[int]]:
    scanned, library = selection.scan(_prompt_times), selection.library
    sessions, times = selection.sessions()[: selection.filters.last], []
    for session in sessions:
        stored = library.blocks(session, [Lane.PROMPTS]) if library.text_of(session) else iter(())
        times += [ms or session.updated_ms for ms in scanned.get(session.key) or _prompt_times(stored)]
    return sessions, times


def _prompt_times(blocks: Iterator[Block]) -> list[int | None]:
    entries = (entry for block in blocks if block.lane == Lane.PROMPTS for entry in block.entries)
    return [ms for *_, kind, ms in entries if kind == "prompt"]


def _totals(
    library: Library, sessions: Sequence[Session], group: Callable[[Session], str]
) -> dict[str, Counter[str]]:
    totals: dict[str, Counter[str]] = {}
    for session in sessions:
        size = source.size if (source := library.source(session)) else 0
        totals.setdefault(group(session), Counter()).update(
            sessions=1, messages=session.message_count, bytes=size
        )
    return dict(sorted(totals.items(), key=lambda item: (-item[1]["sessions"], item[0])))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _drawn(report: dict[str, Any], paint: Paint) -> Iterator[str]:
    counts = (_counted(report["sessions"], "session"), _counted(report["messages"], "message"))
    yield ", ".join([*counts, charts.size(report["bytes"])])
    yield from ("", *charts.table("Agent", report["agents"], paint), "")
    projects = list(report["projects"].items())
    yield from charts.table("Project", dict(projects[:SHOWN_PROJECTS]), paint)
    if len(projects) > SHOWN_PROJECTS:
        yield f"and {len(projects) - SHOWN_PROJECTS} more"
    if report["days"]:
        last = date.fromisoformat(max(report["days"]))
        days = [str(last - timedelta(back)) for back in reversed(range(CHARTED_DAYS))]
        axis = f"{days[0]}{days[-1]:>{2 * CHARTED_DAYS - 10}}"
        yield from (
            "",
            *charts.chart("Prompts by day", [report["days"].get(day, 0) for day in days], axis, paint),
        )
        axis = "".join(f"{hour:<6}" for hour in range(0, 24, 3)).rstrip()
        yield from ("", *charts.chart("Prompts by hour", report["hours"], axis, paint))
