"""Which sources have changed since they were last offered to the archive. The record is only a cache."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property

from ccfind.archive import MARK, Archive, make_folders, private
from ccfind.archive.listing import READER
from ccfind.archive.marks import mark_of, mark_of_all
from ccfind.model import Identity
from ccfind.reading.files import digest, stamp_of
from ccfind.reading.scan import Source


class Backlog:
    """A file that records which sources the keep policy has already been applied to.

    It has a heading, a digest of all sources if none is waiting, and a mark for each source that was offered
    to the policy.
    """

    def __init__(
        self, archive: Archive, sources: Mapping[str, Mapping[str, Source]], workspace: object, policy: object
    ) -> None:
        # A call that is confined to a workspace offers only that workspace's sessions.
        self._path = os.path.join(archive.cache, f"offered-{digest(workspace)}")
        self._archive, self._sources, self._policy = archive, sources, policy
        self._digest = f"{[mark_of_all(own.values()) for own in sources.values()]}\n".encode()
        self.waiting: set[Identity] = set()
        offered = []
        with suppress(OSError), open(self._path, "rb") as file:
            if file.readline() == self._heading():
                if file.readline() == self._digest:
                    return
                offered = file.read().decode(errors="replace").split()
        self.waiting = {self._marks[mark] for mark in self._marks.keys() - offered}
        if offered and not self.waiting:
            self.settle()

    @staticmethod
    def discard(archive: Archive) -> None:
        """Delete the backlog, so that the policy is applied to every source again."""
        with suppress(OSError):
            for name in os.listdir(archive.cache):
                if name.startswith("offered-"):
                    os.unlink(os.path.join(archive.cache, name))

    def settle(self, left: Collection[Identity] = ()) -> None:
        """Record that the policy has seen every source but `left`. A half-written file only costs time."""
        with suppress(OSError):
            make_folders(os.path.dirname(self._path))
            with open(self._path, "wb", opener=private) as file:
                file.write(self._heading() + (b"\n" if left else self._digest))
                file.write("\n".join([mark for mark, who in self._marks.items() if who not in left]).encode())

    @cached_property
    def _marks(self) -> dict[str, Identity]:
        return {
            mark_of(source): (agent, id)
            for agent, own in self._sources.items()
            for id, source in own.items()
            if source.reader != READER
        }

    def _heading(self) -> bytes:
        """Return a line that changes with the policy, and when the archive is removed or replaced."""
        stamp = ""
        with suppress(OSError):
            stamp = stamp_of(os.stat(os.path.join(self._archive.folder, MARK)))
        return f"{stamp} {digest(self._policy)}\n".encode()
