"""OpenClaw: Pi's entries, first in JSONL files and later in a SQLite file for each of its agents.

That file also holds credentials, so only the tables named here are touched.
"""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ccfind.agents.base import Agent, Holdings
from ccfind.agents.pi_builds import PiBuild
from ccfind.model import Message
from ccfind.reading.database import read_only, tables
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import Member, heads, if_readable, interleaved
from ccfind.reading.files import DOCUMENT_LIMIT, BadFile, digest
from ccfind.reading.lines import Reading
from ccfind.reading.messages import untyped
from ccfind.reading.rows import ROW_SIZE, row_sources, select
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs
from ccfind.reading.values import Json, content_text, loads, obj, read_json, text, unix_ms

DATABASE = os.path.join("agent", "openclaw-agent.sqlite")
INDEX = "sessions.json"
CHAT = "current_session_id label spawned_by fork_source_session_id"
LOG_NAME = r"([^.]+)\.jsonl(\.reset\..+)?"
# What the gateway puts before a person's words: queued notices, blocks about the sender, and the time.
ENVELOPE = (
    r"(?:System(?: \(untrusted\))?: \[.*\n+"
    r"|[^\n]*\(untrusted[^\n]*\):\n```json\n(?s:.*?)\n```\s*"
    r"|.* ⟦openclaw:ctx⟧\n(?:```json\n(?s:.*?)\n```|(?:.+\n)*)\s*"
    r"|Context:\n<active_memory_plugin>(?s:.*?)</active_memory_plugin>\s*"
    r"|Delivery: .*`message.*\n+"
    r"|\[(?:Chat messages since|Recent chat messages).*(?s:.*?)\[Current message - respond to this\]\s*"
    r"|\[[^\]\n]*\d{4}-\d\d-\d\d[ T]\d\d:\d\d[^\]\n]*\] )*"
)
TRAILER = r"\n\[message_id: [^\]\n]*\]\Z|\nContext: ⟦openclaw:ctx⟧\n(?s:.*)"
UNTYPED = (
    "[cron:", "Read HEARTBEAT.md", "[OpenClaw ", "[Inter-session message]",
    "A new session was started via /new or /reset", "Pre-compaction memory flush",
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "Follow the heartbeat monitor scratch",
)  # fmt: skip
SILENT_REPLIES = ("HEARTBEAT_OK", "NO_REPLY")
REPLACED = "OpenClaw has moved on from this session: this opens the present one of its chat"
FILE = "path file_path"
TOOLS = Toolbox({
    "exec bash": runs("command", "workdir"),
    "read ls": reads(FILE),
    "grep find": reads("path", about="pattern"),
    "edit": edits(FILE, "oldText old_string", "newText new_string", each="edits"),
    "write": edits(FILE, added="content"),
    "apply_patch": patches("input"),
    "web_search web_fetch memory_search sessions_spawn": other("query url task"),
})  # fmt: skip
BUILD = PiBuild(TOOLS, ("leaf", "reset"))


class LogFiles(NamedTuple):
    subagents: list[str]
    key: str  # the key of the chat whose current session this is; empty once it has been replaced
    label: str


class OpenClaw(Agent):
    tools = TOOLS
    profile = ("OPENCLAW_STATE_DIR", ".openclaw")
    resumes_anywhere = True
    keeps_folder = True

    def sources(self, scan: Scan) -> Iterator[Source]:
        for folder in scan.folders(scan.part("agents")):
            yield from row_sources(scan, os.path.join(folder, DATABASE), _members, rank=1)
            yield from _file_sources(scan, os.path.join(folder, "sessions"))

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        if isinstance(source.extra, LogFiles):
            children = (
                if_readable(path, reading, _events(reading.records(path), path, reading))
                for path in source.extra.subagents
            )
            yield from interleaved(_events(reading.records(source.path), source.path, reading), children)
            yield _facts(source.extra.key, source.extra.label, bool(source.extra.key))
            return
        with read_only(source.path) as database:
            own, *others = (
                _events(_stored_entries(database, id, source.path, reading), source.path, reading)
                for id in source.extra
            )
            yield from interleaved(own, others)
            key, chat = _chat_of(database, source.extra[0])
        is_present = chat.get("current_session_id") == source.id
        yield _facts(key, text(chat.get("label")) if is_present else "", is_present)
        if is_present:
            yield Facts(parent=text(chat.get("fork_source_session_id")) or None)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["openclaw", "tui", *(facts.target or ())]

    def holdings(self, source: Source) -> Holdings | None:
        import json

        if not isinstance(source.extra, LogFiles):
            return None
        own = [source.path, *source.extra.subagents]
        key = source.extra.key
        excerpt = {key: {"sessionId": source.id, "label": source.extra.label}} if key else {}
        for path in source.extra.subagents:
            id = os.path.basename(path).partition(".")[0]
            excerpt[id] = {"sessionId": id, "spawnedBy": key}
        index = os.path.join(os.path.dirname(source.path), INDEX)
        caveat = "OpenClaw's own list of sessions may no longer name it"
        return Holdings(own, excerpts={index: json.dumps(excerpt)}, caveat=caveat)

    def environment(self, root: str) -> dict[str, str]:
        return super().environment(os.path.dirname(root) if os.path.basename(root) == "agents" else root)


def _facts(key: str, label: str, is_present: bool) -> Facts:
    """Return a session's facts. OpenClaw opens a chat by its key, and a chat has one session at a time."""
    target = ["--session", key] if key else []
    return Facts(title=label.strip() or None, target=target, hint=None if is_present else REPLACED)


def _file_sources(scan: Scan, folder: str) -> Iterator[Source]:
    index = os.path.join(folder, INDEX)
    chats = scan.remember_by_id(index, partial(_indexed_chats, index)) or {}
    logs = []
    for name in sorted(scan.names(folder)):
        named = re.fullmatch(LOG_NAME, name)
        if named and (source := scan.source(named[1], os.path.join(folder, name), extra=[])):
            logs.append((source, chats[source.id][2] if source.id in chats else None))
    for source in heads(logs):
        key, label, _ = chats.get(source.id) or ("", "", None)
        stamp = f"{source.stamp} {digest(key, label)}"
        yield source._replace(stamp=stamp, extra=LogFiles(source.extra, key or "", label or ""))


def _indexed_chats(path: str) -> dict[str, list[str | None]]:
    """Return the key, the label and the parent's id for each session id."""
    index = obj(read_json(path))
    found: dict[str, list[str | None]] = {}
    for key in index:
        chat = obj(index, key)
        parent = text(obj(index, text(chat.get("spawnedBy"))).get("sessionId"))
        found[text(chat.get("sessionId"))] = [key, text(chat.get("label")), parent or None]
    return found


def _chat_of(database: sqlite3.Connection, id: str) -> tuple[str, Json]:
    """Return the key of a session's chat, and that chat's row."""
    present = tables(database)
    table = next((name for name in ("session_windows", "sessions") if name in present), None)
    rows = select(database, table, "session_key", "WHERE session_id = ?", id) if table else ()
    key = next((text(row["session_key"]) for row in rows), "")
    return key, _chat(database, key) if "session_nodes" in present else {"current_session_id": id}


def _chat(database: sqlite3.Connection, key: str) -> Json:
    rows = select(database, "session_nodes", CHAT, "WHERE session_key = ?", key)
    return next(rows, {})


def _members(database: sqlite3.Connection) -> Iterator[Member]:
    if "transcript_events" not in tables(database):  # the file is older than the move of sessions into it
        return
    query = (
        "SELECT session_id, max(created_at), count(*), max(seq) FROM transcript_events GROUP BY session_id"
    )
    for id, updated, count, last in database.execute(query).fetchall():
        if text(id):
            key, chat = _chat_of(database, id)
            starter = text(chat.get("spawned_by"))
            parent = text(_chat(database, starter).get("current_session_id")) if starter else None
            stamp = digest(id, updated, count, last, key, chat)
            yield Member(id, parent, stamp, unix_ms(updated) or 0, count * ROW_SIZE)


def _stored_entries(database: sqlite3.Connection, id: str, path: str, reading: Reading) -> Iterator[Json]:
    for row in select(
        database, "transcript_events", "event_json event_zstd", "WHERE session_id = ? ORDER BY seq", id
    ):
        try:
            yield obj(loads(text(row["event_json"]) or _unpacked(row["event_zstd"])))
        except BadFile as error:
            reading.skip(path, f"row is {error}")


def _unpacked(frame: object) -> bytes:
    import zstandard

    if not isinstance(frame, bytes):
        raise BadFile("empty")
    data = bytearray()
    try:
        for chunk in zstandard.ZstdDecompressor().read_to_iter(frame):
            data += chunk
            if len(data) > DOCUMENT_LIMIT:
                raise BadFile("too large")
    except zstandard.ZstdError:
        raise BadFile("not valid zstd") from None
    return bytes(data)


def _events(entries: Iterable[Json], path: str, reading: Reading) -> Iterator[Event]:
    has_typed = False
    for entry in entries:
        message = obj(entry, "message")
        if message.get("model") == "delivery-mirror":  # a copy of what was sent to a channel
            continue
        for event in BUILD.events(entry, path, reading):
            if not isinstance(event, Message):
                yield event
            elif event.kind == "prompt":
                typed = _typed(content_text(message.get("content")).strip())
                origin = obj(message, "provenance").get("kind")
                if typed.startswith(UNTYPED) or origin in ("inter_session", "internal_system"):
                    job = re.match(r"\[cron:\S+ ([^\]]+)\]", typed)
                    yield Facts(automated=not has_typed, opening=job[1] if job and not has_typed else None)
                    if job:  # a person wrote the task once, so it can be found
                        yield untyped(typed[job.end() :].strip(), event.timestamp_ms)
                    elif origin == "inter_session":
                        yield untyped(typed, event.timestamp_ms)
                else:
                    has_typed = True
                    yield Facts(automated=False)
                    yield event._replace(text=typed)
            elif event.kind != "reply" or event.text.strip() not in SILENT_REPLIES:
                yield event._replace(text=re.sub(r"^\[\[reply_to[^\]]*\]\]\s*", "", event.text))
            elif event.tool_calls:
                yield event._replace(kind="tool", text="")


def _typed(stored: str) -> str:
    return re.sub(TRAILER, "", re.sub(rf"\A{ENVELOPE}", "", stored)).strip()


AGENT = OpenClaw()
