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
    """A Pi session. Each call appends a child of `leaf` at once, as the client does."""

    def __init__(self, home, id=None, cwd=CWD, start_ms=START_MS, folder=None, version=3, **header):
        self.id, self.clock, self.version, self.leaf = id or new_id(), start_ms, version, None
        folder = folder or home / ".pi/agent/sessions" / f"--{re.sub('[/:]', '-', cwd[1:])}--"
        self.path = folder / f"{re.sub('[:.]', '-', iso(start_ms))}_{self.id}.jsonl"
        header |= {"version": version, "id": self.id, "timestamp": iso(start_ms), "cwd": cwd}
        write_jsonl(self.path, [{"type": "session", **header}])

    def entry(self, type, **fields):
        self.clock += 1000
        id = new_id()[:8]
        links = {"id": id, "parentId": self.leaf} if self.version > 1 else {}
        write_jsonl(self.path, [{"type": type, **links, "timestamp": iso(self.clock), **fields}], "a")
        self.leaf = id
        return self

    def message(self, role, **fields):
        return self.entry("message", message={"role": role, **fields})

    def user(self, text):
        return self.message("user", content=[{"type": "text", "text": text}])

    def reply(self, text):
        content = [{"type": "thinking", "thinking": NOISE}, {"type": "text", "text": text}]
        return self.message("assistant", content=content)

    def tool(self, name, arguments, output):
        id = f"call_{self.clock}"
        self.message(
            "assistant", content=[{"type": "toolCall", "id": id, "name": name, "arguments": arguments}]
        )
        return self.message("toolResult", toolCallId=id, content=[{"type": "text", "text": output}])


def build(home):
    chat = Chat(home, "01990000-0000-7000-8000-000000000001")
    chat.message("system", content="", sections={"preamble": NOISE}).user(PROMPTS[0])
    chat.tool("edit", {"path": FILE}, TOOL_OUTPUT).reply(REPLIES[0]).entry("custom_message", content=NOISE)
    chat.entry("session_info", name="Fix the menu").user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(chat.id, ["pi", "--session", chat.id], "Fix the menu")
