"""The file of vectors. Search by meaning is on for as long as its folder exists.

The tables are plain, so that any command can see what is missing and erase what is gone without numpy.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ccfind.index import Setup
from ccfind.model import Error
from ccfind.system import private

FILE = "vectors.db"
VERSION = 2  # raise it when the schema, the passages or the packing change
WHOLE = -1  # in place of a lane: the gist of the title and both lanes

SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS state (name PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS sessions (
    session INTEGER PRIMARY KEY AUTOINCREMENT, agent, id, project, stamp, UNIQUE (agent, id));
CREATE TABLE IF NOT EXISTS passages (
    session INTEGER REFERENCES sessions ON DELETE CASCADE, lane, digest, message, weight, vector,
    UNIQUE (session, lane, digest));
-- Apart from the passages, since a query reads all of those and few of these.
CREATE TABLE IF NOT EXISTS words (
    session INTEGER, lane, digest, vectors, PRIMARY KEY (session, lane, digest),
    FOREIGN KEY (session, lane, digest) REFERENCES passages (session, lane, digest) ON DELETE CASCADE);
CREATE TABLE IF NOT EXISTS gists (
    session INTEGER REFERENCES sessions ON DELETE CASCADE, lane, vector, PRIMARY KEY (session, lane));
CREATE TABLE IF NOT EXISTS specs (project, spec, stamp, vector, PRIMARY KEY (project, spec));
CREATE TABLE IF NOT EXISTS links (
    session INTEGER REFERENCES sessions ON DELETE CASCADE, spec, confidence, PRIMARY KEY (session, spec));
PRAGMA user_version = {VERSION};
COMMIT
"""


class Discarded(Error):
    """The vectors were of no use, and have been thrown away to be made again."""


def path_of(setup: Setup) -> str:
    return os.path.join(setup.vectors_folder, FILE)


def discard(setup: Setup, why: str) -> Discarded:
    private.remove_database(setup.vectors_folder, FILE)
    return Discarded(f"the vectors {why}; `ccfind index` or background indexing makes them again")


@contextmanager
def opened(setup: Setup, wait_seconds: float = 0.3) -> Iterator[sqlite3.Connection]:
    """Open the vectors, or raise Error. Any SQLite error in the body is taken to be this file's."""
    if not os.path.isdir(setup.vectors_folder):
        raise Error("search by meaning is off; `ccfind index --semantic` turns it on")
    try:
        path = private.private_file(setup.vectors_folder, FILE)
        with closing(sqlite3.connect(path, wait_seconds, isolation_level="IMMEDIATE")) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version == 0:
                database.executescript(SCHEMA)
            elif version != VERSION:
                raise discard(setup, "were of another version")
            database.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL;"
                "PRAGMA temp_store = MEMORY"
            )
            yield database
    except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
        if private.is_refusal(error):
            raise Error(f"cannot use the vectors in {setup.vectors_folder}: {error}") from error
        raise discard(setup, "were damaged") from error


def state_of(database: sqlite3.Connection) -> dict[str, str]:
    """Return what made the vectors (`model`, `setting`) and the last failure (`fault`, `failed`)."""
    return dict(database.execute("SELECT name, value FROM state"))


def set_state(database: sqlite3.Connection, **values: str) -> None:
    with database:
        database.executemany("REPLACE INTO state VALUES (?, ?)", values.items())


def spec_links(setup: Setup) -> list[tuple[str, str, str, float]]:
    """Return the agent, native id, spec and confidence of each link that indexing found."""
    with suppress(Discarded), opened(setup, wait_seconds=10) as database:
        query = "SELECT agent, id, spec, confidence FROM links JOIN sessions USING (session)"
        return database.execute(query).fetchall()
    return []
