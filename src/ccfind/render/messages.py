"""A message as one row, or as JSON."""

from ccfind.model import Message, MessageHit
from ccfind.render.rows import SESSION_FIELDS, Cell, RowType
from ccfind.render.text import one_line
from ccfind.render.times import local
from ccfind.render.transcript import gist

SNIPPET_LENGTH = 200


def message_object(index: int, message: Message) -> dict[str, object]:
    return {
        "index": index,
        "role": message.role,
        "kind": message.kind,
        "text": message.text,
        "timestamp_ms": message.timestamp_ms,
        "tool_calls": _call_objects(message),
    }


def _call_objects(message: Message) -> list[dict[str, object]]:
    return [{"name": call.name, "input": call.input, "output": call.output} for call in message.tool_calls]


def _line(hit: MessageHit, most: int | None = None) -> Cell:
    """The place that matched, else what was said and then the gist of each call."""
    if hit.snippet:
        return Cell(hit.snippet, hit.spans)
    message, folder = hit.message, f"{hit.session.cwd}/"
    calls = (f"{one_line(call.name)} {gist(call).removeprefix(folder)}" for call in message.tool_calls)
    line = " ▸ ".join(filter(None, [one_line(message.text[: most and 4 * most]), *calls])).strip()
    return Cell(f"{line[: most - 1]}…" if most and len(line) > most else line)


_JSON = ("key", "index", "time", "role", "kind", "text", "timestamp_ms", "tool_calls", "snippet", "score")
MESSAGES = RowType(
    columns=("key", "index", "time", "role", "kind", "text"),
    json=_JSON,
    fields=(*_JSON, *SESSION_FIELDS[1:]),
    values={
        "time": lambda hit: (ms := hit.message.timestamp_ms) and local(ms),
        "role": lambda hit: hit.message.role,
        "kind": lambda hit: hit.message.kind,
        "text": lambda hit: hit.message.text,
        "timestamp_ms": lambda hit: hit.message.timestamp_ms,
        "tool_calls": lambda hit: _call_objects(hit.message),
        "snippet": lambda hit: one_line(_line(hit, SNIPPET_LENGTH).text),
    },
    cells={
        "text": _line,
        "snippet": lambda hit: _line(hit, SNIPPET_LENGTH),
        "tool_calls": lambda hit: Cell(one_line(",".join(call.name for call in hit.message.tool_calls))),
    },
)
