"""Another program's database in WAL mode."""

import sqlite3
from contextlib import closing

import pytest

from ccfind.reading.database import read_only


@pytest.fixture
def agent(home):
    with closing(sqlite3.connect(home / "a.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
        yield database


def rows(path):
    with read_only(str(path)) as database:
        return database.execute("SELECT x FROM t").fetchall(), sorted(p.name for p in path.parent.iterdir())


def test_a_closed_one_is_read_without_the_side_files_that_apples_sqlite_will_not_make(home, agent):
    agent.close()
    assert rows(home / "a.db") == ([(1,)], ["a.db"])


def test_an_open_one_is_read_through_its_log_even_by_a_link(home, agent):
    (home / "link.db").symlink_to("a.db")
    assert rows(home / "a.db")[0] == rows(home / "link.db")[0] == [(1,)]
