"""Antigravity's database of protobuf steps. Only the fields of prompts and replies are known."""

import re
from collections.abc import Iterator

from ccfind.agents.antigravity.log import request_in
from ccfind.agents.database import read_only, tables
from ccfind.agents.files import BadFile
from ccfind.agents.messages import prompt, reply
from ccfind.agents.reading import Reading
from ccfind.agents.values import unix_ms
from ccfind.model import Message

PROMPT, REPLY, DONE = 14, 15, 3
TEXT_AT = {PROMPT: (19, 2), REPLY: (20, 1)}
SECONDS_AT = (5, 1, 1)
WORKSPACE_AT = (1, 1)

VARINT, SIZED = 0, 2
FIXED_WIDTHS = {1: 8, 5: 4}


def read(path: str, reading: Reading) -> Iterator[Message]:
    query = "SELECT step_type, step_payload FROM steps WHERE step_type IN (?, ?) AND status = ? ORDER BY idx"
    with read_only(path) as database:
        for kind, payload in database.execute(query, [PROMPT, REPLY, DONE]):
            try:
                said, time = _text(payload, *TEXT_AT[kind]), unix_ms(_field(payload, *SECONDS_AT))
            except BadFile as error:
                reading.skip(path, f"step is {error}")
                continue
            yield prompt(request_in(said), time) if kind == PROMPT else reply(said, time)


def workspace(path: str) -> str | None:
    from urllib.parse import unquote

    with read_only(path) as database:
        if "trajectory_metadata_blob" not in tables(database):
            return None
        row = database.execute("SELECT data FROM trajectory_metadata_blob WHERE id = 'main'").fetchone()
    uri = _text(row[0], *WORKSPACE_AT) if row else ""
    if not uri.startswith("file://"):
        return None
    return re.sub("^/(?=[A-Za-z]:)", "", unquote(uri.removeprefix("file://")))


def _text(message: object, *numbers: int) -> str:
    value = _field(message, *numbers)
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else ""


def _field(message: object, *numbers: int) -> object:
    """The value reached by following field numbers into nested messages."""
    for wanted in numbers:
        if not isinstance(message, bytes):
            return None
        message = next((value for number, value in _fields(message) if number == wanted), None)
    return message


def _fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == VARINT:
            value, at = _varint(message, at)
            yield number, value
            continue
        size, at = _varint(message, at) if wire_type == SIZED else (FIXED_WIDTHS.get(wire_type, -1), at)
        if not 0 <= size <= len(message) - at:
            raise BadFile("not valid protobuf")
        yield number, message[at : at + size]
        at += size


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise BadFile("not valid protobuf")
