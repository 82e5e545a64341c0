"""Antigravity CLI: a readable log per conversation, mirroring a database of protobuf steps."""

import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ccfind.agents.base import Agent
from ccfind.model import Event, is_within
from ccfind.reading.database import database_stamp
from ccfind.reading.files import BadFile, Problem
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import obj, read_json, text

STORE = "antigravity-cli"
PARTS = ("brain", "conversations")  # the logs and the databases
LOGS = ("transcript_full.jsonl", "transcript.jsonl")  # the second cuts long values short


class Whereabouts(NamedTuple):
    """A log does not name its workspace: the store's lists may, or else the conversation's database."""

    cwd: str | None
    database: str | None


class Antigravity(Agent):
    yolo_flags = ("--dangerously-skip-permissions",)

    def sources(self, scan: Scan) -> Iterator[Source]:
        brain, conversations = (
            scan.root if os.path.basename(scan.root) == part else os.path.join(scan.root, part)
            for part in PARTS
        )
        logs = {log.id: log for folder in scan.folders(brain) if (log := _log(scan, folder))}
        databases = {_id(path): path for path in scan.files(conversations, ".db")}
        for path in scan.files(conversations, ".pb"):
            if _id(path) not in logs and _id(path) not in databases:
                scan.problems.append(Problem(path, "encrypted, and has no readable log"))
        workspaces = _workspaces(scan) if logs or databases else {}
        for id in sorted({*logs, *databases}):
            if source := logs.get(id) or scan.source(id, databases[id]):
                cwd = workspaces.get(id)
                database = None if cwd and id in logs else databases.get(id)
                stamp = f"{source.stamp} {cwd} {database and database_stamp(scan, database)}"
                yield source._replace(stamp=stamp, extra=Whereabouts(cwd, database))

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.antigravity import log, steps

        reading.cwd, database = source.extra
        if database and not reading.cwd:
            try:
                reading.cwd = steps.workspace(database)
            except (BadFile, FileNotFoundError) as error:
                reading.skip(database, str(error))
        yield from (steps.read if source.path == database else log.read)(source.path, reading)

    def resume(self, source: Source, reading: Reading) -> list[str]:
        return ["agy", "--conversation", source.id]

    def store_for(self, folder: str) -> str:
        parent, name = os.path.split(folder)
        return parent if name in PARTS and os.path.basename(parent) == STORE else folder

    def may_be_in(self, source: Source, folder: str) -> bool:
        cwd = source.extra.cwd or ""
        return not cwd.startswith("/") or is_within(cwd, [folder])


def _id(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _log(scan: Scan, folder: str) -> Source | None:
    id, logs = os.path.basename(folder), os.path.join(folder, ".system_generated", "logs")
    found = (scan.source(id, os.path.join(logs, name)) for name in LOGS)
    return next((source for source in found if source and source.size), None)


def _workspaces(scan: Scan) -> dict[str, str]:
    latest = os.path.join(scan.root, "cache", "last_conversations.json")
    history = os.path.join(scan.root, "history.jsonl")
    found = scan.remember(latest, partial(_latest_in_each, latest)) or {}
    return found | (scan.remember(history, partial(_first_seen_in, history)) or {})


def _latest_in_each(path: str) -> dict[str, str]:
    return {text(id): workspace for workspace, id in obj(read_json(path)).items()}


def _first_seen_in(path: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for line in Reading().records(path):
        if workspace := text(line.get("workspace")):
            found.setdefault(text(line.get("conversationId")), workspace)
    return found


AGENT = Antigravity()
