"""Finding the sessions of Kiro 0.x: a folder per workspace, with an index and a document per session."""

import os
from collections.abc import Iterator
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from ccfind.agents.kiro.names import SAVES, hashed, workspace_of
from ccfind.reading.files import folder_stamp
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import objects, read_json, text, unix_ms

INDEX = "sessions.json"
WORKSPACES = "workspace-sessions"
LIVE_SESSIONS = 8
LIVE_TURNS = 16


class Entry(NamedTuple):
    """What a workspace's index says of a session."""

    title: str = ""
    created_ms: int | None = None
    workspace: str = ""
    hidden: bool = False


def _workspace_folders(scan: Scan) -> list[str]:
    if os.path.basename(os.path.normpath(scan.root)) == WORKSPACES:
        return scan.folders(scan.root)
    # `sessions`, for windows with no folder, is one of these. So is a workspace that was copied elsewhere.
    indexed = [path for path in (scan.root, *scan.folders(scan.root)) if scan.stat(os.path.join(path, INDEX))]
    return scan.folders(scan.root, WORKSPACES) + indexed


def sources(scan: Scan) -> Iterator[Source]:
    for folder in _workspace_folders(scan):
        found = sorted(_listed(scan, folder), key=attrgetter("modified_ms"), reverse=True)
        # A reply grows in a file of its own, and only opening it would tell whose it is. But a turn begins
        # by saving its session: so the newest sessions watch the newest turns, and the others are at rest.
        turns = _turns_stamp(scan, folder, found[0].extra.workspace) if found else ""
        yield from (source._replace(stamp=f"{source.stamp} {turns}") for source in found[:LIVE_SESSIONS])
        yield from found[LIVE_SESSIONS:]


def _listed(scan: Scan, folder: str) -> Iterator[Source]:
    """The sessions of one workspace. Only the files count: an id in the index never becomes a path."""
    index = os.path.join(folder, INDEX)
    entries = scan.remember_by_id(index, partial(_read_index, index)) or {}
    for path in scan.files(folder, ".json"):
        id = os.path.basename(path).removesuffix(".json")
        entry = Entry(*entries.get(id, ()))
        if path != index and not entry.hidden and (source := scan.source(id, path, extra=entry)):
            yield source._replace(stamp=f"{source.stamp} {entry[:3]}")


def _read_index(path: str) -> dict[str, list[Any]]:
    index = read_json(path)
    return {
        text(entry.get("sessionId")): [
            text(entry.get("title")),
            unix_ms(entry.get("dateCreated")),
            text(entry.get("workspaceDirectory")),
            entry.get("hidden") is True,
        ]
        for entry in objects(index.get("sessions") if isinstance(index, dict) else index)
    }


def _turns_stamp(scan: Scan, folder: str, workspace: str) -> str:
    key = os.path.basename(folder)
    name = scan.remember(folder, lambda: hashed(workspace or workspace_of(key) or ""), workspace)
    turns = os.path.join(scan.root, name or "")
    listing = f"{folder_stamp(turns)} {folder_stamp(os.path.join(turns, SAVES))}"
    newest = scan.remember(turns, partial(_newest_turns, scan, turns), listing) or []
    return scan.stamp(*newest)


def _newest_turns(scan: Scan, turns: str) -> list[str]:
    paths = scan.files(turns, ".chat") + scan.files(os.path.join(turns, SAVES), "")
    statuses = {path: scan.stat(path) for path in paths}
    dated = sorted((status.st_mtime_ns, path) for path, status in statuses.items() if status)
    return [path for _, path in dated[-LIVE_TURNS:]]
