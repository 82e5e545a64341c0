"""Building messages and tool calls the same way for every agent."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ccfind.agents.values import items, text
from ccfind.model import Event, Message, ToolCall

PATH_KEYS = frozenset({
    "absolute_path", "AbsolutePath", "file", "file_path", "filePath", "filename", "files", "notebook_path",
    "path", "paths", "relativeWorkspacePath", "target_file", "targetFile", "TargetFile",
})  # fmt: skip
CHANGING = re.compile("write|edit|creat|replace|patch|insert|append|delet|remove|move|rename", re.IGNORECASE)
PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)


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
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    if patched := [path for value in values for path in _patched_files(value)]:
        call.files, call.changes_files = patched, True
    elif isinstance(arguments, dict) and (keys := PATH_KEYS.intersection(arguments)):
        call.files = [path for key in sorted(keys) for path in _paths(arguments[key])]
        # An editor tool that takes a command can also just look.
        call.changes_files = bool(CHANGING.search(call.name)) and arguments.get("command") != "view"
    return call


def _patched_files(value: object) -> list[str]:
    if isinstance(value, list):
        value = value[-1] if value else None  # an argv
    return PATCHED_FILE.findall(value) if isinstance(value, str) and "*** Begin Patch" in value else []


def _paths(value: object) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    named = (item.get("path") if isinstance(item, dict) else item for item in items(value))
    return [path for path in named if path and isinstance(path, str)]
