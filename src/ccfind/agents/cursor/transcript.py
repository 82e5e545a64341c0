"""A transcript, as messages. It has no title, no folder and, unless it is plain text, no tool output."""

from collections.abc import Iterator

from ccfind.agents.cursor import plain
from ccfind.agents.cursor.projects import TranscriptFiles, existing_folder, folder_named
from ccfind.agents.cursor.shared import typed_prompt, unredacted
from ccfind.agents.cursor.tools import TOOLS
from ccfind.model import Message
from ccfind.reading.events import Event
from ccfind.reading.family import if_readable
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, reply
from ccfind.reading.scan import Source
from ccfind.reading.values import content_text, obj, objects, text
from ccfind.reading.workbench import path_window

PATH_LIMIT = 4096


def read(source: Source, reading: Reading) -> Iterator[Event]:
    place: TranscriptFiles = source.extra
    trusted = obj(reading.side_json(place.trust_file)) if place.trust_file else {}
    cwd = folder_named(place.project, text(trusted.get("workspacePath")))
    for event in _family(source, reading):
        cwd = cwd or next(filter(None, (folder_named(place.project, path) for path in _paths(event))), None)
        yield event
    yield path_window(cwd or existing_folder(place.project) or "").facts()


def _family(source: Source, reading: Reading) -> Iterator[Event]:
    yield from _events(source.path, reading)
    for path in source.extra.subagents:
        yield from as_subagent(if_readable(path, reading, _events(path, reading)))


def _paths(event: Event) -> Iterator[str]:
    """Whatever in a message's calls could be a path."""
    for call in event.tool_calls if isinstance(event, Message) else ():
        for value in (*(file.path for file in call.files), *obj(call.input).values()):
            if isinstance(value, str) and len(value) < PATH_LIMIT:
                yield value


def _events(path: str, reading: Reading) -> Iterator[Event]:
    return plain.read(path) if path.endswith(".txt") else _from_records(path, reading)


def _from_records(path: str, reading: Reading) -> Iterator[Event]:
    for record in reading.records(path):
        content = obj(record, "message").get("content")
        if record.get("role") == "user" and (typed := typed_prompt(content_text(content))):
            yield typed
        elif record.get("role") == "assistant":
            uses = [block for block in objects(content) if block.get("type") == "tool_use"]
            calls = [TOOLS.call(use.get("name"), use.get("input")) for use in uses]
            yield reply(unredacted(content_text(content)), calls=calls)
        else:
            kind = record.get("role") or record.get("type")
            yield from reading.unknown(path, kind, ("user", "turn_ended", "error"), record)
