"""The log of one Kiro 1.x or Kiro CLI v3 session, as messages."""

import os
from collections.abc import Iterator
from functools import partial

from ccfind.agents.kiro.prompts import real_title, typed_text
from ccfind.agents.kiro.shared import FACTS
from ccfind.agents.kiro.tools import TOOLS
from ccfind.model import leaves
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import read_logs
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, prompt, reply
from ccfind.reading.scan import Source
from ccfind.reading.values import content_text, items, obj, text, unix_ms

SILENT = frozenset({
    "agent_note", "assistant", "ContextualHookInvoked", "interaction_resolved", "pending_interaction",
    "session_event", "session_metadata", "session_start", "steering_inclusion", "sub_agent_complete",
    "sub_agent_start", "system", "tombstone", "turn_end", "turn_start", "usage_summary", "user",
})  # fmt: skip


def read(source: Source, reading: Reading) -> Iterator[Event]:
    facts = obj(reading.side_json(os.path.join(os.path.dirname(source.path), FACTS)))
    yield Facts(
        title=real_title(facts.get("title")) or "",
        cwd=next(map(text, items(facts.get("workspacePaths"))), ""),
        created_ms=unix_ms(facts.get("createdAt")),
        updated_ms=unix_ms(facts.get("lastModifiedAt")),
        model=text(facts.get("modelId")) or None,
        parent=text(facts.get("parentSessionId")) or None,
    )
    logged = {os.path.basename(path).removesuffix(".jsonl") for path in source.extra}
    logged |= {os.path.basename(os.path.dirname(path)) for path in source.extra}
    yield from read_logs(source.path, source.extra, reading, partial(_events, reading, logged))


def _events(reading: Reading, logged: set[str], path: str) -> Iterator[Event]:
    """The events of one log. `logged` names the subagents whose own logs are read, answer included."""
    for record in reading.follow(path):
        payload, time = obj(record.get("payload")), unix_ms(record.get("timestamp"))
        content = payload.get("content")
        match payload.get("type"):
            case "user" if payload.get("source") != "hook":
                if typed := typed_text(content):
                    yield prompt(typed, time)
            case "assistant" if payload.get("operationType") in ("Say", None):
                yield reply(content_text(content), time)
            case "tool_call":
                call = TOOLS.call(payload.get("toolName"), payload.get("args"), payload.get("toolCallId"))
                yield reply("", time, [call])
            case "tool_result":
                output = leaves(content) if isinstance(content, dict) else content_text(content)
                yield ToolOutput(
                    text(payload.get("toolCallId")),
                    output,
                    "failed" if payload.get("success") is False else "done",
                )
            case "sub_agent_complete" if text(payload.get("subSessionId")) not in logged:
                yield from as_subagent([reply(text(payload.get("response")), time)])
            case kind:
                yield from reading.unknown(path, kind, SILENT, payload)
