"""The text of `stats`: tables and small charts."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from ccfind.render.text import BOLD, CYAN, DIM, Paint, one_line, padded

LEVELS = " ▁▂▃▄▅▆▇█"
NAME_CELLS, BAR_CELLS, HEIGHT = 24, 20, 3
CHARTED_DAYS = 35
SHOWN_PROJECTS = 10


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5 or unit == "GB":
            break
        count /= 1000
    return f"{count:.{0 if unit == 'B' or count >= 99.95 else 1}f} {unit}"


def table(title: str, totals: Mapping[str, Mapping[str, int]], paint: Paint) -> Iterator[str]:
    yield paint(f"{title:<{NAME_CELLS}} {'sessions':>9} {'messages':>9} {'disk':>9}", BOLD)
    most = max(total["sessions"] for total in totals.values())
    for name, total in totals.items():
        bar = paint("▇" * max(1, round(BAR_CELLS * total["sessions"] / most)), CYAN)
        numbers = f"{total['sessions']:>9,} {total['messages']:>9,} {size(total['bytes']):>9}"
        yield f"{padded(one_line(name), NAME_CELLS)} {numbers}  {bar}"


def chart(title: str, counts: Sequence[int], axis: str, paint: Paint) -> Iterator[str]:
    """Yield a bar chart with a column, two cells wide, for each count."""
    most = max(counts)
    yield paint(title, BOLD) + paint(f"  (the highest is {most:,})", DIM)
    eighths = [max(1, round(8 * HEIGHT * count / most)) if count else 0 for count in counts]
    for floor in reversed(range(HEIGHT)):
        yield paint(
            "".join(LEVELS[min(8, max(0, level - 8 * floor))] * 2 for level in eighths).rstrip(), CYAN
        )
    yield paint(axis, DIM)


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def stats(report: dict[str, Any], paint: Paint) -> Iterator[str]:
    counts = (_counted(report["sessions"], "session"), _counted(report["messages"], "message"))
    yield ", ".join([*counts, size(report["bytes"])])
    yield from ("", *table("Agent", report["agents"], paint), "")
    if set(report["models"]) != {"-"}:
        yield from (*table("Model", report["models"], paint), "")
    projects = list(report["projects"].items())
    yield from table("Project", dict(projects[:SHOWN_PROJECTS]), paint)
    if len(projects) > SHOWN_PROJECTS:
        yield f"and {len(projects) - SHOWN_PROJECTS} more"
    if report["days"]:
        today = str(date.today())  # a later day comes from a wrong clock
        last = date.fromisoformat(max((day for day in report["days"] if day <= today), default=today))
        days = [str(last - timedelta(back)) for back in reversed(range(CHARTED_DAYS))]
        axis = f"{days[0]}{days[-1]:>{2 * CHARTED_DAYS - 10}}"
        yield from (
            "",
            *chart("Prompts by day", [report["days"].get(day, 0) for day in days], axis, paint),
        )
        if later := sum(count for day, count in report["days"].items() if day > today):
            yield paint(f"and {_counted(later, 'prompt')} dated in the future", DIM)
        axis = "".join(f"{hour:<6}" for hour in range(0, 24, 3)).rstrip()
        yield from ("", *chart("Prompts by hour", report["hours"], axis, paint))
