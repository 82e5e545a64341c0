"""Qwen Code: an envelope like Claude Code's around Gemini's `parts`, in a folder per project."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from ccfind.agents.base import Agent, Holdings
from ccfind.model import Status, leaves
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import if_readable, merged, orphan
from ccfind.reading.files import LINE_LIMIT, BadFile, is_inside, is_slug_of, read_text, reason_for, slug_of
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, command, prompt, record_id, reply, summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Toolbox, edits, other, reads, runs
from ccfind.reading.values import Json, obj, objects, optional_object, text, unix_ms

# Gemini CLI has `chats` folders too, with other names in them.
CHAT_NAME = re.compile(r"[0-9a-fA-F-]{32,36}\.jsonl")
BELOW_HOME = r"[/\\]projects([/\\][^/\\]+([/\\]chats([/\\]archive)?)?)?[/\\]?$"
SLUG = r"[/\\]((?:-|[A-Za-z]--)[A-Za-z0-9-]*)[/\\]chats[/\\](archive[/\\])?[^/\\]+$"
REFERENCED_FILES = "--- Content from referenced files ---"
TYPES = ("user", "assistant", "tool_result", "system")
PROVENANCES = ("real_user", "assistant_output", "tool_result", "system")
STATUSES: dict[str, Status] = {"error": "failed", "cancelled": "refused"}
TRUNCATED = "Tool output was too large"
SPILLED_PATH = r"saved to: .*[/\\](\w+)[/\\]([\w.-]+\.output)"
TOOLS = Toolbox({
    "run_shell_command": runs("command", "directory"),
    "read_file read_many_files list_directory": reads("file_path absolute_path path paths"),
    "glob grep_search": reads("path", about="pattern"),
    "edit replace": edits("file_path", "old_string", "new_string"),
    "write_file": edits("file_path", added="content"),
    "notebook_edit": edits("notebook_path", added="new_source"),
    "web_search web_fetch agent task": other("query url description"),
})  # fmt: skip


class Qwen(Agent):
    tools = TOOLS
    fork_flags = ("--fork-session",)
    yolo_flags = ("--yolo",)
    appends = True
    profile = ("QWEN_RUNTIME_DIR", ".qwen")  # QWEN_HOME would move the login as well

    def sources(self, scan: Scan) -> Iterator[Source]:
        if os.path.basename(scan.root) == "chats":
            yield from _chats(scan, scan.root, scan.root, {})
        for home in filter(None, (scan.root, _moved_runtime(scan))):
            projects = _projects(scan, home)
            subagents: dict[str, list[str]] = defaultdict(list)  # `/cd` leaves them in the old project
            for folder in (folder for project in projects for folder in scan.folders(project, "subagents")):
                subagents[os.path.basename(folder)] += scan.files_below(folder, ".jsonl")
            chats = [
                chat
                for project in projects
                for chat in _chats(scan, home, os.path.join(project, "chats"), subagents)
            ]
            yield from chats
            for id in subagents.keys() - {chat.id for chat in chats}:
                if (paths := subagents[id]) and (left := scan.source(id, *paths, extra=(home, paths[1:]))):
                    yield orphan(left, id)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        home, subagents = source.extra
        streams = [_timed_events(source.path, home, reading, is_orphan=source.orphan)]
        for path in () if reading.ends_only else subagents:
            streams.append(if_readable(path, reading, _timed_events(path, home, reading, subagent=True)))
        yield from merged(streams)
        yield _place(source.path, reading)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["qwen", "--resume", source.id]

    def holdings(self, source: Source) -> Holdings:
        home, subagents = source.extra
        records = (
            r for path in (source.path, *subagents) for r in Reading().records_with(path, TRUNCATED.encode())
        )
        named = (found for record in records for found in re.findall(SPILLED_PATH, leaves(record)))
        paths = (os.path.join(home, "tmp", *name) for name in named)
        spilled = [path for path in paths if is_inside(path, home)]
        return Holdings([source.path, *{os.path.dirname(path) for path in subagents}], shared=spilled)

    def stores(self, scan: Scan) -> list[str]:
        return list(filter(None, (scan.root, _moved_runtime(scan))))

    def may_be_in(self, source: Source, folder: str) -> bool:
        found = re.search(SLUG, source.path)
        wanted = slug_of(folder).rstrip("-")
        return not found or f"{found[1]}-".lower().startswith(f"{wanted}-".lower())

    def environment(self, root: str) -> dict[str, str]:
        is_home = os.path.isdir(os.path.join(root, "projects"))
        return super().environment(root if is_home else re.sub(BELOW_HOME, "", root))


def _moved_runtime(scan: Scan) -> str | None:
    return scan.moved_to("settings.json", _runtime_setting)


def _runtime_setting(path: str) -> object:
    return obj(optional_object(path), "advanced").get("runtimeOutputDir")


def _projects(scan: Scan, home: str) -> list[str]:
    if os.path.basename(home) == "projects":
        return scan.folders(home)
    return scan.folders(home, "projects") or [home]


def _chats(scan: Scan, home: str, folder: str, subagents: dict[str, list[str]]) -> Iterator[Source]:
    for entry in scan.entries(folder):
        if entry.name == "archive" and os.path.basename(folder) == "chats":
            yield from _chats(scan, home, entry.path, subagents)
        elif CHAT_NAME.fullmatch(entry.name):
            id = entry.name.removesuffix(".jsonl")
            children = subagents.get(id, [])
            if source := scan.source(id, entry.path, *children, extra=(home, children)):
                yield source


def _timed_events(
    path: str, home: str, reading: Reading, subagent: bool = False, is_orphan: bool = False
) -> Iterator[tuple[int, Event]]:
    """Yield each event with a time to merge it by. The times never run backwards."""
    clock = 0
    for record in reading.follow(path):
        time = unix_ms(record.get("timestamp"))
        clock = max(clock, time or 0)
        events: Iterable[Event] = list(_events_of(record, time, home, reading))
        unknown = reading.unknown(path, record.get("type"), TYPES, record)
        of_unknown_origin = reading.unknown(path, record.get("provenance"), PROVENANCES, record, "message")
        events = events or unknown or of_unknown_origin
        if subagent or (record.get("isSidechain") is True and not is_orphan):
            events = as_subagent(events)
        elif cwd := text(record.get("cwd")):
            reading.state.setdefault("branches", {})[cwd] = text(record.get("gitBranch"))
            _note_facts(record, reading.state)
        for event in events:
            yield clock, event


def _note_facts(record: Json, seen: Json) -> None:
    if record.get("type") == "user" and "first record" not in seen:
        seen["first record"] = record_id(record.get("uuid"), record.get("timestamp"))
        seen["parent"] = text(obj(record, "forkedFrom").get("sessionId")) or None
    elif record.get("type") == "assistant":
        seen["model"] = text(record.get("model")) or seen.get("model")


def _events_of(record: Json, time: int | None, home: str, reading: Reading) -> Iterator[Event]:
    parts = objects(obj(record, "message").get("parts"))
    payload = obj(record, "systemPayload")
    match record.get("type"):
        case "user" if _is_typed(record):
            texts = (text(part.get("text")) for part in parts)
            typed = takewhile(lambda part: not part.lstrip().startswith(REFERENCED_FILES), texts)
            yield prompt((text(payload.get("displayText")) or "\n".join(filter(None, typed))).strip(), time)
        case "assistant":
            said = "".join(text(part.get("text")) for part in parts if not part.get("thought"))
            requests = filter(None, (obj(part, "functionCall") for part in parts))
            yield reply(said, time, [TOOLS.call(r.get("name"), r.get("args"), r.get("id")) for r in requests])
        case "tool_result":
            result = obj(record, "toolCallResult")
            for answer in filter(None, (obj(part, "functionResponse") for part in parts)):
                output = leaves(answer.get("response"))
                if output.startswith(TRUNCATED):
                    shown = text(obj(result, "resultDisplay").get("output"))
                    output = _spilled(output, home, reading) or max(output, shown, key=len)
                yield ToolOutput(
                    text(answer.get("id") or result.get("callId")),
                    output,
                    STATUSES.get(text(result.get("status")), "done"),
                )
        case _ if record.get("subtype") == "custom_title":
            yield Facts(title=text(payload.get("customTitle")).strip())
        case "system" if record.get("subtype") == "chat_compression":
            for first in objects(payload.get("compressedHistory"))[:1]:
                yield summary(leaves(first.get("parts")).partition("Resume the prior task")[0])
        case "system" if record.get("subtype") == "slash_command":
            if payload.get("phase") != "result" and not payload.get("hiddenInvocation"):
                yield command(text(payload.get("rawCommand")).strip(), time)


def _is_typed(record: Json) -> bool:
    if provenance := record.get("provenance"):
        return bool(provenance == "real_user")
    return record.get("subtype") in (None, "mid_turn_user_message")


def _spilled(preview: str, home: str, reading: Reading) -> str | None:
    # The recorded path is stale once a home has moved, and not to be trusted anyway: take its end.
    if named := re.search(SPILLED_PATH, preview):
        path = os.path.join(home, "tmp", named[1], named[2])
        try:
            return read_text(path, LINE_LIMIT) if is_inside(path, home) else None
        except FileNotFoundError:
            pass  # the client clears these out
        except (OSError, BadFile) as error:
            reading.skip(path, reason_for(error))
    return None


def _place(path: str, reading: Reading) -> Facts:
    """A chat's facts. Its folder is the one that it is filed under, since `/cd` leaves old records behind."""
    branches = reading.state.get("branches", {})
    filed = re.search(SLUG, path)
    folders = [folder for folder in branches if filed and is_slug_of(folder, filed[1])]
    if filed and not folders:
        runtime = text(optional_object(f"{path.removesuffix('.jsonl')}.runtime.json").get("work_dir"))
        folders = [runtime] if is_slug_of(runtime, filed[1]) else []
    cwd = next(iter(folders or branches), "")
    return Facts(
        cwd=cwd,
        branch="" if branches.get(cwd) == "HEAD" else branches.get(cwd, ""),
        model=reading.state.get("model"),
        parent=reading.state.get("parent"),
        first_record=reading.state.get("first record"),
    )


AGENT = Qwen()
