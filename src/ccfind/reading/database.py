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
    """A running agent may write to the WAL alone. An empty WAL, which any reader may leave, is no change."""
    log = scan.stat(f"{path}-wal")
    # SQLite run by root hands the WAL back to its owner on every open, which moves the ctime.
    written = stamp_of(log).rpartition(":")[0] if log and log.st_size else "-"
    return f"{scan.stamp(path)} {written}"


@contextmanager
def read_only(path: str) -> Iterator[sqlite3.Connection]:
    """One consistent view, through the WAL. Raises BadFile for damage and OSError for a lock."""
    from pathlib import Path

    open_regular(path).close()
    uri = f"{Path(os.path.abspath(path)).as_uri()}?mode=ro"
    folder_is_writable = os.access(os.path.dirname(path) or ".", os.W_OK)
    if not folder_is_writable and not os.path.exists(f"{path}-wal"):
        uri += "&immutable=1"  # SQLite cannot make its -shm file here, and there is no WAL to miss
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


def tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}
