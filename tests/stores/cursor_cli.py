import hashlib
import json
import sqlite3
from contextlib import closing

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, write_json


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *values):
    return b"".join(varint(number << 3 | 2) + varint(len(value)) + value for value in values)


def asked(typed, before=""):
    return {
        "role": "user",
        "content": [{"type": "text", "text": f"{before}<user_query>\n{typed}\n</user_query>"}],
    }


def said(text, *blocks):
    return {"role": "assistant", "content": [*blocks, {"type": "text", "text": text}]}


def user_info(cwd):
    return {"role": "user", "content": f"<user_info>\nShell: {NOISE}\nWorkspace Path: {cwd}\n</user_info>"}


class Store:
    def __init__(self, home, id="chat", cwd=CWD, folder=None):
        folder = folder or home / ".cursor" / "chats" / hashlib.md5(cwd.encode()).hexdigest()
        self.id, self.path = id, folder / id / "store.db"
        self.path.parent.mkdir(parents=True)
        self.execute("CREATE TABLE blobs (id TEXT PRIMARY KEY, data BLOB)")
        self.execute("CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT)")

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(statement, values)

    def add(self, blob):
        data = blob if isinstance(blob, bytes) else json.dumps(blob).encode()
        id = hashlib.sha256(data).digest()
        self.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", id.hex(), data)
        return id

    def node(self, *messages, more=b""):
        return self.add(field(1, *map(self.add, messages)) + more)

    def point_at(self, root, encode=lambda text: text.encode().hex(), **fields):
        meta = {"latestRootBlobId": root.hex(), "name": "New Agent", "createdAt": START_MS, **fields}
        self.execute("REPLACE INTO meta VALUES ('0', ?)", encode(json.dumps(meta)))
        return self

    def chat(self, *messages, **fields):
        return self.point_at(self.node(*messages), **fields)

    def side_file(self, **fields):
        write_json(self.path.with_name("meta.json"), {"hasConversation": True, **fields})
        return self


def build(home):
    store = Store(home, "c1100000-0000-4000-8000-000000000001")
    call = {"type": "tool-call", "toolCallId": "1", "toolName": "StrReplace", "args": {"path": FILE}}
    store.chat(
        {"role": "system", "content": NOISE},
        user_info(CWD),
        asked(PROMPTS[0]),
        said("", {"type": "reasoning", "text": NOISE}, call),
        {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "1", "result": TOOL_OUTPUT}]},
        said(REPLIES[0]),
        asked(PROMPTS[1], f"<system_reminder>{NOISE}</system_reminder>\n"),
        said(REPLIES[1]),
        name="Fix the menu",
    )
    store.side_file(createdAtMs=START_MS, updatedAtMs=START_MS + 9000, cwd=CWD)
    return Expected(store.id, ["cursor-agent", "--resume", store.id], "Fix the menu")
