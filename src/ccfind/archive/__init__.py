"""The user's copies of sessions, a folder for each. docs/keeping.md defines the format."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from ccfind.model import Error, Session
from ccfind.system.private import flush_folder, folder_lock, replace_file

VERSION = 1
MARK = "FORMAT"
NOTICE = f"""ccfind archive {VERSION}

A folder for each agent, and in that one for each session. `zstd -dc` unpacks a file,
and manifest.json says where it came from. See KEEPING in `man ccfind`.
"""
MANIFEST = "manifest.json"
LONGEST_NAME = 150
DIVERGED = ".copy-"  # and a number, after the folder's name, for another copy of the same session
MOST_COPIES = 8
STAGE = ".ccfind-restore"  # the folder in a store where `restore` unpacks
STAGE_NOTE = "stage"  # the file in the draft that says where that is


class Archive:
    def __init__(self, data_folder: str, cache_folder: str) -> None:
        self.folder = os.path.join(data_folder, "archive")
        self.cache = os.path.join(cache_folder, "archive")
        self.scratch = os.path.join(self.cache, "unpacked")  # for a reader to read from
        # What is half made or half erased. No reader looks here, and the next writer clears it.
        self.draft = os.path.join(self.folder, ".draft")

    def has(self, session: Session) -> bool:
        return os.path.isdir(self.folder) and any(
            map(os.path.isdir, self.possible_folders(session.agent, session.id))
        )

    def refusal(self) -> str | None:
        """Return why the archive is neither read nor written, if it is not."""
        with suppress(OSError, ValueError, IndexError), open(os.path.join(self.folder, MARK), "rb") as mark:
            if int(mark.readline(100).split()[-1]) > VERSION:
                return f"the archive in {self.folder} is that of a newer ccfind, and is left alone"
        return None

    def check_version(self) -> None:
        if refusal := self.refusal():
            raise Error(refusal)

    def folder_of(self, agent: str, id: str) -> str:
        from hashlib import sha256
        from urllib.parse import quote

        name = quote(id, safe="").replace(".", "%2E")
        if len(name) > LONGEST_NAME:
            name = f"{name[:100]}%%{sha256(id.encode()).hexdigest()[:32]}"
        return os.path.join(self.folder, agent, name)

    def possible_folders(self, agent: str, id: str) -> list[str]:
        """Return the session's folder, and those that its diverged copies would have."""
        folder = self.folder_of(agent, id)
        return [folder, *(f"{folder}{DIVERGED}{number}" for number in range(2, MOST_COPIES + 1))]

    def folders(self, agent: str) -> list[str]:
        """Return the folders of an agent's sessions, with those that were set aside as NAME.damaged-N."""
        try:
            with os.scandir(os.path.join(self.folder, agent)) as found:
                return sorted(entry.path for entry in found if entry.name[0] != "." and entry.is_dir())
        except (FileNotFoundError, NotADirectoryError):
            return []

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the writer's lock. Readers need none: the bytes that a manifest names never change."""
        self.check_version()
        make_folders(self.folder)
        with suppress(OSError):  # a copy from a backup may have come with other modes
            os.chmod(self.folder, 0o700)
        with folder_lock(self.folder, wait=True, name=".lock"):
            self._clear_draft()
            mark = os.path.join(self.folder, MARK)
            if not os.path.exists(mark):
                for name in os.listdir(self.folder):
                    if name.endswith(".new"):  # a writer was killed while it wrote the mark
                        os.unlink(os.path.join(self.folder, name))
                replace_file(mark, NOTICE.encode())
            try:
                yield
            finally:
                self._clear_draft()

    def clear_leftovers(self, stores: Iterable[str]) -> None:
        """Remove what a killed writer left, here or in the stores, unless a writer is at work."""
        stages = [os.path.join(store, STAGE) for store in stores]
        if not any(map(os.path.lexists, (self.draft, *stages))) or self.refusal():
            return
        with folder_lock(self.folder, wait=False, name=".lock") as has_lock:
            if has_lock:
                self._clear_draft()
                for stage in stages:
                    remove_tree(stage)

    def note_stage(self, stage: str) -> None:
        """Record where `restore` is about to unpack, so that any later writer can clear that."""
        os.makedirs(self.draft, 0o700, exist_ok=True)
        replace_file(os.path.join(self.draft, STAGE_NOTE), os.fsencode(stage))

    def _clear_draft(self) -> None:
        with suppress(OSError, ValueError), open(os.path.join(self.draft, STAGE_NOTE), "rb") as note:
            stage = os.fsdecode(note.read())
            if os.path.basename(stage) == STAGE:
                remove_tree(stage)
        remove_tree(self.draft)


def private(path: str, flags: int) -> int:
    """Open a file that only the user can read, as an `opener` for `open`."""
    return os.open(path, flags | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)


def make_folders(folder: str, made: Callable[[str], object] = lambda folder: None) -> None:
    """Make a folder and its parents private. `os.makedirs` would make only the last one so."""
    if not os.path.isdir(folder):
        make_folders(os.path.dirname(folder), made)
        os.makedirs(folder, 0o700, exist_ok=True)
        made(folder)
        flush_folder(os.path.dirname(folder))


def remove_tree(folder: str) -> None:
    if os.path.islink(folder):
        os.unlink(folder)
    elif os.path.exists(folder):
        import shutil

        shutil.rmtree(folder)
