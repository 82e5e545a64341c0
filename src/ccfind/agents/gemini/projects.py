"""What Gemini CLI keeps per project and not in a session: the folder, and the slash commands."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from ccfind.model import Message, ToolCall, leaves
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import read_text
from ccfind.reading.messages import SLASH_COMMAND
from ccfind.reading.scan import Scan
from ccfind.reading.values import obj, objects, read_json, text, unix_ms

MARKER, HISTORY = ".project_root", "logs.json"
PATH = r"""(?<![\w.])(?:/|[A-Za-z]:\\)[^\s"'`:,;]+"""
PATH_LIMIT = 4096
GUESS_LIMIT = 5000

Commands = dict[str, list[tuple[int, str]]]


def top(root: str) -> str:
    """Return the `.gemini` folder, given itself, its `tmp`, a project in that, or a project's `chats`."""
    if os.path.isdir(os.path.join(root, "tmp")):
        return root
    folder = root
    for _ in range(3):
        folder, name = os.path.split(folder)
        if name == "tmp":
            return folder
    return root


def folders(scan: Scan) -> list[str]:
    """The project folders below a root, which is `.gemini`, `tmp` or one project."""
    if os.path.isdir(os.path.join(scan.root, "chats")):
        return [scan.root]
    return scan.folders(scan.root if os.path.basename(scan.root) == "tmp" else os.path.join(scan.root, "tmp"))


class Projects:
    """The folders and input histories of projects, each read once per scan."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self._cwds: dict[str, str | None] = {}
        self._commands: dict[str, Commands | None] = {}

    def cwd(self, projects: set[str]) -> str | None:
        for project in projects.difference(self._cwds):
            marker = os.path.join(project, MARKER)
            marked = self.scan.remember(marker, partial(_marked_root, marker))
            self._cwds[project] = marked or self._by_name.get(os.path.basename(project))
        return next(filter(None, (self._cwds[project] for project in sorted(projects))), None)

    def commands(self, projects: set[str], session: str) -> list[tuple[int, str]]:
        for project in projects.difference(self._commands):
            history = os.path.join(project, HISTORY)
            self._commands[project] = self.scan.remember_by_id(history, partial(_slash_commands, history))
        logged = (entry for project in projects for entry in (self._commands[project] or {}).get(session, ()))
        return sorted({(time, typed) for time, typed in logged})

    def is_unlogged(self, projects: set[str], session: str) -> bool:
        """Return whether there is an input history, and it lacks the session. Call `commands` first."""
        histories = [history for project in projects if (history := self._commands[project]) is not None]
        return bool(histories) and not any(session in history for history in histories)

    @cached_property
    def _by_name(self) -> dict[str, str]:
        found = {}
        for name in ("trustedFolders.json", "projects.json"):
            path = os.path.join(self.scan.root, name)
            found.update(self.scan.remember(path, partial(_named_folders, path)) or {})
        return found


def with_cwd(events: Iterable[Event], cwd: str | None, project_hash: str) -> Iterator[Event]:
    """Add the session's folder. An old one has only a hash, which a path that its tools used may match."""
    tried: set[str] = set()
    for event in events:
        if isinstance(event, Message) and not cwd and len(tried) < GUESS_LIMIT:
            guesses = {folder for call in event.tool_calls for folder in _folders_in(call)} - tried
            cwd = next((folder for folder in guesses if _hash(folder) == project_hash), None)
            tried |= guesses
        yield event
    yield Facts(
        cwd=cwd, hint=None if cwd else "run it in the project's folder, which Gemini CLI did not record"
    )


def _folders_in(call: ToolCall) -> Iterator[str]:
    mentioned = f"{leaves(call.input)[:PATH_LIMIT]}\n{(call.output or '')[:PATH_LIMIT]}"
    whole_lines = re.findall(r"^(?:/|[A-Za-z]:\\).*", mentioned, re.MULTILINE)  # these may hold spaces
    for path in {*(file.path for file in call.files), *whole_lines, *re.findall(PATH, mentioned)}:
        for end in re.finditer(r"[/\\]|$", path[:PATH_LIMIT]):
            yield path[: end.start()] or "/"


def history_of(project: str, session: str, commands: list[tuple[int, str]]) -> dict[str, str]:
    """A project's input history, as it would be with only these commands in it."""
    import json

    entries = [{"sessionId": session, "message": typed, "timestamp": time} for time, typed in commands]
    return {os.path.join(project, HISTORY): json.dumps(entries)} if entries else {}


def _hash(folder: str) -> str:
    from hashlib import sha256

    return sha256(folder.encode()).hexdigest()


def _marked_root(marker: str) -> str:
    return read_text(marker, 4 * PATH_LIMIT).strip("\r\n")


def _named_folders(path: str) -> dict[str, str]:
    """The folders that a file has as keys, by each name that their project may have in `tmp`."""
    document = obj(read_json(path))
    named = {text(name): folder for folder, name in obj(document, "projects").items()}
    return named | {_hash(folder): folder for folder in obj(document, "projects") or document}


def _slash_commands(history: str) -> Commands:
    found: Commands = {}
    for entry in objects(read_json(history)):
        typed, time = text(entry.get("message")).strip(), unix_ms(entry.get("timestamp"))
        commands = found.setdefault(text(entry.get("sessionId")), [])
        if time and re.match(SLASH_COMMAND, typed):
            commands.append((time, typed))
    return found
