"""Hermes Agent: one SQLite file in its home, and one in each profile."""

import os
import re
import sqlite3
from collections.abc import Iterator
from functools import partial

from ccfind.agents.base import Agent
from ccfind.model import Edit
from ccfind.reading.database import columns, read_only
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import Member, interleaved
from ccfind.reading.files import digest
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, prompt, reply, summary, untyped
from ccfind.reading.patches import patch_edits
from ccfind.reading.rows import ROW_SIZE, row_sources, select
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Tool, Toolbox, edits, other, reads, runs
from ccfind.reading.values import Json, content_text, embedded, obj, text, unix_ms

DATABASE = "state.db"
SESSION = "id source title cwd git_branch model model_config parent_session_id started_at"
MESSAGE = "role content tool_calls tool_call_id timestamp active compacted"
SEVERAL_PARTS = "\0json:"
SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:")
UNTYPED = (
    "[ASYNC DELEGATION", "[Continuing toward ", "[IMPORTANT: Background process", "[IMPORTANT: MCP servers",
    "[SYSTEM:", "[System:", "[Your active task list was preserved",
)  # fmt: skip
# Notes to the model, which come before what the person typed.
NOTES = r"(?s)\A(?:\[(?:System note:|Note: model was just switched).*?\](?:\s*\n|\Z))+"
SCHEDULED = r"(?s)\[(?:IMPORTANT|SYSTEM): You are running as a scheduled cron job\..*?\]\n\n"
# What the person types during a turn is appended to the output of a tool.
STEERING = r"(?s)\s*\[OUT-OF-BAND USER MESSAGE[^\]\n]*\]\n(.*?)\n\[/OUT-OF-BAND USER MESSAGE\]"
SKILL = r'\[(?:IMPORTANT|SYSTEM): The user has invoked the "([^"]+)" skill'
SKILL_ARGUMENT = r"(?s).*alongside the skill invocation: (.*?)(?:\n\n\[Runtime note:|\Z)"
BUNDLE_ARGUMENT = r"(?s).*?\nUser instruction: (.*?)(?:\n\n\[Loaded as part of the |\Z)"
UNATTENDED = ("cron", "tool", "batch", "webhook")


def _patched(arguments: Json) -> list[Edit]:
    if patch := text(arguments.get("patch")):
        return list(patch_edits(patch))
    path = text(arguments.get("path"))
    return [Edit(path, text(arguments.get("old_string")), text(arguments.get("new_string")))] if path else []


TOOLS = Toolbox({
    "terminal": runs("command", "workdir"),
    "read_file": reads("path"),
    "search_files": reads("path", about="pattern"),
    "write_file": edits("path", added="content"),
    "patch": Tool("edit", ["path", "patch"], parse=_patched),
    "web_search web_extract delegate_task execute_code": other("query urls goal code"),
})  # fmt: skip


class Hermes(Agent):
    tools = TOOLS
    yolo_flags = ("--yolo",)
    profile = ("HERMES_HOME", ".hermes")

    def sources(self, scan: Scan) -> Iterator[Source]:
        for home in (scan.root, *scan.folders(scan.root, "profiles")):
            yield from row_sources(scan, os.path.join(home, DATABASE), _members)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        id, *children = source.extra
        with read_only(source.path) as database:
            for row in select(database, "sessions", SESSION, "WHERE id = ?", id):
                origin = text(obj(embedded(row["model_config"])).get("_branched_from"))
                yield Facts(
                    title=text(row["title"]).strip(),
                    cwd=text(row["cwd"]),
                    branch=text(row["git_branch"]),
                    created_ms=unix_ms(row["started_at"]),
                    model=text(row["model"]) or None,
                    automated=row["source"] in UNATTENDED,
                    parent=origin or text(row["parent_session_id"]) or None,
                )
            events = partial(_events, database, source.path, reading)
            yield from interleaved(events(id), map(events, children))

    def resume(self, source: Source, facts: Facts) -> list[str]:
        above, name = os.path.split(os.path.dirname(source.path))
        profile = ["--profile", name] if os.path.basename(above) == "profiles" else []
        return ["hermes", *profile, "--resume", source.id]


def _members(database: sqlite3.Connection) -> Iterator[Member]:
    active = "total(active)" if "active" in columns(database, "messages") else "0"
    query = (
        f"SELECT session_id, count(*), max(timestamp), max(id), {active} FROM messages GROUP BY session_id"
    )
    activity = {id: tally for id, *tally in database.execute(query)}
    for row in select(database, "sessions", SESSION):
        if id := text(row["id"]):
            # A parent is also what a fork or a continuation has, and those are sessions of their own.
            starter = text(obj(embedded(row["model_config"])).get("_delegate_from"))
            if row["source"] == "subagent":
                starter = text(row["parent_session_id"]) or starter
            count, last, *rest = activity.get(id, (0, None))
            modified_ms = unix_ms(last) or unix_ms(row["started_at"]) or 0
            yield Member(id, starter, digest(row, count, last, rest), modified_ms, count * ROW_SIZE)


def _events(database: sqlite3.Connection, path: str, reading: Reading, session: str) -> Iterator[Event]:
    last_reply, compacted = None, set()
    for row in select(database, "messages", MESSAGE, "WHERE session_id = ? ORDER BY id", session):
        role, said, time = row["role"], text(row["content"]), unix_ms(row["timestamp"])
        # A compaction stores the turns that it keeps once more, with their times.
        identity = hash((role, said, row["timestamp"], row["tool_calls"], row["tool_call_id"]))
        if identity in compacted or (row["active"] == 0 and not row["compacted"]):
            continue
        if row["compacted"]:
            compacted.add(identity)
        if said.startswith(SEVERAL_PARTS):
            said = content_text(embedded(said.removeprefix(SEVERAL_PARTS)))
        calls = TOOLS.functions(embedded(row["tool_calls"]))
        if role != "tool" and said.startswith(SUMMARIES):
            yield summary(said)
        elif role == "user":
            yield from _typed(said.strip(), time)
        elif role == "assistant":
            if calls or said != last_reply:  # after an edit the model is asked again, and may repeat itself
                yield reply(said, time, calls)
        elif role == "tool":
            printed, *steering = re.split(STEERING, said)
            if any(steering[1::2]):  # output follows, so the tool only quoted the marks
                printed, steering = said, []
            yield _output(text(row["tool_call_id"]), printed)
            yield from (prompt(typed.strip(), time) for typed in steering[::2])
        else:
            yield from reading.unknown(path, role, ("system", "session_meta"), {"text": said}, "message")
        last_reply = said if role == "assistant" else None


def _typed(stored: str, time: int | None) -> Iterator[Event]:
    stored = re.sub(NOTES, "", stored).strip()
    if stored.startswith("[") and (scheduled := re.search(SCHEDULED, stored)):
        task = stored[scheduled.end() :].strip()
        yield Facts(opening=task)
        yield untyped(task, time)
    elif skill := re.match(SKILL, stored):
        argument = re.match(SKILL_ARGUMENT, stored) or re.match(BUNDLE_ARGUMENT, stored)
        yield command(f"/{skill[1].lstrip('/')} {argument[1] if argument else ''}".strip(), time)
    elif not stored.startswith(UNTYPED):
        yield prompt(stored, time)


def _output(call_id: str, stored: str) -> ToolOutput:
    result = obj(embedded(stored))
    printed = "\n".join(
        filter(None, (text(result.get(key)) for key in ("output", "content", "diff", "error")))
    )
    output = printed if printed or "output" in result else stored
    if result.get("status") == "blocked" or text(result.get("error")).startswith("BLOCKED"):
        return ToolOutput(call_id, output, "refused")
    has_failed = result.get("error") or result.get("exit_code") or result.get("success") is False
    return ToolOutput(call_id, output, "failed" if has_failed else "done")


AGENT = Hermes()
