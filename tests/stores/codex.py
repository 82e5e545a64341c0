import json

import zstandard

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


def thread_id(number):
    return f"0199c0de-0000-7000-8000-{number:012d}"


class Rollout:
    """A Codex rollout. Each call appends to the file at once, as the client does."""

    def __init__(self, home, id=None, cwd=CWD, start_ms=START_MS, paginated=True, segment=None, **header):
        self.home, self.id, self.cwd, self.clock = home, id or new_id(), str(cwd), start_ms
        self.paginated, self.name = paginated, segment or self.id
        self.ordinal = header.get("history_base", {}).get("end_ordinal_exclusive", 0)
        began = iso(start_ms)[:19]
        name = f"rollout-{began.replace(':', '-')}-{self.id}{f'_{segment}' if segment else ''}.jsonl"
        self.path = home / ".codex/sessions" / began[:10].replace("-", "/") / name
        usual = {"id": self.id, "timestamp": iso(start_ms), "cwd": self.cwd, "git": {"branch": "main"}}
        self.record("session_meta", **{**usual, "source": "cli", "instructions": NOISE, **header})

    def record(self, kind, /, **payload):
        ordinal = {"ordinal": self.ordinal} if self.paginated else {}
        write_jsonl(
            self.path, [{"timestamp": iso(self.clock), **ordinal, "type": kind, "payload": payload}], "a"
        )
        self.clock += 1000
        self.ordinal += 1
        return self

    def event(self, type, **fields):
        return self.record("event_msg", type=type, **fields)

    def completed(self, type, **fields):
        return self.event("item_completed", item={"type": type, **fields})

    def item(self, type, **fields):
        return self.record("response_item", type=type, **fields)

    def message(self, role, text):
        kind = "output_text" if role == "assistant" else "input_text"
        return self.item("message", role=role, content=[{"type": kind, "text": text}])

    def user(self, text):
        self.message("user", text)
        if self.paginated:
            return self.completed("UserMessage", content=[{"type": "text", "text": text}])
        return self.event("user_message", message=text)

    def reply(self, text):
        if self.paginated:
            self.completed("AgentMessage", content=[{"type": "Text", "text": text}])
        else:
            self.event("agent_message", message=text)
        return self.message("assistant", text)

    def call(self, name, arguments, id):
        return self.item("function_call", name=name, arguments=json.dumps(arguments), call_id=id)

    def result(self, output, id):
        return self.item("function_call_output", call_id=id, output=output)

    def here(self):
        """The `history_base` of a file that continues from this point."""
        size = self.path.stat().st_size
        return {"thread_id": self.name, "end_ordinal_exclusive": self.ordinal, "end_byte_offset": size}

    def child(self, id=None, **header):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": self.id}}}
        return Rollout(self.home, id, start_ms=self.clock, source=source, session_id=self.id, **header)

    def title(self, title):
        write_jsonl(self.home / ".codex/session_index.jsonl", [{"id": self.id, "thread_name": title}], "a")
        return self

    def move(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = self.path.rename(path)
        return self

    def archive(self):
        return self.move(self.home / ".codex/archived_sessions" / self.path.name)

    def compress(self):
        self.path.write_bytes(zstandard.compress(self.path.read_bytes()))
        return self.move(self.path.with_suffix(".jsonl.zst"))


def build(home):
    first = Rollout(home, thread_id(1))
    first.message("developer", NOISE).message("user", f"<environment_context>{NOISE}</environment_context>")
    first.record("turn_context", cwd=CWD, approval_policy="never", sandbox_policy={"type": "read-only"})
    patch = f"*** Begin Patch\n*** Update File: {FILE}\n*** End Patch"
    first.user(PROMPTS[0]).item("custom_tool_call", name="apply_patch", input=patch, call_id="c1")
    first.completed("FileChange", id="c1", changes={f"{CWD}/{FILE}": {"type": "update"}})
    first.item("custom_tool_call_output", call_id="c1", output=TOOL_OUTPUT).reply(REPLIES[0])
    first.child(thread_id(2)).user("Look around").reply("Nothing here")
    base = first.here()
    first.user(NOISE).event("thread_rolled_back", num_turns=1)
    second = Rollout(home, first.id, start_ms=first.clock, segment=thread_id(3), history_base=base)
    second.user(PROMPTS[1]).reply(REPLIES[1]).title("Fix the menu")
    return Expected(first.id, ["codex", "resume", first.id], "Fix the menu", "main")
