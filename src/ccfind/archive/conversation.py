"""A session that has no files of its own, as lines of JSON. Its shape is part of the archive's format."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ccfind.model import FileTouch, Message, ToolCall
from ccfind.reading.events import Event, ToolOutput
from ccfind.reading.files import open_regular
from ccfind.reading.values import Json, loads


def lines(events: Iterable[Event]) -> Iterator[bytes]:
    """Yield the lines. Facts are left to the manifest, so a conversation that goes on only grows."""
    for event in events:
        record: Json
        if isinstance(event, Message):
            record = {"role": event.role, "kind": event.kind, "time_ms": event.timestamp_ms}
            record |= {"text": event.text, "calls": [_call(call) for call in event.tool_calls]}
        elif isinstance(event, ToolOutput):
            record = {"output_of": event.call_id, "text": event.text, "status": event.status}
            record["files"] = _files(event.files)
        else:
            continue
        yield f"{json.dumps(record, ensure_ascii=False, default=str)}\n".encode(errors="replace")


def read(path: str) -> Iterator[Event]:
    with open_regular(path) as file:
        for record in map(loads, file):
            if "output_of" in record:
                yield ToolOutput(record["output_of"], record["text"], record["status"], _touches(record))
            else:
                calls = [_tool_call(call) for call in record["calls"]]
                yield Message(record["role"], record["kind"], record["text"], record["time_ms"], calls)


def _call(call: ToolCall) -> Json:
    return {
        "name": call.name,
        "input": call.input,
        "output": call.output,
        "status": call.status,
        "action": call.action,
        "about": call.about,
        "id": call.id,
        "files": _files(call.files),
    }


def _tool_call(record: Json) -> ToolCall:
    names = ("name", "input", "output", "status", "action", "about", "id")
    return ToolCall(**{name: record[name] for name in names}, files=_touches(record))


def _files(files: Sequence[FileTouch]) -> list[dict[str, Any]]:
    return [{"path": file.path, "changed": file.changed} for file in files]


def _touches(record: Json) -> list[FileTouch]:
    return [FileTouch(file["path"], file["changed"]) for file in record["files"]]
