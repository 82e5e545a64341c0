import json
import sqlite3
from contextlib import closing
from urllib.parse import quote

from ccfind.system.machine import Machine
from stores import (
    CWD,
    FILE,
    NOISE,
    PROMPTS,
    REPLIES,
    START_MS,
    TOOL_OUTPUT,
    Expected,
    write_json,
    write_jsonl,
)


def user_folder(home, product="Code"):
    return home / Machine.current()._replace(folder=str(home)).applications(product, "User")[0]


def file_uri(path):
    return f"file://{quote(str(path))}"


def workspace(home, name="w1", product="Code", **record):
    """A folder in `workspaceStorage`. It belongs to CWD unless `folder` or `workspace` is given."""
    storage = user_folder(home, product) / "workspaceStorage" / name
    write_json(storage / "workspace.json", record or {"folder": file_uri(CWD)})
    return storage


def put(path, table, rows):
    """Sets keys in a `state.vscdb`. Text, bytes and None are stored as they are, the rest as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            f"CREATE TABLE IF NOT EXISTS {table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"
        )
        for key, value in rows.items():
            stored = value if isinstance(value, str | bytes | None) else json.dumps(value)
            database.execute(f"INSERT INTO {table} VALUES (?, ?)", (key, stored))
    return path


def request(typed, *response, **fields):
    parts = [{"value": part} if isinstance(part, str) else part for part in response]
    return {"timestamp": START_MS, "message": {"text": typed}, "response": parts, **fields}


def document(*requests, **fields):
    return {"version": 3, "creationDate": START_MS, "requests": list(requests), **fields}


def invocation(tool, **fields):
    return {"kind": "toolInvocationSerialized", "toolId": tool, **fields}


def result(*calls):
    """Each call is its id, name, arguments and output."""
    made = [{"id": id, "name": name, "arguments": json.dumps(arguments)} for id, name, arguments, _ in calls]
    trees = {id: {"content": [{"value": {"node": {"children": [{"text": out}]}}}]} for id, *_, out in calls}
    rounds = [{"response": NOISE, "toolCalls": made}]
    rendered = [{"text": NOISE}]
    return {"metadata": {"renderedUserMessage": rendered, "toolCallRounds": rounds, "toolCallResults": trees}}


def build(home):
    id, storage = "c0de0000-0000-4000-8000-000000000001", workspace(home)
    path = f"{CWD}/{FILE}"
    answer = [
        {"kind": "thinking", "value": NOISE},
        invocation("copilot_replaceString", toolCallId="shown-1", pastTenseMessage={"value": "Edited"}),
        {"kind": "textEditGroup", "uri": {"path": path}, "edits": [[{"text": "</div>"}]]},
        {"value": REPLIES[0]},
    ]
    edit = ("call-1", "replace_string_in_file", {"filePath": path, "newString": "</div>"}, TOOL_OUTPUT)
    changes = [
        {"kind": 0, "v": document(sessionId=id)},
        {"kind": 2, "k": ["requests"], "v": [request(PROMPTS[0], NOISE)]},
        {"kind": 2, "k": ["requests", 0, "response"], "v": answer, "i": 0},
        {"kind": 1, "k": ["requests", 0, "result"], "v": result(edit)},
        {"kind": 1, "k": ["customTitle"], "v": "Fix the menu"},
        {"kind": 2, "k": ["requests"], "v": [request(PROMPTS[1], REPLIES[1])]},
        {"kind": 1, "k": ["inputState", "inputText"], "v": NOISE},
    ]
    write_jsonl(storage / "chatSessions" / f"{id}.jsonl", changes)
    index = {"entries": {id: {"title": "Fix the menu"}}}
    put(storage / "state.vscdb", "ItemTable", {"chat.ChatSessionStore.index": index})
    return Expected(id, ["code", CWD], "Fix the menu")
