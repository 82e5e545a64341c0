"""Links between sessions and specs that the user made. They are the user's data, not a cache."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from ccfind.model import Error, Session
from ccfind.system.private import private_file

FILE = "links.db"
# The file's user_version is the number of these that have been run. Only ever add to the list.
MIGRATIONS = ["CREATE TABLE links (agent TEXT, id TEXT, spec TEXT, PRIMARY KEY (agent, id, spec))"]


def read(folder: str) -> set[tuple[str, str, str]]:
    """Return the agent, native id and spec of each manual link."""
    if not os.path.exists(os.path.join(folder, FILE)):
        return set()
    with _opened(folder) as database:
        return set(database.execute("SELECT agent, id, spec FROM links"))


def edit(folder: str, session: Session, add: Iterable[str], remove: Iterable[str]) -> None:
    """Add and remove a session's manual links in one transaction."""
    who = (session.agent, session.id)
    with _opened(folder) as database, database:
        database.execute("BEGIN IMMEDIATE")
        for spec in dict.fromkeys(remove):
            query = "DELETE FROM links WHERE agent = ? AND id = ? AND spec = ?"
            if not database.execute(query, (*who, spec)).rowcount:
                raise Error(
                    f"{session.key} has no manual link to {spec!r}; other links follow from the session"
                )
        database.executemany("REPLACE INTO links VALUES (?, ?, ?)", [(*who, spec) for spec in add])


@contextmanager
def _opened(folder: str) -> Iterator[sqlite3.Connection]:
    path = os.path.join(folder, FILE)
    try:
        with closing(
            sqlite3.connect(private_file(folder, FILE), timeout=30, isolation_level=None)
        ) as database:
            if _version(database) > len(MIGRATIONS):
                raise Error(f"{path} was written by a newer ccfind; upgrade to use manual links")
            if _version(database) < len(MIGRATIONS):
                database.execute("BEGIN IMMEDIATE")
                if _version(database) < 1 and database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise sqlite3.DatabaseError("it is not a file of links")
                for migration in MIGRATIONS[_version(database) :]:
                    database.execute(migration)
                database.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
                database.commit()
            yield database
    except (OSError, sqlite3.Error) as error:
        raise Error(f"cannot use the manual links in {path}, which is left as it is: {error}") from error


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
