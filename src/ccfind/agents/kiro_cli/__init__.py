"""Kiro CLI: v1 in SQLite and v2 in JSONL. Its v3 engine shares the editor's store, which `kiro` reads."""

import os
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.agents.kiro_cli import v2
from ccfind.agents.kiro_cli.tools import TOOLS
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source

DATABASE = "data.sqlite3"


class KiroCli(Agent):
    tools = TOOLS
    yolo_flags = ("--trust-all-tools",)
    appends = True
    profile = ("KIRO_HOME", ".kiro")

    def sources(self, scan: Scan) -> Iterator[Source]:
        yield from v2.sources(scan, _log_folder(scan.root))
        database = os.path.join(scan.root, DATABASE)
        if scan.stat(database):
            from ccfind.agents.kiro_cli import v1

            yield from v1.sources(scan, database)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        if source.path.endswith(DATABASE):
            from ccfind.agents.kiro_cli import v1

            return v1.read(source, reading)
        return v2.read(source, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        id = source.id if source.path.endswith(DATABASE) else v2.id_of(source.path)
        return ["kiro-cli", "chat", "--resume-id", id]

    def holdings(self, source: Source) -> Holdings | None:
        if source.path.endswith(DATABASE):
            return None
        return Holdings(
            [path for log in (source.path, *source.extra) for path in (log, log.removesuffix("l"))]
        )

    def store_for(self, folder: str) -> str:
        parent, name = os.path.split(folder)  # what v3 has imported lies beside `cli`
        return parent if (os.path.basename(parent), name) == ("sessions", "cli") else folder

    def listed_cwd(self, source: Source) -> str | None:
        return source.extra.cwd if source.path.endswith(DATABASE) else None

    def environment(self, root: str) -> dict[str, str]:
        folder = _log_folder(root)
        home = folder.removesuffix(os.path.join(os.sep, "sessions", "cli"))
        return super().environment(home) if home != folder else {}


def _log_folder(root: str) -> str:
    nested = (os.path.join(root, "sessions", "cli"), os.path.join(root, "cli"))
    return next(filter(os.path.isdir, nested), os.path.normpath(root))


AGENT = KiroCli()
