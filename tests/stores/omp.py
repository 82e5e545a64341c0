import json

from stores import FILE, NOISE, PROMPTS, REPLIES, TOOL_OUTPUT, Expected, pi


def chat(home, id=None, slot=None, **header):
    made = pi.Chat(home, id, folder=home / ".omp/agent/sessions/-src-app", **header)
    if slot:
        line = json.dumps({"type": "title", "title": slot}).ljust(255)
        made.path.write_bytes(f"{line}\n".encode() + made.path.read_bytes())
    return made


def build(home):
    made = chat(home, "01990000-0000-7000-8000-0000000000aa", "Fix the menu", title="An earlier title")
    made.message("developer", content=NOISE).user(PROMPTS[0]).entry("ttsr_injection", content=NOISE)
    made.tool("edit", {"path": FILE, "old_text": "a", "new_text": "b"}, TOOL_OUTPUT).reply(REPLIES[0])
    made.user(PROMPTS[1]).reply(REPLIES[1]).entry("custom", customType="session_exit", data={"reason": NOISE})
    return Expected(made.id, ["omp", "--resume", made.id], "Fix the menu")
