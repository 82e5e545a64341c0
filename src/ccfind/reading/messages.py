"""Building messages and tool calls the same way for every agent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ccfind.model import Event, Message, ToolCall
from ccfind.reading.values import items, text

PATH_KEYS = frozenset({
    "absolute_path", "AbsolutePath", "file", "file_path", "filePath", "filename", "files", "notebook_path",
    "path", "paths", "relativeWorkspacePath", "target_file", "targetFile", "TargetFile",
})  # fmt: skip
PATCH_KEYS = frozenset({"command", "cmd", "diff", "input", "patch", "patchText", "patch_text"})
CHANGING = "write|edit|creat|replace|patch|insert|append|delet|remove|move|rename"
PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"


def prompt(typed: str, time: int | None = None) -> Message:
    return Message("user", "prompt", typed, time)


def command(typed: str, time: int | None = None, output: str | None = None) -> Message:
    """A slash command, or a `!` command with what it printed."""
    return Message("user", "command", typed, time, [ToolCall("shell", None, output)] if output else ())


def reply(said: str, time: int | None = None, calls: Sequence[ToolCall] = ()) -> Message:
    """What the model said and did. With calls alone, it does not count as a reply."""
    return Message("assistant", "reply" if said.strip() else "tool", said, time, calls)


def summary(said: str, time: int | None = None) -> Message:
    return Message("system", "summary", said, time)


def as_subagent(events: Iterable[Event]) -> Iterator[Event]:
    """A child's conversation, to be found under its parent without passing for the person's."""
    for event in events:
        if isinstance(event, Message):
            event.kind = "subagent"
            if event.role == "user":
                event.role = "system"
        yield event


def tool_call(name: object, arguments: object, output: str | None = None, id: object = None) -> ToolCall:
    """A call, with the files that its arguments name under the keys that agents commonly use."""
    call = ToolCall(text(name) or "tool", arguments, output, text(id) or None)
    if not isinstance(arguments, dict):
        call.files = _patched_files(arguments)
        call.changes_files = bool(call.files)
        return call
    files: list[str] = []
    for key, value in arguments.items():
        if key in PATH_KEYS:
            files += _paths(value)
        elif key in PATCH_KEYS and (patched := _patched_files(value)):
            call.files, call.changes_files = patched, True
            return call
    if files:
        # An editor tool that takes a command can also just look.
        call.files, call.changes_files = files, _is_changing(call.name) and arguments.get("command") != "view"
    return call


@lru_cache(256)
def _is_changing(tool: str) -> bool:
    return bool(re.search(CHANGING, tool, re.IGNORECASE))


def _patched_files(value: object) -> list[str]:
    if isinstance(value, list):
        value = value[-1] if value else None  # an argv
    return re.findall(PATCHED_FILE, value) if isinstance(value, str) and "*** Begin Patch" in value else []


def _paths(value: object) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    named = (item.get("path") if isinstance(item, dict) else item for item in items(value))
    return [path for path in named if path and isinstance(path, str)]
