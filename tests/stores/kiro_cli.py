import json
import sqlite3
from contextlib import closing

from stores import (
    CWD,
    FILE,
    NOISE,
    PROMPTS,
    REPLIES,
    START_MS,
    TOOL_OUTPUT,
    Expected,
    iso,
    write_json,
    write_jsonl,
)

ID = "c11c11c1-0000-4000-8000-000000000001"
SCHEMA = """
    CREATE TABLE IF NOT EXISTS auth_kv (key TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE IF NOT EXISTS conversations (key TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE IF NOT EXISTS conversations_v2 (
        key TEXT, conversation_id TEXT, value TEXT, created_at INTEGER, updated_at INTEGER,
        PRIMARY KEY (key, conversation_id)
    );
"""


def block(kind, data):
    return {"kind": kind, "data": data}


class Chat:
    """A session of the v2 engine. Each call appends at once."""

    def __init__(self, home, id, start_ms=START_MS, **facts):
        self.clock, self.path = start_ms, write_jsonl(home / ".kiro/sessions/cli" / f"{id}.jsonl", [])
        usual = {"cwd": CWD, "created_at": iso(start_ms), "session_created_reason": "subagent"}
        write_json(self.path.with_suffix(".json"), {"session_id": id, **usual, **facts})

    def add(self, kind, **data):
        write_jsonl(self.path, [{"version": "v1", "kind": kind} | ({"data": data} if data else {})], "a")
        return self

    def user(self, text):
        self.clock += 10_000
        return self.add("Prompt", content=[block("text", text)], meta={"timestamp": self.clock // 1000})

    def reply(self, text):
        return self.add("AssistantMessage", content=[block("thinking", {"text": NOISE}), block("text", text)])

    def tool(self, name, arguments, *results):
        use = block("toolUse", {"toolUseId": name, "name": name, "input": arguments})
        result = block("toolResult", {"toolUseId": name, "content": results})
        self.add("AssistantMessage", content=[block("text", ""), use])
        return self.add("ToolResults", content=[result], results={name: NOISE})


def turn(content, answer, uses=None, time=START_MS):
    assistant = (
        {"ToolUse": {"content": answer, "tool_uses": uses}} if uses else {"Response": {"content": answer}}
    )
    user = {"content": content, "additional_context": NOISE, "timestamp": time and iso(time)}
    return {"user": user, "assistant": assistant}


def typed(prompt):
    return {"Prompt": {"prompt": prompt}}


def database(home):
    path = home / ".local/share/kiro-cli/data.sqlite3"
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript(SCHEMA)
    return connection


def save(connection, id, history, cwd=CWD, updated_ms=START_MS, old=False):
    value = json.dumps({"conversation_id": id, "history": history, "transcript": [NOISE]})
    if old:
        connection.execute("REPLACE INTO conversations VALUES (?, ?)", [cwd, value])
    else:
        row = [cwd, id, value, START_MS, updated_ms]
        connection.execute("REPLACE INTO conversations_v2 VALUES (?, ?, ?, ?, ?)", row)


def build(home):
    """A session that began under v1 and went on under v2."""
    with closing(database(home)) as connection:
        save(connection, ID, [turn(typed(PROMPTS[0]), REPLIES[0])])
    chat = Chat(home, ID, title="Fix the menu").user(PROMPTS[0])
    chat.tool("write", {"command": "strReplace", "path": FILE}, block("text", TOOL_OUTPUT)).reply(REPLIES[0])
    chat.add("Compaction", summary=NOISE).user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(ID, ["kiro-cli", "chat", "--resume-id", ID], "Fix the menu")
