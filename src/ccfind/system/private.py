"""ccfind's own files: private to the user, locked for one writer, and replaced whole."""

import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

LOCK = "index.lock"


def private_file(folder: str, name: str) -> str:
    """Return the path of a file that only the user can read, and make the file if need be."""
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        private_folders(folder)
        os.chmod(folder, 0o700)
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    return path


def private_folders(folder: str) -> None:
    """Make a folder and any above it. `os.makedirs` would make only the last one private."""
    parent = os.path.dirname(os.path.abspath(folder))
    if not os.path.lexists(parent):
        private_folders(parent)
    os.makedirs(folder, 0o700, exist_ok=True)


def remove_database(folder: str, name: str) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(OSError):
            os.unlink(os.path.join(folder, name + suffix))


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTO"))


def is_refusal(error: Exception) -> bool:
    """Tell whether an error means that the disk or another process prevents a write."""
    refusals = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_PERM")
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, OSError) or is_busy(error) or name.startswith(refusals)


@contextmanager
def folder_lock(folder: str, wait: bool, name: str = LOCK) -> Iterator[bool]:
    """Hold a folder's lock, and yield whether it was had. SQLite's locks die with their process."""
    while True:
        path = private_file(folder, name)
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.Error as error:
                if not is_refusal(error):
                    os.truncate(path, 0)
                    continue
                if not is_busy(error):
                    raise OSError(f"cannot lock {path}: {error}") from error
            if lock.in_transaction or not wait:
                yield lock.in_transaction
                return
        time.sleep(0.1)


def is_locked(folder: str) -> bool:
    with suppress(OSError, sqlite3.Error), folder_lock(folder, wait=False) as had:
        return not had
    return False


def replace_file(path: str, content: bytes) -> None:
    """Write a file whole or not at all. A symlink stays, the permissions stay, and a new file is private."""
    import shutil
    import tempfile

    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    try:
        os.makedirs(folder, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix=".ccfind-", suffix=".new", dir=folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                flush_to_disk(descriptor)
            if os.path.exists(target):
                shutil.copymode(target, draft)
            os.replace(draft, target)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise
    except OSError as error:  # which names the draft, or on a full disk nothing
        raise OSError(error.errno, error.strerror, path) from None
    flush_folder(folder)


def flush_to_disk(descriptor: int) -> None:
    """Make what was written survive a power cut. On macOS, fsync stops at the drive's own cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # a network disk may refuse
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_folder(folder: str) -> None:
    """Make the names in a folder survive a power cut."""
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            flush_to_disk(descriptor)
        finally:
            os.close(descriptor)
