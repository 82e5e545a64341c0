"""Who is calling: the agent's own session, and the folder in which it works."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from ccfind.agents import TABLE
from ccfind.history import History
from ccfind.model import Error
from ccfind.reading.processes import is_alive
from ccfind.reading.values import optional_object, text

MOST_ANCESTORS = 8
PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "WORKSPACE_FOLDER_PATHS")


def session_ids(history: History) -> set[str]:
    """Return the ids that the environment names, with Claude Code's as it is now: /clear changes that."""
    ids = {agent: os.environ.get(listing.session_variable or "") for agent, listing in TABLE.items()}
    ids["claude"] = next(_claude_sessions(history), None) or ids["claude"]
    return {id for id in ids.values() if id}


def enter_project() -> None:
    """Change to the project that a variable names, since a desktop client starts its servers in /."""
    for folder in filter(None, map(os.environ.get, PROJECT_VARIABLES)):
        if _is_at_root() and os.path.isdir(folder):
            os.chdir(folder)


def require_project(history: History) -> None:
    """Refuse `workspace_only` in /, where it would limit nothing because every session is below it."""
    if history.local.settings.workspace_only and not history.local.everywhere and _is_at_root():
        raise Error(
            "workspace_only is set, and this server was started in /, which is no project. "
            "Ask the user to start it as `ccfind mcp --workspace DIR`, or as `ccfind mcp --all`."
        )


def _is_at_root() -> bool:
    folder = os.getcwd()
    return folder == os.path.dirname(folder)


def _claude_sessions(history: History) -> Iterator[str]:
    roots = [
        place.root
        for place in history.local.places()
        if place.agent == "claude" and place.access == "allowed"
    ]
    for pid in _ancestors():
        for root in roots:
            path = os.path.join(root, "sessions", f"{pid}.json")
            note = optional_object(path)
            if note and is_alive(pid, path, str(note.get("procStart") or "")):
                yield text(note.get("sessionId"))


@cache
def _ancestors() -> list[int]:
    """Return the processes above this one, nearest first. A launcher such as uvx may stand between."""
    pids = [os.getppid()]
    with suppress(OSError, ValueError):
        while pids[-1] > 1 and len(pids) < MOST_ANCESTORS:
            pids.append(_parent_of(pids[-1]))
    return pids


def _parent_of(pid: int) -> int:
    if os.path.exists("/proc/self/stat"):
        with open(f"/proc/{pid}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[1])
    argv = ["ps", "-o", "ppid=", "-p", str(pid)]
    return int(subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True).stdout)
