"""Goose: one SQLite file from 1.10, and a JSONL file for each session before that."""

import os
import sqlite3
from collections.abc import Iterator
from functools import partial

from ccfind.agents.base import Agent, Holdings
from ccfind.reading.cells import Cells
from ccfind.reading.database import read_only
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import Member, interleaved
from ccfind.reading.files import digest
from ccfind.reading.lines import Reading
from ccfind.reading.messages import after_blocks, prompt, reply
from ccfind.reading.rows import ROW_SIZE, row_sources, select
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, reads, runs
from ccfind.reading.values import Json, content_text, embedded, items, obj, objects, text, unix_ms

SESSION = (
    "id name description session_type working_dir created_at updated_at parent_session_id model_config_json"
)
PLACEHOLDERS = ("cli session", "new session", "new chat")
REFUSAL = "The user has declined to run this tool"
BLOCKS = frozenset({
    "actionRequired", "contextLengthExceeded", "conversationCompacted", "frontendToolRequest", "image",
    "reasoning", "redactedThinking", "summarizationRequested", "systemNotification", "text", "thinking",
    "toolConfirmationRequest", "toolRequest", "toolResponse",
})  # fmt: skip
TOOLS = Toolbox({
    "shell developer__shell": runs("command"),
    "read tree analyze developer__analyze": reads("path"),
    "text_editor developer__text_editor": edits("path", "old_str", "new_str file_text"),
    "edit developer__edit": edits("path", "before", "after"),
    "write developer__write": edits("path", added="content"),
})  # fmt: skip


class Goose(Agent):
    tools = TOOLS

    def sources(self, scan: Scan) -> Iterator[Source]:
        folder = scan.part("sessions")
        yield from row_sources(scan, os.path.join(folder, "sessions.db"), _members, rank=1)
        for path in scan.files(folder, ".jsonl"):  # these stay after they are imported
            if source := scan.source(os.path.basename(path).removesuffix(".jsonl"), path):
                yield source

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        if source.path.endswith(".jsonl"):
            yield from _file_events(source.path, reading)
            return
        id, *children = source.extra
        with read_only(source.path) as database:
            yield from map(_facts, select(database, "sessions", SESSION, "WHERE id = ?", id))
            events = partial(_row_events, Cells(database, source.path, reading))
            yield from interleaved(events(id), map(events, children))

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["goose", "session", "--resume", "--session-id", source.id]

    def holdings(self, source: Source) -> Holdings | None:
        if not source.path.endswith(".jsonl"):
            return None
        return Holdings(
            [source.path], caveat="Goose 1.10 and later resume from a database, which is not kept"
        )


def _members(database: sqlite3.Connection) -> Iterator[Member]:
    query = "SELECT session_id, count(*), max(created_timestamp), max(id) FROM messages GROUP BY session_id"
    activity = {id: tally for id, *tally in database.execute(query)}
    for row in select(database, "sessions", SESSION):
        id, is_subagent = text(row["id"]), row["session_type"] == "sub_agent"
        parent = text(row["parent_session_id"]) if is_subagent else None
        if id and row["session_type"] != "hidden" and (parent or not is_subagent):
            count, last, *rest = activity.get(id, (0, None))
            modified_ms = max(unix_ms(last) or 0, unix_ms(row["updated_at"]) or 0)
            yield Member(id, parent, digest(row, count, last, rest), modified_ms, count * ROW_SIZE)


def _facts(session: Json) -> Facts:
    title = (text(session.get("name")) or text(session.get("description"))).strip()
    return Facts(
        title="" if title.lower() in PLACEHOLDERS else title,
        cwd=text(session.get("working_dir")),
        created_ms=unix_ms(session.get("created_at")),
        model=text(obj(embedded(session.get("model_config_json"))).get("model_name")) or None,
        automated=session.get("session_type") == "scheduled" or bool(session.get("schedule_id")),
        parent=text(session.get("parent_session_id")) or None,
    )


def _file_events(path: str, reading: Reading) -> Iterator[Event]:
    for record in reading.records(path):
        if "role" in record and "created" in record:
            yield from _events(record, path, reading)
        elif "working_dir" in record or "description" in record:
            yield _facts(record)
        else:
            reading.skip(path, "line is neither a message nor the header")


def _row_events(cells: Cells, session: str) -> Iterator[Event]:
    names = "rowid role created_timestamp metadata_json"
    for row in select(cells.database, "messages", names, "WHERE session_id = ? ORDER BY id", session):
        message = {
            "role": row["role"],
            "created": row["created_timestamp"],
            "metadata": embedded(row["metadata_json"]),
            "content": cells.json("messages", "content_json", row["rowid"]),
        }
        yield from _events(message, cells.path, cells.reading)


def _events(message: Json, path: str, reading: Reading) -> Iterator[Event]:
    if obj(message, "metadata").get("userVisible") is False:
        return
    content, time, calls = message.get("content"), unix_ms(message.get("created")), []
    for block in objects(content):
        yield from reading.unknown(path, block.get("type"), BLOCKS, block, "block")
        if block.get("type") == "toolRequest":
            call = obj(block, "toolCall", "value")
            calls.append(TOOLS.call(call.get("name"), call.get("arguments"), block.get("id")))
        elif block.get("type") == "toolResponse":
            yield _output(text(block.get("id")), obj(block, "toolResult"))
    if message.get("role") == "assistant":
        yield reply(content_text(content), time, calls)
    elif message.get("role") == "user":
        yield prompt(after_blocks(content_text(content), "info-msg|turn-context").strip(), time)
    else:
        yield from reading.unknown(path, message.get("role"), ("system", "tool"), content, "message")


def _output(call_id: str, result: Json) -> ToolOutput:
    value = result.get("value")
    parts = objects(obj(value).get("content") or value)
    # An output is often stored twice: for the model, and for the person.
    sent = [part for part in parts if items(obj(part, "annotations").get("audience")) != ["user"]]
    output = content_text(sent or parts) or text(result.get("error"))
    if output.startswith(REFUSAL):
        return ToolOutput(call_id, output, "refused")
    has_failed = result.get("status") == "error" or obj(value).get("isError")
    return ToolOutput(call_id, output, "failed" if has_failed else "done")


AGENT = Goose()
