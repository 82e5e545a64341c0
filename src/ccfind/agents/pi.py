"""Pi: one JSONL file per session, whose entries form a tree."""

import os
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ccfind.agents.base import Agent, Holdings
from ccfind.model import Message
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import orphan, read_logs
from ccfind.reading.files import BadFile, open_regular, split_lines
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import command, prompt, record_id, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, reads, runs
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
RUN = "session.jsonl"
SILENT = frozenset({
    "branch_summary", "compaction", "context_edit", "custom", "custom_message", "label", "model_change",
    "session", "session_info", "thinking_level_change", "usage",
})  # fmt: skip
ROLES = ("user", "assistant", "toolResult", "bashExecution", "system", "custom", "hookMessage")
TOOLS = Toolbox({
    "bash powershell": runs("command"),
    "read ls": reads("path"),
    "grep find": reads("path", about="pattern"),
    "edit": edits("path", "oldText", "newText", each="edits"),
    "write": edits("path", added="content"),
})  # fmt: skip


class Extra(NamedTuple):
    found_by_id: bool
    subagents: list[str]


class Pi(Agent):
    tools = TOOLS
    appends = True
    profile = ("PI_CODING_AGENT_DIR", os.path.join(".pi", "agent"))

    def sources(self, scan: Scan) -> Iterator[Source]:
        usual = os.path.join(scan.root, "sessions")
        moved = _moved_sessions(scan)
        names: dict[str, str] = {}
        paths, runs = _files(scan, usual, moved)
        for name, path in sorted((os.path.basename(path), path) for path in paths):
            named = FILE_NAME.fullmatch(name)
            if id := named[1] if named else scan.remember(path, partial(_header_id, path)):
                # An id that the person chose is unique in its project only.
                is_unique = names.setdefault(id, name) == name
                found_by_id = is_unique and not moved and path.startswith(usual + os.sep)
                listed = id if is_unique or not named else name.removesuffix(".jsonl")
                subagents = runs.pop(path, [])
                if source := scan.source(listed, path, *subagents, extra=Extra(found_by_id, subagents)):
                    yield source._replace(stamp=f"{source.stamp} {found_by_id:d}")
        for gone, (first, *rest) in runs.items():
            named = FILE_NAME.fullmatch(os.path.basename(gone))
            if named and (left := scan.source("", first, *rest, extra=Extra(False, rest))):
                yield orphan(left, named[1])

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        return read_logs(source.path, source.extra.subagents, reading, partial(_events, reading))

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["pi", "--session", source.id if source.extra.found_by_id else source.path]

    def holdings(self, source: Source) -> Holdings:
        return Holdings([source.path, source.path.removesuffix(".jsonl")])

    def stores(self, scan: Scan) -> list[str]:
        return list(filter(None, (scan.root, _moved_sessions(scan))))

    def fork(self, resume: list[str], root: str | None) -> list[str]:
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
    return scan.moved_to("settings.json", lambda path: optional_object(path).get("sessionDir"))


def _files(scan: Scan, usual: str, moved: str | None) -> tuple[set[str], dict[str, list[str]]]:
    """The files of sessions; and by such a path, the runs of subagents in the folder of the same name."""
    top = usual if os.path.isdir(usual) else scan.root
    folders = {top: False} | {path: False for path in scan.folders(top) if path.endswith("--")}
    pending = list((folders | ({moved: True} if moved else {})).items())  # a moved folder may have any depth
    paths, runs = set(), {}
    for folder, is_deep in pending:
        entries = {entry.name: entry for entry in scan.entries(folder) if entry.name[0] != "."}
        for name, entry in entries.items():
            if name.endswith(".jsonl"):
                paths.add(entry.path)
            elif f"{name}.jsonl" in entries or FILE_NAME.fullmatch(f"{name}.jsonl"):
                if logs := scan.files_below(entry.path, RUN):
                    runs[f"{entry.path}.jsonl"] = logs
            elif is_deep and entry.is_dir(follow_symlinks=False):
                pending.append((entry.path, True))
    return paths, runs


def _header_id(path: str) -> str | None:
    header = first_record(path)
    return text(header.get("id")) if header.get("type") == "session" and "cwd" in header else None


def _events(reading: Reading, path: str) -> Iterator[Event]:
    for entry, is_live in tree_entries(path, reading):
        match entry.get("type"):
            case "message" if is_live:
                message = obj(entry, "message")
                yield from reading.unknown(path, message.get("role"), ROLES, message, "message")
                if not reading.state[path].get("has message"):
                    reading.state[path]["has message"] = True
                    yield Facts(first_record=record_id(entry.get("id"), entry.get("timestamp")))
                if message.get("role") == "assistant" and message.get("content"):
                    yield Facts(model=text(message.get("model")) or None)
                yield from message_events(
                    message, unix_ms(entry.get("timestamp")) or unix_ms(message.get("timestamp"))
                )
            case "compaction" if is_live:
                yield summary(text(entry.get("summary")))
            case "session_info":  # facts are taken from every branch
                yield Facts(title=text(entry.get("name")).strip())
            case "session" if not reading.state[path].get("cwd"):
                cwd = reading.state[path]["cwd"] = text(entry.get("cwd"))
                yield Facts(cwd=cwd, created_ms=unix_ms(entry.get("timestamp")), parent=_parent_id(entry))
            case kind if kind != "message":
                yield from reading.unknown(path, kind, SILENT, entry)


def _parent_id(header: Json) -> str | None:
    """The id of the session that a fork was made from, which the header gives as a path or as it is."""
    name = re.split(r"[/\\]", text(header.get("parentSession") or header.get("branchedFrom")))[-1]
    named = FILE_NAME.fullmatch(name)
    return named[1] if named else name.removesuffix(".jsonl") or None


def tree_entries(path: str, reading: Reading) -> Iterator[tuple[Json, bool]]:
    """Yield each entry of a session's tree, and whether it is on the path to the last entry."""
    continued = path in reading.state
    state = reading.state.setdefault(path, {})
    if state.get("outdated"):
        raise StartOver
    fresh = not continued and not reading.ends_only
    abandoned, leaf = _abandoned(path) if fresh else (set(), None)
    for entry in reading.follow(path):
        id = text(entry.get("id")) if "parentId" in entry else ""
        if id:
            if continued and entry["parentId"] != state.get("leaf"):
                raise StartOver
            state["leaf"] = id
        yield entry, id not in abandoned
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
    """Yield each entry's id and parent. Most lines reveal them without being decoded."""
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


def message_events(message: Json, time: int | None) -> Iterator[Event]:
    content = message.get("content")
    match message.get("role"):
        case "user":
            yield _typed(content_text(content).strip(), time)
        case "assistant":
            blocks = [block for block in objects(content) if block.get("type") == "toolCall"]
            calls = [
                TOOLS.call(block.get("name"), block.get("arguments"), block.get("id")) for block in blocks
            ]
            yield reply(content_text(content), time, calls)
        case "toolResult":
            yield ToolOutput(
                text(message.get("toolCallId")),
                content_text(content),
                "failed" if message.get("isError") else "done",
            )
        case "bashExecution":
            mark = "!!" if message.get("excludeFromContext") else "!"
            yield command(mark + text(message.get("command")), time, text(message.get("output")))


def _typed(stored: str, time: int | None) -> Message:
    """A prompt as it was typed, with its expanded skills and `@file` arguments folded back."""
    if skill := re.fullmatch(SKILL, stored):
        return command(f"/skill:{skill[1]} {skill[2] or ''}".strip(), time)
    mentions = ""
    while attached := re.match(ATTACHED_FILE, stored):
        mentions, stored = f"{mentions}@{attached[1]} ", stored[attached.end() :]
    return prompt((mentions + stored).strip(), time)


AGENT = Pi()
