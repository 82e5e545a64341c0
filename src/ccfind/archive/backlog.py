"""Which sources have changed since they were last offered to the archive. It is only a cache."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from zlib import crc32

from ccfind.archive import MARK, Archive, make_folders, private
from ccfind.archive.listing import is_kept
from ccfind.model import Identity
from ccfind.reading.files import digest, stamp_of
from ccfind.reading.scan import Source


class Backlog:
    def __init__(
        self, archive: Archive, sources: Mapping[str, Mapping[str, Source]], workspace: Sequence[str]
    ) -> None:
        # A call that is confined to a workspace offers only the sessions of that.
        self._path = os.path.join(archive.cache, f"offered-{digest(*workspace)}")
        self._archive = archive
        self._marks = {
            b"%x-%x" % (crc32(id.encode()), crc32(source.stamp.encode(errors="replace"))): (agent, id)
            for agent, own in sources.items()
            for id, source in own.items()
            if not is_kept(source)
        }
        offered = []
        with suppress(OSError), open(self._path, "rb") as file:
            offered = file.read().split() if file.readline() == self._heading() else []
        self.waiting = {self._marks[mark] for mark in self._marks.keys() - offered}

    def settle(self, left: Collection[Identity] = ()) -> None:
        """All have been offered but those that are `left`. Half a file only makes for more work."""
        with suppress(OSError):
            make_folders(os.path.dirname(self._path))
            with open(self._path, "wb", opener=private) as file:
                file.write(self._heading())
                file.write(b"\n".join(mark for mark, who in self._marks.items() if who not in left))

    def _heading(self) -> bytes:
        """Tells this archive from one that was removed, replaced or in another folder."""
        with suppress(OSError):
            return f"{stamp_of(os.stat(os.path.join(self._archive.folder, MARK)))}\n".encode()
        return b"\n"
