"""A message as one row, or as JSON."""

from functools import lru_cache

from ccfind.model import Message, MessageHit, Session
from ccfind.render.calls import Calls
from ccfind.render.rows import SESSION_FIELDS, Cell, RowType
from ccfind.render.text import one_line
from ccfind.render.times import local

SNIPPET_LENGTH = 200
_calls_of = lru_cache(1)(Calls)


def message_object(session: Session, index: int, message: Message) -> dict[str, object]:
    return {
        "index": index,
        "role": message.role,
        "kind": message.kind,
        "text": message.text,
        "timestamp_ms": message.timestamp_ms,
        "tool_calls": _call_objects(session, message),
    }


def _call_objects(session: Session, message: Message) -> list[dict[str, object]]:
    command = _calls_of(session).command
    return [
        {"name": c.name, "input": c.input, "output": c.output, "command": command(c)}
        for c in message.tool_calls
    ]


def _line(hit: MessageHit, most: int | None = None) -> Cell:
    """Return a message as one cell: the place that matched, or else its text and each call's summary."""
    if hit.snippet:
        return Cell(hit.snippet, hit.spans)
    line, calls = one_line(hit.message.text[: most and 4 * most]), hit.message.tool_calls
    if calls:
        gists = [f"{one_line(call.name)} {_calls_of(hit.session).gist(call)}" for call in calls]
        line = " ▸ ".join([line, *gists] if line else gists).strip()
    return Cell(f"{line[: most - 1]}…" if most and len(line) > most else line)


_JSON = ("key", "index", "time", "role", "kind", "text", "timestamp_ms", "tool_calls", "snippet", "score")
MESSAGES = RowType(
    columns=("key", "index", "time", "role", "kind", "text"),
    json=_JSON,
    fields=(*_JSON, *SESSION_FIELDS[1:]),
    values={
        "key": lambda hit: hit.session.key,
        "time": lambda hit: (ms := hit.message.timestamp_ms) and local(ms),
        "role": lambda hit: hit.message.role,
        "kind": lambda hit: hit.message.kind,
        "text": lambda hit: hit.message.text,
        "timestamp_ms": lambda hit: hit.message.timestamp_ms,
        "tool_calls": lambda hit: _call_objects(hit.session, hit.message),
        "snippet": lambda hit: one_line(_line(hit, SNIPPET_LENGTH).text),
    },
    cells={
        "text": _line,
        "snippet": lambda hit: _line(hit, SNIPPET_LENGTH),
        "tool_calls": lambda hit: Cell(one_line(",".join(call.name for call in hit.message.tool_calls))),
    },
)
