"""Sessions that are rows of a database whose columns come and go between releases."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from ccfind.reading.database import columns, database_stamp, read_only
from ccfind.reading.family import Family, Member, families, orphan
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json

ROW_SIZE = 2048  # a guess: measuring the rows would mean reading them
Members = Callable[[sqlite3.Connection], Iterable[Member]]


def select(
    database: sqlite3.Connection, table: str, names: str, rest: str = "", *values: object
) -> Iterator[Json]:
    """Yield rows by column name. `names` are separated by spaces; a column that the table lacks is None."""
    wanted, present = names.split(), columns(database, table) | {"rowid"}
    listed = ", ".join(name if name in present else "NULL" for name in wanted)
    for row in database.execute(f"SELECT {listed} FROM {table} {rest}", values):
        yield dict(zip(wanted, row, strict=True))


def row_sources(scan: Scan, path: str, members: Members, rank: int = 0) -> Iterator[Source]:
    """Yield the sessions of the database at `path`. Each `extra` lists its own id, then its subagents'."""
    if scan.stat(path) is None:
        return
    listed = scan.remember(path, partial(_families, path, members), database_stamp(scan, path))
    for id, stamp, modified_ms, size, children, gone in listed or ():
        source = Source(id, scan.root, path, stamp, modified_ms, size, [id, *children], rank)
        yield orphan(source, gone) if gone else source


def _families(path: str, members: Members) -> list[Family]:
    with read_only(path) as database:
        return list(families(members(database)))
