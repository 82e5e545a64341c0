"""ccfind's own files: only the user can read them, and one process at a time builds them."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

LOCK = "index.lock"


def private_file(folder: str, name: str) -> str:
    """The path of a file that exists, and that only the user can read."""
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, 0o700, exist_ok=True)
        os.chmod(folder, 0o700)
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    return path


def remove_database(folder: str, name: str) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(OSError):
            os.unlink(os.path.join(folder, name + suffix))


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTO"))


def is_refusal(error: Exception) -> bool:
    """Whether the disk or another process is in the way."""
    refusals = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_PERM")
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, OSError) or is_busy(error) or name.startswith(refusals)


@contextmanager
def builder_lock(folder: str, wait: bool, name: str = LOCK) -> Iterator[bool]:
    """Whether the lock was had. SQLite's locks work on every system, and die with their process."""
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


def is_being_built(folder: str) -> bool:
    with suppress(OSError, sqlite3.Error), builder_lock(folder, wait=False) as had:
        return not had
    return False
