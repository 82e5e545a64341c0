"""Rebuilding a chat's document from the log of changes made to it."""

from typing import Any

from ccfind.reading.lines import Reading
from ccfind.reading.values import Json, items, obj

WHOLE, SET, PUSH, DELETE = range(4)
KEYSTROKES = (b'{"kind":1,"k":["inputState"',)
GAP_LIMIT = 1024  # the editor compacts a log of more lines, so no more can be lost


def replay(path: str, reading: Reading) -> Json:
    document: Json = {}
    for change in reading.records(path, KEYSTROKES):
        if change.get("kind") == WHOLE:
            document = obj(change.get("v"))
            continue
        try:
            _apply(change, document)
        except (LookupError, TypeError, ValueError):
            reading.skip(path, "line is not a change that fits the chat")
    return document


def _apply(change: Json, document: Json) -> None:
    *parents, last = items(change["k"])
    holder: Any = document
    for key, following in zip(parents, change["k"][1:], strict=True):
        holder = _child(holder, key, [] if isinstance(following, int) else {})
    if change["kind"] == PUSH:
        array = _child(holder, last, [])
        if change.get("i") is not None:
            del array[change["i"] :]
        array += items(change.get("v"))
    elif change["kind"] in (SET, DELETE):
        _child(holder, last, None)
        holder[last] = change.get("v") if change["kind"] == SET else None
    else:
        raise ValueError


def _child(holder: Any, key: Any, empty: Any) -> Any:
    """The value under a key, made if it is missing, so that lines after a damaged one find their places."""
    if isinstance(holder, dict):
        holder.setdefault(key)
    elif isinstance(holder, list) and 0 <= key < len(holder) + GAP_LIMIT:
        holder += [None] * (key + 1 - len(holder))
    else:
        raise LookupError
    if holder[key] is None:
        holder[key] = empty
    return holder[key]
