"""Bringing the copies of one session's files up to date."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from io import BufferedReader
from itertools import count
from posixpath import basename
from typing import NamedTuple

from ccfind.archive import frames
from ccfind.archive.frames import crc_of, pieces, starts_with, unpacked
from ccfind.archive.manifest import Copy
from ccfind.archive.rewrites import lost_bytes
from ccfind.reading.files import BadFile, checksum, crc_between, stamp_of

# How many earlier generations stay, however little they differ. A log is seldom rewritten.
DOCUMENT_GENERATIONS, LOG_GENERATIONS = 2, 8


class CopyRules(NamedTuple):
    """The rules for copying a session's files. Its two callbacks read the whole session, so they run late."""

    by_default: bool  # nobody asked for what is added now
    verify: bool  # trust no stamp
    was_edited: Callable[[], bool]  # did the user change the source, and not the agent's clean-up?
    loses_a_message: Callable[[], bool]  # does the copy have a message that the source lacks?


class Copies:
    """The copies in one folder. A change adds bytes and files, and touches none that the manifest names."""

    def __init__(self, folder: str, copies: Iterable[Copy], rules: CopyRules) -> None:
        self.folder, self.rules = folder, rules
        self.current: dict[str, Copy] = {}
        self.earlier: list[Copy] = []
        self.rewritten: list[str] = []  # the paths that have just got a new generation beside the last
        self.outdated: list[str] = []  # the paths at which `restore` put an earlier generation
        numbers = set()
        for copy in copies:
            numbers.add(copy.data.partition("-")[0])
            if copy.earlier:
                self.earlier.append(copy)
            else:
                self.current[copy.path] = copy
        self._unused_numbers = (number for number in map(str, count(1)) if number not in numbers)

    def all(self) -> list[Copy]:
        return [*self.earlier, *self.current.values()]

    def follow_move(self, transcript: str, paths: Collection[str]) -> None:
        """Record that the session has moved to these paths. A file that kept its name keeps its copy."""
        vanished = [path for path in self.current if path not in paths]
        names = Counter(map(basename, vanished))
        appeared = {basename(path): path for path in paths if path not in self.current}
        for path in vanished:
            target = appeared.get(basename(path))
            if target and names[basename(path)] == 1:
                self.current[target] = self.current.pop(path)._replace(path=target)
                self.earlier = [c._replace(path=target) if c.path == path else c for c in self.earlier]
            elif path == transcript:
                self._erase_if_edited(path)
                if path in self.current:
                    self._retire(path)  # otherwise two transcripts would be restored

    def take(self, path: str, file: BufferedReader, shared: bool, verify: bool = False) -> None:
        """Update the copy called `path` from the file, unless the file is only the start of the copy."""
        status, old = os.fstat(file.fileno()), self.current.get(path)
        size, stamp = status.st_size, stamp_of(status)
        verify = verify or self.rules.verify
        is_trusted = old and not verify and old.data_stamp == frames.data_stamp(self.folder, old)
        if old and is_trusted and old.stamp == stamp:
            return
        continues = old is not None and starts_with(file, old)
        if old and not continues:
            if self._is_restored_generation(path, file, size):
                self.outdated.append(path)
                return
            old = self._erase_if_edited(path)
            continues = old is not None and starts_with(file, old)
        if old and not is_trusted and frames.damage(self.folder, old):
            if not continues:  # then the damaged copy may hold what the source does not
                self._retire(path)
            old = None
        if old and continues:
            copy = frames.extended(self.folder, old, pieces(file, old.size, size))
        elif old and self._is_cut(old, file, size):
            self.current[path] = old._replace(stamp=stamp, source_size=size)
            return
        else:
            copy = frames.extended(self.folder, self._blank(path), pieces(file, 0, size))
            if old and self._is_worth_keeping(old, copy):
                self._retire(path)
                self.rewritten.append(path)
        asked_size = old.size - old.default_size if old and continues else 0
        self.current[path] = copy._replace(
            shared=shared,
            stamp=stamp,
            source_size=copy.size,
            sample=checksum(file, copy.size),
            default_size=copy.size - asked_size if self.rules.by_default else 0,
        )

    def erase_default_part(self, path: str) -> None:
        """Cut a copy back to the part that the user asked to keep, and drop it if there is none."""
        old = self.current[path]
        if old.default_size == old.size:
            del self.current[path]
        elif old.default_size:
            with suppress(BadFile):  # a damaged copy stays as it is
                asked = unpacked(self.folder, old, old.size - old.default_size)
                copy = frames.extended(self.folder, self._blank(path), asked)
                self.current[path] = copy._replace(shared=old.shared, source_size=copy.size)

    def keep_for_good(self) -> None:
        """Mark all copied bytes as kept on request, so that no later change of the source erases them."""
        self.current = {path: copy._replace(default_size=0) for path, copy in self.current.items()}

    def _erase_if_edited(self, path: str) -> Copy | None:
        """Return the copy, less what was kept by default if the user has changed the source."""
        if self.current[path].default_size and self.rules.was_edited():
            self.erase_default_part(path)
        return self.current.get(path)

    def _retire(self, path: str) -> None:
        self.earlier.append(self.current.pop(path)._replace(earlier=True, default_size=0))

    def _is_restored_generation(self, path: str, file: BufferedReader, size: int) -> bool:
        restored = (copy for copy in self.earlier if copy.path == path and copy.restored_size == size)
        return any(copy.restored_size and starts_with(file, copy) for copy in restored)

    def _is_cut(self, copy: Copy, file: BufferedReader, size: int) -> bool:
        return size < copy.size and crc_of(unpacked(self.folder, copy, size)) == crc_between(file, 0, size)

    def _is_worth_keeping(self, old: Copy, new: Copy) -> bool:
        """Tell whether the old generation says something that the new one does not.

        Once a file is rewritten so often that generations would fill the disk, a trifle does not count.
        """
        lost = lost_bytes(partial(unpacked, self.folder, old), unpacked(self.folder, new))
        if not lost:
            return False
        most = LOG_GENERATIONS if old.path.endswith(".jsonl") else DOCUMENT_GENERATIONS
        is_routine = sum(copy.path == old.path for copy in self.earlier) >= most
        return not is_routine or lost >= max(1000, old.size // 8) or self.rules.loses_a_message()

    def _blank(self, path: str) -> Copy:
        name = re.sub(r"[^\w.-]", "_", basename(path), flags=re.ASCII)[-100:]
        return Copy(path, f"{next(self._unused_numbers)}-{name}.zst")
