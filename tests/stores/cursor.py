import json

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, iso
from stores.vscode import put, user_folder, workspace


def global_database(home):
    return user_folder(home, "Cursor") / "globalStorage" / "state.vscdb"


def put_rows(home, rows, table="cursorDiskKV"):
    return put(global_database(home), table, rows)


def put_workspace(home, name, items, **record):
    return put(workspace(home, name, "Cursor", **record) / "state.vscdb", "ItemTable", items)


def asked(text, **fields):
    return {"type": 1, "text": text, **fields}


def said(text, **fields):
    return {"type": 2, "text": text, **fields}


def composer(id, *bubbles, **fields):
    """The rows of a chat. Neither their keys nor their rowids are in the order of the conversation."""
    named = {f"b{99 - number}": bubble for number, bubble in enumerate(bubbles)}
    headers = [{"bubbleId": name, "type": bubble["type"]} for name, bubble in named.items()]
    times = {"createdAt": START_MS, "lastUpdatedAt": START_MS + 9000}
    rows = {f"bubbleId:{id}:{name}": named[name] for name in reversed(named)}
    return rows | {f"composerData:{id}": {**times, "fullConversationHeadersOnly": headers, **fields}}


def build(home):
    id = "c0550000-0000-4000-8000-000000000001"
    edit = {
        "name": "edit_file",
        "toolCallId": "call-1",
        "rawArgs": json.dumps({"target_file": FILE}),
        "params": json.dumps({"relativeWorkspacePath": FILE}),
        "result": json.dumps({"output": TOOL_OUTPUT}),
    }
    bubbles = [
        asked(PROMPTS[0], richText=NOISE, createdAt=iso(START_MS)),
        said("", thinking={"text": NOISE}),
        said("", toolFormerData=edit),
        said(REPLIES[0]),
        asked(PROMPTS[1]),
        said(REPLIES[1], createdAt=iso(START_MS + 9000)),
    ]
    put_rows(home, composer(id, *bubbles, name="Fix the menu", createdOnBranch="main", text=NOISE))
    heads = [{"composerId": id, "workspaceIdentifier": {"id": "w1", "uri": {"fsPath": CWD}}}]
    put_rows(home, {"composer.composerHeaders": {"allComposers": heads}}, "ItemTable")
    put_workspace(home, "w1", {"composer.composerData": {"allComposers": [{"composerId": id}]}})
    return Expected(id, ["cursor", CWD], "Fix the menu", "main")
