"""What stands between a session and resuming it, now or soon."""

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ccfind import agents
from ccfind.agents.base import Retention, Running
from ccfind.model import DAY_MS, Session, is_within, project_of
from ccfind.system.machine import on_disk
from ccfind.system.moves import Moves, after_moves

SOON_DAYS = 7
MOST_LIKELY = 8


class Caution(NamedTuple):
    word: str  # for a row in the picker
    sentence: str


class Status:
    """The state of sessions. It asks each store and folder once, however many sessions share it."""

    def __init__(
        self,
        has_copy: Callable[[Session], bool] = lambda session: False,
        is_desktop: Callable[[Session], bool] = lambda session: False,
        moves: Moves | None = None,
    ) -> None:
        self.has_copy, self.is_desktop = has_copy, is_desktop
        self.now_ms = time.time() * 1000
        self.is_folder = cache(lambda folder: os.path.isdir(on_disk(after_moves(folder, moves or {}))))
        self._retention = cache(_retention)
        self._running = cache(lambda agent, root: agents.load(agent).running(root))

    def cautions(
        self, session: Session, root: str, modified_ms: int | None, is_remote: Callable[[Session], bool]
    ) -> Iterator[Caution]:
        if session.lost:
            left = "these prompts" if session.first_prompt else "its subagents"
            yield Caution("", f"Lost: the transcript is gone, and only {left} survive.")
            return
        if session.kept:
            yield Caution("", "Kept: its agent no longer has it, and this is the archive's copy.")
        elif running := self.running(session, root):
            yield Caution("running", f"Running now{running.as_process}.")
        if session.cwd and not self.is_folder(session.cwd) and not is_remote(session):
            yield Caution("gone", "Its folder is gone.")
        days = None if modified_ms is None else self.days_left(session, root, modified_ms)
        if days is not None:
            left, when = (f"{int(days)}d", f"in {int(days)}d") if days >= 1 else ("now", "any time now")
            if self.has_copy(session):
                yield Caution("", f"The agent deletes it {when}; the archive has a copy.")
            else:
                ways = "`ccfind config --keep` keeps a copy, and `ccfind doctor` tells how to prevent that"
                yield Caution(f"expires {left}", f"The agent deletes it {when}; {ways}.")

    def running(self, session: Session, root: str) -> Running | None:
        return self._running(session.agent, root)(session.id)

    def retention(self, session: Session, root: str) -> Retention | None:
        usual = self._retention(session.agent, root, session.cwd)
        return usual.desktop if usual and usual.desktop and self.is_desktop(session) else usual

    def days_left(self, session: Session, root: str, modified_ms: int) -> float | None:
        """Return the days until the agent deletes a session, if that is soon. Below 0 it is overdue."""
        retention = self.retention(session, root)
        if retention is None or session.lost or session.kept:
            return None
        left = (retention.expires_ms(session, modified_ms) - self.now_ms) / DAY_MS
        return left if left < SOON_DAYS else None


def _retention(agent: str, root: str, cwd: str | None) -> Retention | None:
    if cwd and os.path.isabs(on_disk(cwd)) and on_disk(cwd) != os.path.expanduser("~"):
        return agents.load(agent).project_retention(root, on_disk(cwd))
    return agents.load(agent).retention(root)


def likely_folders(gone: str, known: Iterable[str]) -> dict[str, str]:
    """Return where a session whose folder is gone might go on, each with the reason."""
    existing = [
        folder for folder in dict.fromkeys(map(on_disk, dict.fromkeys(known))) if os.path.isdir(folder)
    ]
    name = os.path.basename(gone.rstrip("/"))
    noting_it = [f for f in existing if os.path.isdir(on_disk(os.path.join(f, ".git/worktrees", name)))]
    around = _repositories_around(gone)[:1]
    above = [folder for folder in around if is_within(gone, [folder])]
    likely = dict.fromkeys([*noting_it, *above], "the main repository")
    for folder in existing:
        if project_of(folder) == project_of(gone):
            likely.setdefault(folder, "a project of the same name")
    for folder in around:
        likely.setdefault(folder, "a repository of a similar name")
    likely = dict(list(likely.items())[:MOST_LIKELY])
    with suppress(FileNotFoundError):  # the user may be standing in the folder that is gone
        likely.setdefault(os.getcwd(), "the current folder")
    return likely


def _repositories_around(worktree: str) -> list[str]:
    """Return the repositories, nearest first, that a worktree lies in, or beside under a longer name."""
    starts = [on_disk(worktree[: cut.start()]) for cut in re.finditer(r"(?<=[^/\\])[-._/\\]", worktree)]
    home = os.path.expanduser("~")  # a repository there holds dotfiles
    return [path for path in starts[::-1] if path != home and os.path.exists(os.path.join(path, ".git"))]
