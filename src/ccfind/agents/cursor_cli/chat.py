"""One chat of the Cursor CLI, as messages."""

import os
import re
from collections.abc import Iterable, Iterator
from hashlib import md5

from ccfind.agents.cursor.shared import output_text, typed_prompt
from ccfind.agents.cursor.tools import TOOLS
from ccfind.agents.cursor_cli import SIDE_FILE, read_meta
from ccfind.agents.cursor_cli.blobs import Blobs
from ccfind.model import Message
from ccfind.reading.database import read_only
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import if_readable
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, reply
from ccfind.reading.scan import Source
from ccfind.reading.values import Json, content_text, embedded, obj, objects, text, unix_ms
from ccfind.reading.workbench import folder_window

ROLES = ("system", "user", "assistant", "tool")
WORKSPACE = (  # in the words of three generations of the client
    r"(?m)Workspace Path:[ \t]*(\S.*)"
    r"|^[ \t]*Working directory:[ \t]*((?:/|[A-Za-z]:).*)"
    r"|workspace(?: path)? is:? ((?:/|[A-Za-z]:).*?)(?:\.\s|\.?$)"
)
UNNAMED = ("", "New Agent")


def read(source: Source, reading: Reading) -> Iterator[Event]:
    folder = os.path.dirname(source.path)
    side = obj(reading.side_json(os.path.join(folder, SIDE_FILE)))
    with read_only(source.path) as database:
        meta = read_meta(database)
        titles = (text(side.get("title")).strip(), text(meta.get("name")).strip())
        facts = Facts(
            title=next((title for title in titles if title not in UNNAMED), None),
            created_ms=unix_ms(side.get("createdAtMs")) or unix_ms(meta.get("createdAt")),
            updated_ms=unix_ms(side.get("updatedAtMs")),
            model=text(meta.get("lastUsedModel")) or None,
        )
        yield facts
        blobs = Blobs(database, text(meta.get("latestRootBlobId")), source.path, reading)
        places: list[str] = []
        yield from _timed(_conversation(blobs, places), facts)
        places += filter(None, (folder_window(uri).cwd for uri in blobs.workspaces()))
    yield Facts(cwd=text(side.get("cwd")) or _likeliest(places, os.path.basename(os.path.dirname(folder))))
    for path in source.extra:
        yield from as_subagent(if_readable(path, reading, _subagent(path, reading)))


def _subagent(path: str, reading: Reading) -> Iterator[Event]:
    with read_only(path) as database:
        root_id = text(read_meta(database).get("latestRootBlobId"))
        yield from _conversation(Blobs(database, root_id, path, reading), [])


def _conversation(blobs: Blobs, places: list[str]) -> Iterator[Event]:
    """The events of a chat. The workspace paths that the model was told are added to `places`."""
    earlier: list[str] = []
    for ids in blobs.lists():
        # Compaction keeps the latest messages as well as putting them away. They follow the preamble.
        start = 0
        while start < len(ids):
            message = blobs.message(ids[start])
            if not _is_preamble(message):
                break
            places += _workspace_path(message)
            start += 1
        for id in ids[start + _overlap(earlier, ids[start:]) :]:
            message = blobs.message(id)
            yield from blobs.reading.unknown(blobs.path, message.get("role"), ROLES, message)
            yield from _events(message)
        earlier = ids


def _overlap(earlier: list[str], later: list[str]) -> int:
    """The length of the longest run that ends one list and starts the other."""
    lengths = range(min(len(earlier), len(later)), 0, -1)
    return next((n for n in lengths if earlier[-n] == later[0] and earlier[-n:] == later[:n]), 0)


def _is_preamble(message: Json) -> bool:
    return message.get("role") in (None, "system", "user", "tool") and not any(_events(message))


def _events(message: Json) -> Iterator[Event]:
    content = message.get("content")
    if obj(message, "providerOptions", "cursor").get("isSummary"):
        return
    if message.get("role") == "user" and (typed := typed_prompt(content_text(content))):
        yield typed
    elif message.get("role") == "assistant":
        calls = [
            TOOLS.call(block.get("toolName"), embedded(block.get("args")), block.get("toolCallId"))
            for block in objects(content)
            if block.get("type") == "tool-call"
        ]
        if (said := content_text(content).strip()) or calls:
            yield reply(said, calls=calls)
    for block in objects(content):
        if block.get("type") == "tool-result":
            yield ToolOutput(text(block.get("toolCallId")), output_text(block.get("result")))


def _timed(events: Iterable[Event], facts: Facts) -> Iterator[Event]:
    """Give the last message the chat's own time, since only some prompts have one, to the minute."""
    held: list[Event] = []
    for event in events:
        if isinstance(event, Message):
            yield from held
            held = []
            if event.timestamp_ms:
                event = event._replace(timestamp_ms=max(event.timestamp_ms, facts.created_ms or 0))
        held.append(event)
    if held and isinstance(held[0], Message):
        last = held[0]
        held[0] = last._replace(timestamp_ms=last.timestamp_ms or facts.updated_ms)
    yield from held


def _workspace_path(message: Json) -> list[str]:
    """The folders that a system message or a block of `<user_info>` names as the workspace."""
    info = content_text(message.get("content"))
    if message.get("role") != "system":
        info = info.partition("<user_info>")[2].partition("</user_info>")[0]
    return ["".join(groups).strip() for groups in re.findall(WORKSPACE, info)]


def _likeliest(places: list[str], project: str) -> str | None:
    """The likeliest workspace among `places`: the one whose MD5 names the project's folder, or the first."""
    confirmed = [path for path in places if md5(path.encode(), usedforsecurity=False).hexdigest() == project]
    return next(iter(confirmed or places), None)
