"""The cache's files: opening, locking and discarding them."""

import os
import sqlite3
import time
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from zlib import crc32

from ccfind import __version__

# Raise it when the schema or a reader's results change between releases.
REVISION = 7
# What a word is depends on Python's Unicode tables.
VERSION = crc32(f"{__version__} {REVISION} {unicodedata.unidata_version}".encode()) >> 1
INDEX = "index.db"
LOCK = "index.lock"

CATALOG = """
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY, agent, id, digest, key, root, path, stamp, stage, text INTEGER, listed,
    title, label, opening, first_prompt, cwd, branch, created_ms, updated_ms, message_count, yolo, lost,
    launch, title_words, place_words, labels, problems, UNIQUE (id, agent));
CREATE INDEX states ON sessions (agent, id, stage, stamp, path);
CREATE INDEX digests ON sessions (digest, key);
CREATE INDEX by_key ON sessions (key);
CREATE INDEX by_text ON sessions (text, key);
CREATE INDEX by_names ON sessions (title_words, place_words, key);
CREATE INDEX with_labels ON sessions (updated_ms) WHERE labels IS NOT NULL;
CREATE TABLE details (number INTEGER PRIMARY KEY, files, anchors);
CREATE TABLE memos (agent, root, value, PRIMARY KEY (agent, root))
"""
TEXT = """
CREATE TABLE texts (text INTEGER PRIMARY KEY AUTOINCREMENT, version, cursor);
CREATE TABLE blocks (block INTEGER PRIMARY KEY AUTOINCREMENT, text INTEGER, lane, last_message, size);
CREATE INDEX blocks_of_text ON blocks (text, lane, block, last_message, size);
CREATE TABLE contents (block INTEGER PRIMARY KEY, packed);
-- The prefix lists answer the first two keys of a word, which would otherwise merge thousands of lists.
CREATE VIRTUAL TABLE words USING fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii, prefix=2);
INSERT INTO words (words, rank) VALUES ('hashsize', 33554432), ('automerge', 16), ('crisismerge', 64);
CREATE TABLE vocabulary (hexadecimal, packed);
CREATE TABLE progress (vocabulary_block, has_forgotten);
INSERT INTO progress VALUES (0, 0)
"""


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTO"))


def is_refusal(error: Exception) -> bool:
    """The disk or another process is in the way. Any other error means that the index is damaged."""
    refusals = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_PERM")
    name = getattr(error, "sqlite_errorname", "")
    return isinstance(error, OSError) or is_busy(error) or name.startswith(refusals)


def private_file(folder: str, name: str) -> str:
    """The path of a file that exists, and that only the user can read."""
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, 0o700, exist_ok=True)
        os.chmod(folder, 0o700)
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    return path


def connect(folder: str, wait_seconds: float) -> sqlite3.Connection:
    """The index, made anew if it is missing, damaged or of another version. May raise a refusal."""
    if _was_overwritten(folder):
        discard(folder)
    for attempts_left in reversed(range(10)):
        database = sqlite3.connect(private_file(folder, INDEX), timeout=wait_seconds, isolation_level=None)
        try:
            if _prepare(database):
                return database
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if is_refusal(error):
                # Commands that start together on an empty cache get in each other's way for a moment.
                database.close()
                if (
                    not is_busy(error)
                    or not attempts_left
                    or os.path.getsize(private_file(folder, INDEX)) > 4096
                ):
                    raise
                time.sleep(0.02)
                continue
        database.close()
        discard(folder)
    raise OSError("the index cannot be replaced")


def in_memory() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", isolation_level=None)
    _prepare(database)
    return database


def discard(folder: str, name: str = INDEX) -> None:
    for suffix in ("-wal", "-shm", "-journal", ""):
        with suppress(OSError):
            os.unlink(os.path.join(folder, name + suffix))


@contextmanager
def builder_lock(folder: str, wait: bool) -> Iterator[bool]:
    """Whether the lock was had. SQLite's locks work on every system, and die with their process."""
    while True:
        with closing(sqlite3.connect(private_file(folder, LOCK), timeout=0, isolation_level=None)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.Error as error:
                if not is_refusal(error):
                    os.truncate(private_file(folder, LOCK), 0)
                    continue
                if not is_busy(error):
                    raise OSError(f"cannot lock the index in {folder}: {error}") from error
            if lock.in_transaction or not wait:
                yield lock.in_transaction
                return
        time.sleep(0.1)


def is_being_built(folder: str) -> bool:
    with suppress(OSError, sqlite3.Error), builder_lock(folder, wait=False) as had:
        return not had
    return False


def _was_overwritten(folder: str) -> bool:
    """Whether something other than SQLite wrote to the index last, which it might never notice itself.

    SQLite writes only while it has a log beside the file, and removing that log touches the folder.
    """
    path = os.path.join(folder, INDEX)
    try:
        written = os.stat(path).st_mtime_ns
        has_log = os.path.exists(f"{path}-wal") or os.path.exists(f"{path}-journal")
        if has_log or written <= (touched := os.stat(folder).st_mtime_ns):
            return False
        os.unlink(private_file(folder, "probe"))  # some file systems keep no times for folders
        return os.stat(folder).st_mtime_ns > touched
    except OSError:
        return False


def _prepare(database: sqlite3.Connection) -> bool:
    """Whether the database is, or has now been made, an index of this version."""
    if _version(database) == 0 and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        database.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("BEGIN IMMEDIATE")
        if _version(database) == 0:
            for statement in (*CATALOG.split(";"), *TEXT.split(";"), f"PRAGMA user_version = {VERSION}"):
                database.execute(statement)
        database.execute("COMMIT")
    database.executescript(
        "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
        "PRAGMA journal_size_limit = 4000000"
    )
    return _version(database) == VERSION


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
