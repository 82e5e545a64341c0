"""OpenCode: split JSON files up to 1.1, then one SQLite file, whose schema changed again in 2.0."""

import os
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.agents.opencode.tools import TOOLS
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.system.machine import Machine

SPLIT_JSON = 0  # a source's rank is its generation: the newest that has an id is the session
DATABASE = "opencode.db"


class OpenCode(Agent):
    tools = TOOLS
    fork_flags = ("--fork",)
    fork_advice = "in OpenCode 2, resume it and type /fork"
    yolo_flags = ("--auto",)
    resumes_anywhere = True
    keeps_folder = True

    def sources(self, scan: Scan) -> Iterator[Source]:
        root = _resolved(scan.root)
        for path in _databases(scan, root):
            from ccfind.agents.opencode import sqlite

            yield from sqlite.sources(scan, path)
        if storage := _storage(root):
            from ccfind.agents.opencode import split

            yield from split.sources(scan, storage)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.opencode import split, sqlite

        is_split = source.path.endswith(".json") if source.orphan else source.rank == SPLIT_JSON
        return (split.read if is_split else sqlite.read)(source, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["opencode", "--session", source.id]

    def holdings(self, source: Source) -> Holdings | None:
        from ccfind.agents.opencode import split

        return split.holdings(source) if source.rank == SPLIT_JSON else None

    def fork(self, resume: list[str], root: str | None) -> list[str] | None:
        """The argv that forks a session, or None if the tables show OpenCode 2, which has no such flag."""
        from ccfind.agents.opencode import sqlite

        if root and any(map(sqlite.is_of_v2, _databases(Scan(root), _resolved(root)))):
            return None
        return super().fork(resume, root)

    def store_for(self, folder: str) -> str:
        parent, name = os.path.split(folder)  # the messages lie beside `session`
        return parent if name == "session" and _storage(parent) == parent else folder

    def environment(self, root: str) -> dict[str, str]:
        path = _resolved(root)
        if os.path.isdir(path):
            if _is_data_folder(path):
                return {}
            path = os.path.join(path, DATABASE)
        return {"OPENCODE_DB": path} if os.path.isfile(path) else {}


def _data_folder() -> str:
    return Machine.current().xdg_data("opencode")


def _is_data_folder(path: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(_data_folder())


def _relative_database() -> str | None:
    named = Machine.current().var("OPENCODE_DB")
    return named if named and not os.path.isabs(named) else None


def _resolved(root: str) -> str:
    """The real path of a root. A relative OPENCODE_DB counts from the data folder, not the current one."""
    named = _relative_database()
    if named and os.path.abspath(root) == os.path.abspath(named):
        return os.path.join(_data_folder(), named)
    return root


def _databases(scan: Scan, root: str) -> list[str]:
    if not os.path.isdir(root):
        return [root]
    names = ("opencode", f"{os.path.basename(root).lstrip('.')}.db")  # a fork names it after itself
    found = [path for path in scan.files(root, ".db") if os.path.basename(path).startswith(names)]
    # Seen from the current folder a relative name seldom exists, so it may never arrive as a root.
    if (named := _relative_database()) and _is_data_folder(root):
        found.append(os.path.join(root, named))
    return list(dict.fromkeys(found))


def _storage(root: str) -> str | None:
    """The `storage` folder, given the one above it or itself."""
    for folder in (os.path.join(root, "storage"), root):
        if os.path.isdir(os.path.join(folder, "session")) and os.path.isdir(os.path.join(folder, "message")):
            return folder
    return None


AGENT = OpenCode()
