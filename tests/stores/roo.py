import json

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, write_json

STORAGE = ".config/Code/User/globalStorage"


class Task:
    """A task of Roo Code, or of Cline's extension."""

    def __init__(self, home, id="task-1", extension="rooveterinaryinc.roo-cline", **item):
        self.id, self.clock, self.shown, self.sent = id, START_MS, [], []
        self.folder = home / STORAGE / extension / "tasks" / id
        if item:
            write_json(self.folder / "history_item.json", {"id": id, **item})

    def show(self, kind, text, type="say", **fields):
        self.clock += 1000
        text = text if isinstance(text, str) else json.dumps(text)
        self.shown.append({"ts": self.clock, "type": type, type: kind, "text": text, **fields})
        write_json(self.folder / "ui_messages.json", self.shown)
        return self

    def send(self, role, *content):
        self.clock += 1000
        self.sent.append({"role": role, "content": content, "ts": self.clock})
        write_json(self.folder / "api_conversation_history.json", self.sent)
        return self


def build(home):
    task = Task(home, workspace=CWD).show("text", PROMPTS[0]).show("api_req_started", {"request": NOISE})
    task.show("reasoning", NOISE).show("tool", {"tool": "appliedDiff", "path": FILE}, "ask")
    environment = {"type": "text", "text": f"<environment_details>{NOISE}</environment_details>"}
    task.send("user", {"type": "tool_result", "content": TOOL_OUTPUT}, environment)
    task.show("text", NOISE, partial=True).show("text", REPLIES[0]).show("user_feedback", PROMPTS[1])
    task.show("completion_result", REPLIES[1]).show("completion_result", "", "ask")
    return Expected(task.id, ["code", CWD])
