"""The user's copies of sessions, a folder for each. docs/keeping.md defines the format."""

import os
from collections.abc import Callable, Iterator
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


class Archive:
    def __init__(self, data_folder: str, cache_folder: str) -> None:
        self.folder = os.path.join(data_folder, "archive")
        self.cache = os.path.join(cache_folder, "archive")
        self.scratch = os.path.join(self.cache, "unpacked")  # for a reader to read from
        # What is half made or half erased. No reader looks here, and the next writer clears it.
        self.draft = os.path.join(self.folder, ".draft")

    def has(self, session: Session) -> bool:
        return os.path.isdir(self.folder) and os.path.isdir(self.folder_of(session.agent, session.id))

    def refusal(self) -> str | None:
        """Why it is neither read nor written."""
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

    def folders(self, agent: str) -> list[str]:
        """Those of its sessions, and those that were set aside as NAME.damaged-N."""
        try:
            with os.scandir(os.path.join(self.folder, agent)) as found:
                return sorted(entry.path for entry in found if entry.name[0] != "." and entry.is_dir())
        except (FileNotFoundError, NotADirectoryError):
            return []

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One writer at a time. Readers need no lock: the bytes that a manifest names never change."""
        self.check_version()
        make_folders(self.folder)
        with suppress(OSError):  # a copy from a backup may have come with other modes
            os.chmod(self.folder, 0o700)
        with folder_lock(self.folder, wait=True, name=".lock"):
            remove_tree(self.draft)
            if not os.path.exists(mark := os.path.join(self.folder, MARK)):
                replace_file(mark, NOTICE.encode())
            try:
                yield
            finally:
                remove_tree(self.draft)


def private(path: str, flags: int) -> int:
    """An opener for `open`."""
    return os.open(path, flags | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o600)


def make_folders(folder: str, made: Callable[[str], object] = lambda folder: None) -> None:
    """`os.makedirs` would make only the last one private."""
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
