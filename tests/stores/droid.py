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
    write_json,
    write_jsonl,
)


def say(text):
    return {"type": "text", "text": text}


class Chat:
    def __init__(self, home, id=None, **header):
        self.id, self.clock = id or new_id(), START_MS
        self.path = home / ".factory/sessions" / CWD.replace("/", "-") / f"{self.id}.jsonl"
        write_jsonl(self.path, [{"type": "session_start", "id": self.id, "cwd": CWD, "version": 2, **header}])
        write_json(self.path.with_suffix(".settings.json"), {"model": "m-1"})

    def message(self, role, *content, **fields):
        self.clock += 1000
        message = {"role": role, "content": content, **fields}
        record = {"type": "message", "id": f"m{self.clock}", "timestamp": iso(self.clock), "message": message}
        write_jsonl(self.path, [record], "a")
        return self


def build(home):
    chat = Chat(home, "01990000-0000-7000-8000-0000000000cc", sessionTitle="Fix the menu")
    chat.message("user", say(f"<system-reminder>{NOISE}</system-reminder>"), say(PROMPTS[0]))
    chat.message("assistant", {"type": "tool_use", "id": "c", "name": "Edit", "input": {"file_path": FILE}})
    chat.message("user", {"type": "tool_result", "tool_use_id": "c", "content": TOOL_OUTPUT})
    chat.message("assistant", say(REPLIES[0])).message("user", say(NOISE), visibility="llm_only")
    chat.message("user", say(PROMPTS[1]), say(f"Contents of a.py (lines 1-2):\n{NOISE}"))
    chat.message("assistant", say(REPLIES[1]))
    return Expected(chat.id, ["droid", "--resume", chat.id], "Fix the menu")
