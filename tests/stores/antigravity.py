import json
import sqlite3
from contextlib import closing
from urllib.parse import quote

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, iso, write_jsonl

ID = "a9a9a9a9-0000-4000-8000-000000000001"


def store(home):
    return home / ".gemini/antigravity-cli"


def asks(text):
    content = (
        f"<USER_REQUEST>\n{text}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\n{NOISE}\n</ADDITIONAL_METADATA>"
    )
    return {"source": "USER_EXPLICIT", "type": "USER_INPUT", "content": content}


def says(text, **calls):
    uses = [{"name": name, "args": arguments} for name, arguments in calls.items()]
    return {
        "source": "MODEL",
        "type": "PLANNER_RESPONSE",
        "content": text,
        "thinking": NOISE,
        "tool_calls": uses,
    }


def prints(text):
    timing = f"Created At: {iso(START_MS)}\nCompleted At: {iso(START_MS)}\n"
    return {"source": "MODEL", "type": "RUN_COMMAND", "content": timing + text}


def checkpoint(objective):
    return {
        "source": "SYSTEM",
        "type": "CHECKPOINT",
        "content": f"{NOISE}\n# USER Objective:\n{objective}\n\n{NOISE}",
    }


def write_log(home, id, steps, name="transcript.jsonl"):
    lines = (
        {"step_index": n, "created_at": iso(START_MS + 1000 * n), **step} for n, step in enumerate(steps)
    )
    return write_jsonl(store(home) / "brain" / id / ".system_generated/logs" / name, lines)


def varint(number):
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7) if number > 0x7F else bytes([number])


def nested(value, *numbers):
    """A protobuf message that holds `value` at the end of a path of field numbers."""
    for number in reversed(numbers):
        if isinstance(value, int):
            value = varint(number << 3) + varint(value)
        else:
            value = varint(number << 3 | 2) + varint(len(value)) + value
    return value


def step(type, text, status=3):
    said = nested(text.encode(), *{14: (19, 2)}.get(type, (20, 1)))
    return type, status, nested(type, 1) + nested(START_MS // 1000, 5, 1, 1) + said


def write_database(home, id, steps, cwd=CWD):
    path = store(home) / "conversations" / f"{id}.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE steps (idx, step_type, status, step_payload)")
        database.executemany("INSERT INTO steps VALUES (?, ?, ?, ?)", [(n, *s) for n, s in enumerate(steps)])
        database.execute("CREATE TABLE trajectory_metadata_blob (id, data)")
        uri = nested(f"file://{quote(cwd)}".encode(), 1, 1)
        database.execute("INSERT INTO trajectory_metadata_blob VALUES ('main', ?)", [uri])
    return path


def build(home):
    edit = says("", replace_file_content={"TargetFile": json.dumps(f"{CWD}/{FILE}")})
    first = [asks(PROMPTS[0]), edit, prints(TOOL_OUTPUT), checkpoint("Fix the menu"), says(REPLIES[0])]
    write_log(home, ID, [*first, asks(PROMPTS[1]), says(REPLIES[1])])
    write_database(home, ID, [step(14, PROMPTS[0]), step(15, REPLIES[0])])
    write_jsonl(store(home) / "history.jsonl", [{"conversationId": ID, "workspace": CWD}])
    return Expected(ID, ["agy", "--conversation", ID], "Fix the menu")
