"""Prompts that are typed while Claude Code works. Old clients record them only in the queue of its input box.

The queue is not first in, first out, and notices wait in it too. A `remove` seldom says what it took. So all
that was typed counts as sent then, and a record of its own that follows is not shown a second time.
"""

from collections.abc import Callable
from functools import cached_property

from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.values import Json, content_text

MOST_HELD = 16


class Queue:
    def __init__(self, path: str, reading: Reading, is_typed: Callable[[str], bool]) -> None:
        self.path, self.is_typed, self.continued = path, is_typed, reading.continued
        self.state = reading.state.setdefault("queue", {"waiting": [], "sent": [], "notices": 0})
        self.waiting: list[list[str]] = self.state["waiting"]  # the text, and when it was queued
        # The text, and what may yet repeat it: "any" record, one "before reply", or an "attachment".
        self.sent: list[list[str]] = self.state["sent"]

    def operate(self, record: Json) -> list[str]:
        """The prompts that this operation sends."""
        content = content_text(record.get("content")).strip()
        match record.get("operation"):
            case "enqueue" if self.is_typed(content):
                self.waiting[:] = [*self.waiting[-MOST_HELD:], _entry(record)]
            case "enqueue":
                self.state["notices"] += 1
            case "dequeue":
                self.state["dequeued"] = True
            case "popAll":  # taken back into the input box
                if self.continued and self.sent:
                    raise StartOver
                self.waiting.clear()
            case "remove":
                return self._remove(content, has_reason="reason" in record)
        return []

    def answered(self) -> None:
        """Note a reply: a prompt that surely reached the model, if it comes again, has been typed again."""
        for entry in self.sent:
            if entry[1] == "before reply":
                entry[1] = "attachment"

    def delivered(self) -> None:
        """Note that the prompt that was last dequeued has had its own record."""
        self.state["dequeued"] = False

    def is_new(self, typed: str, attached: bool = False) -> bool:
        """Return whether a prompt with a record of its own has not been shown yet."""
        # Several prompts can leave the queue as one.
        left = [entry for entry in self.waiting if f"\n{entry[0]}\n" in f"\n{typed}\n"]
        twins = [e for e in self.sent if e[0] == typed and (attached or e[1] != "attachment") and not left]
        if twins:
            self.sent.remove(twins[0])
            return False
        left = left or (self.waiting[:1] if self.state.get("dequeued") and not attached else [])
        self.waiting[:] = [entry for entry in self.waiting if entry not in left]
        if not (attached or left):  # a new turn, which waited for nothing
            self.sent.clear()
            self.state["notices"] = 0
        return True

    def _remove(self, named: str, has_reason: bool) -> list[str]:
        taken = [entry for entry in self.waiting if named in ("", entry[0])]
        repeat = "before reply" if named or len(self.waiting) + self.state["notices"] == 1 else "any"
        self.waiting[:] = [entry for entry in self.waiting if entry not in taken]
        if has_reason:  # such a client also writes an attachment for what it delivered
            return []
        sent = [entry[0] for entry in taken if entry not in self._withdrawn]
        self.sent[:] = self.sent[-MOST_HELD:] + [[typed, repeat] for typed in sent]
        return sent

    @cached_property
    def _withdrawn(self) -> list[list[str]]:
        """The entries that a `popAll` takes back, anywhere in the file."""
        withdrawn, latest = [], dict[str, list[str]]()
        for record in Reading().records_with(self.path, b'"queue-operation"'):
            entry = _entry(record)
            if record.get("operation") == "enqueue" and self.is_typed(entry[0]):
                latest[entry[0]] = latest[""] = entry
            elif record.get("operation") == "popAll" and entry[0] in latest:
                withdrawn.append(latest[entry[0]])
        return withdrawn


def _entry(record: Json) -> list[str]:
    return [content_text(record.get("content")).strip(), str(record.get("timestamp"))]
