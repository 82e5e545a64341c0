"""Antigravity CLI: a readable log per conversation, mirroring a database of protobuf steps."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ccfind.agents.antigravity.tools import TOOLS
from ccfind.agents.base import Agent, Holdings
from ccfind.reading.database import database_stamp
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import descendants, read_logs
from ccfind.reading.files import BadFile, Problem
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, obj, read_json, text

STORE = "antigravity-cli"
PARTS = ("brain", "conversations")  # the logs and the databases
CREATED = r"(?:(?:Created|Completed) At: .*\n)*\s*Created the following subagents:"
LOGS = ("transcript_full.jsonl", "transcript.jsonl")  # the second cuts long values short
NEEDS_DATABASE = "agy resumes from its database in `conversations`, which is not kept"


class ConversationFiles(NamedTuple):
    """Where a conversation's workspace and subagents are found, since its log does not name the workspace."""

    cwd: str | None
    database: str | None
    subagents: Sequence[str] = ()  # their logs, or else their databases


class Antigravity(Agent):
    tools = TOOLS
    yolo_flags = ("--dangerously-skip-permissions",)

    def sources(self, scan: Scan) -> Iterator[Source]:
        brain, conversations = map(scan.part, PARTS)
        logs = {log.id: log for folder in scan.folders(brain) if (log := _log(scan, folder))}
        databases = {_id(path): path for path in scan.files(conversations, ".db")}
        for path in scan.files(conversations, ".pb"):
            if _id(path) not in logs and _id(path) not in databases:
                scan.problems.append(Problem(path, "encrypted, and has no readable log"))
        found = {
            id: log for id, path in databases.items() if id not in logs and (log := scan.source(id, path))
        }
        found |= logs
        latest, typed_in = _workspaces(scan) if found else ({}, {})
        # Only a parent's log marks a subagent. None is opened if the person typed in every conversation.
        children = {id: _children(scan, log) for id, log in logs.items() if found.keys() - typed_in.keys()}
        for id in sorted(found.keys() - {child for ids in children.values() for child in ids}):
            source, cwd = found[id], typed_in.get(id) or latest.get(id)
            database = None if cwd and id in logs else databases.get(id)
            subagents = [found[child] for child in descendants(id, children) if child in found]
            stamps = [member.stamp for member in (source, *subagents)]
            stamp = f"{' '.join(stamps)} {cwd} {database and database_stamp(scan, database)}"
            yield source._replace(
                stamp=stamp, extra=ConversationFiles(cwd, database, [s.path for s in subagents])
            )

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.antigravity import log, steps

        def events(path: str) -> Iterator[Event]:
            return (steps.read if path.endswith(".db") else log.read)(path, reading)

        cwd, database, subagents = source.extra
        try:
            yield Facts(cwd=cwd or (database and steps.workspace(database)))
        except (BadFile, FileNotFoundError) as error:
            reading.skip(database, str(error))
        yield from read_logs(source.path, subagents, reading, events)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["agy", "--conversation", source.id]

    def holdings(self, source: Source) -> Holdings | None:
        if source.path == source.extra.database:
            return None
        logs = [log for log in (source.path, *source.extra.subagents) if not log.endswith(".db")]
        folders = [os.path.normpath(os.path.join(log, *[os.pardir] * 3)) for log in logs]
        encrypted = os.path.join(source.root, "conversations", f"{source.id}.pb")
        return Holdings([*folders, encrypted], caveat=NEEDS_DATABASE)

    def store_for(self, folder: str) -> str:
        parent, name = os.path.split(folder)
        return parent if name in PARTS and os.path.basename(parent) == STORE else folder

    def listed_cwd(self, source: Source) -> str | None:
        return text(source.extra.cwd)


def _id(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _log(scan: Scan, folder: str) -> Source | None:
    id, logs = os.path.basename(folder), os.path.join(folder, ".system_generated", "logs")
    found = (scan.source(id, os.path.join(logs, name)) for name in LOGS)
    return next((source for source in found if source and source.size), None)


def _children(scan: Scan, log: Source) -> list[str]:
    def invoked() -> list[str]:
        steps = Reading().records_with(log.path, b"conversationId")
        notes = (text(step.get("content")) for step in steps if _starts_subagents(step))
        return [
            id for note in notes for id in re.findall(r'"conversationId":\s*"([\w-]+)"', note) if id != log.id
        ]

    return scan.remember(log.path, invoked, log.stamp) or []


def _starts_subagents(step: Json) -> bool:
    """Return whether a step names new subagents. Since 1.1.14, only its text tells."""
    if step.get("type") == "GENERIC":
        return bool(re.match(CREATED, text(step.get("content"))))
    return step.get("type") == "INVOKE_SUBAGENT"


def _workspaces(scan: Scan) -> tuple[dict[str, str], dict[str, str]]:
    """Two maps of conversation to workspace: from each workspace's latest, and from the input history."""
    latest = os.path.join(scan.root, "cache", "last_conversations.json")
    history = os.path.join(scan.root, "history.jsonl")
    return (
        scan.remember(latest, partial(_latest_in_each, latest)) or {},
        scan.remember(history, partial(_first_seen_in, history)) or {},
    )


def _latest_in_each(path: str) -> dict[str, str]:
    return {text(id): workspace for workspace, id in obj(read_json(path)).items()}


def _first_seen_in(path: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for line in Reading().records(path):
        if workspace := text(line.get("workspace")):
            found.setdefault(text(line.get("conversationId")), workspace)
    return found


AGENT = Antigravity()
