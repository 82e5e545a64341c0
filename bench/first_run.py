"""Starting with no cache, and erasing from the index that this makes."""

import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from statistics import median

from commands import WORD, duration, row
from scratch import Run, Scratch

LONG_SECONDS = 60  # a virtual machine may drop pages that lie idle this long
POLL_SECONDS = 0.2
SMALL_SESSION = 8000  # bytes
# How many sessions have their text stored, once only the words of tool text are still to be indexed.
SEARCHABLE = """SELECT count(*) FROM sessions
    WHERE stage = 2 AND NOT EXISTS (SELECT 1 FROM unindexed WHERE part != 2)"""


def rows(scratch: Scratch, rounds: int) -> Iterator[str]:
    rare = scratch.truth["tool_output"]["text"]
    for label, ours, theirs in (
        ("first `list`", ["list"], ["--json", "--all"]),
        ("first `grep`", ["grep", rare], ["--json", WORD]),
    ):
        runs = []
        for _ in range(rounds):
            _start_anew(scratch)
            runs.append((scratch.run(["ccfind", *ours]), scratch.run(["fr", *theirs])))
        yield row(label, f"first `fr {' '.join(theirs)}`", runs)
    conversations, builds = [], []
    for _ in range(rounds):
        _start_anew(scratch)
        conversation_seconds, build = _index(scratch)
        if build.seconds > LONG_SECONDS:
            scratch.page_in()
        theirs = scratch.run(["fr", "--json"])
        conversations.append((build._replace(seconds=conversation_seconds), theirs))
        builds.append((build, theirs))
    yield row("from nothing until every conversation is searchable", "first `fr --json`", conversations)
    yield row("`index` from nothing, tool text too", "first `fr --json`", builds)
    yield _erasing(scratch, median(build.cpu_seconds for build, _ in builds))
    scratch.use_default_settings()
    yield f"| then the default copies | {duration(scratch.run(['ccfind', 'index']).seconds)} | | | | | |"


def _start_anew(scratch: Scratch) -> None:
    scratch.forget("ccfind")
    scratch.forget("fr")
    scratch.page_in()


def _index(scratch: Scratch) -> tuple[float, Run]:
    """Build the index. Return the seconds until every conversation was searchable, and the whole run."""
    with ThreadPoolExecutor(1) as pool:
        began, running = time.perf_counter(), pool.submit(scratch.run, ["ccfind", "index"])
        while not (wait([running], POLL_SECONDS).done or _searchable(scratch) == len(scratch.files)):
            pass
        return time.perf_counter() - began, running.result()


def _searchable(scratch: Scratch) -> int:
    for path in scratch.cache("ccfind").glob("index-*/index.db"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as index:
            return index.execute(SEARCHABLE).fetchone()[0]
    return 0


def _erasing(scratch: Scratch, build_seconds: float) -> str:
    path = next(path for path in scratch.files if path.stat().st_size >= SMALL_SESSION)
    aside = path.rename(scratch.home / "aside")
    try:
        seconds = scratch.run(["ccfind", "index"]).cpu_seconds
    finally:
        aside.rename(path)
    label = f"erasing a session of {path.stat().st_size / 1000:.0f} kB, in CPU"
    cells = [
        label,
        duration(seconds),
        "the build",
        duration(build_seconds),
        f"{seconds / build_seconds:.2f}x",
    ]
    return f"| {' | '.join(cells)} | | |"
