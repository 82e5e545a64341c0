"""The tables of the index, and opening the file that holds them."""

import os
import sqlite3
import time
from enum import IntEnum
from typing import NamedTuple

from ccfind.index.blocks import Damaged
from ccfind.index.folders import FILE, VERSION, discard
from ccfind.system.private import is_busy, is_refusal, private_file


class Part(IntEnum):
    """A part of the word index. The first three hold each lane's passages; the others, whole sessions."""

    PROMPTS = 0
    REPLIES = 1
    TOOLS = 2
    NAMES = 3
    ABOUT = 4


class Shard(NamedTuple):
    """One Tantivy index. Tool text is spread over several, and every other part has one.

    Erasing a session writes its shards again, and each core can write another.
    """

    part: Part
    number: int = 0

    @property
    def name(self) -> str:
        return f"{self.part.name.lower()}-{self.number}"

    @classmethod
    def named(cls, name: str) -> "Shard":
        part, _, number = name.partition("-")
        return cls(Part[part.upper()], int(number))


# Text ids go by age, so the sessions that a clean-up deletes together share a shard.
TOOL_SHARDS, TEXTS_IN_A_ROW = 8, 32
SHARD_OF_BLOCK = (
    f"CASE {{0}}.lane WHEN {Part.TOOLS} THEN {{0}}.text / {TEXTS_IN_A_ROW} % {TOOL_SHARDS} ELSE 0 END"
)


def tool_shard_of(text_id: int) -> int:
    return text_id // TEXTS_IN_A_ROW % TOOL_SHARDS


CATALOG = """
CREATE TABLE sessions (
    number INTEGER PRIMARY KEY, agent, id, digest, key, root, path, stamp, stage, text INTEGER, listed,
    title, label, opening, first_prompt, cwd, branch, created_ms, updated_ms, message_count, yolo, lost,
    kept, model, size, automated, repository, parent, first_record, implements, proposes, handed_from,
    launch, labels, problems, successor, UNIQUE (id, agent));
CREATE INDEX states ON sessions (agent, id, stage, stamp, path);
CREATE INDEX digests ON sessions (digest, key);
CREATE INDEX by_folder ON sessions (cwd, agent);
CREATE INDEX by_key ON sessions (key);
CREATE INDEX by_text ON sessions (text, key, created_ms, updated_ms, message_count);
CREATE INDEX with_labels ON sessions (updated_ms) WHERE labels IS NOT NULL;
CREATE INDEX with_successors ON sessions (agent, id, successor) WHERE successor IS NOT NULL;
CREATE INDEX by_first_record ON sessions (first_record) WHERE first_record IS NOT NULL;
CREATE INDEX with_origins ON sessions (parent, agent)
    WHERE coalesce(parent, implements, proposes, handed_from) IS NOT NULL;
CREATE TABLE details (number INTEGER PRIMARY KEY, files, anchors);
CREATE TABLE memos (agent, root, value, PRIMARY KEY (agent, root))
"""
NAMES = "{0}.text, coalesce({0}.title, {0}.label, {0}.opening), {0}.cwd, {0}.branch"
BLOCK_NOTES = f"""INSERT INTO unindexed (part, shard, item)
    SELECT {{0}}.lane, {SHARD_OF_BLOCK}, {{0}}.block
    UNION ALL SELECT {Part.ABOUT}, 0, {{0}}.text WHERE {{0}}.lane != {Part.TOOLS};"""
NAME_NOTE = f"""INSERT INTO unindexed (part, item) SELECT {Part.NAMES}, {{0}}.text WHERE {{0}}.text
    UNION ALL SELECT {Part.ABOUT}, {{0}}.text WHERE {{0}}.text;"""
TEXT = f"""
-- `sampled`: lines were added to it after a look at only samples of the bytes before them.
CREATE TABLE texts (text INTEGER PRIMARY KEY AUTOINCREMENT, version, cursor, sampled DEFAULT 0);
CREATE INDEX sampled_texts ON texts (text) WHERE sampled;
CREATE TABLE blocks (block INTEGER PRIMARY KEY AUTOINCREMENT, text INTEGER, lane, last_message, size);
CREATE INDEX blocks_of_text ON blocks (text, lane, block, last_message, size);
CREATE TABLE contents (block INTEGER PRIMARY KEY, packed);
-- A block's shell commands again, which are few among its text.
CREATE TABLE runs (block INTEGER PRIMARY KEY, packed);
-- What the word index has yet to take in: a block for the part of a lane, and else a text.
CREATE TABLE unindexed (note INTEGER PRIMARY KEY AUTOINCREMENT, part, shard DEFAULT 0, item);
CREATE TABLE vocabulary (of_hashes, packed);
-- `seal`: the shards and the stamps of their files, as JSON. `is_listed`: the vocabulary is complete.
-- `deleted` and `replaced` count the sessions and the texts of which traces may remain.
CREATE TABLE state (name, seal, is_listed, deleted, replaced);
INSERT INTO state VALUES (lower(hex(randomblob(4))), '{{}}', 1, 0, 0);
CREATE TRIGGER block_added AFTER INSERT ON blocks BEGIN {BLOCK_NOTES.format("new")} END;
CREATE TRIGGER block_removed AFTER DELETE ON blocks BEGIN {BLOCK_NOTES.format("old")} END;
CREATE TRIGGER text_removed AFTER DELETE ON texts BEGIN UPDATE state SET replaced = replaced + 1; END;
CREATE TRIGGER session_added AFTER INSERT ON sessions WHEN new.text BEGIN {NAME_NOTE.format("new")} END;
CREATE TRIGGER session_renamed AFTER UPDATE ON sessions
    WHEN ({NAMES.format("old")}) IS NOT ({NAMES.format("new")})
    BEGIN {NAME_NOTE.format("old")} {NAME_NOTE.format("new")} END;
CREATE TRIGGER session_removed AFTER DELETE ON sessions
    BEGIN {NAME_NOTE.format("old")} UPDATE state SET deleted = deleted + 1; END
"""


def is_damage(error: BaseException) -> bool:
    """Return whether an error shows that the index is damaged. A failed query or a bug does not."""
    signs = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_CONSTRAINT")
    name = getattr(error, "sqlite_errorname", None)
    # Overwritten bytes can come back as text that is not UTF-8, which SQLite's own checks let pass.
    is_undecodable = isinstance(error, sqlite3.OperationalError) and name is None
    return isinstance(error, Damaged) or is_undecodable or (name or "").startswith(signs)


def connect(folder: str, wait_seconds: float) -> sqlite3.Connection:
    """Open the index's database, made anew if it is missing, damaged or of another version.

    Raises OSError or sqlite3.Error if the cache cannot be written.
    """
    if _was_overwritten(folder):
        discard(folder)
    for attempts_left in reversed(range(10)):
        database = sqlite3.connect(private_file(folder, FILE), timeout=wait_seconds, isolation_level=None)
        try:
            if _prepare(database):
                return database
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if is_refusal(error):
                # Commands that start together on an empty cache get in each other's way for a moment.
                database.close()
                is_new = os.path.getsize(private_file(folder, FILE)) <= 4096
                if not (is_busy(error) and attempts_left and is_new):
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


def _was_overwritten(folder: str) -> bool:
    """Return whether something other than SQLite wrote to the index last, which it might never notice itself.

    SQLite writes only while it has a log beside the file, and removing that log touches the folder.
    """
    path = os.path.join(folder, FILE)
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
    """Return whether the database is, or has now been made, an index of this version."""
    if _version(database) == 0 and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        database.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("BEGIN IMMEDIATE")
        if _version(database) == 0:
            for statement in f"{CATALOG};\n{TEXT};\nPRAGMA user_version = {VERSION}".split(";\n"):
                database.execute(statement)
        database.execute("COMMIT")
    database.executescript(
        "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
        "PRAGMA journal_size_limit = 4000000"
    )
    return _version(database) == VERSION


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
