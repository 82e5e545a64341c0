"""Cursor CLI: a SQLite store of blobs per chat, in a folder per project."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from ccfind.agents.base import Agent
from ccfind.agents.cursor.tools import TOOLS
from ccfind.reading.database import database_stamp, read_only
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import Log, heads
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, embedded, obj, text

STORE, SIDE_FILE = "store.db", "meta.json"


class CursorCli(Agent):
    tools = TOOLS
    yolo_flags = ("--force",)

    def sources(self, scan: Scan) -> Iterator[Source]:
        return heads(_chats(scan))

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.cursor_cli import chat

        return chat.read(source, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["cursor-agent", "--resume", source.id]


def read_meta(database: sqlite3.Connection) -> Json:
    """The chat's one row of facts. It may hold a key: take named fields from it, and never pass it on."""
    row = database.execute("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'").fetchone()
    value = text(row[0]) if row else ""
    with suppress(ValueError):
        return obj(embedded(bytes.fromhex(value)))
    return obj(embedded(value))


def _chats(scan: Scan) -> Iterator[Log]:
    for folder in _chat_folders(scan):
        if source := _source(scan, folder):
            origin = scan.remember(source.path, partial(_origin, source.path), source.stamp)
            if origin is not None:  # one that cannot be read is left out, and its transcript stands in
                yield source, origin.get("parent")


def _chat_folders(scan: Scan) -> Iterator[str]:
    """The possible chat folders. The root is `.cursor`, `chats`, `acp-sessions`, a project or a chat."""
    root = os.path.normpath(scan.root)
    yield root
    inner = [*scan.folders(root, "chats"), *scan.folders(root, "acp-sessions")]
    for folder in inner or scan.folders(root):
        is_project = re.fullmatch("[0-9a-f]{32}", os.path.basename(folder))
        yield from scan.folders(folder) if is_project else [folder]


def _source(scan: Scan, folder: str) -> Source | None:
    path = os.path.join(folder, STORE)
    status = scan.stat(path)
    if status is None:
        return None
    log = scan.stat(f"{path}-wal")
    written = [status, log] if log and log.st_size else [status]
    stamp = f"{database_stamp(scan, path)} {scan.stamp(os.path.join(folder, SIDE_FILE))}"
    modified_ms = max(each.st_mtime_ns for each in written) // 1_000_000
    size = sum(each.st_size for each in written)
    return Source(os.path.basename(folder), scan.root, path, stamp, modified_ms, size, extra=[])


def _origin(path: str) -> Json:
    with read_only(path) as database:
        database.execute("SELECT id FROM blobs LIMIT 0")  # other programs have a store.db too
        info = read_meta(database).get("subagentInfo")
    return {"parent": text(obj(info).get("parentAgentId"))} if info or info == {} else {}


AGENT = CursorCli()
