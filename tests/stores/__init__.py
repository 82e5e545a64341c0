"""A small store for each agent: the module NAME has `build(home)`, which writes the same conversation.

The person asks PROMPTS[0]. The agent edits FILE with a tool that prints TOOL_OUTPUT, and says REPLIES[0].
The person asks PROMPTS[1], and the agent says REPLIES[1]. NOISE is put wherever the client injects text.
`build` returns an `Expected`.
"""

import json
import random
import sqlite3
import uuid
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module
from typing import NamedTuple

CWD = "/home/dev/src/bob's app"
PROMPTS = ["<div> breaks the café menu, why?", "修复 the login loop too"]
REPLIES = ["The wrapper closed early: quokka.", "Done, the narwhal cookie is kept."]
FILE = "src/menu.py"
TOOL_OUTPUT = "patched zanzibarite"
NOISE = "injected boilerplate"
START_MS = 1_772_359_200_000  # 2026-03-01T10:00:00Z
IDS = random.Random(0)  # seeded again for each test: keys and their order follow from ids


class Expected(NamedTuple):
    id: str
    resume: list[str]
    title: str | None = None  # None: the first prompt serves
    branch: str | None = None


def build(agent, home):
    return import_module(f"stores.{agent.replace('-', '_')}").build(home)


def new_id():
    return str(uuid.UUID(int=IDS.getrandbits(128), version=4))


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, ensure_ascii=False), "utf-8")
    return path


def write_jsonl(path, records, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8", newline="") as file:
        file.writelines(json.dumps(r, ensure_ascii=False, separators=(",", ":")) + "\n" for r in records)
    return path


def iso(ms):
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def insert(path, table, **row):
    """Add a row to a SQLite file, with any table or column that it lacks. A list or dict becomes JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    values = [json.dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
        present = {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}
        for name in row:
            if name not in present:
                database.execute(f"ALTER TABLE {table} ADD {name}")
        database.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values
        )
