"""SQLite files that hold the user's own data: private, versioned, and never replaced or repaired."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from ccfind.model import Error
from ccfind.system.private import private_file


@contextmanager
def opened(folder: str, name: str, migrations: Sequence[str], contents: str) -> Iterator[sqlite3.Connection]:
    """Open a file, creating or migrating it first. `contents` says in an error what the file holds.

    The file's user_version is the number of migrations that have been run, so only ever add to them.
    """
    path = os.path.join(folder, name)
    try:
        private_file(folder, name)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as database:
            if _version(database) < len(migrations):
                _migrate(database, migrations, contents)
            if _version(database) > len(migrations):
                raise Error(f"{path} was written by a newer ccfind; upgrade to use {contents}")
            yield database
    except (OSError, sqlite3.Error) as error:
        raise Error(f"cannot use the {contents} in {path}, which is left as it is: {error}") from error


def _migrate(database: sqlite3.Connection, migrations: Sequence[str], contents: str) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        version = _version(database)  # another process may have come first
        if version < 1 and database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError(f"it is not a file of {contents}")
        for number, migration in enumerate(migrations[version:], version + 1):
            database.execute(migration)
            database.execute(f"PRAGMA user_version = {number}")


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
