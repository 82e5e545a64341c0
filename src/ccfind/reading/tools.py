"""What an agent's tools do. Each reader fills a Toolbox, and nothing else looks at a tool's name."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ccfind.model import Action, Edit, FileTouch, Status, ToolCall
from ccfind.reading.patches import patch_edits, patched_files
from ccfind.reading.values import Json, embedded, items, obj, objects, text

Keys = Sequence[str]  # names of a call's arguments; several where releases differ
ABSOLUTE = r"[/\\~]|[A-Za-z]:"
SHELL = r"(?i)(.*[/\\])?((ba|z|da|k|fi)?sh|pwsh|powershell|cmd)(\.exe)?"
SHELL_FLAG = r"(?i)-[a-z]*c|-command|/c"
ONLY_PATCHES = r"\s*(cd \S+ && )?apply_?patch\b"
APPLIES_PATCH = r"\bapply_?patch\b|(?m:(^|[;&|])\s*(git apply|patch)\b)"


class Tool(NamedTuple):
    action: Action | None
    about: Keys  # the argument that says most about a call; for "run", the command
    paths: Keys = ()
    folder: Keys = ()  # where relative paths start, if not in the session's folder
    removed: Keys = ()
    added: Keys = ()
    each: Keys = ()  # a list of several edits, each with the keys above
    patch: Keys = ()
    parse: Callable[[Json], Iterable[Edit]] | None = None  # for arguments that no keys describe


def reads(paths: str, about: str = "") -> Tool:
    """A tool that reads files. Each parameter lists argument names, with spaces between them."""
    return Tool("read", f"{about} {paths}".split(), paths.split())


def edits(paths: str, removed: str = "", added: str = "", each: str = "") -> Tool:
    return Tool("edit", paths.split(), paths.split(), (), removed.split(), added.split(), each.split())


def patches(patch: str = "") -> Tool:
    """A tool that applies a patch, which is in one of the named arguments or is the whole input."""
    return Tool("edit", patch.split(), patch=patch.split() or ["input"])


def runs(command: str, folder: str = "") -> Tool:
    return Tool("run", command.split(), folder=folder.split())


def other(about: str) -> Tool:
    return Tool(None, about.split())


class Toolbox:
    def __init__(self, table: Mapping[str, Tool]) -> None:
        """Take the tools by name. A key of `table` may hold several names, with spaces between them."""
        self._table = {name: tool for names, tool in table.items() for name in names.split()}
        self._unlisted: dict[Action | None, Tool] = {}

    def call(
        self,
        name: object,
        arguments: object,
        id: object = None,
        output: str | None = None,
        status: Status = "done",
        action: Action | None = None,
    ) -> ToolCall:
        """Build a call of the named tool. `action` is for stores that record what a call does."""
        name = name if name and isinstance(name, str) else "tool"
        tool = self._table.get(name) or self._tool(name, action)
        named = arguments if isinstance(arguments, dict) else {}
        action, about = tool.action, None
        files: Sequence[FileTouch] = ()
        for key in tool.about:
            if named.get(key):
                about = key
                break
        if action == "edit" and named.get("command") == "view":  # an editor can also just look
            action = "read"
        if action != "run" and not tool.patch:
            files = [FileTouch(path, action == "edit") for path in _paths(tool, named)]
        elif patch := _patch(tool, arguments):
            folder = _folder(tool, arguments)
            files = [FileTouch(located(path, folder), True) for path in patched_files(patch)]
            if action == "run" and re.match(ONLY_PATCHES, _command(tool, arguments)):
                action = "edit"
        return ToolCall(name, arguments, output, status, action, about, text(id) or None, files)

    def functions(self, calls: object) -> list[ToolCall]:
        """The calls in the `tool_calls` of a chat completion, with or without a `function` around each."""
        named = ((obj(call, "function") or call, call.get("id")) for call in objects(calls))
        return [self.call(each.get("name"), embedded(each.get("arguments")), id) for each, id in named]

    def command(self, call: ToolCall) -> str | None:
        """The shell command that the agent ran, exactly."""
        if call.action != "run" or not call.took_effect:
            return None
        return _command(self._tool(call.name, call.action), call.input) or None

    def edits(self, call: ToolCall) -> list[Edit]:
        """Return what a call changed, with paths as the agent wrote them. A command can apply a patch."""
        if call.action not in ("edit", "run") or not call.took_effect:
            return []
        tool, named = self._tool(call.name, call.action), obj(call.input)
        if tool.parse:
            return list(tool.parse(named))
        if not (patch := _patch(tool, call.input)):
            return list(_replacements(tool, named))
        folder = _folder(tool, call.input)
        return [edit._replace(path=located(edit.path, folder)) for edit in patch_edits(patch)]

    def _tool(self, name: str, action: Action | None) -> Tool:
        """The tool of that name. An unlisted one is taken to name its arguments as the listed ones do."""
        if tool := self._table.get(name):
            return tool
        if action not in self._unlisted:
            alike = [tool for tool in self._table.values() if action in (None, tool.action)]
            about, paths, folder, removed, added = (
                list(dict.fromkeys(key for tool in alike for key in getattr(tool, field)))
                for field in ("about", "paths", "folder", "removed", "added")
            )
            self._unlisted[action] = Tool(action, about, paths, folder, removed, added)
        return self._unlisted[action]


def located(path: str, folder: str) -> str:
    return posixpath.normpath(f"{folder}/{path}") if folder and not re.match(ABSOLUTE, path) else path


def _first(arguments: object, keys: Keys) -> object:
    """The first argument among `keys` that is given. An input with no names stands for any."""
    if not isinstance(arguments, dict):
        return arguments
    for key in keys:
        if value := arguments.get(key):
            return value
    return None


def _command(tool: Tool, arguments: object) -> str:
    command = _first(arguments, tool.about)
    if not isinstance(command, list):
        return text(command)
    import shlex

    argv = [word if isinstance(word, str) else str(word) for word in command]
    has_script = len(argv) > 2 and re.fullmatch(SHELL, argv[0]) and re.fullmatch(SHELL_FLAG, argv[-2])
    return argv[-1] if has_script else shlex.join(argv)


def _patch(tool: Tool, arguments: object) -> str:
    if tool.action != "run":
        return text(_first(arguments, tool.patch)) if tool.patch else ""
    command = _command(tool, arguments)
    if "\n*** " not in command and "\n+++ " not in command:  # nearly always
        return ""
    words = items(_first(arguments, tool.about))
    return (text(words[-1]) if words else command) if re.search(APPLIES_PATCH, command) else ""


def _folder(tool: Tool, arguments: object) -> str:
    folder = text(_first(obj(arguments), tool.folder))
    moved = tool.action == "run" and re.match(r"\s*cd (\S+) &&", _command(tool, arguments))
    return located(moved[1].strip("'\""), folder) if moved else folder


def _paths(tool: Tool, arguments: Json) -> Iterable[str]:
    if tool.parse or tool.each:
        found = tool.parse(arguments) if tool.parse else _replacements(tool, arguments)
        return dict.fromkeys(edit.path for edit in found)
    named = _first(arguments, tool.paths)
    if isinstance(named, str):
        return [named]
    listed = (item.get("path") if isinstance(item, dict) else item for item in items(named))
    return [path for path in listed if path and isinstance(path, str)]


def _replacements(tool: Tool, arguments: Json) -> Iterator[Edit]:
    several = embedded(_first(arguments, tool.each))
    for step in objects([several] if isinstance(several, dict) else several) or [arguments]:
        if path := text(_first(step, tool.paths) or _first(arguments, tool.paths)):
            yield Edit(path, _lines(_first(step, tool.removed)), _lines(_first(step, tool.added)))


def _lines(value: object) -> str:
    return text(value) or "\n".join(map(text, items(value)))
