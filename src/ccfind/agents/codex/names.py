"""The names of sessions, which Codex keeps apart from their rollouts."""

import os
from functools import partial

from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan
from ccfind.reading.values import text


def thread_names(scan: Scan) -> dict[str, str]:
    """The names of sessions by id, from the index, or else from the database, which changes all the time."""
    index = os.path.join(scan.root, "session_index.jsonl")
    return scan.remember_by_id(index, partial(_from_index, index)) or _from_newest_database(scan)


def _from_index(path: str) -> dict[str, str]:
    return {text(line.get("id")): text(line.get("thread_name")).strip() for line in Reading().records(path)}


def _from_newest_database(scan: Scan) -> dict[str, str]:
    versions = {
        int(number): path
        for path in scan.files(scan.root, ".sqlite")
        if (number := os.path.basename(path).removeprefix("state_").removesuffix(".sqlite")).isdecimal()
    }
    if not versions:
        return {}
    from ccfind.reading.database import database_stamp

    path = versions[max(versions)]
    return scan.remember_by_id(path, partial(_from_database, path), database_stamp(scan, path)) or {}


def _from_database(path: str) -> dict[str, str]:
    from ccfind.reading.database import columns, read_only

    with read_only(path) as database:
        if "name" not in columns(database, "threads"):
            return {}
        rows = database.execute("SELECT id, name FROM threads WHERE name IS NOT NULL")
        return {text(id): text(name).strip() for id, name in rows}
