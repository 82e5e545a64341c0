"""Bringing the copies of one session's files up to date, without losing what they held."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import partial
from io import BufferedReader
from itertools import count
from posixpath import basename

from ccfind.archive import frames
from ccfind.archive.frames import crc_of, pieces, unpacked
from ccfind.archive.manifest import Copy
from ccfind.archive.rewrites import lost_texts
from ccfind.reading.files import MIB, checksum, stamp_of

SMALL_FILE = 4 * MIB  # is compared in full every time
# How many earlier generations stay whole, however little they differ. A log is seldom rewritten.
WHOLE_DOCUMENTS, WHOLE_LOGS = 2, 8
SCRAPS = "scraps.txt"


class Copies:
    """A change adds bytes and files, and touches none that the manifest on disk names."""

    def __init__(self, folder: str, copies: Iterable[Copy]) -> None:
        self.folder = folder
        self.current: dict[str, Copy] = {}
        self.earlier: list[Copy] = []
        self.rewritten: list[str] = []  # the paths that have just got a new generation beside the last
        self._numbers = set()
        for copy in copies:
            self._numbers.add(copy.data.partition("-")[0])
            if copy.earlier:
                self.earlier.append(copy)
            else:
                self.current[copy.path] = copy
        self._unused = (number for number in map(str, count(1)) if number not in self._numbers)

    def all(self) -> list[Copy]:
        return [*self.earlier, *self.current.values()]

    def follow_move(self, transcript: str, paths: Collection[str]) -> None:
        """The session now has these paths. A file that kept its name goes on in the same copy."""
        left = Counter(basename(path) for path in self.current if path not in paths)
        come = {basename(path): path for path in paths if path not in self.current}
        for path in [path for path in self.current if path not in paths]:
            if left[basename(path)] == 1 and (to := come.get(basename(path))):
                self.current[to] = self.current.pop(path)._replace(path=to)
                self.earlier = [c._replace(path=to) if c.path == path else c for c in self.earlier]
            elif path == transcript:
                self.retire(path)  # or two would be put back

    def retire(self, path: str) -> None:
        self.earlier.append(self.current.pop(path)._replace(earlier=True))

    def take(self, path: str, file: BufferedReader, shared: bool, verify: bool) -> None:
        """Make the copy called `path` hold what the file does, unless that is only its start."""
        status, old = os.fstat(file.fileno()), self.current.get(path)
        size, stamp = status.st_size, stamp_of(status)
        if old and (verify or old.data_stamp != frames.data_stamp(self.folder, old)):
            old = self._if_sound(old, file)
        if old and ((old.stamp == stamp and not verify) or self._is_cut(old, file, size)):
            self.current[path] = old._replace(stamp=stamp, source_size=size)
            return
        if old and (start := _continued(old, file, size, verify)):
            copy = frames.extended(self.folder, start, pieces(file, start.size, size))
        else:
            copy = frames.extended(self.folder, self._blank(path), pieces(file, 0, size))
            copy = copy._replace(compared_size=size)
            if old:
                self._give_way(old, copy)
        sample = checksum(file, copy.size)
        self.current[path] = copy._replace(shared=shared, stamp=stamp, source_size=copy.size, sample=sample)

    def _if_sound(self, copy: Copy, file: BufferedReader) -> Copy | None:
        """A damaged copy makes room for a new one. It stays, unless the source has all that it held."""
        if not frames.damage(self.folder, copy):
            return copy._replace(data_stamp=frames.data_stamp(self.folder, copy))
        if crc_of(pieces(file, 0, copy.size)) != copy.crc32:
            self.retire(copy.path)
        return None

    def _is_cut(self, copy: Copy, file: BufferedReader, size: int) -> bool:
        return size < copy.size and crc_of(unpacked(self.folder, copy, size)) == crc_of(pieces(file, 0, size))

    def _give_way(self, old: Copy, new: Copy) -> None:
        """The old generation stays if it says something that the new does not.

        Once a file is rewritten so often that whole generations would fill the disk, only that stays.
        """
        lost = lost_texts(partial(unpacked, self.folder, old), unpacked(self.folder, new))
        if lost == []:
            return
        whole = WHOLE_LOGS if old.path.endswith(".jsonl") else WHOLE_DOCUMENTS
        is_routine = sum(copy.path == old.path for copy in self.earlier) >= whole
        if lost and is_routine and sum(map(len, lost)) < max(1000, old.size // 8):
            scraps = next((copy for copy in self.earlier if copy.path == SCRAPS), None)
            grown = frames.extended(self.folder, scraps or self._blank(SCRAPS), [b"\n".join([*lost, b""])])
            self.earlier = [*(c for c in self.earlier if c is not scraps), grown._replace(earlier=True)]
        else:
            self.retire(old.path)
            self.rewritten.append(old.path)

    def _blank(self, path: str) -> Copy:
        name = re.sub(r"[^\w.-]", "_", basename(path), flags=re.ASCII)[-100:]
        return Copy(path, f"{next(self._unused)}-{name}.zst")


def _continued(copy: Copy, file: BufferedReader, size: int, verify: bool) -> Copy | None:
    """The copy, if the file starts with it.

    So that an append costs its own size, a large file is only sampled until it has grown by an eighth.
    """
    if size < copy.size:
        return None
    has_grown_a_little = SMALL_FILE < copy.size < size < copy.compared_size * 9 // 8
    if has_grown_a_little and not verify and checksum(file, copy.size) == copy.sample:
        return copy
    return copy._replace(compared_size=size) if crc_of(pieces(file, 0, copy.size)) == copy.crc32 else None
