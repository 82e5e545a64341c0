"""What stands between a session and resuming it, now or soon."""

import os
import time
from collections.abc import Iterable
from functools import cache

from ccfind import agents
from ccfind.agents.base import Retention, Running
from ccfind.model import DAY_MS, Session

SOON_DAYS = 7


class Status:
    """Asks each store and folder once, however many sessions share it."""

    def __init__(self) -> None:
        self.now_ms = time.time() * 1000
        self.is_folder = cache(os.path.isdir)
        self.retention = cache(_retention)
        self._running = cache(_running)

    def running(self, session: Session, root: str) -> Running | None:
        return self._running(session.agent, root).get(session.id)

    def days_left(self, session: Session, root: str, modified_ms: int) -> float | None:
        """Only if the agent will soon delete it; below 0 once it is overdue."""
        retention = self.retention(session.agent, root)
        if retention is None or session.lost:
            return None
        since = session.updated_ms if retention.from_last_message else modified_ms
        left = retention.days - (self.now_ms - since) / DAY_MS
        return left if left < SOON_DAYS else None


def likely_folders(gone: str, known: Iterable[str], here: str) -> dict[str, str]:
    """Where a session whose folder is gone might go on, each with the reason."""
    existing = [folder for folder in dict.fromkeys(known) if os.path.isdir(folder)]
    name = os.path.basename(gone.rstrip("/"))
    # A worktree lies inside its repository, or beside it under a longer name.
    repositories = [folder for folder in _parents(gone) if os.path.exists(os.path.join(folder, ".git"))][:1]
    repositories += [folder for folder in existing if _is_main_repository(folder, gone)]
    likely = dict.fromkeys(repositories, "the main repository")
    for folder in existing:
        if os.path.basename(folder) == name:
            likely.setdefault(folder, "a project of the same name")
    likely = dict(list(likely.items())[:8])
    likely.setdefault(here, "the current folder")
    return likely


def _parents(path: str) -> Iterable[str]:
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def _is_main_repository(folder: str, gone: str) -> bool:
    git = os.path.join(folder, ".git")
    is_still_noted = os.path.isdir(os.path.join(git, "worktrees", os.path.basename(gone)))
    return is_still_noted or (
        os.path.isdir(git) and gone.startswith((f"{folder}-", f"{folder}.", f"{folder}_"))
    )


def _retention(agent: str, root: str) -> Retention | None:
    return agents.load(agent).retention(root)


def _running(agent: str, root: str) -> dict[str, Running]:
    return agents.load(agent).running(root)
