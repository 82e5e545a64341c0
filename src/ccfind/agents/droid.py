"""Factory Droid: one JSONL file for each session, with its settings beside it."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ccfind.agents.base import Agent, Holdings
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import heads, read_logs
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import after_blocks, failure, prompt, record_id, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, patches, reads, runs
from ccfind.reading.values import Json, content_text, first_record, obj, objects, text, unix_ms

BLOCKS = ("text", "thinking", "redacted_thinking", "tool_use", "tool_result", "image", "document")
ROLES = ("user", "assistant", "tool", "system")
INJECTED = "system-reminder|system-notification"
UNTYPED = r"Contents of .+ \(lines [^)\n]*\)|Request (cancelled|interrupted) by user\.?\Z"
REFUSAL = r"(?:Error: )?Tool execution (?:cancelled|rejected|denied)"
TOOLS = Toolbox({
    "Execute": runs("command"),
    "Read LS": reads("file_path directory_path"),
    "Grep Glob": reads("path folder", about="pattern patterns"),
    "Edit MultiEdit": edits("file_path", "old_str old_string", "new_str new_string", each="changes edits"),
    "Create": edits("file_path", added="content"),
    "ApplyPatch": patches("input patch"),
    "WebSearch FetchUrl Task": other("query url description"),
})  # fmt: skip


class Droid(Agent):
    tools = TOOLS

    def sources(self, scan: Scan) -> Iterator[Source]:
        top, logs = scan.part("sessions"), []
        for path in (path for folder in (top, *scan.folders(top)) for path in scan.files(folder, ".jsonl")):
            id = os.path.basename(path).removesuffix(".jsonl")
            if source := scan.source(id, path, _settings_of(path), extra=[]):
                parent = scan.remember(path, partial(_parent, path), source.stamp)
                if parent is not None:
                    logs.append((source, parent or None))
        return heads(logs)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        yield from read_logs(source.path, source.extra, reading, partial(_events, reading))
        yield Facts(model=text(obj(reading.side_json(_settings_of(source.path))).get("model")) or None)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["droid", "--resume", source.id]

    def holdings(self, source: Source) -> Holdings:
        logs = [source.path, *source.extra]
        return Holdings([*logs, *map(_settings_of, logs)])


def _settings_of(log: str) -> str:
    return f"{log.removesuffix('.jsonl')}.settings.json"


def _parent(path: str) -> str | None:
    """Return the id of the session that called this one, "" if none did, or None for another agent's log."""
    try:
        header = first_record(path)
    except BadFile:  # reading reports the line, and the rest may be good
        return ""
    if header.get("type") == "session_start" or os.path.exists(_settings_of(path)):
        return text(header.get("callingSessionId"))
    return None


def _events(reading: Reading, path: str) -> Iterator[Event]:
    is_first = True
    for record in reading.records(path):
        match record.get("type"):
            case "session_start":
                title = text(record.get("sessionTitle")).strip()
                yield Facts(title="" if title == "New Session" else title, cwd=text(record.get("cwd")))
            case "message":
                if is_first:
                    yield Facts(first_record=record_id(record.get("id"), record.get("timestamp")))
                is_first = False
                message = obj(record, "message") or record
                for block in objects(message.get("content")):
                    yield from reading.unknown(path, block.get("type"), BLOCKS, block, "block")
                yield from reading.unknown(path, message.get("role"), ROLES, message, "message")
                yield from _message_events(message, unix_ms(record.get("timestamp")))
            case "compaction_state":
                yield summary(text(record.get("summaryText")))
            case kind:
                yield from reading.unknown(path, kind, ("todo_state", "session_end"), record)


def _message_events(message: Json, time: int | None) -> Iterator[Event]:
    content = message.get("content")
    blocks = objects(content)
    if message.get("role") == "assistant":
        uses = [block for block in blocks if block.get("type") == "tool_use"]
        calls = [TOOLS.call(use.get("name"), use.get("input"), use.get("id")) for use in uses]
        yield reply(content_text(content), time, calls)
        return
    for block in blocks:
        if block.get("type") == "tool_result":
            output = content_text(block.get("content"))
            status = failure(output, REFUSAL)[1] if block.get("is_error") else "done"
            yield ToolOutput(text(block.get("tool_use_id")), output, status)
    is_injected = message.get("hookEventName") or message.get("visibility") in ("llm_only", "user_only")
    if message.get("role") == "user" and not is_injected:
        texts = [text(block.get("text")) for block in blocks if block.get("type") == "text"]
        parts = (after_blocks(part, INJECTED).strip() for part in texts or [text(content)])
        yield prompt("\n".join(part for part in parts if part and not re.match(UNTYPED, part)), time)


AGENT = Droid()
