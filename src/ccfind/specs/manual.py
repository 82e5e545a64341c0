"""Links between sessions and specs that the user made. They are the user's data, not a cache."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager

from ccfind.model import Error, Session
from ccfind.system import user_database

FILE = "links.db"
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


def _opened(folder: str) -> AbstractContextManager[sqlite3.Connection]:
    return user_database.opened(folder, FILE, MIGRATIONS, "manual links")
