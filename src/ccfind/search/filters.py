"""The filters that every listing command takes, and the sessions that pass them."""

import os
import posixpath
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ccfind.index.library import Library
from ccfind.model import Session, is_within

if TYPE_CHECKING:
    from ccfind.index.jobs import Probe

T = TypeVar("T")


class Filters(NamedTuple):
    since: int | None = None
    until: int | None = None
    by: str = "updated"
    agents: Collection[str] | None = None
    # Of these four, a session must match each that is given.
    branches: Sequence[str] = ()
    workspaces: Sequence[Sequence[str]] = ()  # each in all its spellings
    folder_parts: Sequence[str] = ()  # `dir:` with something other than a path
    files: Sequence[str] = ()
    spec: str | None = None
    keys: Collection[str] | None = None  # only these: what `spec` comes to
    lost: bool | None = False  # only lost sessions, none of them, or (None) both kinds
    last: int | None = None  # to be applied once the results are in order

    def accepts(self, session: Session) -> bool:
        """By all that the session's row shows: not `files`."""
        time = session.created_ms if self.by == "created" else session.updated_ms
        return (
            (self.lost is None or session.lost == self.lost)
            and (self.since is None or time >= self.since)
            and (self.until is None or time <= self.until)
            and (self.agents is None or session.agent in self.agents)
            and (self.keys is None or session.key in self.keys)
            and all(session.branch == branch for branch in self.branches)
            and all(part.lower() in (session.cwd or "").lower() for part in self.folder_parts)
            and all(is_within(session.cwd, folders) for folders in self.workspaces)
        )


class Selection(NamedTuple):
    """The sessions that a search may return: those that pass the filters, or the one given."""

    library: Library
    filters: Filters = Filters()
    only: Session | None = None

    def sessions(self, provisional: bool = False, keys: Collection[str] | None = None) -> list[Session]:
        """All of them, or those with the keys, newest first."""
        if self.only:
            return [self.only] if keys is None or self.only.key in keys else []
        library, filters = self.library, self.filters
        sessions = library.sessions(provisional, keys)
        if filters._replace(lost=False, last=None) == Filters():  # the usual case, made cheap
            return sessions if filters.lost is None else [s for s in sessions if s.lost == filters.lost]
        sessions = list(filter(filters.accepts, sessions))
        for file in filters.files:
            sessions = _touching(library, sessions, file)
        if filters.by == "created":
            sessions.sort(key=attrgetter("created_ms"), reverse=True)
        return sessions

    def scan(self, probe: "Probe[T]", literals: Sequence[str] = ()) -> dict[str, T]:
        """Ask this before `sessions`: one reading of what is not indexed then serves both."""
        return self.library.scan(
            probe, (lambda _: True) if self.only else self.filters.accepts, self.only, literals
        )


def absolute(path: str, session: Session) -> str:
    """A path that a tool was given, from the root and with forward slashes."""
    path = path.replace("\\", "/")
    folder = "" if path[1:2] == ":" else (session.cwd or "").replace("\\", "/")
    return posixpath.normpath(posixpath.join(folder, path))


def _touching(library: Library, sessions: list[Session], file: str) -> list[Session]:
    """A bare name matches in any folder. A relative path starts here, unless that finds nothing."""
    file = os.path.expanduser(file).replace("\\", "/")
    name = posixpath.basename(file.rstrip("/"))
    likely = library.with_file_named(name, sessions)
    touched = [(session, {absolute(path, session) for path in library.files(session)}) for session in likely]
    if file != name:
        exact = {
            spelling.replace("\\", "/") for spelling in (file, os.path.abspath(file), os.path.realpath(file))
        }
        found = [session for session, paths in touched if paths & exact]
        if found or os.path.isabs(file) or file.startswith(("./", "../")) or os.path.exists(file):
            return found
    ending = f"/{posixpath.normpath(file)}"
    return [session for session, paths in touched if any(f"/{path}".endswith(ending) for path in paths)]
