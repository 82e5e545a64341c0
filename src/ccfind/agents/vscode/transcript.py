"""The Copilot extension's own copy of a chat, as events."""

from collections.abc import Iterator

from ccfind.agents.vscode.tools import TOOLS
from ccfind.reading.events import Event
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.values import obj, text, unix_ms
from ccfind.reading.workbench import Window, path_window


def read(path: str, reading: Reading, window: Window) -> Iterator[Event]:
    created_ms = None
    for event in reading.records(path):
        data, time = obj(event, "data"), unix_ms(event.get("timestamp"))
        content = text(data.get("content")).strip()
        match event.get("type"):
            case "session.start":
                created_ms = created_ms or unix_ms(data.get("startTime")) or time
                window = window if window.cwd else path_window(text(obj(data, "context").get("cwd")))
                yield window.facts()._replace(created_ms=created_ms)
            case "user.message":
                yield prompt(content, time)
            case "assistant.message":
                yield reply(content, time, TOOLS.functions(data.get("toolRequests")))
