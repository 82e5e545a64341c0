from urllib.parse import quote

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

ID = "019c0000-0000-7000-8000-000000000001"


def shown(text):
    return [{"type": "content", "content": {"type": "text", "text": text}}]


class Chat:
    def __init__(self, home, id, cwd=CWD, folder=None, start_ms=START_MS, **summary):
        self.folder = home / ".grok/sessions" / (folder or quote(cwd, safe="")) / id
        self.clock = start_ms // 1000
        usual = {"info": {"id": id, "cwd": cwd}, "created_at": iso(start_ms)}
        write_json(self.folder / "summary.json", usual | summary)

    def update(self, name, **fields):
        self.clock += 1
        params = {"update": {"sessionUpdate": name, **fields}}
        line = {"timestamp": self.clock, "method": "session/update", "params": params}
        write_jsonl(self.folder / "updates.jsonl", [line], "a")
        return self

    def user(self, text, index=None, within=None, **meta):
        content = {"type": "text", "text": text, "_meta": within}
        meta |= {} if index is None else {"promptIndex": index}
        return self.update("user_message_chunk", content=content, _meta=meta)

    def reply(self, *chunks):
        for text in chunks:
            self.update("agent_message_chunk", content={"type": "text", "text": text})
        return self

    def call(self, id, name, arguments):
        return self.update("tool_call", toolCallId=id, title=name, rawInput=arguments)

    def progress(self, id, status="completed", **fields):
        return self.update("tool_call_update", toolCallId=id, status=status, **fields)

    def rewind(self, index):
        return self.update("rewind_marker", target_prompt_index=index)


def build(home):
    chat = Chat(home, ID, generated_title="Fix the menu", head_branch="main").user(PROMPTS[0], 0)
    chat.update("agent_thought_chunk", content={"type": "text", "text": NOISE})
    chat.call("a", "search_replace", {"file_path": FILE}).progress("a", content=shown(TOOL_OUTPUT))
    chat.reply(REPLIES[0][:9], REPLIES[0][9:]).user(NOISE, 1).reply(NOISE).rewind(1)
    chat.user(PROMPTS[1], 1).reply(REPLIES[1]).update("turn_completed")
    write_jsonl(chat.folder / "chat_history.jsonl", [{"type": "system", "content": NOISE}])
    return Expected(ID, ["grok", "--resume", ID], "Fix the menu", "main")
