"""The catalog: what is known about each session, and as of which stamp."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from ccfind.agents.files import reason_for
from ccfind.index import cache
from ccfind.index.blocks import Damaged, compress, decompress, dump_json

if TYPE_CHECKING:
    from ccfind.index.intake import Summary

DIGEST_LENGTH = 10
DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
# The first seven are for the library; the rest follow the key in a Session.
ROW = """number, stamp, stage, text, listed, root, digest, agent, id, coalesce(title, label, opening),
    first_prompt, cwd, branch, created_ms, updated_ms, message_count, path, yolo, lost"""
NUMBER, STAMP, STAGE, TEXT, LISTED, ROOT, DIGEST, AGENT, ID = range(9)
CWD, PATH, LOST = 11, 16, 18
Row = tuple[Any, ...]


class Stage(IntEnum):
    GLANCED = 0  # from both ends of the file: the title is provisional
    SUMMARISED = 1
    STORED = 2  # its text is in the index too


def digest_of(agent: str, id: str) -> str:
    """A session's key is the start of this."""
    from hashlib import blake2b

    number = int.from_bytes(blake2b(f"{agent}:{id}".encode(), digest_size=8).digest())
    return "".join(DIGITS[number // 36**place % 36] for place in range(DIGEST_LENGTH))


class Catalog:
    """If the cache refuses a write, the catalog goes on in memory and the answers stay the same."""

    def __init__(self, folder: str, wait_seconds: float = 0.3) -> None:
        self.folder = folder
        self.refusal: Exception | None = None
        try:
            self.database = cache.connect(folder, wait_seconds)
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
        for statement in cache.SCHEMA.split(";")[:3]:
            table = statement.split()[2]
            self.database.execute(statement.replace("TABLE", "TEMP TABLE"))
            self.database.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
        self.release()

    def rows(self) -> list[Row]:
        return self.database.execute(f"SELECT {ROW} FROM sessions").fetchall()

    def launch(self, number: int) -> dict[str, Any]:
        (launch,) = self.database.execute(
            "SELECT launch FROM sessions WHERE number = ?", (number,)
        ).fetchone()
        return dict(_parsed(launch))

    def remote_numbers(self) -> set[int]:
        query = """SELECT number FROM sessions WHERE launch LIKE '%"remote":true}'"""
        return {number for (number,) in self.database.execute(query)}

    def files(self, number: int) -> str:
        found = self.database.execute("SELECT files FROM details WHERE number = ?", (number,)).fetchone()
        return found[0] if found else ""

    def numbers_with_file(self, name: str) -> set[int]:
        query = "SELECT number FROM details WHERE instr(files, ?)"
        return {number for (number,) in self.database.execute(query, (f"{name}\n",))}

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
        values = summary._asdict()
        files, anchors = values.pop("files"), values.pop("anchors")
        values |= {"digest": digest_of(summary.agent, summary.id), "stage": stage}
        values |= {} if text is None else {"text": text}
        # Another process may have got further with the same content.
        self.database.execute(
            f"INSERT INTO sessions ({', '.join(values)}) VALUES ({', '.join('?' * len(values))}) "
            f"ON CONFLICT (agent, id) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in values)} "
            "WHERE stamp != excluded.stamp OR stage <= excluded.stage",
            tuple(values.values()),
        )
        if stage > Stage.GLANCED:
            self.database.execute(
                "INSERT INTO details SELECT number, ?1, ?2 FROM sessions WHERE agent = ?3 AND id = ?4 "
                "ON CONFLICT (number) DO UPDATE "
                "SET files = ?1, anchors = CASE WHEN ?5 THEN substr(anchors, -1000000) || ?2 ELSE ?2 END",
                (files, anchors, summary.agent, summary.id, continued),
            )

    def forget(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self.database.execute("DELETE FROM sessions WHERE number = ?", (row[NUMBER],))
            self.database.execute("DELETE FROM details WHERE number = ?", (row[NUMBER],))
            self.database.execute("DELETE FROM memos WHERE agent = ? AND root = ?", (row[AGENT], row[ROOT]))

    def pass_on_labels(self, changed_paths: Iterable[str]) -> None:
        """Give sessions the titles that files in the same folder hold for them."""
        labels: dict[str, dict[str, str]] = {os.path.dirname(path): {} for path in changed_paths}
        query = "SELECT path, labels FROM sessions WHERE labels IS NOT NULL ORDER BY updated_ms"
        for path, held in self.database.execute(query).fetchall():
            with suppress(KeyError):
                labels[os.path.dirname(path)] |= _parsed(held)
        for folder, titles in labels.items():
            if not titles:
                continue
            untitled = self.database.execute(
                "SELECT number, anchors FROM sessions JOIN details USING (number) "
                "WHERE title IS NULL AND substr(path, 1, length(?1)) = ?1",
                (os.path.join(folder, ""),),
            )
            for number, anchors in untitled.fetchall():
                label = next((titles[id] for id in reversed(anchors.split()) if id in titles), None)
                self.database.execute("UPDATE sessions SET label = ? WHERE number = ?", (label, number))


def _parsed(stored: str | bytes) -> Any:
    import json

    try:
        return json.loads(stored)
    except (ValueError, TypeError) as error:
        raise Damaged(str(error)) from error
