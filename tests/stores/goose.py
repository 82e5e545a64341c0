from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected, insert

SESSIONS = ".local/share/goose/sessions"


def say(text, **fields):
    return {"type": "text", "text": text, **fields}


class Chat:
    def __init__(self, home, id="20260301_1", **fields):
        self.id, self.path, self.count = id, home / SESSIONS / "sessions.db", 0
        row = {"session_type": "user", "working_dir": CWD, "created_at": "2026-03-01 10:00:00"}
        insert(self.path, "sessions", id=id, **row | fields)

    def message(self, role, *content, visible=True):
        self.count += 1
        row = {"role": role, "content_json": list(content), "metadata_json": {"userVisible": visible}}
        time = START_MS // 1000 + self.count
        insert(self.path, "messages", id=self.count, session_id=self.id, created_timestamp=time, **row)
        return self


def build(home):
    chat = Chat(home, name="Fix the menu").message("user", say(PROMPTS[0]))
    call = {"name": "developer__text_editor", "arguments": {"command": "write", "path": FILE}}
    chat.message(
        "assistant", {"type": "toolRequest", "id": "c", "toolCall": {"status": "success", "value": call}}
    )
    value = {"content": [say(TOOL_OUTPUT), say(NOISE, annotations={"audience": ["user"]})]}
    chat.message(
        "user", {"type": "toolResponse", "id": "c", "toolResult": {"status": "success", "value": value}}
    )
    chat.message("assistant", say(REPLIES[0])).message("user", say(NOISE), visible=False)
    chat.message("user", say(PROMPTS[1])).message("assistant", say(REPLIES[1]))
    return Expected(chat.id, ["goose", "session", "--resume", "--session-id", chat.id], "Fix the menu")
