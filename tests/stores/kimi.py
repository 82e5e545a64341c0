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

ID = "session_00000000-0000-4000-8000-000000000001"


class Wire:
    """The log of one agent in a session. Each call appends to the file at once, as the client does."""

    def __init__(self, home, id=ID, agent="main", start_ms=START_MS):
        self.folder, self.clock = home / ".kimi-code/sessions/wd_bob-s-app_0123456789ab" / id, start_ms
        self.path = self.folder / "agents" / agent / "wire.jsonl"
        self.record("metadata", protocol_version="1.5")
        if agent == "main":
            self.state(cwd=CWD)

    def state(self, **fields):
        write_json(self.folder / "state.json", {"createdAt": START_MS, **fields})
        return self

    def record(self, type, **fields):
        self.clock += 1000
        write_jsonl(self.path, [{"type": type, **fields, "time": self.clock}], "a")
        return self

    def user(self, text, kind="user", **origin):
        content = [{"type": "text", "text": text}]
        message = {"role": "user", "content": content, "origin": {"kind": kind, **origin}}
        self.record("turn.prompt", input=content).record("context.append_message", message=message)
        return self.record("agent.message.appended", message={"message": message})

    def event(self, type, **fields):
        return self.record("context.append_loop_event", event={"type": type, **fields})

    def reply(self, text):
        self.event("content.part", part={"type": "think", "think": NOISE})
        return self.event("content.part", part={"type": "text", "text": text})

    def tool(self, name, arguments, output):
        id = f"call_{self.clock}"
        self.event("tool.call", toolCallId=id, name=name, args=arguments)
        return self.event("tool.result", toolCallId=id, result={"output": output})


def build(home):
    wire = Wire(home).state(cwd=CWD, title="Fix the menu", titleKind="custom", isCustomTitle=True)
    wire.record("profile.bind", systemPrompt=NOISE).user(PROMPTS[0]).user(NOISE, "injection")
    wire.tool("Edit", {"path": FILE}, TOOL_OUTPUT).reply(REPLIES[0])
    wire.user(NOISE).record("context.undo", count=1).user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(ID, ["kimi", "--session", ID], "Fix the menu")
