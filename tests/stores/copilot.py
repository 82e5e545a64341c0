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
    """A Copilot CLI session. Each call appends to the log at once, as the client does."""

    def __init__(self, home, id=None, context=None, flat=False):
        self.id, self.clock = id or new_id(), START_MS
        self.folder = home / ".copilot/session-state" / self.id
        self.path = self.folder.with_suffix(".jsonl") if flat else self.folder / "events.jsonl"
        context = {"cwd": CWD, "branch": "main"} if context is None else context
        self.event("session.start", sessionId=self.id, startTime=iso(self.clock), context=context)

    def event(self, type, agent=None, **data):
        of_subagent = {"agentId": agent} if agent else {}
        write_jsonl(
            self.path, [{"type": type, "data": data, "timestamp": iso(self.clock), **of_subagent}], "a"
        )
        self.clock += 1000
        return self

    def user(self, text, **data):
        return self.event("user.message", content=text, transformedContent=f"{NOISE}\n{text}", **data)

    def reply(self, text, **data):
        return self.event("assistant.message", content=text, reasoningText=NOISE, **data)

    def tool(self, name, arguments, output, agent=None):
        id = f"call_{self.clock}"
        self.reply("", agent=agent, toolRequests=[{"toolCallId": id, "name": name, "arguments": arguments}])
        self.event("tool.execution_start", agent, toolCallId=id, toolName=name, arguments=arguments)
        return self.event("tool.execution_complete", agent, toolCallId=id, result={"content": output})

    def workspace(self, yaml):
        (self.folder / "workspace.yaml").write_text(yaml, "utf-8")
        return self


def build(home):
    chat = Chat(home, "c0911070-0000-4000-8000-000000000001")
    chat.user(PROMPTS[0]).event("system.message", content=NOISE).user(NOISE, source="skill-pdf")
    chat.tool("edit", {"path": f"{CWD}/{FILE}"}, TOOL_OUTPUT).reply(REPLIES[0])
    chat.user(PROMPTS[1]).reply(REPLIES[1])
    chat.workspace(f"cwd: {CWD}\nbranch: main\nname: Fix the menu\nuser_named: true\n")
    return Expected(chat.id, ["copilot", f"--resume={chat.id}"], "Fix the menu", "main")
