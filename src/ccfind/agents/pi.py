"""Pi: one JSONL file per session, whose entries form a tree."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ccfind.agents.base import Agent
from ccfind.model import Event, Message, ToolOutput
from ccfind.reading.files import BadFile, open_regular, split_lines
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import command, prompt, reply, tool_call
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import (
    Json,
    content_text,
    first_record,
    loads,
    obj,
    objects,
    optional_object,
    text,
    unix_ms,
)

FILE_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+Z_(.+)\.jsonl")
ENTRY_START = rb'\{"type":"\w+","id":"(\w+)","parentId":(?:null|"(\w+)")'
SKILL = r'(?s)<skill name="([^"]+)" location="[^"]*">\n.*?\n</skill>(?:\n\n(.*))?'
ATTACHED_FILE = r'(?s)<file name="([^"]+)">.*?</file>(?:\n|\Z)'


class Pi(Agent):
    appends = True
    profile = ("PI_CODING_AGENT_DIR", os.path.join(".pi", "agent"))

    def sources(self, scan: Scan) -> Iterator[Source]:
        usual = os.path.join(scan.root, "sessions")
        moved = _moved_sessions(scan)
        names: dict[str, str] = {}
        for name, path in sorted((os.path.basename(path), path) for path in _files(scan, usual, moved)):
            named = FILE_NAME.fullmatch(name)
            if id := named[1] if named else scan.remember(path, partial(_header_id, path)):
                # An id that the person chose is unique in its project only.
                is_unique = names.setdefault(id, name) == name
                found_by_id = is_unique and not moved and path.startswith(usual + os.sep)
                listed = id if is_unique or not named else name.removesuffix(".jsonl")
                if source := scan.source(listed, path, extra=found_by_id):
                    yield source._replace(stamp=f"{source.stamp} {found_by_id:d}")

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        for entry in _live_entries(source.path, reading):
            if entry.get("type") == "message":
                message = obj(entry, "message")
                time = unix_ms(entry.get("timestamp")) or unix_ms(message.get("timestamp"))
                yield from _events_of(message, time, reading)

    def resume(self, source: Source, reading: Reading) -> list[str]:
        return ["pi", "--session", source.id if source.extra else source.path]

    def fork(self, resume: list[str]) -> list[str]:
        return [resume[0], "--fork", *resume[2:]]

    def store_for(self, folder: str) -> str:
        below = os.path.join(folder, "agent")
        return below if os.path.isdir(os.path.join(below, "sessions")) else folder

    def may_be_in(self, source: Source, folder: str) -> bool:
        name = os.path.basename(os.path.dirname(source.path))
        wanted = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", folder)).rstrip("-")
        return not (wanted and name.startswith("--")) or name.lower().startswith(f"--{wanted}-".lower())

    def environment(self, root: str) -> dict[str, str]:
        # In any other folder a session is resumed by its path, with the usual settings.
        return super().environment(root) if os.path.isdir(os.path.join(root, "sessions")) else {}


def _moved_sessions(scan: Scan) -> str | None:
    variable = os.path.expanduser(os.environ.get("PI_CODING_AGENT_SESSION_DIR", ""))
    if variable and os.path.realpath(variable) == os.path.realpath(scan.root):
        return scan.root
    path = os.path.join(scan.root, "settings.json")
    setting = scan.remember(path, partial(_sessions_setting, path)) if scan.stat(path) else None
    folder = os.path.expanduser(setting or "")
    return folder if os.path.isabs(folder) else None  # a relative one is in each project


def _sessions_setting(path: str) -> str:
    return text(optional_object(path).get("sessionDir")).replace("\0", "")


def _files(scan: Scan, usual: str, moved: str | None) -> set[str]:
    top = usual if os.path.isdir(usual) else scan.root
    folders = [top, *(path for path in scan.folders(top) if path.endswith("--"))]
    below = [moved] if moved else []
    for folder in below:
        below += [path for path in scan.folders(folder) if not os.path.islink(path)]
    return {path for folder in (*folders, *below) for path in scan.files(folder, ".jsonl")}


def _header_id(path: str) -> str | None:
    header = first_record(path)
    return text(header.get("id")) if header.get("type") == "session" and "cwd" in header else None


def _live_entries(path: str, reading: Reading) -> Iterator[Json]:
    """The entries that lead to the last one. Facts are taken from every branch."""
    state = reading.state
    if state.get("outdated"):
        raise StartOver
    fresh = not reading.continued and not reading.hasty
    abandoned, leaf = _abandoned(path) if fresh else (set(), None)
    for entry in reading.follow(path):
        _note_facts(entry, reading)
        id = text(entry.get("id")) if "parentId" in entry else ""
        if id:
            if reading.continued and entry["parentId"] != state.get("leaf"):
                raise StartOver
            state["leaf"] = id
        if id not in abandoned:
            yield entry
    # What was written between the two passes may have left the branch.
    state["outdated"] = fresh and state.get("leaf") != leaf


def _abandoned(path: str) -> tuple[set[str], str | None]:
    """The ids that are not on the way to the last entry, and the id of that entry."""
    parents: dict[str, str | None] = {}
    leaf = None
    for id, parent in _links(path):
        # A parent that is lost to a damaged line must not take all that came before with it.
        parents[id] = parent if parent is None or parent in parents else leaf
        leaf = id
    live = leaf
    while live in parents:
        live = parents.pop(live)
    return set(parents), leaf


def _links(path: str) -> Iterator[tuple[str, str | None]]:
    """Each entry's id and parent. Most lines give them away without being decoded."""
    entry_start = re.compile(ENTRY_START)
    with open_regular(path) as file:
        for line in filter(None, split_lines(file)):
            if line.endswith(b"}\n") and (start := entry_start.match(line)):
                yield start[1].decode(), start[2].decode() if start[2] else None
                continue
            try:
                entry = obj(loads(line))
            except BadFile:
                continue
            if "parentId" in entry and (id := text(entry.get("id"))):
                yield id, text(entry["parentId"]) or None


def _note_facts(entry: Json, reading: Reading) -> None:
    if entry.get("type") == "session_info":
        reading.title = text(entry.get("name")).strip() or None
    elif entry.get("type") == "session" and not reading.cwd:
        reading.cwd, reading.created_ms = text(entry.get("cwd")) or None, unix_ms(entry.get("timestamp"))


def _events_of(message: Json, time: int | None, reading: Reading) -> Iterator[Event]:
    content = message.get("content")
    match message.get("role"):
        case "user":
            reading.state["opened"] = True
            yield _typed(content_text(content).strip(), time)
        case "assistant":
            blocks = [block for block in objects(content) if block.get("type") == "toolCall"]
            calls = [
                tool_call(block.get("name"), block.get("arguments"), id=block.get("id")) for block in blocks
            ]
            yield reply(content_text(content), time, calls)
        case "toolResult":
            yield ToolOutput(text(message.get("toolCallId")), content_text(content))
        case "bashExecution":
            mark = "!!" if message.get("excludeFromContext") else "!"
            yield command(mark + text(message.get("command")), time, text(message.get("output")))


def _typed(stored: str, time: int | None) -> Message:
    """Skills and `@file` arguments are stored expanded: fold them back."""
    if skill := re.fullmatch(SKILL, stored):
        return command(f"/skill:{skill[1]} {skill[2] or ''}".strip(), time)
    mentions = ""
    while attached := re.match(ATTACHED_FILE, stored):
        mentions, stored = f"{mentions}@{attached[1]} ", stored[attached.end() :]
    return prompt((mentions + stored).strip(), time)


AGENT = Pi()
