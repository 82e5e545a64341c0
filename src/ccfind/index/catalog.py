"""The catalog: what is known about each session, and as of which stamp."""

import functools
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from ccfind.index import cache
from ccfind.index.blocks import Damaged, compress, decompress, dump_json
from ccfind.index.keys import KEY_LENGTH, digest_of, lengths_of
from ccfind.index.terms import name_words
from ccfind.model import project_of
from ccfind.reading.files import reason_for

if TYPE_CHECKING:
    from ccfind.index.intake import Summary

# From the key on, these are the fields of a Session.
ROW = """number, stamp, stage, text, listed, root, key, agent, id, coalesce(title, label, opening),
    first_prompt, cwd, branch, created_ms, updated_ms, message_count, path, yolo, lost"""
NUMBER, STAMP, STAGE, TEXT, LISTED, ROOT, KEY, AGENT, ID, TITLE = range(10)
CWD, PATH, LOST = 11, 16, 18
Row = tuple[Any, ...]


class Stage(IntEnum):
    GLANCED = 0  # from both ends of the file: the title is provisional
    SUMMARISED = 1
    STORED = 2  # its text is in the index too


class Catalog:
    """If the cache refuses a write, the catalog goes on in memory and the answers stay the same."""

    def __init__(self, folder: str, wait_seconds: float = 0.3, refusal: Exception | None = None) -> None:
        self.refusal = refusal
        try:
            self.database = cache.in_memory() if refusal else cache.connect(folder, wait_seconds)
        except (OSError, sqlite3.Error) as error:
            self.database, self.refusal = cache.in_memory(), error

    @property
    def fault(self) -> str | None:
        """Why nothing can be saved, unless it is only another process's turn."""
        return reason_for(self.refusal) if self.refusal and not cache.is_busy(self.refusal) else None

    def hold(self) -> int:
        """Read from one snapshot until the next write. The result changes when others have written."""
        if not self.database.in_transaction:
            self.database.execute("BEGIN")
        self.database.execute("SELECT 1 FROM progress").fetchall()
        return int(self.database.execute("PRAGMA data_version").fetchone()[0])

    def release(self) -> None:
        self.database.commit()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.release()
        self.database.execute("BEGIN" if self.refusal else "BEGIN IMMEDIATE")
        with self.database:
            yield

    def write(self, change: Callable[[], object]) -> None:
        """Make a change to summaries or memos: in the cache if it will have it, else in memory."""
        try:
            with self.transaction():
                change()
        except sqlite3.Error as error:
            if self.refusal or not cache.is_refusal(error):
                raise
            self.go_on_in_memory(error)
            self.write(change)

    def go_on_in_memory(self, refusal: Exception) -> None:
        self.database.rollback()
        self.refusal = refusal
        # A temporary table hides the stored one of its name.
        self.database.execute("BEGIN")
        for statement in cache.CATALOG.split(";"):
            _, kind, name, *_ = statement.split()
            self.database.execute(statement.replace(name, f"temp.{name}", 1))
            if kind == "TABLE":
                self.database.execute(f"INSERT INTO temp.{name} SELECT * FROM main.{name}")
        self.release()

    def rows(self, condition: str = "1", *parameters: str) -> list[Row]:
        return self.database.execute(f"SELECT {ROW} FROM sessions WHERE {condition}", parameters).fetchall()

    def states(self, agent: str) -> set[tuple[str, str, str]]:
        """The id, stamp and path of each session; no stamp unless its text is stored."""
        stamp = f"CASE stage WHEN {Stage.STORED} THEN stamp END"
        return set(self.database.execute(f"SELECT id, {stamp}, path FROM sessions WHERE agent = ?", (agent,)))

    def keys_starting(self, start: str) -> set[str]:
        """Of the sessions whose key or id starts so."""
        query = "SELECT key FROM sessions WHERE id BETWEEN ?1 AND ?2 OR digest BETWEEN ?1 AND ?2"
        return self._keys(query, _storable(start), f"{_storable(start)}\U0010ffff")

    def names_with(self, words: bytes) -> list[tuple[str, int, int]]:
        """The keys of the sessions with these words in a row in their title, or in their project and branch.

        For each of the two: 3 if they are whole there, 2 if the last goes on, 1 if they start mid-word.
        """
        fit = "(instr({0}, ?1) > 0) + (instr({0}, ?2) > 0) + (instr({0}, ?3) > 0)"
        return self.database.execute(
            f"SELECT key, {fit.format('title_words')}, {fit.format('place_words')} FROM sessions "
            "WHERE instr(title_words, ?1) OR instr(place_words, ?1)",
            (words, b" %s" % words, b" %s " % words),
        ).fetchall()

    def path_if_untitled(self, key: str) -> str | None:
        """Only if it has messages by which another file could give it a title."""
        query = "SELECT path FROM sessions JOIN details USING (number) WHERE key = ? AND anchors != ''"
        found = self.database.execute(f"{query} AND coalesce(title, label) IS NULL", (key,)).fetchone()
        return found[0] if found else None

    def remote_keys(self) -> set[str]:
        return self._keys("SELECT key FROM sessions WHERE instr(launch, ?)", '"remote":true}')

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
        self, summary: "Summary", stage: Stage, text: int | None = None, continued: bool = False
    ) -> None:
        """Without `text`, the session keeps the text that it had, for a later intake to go on from."""
        digest = digest_of(summary.agent, summary.id)
        place = f"{project_of(summary.cwd) or ''} {summary.branch or ''}"
        names = (name_words(summary.title or summary.opening), name_words(place))
        *described, files, anchors = summary
        values = (*described, stage, *names, digest, digest[:KEY_LENGTH], text)
        self.database.execute(_upsert(summary._fields[:-2]), values)
        self._give_keys(digest)
        if stage > Stage.GLANCED:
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
                "SELECT number, anchors, opening FROM sessions JOIN details USING (number) "
                "WHERE title IS NULL AND substr(path, 1, length(?1)) = ?1",
                (os.path.join(folder, ""),),
            )
            for number, anchors, opening in untitled.fetchall():
                label = next((titles[id] for id in reversed(anchors.split()) if id in titles), None)
                query = "UPDATE sessions SET label = ?, title_words = ? WHERE number = ?"
                self.database.execute(query, (label, name_words(label or opening), number))

    def _give_keys(self, digest: str) -> None:
        """To the sessions that could collide with this one."""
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
    changing = (*described, "stage", "title_words", "place_words")
    names = (*changing, "digest", "key", "text")
    changes = ", ".join(f"{name} = excluded.{name}" for name in changing)
    # The condition: another process may have got further with the same content.
    return (
        f"INSERT INTO sessions ({', '.join(names)}) VALUES ({', '.join('?' * len(names))}) "
        f"ON CONFLICT (agent, id) DO UPDATE SET {changes}, text = coalesce(excluded.text, text) "
        "WHERE stamp != excluded.stamp OR path != excluded.path OR stage <= excluded.stage"
    )


def _storable(typed: str) -> str:
    """An argument may hold bytes that are not UTF-8."""
    return typed.encode(errors="replace").decode()


def _parsed(stored: str | bytes) -> Any:
    import json

    try:
        return json.loads(stored)
    except (ValueError, TypeError) as error:
        raise Damaged(str(error)) from error
