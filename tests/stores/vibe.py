import json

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

LOGS = ".vibe/logs/session"
ID = "0badcafe-0000-0000-0000-000000000001"


def meta(id=ID, **fields):
    times = {"start_time": iso(START_MS), "end_time": iso(START_MS + 9000)}
    return {"session_id": id, **times, "environment": {"working_directory": CWD}, **fields}


def chat(role, content, **fields):
    return {"role": role, "content": content, **fields}


def chat_tool(name, arguments, output):
    call = {"id": "call_1", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [chat("assistant", None, tool_calls=[call]), chat("tool", output, tool_call_id="call_1")]


def write_v1(logs, messages, id=ID, **fields):
    document = {"metadata": meta(id, **fields), "messages": messages}
    return write_json(logs / f"session_20260301_100000_{id[:8]}.json", document)


def write_v2(logs, messages, id=ID, prefix="session", **fields):
    folder = logs / f"{prefix}_20260301_100000_{id[:8]}"
    write_json(folder / "meta.json", meta(id, system_prompt=NOISE, **fields))
    write_jsonl(folder / "messages.jsonl", messages)
    return folder


def entry(id, role, text, **fields):
    source = "turn_start" if role == "user" else "harness"
    content = [{"type": "text", "text": text}, {"type": "resource", "text": NOISE}]
    message = {"id": id, "type": "message", "role": role, "content": content, "source": source}
    return {**message, "createdAt": START_MS, **fields}


def effect(id, name, arguments, **state):
    return {"id": id, "type": "effect", "detail": {"toolName": name, "input": arguments}, "state": state}


def delta(*changes):
    return {"type": "projection_delta", "payload": {"delta": changes}}


def write_v3(logs, *chunks, id=ID, inline=(), journal=(), kind="root", parent=None, number=1, **fields):
    folder, name = logs / "unified" / id, f"{number:016}"
    generation = folder / "generations" / name
    names = [
        write_json(folder / f"chunks/{number}-{9 - n}.json", chunk).stem for n, chunk in enumerate(chunks)
    ]
    manifest = {
        "projection_state": {"chunks": names or None},
        "recovery_journal_segment": {"path": f"journal/{name}.jsonl"},
    }
    write_json(generation / "manifest.json", manifest)
    snapshot = {"session": {"createdAt": START_MS}, "history": {"entries": inline}}
    write_json(generation / "projection-state.json", {"snapshot": snapshot})
    write_json(generation / "runtime-state.json", {"identity": {"kind": kind, "parent_session_id": parent}})
    write_jsonl(folder / f"journal/{name}.jsonl", journal)
    write_json(folder / "CURRENT", {"generation": name})
    if kind != "subagent":
        write_json(folder / "meta.json", meta(id, parent_session_id=parent, **fields))
    return folder


def build(home):
    """One session in every generation, so that ruining the newest uncovers the others."""
    logs = home / LOGS
    old = [chat("user", PROMPTS[0]), *chat_tool("edit", {"path": FILE}, NOISE), chat("assistant", NOISE)]
    write_v1(logs, old)
    write_v2(logs, old)
    edit = effect("e", "file_system.edit", {"file_path": FILE}, output={"structured_content": [TOOL_OUTPUT]})
    first = [entry("u1", "user", PROMPTS[0]), {"type": "reasoning", "text": NOISE}, edit]
    changes = delta(
        {"op": "append_entry", "entry": entry("a2", "assistant", NOISE)},
        {"op": "replace_entry", "id": "a2", "entry": entry("a2", "assistant", REPLIES[1])},
        {"op": "set_envelope", "state": {"session": {"title": "Fix the menu"}}},
    )
    write_v3(
        logs,
        first,
        [entry("a1", "assistant", REPLIES[0]), entry("u2", "user", PROMPTS[1])],
        journal=[changes],
    )
    return Expected(ID, ["vibe", "--resume", ID], "Fix the menu")
