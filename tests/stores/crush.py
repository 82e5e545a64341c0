import json
import sqlite3
from contextlib import closing

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, write_json

FIRST_SCHEMA = """
    CREATE TABLE sessions (id TEXT PRIMARY KEY, parent_session_id TEXT, title TEXT,
                           updated_at INTEGER, created_at INTEGER);
    CREATE TABLE messages (id TEXT PRIMARY KEY, session_id TEXT, role TEXT, parts TEXT,
                           created_at INTEGER, updated_at INTEGER);
"""
MIGRATIONS = [
    "ALTER TABLE sessions ADD summary_message_id TEXT;",
    "ALTER TABLE messages ADD is_summary_message INTEGER DEFAULT 0;",
]


def part(type, **data):
    return {"type": type, "data": data}


def write_index(home, *projects):
    entries = [dict(zip(("path", "data_dir", "last_accessed"), map(str, p), strict=False)) for p in projects]
    write_json(home / ".local/share/crush/projects.json", {"projects": entries})


class Session:
    """All rows fall in one second, and their ids sort backwards."""

    def __init__(self, folder, id="c0ffee", title="Fix the menu", parent=None, migrations=2):
        self.id, self.path, self.second, self.number = id, folder / "crush.db", START_MS // 1000, 999
        if not self.path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path)) as database:
                database.executescript(FIRST_SCHEMA + "".join(MIGRATIONS[:migrations]))
        self.insert("sessions", id=id, parent_session_id=parent, title=title)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(statement, values)
        return self

    def insert(self, table, **row):
        row |= {"created_at": self.second, "updated_at": self.second}
        marks = ",".join("?" * len(row))
        return self.sql(f"INSERT INTO {table} ({','.join(row)}) VALUES ({marks})", *row.values())

    def message(self, role, *parts, **row):
        self.number -= 1
        self.last_id = f"{self.id}-{self.number}"
        encoded = json.dumps([*parts, part("finish", reason="stop")]).replace("<", "\\u003c")
        return self.insert("messages", id=self.last_id, session_id=self.id, role=role, parts=encoded, **row)

    def user(self, text):
        return self.message("user", part("text", text=text))

    def reply(self, text, **row):
        return self.message("assistant", part("reasoning", thinking=NOISE), part("text", text=text), **row)

    def tool(self, name, arguments, output):
        id = f"call_{self.number}"
        self.message("assistant", part("tool_call", id=id, name=name, input=json.dumps(arguments)))
        return self.message("tool", part("tool_result", tool_call_id=id, content=output, metadata=NOISE))


def build(home):
    folder = home / "crush-data"
    write_index(home, (CWD, folder, "2026-03-01T10:00:00.123456789Z"))
    session = Session(folder).user(f"\n\n{PROMPTS[0]}").tool("edit", {"file_path": FILE}, TOOL_OUTPUT)
    session.reply(REPLIES[0]).reply(NOISE, is_summary_message=1).user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(session.id, ["crush", "--session", session.id, "--data-dir", str(folder)], "Fix the menu")
