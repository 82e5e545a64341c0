"""Continue: one JSON file for each session, written by its CLI and by its extensions alike."""

import os
from collections.abc import Iterator

from ccfind.agents.base import Agent, Holdings
from ccfind.model import Status, ToolCall
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, prompt, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, reads, runs
from ccfind.reading.values import (
    Json,
    content_text,
    embedded,
    obj,
    objects,
    read_json,
    text,
    unix_ms,
    uri_path,
)

INDEX = "sessions.json"
PLACEHOLDERS = ("Untitled Session", "New Session")
HINT = "Continue cannot resume a session by its id: this goes on in a copy, under a new id"
STATUSES: dict[str, Status] = {"errored": "failed", "canceled": "refused", "generated": "refused"}
FILE = "file_path filepath"
TOOLS = Toolbox({
    "Bash run_terminal_command": runs("command"),
    "Read List read_file read_file_range ls": reads(f"{FILE} dirpath dirPath"),
    "Search grep_search file_glob_search": reads("path", about="pattern query"),
    "Edit MultiEdit single_find_and_replace multi_edit": edits(FILE, "old_string", "new_string", "edits"),
    "Write create_new_file edit_existing_file": edits(FILE, added="content contents changes"),
    "Fetch fetch_url_content search_web": other("url query"),
})  # fmt: skip


class Continue(Agent):
    tools = TOOLS
    yolo_flags = ("--auto",)
    profile = ("CONTINUE_GLOBAL_DIR", ".continue")

    def sources(self, scan: Scan) -> Iterator[Source]:
        for path in scan.files(scan.part("sessions"), ".json"):
            name = os.path.basename(path)
            if name != INDEX and (source := scan.source(name.removesuffix(".json"), path)):
                yield source

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        session = obj(read_json(source.path))
        if not isinstance(session.get("history"), list):
            raise BadFile("no history")
        history = objects(session["history"])
        title, folder = text(session.get("title")).strip(), text(session.get("workspaceDirectory"))
        yield Facts(
            title="" if title in PLACEHOLDERS else title,
            cwd=uri_path(folder) if folder.startswith("file://") else folder,
            created_ms=unix_ms(_listed(source, reading).get("dateCreated")),
            first_record=_first_exchange(folder, history),
            hint=HINT,
        )
        for item in history:
            yield from _events(item, source.path, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["cn", "--fork", source.id]

    def fork(self, resume: list[str], root: str | None) -> list[str]:
        return resume

    def holdings(self, source: Source) -> Holdings:
        import json

        return Holdings([source.path], excerpts={_index_of(source): json.dumps([_listed(source, Reading())])})

    def environment(self, root: str) -> dict[str, str]:
        return super().environment(os.path.dirname(root) if os.path.basename(root) == "sessions" else root)


def _index_of(source: Source) -> str:
    return os.path.join(os.path.dirname(source.path), INDEX)


def _listed(source: Source, reading: Reading) -> Json:
    """Return the session's row of the index, which has the only time that is stored."""
    rows = objects(reading.side_json(_index_of(source)))
    return next((row for row in rows if row.get("sessionId") == source.id), {})


def _first_exchange(folder: str, history: list[Json]) -> str | None:
    """Return a digest of a session's first exchange, by which its forks are recognised.

    Messages have no ids and a fork has no mark, but it copies the first reply down to its token counts.
    """
    from hashlib import sha256

    messages = [obj(item, "message") for item in history]
    spoken = [message for message in messages if message.get("role") in ("user", "assistant")][:2]
    return sha256(ascii((folder, spoken)).encode()).hexdigest()[:32] if len(spoken) == 2 else None


def _events(item: Json, path: str, reading: Reading) -> Iterator[Event]:
    message = obj(item, "message")
    said, role = content_text(message.get("content")), message.get("role")
    states = objects(item.get("toolCallStates")) or objects([item.get("toolCallState")])
    compacted = text(item.get("conversationSummary"))
    if role == "user":
        typed = said.strip()
        yield command(typed) if typed.startswith("!") else prompt(typed)
    elif role == "assistant":
        calls = list(map(_call, states)) or TOOLS.functions(message.get("toolCalls"))
        yield reply("" if said == compacted else said, None, calls)
        yield Facts(model=text(obj(message, "usage").get("model")) or None)
    elif role == "tool":
        yield ToolOutput(text(message.get("toolCallId")), said)
    else:
        yield from reading.unknown(path, role, ("system", "thinking"), message, "message")
    if compacted:
        yield summary(compacted)


def _call(state: Json) -> ToolCall:
    function = obj(state, "toolCall", "function")
    arguments = state.get("parsedArgs") or embedded(function.get("arguments"))
    output = "\n".join(text(part.get("content")) for part in objects(state.get("output")))
    status = STATUSES.get(text(state.get("status")), "done")
    # Only a call with no result of its own waits for a message that has one.
    id = state.get("toolCallId") if not output and status == "done" else None
    return TOOLS.call(function.get("name"), arguments, id, output or None, status)


AGENT = Continue()
