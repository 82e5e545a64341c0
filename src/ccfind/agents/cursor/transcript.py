"""A transcript, as messages. It has no title, no folder and, unless it is plain text, no tool output."""

import re
from collections.abc import Iterator
from textwrap import dedent

from ccfind.agents.cursor.projects import Transcript, existing_folder, folder_named
from ccfind.agents.cursor.shared import typed_prompt
from ccfind.model import Event, Message, ToolOutput
from ccfind.reading.family import if_readable
from ccfind.reading.files import LINE_LIMIT, MIB, decode, open_regular, split_lines
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, reply, tool_call
from ccfind.reading.scan import Source
from ccfind.reading.values import content_text, embedded, obj, objects, text
from ccfind.reading.workbench import path_window

PATH_LIMIT = 4096
REDACTED = re.compile(r"^\[REDACTED\]$\n*|\[REDACTED\]\s*\Z", re.MULTILINE)
BLOCK = re.compile(r"^\[(Thinking|Tool call|Tool result)\](.*)((?:\n+[ \t].*)*)", re.MULTILINE)
ARGUMENT = re.compile(r"^(\w+)(?:: |=)", re.MULTILINE)


def read(source: Source, reading: Reading) -> Iterator[Event]:
    place: Transcript = source.extra
    trusted = obj(reading.side_json(place.trust_file)) if place.trust_file else {}
    cwd = folder_named(place.project, text(trusted.get("workspacePath")))
    for event in _family(source, reading):
        cwd = cwd or next(filter(None, (folder_named(place.project, path) for path in _paths(event))), None)
        yield event
    path_window(cwd or existing_folder(place.project) or "").describe(reading)


def _family(source: Source, reading: Reading) -> Iterator[Event]:
    yield from _events(source.path, reading)
    for path in source.extra.subagents:
        yield from as_subagent(if_readable(path, reading, _events(path, reading)))


def _paths(event: Event) -> Iterator[str]:
    """Whatever in a message's calls could be a path."""
    for call in event.tool_calls if isinstance(event, Message) else ():
        for value in (*call.files, *obj(call.input).values()):
            if isinstance(value, str) and len(value) < PATH_LIMIT:
                yield value


def _events(path: str, reading: Reading) -> Iterator[Event]:
    return _from_text(path, reading) if path.endswith(".txt") else _from_records(path, reading)


def _from_records(path: str, reading: Reading) -> Iterator[Event]:
    for record in reading.records(path):
        content = obj(record, "message").get("content")
        if record.get("role") == "user" and (typed := typed_prompt(content_text(content))):
            yield typed
        elif record.get("role") == "assistant":
            uses = [block for block in objects(content) if block.get("type") == "tool_use"]
            calls = [tool_call(use.get("name"), use.get("input")) for use in uses]
            yield reply(_said(content_text(content)), calls=calls)


def _from_text(path: str, reading: Reading) -> Iterator[Event]:
    waiting: list[tuple[str, str]] = []  # the names and ids of the calls that have no result yet
    for turn, (role, body) in enumerate(_turns(path, reading)):
        if role == "user:":
            waiting.clear()
            yield from filter(None, [typed_prompt(body)])
            continue
        end = 0
        for block in BLOCK.finditer(body):
            said, end = _said(body[end : block.start()]), block.end()
            name, content = block[2].strip(), dedent(block[3]).strip()
            if block[1] == "Tool call":
                waiting.append((name, f"{turn}.{end}"))
                yield reply(said, calls=[tool_call(name, _arguments(content), id=waiting[-1][1])])
                continue
            yield reply(said)
            if block[1] == "Tool result":
                named = [call for call in waiting if call[0] == name]
                id = waiting.pop(waiting.index(named[0]) if named else -1)[1] if waiting else ""
                if output := content if named else f"{name}\n{content}".strip():
                    yield ToolOutput(id, output)
        yield reply(_said(body[end:]))


def _turns(path: str, reading: Reading) -> Iterator[tuple[str, str]]:
    role, quoting = "", False
    lines: list[str] = []
    with open_regular(path) as file:
        for data in split_lines(file):
            if data is None:
                reading.skip(path, f"line is over the limit of {LINE_LIMIT // MIB} MiB")
                continue
            line = decode(data).rstrip("\r\n")
            if line.rstrip() in ("user:", "assistant:") and not quoting:
                if role:
                    yield role, "\n".join(lines)
                role, lines = line.rstrip(), []
            elif role:
                lines.append(line)
                # What was typed may itself hold such a line.
                quoting = (
                    role == "user:" and (quoting or line == "<user_query>") and "</user_query>" not in line
                )
    if role:
        yield role, "\n".join(lines)


def _arguments(content: str) -> object:
    before, *pairs = ARGUMENT.split(content)
    if before or not pairs:
        return embedded(content) if content else None
    named = {key: value.strip() for key, value in zip(pairs[::2], pairs[1::2], strict=True)}
    return named if 2 * len(named) == len(pairs) else content


def _said(content: str) -> str:
    return REDACTED.sub("", content).strip()
