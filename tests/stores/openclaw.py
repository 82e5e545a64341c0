from stores import FILE, NOISE, PROMPTS, REPLIES, TOOL_OUTPUT, Expected, pi, write_json

AGENT = ".openclaw/agents/main"
KEY = "agent:main:main"


def chat(home, id):
    made = pi.Chat(home, id, folder=home / AGENT / "sessions")
    made.path = made.path.rename(made.path.with_name(f"{id}.jsonl"))
    return made


def build(home):
    made = chat(home, "01990000-0000-7000-8000-0000000000bb")
    write_json(made.path.with_name("sessions.json"), {KEY: {"sessionId": made.id, "label": "Fix the menu"}})
    sender = f'Sender (untrusted metadata):\n```json\n{{"label": "{NOISE}"}}\n```\n\n'
    made.user(f"{sender}[Sun 2026-03-01 10:00 UTC] {PROMPTS[0]}").tool(
        "edit", {"file_path": FILE}, TOOL_OUTPUT
    )
    made.reply(REPLIES[0]).user(f"Read HEARTBEAT.md: {NOISE}").reply("HEARTBEAT_OK")
    made.user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(made.id, ["openclaw", "tui", "--session", KEY], "Fix the menu")
