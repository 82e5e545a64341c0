"""JSON cells of a database, fetched one by one: no sort holds them, and a bad one costs only itself."""

import sqlite3
from typing import Any, NamedTuple

from ccfind.reading.files import DOCUMENT_LIMIT, MIB, BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.values import loads


class Cells(NamedTuple):
    database: sqlite3.Connection
    path: str
    reading: Reading

    def json(self, table: str, column: str, rowid: int) -> Any:
        """Decode the JSON in one cell. A bad cell is noted as skipped, and gives None."""
        query = f"SELECT CAST({column} AS BLOB) FROM {table} WHERE rowid = ?"
        try:
            (data,) = self.database.execute(query, (rowid,)).fetchone() or (None,)
            return loads(data or b"")
        except sqlite3.DataError:
            self.reading.skip(self.path, f"row is over the limit of {DOCUMENT_LIMIT // MIB} MiB")
        except BadFile as error:
            self.reading.skip(self.path, f"row is {error}")
        return None
