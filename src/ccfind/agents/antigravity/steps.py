"""Antigravity's database of protobuf steps. Only the fields of prompts and replies are known."""

from collections.abc import Iterator

from ccfind.agents.antigravity.log import request_in
from ccfind.model import Message
from ccfind.reading.database import read_only, tables
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.protobuf import field_at
from ccfind.reading.values import unix_ms, uri_path

PROMPT, REPLY, DONE = 14, 15, 3
TEXT_AT = {PROMPT: (19, 2), REPLY: (20, 1)}
SECONDS_AT = (5, 1, 1)
WORKSPACE_AT = (1, 1)


def read(path: str, reading: Reading) -> Iterator[Message]:
    query = "SELECT step_type, step_payload FROM steps WHERE step_type IN (?, ?) AND status = ? ORDER BY idx"
    with read_only(path) as database:
        for kind, payload in database.execute(query, [PROMPT, REPLY, DONE]):
            try:
                said, time = _text(payload, *TEXT_AT[kind]), unix_ms(field_at(payload, *SECONDS_AT))
            except BadFile as error:
                reading.skip(path, f"step is {error}")
                continue
            yield prompt(request_in(said), time) if kind == PROMPT else reply(said, time)


def workspace(path: str) -> str | None:
    with read_only(path) as database:
        if "trajectory_metadata_blob" not in tables(database):
            return None
        row = database.execute("SELECT data FROM trajectory_metadata_blob WHERE id = 'main'").fetchone()
    uri = _text(row[0], *WORKSPACE_AT) if row else ""
    return uri_path(uri) if uri.startswith("file://") else None


def _text(message: object, *numbers: int) -> str:
    value = field_at(message, *numbers)
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else ""
