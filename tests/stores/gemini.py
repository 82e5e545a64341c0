from hashlib import sha256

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

ID = "9e3141aa-0000-4000-8000-000000000001"
HASH = sha256(CWD.encode()).hexdigest()


def header(id=ID, second=0, **fields):
    return {"sessionId": id, "projectHash": HASH, "startTime": iso(START_MS + 1000 * second), **fields}


def message(number, type, content, second=None, **fields):
    """Unless told otherwise, message N is written N seconds after the start."""
    time = iso(START_MS + 1000 * (number if second is None else second))
    return {"id": f"m{number}", "timestamp": time, "type": type, "content": content, **fields}


def result(output, id="call_1"):
    return [{"functionResponse": {"id": id, "response": {"output": output}}}]


def call(name, arguments, output=None, id="call_1"):
    return {"id": id, "name": name, "args": arguments, "result": result(output, id) if output else None}


def write_log(home, *records, id=ID, project="bob-s-app", second=0, **fields):
    folder = home / ".gemini/tmp" / project
    path = folder / f"chats/session-2026-03-01T10-{second:02}-{id[:8]}.jsonl"
    write_jsonl(path, [header(id, second, **fields), *records])
    (folder / ".project_root").write_text(CWD)
    return path


def write_document(home, *messages, id=ID, project=HASH, second=0, **fields):
    path = home / f".gemini/tmp/{project}/chats/session-2026-03-01T10-{second:02}-{id[:8]}.json"
    return write_json(path, header(id, second, messages=messages, **fields))


def build(home):
    asked = message(1, "user", PROMPTS[0])
    write_document(home, asked)
    write_json(home / ".gemini/projects.json", {"projects": {CWD: "bob-s-app"}})
    typed = {"sessionId": ID, "message": "/quit", "timestamp": iso(START_MS + 20_000)}
    write_json(home / ".gemini/tmp/bob-s-app/logs.json", [typed])
    write_log(
        home,
        asked,
        message(2, "user", [{"text": f"<session_context>{NOISE}"}]),
        message(3, "gemini", ""),
        message(3, "gemini", "", toolCalls=[call("replace", {"file_path": FILE}, TOOL_OUTPUT)]),
        message(4, "user", result(TOOL_OUTPUT)),
        message(5, "gemini", REPLIES[0], thoughts=[{"description": NOISE}]),
        message(6, "user", [{"text": f"<state_snapshot>{NOISE}"}]),
        message(7, "gemini", [{"text": REPLIES[0]}]),
        {"$patch": {"removeIds": ["m1", "m5"], "updates": [{"id": "m5", "content": [{"text": REPLIES[0]}]}]}},
        message(8, "user", NOISE),
        message(11, "gemini", NOISE),
        {"$rewindTo": "m8"},
        message(9, "user", [{"text": NOISE}], displayContent=[{"text": PROMPTS[1]}]),
        message(10, "gemini", REPLIES[1]),
        {"$set": {"summary": "Fix the menu"}},
    )
    return Expected(ID, ["gemini", "--resume", ID], "Fix the menu")
