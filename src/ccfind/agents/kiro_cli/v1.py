"""The first engine: a JSON value per conversation. The same database holds logins, which are never read."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

from ccfind.agents.kiro_cli.tools import TOOLS, printed, status_of
from ccfind.reading.database import database_stamp, read_only, tables
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.files import DOCUMENT_LIMIT, BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, embedded, loads, obj, objects, text, unix_ms

# The first does not have to load the value.
SIZE = "octet_length(value)" if sqlite3.sqlite_version_info >= (3, 43) else "length(CAST(value AS BLOB))"
SQLITE_LONGEST = 1_000_000_000


class ConversationRow(NamedTuple):
    cwd: str
    is_old: bool  # from `conversations`, which keeps one per folder
    created_ms: int | None
    updated_ms: int | None


def sources(scan: Scan, path: str) -> Iterator[Source]:
    for id, stamp, size, *fields in (
        scan.remember(path, partial(_rows, path), database_stamp(scan, path)) or []
    ):
        row = ConversationRow(*fields)
        yield Source(id, scan.root, path, stamp, row.updated_ms or 0, size, row)


def _rows(path: str) -> list[list[Any]]:
    with read_only(path) as database:
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, SQLITE_LONGEST)  # a huge row must fail by itself
        present = tables(database)
        new = _new_rows(database) if "conversations_v2" in present else ()
        old = _old_rows(database) if "conversations" in present else ()
        return [*new, *old]


def _new_rows(database: sqlite3.Connection) -> Iterator[list[Any]]:
    query = f"SELECT key, conversation_id, created_at, updated_at, {SIZE} FROM conversations_v2"
    for cwd, id, created, updated, size in database.execute(query):
        if text(id) and size:
            row = ConversationRow(text(cwd), False, unix_ms(created), unix_ms(updated))
            yield [id, f"{updated} {size} {cwd}", size, *row]


def _old_rows(database: sqlite3.Connection) -> Iterator[list[Any]]:
    """The rows of the old table, which have no id outside the value. A bad one goes by its folder."""
    query = f"SELECT key, CASE WHEN {SIZE} <= ? THEN CAST(value AS BLOB) END FROM conversations"
    for cwd, value in database.execute(query, [DOCUMENT_LIMIT]):
        conversation = obj(embedded(value))
        times = (unix_ms(obj(turn, "user").get("timestamp")) for turn in objects(conversation.get("history")))
        row = ConversationRow(text(cwd), True, None, max(filter(None, times), default=None))
        id = text(conversation.get("conversation_id")) or row.cwd
        yield [id, f"{crc32(value or b'')} {cwd}", len(value or b""), *row]


def read(source: Source, reading: Reading) -> Iterator[Event]:
    row: ConversationRow = source.extra
    yield Facts(cwd=row.cwd, created_ms=row.created_ms, updated_ms=row.updated_ms)
    conversation = _conversation(source)
    yield Facts(model=text(obj(conversation, "model_info").get("model_id")) or None)
    for turn in objects(conversation.get("history")):
        yield from _user(obj(turn, "user"))
        answer = obj(turn, "assistant", "Response") or obj(turn, "assistant", "ToolUse")
        uses = objects(answer.get("tool_uses"))
        calls = [TOOLS.call(use.get("name"), use.get("args"), use.get("id")) for use in uses]
        yield reply(text(answer.get("content")), None, calls)


def _conversation(source: Source) -> Json:
    select = "SELECT CAST(value AS BLOB) FROM"
    with read_only(source.path) as database:
        if source.extra.is_old:
            found = database.execute(f"{select} conversations WHERE key = ?", [source.extra.cwd])
        else:
            query = f"{select} conversations_v2 WHERE key = ? AND conversation_id = ?"
            found = database.execute(query, [source.extra.cwd, source.id])
        (value,) = found.fetchone() or [None]
    conversation = obj(loads(value)) if value else {}
    # The old table's row may have passed to the folder's next conversation since it was listed.
    if not conversation or (source.extra.is_old and conversation.get("conversation_id") != source.id):
        raise BadFile("row does not hold this conversation")
    return conversation


def _user(user: Json) -> Iterator[Event]:
    content = obj(user, "content")
    for result in objects(obj(content, "ToolUseResults").get("tool_use_results")):
        parts = (printed(part.get("Text", part.get("Json"))) for part in objects(result.get("content")))
        yield ToolOutput(text(result.get("tool_use_id")), "\n".join(filter(None, parts)), status_of(result))
    # Typing instead of approving cancels the calls, whose results are then boilerplate.
    for result in objects(obj(content, "CancelledToolUses").get("tool_use_results")):
        yield ToolOutput(text(result.get("tool_use_id")), "", "refused")
    asked = obj(content, "Prompt") or obj(content, "CancelledToolUses")
    if typed := text(asked.get("prompt")).strip():
        yield prompt(typed, unix_ms(user.get("timestamp")))
