"""What the agents that began as builds of Pi share: its entries, with tools and types of their own."""

import os
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ccfind.agents import pi
from ccfind.model import Message
from ccfind.reading.events import Event, Facts
from ccfind.reading.lines import Reading
from ccfind.reading.messages import record_id, summary
from ccfind.reading.tools import Toolbox
from ccfind.reading.values import Json, obj, text, unix_ms


class PiBuild(NamedTuple):
    tools: Toolbox
    silent: Collection[str]  # the types of entry that it adds, with nothing to show
    silent_roles: Collection[str] = ()

    def events(self, entry: Json, path: str, reading: Reading) -> Iterator[Event]:
        kind, time = text(entry.get("type")), unix_ms(entry.get("timestamp"))
        if kind == "message":
            state = reading.state.setdefault(path, {})
            if not state.get("has message"):
                state["has message"] = True
                yield Facts(first_record=record_id(entry.get("id"), entry.get("timestamp")))
            yield from self._message_events(obj(entry, "message"), time, path, reading)
        elif kind == "compaction":
            yield summary(text(entry.get("summary")))
        elif kind == "session_info":
            yield Facts(title=text(entry.get("name")).strip())
        elif kind == "session":
            parent = text(entry.get("parentSession"))  # an id or a path
            name = os.path.basename(parent)
            named = pi.FILE_NAME.fullmatch(name)
            parent = named[1] if named else name.removesuffix(".jsonl")
            yield Facts(cwd=text(entry.get("cwd")), created_ms=time, parent=parent or None)
        elif kind not in self.silent:
            yield from reading.unknown(path, kind, pi.SILENT, entry)

    def _message_events(
        self, message: Json, time: int | None, path: str, reading: Reading
    ) -> Iterator[Event]:
        role = text(message.get("role"))
        if role not in self.silent_roles:
            yield from reading.unknown(path, role, pi.ROLES, message, "message")
        for event in pi.message_events(message, time or unix_ms(message.get("timestamp"))):
            if isinstance(event, Message) and role == "assistant":
                calls = [self.tools.call(call.name, call.input, call.id) for call in event.tool_calls]
                yield event._replace(tool_calls=calls)
                yield Facts(model=text(message.get("model")) or None)
            else:
                yield event
