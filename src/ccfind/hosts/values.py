"""A host's JSON as values. Nothing in it is trusted: what has the wrong type is left out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from ccfind import agents
from ccfind.model import Hit, Kind, Message, Role, Session, Status, ToolCall
from ccfind.reading.files import BadFile
from ccfind.reading.values import YEAR_2200_MS, Json, items, loads, obj, objects, text

KEY = re.compile("[0-9a-z]{1,32}")  # the one thing of a host's that is ever put into a command
LONGEST_NAME, LONGEST_PROMPT = 2000, 100_000
MOST_COUNTED = 10**9
BEST_SCORE = 2.9999


def records(printed: bytes) -> Iterator[Json]:
    """Yield a record for each line, which is empty if the line is not a JSON object."""
    for line in filter(None, printed.split(b"\n")):
        record = {}
        with suppress(BadFile):
            record = obj(loads(line)) if line.startswith(b"{") else {}
        yield record


def session(record: Json, host: str) -> Session | None:
    key, agent, get = text(record.get("key")), text(record.get("agent")), record.get
    if not KEY.fullmatch(key) or agent not in agents.TABLE:
        return None
    thread = text(get("thread"))
    return Session(
        key=f"{key}@{host}",
        agent=agent,
        id=_name(get("id")),
        title=_name(get("title")),
        first_prompt=text(get("first_prompt"))[:LONGEST_PROMPT] or None,
        cwd=_name(get("cwd")) or None,
        branch=_name(get("branch")) or None,
        created_ms=number(get("created_ms"), YEAR_2200_MS) or 0,
        updated_ms=number(get("updated_ms"), YEAR_2200_MS) or 0,
        message_count=number(get("message_count")) or 0,
        path=_name(get("path")),
        yolo=record["yolo"] if isinstance(get("yolo"), bool) else None,
        lost=get("lost") is True,
        kept=get("kept") is True,
        model=_name(get("model")) or None,
        bytes=number(get("bytes"), 1 << 60) or 0,
        automated=get("automated") is True,
        thread=f"{thread}@{host}" if KEY.fullmatch(thread) else None,
        tags=[tag for tag in map(_name, items(get("tags"))[:200]) if tag],
        pinned=get("pinned") is True,
        hidden=get("hidden") is True,
        host=host,
    )


def hit(record: Json, host: str) -> Hit | None:
    if not (found := session(record, host)):
        return None
    score = record.get("score")
    return Hit(
        found,
        " ".join(_name(record.get("snippet")).split()),
        matched_messages=indexes(record),
        score=float(min(score, BEST_SCORE)) if isinstance(score, int | float) and score >= 0 else None,
        missing=[word for word in map(_name, items(record.get("missing"))[:200]) if word],
        by_meaning=record.get("by_meaning") is True,
    )


def indexes(record: Json) -> list[int]:
    return [index for index in items(record.get("matched_messages")) if number(index) is not None]


def messages(record: Json, agent: str) -> list[tuple[int, Message]]:
    """Return the numbered messages of a record, without any that are out of order."""
    found: list[tuple[int, Message]] = []
    for item in objects(record.get("messages")):
        index, role, kind = number(item.get("index")), item.get("role"), item.get("kind")
        if index is None or (found and index <= found[-1][0]):
            continue
        message = Message(
            role if role in get_args(Role) else "system",  # type: ignore[arg-type]
            kind if kind in get_args(Kind) else "reply",  # type: ignore[arg-type]
            text(item.get("text")),
            number(item.get("timestamp_ms"), YEAR_2200_MS),
            [_call(call, agent) for call in objects(item.get("tool_calls"))],
        )
        found.append((index, message))
    return found


def number(value: object, limit: int = MOST_COUNTED) -> int | None:
    return value if type(value) is int and 0 <= value < limit else None


def _call(record: Json, agent: str) -> ToolCall:
    status: Status = record["status"] if record.get("status") in get_args(Status) else "done"
    output = record["output"] if isinstance(record.get("output"), str) else None
    return agents.load(agent).tools.call(_name(record.get("name")), record.get("input"), None, output, status)


def _name(value: object) -> str:
    return value[:LONGEST_NAME] if isinstance(value, str) else ""
