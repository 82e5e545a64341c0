import copy
import re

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
    new_id,
    write_jsonl,
)


class Chat:
    """A Qwen Code chat. Each call appends to the file at once, as the client does."""

    def __init__(self, home, id=None, cwd=CWD, runtime=".qwen"):
        self.id, self.cwd, self.clock = id or new_id(), cwd, START_MS
        self.project = home / runtime / "projects" / re.sub("[^A-Za-z0-9]", "-", cwd)
        self.path = self.project / "chats" / f"{self.id}.jsonl"

    def record(self, type, *parts, **fields):
        common = {"sessionId": self.id, "timestamp": iso(self.clock), "cwd": self.cwd, "gitBranch": "main"}
        message = {"role": "model" if type == "assistant" else "user", "parts": parts}
        write_jsonl(self.path, [{**common, "type": type, "message": message, **fields}], "a")
        self.clock += 1000
        return self

    def user(self, *texts, provenance="real_user", **fields):
        return self.record("user", *({"text": text} for text in texts), provenance=provenance, **fields)

    def reply(self, text):
        return self.record("assistant", {"text": NOISE, "thought": True}, {"text": text})

    def tool(self, name, arguments, response, **fields):
        id = f"call_{self.clock}"
        self.record("assistant", {"functionCall": {"id": id, "name": name, "args": arguments}})
        return self.record("tool_result", {"functionResponse": {"id": id, "response": response}}, **fields)

    def system(self, subtype, **payload):
        return self.record("system", subtype=subtype, systemPayload=payload)

    def child(self):
        child = copy.copy(self)
        child.path = self.project / "subagents" / self.id / f"agent-{self.clock}.jsonl"
        return child


def build(home):
    chat = Chat(home, "09e40000-0000-4000-8000-000000000001")
    chat.user(PROMPTS[0]).system("ui_telemetry", uiEvent=NOISE).user(NOISE, provenance="system")
    chat.tool("edit", {"file_path": f"{CWD}/{FILE}"}, {"output": TOOL_OUTPUT}).reply(REPLIES[0])
    chat.child().user("Look around").reply("Nothing here")
    chat.system("custom_title", customTitle="Fix the menu").user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(chat.id, ["qwen", "--resume", chat.id], "Fix the menu", "main")
