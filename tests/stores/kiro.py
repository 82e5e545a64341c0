import base64
import hashlib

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

ID = "c1a0c1a0-0000-4000-8000-000000000001"


def h32(text):
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def key_of(workspace, signs="-__"):
    """`signs`: what the build writes for `+`, `/` and `=`."""
    return base64.b64encode(workspace.encode()).decode().translate(str.maketrans("+/=", signs))


def editor_root(home):
    return home / ".config/Kiro/User/globalStorage/kiro.kiroagent"


def asks(content, **fields):
    return {"message": {"role": "user", "content": content}, "contextItems": [{"content": NOISE}], **fields}


def answers(execution=None, content="On it.", completion=""):
    logs = [{"prompt": NOISE, "completion": completion}]
    return {
        "message": {"role": "assistant", "content": content},
        "promptLogs": logs,
        "executionId": execution,
    }


def action(type, input=None, output=None, **fields):
    return {"actionType": type, "actionState": "Success", "input": input, "output": output, **fields}


def says(text, **fields):
    return action("say", output={"message": text}, **fields)


class Workspace:
    """One workspace of Kiro 0.x."""

    def __init__(self, root, cwd=CWD, key=None):
        self.cwd, self.index = cwd, []
        self.folder = root / "workspace-sessions" / (key or key_of(cwd))
        self.turns = root / h32(cwd)
        self.saves = self.turns / h32("KIRO::EXECUTION::SAVES")

    def session(self, id, history, **entry):
        usual = {"title": "New Session", "dateCreated": str(START_MS), "workspaceDirectory": self.cwd}
        self.index.append({"sessionId": id, **usual, **entry})
        write_json(self.folder / "sessions.json", self.index)
        return write_json(self.folder / f"{id}.json", {"sessionId": id, "history": history})

    def execution(self, id, *actions, path=None, start_ms=START_MS):
        context = {"messages": [{"role": "human", "entries": [{"text": NOISE}]}]}
        record = {"executionId": id, "startTime": start_ms, "actions": actions, "context": context}
        return write_json(path or self.saves / h32(id), record)

    def snapshot(self, name, id, *entries, start_ms=START_MS):
        head = [("human", f"<identity>{NOISE}</identity>"), ("bot", "I will follow these instructions.")]
        chat = [{"role": role, "content": content} for role, content in (*head, *entries)]
        record = {"executionId": id, "chat": chat, "metadata": {"startTime": start_ms}}
        return write_json(self.turns / f"{name}.chat", record)


class Chat:
    """A session in the store of Kiro 1.x. Each call appends at once."""

    def __init__(self, home, id, cwd=CWD, start_ms=START_MS, **facts):
        self.folder = home / ".kiro/sessions" / (h32(cwd)[:16] if cwd else "_global") / id
        self.id, self.clock, self.path = id, start_ms, write_jsonl(self.folder / "messages.jsonl", [])
        self.facts = {"id": id, "workspacePaths": [cwd] if cwd else [], "createdAt": iso(start_ms)}
        self.describe(**facts)

    def describe(self, **facts):
        write_json(self.folder / "session.json", self.facts | facts)

    def add(self, type, to=None, **payload):
        self.clock += 1000
        line = {"id": str(self.clock), "timestamp": iso(self.clock), "payload": {"type": type, **payload}}
        write_jsonl(self.folder / to if to else self.path, [line], "a")
        return self

    def user(self, content, **payload):
        return self.add("user", content=content, **payload)

    def reply(self, content, **payload):
        return self.add("assistant", content=content, **{"operationType": "Say", **payload})

    def tool(self, name, arguments, output):
        id = f"tooluse_{self.clock}"
        self.add("tool_call", toolCallId=id, toolName=name, args=arguments)
        return self.add("tool_result", toolCallId=id, content=output, success=True)


def build(home):
    """A migrated session: the 1.x copy, and the 0.x files that stay behind."""
    old = Workspace(editor_root(home))
    old.session(ID, [asks(PROMPTS[0]), answers("first"), asks(PROMPTS[1]), answers("second")])
    old.execution("first", action("replace", {"file": FILE}, {"output": TOOL_OUTPUT}), says(REPLIES[0]))
    old.snapshot("a", "second", ("human", PROMPTS[1]), ("bot", REPLIES[1]))
    chat = Chat(home, ID, title="Fix the menu").user(PROMPTS[0]).reply(NOISE, operationType="Reasoning")
    chat.tool("str_replace", {"path": FILE}, TOOL_OUTPUT).reply(REPLIES[0]).add(
        "session_start", content=NOISE
    )
    chat.user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(ID, ["kiro", CWD], "Fix the menu")
