"""The Copilot extension's own copy of a chat, as events."""

from collections.abc import Iterator

from ccfind.model import Message
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply, tool_call
from ccfind.reading.values import embedded, obj, objects, text, unix_ms
from ccfind.reading.workbench import path_window


def read(path: str, reading: Reading) -> Iterator[Message]:
    for event in reading.records(path):
        data, time = obj(event, "data"), unix_ms(event.get("timestamp"))
        content = text(data.get("content")).strip()
        match event.get("type"):
            case "session.start":
                reading.created_ms = reading.created_ms or unix_ms(data.get("startTime")) or time
                if not reading.cwd:
                    path_window(text(obj(data, "context").get("cwd"))).describe(reading)
            case "user.message":
                yield prompt(content, time)
            case "assistant.message":
                requests = objects(data.get("toolRequests"))
                calls = [tool_call(call.get("name"), embedded(call.get("arguments"))) for call in requests]
                yield reply(content, time, calls)
