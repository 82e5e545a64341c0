"""The document of one Kiro 0.x session: its prompts, and where to find each reply."""

import os
from collections.abc import Iterator

from ccfind.agents.kiro.editor import Entry
from ccfind.agents.kiro.executions import STUBS, Executions
from ccfind.agents.kiro.names import workspace_of
from ccfind.agents.kiro.prompts import real_title, typed_text
from ccfind.agents.kiro.tools import TOOLS
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.scan import Source
from ccfind.reading.values import Json, content_text, obj, objects, read_json, text


def read(source: Source, reading: Reading) -> Iterator[Event]:
    session = obj(read_json(source.path))
    if not isinstance(session.get("history"), list):
        raise BadFile("has no history")
    entry: Entry = source.extra
    cwd = _workspace(source, session)
    title = real_title(entry.title, session.get("title"))
    yield Facts(title=title, cwd=cwd, created_ms=entry.created_ms, updated_ms=source.modified_ms)
    executions = Executions(source.root, cwd or "", reading)
    yield from _conversation(objects(session["history"]), executions)


def turn_files(source: Source) -> list[str]:
    session = obj(read_json(source.path))
    executions = Executions(source.root, _workspace(source, session) or "", Reading())
    ids = (text(item.get("executionId")) for item in objects(session.get("history")))
    return [path for id in ids if id for path in executions.files(id)]


def _workspace(source: Source, session: Json) -> str | None:
    entry: Entry = source.extra
    return (
        entry.workspace
        or text(session.get("workspaceDirectory"))
        or text(session.get("workspacePath"))
        or workspace_of(os.path.basename(os.path.dirname(source.path)))
    )


def _conversation(history: list[Json], executions: Executions) -> Iterator[Event]:
    asked = None  # held back, since only its execution knows when it was sent
    shown = set()
    for item in history:
        message = obj(item.get("message")) or item
        role, content = message.get("role"), message.get("content")
        if role in ("user", "human"):
            yield from _outputs(content)
            if not (item.get("isHidden") or message.get("isHidden")) and (typed := typed_text(content)):
                if asked:
                    yield asked
                asked = prompt(typed)
        elif role in ("assistant", "bot") and (id := text(item.get("executionId"))) not in shown:
            started, messages = executions.turn(id)
            if asked:
                yield prompt(asked.text, started)
                asked = None
            if messages:
                shown.add(id)
            yield from messages or _inline(item, content)
    if asked:
        yield asked


def _inline(item: Json, content: object) -> Iterator[Event]:
    """Return the part of a reply that is stored in the session's own file."""
    completions = [text(log.get("completion")) for log in objects(item.get("promptLogs"))]
    choices = (content_text(content), "\n".join(filter(None, completions)))
    said = next((choice for choice in choices if choice.strip() not in STUBS), "")
    calls = [
        TOOLS.call(block.get("name"), block.get("input"), block.get("id"))
        for block in objects(content)
        if block.get("type") == "tool_use"
    ]
    yield reply(said, None, calls)
    yield from _outputs(content)


def _outputs(content: object) -> Iterator[ToolOutput]:
    for block in objects(content):
        if block.get("type") == "tool_result":
            yield ToolOutput(text(block.get("tool_use_id")), content_text(block.get("content")))
