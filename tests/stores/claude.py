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
    """A Claude Code transcript. Each call appends to the file at once, as the client does."""

    def __init__(self, home, id=None, cwd=CWD, branch="main", start_ms=START_MS, profile=".claude"):
        self.id, self.cwd, self.branch, self.clock = id or new_id(), str(cwd), branch, start_ms
        self.path = home / profile / "projects" / re.sub("[^A-Za-z0-9]", "-", self.cwd) / f"{self.id}.jsonl"
        self.last_uuid = None

    def raw(self, **record):
        write_jsonl(self.path, [record], "a")
        return self

    def record(self, type, **fields):
        self.last_uuid = new_id()
        common = {"uuid": self.last_uuid, "timestamp": iso(self.clock), "cwd": self.cwd}
        self.clock += 1000
        return self.raw(**{"type": type, **common, "gitBranch": self.branch, "sessionId": self.id, **fields})

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def reply(self, text, **fields):
        content = [{"type": "text", "text": text}]
        return self.record("assistant", message={"role": "assistant", "content": content}, **fields)

    def call(self, name, arguments, id):
        content = [{"type": "tool_use", "id": id, "name": name, "input": arguments}]
        return self.record("assistant", message={"role": "assistant", "content": content})

    def result(self, output, id, **fields):
        return self.user([{"type": "tool_result", "tool_use_id": id, "content": output}], **fields)

    def tool(self, name, arguments, output):
        id = f"toolu_{self.clock}"
        return self.call(name, arguments, id).result(output, id)

    def title(self, title):
        return self.raw(type="custom-title", customTitle=title)


def build(home):
    chat = Chat(home, "5e55104a-0000-4000-8000-000000000001")
    chat.raw(type="api-request-shape", tools=NOISE).user(NOISE, isMeta=True).user(PROMPTS[0])
    chat.tool("Edit", {"file_path": f"{CWD}/{FILE}"}, TOOL_OUTPUT).reply(REPLIES[0])
    chat.raw(type="ai-title", aiTitle="Fix the menu").user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(chat.id, ["claude", "-r", chat.id], "Fix the menu", "main")
