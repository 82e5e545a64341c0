"""What Kiro 0.x really said and did in a turn: an execution file, or in early builds `.chat` snapshots."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from ccfind.agents.kiro.names import SAVES, hashed
from ccfind.agents.kiro.tools import TOOLS
from ccfind.model import Message, Status, ToolCall, leaves
from ccfind.reading.files import BadFile, is_inside, open_regular
from ccfind.reading.lines import Reading
from ccfind.reading.messages import reply
from ccfind.reading.scan import Scan
from ccfind.reading.values import Json, content_text, obj, objects, read_json, text, unix_ms

STUBS = ("", "On it.", "I will follow these instructions.")
UNSEEN = ("model", "intentClassification", "reasoning", "summarization")
STATES: dict[str, Status] = {"Error": "failed", "Rejected": "refused"}
LEADING_ID = re.compile(rb'\s*\{\s*"executionId"\s*:\s*"([\w-]+)"')


class Executions:
    """The turns of one session. Ids and paths from the session are only ever hashed or compared."""

    def __init__(self, store: str, workspace: str, reading: Reading) -> None:
        self.store, self.reading, self.scan = store, reading, Scan(store)
        self.own_folder = os.path.join(store, hashed(workspace))

    def turn(self, id: str) -> tuple[int | None, list[Message]]:
        """The time at which a turn began, and its messages."""
        if not id:
            return None, []
        record = next(self._by_name(id), None) or max(self._by_content(id), key=_length, default={})
        if "chat" in record:
            times = obj(record.get("metadata"))
            started = unix_ms(times.get("startTime"))
            return started, list(_snapshot(objects(record["chat"]), unix_ms(times.get("endTime")) or started))
        started = unix_ms(record.get("startTime"))
        return started, list(_actions(objects(record.get("actions")), started))

    def files(self, id: str) -> list[str]:
        """The files that may hold a turn."""
        paths = self._named(id) or self._paths_by_id.get(id, [])
        return [path for path in paths if is_inside(path, self.store)]

    def _named(self, id: str) -> list[str]:
        name = hashed(id)
        paths = (os.path.join(folder, SAVES, name) for folder in (self.own_folder, *self._folders))
        return list(filter(os.path.isfile, paths))

    def _by_name(self, id: str) -> Iterator[Json]:
        return filter(None, map(self._load, self._named(id)))

    def _by_content(self, id: str) -> Iterator[Json]:
        records = map(self._load, self._paths_by_id.get(id, []))
        return (record for record in records if record.get("executionId") == id)

    def _load(self, path: str) -> Json:
        return obj(self.reading.side_json(path)) if is_inside(path, self.store) else {}

    @cached_property
    def _folders(self) -> list[str]:
        folders = self.scan.folders(self.store)
        return [path for path in folders if path != self.own_folder and len(os.path.basename(path)) == 32]

    @cached_property
    def _paths_by_id(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        # Other workspaces' files are opened only if this one's are not where they should be.
        for folder in [self.own_folder] if os.path.isdir(self.own_folder) else self._folders:
            for path in self.scan.files(folder, ".chat") + self.scan.files(os.path.join(folder, SAVES), ""):
                with suppress(BadFile, OSError):
                    found[_id_in(path, self.store)].append(path)
        return found


@lru_cache(maxsize=1 << 16)
def _id_in(path: str, store: str) -> str:
    """The execution id in a file. It is cached, as every session of a workspace asks about the same files."""
    if not is_inside(path, store):
        raise BadFile("outside the store")
    with open_regular(path) as file:
        leading = LEADING_ID.match(file.read(200))
    return leading[1].decode() if leading else text(obj(read_json(path)).get("executionId"))


def _length(record: Json) -> tuple[int, int, int]:
    chat = objects(record.get("chat"))
    written = sum(len(content_text(entry.get("content"))) for entry in chat)
    return len(objects(record.get("actions"))), len(chat), written


def _snapshot(chat: list[Json], time: int | None) -> Iterator[Message]:
    """The messages of a snapshot's last turn, which starts after the last thing that the person said."""
    start = max((n + 1 for n, entry in enumerate(chat) if entry.get("role") == "human"), default=0)
    for entry in chat[start:]:
        said = content_text(entry.get("content"))
        if entry.get("role") == "bot" and said.strip() not in STUBS:
            yield reply(said, time)
        elif entry.get("role") == "tool" and said.strip():
            yield reply("", time, [ToolCall("tool", None, said)])


def _actions(actions: list[Json], started: int | None) -> Iterator[Message]:
    for action in actions:
        kind, time = action.get("actionType"), unix_ms(action.get("emittedAt")) or started
        if kind == "say":
            if said := text(obj(action.get("output")).get("message")):
                yield reply(said, time)
        elif kind not in UNSEEN and (action.get("input") or action.get("output")):
            yield reply("", time, [_call(action)])


def _call(action: Json) -> ToolCall:
    name, arguments, result = action.get("actionType"), action.get("input"), action.get("output")
    if name == "mcp":
        name, arguments = obj(arguments).get("toolName") or name, obj(arguments).get("toolArgs")
    output = leaves(obj(result).get("output", obj(result).get("response", result)))
    return TOOLS.call(
        name, arguments, None, output or None, STATES.get(text(action.get("actionState")), "done")
    )
