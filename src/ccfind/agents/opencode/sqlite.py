"""OpenCode's database. It also holds credentials, so only the tables named here are touched."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ccfind.agents.opencode.parts import (
    PARTS,
    MessageHeader,
    facts,
    is_headless,
    v1_messages,
    v2_messages,
    with_first_record,
)
from ccfind.reading.cells import Cells
from ccfind.reading.database import columns, database_stamp, read_only, tables
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import Member, families, interleaved, orphan
from ccfind.reading.files import BadFile, digest
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, obj, objects, text, unix_ms

V1, V2 = 1, 2
SESSIONS = {V1: "session", V2: "session_v2"}
CONTENTS = {V1: ("message", "part"), V2: ("session_message", "session_part")}
SILENT = ("agent-switched", "idle", "location-switched", "model-switched", "skill", "synthetic", "system")
ROW_SIZE = 2048  # a guess: measuring the rows would mean reading them


def sources(scan: Scan, path: str) -> Iterator[Source]:
    if scan.stat(path) is None:
        return
    sessions = scan.remember(path, partial(_sessions, path), database_stamp(scan, path))
    for generation, id, stamp, modified_ms, size, children, gone in sessions or ():
        source = Source(id, scan.root, path, stamp, modified_ms, size, (generation, id, children), generation)
        yield orphan(source, gone) if gone else source


def read(source: Source, reading: Reading) -> Iterator[Event]:
    generation, id, children = source.extra
    with read_only(source.path) as database:
        query = f"SELECT title, directory, time_created, time_updated FROM {SESSIONS[generation]}"
        for title, directory, *times in database.execute(f"{query} WHERE id = ?", (id,)):
            yield facts(title, directory, directory or _worktree(database, SESSIONS[generation], id), *times)
        yield _origin(database, SESSIONS[generation], id)
        events = partial(
            _v1_events if generation == V1 else _v2_events, Cells(database, source.path, reading)
        )
        yield from interleaved(with_first_record(events(id)), map(events, children))


def is_of_v2(path: str) -> bool:
    with suppress(OSError, BadFile), read_only(path) as database:
        return SESSIONS[V2] in tables(database)
    return False


def _origin(database: sqlite3.Connection, sessions: str, id: str) -> Facts:
    """Return whether a session was headless, and what it is a fork of, where the table has those columns."""
    present = columns(database, sessions)
    wanted = ", ".join(name if name in present else "NULL" for name in ("permission", "fork_session_id"))
    row = database.execute(f"SELECT {wanted} FROM {sessions} WHERE id = ?", (id,)).fetchone()
    permission, parent = row or (None, None)
    return Facts(automated=is_headless(permission) or None, parent=text(parent) or None)


def _worktree(database: sqlite3.Connection, sessions: str, id: str) -> object:
    if "worktree" not in columns(database, "project") or "project_id" not in columns(database, sessions):
        return None
    query = f"SELECT worktree FROM project WHERE id = (SELECT project_id FROM {sessions} WHERE id = ?)"
    return next((worktree for (worktree,) in database.execute(query, (id,))), None)


def _sessions(path: str) -> list[tuple[Any, ...]]:
    """The sessions of a database. The copy that an upgrade makes takes the place of the stale rows."""
    with read_only(path) as database:
        present = tables(database)
        generations = [generation for generation in (V1, V2) if SESSIONS[generation] in present]
        if present and not generations:
            raise BadFile("database not understood: no table of sessions")
        found = {
            family.id: (generation, *family)
            for generation in generations
            for family in families(_members(database, generation))
        }
    return list(found.values())


def _members(database: sqlite3.Connection, generation: int) -> Iterator[Member]:
    # Rows are updated in place while a reply streams, and the session's own row does not show it.
    activity = defaultdict(list)
    tally = "count(*), max(time_updated), total(time_updated - time_created)"
    for table in sorted(tables(database).intersection(CONTENTS[generation])):
        for id, *counts in database.execute(f"SELECT session_id, {tally} FROM {table} GROUP BY session_id"):
            activity[id].append(counts)
    query = f"SELECT id, parent_id, time_updated, title, directory FROM {SESSIONS[generation]}"
    for id, parent, updated, *named in database.execute(query):
        if text(id):
            stamp = digest(generation, id, updated, named, activity[id])
            size = ROW_SIZE * sum(rows for rows, *_ in activity[id])
            yield Member(id, text(parent), stamp, unix_ms(updated) or 0, size)


def _v1_events(cells: Cells, session: str) -> Iterator[Event]:
    query = "SELECT rowid, id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
    return v1_messages(
        (
            MessageHeader.of(obj(cells.json("message", "data", rowid)), created),
            _parts(cells, "part", id, "id"),
        )
        for rowid, id, created in cells.database.execute(query, (session,))
    )


def _v2_events(cells: Cells, session: str) -> Iterator[Event]:
    has_parts = "session_part" in tables(cells.database)
    query = "SELECT rowid, id, type, time_created FROM session_message WHERE session_id = ? ORDER BY seq"
    for rowid, id, kind, created in cells.database.execute(query, (session,)):
        if kind not in ("user", "assistant", "shell", "compaction"):
            if kind not in SILENT:
                record = cells.json("session_message", "data", rowid)
                yield from cells.reading.unknown(cells.path, kind, SILENT, record)
            continue
        data = obj(cells.json("session_message", "data", rowid))
        # A reply that is not finished has its content in rows of their own.
        parts = list(_parts(cells, "session_part", id, "ordinal")) if has_parts else []
        yield from v2_messages(kind, data, parts or objects(data.get("content")), unix_ms(created))


def _parts(cells: Cells, table: str, message: object, order: str) -> Iterator[Json]:
    query = f"SELECT rowid FROM {table} WHERE message_id = ? ORDER BY {order}"
    for (rowid,) in cells.database.execute(query, (message,)):
        part = obj(cells.json(table, "data", rowid))
        cells.reading.expect(cells.path, part.get("type"), PARTS, "part")
        yield part
