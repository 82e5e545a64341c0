import json

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, iso, write_json


def say(text):
    return {"type": "text", "text": text}


class Chat:
    """A session of the CLI, or with `file` one of its subagents."""

    def __init__(self, home, id="1772359200000_abcde", file=None, **manifest):
        self.id, self.messages = id, []
        self.path = home / ".cline/data/sessions" / id / f"{file or id}.messages.json"
        if not file:
            write_json(
                self.path.with_name(f"{id}.json"), {"cwd": CWD, "started_at": iso(START_MS), **manifest}
            )

    def message(self, role, *content, **fields):
        number = len(self.messages)
        self.messages.append(
            {"id": f"m{number}", "role": role, "content": content, "ts": START_MS + 1000 * number, **fields}
        )
        write_json(self.path, {"system_prompt": NOISE, "messages": self.messages})
        return self

    def user(self, text):
        return self.message(
            "user", say(f'<user_input mode="act"><mode_notice>{NOISE}</mode_notice>{text}</user_input>')
        )

    def reply(self, text):
        return self.message(
            "assistant", {"type": "thinking", "thinking": NOISE}, say(text), modelInfo={"id": "m-1"}
        )

    def tool(self, name, arguments, result):
        id = f"call{len(self.messages)}"
        self.message("assistant", {"type": "tool_use", "id": id, "name": name, "input": arguments})
        return self.message("user", {"type": "tool_result", "tool_use_id": id, "content": result})


def build(home):
    chat = Chat(home, metadata={"title": "Fix the menu", "git": {"branch": "main"}}).user(PROMPTS[0])
    chat.tool("editor", {"path": FILE}, json.dumps({"result": TOOL_OUTPUT, "success": True}))
    chat.reply(REPLIES[0]).user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(chat.id, ["cline", "--id", chat.id], "Fix the menu", "main")
