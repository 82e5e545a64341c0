"""A composer, which is any chat since late 2024, as messages."""

import sqlite3
from collections.abc import Iterator

from ccfind.agents.cursor.composer_rows import TABLE, bubble_key, bubble_list, load
from ccfind.agents.cursor.contents import IDS, change_of
from ccfind.agents.cursor.shared import is_notice, output_text
from ccfind.agents.cursor.tools import TOOLS, WRITTEN
from ccfind.model import Message, Status, ToolCall
from ccfind.reading.database import read_only
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, prompt, reply, untyped
from ccfind.reading.scan import Source
from ccfind.reading.values import Json, embedded, items, obj, objects, text, unix_ms
from ccfind.reading.workbench import Window, folder_window, path_window, stored_json

PERSON, MODEL = 1, 2


def read(source: Source, reading: Reading) -> Iterator[Event]:
    with read_only(source.path) as database:
        subagents = dict.fromkeys(source.extra.subagents)
        if source.orphan:
            head = source.extra.subagents[0]
            del subagents[head]
        else:
            head = source.id
        composer = load(database, head)
        model = text(obj(composer, "modelConfig").get("modelName"))
        yield Facts(
            model=None if model in ("", "default") else model,
            title=text(composer.get("name")).strip() or source.extra.title,
            branch=text(composer.get("createdOnBranch")),
            created_ms=unix_ms(composer.get("createdAt")),
            updated_ms=unix_ms(composer.get("lastUpdatedAt")),
        )
        rows = Rows(database, source.path, reading, source.extra.window)
        for message in rows.messages(head, composer):
            # The first subagents are tied to their parent only by the call that started them.
            subagents |= {f"task-{call.id}": None for call in message.tool_calls if call.id}
            yield message
        for id in subagents:
            yield from as_subagent(rows.messages(id, rows.optional(f"composerData:{id}")))
        yield rows.window.facts()


class Rows:
    def __init__(self, database: sqlite3.Connection, path: str, reading: Reading, window: Window) -> None:
        self.database, self.path, self.reading = database, path, reading
        self.window = window  # if the editor's lists name none, a bubble may

    def optional(self, key: str) -> Json:
        try:
            return obj(stored_json(self.database, TABLE, key))
        except BadFile as error:
            self.reading.skip(self.path, f"row not understood: {error}")
            return {}

    def messages(self, id: str, composer: Json) -> Iterator[Message]:
        old_tools = _old_tools(composer)
        for bubble in self._bubbles(id, composer) if composer else ():
            if not self.window.cwd:
                self.window = next((window for window in _windows(bubble) if window.cwd), self.window)
            said, time = bubble_text(bubble), unix_ms(bubble.get("createdAt"))
            if bubble.get("type") == PERSON:
                is_simulated = bubble.get("isSimulatedMsg") or obj(bubble, "grouping").get("isSimulatedMsg")
                if not is_notice(said):
                    yield untyped(said, time) if is_simulated else prompt(said, time)
            elif bubble.get("type") == MODEL:
                tool = obj(bubble, "toolFormerData") or obj(old_tools, text(bubble.get("bubbleId")))
                calls = _calls(self.database, tool)
                if calls or said:
                    yield reply(said, time, calls)
            elif said:
                yield from self.reading.unknown(self.path, str(bubble.get("type")), (), said, "message")

    def _bubbles(self, id: str, composer: Json) -> Iterator[Json]:
        if inline := objects(composer.get("conversation")):
            yield from inline
            return
        for entry in bubble_list(self.database, id, composer):
            name = text(entry.get("bubbleId"))
            if bubble := self.optional(bubble_key(id, name)) or obj(composer, "conversationMap", name):
                yield entry | bubble


def bubble_text(bubble: Json) -> str:
    return text(bubble.get("text")).strip() or text(bubble.get("rawText")).strip()


def _old_tools(composer: Json) -> Json:
    """The calls of the oldest composers, by bubble."""
    maps = (obj(each, "data").get("bubbleDataMap") for each in objects(composer.get("capabilities")))
    return {id: tool for each in maps for id, tool in obj(embedded(each)).items()}


def _calls(database: sqlite3.Connection, tool: Json) -> list[ToolCall]:
    if not any(map(tool.get, ("name", "params", "rawArgs", "result"))):
        return []  # plain replies may carry a stub
    arguments = _arguments(embedded(tool.get("rawArgs")), embedded(tool.get("params")))
    result = embedded(tool.get("result"))
    if isinstance(arguments, dict) and not any(map(arguments.get, WRITTEN.split())):
        arguments = arguments | change_of(database, tool)
    if isinstance(result, dict):
        result = {key: value for key, value in result.items() if key not in IDS}
    output = output_text([result, embedded(tool.get("error"))])
    status: Status = "failed" if tool.get("status") == "error" else "done"
    if tool.get("userDecision") == "rejected":
        status = "refused"
    return [TOOLS.call(tool.get("name"), arguments, tool.get("toolCallId"), output or None, status)]


def _arguments(sent: object, parsed: object) -> object:
    """Merge what the model sent with what the editor made of it. They overlap, and either may be empty."""
    if not sent or not parsed:
        return sent or parsed or None
    if not isinstance(parsed, dict):
        return sent
    given = obj(sent) or {"input": sent}
    return given | {
        key: value for key, value in parsed.items() if key not in given and value not in given.values()
    }


def _windows(bubble: Json) -> Iterator[Window]:
    folder = text(bubble.get("workspaceProjectDir"))
    # This may name Cursor's own folder for the project instead.
    if folder and "/.cursor/projects/" not in folder.replace("\\", "/"):
        yield path_window(folder)
    yield from map(folder_window, items(bubble.get("workspaceUris")))
