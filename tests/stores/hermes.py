import json

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, insert


class Chat:
    def __init__(self, home, id="20260301_100000_aaaaaa", folder=".hermes", **fields):
        self.id, self.path, self.count = id, home / folder / "state.db", 0
        row = {"source": "cli", "cwd": CWD, "system_prompt": NOISE, "started_at": START_MS / 1000}
        insert(self.path, "sessions", id=id, **row | fields)

    def message(self, role, content, **fields):
        self.count += 1
        row = {"role": role, "content": content, "timestamp": START_MS / 1000 + self.count, "active": 1}
        insert(self.path, "messages", id=self.count, session_id=self.id, **row | fields)
        return self

    def tool(self, name, arguments, result):
        call = {"id": f"call{self.count}", "function": {"name": name, "arguments": json.dumps(arguments)}}
        return self.message("assistant", "", tool_calls=[call]).message(
            "tool", result, tool_call_id=call["id"]
        )


def build(home):
    chat = Chat(home, title="Fix the menu").message("user", PROMPTS[0])
    chat.tool("patch", {"path": FILE}, {"success": True, "diff": TOOL_OUTPUT})
    chat.message("assistant", REPLIES[0], reasoning=NOISE).message("assistant", REPLIES[0])
    chat.message("user", f"[ASYNC DELEGATION {NOISE}]").message("user", PROMPTS[1]).message(
        "assistant", REPLIES[1]
    )
    return Expected(chat.id, ["hermes", "--resume", chat.id], "Fix the menu")
