"""Reading another program's SQLite file without disturbing it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ccfind.reading.files import DOCUMENT_LIMIT, BadFile, open_regular, stamp_of
from ccfind.reading.scan import Scan

LOCK_WAIT_SECONDS = 0.25
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_TOOBIG")


def database_stamp(scan: Scan, path: str) -> str:
    """The stamp of a database and its WAL. An empty WAL, which any reader may leave, is no change."""
    log = scan.stat(f"{path}-wal")
    # SQLite run by root hands the WAL back to its owner on every open, which moves the ctime.
    written = stamp_of(log).rpartition(":")[0] if log and log.st_size else "-"
    return f"{scan.stamp(path)} {written}"


@contextmanager
def read_only(path: str) -> Iterator[sqlite3.Connection]:
    """Open one consistent view of a database. Raises BadFile for damage and OSError for a lock."""
    from pathlib import Path

    uri = f"{Path(os.path.abspath(path)).as_uri()}?mode=ro"
    if _is_closed_wal(path):
        # Or SQLite must make the side files: it cannot in a read-only folder, and Apple's build never does.
        # Should the agent write meanwhile, the stamp changes and all is read again.
        uri += "&immutable=1"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=LOCK_WAIT_SECONDS)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, DOCUMENT_LIMIT)
            database.execute("BEGIN")
            yield database
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "SQLITE_ERROR").startswith(DAMAGE):
            raise BadFile(f"database not understood: {error}") from error
        raise OSError(str(error)) from error


def _is_closed_wal(path: str) -> bool:
    """Return whether a database is in WAL mode, with nobody using it and nothing left in the log."""
    with open_regular(path) as file:
        is_wal = file.read(20)[18:] == b"\2\2"
    log, shared = (f"{os.path.realpath(path)}-{suffix}" for suffix in ("wal", "shm"))
    try:
        return is_wal and not os.path.getsize(log) and not os.path.exists(shared)
    except FileNotFoundError:
        return is_wal


def tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}
