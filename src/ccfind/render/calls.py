"""What is worth showing of a tool call. The agent's toolbox says what kind of call it is."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ccfind.agents import command_of, edits_of
from ccfind.model import Edit, Session, ToolCall, leaves, project_of
from ccfind.render.text import command_on_one_line, one_line

GIST_LENGTH = 500
DIFF = r"(?m)^(@@ -\d|\*\*\* Begin Patch|diff --git )"
MOST_COMPARED = 2000  # lines; the time grows with the square


class CallText(NamedTuple):
    """A piece of a tool call's input or output, and the language to colour it as."""

    text: str
    language: str = ""


class Calls:
    """A formatter for the tool calls of one session."""

    def __init__(self, session: Session) -> None:
        self.command, self.edits = partial(command_of, session.agent), partial(edits_of, session.agent)
        self.folder = f"{session.cwd}/"

    def gist(self, call: ToolCall) -> str:
        """Return a call's main argument, on one line."""
        text = self.command(call) or leaves(_main_argument(call))
        if call.action == "edit" and "\n" in text and (edits := self.edits(call)):
            text = ", ".join(dict.fromkeys(edit.path.removeprefix(self.folder) for edit in edits))
        flattened = command_on_one_line if self.command(call) else one_line
        line = flattened(text[:GIST_LENGTH]).removeprefix(self.folder)
        return f"{line}…" if len(text) > GIST_LENGTH else line

    def input(self, call: ToolCall) -> Iterator[CallText]:
        """Yield all of a call's input, the main argument first."""
        edits = self.edits(call) if call.action == "edit" else []
        if edits and not re.search(DIFF, leaves(call.input)):
            yield CallText("\n".join(dict.fromkeys(edit.path.removeprefix(self.folder) for edit in edits)))
            yield from map(_change, edits)
            return
        if command := self.command(call):
            yield CallText(command, "diff" if re.match(DIFF, command) else "bash")
        elif call.about or not isinstance(call.input, dict):
            yield _part(leaves(_main_argument(call)).removeprefix(self.folder))
        for name, value in call.input.items() if isinstance(call.input, dict) else ():
            if name != call.about and (text := str(value).lower() if value is True else leaves(value)):
                yield _part(f"{name}:\n{text}" if "\n" in text else f"{name}: {text}")

    def output(self, call: ToolCall) -> CallText:
        is_file = call.action == "read" and call.status == "done"
        return _part(call.output or "", _file_name(self.gist(call)) if is_file else "")


def _main_argument(call: ToolCall) -> object:
    return call.input.get(call.about, call.input) if isinstance(call.input, dict) else call.input


def _part(text: str, language: str = "") -> CallText:
    return CallText(text, "diff" if re.search(DIFF, text[:2000]) else language)


def _file_name(path: str) -> str:
    name = project_of(path) or ""
    return name if "." in name else ""


def _change(edit: Edit) -> CallText:
    if not edit.removed:
        return CallText(edit.added, _file_name(edit.path))
    old, new = edit.removed.split("\n"), edit.added.split("\n") if edit.added else []
    if not new or old == new or len(old) + len(new) > MOST_COMPARED:
        return CallText("\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)]), "diff")
    from difflib import unified_diff

    # Less its three lines of heading: where in the file this is, the call does not say.
    return CallText("\n".join(list(unified_diff(old, new, n=MOST_COMPARED))[3:]), "diff")
