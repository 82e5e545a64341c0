import json
import sqlite3
from contextlib import closing

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, write_json

DATA = ".local/share/opencode"
TIMES = "time_created INTEGER, time_updated INTEGER"
SESSION = f"id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, title TEXT, {TIMES}"
ROW = f"id TEXT PRIMARY KEY, session_id TEXT, {TIMES}, data TEXT"


def say(text, **fields):
    return {"type": "text", "text": text, **fields}


def tool(name, arguments, **state):
    return {"type": "tool", "tool": name, "state": {"input": arguments, **state}}


class Session:
    def __init__(
        self,
        home,
        id="ses_a",
        title="Fix the menu",
        parent=None,
        start_ms=START_MS,
        name="opencode.db",
        data=DATA,
    ):
        self.id, self.clock, self.path = id, start_ms, home / data / name
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.create(title, parent)

    def tick(self):
        self.clock += 1000
        return f"{self.clock}_{self.id}"

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(statement, values)
        return self

    def insert(self, table, *values):
        return self.sql(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", *values)

    def row(self, table, id, data, *rest):
        return self.insert(table, id, self.id, self.clock, self.clock, json.dumps(data), *rest)

    def user(self, text, *parts):
        return self.message("user", say(text), *parts, summary={"diffs": []})

    def assistant(self, *parts, **fields):
        return self.message("assistant", *parts, **fields)


class Split(Session):
    def create(self, title, parent):
        self.storage = self.path.with_name("storage")
        facts = {"id": self.id, "parentID": parent, "directory": CWD, "title": title}
        write_json(self.storage / f"session/p1/{self.id}.json", {**facts, "time": {"created": self.clock}})
        write_json(self.storage / f"session_diff/{self.id}.json", [])

    def message(self, role, *parts, id=None, **fields):
        made = self.tick()
        id = id or f"msg_{made}"
        message = {"role": role, "time": {"created": self.clock}, **fields}
        write_json(self.storage / f"message/{self.id}/{id}.json", message)
        for number, part in enumerate(parts):
            self.last_part = write_json(self.storage / f"part/{id}/prt_{number}.json", part)
        return self


class V1(Session):
    def create(self, title, parent):
        self.sql(f"CREATE TABLE IF NOT EXISTS session ({SESSION})")
        self.sql(f"CREATE TABLE IF NOT EXISTS message ({ROW})")
        self.sql(f"CREATE TABLE IF NOT EXISTS part ({ROW}, message_id TEXT)")
        self.sql(f"CREATE TABLE IF NOT EXISTS session_message ({ROW}, type TEXT, seq INTEGER)")
        self.insert("session", self.id, parent, CWD, title, self.clock, self.clock)

    def message(self, role, *parts, id=None, **fields):
        made = self.tick()
        id = id or f"msg_{made}"
        self.row("message", id, {"role": role, **fields})
        for number, part in enumerate(parts):
            self.row("part", f"prt_{made}_{number}", part, id)
        return self


class V2(Session):
    def create(self, title, parent):
        self.sql(f"CREATE TABLE IF NOT EXISTS session_v2 ({SESSION})")
        self.sql(f"CREATE TABLE IF NOT EXISTS session_message ({ROW}, type TEXT, seq INTEGER)")
        self.sql(f"CREATE TABLE IF NOT EXISTS session_part ({ROW}, message_id TEXT, ordinal INTEGER)")
        self.insert("session_v2", self.id, parent, CWD, title, self.clock, self.clock)

    def entry(self, type, seq=None, **data):
        self.last_id = f"msg_{self.tick()}"
        return self.row("session_message", self.last_id, data, type, seq or self.clock)

    def user(self, text):
        return self.entry("user", text=text)

    def assistant(self, *parts):
        return self.entry("assistant", content=parts)


def build(home):
    """One session in every generation, so that ruining the newest uncovers the others."""
    for generation in (Split, V1):
        old = generation(home).user(PROMPTS[0], say(NOISE, synthetic=True))
        old.assistant(tool("edit", {"filePath": FILE}, output=TOOL_OUTPUT), say(NOISE))
    edit = {"type": "tool", "name": "edit", "state": {"input": {"path": FILE}, "content": [say(TOOL_OUTPUT)]}}
    new = V2(home).user(PROMPTS[0]).entry("synthetic", text=NOISE)
    new.assistant({"type": "reasoning", "text": NOISE}, edit).assistant(say(REPLIES[0]))
    new.entry("compaction", summary=NOISE).user(PROMPTS[1]).assistant(say(REPLIES[1]))
    return Expected(new.id, ["opencode", "--session", new.id], "Fix the menu")
