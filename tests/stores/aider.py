import os
from datetime import datetime

from stores import CWD, FILE, NOISE, PROMPTS, REPLIES, START_MS, TOOL_OUTPUT, Expected


class Chat:
    """One run, appended to the history in `folder`."""

    def __init__(self, folder, start_ms=START_MS, arguments=""):
        started = datetime.fromtimestamp(start_ms / 1000)
        self.id, self.path = f"{started:%Y%m%d-%H%M%S}", folder / ".aider.chat.history.md"
        self.end = start_ms / 1000 + 30
        folder.mkdir(parents=True, exist_ok=True)
        self.write(f"\n# aider chat started at {started:%Y-%m-%d %H:%M:%S}\n\n")
        self.notice(f"/usr/bin/aider {arguments}".strip(), "Model: m-1 with diff edit format")

    def write(self, text):
        with self.path.open("a", encoding="utf-8", newline="") as file:
            file.write(text)
        os.utime(self.path, (self.end, self.end))
        return self

    def notice(self, *lines):
        return self.write("".join(f"> {line}  \n" for line in lines))

    def user(self, text):
        return self.write("\n" + "".join(f"#### {line}  \n" for line in text.split("\n")))

    def reply(self, text):
        return self.write(f"\n<thinking-content-1f>\n{NOISE}\n</thinking-content-1f>\n\n{text}\n\n")


def edit(path):
    return f"{path}\n```python\n<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n```"


def build(home):
    """The file is in the home, where a setting of Aider's can put it; the project is named in a notice."""
    chat = Chat(home).notice(f"Git working dir: {CWD}", NOISE).user(PROMPTS[0])
    chat.reply(f"{REPLIES[0]}\n\n{edit(FILE)}").notice(
        f"Applied edit to {FILE}", f"Commit 589a7e9 {TOOL_OUTPUT}"
    )
    chat.user(PROMPTS[1]).reply(REPLIES[1])
    return Expected(chat.id, ["aider", "--restore-chat-history"])
