"""What every reader must do, on its own fixture and on ruined versions of it."""

import json
import os
import random
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

import stores
from auditing import opened_by
from ccfind.agents import TABLE
from ccfind.reading.files import BadFile
from ccfind.stores.local import places
from ccfind.system.machine import Machine
from ccfind.system.settings import Settings
from readers import changes, find_sources, paths, read_all, read_source

pytestmark = pytest.mark.parametrize("agent", TABLE)
SECRET_FILES = (".credentials.json", ".env", "auth.json", "oauth_creds.json", "secrets.json", "agent.db")
SECRET_TABLES = ("account", "auth_kv", "auth_profile_store", "control_account", "credential")
ODD_VALUES = [
    None,
    True,
    -1,
    1e300,
    "",
    "x",
    "../..",
    "\0",
    [],
    [None],
    [[]],
    {},
    {"type": {}},
    [{"type": []}],
]


def files_in(home):
    return sorted(path for path in home.rglob("*") if path.is_file())


def read_whatever_is_there(agent):
    """A ruined file may be refused, but nothing else may go wrong, and every value keeps its type."""
    for source in find_sources(agent).values():
        assert isinstance(source.id, str)
        assert isinstance(source.stamp, str)
        assert isinstance(source.modified_ms, int)
        assert isinstance(source.size, int)
        with suppress(BadFile, FileNotFoundError):
            read = read_source(agent, source)
            facts = read.facts
            assert all(isinstance(fact, str | None) for fact in (facts.title, facts.cwd, facts.branch))
            assert all(isinstance(time, int | None) for time in (facts.created_ms, facts.updated_ms))
            assert all(isinstance(word, str) for word in read.resume)
            assert all(
                isinstance(m.text, str) and isinstance(m.timestamp_ms, int | None) for m in read.messages
            )
            assert all(isinstance(c.name, str) and isinstance(c.output, str | None) for c in read.calls)
            assert all(isinstance(path, str) for call in read.calls for path in paths(call))


def test_reads_the_conversation(agent, home):
    expected = stores.build(agent, home)
    before = {path: path.read_bytes() for path in files_in(home)}
    (read,) = read_all(agent).values()
    assert (read.source.id, read.resume) == (expected.id, expected.resume)
    assert (read.facts.title or None, read.facts.branch or None) == (expected.title, expected.branch)
    assert read.facts.cwd == stores.CWD
    spoken = [(m.role, m.text) for m in read.messages if m.kind in ("prompt", "reply")]
    turns = zip(stores.PROMPTS, stores.REPLIES, strict=True)
    assert spoken == [line for asked, said in turns for line in (("user", asked), ("assistant", said))]
    (call,) = read.calls
    assert stores.TOOL_OUTPUT in call.output
    assert changes(call)
    assert [path.removeprefix(f"{stores.CWD}/") for path in paths(call)] == [stores.FILE]
    assert stores.NOISE not in repr(read.messages)
    times = [read.facts.created_ms, *(message.timestamp_ms for message in read.messages)]
    assert 0 <= min(filter(None, times)) - stores.START_MS < 60_000
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize("ruin", ["empty", "cut off", "garbage", "missing"])
def test_survives_a_ruined_file(agent, home, ruin):
    stores.build(agent, home)
    rng = random.Random(agent)
    for path in files_in(home):
        whole = path.read_bytes()
        for _ in range(5):
            if ruin == "missing":
                path.unlink(missing_ok=True)
            else:
                cut = whole[: rng.randrange(len(whole) + 1)]
                path.write_bytes({"empty": b"", "cut off": cut, "garbage": rng.randbytes(500)}[ruin])
            read_whatever_is_there(agent)
        path.write_bytes(whole)
    assert len(read_all(agent)) == 1


def test_no_file_or_table_of_credentials_is_opened(agent, home, monkeypatch):
    stores.build(agent, home)
    originals, secrets, read_tables = files_in(home), set(), set()
    for path in originals:
        if path.read_bytes().startswith(b"SQLite"):
            for table in SECRET_TABLES:
                stores.insert(path, table, token="dummy")
    for place in places(Machine.current(), Settings(), [agent]):
        if os.path.isdir(place.root):
            secrets |= {
                stores.write_json(Path(place.root, name), {"token": "dummy"}) for name in SECRET_FILES
            }
    connect = sqlite3.connect

    def note(action, table, *_):
        if action == sqlite3.SQLITE_READ:
            read_tables.add(table)
        return sqlite3.SQLITE_OK

    def watched(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_authorizer(note)
        return database

    monkeypatch.setattr(sqlite3, "connect", watched)
    with opened_by() as opened:
        assert len(read_all(agent)) == 1
    assert not opened & secrets
    assert not read_tables.intersection(SECRET_TABLES)


def mutated(value, rng):
    """The value with one part, chosen at random, replaced by something of any type."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mutated(value[key], rng)
        return value
    return rng.choice(ODD_VALUES)


def mutated_text(text, rng):
    with suppress(ValueError):
        return json.dumps(mutated(json.loads(text), rng))
    lines = text.split("\n")
    number = rng.randrange(len(lines))
    with suppress(ValueError):
        lines[number] = json.dumps(mutated(json.loads(lines[number]), rng))
    return "\n".join(lines)


def mutate_cell(path, rng):
    with closing(sqlite3.connect(path)) as database, database, suppress(sqlite3.Error, IndexError):
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        (table,) = rng.choice(names)
        (column,) = rng.choice(database.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall())
        row, value = rng.choice(database.execute(f'SELECT rowid, "{column}" FROM "{table}"').fetchall())
        is_json = isinstance(value, str) and value.startswith(("{", "["))
        odd = mutated_text(value, rng) if is_json else rng.choice([None, -1, 1e300, "", "x", b"\xff\x00"])
        database.execute(f'UPDATE "{table}" SET "{column}" = ? WHERE rowid = ?', [odd, row])


def test_survives_values_of_the_wrong_type(agent, home, fuzz_rounds):
    stores.build(agent, home)
    rng = random.Random(agent)
    paths = files_in(home)
    for _ in range(fuzz_rounds):
        path = rng.choice(paths)
        whole = path.read_bytes()
        if whole.startswith(b"SQLite format"):
            mutate_cell(path, rng)
        else:
            path.write_text(mutated_text(whole.decode("utf-8", "replace"), rng), "utf-8")
        read_whatever_is_there(agent)
        path.write_bytes(whole)
    assert len(read_all(agent)) == 1
