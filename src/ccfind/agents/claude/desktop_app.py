"""What Claude's desktop app keeps beside Claude Code's store: the names of sessions, and Cowork's tasks."""

import os
from collections.abc import Iterable
from functools import partial

from ccfind.reading.files import digest
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import obj, read_json, text
from ccfind.system.machine import Machine

CODE_SESSIONS, COWORK_SESSIONS = "claude-code-sessions", "local-agent-mode-sessions"
PREFIX = "local_"
PLACEHOLDERS = ("new session", "new task", "untitled", "untitled session")
COWORK_HINT = "this is a Cowork task: to go on with its files, open it in Claude's desktop app"


def is_cowork(path: str) -> bool:
    return COWORK_SESSIONS in path.split(os.sep)


def is_metadata(path: object) -> bool:
    """Return whether a path is the app's document about one session."""
    return isinstance(path, str) and path.endswith(".json") and os.path.basename(path).startswith(PREFIX)


def cowork_projects(scan: Scan) -> list[str]:
    """The project folders of Cowork's tasks, each of which has a store of its own."""
    return [
        project
        for account in _accounts(scan, scan.root)
        for task in scan.folders(account)
        if os.path.basename(task).startswith(PREFIX)
        for project in scan.folders(task, ".claude", "projects")
    ]


def metadata_files(scan: Scan, has_cowork: bool) -> dict[str, tuple[str, str]]:
    """The path of the app's document and the title in it, for each session id that has a title."""
    found = {}
    for top in [scan.root] if has_cowork else _code_folders(scan.root):
        paths = (path for account in _accounts(scan, top) for path in scan.files(account, ".json"))
        for path in filter(is_metadata, paths):
            titles = scan.remember_by_id(path, partial(_title_by_id, path)) or {}
            for id, title in titles.items():
                if id and title:
                    found[id] = (path, title)
    return found


def with_metadata(source: Source, files: dict[str, tuple[str, str]]) -> Source:
    """Add the app's document to a source, so that a renaming changes its stamp."""
    if source.rank < 0 or source.id not in files:
        return source
    path, title = files[source.id]
    return source._replace(stamp=f"{source.stamp} {digest(title)}", extra=[*source.extra, path])


def title_in(paths: Iterable[str], reading: Reading) -> str:
    """The title in the app's document, if that is among the paths."""
    return next((_title(reading.side_json(path)) for path in paths if is_metadata(path)), "")


def _code_folders(root: str) -> list[str]:
    """The app's folders of session names. They belong to the usual store, and not to a copy elsewhere."""
    machine = Machine.current()
    usual = machine.var("CLAUDE_CONFIG_DIR") or machine.home(".claude")
    return machine.applications("Claude", CODE_SESSIONS) if root == os.path.abspath(usual) else []


def _accounts(scan: Scan, top: str) -> list[str]:
    accounts = [inner for outer in scan.folders(top) for inner in scan.folders(outer)]
    return [*accounts, *(os.path.join(account, "agent") for account in accounts)]


def _title_by_id(path: str) -> dict[str, str]:
    document = read_json(path)
    return {text(obj(document).get("cliSessionId")): _title(document)}


def _title(document: object) -> str:
    title = text(obj(document).get("title")).strip()
    return "" if title.lower() in PLACEHOLDERS else title
