"""The rows of the global database, reached by key or by a range of keys and in no other way."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from ccfind.reading.database import columns, read_only, tables
from ccfind.reading.files import BadFile
from ccfind.reading.values import Json, embedded, items, obj, objects, text, unix_ms
from ccfind.reading.workbench import folder_window, keys_starting, optional_item, stored_bytes, stored_json

TABLE = "cursorDiskKV"
COMPOSER, CHUNK = "composerData:", "composerConvHeaders:"
BUBBLE_BYTES = 8192  # typical


class Header(NamedTuple):
    """A chat's entry in the editor's lists, which are neither complete nor up to date."""

    title: str = ""
    workspace: str = ""
    window: Sequence[Any] = ()
    parent: str = ""
    is_subagent: bool = False


class ComposerOutline(NamedTuple):
    """What listing needs from a chat's own row."""

    stamp: str  # does not change with a draft, or with how the chat is displayed
    updated_ms: int
    messages: int
    size: int
    last_bubble: str
    workspace: str
    window: Sequence[Any]
    parent: str
    subagents: Sequence[str]


def load(database: sqlite3.Connection, id: str) -> Json:
    return obj(stored_json(database, TABLE, COMPOSER + id))


def bubble_key(id: str, bubble_id: str) -> str:
    return f"bubbleId:{id}:{bubble_id}"


def bubble_list(database: sqlite3.Connection, id: str, composer: Json) -> list[Json]:
    """The ids of a chat's bubbles, in order. The newest builds keep the list in numbered rows."""
    if inline := objects(composer.get("fullConversationHeadersOnly")):
        return inline
    chunks = (stored_bytes(database, TABLE, key) for key in keys_starting(database, TABLE, f"{CHUNK}{id}:"))
    return [entry for chunk in chunks for entry in objects(embedded(chunk))]


def survey(path: str) -> dict[str, list[Any]]:
    """The checksum and the header of every chat."""
    with read_only(path) as database:
        present = tables(database)
        if TABLE not in present:
            return {}
        keys = keys_starting(database, TABLE, COMPOSER)
        checksums = {key.removeprefix(COMPOSER): _checksum(database, key) for key in keys}
        for key in keys_starting(database, TABLE, CHUNK):
            if (id := key.removeprefix(CHUNK).rpartition(":")[0]) in checksums:
                checksums[id] = _checksum(database, key, checksums[id])
        headers: dict[str, Header] = {}
        for id, head in _heads(database, present):
            earlier = headers.get(id, Header())
            headers[id] = Header._make(new or old for new, old in zip(_header(head), earlier, strict=True))
    return {id: [str(checksum), list(headers.get(id, ()))] for id, checksum in checksums.items() if id}


def outline(path: str, id: str) -> list[Any]:
    with read_only(path) as database:
        composer = load(database, id)
        inline = objects(composer.get("conversation"))
        bubbles = inline or bubble_list(database, id, composer)
    time = unix_ms(composer.get("lastUpdatedAt")) or unix_ms(composer.get("createdAt")) or 0
    facts = [text(composer.get(key)) for key in ("name", "status", "createdOnBranch")]
    order = [text(bubble.get("bubbleId")) for bubble in bubbles]
    header = _header(composer)
    found = ComposerOutline(
        stamp=f"{time} {crc32(repr([facts, order]).encode())}",
        updated_ms=time,
        messages=len(bubbles),
        size=len(bubbles) * BUBBLE_BYTES,
        last_bubble=order[-1] if order and not inline else "",
        workspace=header.workspace,
        window=header.window,
        parent=header.parent,
        subagents=[child for child in items(composer.get("subagentComposerIds")) if text(child)],
    )
    return list(found)


def tails(path: str, outlines: dict[str, ComposerOutline]) -> dict[str, int]:
    """The checksum of each chat's last bubble, where that is a row."""
    with read_only(path) as database:
        return {
            id: _checksum(database, bubble_key(id, outline.last_bubble))
            for id, outline in outlines.items()
            if outline.last_bubble
        }


def _checksum(database: sqlite3.Connection, key: str, start: int = 0) -> int:
    try:
        return crc32(stored_bytes(database, TABLE, key) or b"", start)
    except BadFile:  # reported by whoever decodes the row
        return start + 1


def _heads(database: sqlite3.Connection, present: set[str]) -> Iterator[tuple[str, Json]]:
    """The entries of both lists, the older list first."""
    if "ItemTable" in present:
        for head in objects(optional_item(database, "composer.composerHeaders").get("allComposers")):
            yield text(head.get("composerId")), head
    if "composerHeaders" in present:
        known = columns(database, "composerHeaders")
        wanted = (n if n in known else "NULL" for n in ("composerId", "workspaceId", "isSubagent", "value"))
        query = f"SELECT {', '.join(wanted)} FROM composerHeaders"
        for id, workspace, is_subagent, value in database.execute(query):
            yield text(id), {**obj(embedded(value)), "workspaceId": workspace, "isSubagent": is_subagent}


def _header(head: Json) -> Header:
    place = obj(head, "workspaceIdentifier")
    window = folder_window(place.get("uri"))
    return Header(
        title=text(head.get("name")).strip(),
        workspace=text(place.get("id")) or text(head.get("workspaceId")),
        window=list(window) if window.cwd else [],
        parent=text(obj(head, "subagentInfo").get("parentComposerId")),
        is_subagent=head.get("isSubagent") == 1,
    )
