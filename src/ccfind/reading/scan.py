"""Finding the sessions of one store, cheaply enough to do on every call."""

import os
from collections.abc import Callable
from stat import S_ISDIR, S_ISREG
from typing import Any, NamedTuple, TypeVar

from ccfind.reading.files import BadFile, Problem, open_regular, reason_for, stamp_of
from ccfind.reading.values import text

T = TypeVar("T")
SUPERSEDED = " superseded"


class Source(NamedTuple):
    """Where one session is stored. It is read again whenever its stamp changes."""

    id: str
    root: str
    path: str
    stamp: str
    modified_ms: int
    size: int  # bytes to read, roughly: it decides whether a command reads now or in the background
    extra: Any = None  # the reader's own
    # Of two sources with one id, the higher rank is the session: see `Agent.best`.
    # A rank below 0 is a last resort: it also gives way to the same id under another agent.
    rank: int = 0
    orphan: bool = False  # the session itself is gone, and these are its subagents
    reader: str | None = None  # the module whose AGENT reads it, for a store that is not the agent's own
    others: tuple[Any, ...] = ()  # the Sources of copies with turns that this one lacks: see `diverged`


def stamp_with_successor(stamp: str, successor: str | None) -> str:
    """A stamp that also changes when the session's successor comes or goes: see `Facts.successor`."""
    own = stamp.removesuffix(SUPERSEDED)
    return own + SUPERSEDED if successor and _has_a_message(successor) else own


def _has_a_message(path: str) -> bool:
    """Return whether a transcript has a message.

    One with only a title and settings cannot stand for another.
    """
    try:
        with open_regular(path) as file:
            return any(b'"message":' in line for line in iter(lambda: file.readline(1 << 16), b""))
    except (OSError, BadFile):
        return False


class Scan:
    def __init__(self, root: str, recall: Callable[[], dict[str, Any]] = dict) -> None:
        self.root = root
        self.problems: list[Problem] = []
        self.unreadable: list[str] = []  # sessions below these paths are kept until they can be read again
        self.absent: list[str] = []  # what the store lists, but is not there
        self.remembered: dict[str, Any] = {}
        self.learned = False
        self._by_id: list[dict[str, Any]] = []
        self._recall = recall
        self._earlier: dict[str, Any] | None = None

    def entries(self, *parts: str) -> list[os.DirEntry[str]]:
        """List a folder's entries. A missing folder has none."""
        folder = os.path.join(*parts)
        try:
            with os.scandir(folder) as found:
                return list(found)
        except OSError as error:
            self._failed(folder, error)
            return []

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(folder)
        except OSError as error:
            self._failed(folder, error)
            return []

    def folders(self, *parts: str) -> list[str]:
        """The paths of the folders in a folder, without hidden ones."""
        found = []
        for entry in self.entries(*parts):
            try:
                if entry.name[0] != "." and entry.is_dir():
                    found.append(entry.path)
            except OSError as error:
                self._failed(entry.path, error)
        return sorted(found)

    def files(self, folder: str, *suffixes: str) -> list[str]:
        """The paths in a folder that end in one of the suffixes, without hidden ones."""
        return sorted(e.path for e in self.entries(folder) if e.name.endswith(suffixes) and e.name[0] != ".")

    def files_below(self, folder: str, *suffixes: str) -> list[str]:
        """The paths at any depth that end in one of the suffixes. A link to a folder is not followed."""
        found, folders = [], [folder]
        for each in folders:
            entries = [entry for entry in self.entries(each) if entry.name[0] != "."]
            folders += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
            found += [entry.path for entry in entries if entry.name.endswith(suffixes)]
        return sorted(found)

    def stat(self, path: str) -> os.stat_result | None:
        """The status of a regular file. Anything else, such as a FIFO, would hang whoever opens it."""
        try:
            status = os.stat(path)
        except OSError as error:
            self._failed(path, error)
            return None
        if S_ISREG(status.st_mode):
            return status
        if not S_ISDIR(status.st_mode):
            self.problems.append(Problem(path, "not a regular file"))
        return None

    def stamp(self, *paths: str) -> str:
        """A stamp that changes when any of the files changes, appears or goes."""
        return " ".join(stamp_of(status) if status else "-" for status in map(self.stat, paths))

    def source(self, id: str, path: str, *others: str, extra: Any = None, rank: int = 0) -> Source | None:
        """A session kept in the file `path`, if that exists, and in any of the `others`."""
        status = self.stat(path)
        if status is None:
            return None
        stamp, size = stamp_of(status), status.st_size
        for other in others:
            side = self.stat(other)
            stamp += f" {stamp_of(side)}" if side else " -"
            size += side.st_size if side else 0
        return Source(id, self.root, path, stamp, status.st_mtime_ns // 1_000_000, size, extra, rank)

    def plain_sources(self, paths: dict[str, str]) -> list[Source]:
        """The sources of many one-file sessions, given their paths by id, in half the time of `source`."""
        found, root, new = [], self.root, tuple.__new__
        for id, path in paths.items():
            try:
                status = os.stat(path)
            except OSError as error:
                self._failed(path, error)
                continue
            if S_ISREG(status.st_mode):
                stamp, modified_ms = stamp_of(status), status.st_mtime_ns // 1_000_000
                fields = (id, root, path, stamp, modified_ms, status.st_size, (), 0, False, None, ())
                found.append(new(Source, fields))
            else:
                self.stat(path)  # notes the problem
        return found

    def remember(self, path: str, compute: Callable[[], T], stamp: str | None = None) -> T | None:
        """Return what `compute` finds in the file `path`. The result is cached until the stamp changes.

        The value must survive a trip through JSON. While the file cannot be read, the last value stands;
        if there is none, or the file is malformed, the result is None.
        """
        if self._earlier is None:
            self._earlier = self._recall()
        stamp = self.stamp(path) if stamp is None else stamp
        known = self.remembered.get(path) or self._earlier.get(path) or [None, None, None]
        if known[0] != stamp:
            try:
                known = [stamp, compute(), None]
            except BadFile as error:
                known = [stamp, None, str(error)]
            except FileNotFoundError:
                known = [stamp, None, None]
            except OSError as error:
                self._failed(path, error)
            self.learned = True
        if known[2]:
            self.problems.append(Problem(path, known[2]))
        self.remembered[path] = known
        value: T | None = known[1]
        return value

    def remember_by_id(
        self, path: str, compute: Callable[[], dict[str, T]], stamp: str | None = None
    ) -> dict[str, T] | None:
        """Remember the user's own words, such as titles, by session id, so that `forget` can erase them."""
        found = self.remember(path, compute, stamp)
        if found:
            self._by_id.append(found)
        return found and dict(found)

    def forget(self, ids: set[str]) -> bool:
        """Erase what `remember_by_id` holds of these sessions. Return whether it held anything."""
        held = [(values, id) for values in self._by_id for id in values.keys() & ids]
        for values, id in held:
            values.pop(id, None)
        self.learned |= bool(held)
        return bool(held)

    def moved_to(self, name: str, setting: Callable[[str], object]) -> str | None:
        """The folder that `setting` finds in the root's file `name`. A relative one is in each project."""
        path = os.path.join(self.root, name)
        named = self.remember(path, lambda: text(setting(path))) if self.stat(path) else None
        folder = os.path.expanduser(named) if named and "\0" not in named else ""
        return folder if os.path.isabs(folder) else None

    def part(self, name: str) -> str:
        """The root's folder of that name, or the root itself if the user named that folder."""
        return self.root if os.path.basename(self.root) == name else os.path.join(self.root, name)

    def recalled(self, path: str) -> Any:
        """The remembered value for a path, which a running `compute` is about to replace."""
        return (self._earlier or {}).get(path, [None, None])[1]

    def _failed(self, path: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.problems.append(Problem(path, reason_for(error)))
            self.unreadable.append(path)
