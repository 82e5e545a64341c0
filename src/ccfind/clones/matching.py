"""Deciding which sessions were in a clone of a checkout, and where a file was in each."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from functools import cache, partial
from operator import attrgetter

from ccfind.clones.memory import current_checkouts
from ccfind.index import Index
from ccfind.model import Session
from ccfind.reading.checkouts import existing_top, remotes_of, top_of
from ccfind.reading.remotes import is_same_remote, remote_name
from ccfind.search.filters import Filters
from ccfind.system.moves import after_moves

INNER_WORKTREE = r"[/\\]\.(?:\w+[/\\])?worktrees[/\\].*"


def with_clones(index: Index, filters: Filters) -> Filters:
    """Return the filters with `clone_keys` and `clone_paths` filled in."""
    here = top_of(filters.here[0]) if filters.here else None
    files = (*filters.files, *filters.changed)
    paths = {file: os.path.abspath(os.path.expanduser(file)) for file in files if os.path.dirname(file)}
    tops = {file: top for file, path in paths.items() if (top := top_of(path))}
    if not (here or tops):
        return filters
    index.sync()
    clones = Clones(index)
    clone_paths = {}
    for file, top in tops.items():
        inner = os.path.relpath(paths[file], top).replace(os.sep, "/")
        root_of = cache(partial(clones.root_of, our_top=top))
        clone_paths[file] = {s.key: f"{root_of(s.cwd)}/{inner}" for s in clones.sessions_of(top) if s.cwd}
    clone_keys = {session.key for session in clones.sessions_of(here)} if here else set()
    return filters._replace(clone_keys=clone_keys, clone_paths=clone_paths)


class Clones:
    """The remotes of every session, from the best evidence that there is for each."""

    def __init__(self, index: Index) -> None:
        self.moves = index.setup.settings.moved
        self.sessions, self.evidence = index.sessions(), index.remotes()
        self.checkouts = current_checkouts(index)
        self._by_folder: dict[str, list[Session]] = defaultdict(list)  # those with evidence, oldest first
        for session in reversed(self.sessions):
            if session.cwd and session.key in self.evidence:
                self._by_folder[session.cwd].append(session)
        self._witnesses = cache(self._find_witnesses)

    def sessions_of(self, top: str) -> list[Session]:
        """Return the sessions that were in the repository that is checked out at `top`."""
        wanted = self._names_of(top)
        is_wanted = cache(lambda name: any(is_same_remote(name, own) for own in wanted))
        return [session for session in self.sessions if any(map(is_wanted, self._remotes(session)))]

    def root_of(self, folder: str, our_top: str) -> str:
        """Return the top of the clone that held a session's folder. `our_top` shows the tree's layout."""
        if folder in self.checkouts:
            return self.checkouts[folder].top
        parts = after_moves(folder, self.moves).replace("\\", "/").rstrip("/").split("/")
        names = set(map(_short_name, (our_top, *remotes_of(our_top))))
        if _short_name(folder) not in names:
            for depth in range(2, len(parts)):
                if os.path.isdir(os.path.join(our_top, *parts[depth:])):
                    return "/".join(parts[:depth])
        return "/".join(parts)

    def _names_of(self, top: str) -> set[str]:
        """Return every name of a checkout's repository: its remotes, and what it was renamed from."""
        names = {*remotes_of(top), remote_name(top) or top}
        for source in [name for name in names if existing_top(name) == name]:  # a clone of a local clone
            names.update(remotes_of(source))
        aliases: set[str] = set()
        # A session that pushed to one name and was answered with a like one saw a rename or a fork.
        for together in {(*known, *printed) for known, printed in self.evidence.values() if printed}:
            ours = {_short_name(one) for one in together if any(is_same_remote(one, n) for n in names)}
            aliases.update(name for name in together if _short_name(name) in ours)
        return names | aliases

    def _remotes(self, session: Session) -> list[str]:
        known, printed = self.evidence.get(session.key, ([], []))
        if known or not session.cwd:
            return known or printed
        if checkout := self.checkouts.get(session.cwd):
            return [checkout.top, *checkout.remotes]
        if _short_name(session.cwd) in map(_short_name, printed):
            return printed
        return [*printed, *self._borrowed(session.cwd, session.updated_ms)]

    def _borrowed(self, folder: str, time_ms: int) -> list[str]:
        """Return the remotes of the folder's session nearest in time: a folder may have been reused."""
        witnesses = self._witnesses(folder)
        after = bisect_left(witnesses, time_ms, key=attrgetter("updated_ms"))
        around = witnesses[max(after - 1, 0) : after + 1]
        if not around:
            return []
        return self._own(min(around, key=lambda session: abs(session.updated_ms - time_ms)))

    def _find_witnesses(self, folder: str) -> list[Session]:
        """Return the sessions that can tell which repository a folder was in, oldest first."""
        folder = re.sub(INNER_WORKTREE, "", folder)
        if same := self._by_folder.get(folder):
            return self._named_like(folder) or same
        # A folder above may be a home or hold many projects, unless it has the repository's name.
        above = [folder[: slash.start()] for slash in re.finditer(r"[/\\]", folder)]
        return next(filter(None, map(self._named_like, reversed(above))), [])

    def _named_like(self, folder: str) -> list[Session]:
        name = _short_name(folder)
        return [s for s in self._by_folder.get(folder, ()) if name in map(_short_name, self._own(s))]

    def _own(self, session: Session) -> list[str]:
        known, printed = self.evidence[session.key]
        return known or printed


@cache
def _short_name(place: str) -> str:
    """Return the last part of a remote or folder, without case or punctuation."""
    return re.sub(r"[\W_]", "", re.split(r"[/\\:]", place.rstrip("/\\"))[-1].lower())
