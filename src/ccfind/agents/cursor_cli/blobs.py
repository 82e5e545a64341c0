"""The messages of a store in their order, which only the latest root knows."""

import sqlite3
from collections.abc import Iterator

from ccfind.reading.files import DOCUMENT_LIMIT, MIB, BadFile, decode
from ccfind.reading.lines import Reading
from ccfind.reading.protobuf import delimited_fields
from ccfind.reading.values import Json, loads, obj

MESSAGES, WORKSPACES, OLD_ARCHIVES, ARCHIVES = 1, 9, 11, 13
ID_LENGTH = 32


class Blobs:
    def __init__(self, database: sqlite3.Connection, root_id: str, path: str, reading: Reading) -> None:
        self.database, self.path, self.reading = database, path, reading
        self.root = self._node(root_id) if root_id else {}

    def workspaces(self) -> list[str]:
        return [decode(uri) for uri in self.root.get(WORKSPACES, ())]

    def lists(self) -> Iterator[list[str]]:
        """The ids of the messages that each compaction put away, and then of the current ones."""
        if current := _ids(self.root, MESSAGES):
            for archive in _ids(self.root, ARCHIVES) or _ids(self.root, OLD_ARCHIVES):
                yield _ids(self._node(archive), MESSAGES)
            yield current
        else:  # the order of writing is the next best thing, though it shows rewound turns
            every = [id for (id,) in self.database.execute("SELECT id FROM blobs ORDER BY rowid")]
            yield [id for id in every if self._is_json(id)]

    def message(self, id: str) -> Json:
        try:
            return obj(loads(self._data(id)))
        except BadFile as error:
            self.reading.skip(self.path, f"blob is {error}")
            return {}

    def _node(self, id: str) -> dict[int, list[bytes]]:
        try:
            return delimited_fields(self._data(id))
        except BadFile as error:
            self.reading.skip(self.path, f"blob is {error}")
            return {}

    def _is_json(self, id: str) -> bool:
        try:
            return self._data(id).startswith(b"{")
        except BadFile:
            return False

    def _data(self, id: str) -> bytes:
        try:
            row = self.database.execute("SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?", (id,)).fetchone()
        except sqlite3.DataError:
            raise BadFile(f"over the limit of {DOCUMENT_LIMIT // MIB} MiB") from None
        if not row or row[0] is None:
            raise BadFile("missing")
        return bytes(row[0])


def _ids(node: dict[int, list[bytes]], field: int) -> list[str]:
    return [value.hex() for value in node.get(field, ()) if len(value) == ID_LENGTH]
