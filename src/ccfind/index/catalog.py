"""The catalog: what is known about each session, read as of one moment."""

import functools
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from ccfind.index import folders, schema
from ccfind.index.blocks import Damaged, compress, decompress, dump_json
from ccfind.index.keys import KEY_LENGTH, digest_of, lengths_of
from ccfind.index.origins import Origin
from ccfind.index.schema import Shard
from ccfind.index.stored import StoredBlocks
from ccfind.model import Identity, Session, project_of
from ccfind.system.private import is_refusal

if TYPE_CHECKING:
    import tantivy

    from ccfind.index.extract import Summary
    from ccfind.index.words.engines import Engines, FileStamps
    from ccfind.index.words.reader import Words

# From the key on, these are the fields of a Session.
ROW = """number, stamp, stage, text, listed, root, key, agent, id, coalesce(title, label, opening),
    first_prompt, cwd, branch, created_ms, updated_ms, message_count, path, yolo, lost, kept,
    model, size, automated"""
NUMBER, STAMP, STAGE, TEXT, LISTED, ROOT, KEY, AGENT, ID, TITLE = range(10)
CWD, PATH, LOST = 11, 16, 18
NOTED = "SELECT seal, (SELECT seq FROM sqlite_sequence WHERE name = 'unindexed') FROM state"
# The sessions with evidence of their own, their parents, and those that share a first record.
LINKED = """WITH marked AS (
        SELECT number, parent, agent FROM sessions
        WHERE coalesce(parent, implements, proposes, handed_from) IS NOT NULL)
    SELECT number FROM marked
    UNION SELECT s.number FROM marked CROSS JOIN sessions s ON s.id = marked.parent AND s.agent = marked.agent
    UNION SELECT number FROM sessions WHERE first_record IS NOT NULL AND first_record IN (
        SELECT first_record FROM sessions WHERE first_record IS NOT NULL GROUP BY 1 HAVING count(*) > 1)"""
Row = tuple[Any, ...]
MANY = 500  # from here on, fetching all rows is cheaper than fetching each


class Stage(IntEnum):
    """How much of a session the index has."""

    PROVISIONAL = 0  # from both ends of the file: the title is provisional
    SUMMARISED = 1  # the whole file was read, and the row is final
    STORED = 2  # its text is in the index too


class Outline(NamedTuple):
    """The few fields of a session that ranking needs."""

    text_id: int
    key: str
    created_ms: int
    updated_ms: int
    message_count: int


class Catalog:
    """The index's SQLite database: a row for each session, and its stored text.

    With no folder, it is in memory. The rows also move to memory once the cache has refused a write, and
    `refusal` is then that error.
    """

    def __init__(self, folder: str | None, wait_seconds: float = 0.3, refusal: Exception | None = None):
        self.folder, self.refusal = folder, refusal
        try:
            self.database = schema.connect(folder, wait_seconds) if folder else schema.in_memory()
        except (OSError, sqlite3.Error) as error:
            self.database, self.folder, self.refusal = schema.in_memory(), None, error
        self.blocks, self._file = StoredBlocks(self.database), self._file_now()
        self.words: Words | None = None
        self.wants_words = False
        self._engines: Engines = {}  # only those in memory
        self._version = 0
        self.snapshot = object()  # replaced whenever the rows are read anew
        self._rows: dict[Identity, Row] = {}
        self._sessions: dict[str, Session] = {}
        self._has_all_rows = False
        self._flagged: dict[str, set[str]] = {}

    @classmethod
    def writable(cls, folder: str, wait_seconds: float) -> "Catalog":
        if (catalog := cls(folder, wait_seconds)).refusal:
            raise catalog.refusal
        return catalog

    @classmethod
    def existing(cls, folder: str, wait_seconds: float) -> "Catalog":
        """Open the index for a worker, which must not begin a new one."""
        if not os.path.exists(os.path.join(folder, folders.FILE)):
            raise OSError("it was deleted while it was being built")
        return cls.writable(folder, wait_seconds)

    def close(self) -> None:
        self.database.close()
        self.words, self._engines = None, {}

    def is_in_place(self) -> bool:
        """Return whether the database file is still the one that was opened, and not deleted or replaced."""
        return self._file == self._file_now()

    def wait_for_others(self, seconds: int) -> None:
        self.database.execute(f"PRAGMA busy_timeout = {seconds * 1000}")

    def renew(self) -> bool:
        """Take a new snapshot of the catalog and the word index.

        Return whether another process has written.
        """
        self._rows, self._sessions, self._has_all_rows, self._flagged = {}, {}, False, {}
        self.snapshot = object()
        self.release()
        known, self._version = self._version, self._hold()
        while self.wants_words:
            # The word index is written ahead of this file, but only for the changes that it has noted.
            noted = self.database.execute(NOTED).fetchall()
            self._open_words()
            self.release()
            self._version = self._hold()
            if noted == self.database.execute(NOTED).fetchall():
                break
        return known != self._version

    def has_changed(self) -> bool:
        """Start reading again after `release`, and return whether another process has written meanwhile."""
        return self._hold() != self._version

    def release(self) -> None:
        self.database.commit()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.release()
        self.database.execute("BEGIN" if self.refusal else "BEGIN IMMEDIATE")
        with self.database:
            yield

    def write(self, change: Callable[[], object]) -> None:
        """Change summaries or memos: on disk if the cache accepts the write, else in memory."""
        try:
            with self.transaction():
                change()
        except sqlite3.Error as error:
            if self.refusal or not is_refusal(error):
                raise
            self.go_on_in_memory(error)
            self.write(change)

    def go_on_in_memory(self, refusal: Exception) -> None:
        self.database.rollback()
        self.refusal = refusal
        # A temporary table hides the stored one of its name.
        self.database.execute("BEGIN")
        for statement in schema.CATALOG.split(";"):
            _, kind, name, *_ = statement.split()
            self.database.execute(statement.replace(name, f"temp.{name}", 1))
            if kind == "TABLE":
                self.database.execute(f"INSERT INTO temp.{name} SELECT * FROM main.{name}")
        self.release()

    def count(self, rows: str, *parameters: object) -> int:
        return int(self.database.execute(f"SELECT count(*) FROM {rows}", parameters).fetchone()[0])

    def has(self, rows: str, *parameters: object) -> bool:
        return bool(self.database.execute(f"SELECT 1 FROM {rows} LIMIT 1", parameters).fetchone())

    def rows(self) -> dict[Identity, Row]:
        """Return every session's row. They are fetched on first use, since most calls need few of them."""
        if not self._has_all_rows:
            self._fetch("1")
            self._has_all_rows = True
        return self._rows

    def expect(self, count: int) -> None:
        """Prepare for `count` lookups of rows, by fetching all rows at once if that is cheaper."""
        if count > MANY:
            self.rows()

    def row(self, who: Identity) -> Row | None:
        if who not in self._rows and not self._has_all_rows:
            self._fetch("agent = ? AND id = ?", *who)
        return self._rows.get(who)

    def sessions(self, keys: Collection[str] | None = None) -> list[Session]:
        if keys is None:
            self.rows()
            return list(self._sessions.values())
        self.expect(len(keys))
        if not self._has_all_rows and (missing := [key for key in keys if key not in self._sessions]):
            self._fetch(f"key IN ({','.join('?' * len(missing))})", *missing)
        return [self._sessions[key] for key in keys if key in self._sessions]

    def outlines(self, text_ids: Iterable[int]) -> list[Outline]:
        ids = ",".join(map(str, text_ids))
        query = f"SELECT text, key, created_ms, updated_ms, message_count FROM sessions WHERE text IN ({ids})"
        return list(map(Outline._make, self.database.execute(query)))

    def texts_between(self, start_ms: int, end_ms: int) -> list[int]:
        query = "SELECT text FROM sessions WHERE text > 0 AND updated_ms >= ? AND created_ms <= ?"
        return [text_id for (text_id,) in self.database.execute(query, (start_ms, end_ms))]

    def names_of(self, text_id: int) -> list[str]:
        """Return the title, project and branch of the session with this text id, if there is one."""
        query = f"SELECT {schema.NAMES.format('sessions')} FROM sessions WHERE text = ?"
        found = self.database.execute(query, (text_id,))
        return [f"{title} · {project_of(cwd) or ''} · {branch or ''}" for _, title, cwd, branch in found]

    def is_stored(self, summary: "Summary") -> bool:
        same = f"sessions WHERE (agent, id, stamp, path, stage) = (?, ?, ?, ?, {Stage.STORED}) AND text"
        return self.has(same, summary.agent, summary.id, summary.stamp, summary.path)

    def is_unindexed(self, text_id: int) -> bool:
        blocks = "SELECT block FROM blocks WHERE text = ?1"
        is_its_item = f"CASE WHEN part < {schema.Part.NAMES} THEN item IN ({blocks}) ELSE item = ?1 END"
        return self.has(f"unindexed WHERE {is_its_item}", text_id)

    def states(self, agent: str) -> set[str]:
        """Return the id, stamp and path, run together, of each of an agent's sessions with stored text."""
        # As one text, which takes a third as long as a row for each.
        query = (
            "SELECT group_concat(id || stamp || path, char(0)) FROM sessions WHERE agent = ? AND stage = ?"
        )
        (joined,) = self.database.execute(query, (agent, Stage.STORED)).fetchone()
        return set(joined.split("\0")) if joined else set()

    def ids(self, agent: str) -> set[str]:
        return {id for (id,) in self.database.execute("SELECT id FROM sessions WHERE agent = ?", (agent,))}

    def agents(self) -> list[str]:
        return [agent for (agent,) in self.database.execute("SELECT DISTINCT agent FROM sessions")]

    def folders(self) -> list[str]:
        """Return where to look for Aider's files: the folders of other sessions, and of those found so."""
        others = "SELECT DISTINCT cwd FROM sessions WHERE cwd IS NOT NULL AND agent != 'aider'"
        found = "SELECT cwd FROM sessions WHERE cwd IS NOT NULL AND agent = 'aider' AND root = path"
        return [cwd for (cwd,) in self.database.execute(f"{others} UNION {found}") if isinstance(cwd, str)]

    def all_folders(self) -> list[str]:
        return [cwd for (cwd,) in self.database.execute("SELECT DISTINCT cwd FROM sessions WHERE cwd != ''")]

    def repositories(self) -> dict[str, str]:
        """Return the `repository` column by key, where it is set."""
        return dict(self.database.execute("SELECT key, repository FROM sessions WHERE repository != ''"))

    def indexed_folders(self) -> list[str]:
        """Return the folders of the sessions of which more than the folder is known."""
        query = "SELECT DISTINCT cwd FROM sessions WHERE stamp != '' OR text > 0"
        return [cwd for (cwd,) in self.database.execute(query) if isinstance(cwd, str)]

    def keys_starting(self, start: str) -> set[str]:
        """Return the keys of the sessions whose key or id starts with `start`."""
        query = "SELECT key FROM sessions WHERE id BETWEEN ?1 AND ?2 OR digest BETWEEN ?1 AND ?2"
        return self._keys(query, _storable(start), f"{_storable(start)}\U0010ffff")

    def origins(self, keys: Iterable[str]) -> list[Origin]:
        """Return the evidence of the sessions that may be linked to others, and of those with the keys."""
        query = f"SELECT {', '.join(Origin._fields)} FROM sessions WHERE"
        rows = set(self.database.execute(f"{query} number IN ({LINKED})"))
        for key in keys:
            rows.update(self.database.execute(f"{query} key = ?", (key,)))
        return list(map(Origin._make, rows))

    def all_keys(self) -> set[str]:
        return self._keys("SELECT key FROM sessions")

    def successors(self, agent: str) -> dict[str, str]:
        """Map the id of each session that went on in another file to that file."""
        query = "SELECT id, successor FROM sessions INDEXED BY with_successors WHERE successor IS NOT NULL"
        return dict(self.database.execute(f"{query} AND agent = ?", (agent,)))

    def path_if_untitled(self, key: str) -> str | None:
        """Return the path of an untitled session, if another file could give it a title."""
        query = "SELECT path FROM sessions JOIN details USING (number) WHERE key = ? AND anchors != ''"
        found = self.database.execute(f"{query} AND coalesce(title, label) IS NULL", (key,)).fetchone()
        return found[0] if found else None

    def flagged(self, flag: str) -> set[str]:
        """Return the keys of the sessions whose Launch has `flag` set."""
        if flag not in self._flagged:
            query = "SELECT key FROM sessions WHERE instr(launch, ?)"
            self._flagged[flag] = self._keys(query, f'"{flag}":true')
        return self._flagged[flag]

    def launch(self, number: int) -> dict[str, Any]:
        (launch,) = self.database.execute(
            "SELECT launch FROM sessions WHERE number = ?", (number,)
        ).fetchone()
        return dict(_parsed(launch))

    def files(self, number: int) -> str:
        found = self.database.execute("SELECT files FROM details WHERE number = ?", (number,)).fetchone()
        return found[0] if found else ""

    def numbers_with_file(self, name: str) -> set[int]:
        query = "SELECT number FROM details WHERE instr(files, ?)"
        return {number for (number,) in self.database.execute(query, (f"{_storable(name)}\n",))}

    def problems(self) -> dict[int, dict[str, dict[str, int]]]:
        query = "SELECT number, problems FROM sessions WHERE problems IS NOT NULL"
        return {number: _parsed(problems) for number, problems in self.database.execute(query)}

    def recall(self, agent: str, root: str) -> dict[str, Any]:
        query = "SELECT value FROM memos WHERE agent = ? AND root = ?"
        found = self.database.execute(query, (agent, root)).fetchone()
        return dict(_parsed(decompress(found[0]))) if found else {}

    def remember(self, agent: str, root: str, memo: dict[str, Any]) -> None:
        self.database.execute("REPLACE INTO memos VALUES (?, ?, ?)", (agent, root, compress(dump_json(memo))))

    def save(
        self, summary: "Summary", stage: Stage, text_id: int | None = None, continued: bool = False
    ) -> None:
        """Save a session's summary.

        Without `text_id` it keeps its old text, which a later read can extend.
        """
        digest = digest_of(summary.agent, summary.id)
        *described, files, anchors = summary
        values = (*described, stage, digest, digest[:KEY_LENGTH], text_id)
        self.database.execute(_upsert(summary._fields[:-2]), values)
        self._give_keys(digest)
        if stage > Stage.PROVISIONAL:
            self.database.execute(
                "INSERT INTO details SELECT number, ?1, ?2 FROM sessions WHERE agent = ?3 AND id = ?4 "
                "ON CONFLICT (number) DO UPDATE "
                "SET files = ?1, anchors = CASE WHEN ?5 THEN substr(anchors, -1000000) || ?2 ELSE ?2 END",
                (files, anchors, summary.agent, summary.id, continued),
            )

    def forget(self, rows: Collection[Row]) -> None:
        query = "SELECT 1 FROM sessions WHERE number = ? AND labels IS NOT NULL"
        labelling = [row[PATH] for row in rows if self.database.execute(query, (row[NUMBER],)).fetchone()]
        for row in rows:
            self.database.execute("DELETE FROM sessions WHERE number = ?", (row[NUMBER],))
            self._give_keys(row[KEY])
            self.database.execute("DELETE FROM details WHERE number = ?", (row[NUMBER],))
            self.database.execute("DELETE FROM memos WHERE agent = ? AND root = ?", (row[AGENT], row[ROOT]))
        self.pass_on_labels(labelling, even_none=True)

    def pass_on_labels(self, changed_paths: Iterable[str], even_none: bool = False) -> None:
        """Give sessions the titles that files in the same folder hold for them."""
        labels: dict[str, dict[str, str]] = {os.path.dirname(path): {} for path in changed_paths}
        query = "SELECT path, labels FROM sessions WHERE labels IS NOT NULL ORDER BY updated_ms"
        for path, held in self.database.execute(query).fetchall():
            with suppress(KeyError):
                labels[os.path.dirname(path)] |= _parsed(held)
        for folder, titles in labels.items():
            if not (titles or even_none):
                continue
            untitled = self.database.execute(
                "SELECT number, anchors FROM sessions JOIN details USING (number) "
                "WHERE title IS NULL AND substr(path, 1, length(?1)) = ?1",
                (os.path.join(folder, ""),),
            )
            for number, anchors in untitled.fetchall():
                label = next((titles[id] for id in reversed(anchors.split()) if id in titles), None)
                self.database.execute("UPDATE sessions SET label = ? WHERE number = ?", (label, number))

    def words_folder(self) -> str | None:
        (name,) = self.database.execute("SELECT name FROM state").fetchone()
        return self.folder and os.path.join(self.folder, folders.WORDS + name)

    def shards(self) -> "dict[Shard, FileStamps]":
        """Return the shards that have been written, with the stamps of their files."""
        (seal,) = self.database.execute("SELECT seal FROM state").fetchone()
        try:
            return {Shard.named(name): stamps for name, stamps in _parsed(seal).items()}
        except (KeyError, ValueError, AttributeError) as error:
            raise Damaged(f"the list of shards is not understood: {error}") from error

    def record_shard(self, shard: Shard, stamps: "FileStamps") -> None:
        """Save the stamps of a shard's files. Call this within a transaction."""
        seal = {each.name: own for each, own in (self.shards() | {shard: stamps}).items()}
        self.database.execute("UPDATE state SET seal = ?", (dump_json(seal).decode(),))

    def engine(self, shard: Shard, stamps: "FileStamps | None") -> "tantivy.Index":
        """Return a shard's Tantivy index. One on disk is opened anew; one in memory is made once."""
        from ccfind.index.words.engines import open_engine

        if self.folder:
            return open_engine(self.words_folder(), shard, stamps)
        if shard not in self._engines:
            self._engines[shard] = open_engine(None, shard, None)
        return self._engines[shard]

    def engines(self) -> "Engines":
        return {shard: self.engine(shard, stamps) for shard, stamps in sorted(self.shards().items())}

    def _open_words(self) -> None:
        self.words = None
        if self.has("state WHERE seal != '{}'"):
            from ccfind.index.words.reader import Words
            from ccfind.index.words.vocabulary import Vocabulary

            with suppress(OSError):  # Tantivy cannot read where it cannot write its lock
                self.words = Words(self.engines(), Vocabulary(self.database))

    def _hold(self) -> int:
        if not self.database.in_transaction:
            self.database.execute("BEGIN")
        self.database.execute("SELECT 1 FROM state").fetchall()
        return int(self.database.execute("PRAGMA data_version").fetchone()[0])

    def _file_now(self) -> int | None:
        with suppress(OSError):
            return os.stat(os.path.join(self.folder, folders.FILE)).st_ino if self.folder else None
        return None

    def _fetch(self, condition: str, *parameters: str) -> None:
        rows = self.database.execute(f"SELECT {ROW} FROM sessions WHERE {condition}", parameters).fetchall()
        self._rows.update({(row[AGENT], row[ID]): row for row in rows})
        self._sessions.update({row[KEY]: Session(*row[KEY:]) for row in rows if row[LISTED]})

    def _give_keys(self, digest: str) -> None:
        """Give the shortest unique key to each session whose digest starts like this one."""
        query = "SELECT digest, key FROM sessions WHERE digest BETWEEN ?1 AND ?1 || '~'"
        keys = dict(self.database.execute(query, (digest[:KEY_LENGTH],)))
        lengths = lengths_of(list(keys))
        for other, key in keys.items():
            if (wanted := other[: lengths.get(other, KEY_LENGTH)]) != key:
                self.database.execute("UPDATE sessions SET key = ? WHERE digest = ?", (wanted, other))

    def _keys(self, query: str, *parameters: object) -> set[str]:
        return {key for (key,) in self.database.execute(query, parameters)}


@functools.cache
def _upsert(described: tuple[str, ...]) -> str:
    changing = (*described, "stage")
    names = (*changing, "digest", "key", "text")
    changes = ", ".join(f"{name} = excluded.{name}" for name in changing)
    # The condition: another process may have got further with the same content.
    return (
        f"INSERT INTO sessions ({', '.join(names)}) VALUES ({', '.join('?' * len(names))}) "
        f"ON CONFLICT (agent, id) DO UPDATE SET {changes}, text = coalesce(excluded.text, text) "
        "WHERE stamp != excluded.stamp OR path != excluded.path OR stage <= excluded.stage"
    )


def _storable(typed: str) -> str:
    """Return text that SQLite accepts: an argument may hold bytes that are not UTF-8."""
    return typed.encode(errors="replace").decode()


def _parsed(stored: str | bytes) -> Any:
    import json

    try:
        return json.loads(stored)
    except (ValueError, TypeError) as error:
        raise Damaged(str(error)) from error
