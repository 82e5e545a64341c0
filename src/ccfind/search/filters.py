"""The filters that every listing command takes, and the sessions that pass them."""

import os
import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ccfind.index import Index
from ccfind.model import Identity, Session, comparable_path, composed, is_within
from ccfind.search.workspace import forms_of
from ccfind.system.moves import after_moves

if TYPE_CHECKING:
    from ccfind.index import Probe

T = TypeVar("T")


class Filters(NamedTuple):
    since: int | None = None
    until: int | None = None
    by: str = "updated"
    agents: Collection[str] | None = None
    # Of these five, a session must match each that is given.
    branches: Sequence[str] = ()
    workspaces: Sequence[Sequence[str]] = ()  # each in all its spellings
    folder_parts: Sequence[str] = ()  # `dir:` with something other than a path
    files: Sequence[str] = ()
    changed: Sequence[str] = ()
    excluded: Collection[Identity] = ()
    models: Sequence[str] = ()  # each must be in the model's name
    automated: bool | None = None
    thread: str | None = None  # the key of one of its sessions
    spec: str | None = None
    keys: Collection[str] | None = None  # only these: what `spec` comes to
    tags: Sequence[str] = ()  # a session must have each, in any letter case
    pinned: bool = False
    hidden: bool | None = False  # only hidden sessions, none of them, or (None) both kinds
    lost: bool | None = False  # only lost sessions, none of them, or (None) both kinds
    last: int | None = None  # to be applied once the results are in order
    here: Sequence[str] = ()  # the one of `workspaces` that is the current repository
    clone_keys: Collection[str] = ()  # the sessions in other clones of that, which pass for being here
    clone_paths: Mapping[str, Mapping[str, str]] = {}  # by file and then key: its path in that clone
    moves: Mapping[str, str] = {}  # `Selection` takes them from the settings

    def limited_to(self, keys: Collection[str]) -> "Filters":
        """Return filters that pass only sessions with these keys."""
        return self._replace(keys=set(keys) if self.keys is None else set(keys).intersection(self.keys))

    def accepts(self, session: Session) -> bool:
        """Judge a session by its row alone: not by its files, nor by the times of its messages."""
        first = session.updated_ms if self.by == "updated" else session.created_ms
        last = session.created_ms if self.by == "created" else session.updated_ms
        return (
            (self.lost is None or session.lost == self.lost)
            and (self.hidden is None or session.hidden == self.hidden)
            and (session.pinned or not self.pinned)
            and (not self.tags or _has_tags(session, self.tags))
            and (self.since is None or last >= self.since)
            and (self.until is None or first <= self.until)
            and (session.agent, session.id) not in self.excluded
            and (self.agents is None or session.agent in self.agents)
            and (self.automated is None or session.automated == self.automated)
            and all(part.lower() in (session.model or "").lower() for part in self.models)
            and (self.keys is None or session.key in self.keys)
            and all(_is_branch(session.branch, pattern) for pattern in self.branches)
            and (not (self.workspaces or self.folder_parts) or self._accepts_folder(session))
        )

    def _accepts_folder(self, session: Session) -> bool:
        recorded = session.cwd or ""
        places = (recorded, after_moves(recorded, self.moves)) if self.moves else (recorded,)
        return all(
            any(composed(part).lower() in composed(place).lower() for place in places)
            for part in self.folder_parts
        ) and all(
            (session.key in self.clone_keys and folders == self.here)
            or any(is_within(place, folders) for place in places)
            for folders in self.workspaces
        )


def _is_branch(branch: str | None, pattern: str) -> bool:
    if branch is None or branch == pattern:
        return branch is not None
    from fnmatch import fnmatchcase

    return fnmatchcase(branch, pattern)


class Selection:
    """The sessions that pass the filters."""

    def __init__(self, index: Index, filters: Filters) -> None:
        if filters.workspaces or filters.folder_parts:
            filters = filters._replace(moves=index.setup.settings.moved)
        self.index, self.filters = index, filters
        self._is_narrow = filters._replace(lost=False, last=None, excluded=()) != Filters()

    def sessions(self, keys: Collection[str] | None = None) -> list[Session]:
        """Return the passing sessions, or only those with the keys, newest first."""
        return self._passing(self.index.sessions(self.filters.keys if keys is None else keys))

    def _passing(self, sessions: list[Session]) -> list[Session]:
        index, filters = self.index, self.filters
        if not (self._is_narrow or filters.excluded):  # the usual case, made cheap
            if filters.lost is None:
                return [s for s in sessions if not s.hidden]
            return [s for s in sessions if s.lost == filters.lost and not s.hidden]
        sessions = list(filter(filters.accepts, sessions))
        for file in (*filters.files, *filters.changed):
            sessions = _touching(
                index, sessions, file, file in filters.changed, filters.clone_paths.get(file, {})
            )
        if filters.by == "active" and filters.since is not None and filters.until is not None:
            sessions = [s for s in sessions if _was_active(index, s, filters.since, filters.until)]
        if filters.by == "created":
            sessions.sort(key=attrgetter("created_ms"), reverse=True)
        return sessions

    def sessions_in_parts(self, provisional: bool) -> Iterator[list[Session]]:
        """Sync the index and yield the sessions, the newest before the rest are read."""
        for part in self.index.sync_in_parts(provisional):
            if passing := self._passing(part):
                yield passing

    @cached_property
    def texts(self) -> list[int] | None:
        """The text ids of the passing sessions, or None if nearly every session passes."""
        if not (self._is_narrow or self.index.setup.workspace):
            return None
        return list(filter(None, (self.index.text_id(s, even_if_behind=True) for s in self.sessions())))

    def scan(self, probe: "Probe[T]", literals: Sequence[str] = ()) -> dict[str, T]:
        """Sync the index and probe what it lacks: see `Index.sync_and_scan`."""
        return self.index.sync_and_scan(probe, self.filters.accepts, literals)


def _has_tags(session: Session, tags: Sequence[str]) -> bool:
    own = {tag.casefold() for tag in session.tags}
    return all(tag.casefold() in own for tag in tags)


def _was_active(index: Index, session: Session, since: int, until: int) -> bool:
    """Tell whether a session that overlaps the span has a message within it."""
    if session.updated_ms <= until:
        return True
    times = (entry[5] for block in index.blocks(session) for entry in block.entries if entry[2] == "message")
    return any(time and since <= time <= until for time in times)


def absolute(path: str, session: Session) -> str:
    """Return a path that a tool was given, from the root and with forward slashes."""
    path, folder = path.replace("\\", "/"), (session.cwd or "").replace("\\", "/")
    # Git Bash writes D:/ as /d/, and the letter has no case.
    if folder[1:3] == ":/" and path[:3].lower() in (f"/{folder[0].lower()}/", folder[:3].lower()):
        path = folder[:3] + path[3:]
    return posixpath.normpath(path if path[1:3] == ":/" else posixpath.join(folder, path))


def _touching(
    index: Index, sessions: list[Session], file: str, must_change: bool, clone_paths: Mapping[str, str]
) -> list[Session]:
    """Return the sessions that touched a file, which `clone_paths` locates in other clones.

    A bare name matches in any folder. A relative path starts here, unless that finds nothing.
    """
    file = os.path.expanduser(file).replace("\\", "/")
    name = posixpath.basename(file.rstrip("/"))
    likely = {s for form in forms_of(name) for s in index.with_file_named(form, sessions)}
    touched = [
        (s, {composed(absolute(p, s)) for p, changed in index.files(s).items() if changed or not must_change})
        for s in sessions
        if s in likely
    ]
    if moves := index.setup.settings.moved:
        touched = [(s, paths | {after_moves(path, moves) for path in paths}) for s, paths in touched]
    if file != name:
        spellings = (file, os.path.abspath(file), os.path.realpath(file))
        exact = {comparable_path(spelling.replace("\\", "/")) for spelling in spellings}
        found = []
        for session, paths in touched:
            wanted = (
                exact | {comparable_path(clone_paths[session.key])} if session.key in clone_paths else exact
            )
            if wanted.intersection(map(comparable_path, paths)):
                found.append(session)
        if found or os.path.isabs(file) or file.startswith(("./", "../")) or os.path.exists(file):
            return found
    ending = f"/{composed(posixpath.normpath(file))}"
    return [session for session, paths in touched if any(f"/{path}".endswith(ending) for path in paths)]
