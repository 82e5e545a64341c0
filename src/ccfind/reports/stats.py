"""How many sessions, messages and bytes there are, and when the prompts were written."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ccfind.index import Block, Index, Lane
from ccfind.model import Session
from ccfind.search.filters import Selection


def stats(selection: Selection) -> dict[str, Any] | None:
    index, (sessions, times) = selection.index, _activity(selection)
    if not sessions:
        return None
    moments = [time.localtime(ms // 1000) for ms in times]
    hours = Counter(moment.tm_hour for moment in moments)
    return {
        **_totals(index, sessions, lambda _: "all")["all"],
        "agents": _totals(index, sessions, lambda session: session.agent),
        "projects": _totals(index, sessions, lambda session: session.project or "-"),
        "models": _totals(index, sessions, lambda session: session.model or "-"),
        "days": dict(sorted(Counter(time.strftime("%Y-%m-%d", moment) for moment in moments).items())),
        "hours": [hours[hour] for hour in range(24)],
    }


def _activity(selection: Selection) -> tuple[list[Session], list[int]]:
    scanned, index = selection.scan(_prompt_times), selection.index
    sessions, times = selection.sessions()[: selection.filters.last], []
    for session in sessions:
        stored = index.blocks(session, [Lane.PROMPTS]) if index.text_id(session) else iter(())
        times += [ms or session.updated_ms for ms in scanned.get(session.key) or _prompt_times(stored)]
    return sessions, times


def _prompt_times(blocks: Iterator[Block]) -> list[int | None]:
    entries = (entry for block in blocks if block.lane == Lane.PROMPTS for entry in block.entries)
    return [ms for *_, kind, ms in entries if kind == "prompt"]


def _totals(
    index: Index, sessions: Sequence[Session], group: Callable[[Session], str]
) -> dict[str, Counter[str]]:
    totals: dict[str, Counter[str]] = {}
    for session in sessions:
        size = source.size if (source := index.source(session)) else 0
        totals.setdefault(group(session), Counter()).update(
            sessions=1, messages=session.message_count, bytes=size
        )
    return dict(sorted(totals.items(), key=lambda item: (-item[1]["sessions"], item[0])))
