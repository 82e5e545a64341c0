from stores import FILE, NOISE, PROMPTS, REPLIES, TOOL_OUTPUT, Expected
from stores.opencode import V1, say, tool


def session(home, id="ses_k", **fields):
    return V1(home, id, name="kilo.db", data=".local/share/kilo", **fields)


def build(home):
    chat = session(home).user(PROMPTS[0], say(NOISE, synthetic=True))
    chat.assistant(tool("edit", {"filePath": FILE}, output=TOOL_OUTPUT)).assistant(say(REPLIES[0]))
    chat.user(PROMPTS[1]).assistant(say(REPLIES[1]))
    return Expected(chat.id, ["kilo", "--session", chat.id], "Fix the menu")
