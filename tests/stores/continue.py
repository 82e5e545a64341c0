import json
import os

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, write_json


def item(role, content, **fields):
    return {"message": {"role": role, "content": content}, "contextItems": [{"content": NOISE}], **fields}


def tool(name, arguments, output, status="done"):
    call = {"function": {"name": name, "arguments": json.dumps(arguments)}}
    return item(
        "assistant",
        "",
        toolCallStates=[{"toolCall": call, "status": status, "output": [{"content": output}]}],
    )


def write(home, id, history, title="Untitled Session", folder=CWD):
    session = {"sessionId": id, "title": title, "workspaceDirectory": folder, "history": history}
    path = write_json(home / f".continue/sessions/{id}.json", session)
    os.utime(path, (START_MS / 1000 + 30,) * 2)
    return path


def build(home):
    id = "01990000-0000-7000-8000-0000000000dd"
    first = [
        item("user", PROMPTS[0]),
        tool("Edit", {"file_path": FILE}, TOOL_OUTPUT),
        item("assistant", REPLIES[0]),
    ]
    path = write(home, id, [*first, item("user", PROMPTS[1]), item("assistant", REPLIES[1])], "Fix the menu")
    write_json(path.with_name("sessions.json"), [{"sessionId": id, "dateCreated": str(START_MS)}])
    return Expected(id, ["cn", "--fork", id], "Fix the menu")
