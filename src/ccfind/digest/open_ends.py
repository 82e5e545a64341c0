"""What a session left open, as far as its own messages show."""

from ccfind.model import Message, ToolCall

UNFINISHED = ("pending", "in_progress")


class OpenEnds:
    """Follows a session's messages, in order."""

    def __init__(self) -> None:
        self.tasks: list[str] = []  # what is unfinished in the agent's latest to-do list
        self.last: Message | None = None

    def add(self, message: Message) -> None:
        if message.kind in ("prompt", "reply", "tool"):
            self.last = message
        for call in message.tool_calls:
            tasks = _unfinished_tasks(call)
            if tasks is not None and message.kind != "subagent":
                self.tasks = tasks

    def texts(self) -> list[str]:
        """Return the unfinished tasks, and a last prompt or question that got no answer."""
        if self.last is None:
            return []
        text = self.last.text.strip()
        if self.last.kind == "prompt":
            return [*self.tasks, f"no reply to: {text}"]
        if self.last.kind == "reply" and text.endswith("?"):
            return [*self.tasks, text.rpartition("\n")[2].rpartition(". ")[2]]
        return self.tasks


def _unfinished_tasks(call: ToolCall) -> list[str] | None:
    """Return None unless the call writes a to-do list."""
    arguments = call.input if isinstance(call.input, dict) else {}
    items = arguments.get("todos", arguments.get("plan"))
    if not isinstance(items, list):
        return None
    unfinished = (item for item in items if isinstance(item, dict) and item.get("status") in UNFINISHED)
    names = (item.get("content") or item.get("step") or item.get("description") for item in unfinished)
    return [name for name in names if isinstance(name, str)]
