"""Grok's display log: a stream of chunks and tool updates, in which rewound turns stay."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ccfind.agents.grok.tools import ACTIONS, TOOLS
from ccfind.model import FileTouch, Kind, Message, Status, ToolCall, leaves
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.files import mentions
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, prompt, reply
from ccfind.reading.values import Json, content_text, obj, objects, text, unix_ms

USER, AGENT = "user_message_chunk", "agent_message_chunk"
ENDINGS = ("turn_completed", "rewind_marker")
ANSWERING = (AGENT, "agent_thought_chunk", "tool_call", "turn_completed")
KNOWN = frozenset({
    USER, *ENDINGS, *ANSWERING, "tool_call_update", "plan", "available_commands_update",
    "current_mode_update", "config_option_update", "session_info_update", "usage_update", "hook_execution",
    "retry_state", "subagent_spawned", "subagent_finished", "task_backgrounded", "task_completed",
    "compaction_checkpoint", "auto_compact_started", "auto_compact_completed", "session_recap",
})  # fmt: skip
CALLS_HELD = 16


@dataclass(slots=True)
class PendingMessage:
    """A message that later updates may still add to."""

    kind: Kind | None = None
    time: int | None = None
    turn: object = None
    chunks: list[str] = field(default_factory=list)
    calls: dict[str, ToolCall] = field(default_factory=dict)

    def finished(self) -> Iterator[Message]:
        said = "".join(self.chunks)
        if self.kind == "reply":
            yield reply(said, self.time, list(self.calls.values()))
        elif said.strip():
            yield (prompt if self.kind == "prompt" else command)(said.strip(), self.time)


def read(path: str, reading: Reading) -> Iterator[Event]:
    draft = PendingMessage()
    for time, update in _surviving(path, reading):
        name, id = update.get("sessionUpdate"), text(update.get("toolCallId"))
        if _begins_message(update, draft):
            yield from draft.finished()
            draft = PendingMessage(_kind(update), time, _meta(update).get("promptIndex"))
        if name == USER:
            draft.chunks.append(_typed(update))
            if model := text(_meta(update).get("modelId")):
                yield Facts(model=model)
        elif name == AGENT:
            draft.chunks.append(_chunk(update))
        elif name == "tool_call":
            tool = obj(update, "_meta", "x.ai/tool").get("name") or update.get("title")
            draft.calls[id] = _updated(TOOLS.call(tool, update.get("rawInput"), id), update)
        elif name == "tool_call_update" and id in draft.calls:
            draft.calls[id] = _updated(draft.calls[id], update)
        elif name == "tool_call_update" and _has_ended(update) and (output := _output(update)):
            yield ToolOutput(id, output, _status(update))
        else:
            yield from reading.unknown(path, name, KNOWN, update)
    yield from draft.finished()


def _begins_message(update: Json, draft: PendingMessage) -> bool:
    match update.get("sessionUpdate"):
        case "user_message_chunk":
            same_turn = draft.turn == _meta(update).get("promptIndex")
            return draft.kind in (None, "reply") or not same_turn or "bashCommand" in _meta(update)
        case "agent_message_chunk":
            return draft.kind != "reply" or bool(draft.calls)
        case "tool_call":
            return draft.kind != "reply" or len(draft.calls) >= CALLS_HELD
        case "agent_thought_chunk":
            return draft.kind != "reply"
        case name:
            return name in ENDINGS


def _kind(update: Json) -> Kind | None:
    if update["sessionUpdate"] != USER:
        return None if update["sessionUpdate"] in ENDINGS else "reply"
    meta = _meta(update)
    return "command" if "bashCommand" in meta or text(meta.get("displayText")).startswith("/") else "prompt"


def _meta(update: Json) -> Json:
    return obj(update, "content", "_meta") | obj(update, "_meta")


def _chunk(update: Json) -> str:
    content = update.get("content")
    return text(obj(content).get("text")) or content_text(content)


def _typed(update: Json) -> str:
    meta = _meta(update)
    if meta.get("hideFromScrollback"):
        return ""
    if "bashCommand" in meta:
        return f"!{(text(meta['bashCommand']) or _chunk(update)).removeprefix('!').strip()}"
    return text(meta.get("displayText")) or _chunk(update)


def _updated(call: ToolCall, update: Json) -> ToolCall:
    diffs = [block for block in objects(update.get("content")) if block.get("type") == "diff"]
    action = "edit" if diffs else ACTIONS.get(text(update.get("kind")), call.action)
    arguments = call.input or update.get("rawInput") or (diffs[0] if diffs else call.input)
    output = _output(update) or call.output  # each update repeats all output so far
    later = TOOLS.call(call.name, arguments, call.id, output, _status(update), action)
    named = [text(place.get("path")) for place in diffs or objects(update.get("locations"))]
    paths = [file.path for file in later.files or call.files] or list(filter(None, named))
    return later._replace(
        files=[FileTouch(path, action == "edit" or (path, True) in later.files) for path in paths]
    )


def _status(update: Json) -> Status:
    return "failed" if update.get("status") == "failed" else "done"


def _has_ended(update: Json) -> bool:
    return update.get("status") in ("completed", "failed")


def _output(update: Json) -> str:
    shown = [block["content"] for block in objects(update.get("content")) if "content" in block]
    if shown:
        return content_text(shown)
    raw = update.get("rawOutput")
    # The rest of a command's result is its output once more, as a list of bytes.
    return leaves(obj(raw).get("output_for_prompt", raw))


def _updates(path: str, reading: Reading) -> Iterator[tuple[int | None, Json]]:
    for record in reading.records(path):
        yield unix_ms(record.get("timestamp")), obj(record, "params", "update")


def _surviving(path: str, reading: Reading) -> Iterator[tuple[int | None, Json]]:
    undone = _undone(path)[::-1] if mentions(path, b'"rewind_marker"') else []
    for number, entry in enumerate(_updates(path, reading)):
        while undone and number >= undone[-1].stop:
            undone.pop()
        if not undone or number not in undone[-1]:
            yield entry


def _undone(path: str) -> list[range]:
    """The numbers of the updates that rewinds took back, in order."""
    undone: list[range] = []
    turns: list[tuple[int, int]] = []  # prompt index, first update
    numbered = typing = False
    for number, (_, update) in enumerate(_updates(path, Reading())):
        name, target = update.get("sessionUpdate"), update.get("target_prompt_index")
        if name == USER:
            index = _meta(update).get("promptIndex")
            if isinstance(index, int):
                turns.append((index, number))
                numbered = True
            elif not (numbered or typing or "bashCommand" in _meta(update)):  # early logs: count them
                turns.append((len(turns), number))
            typing = "bashCommand" not in _meta(update)
        elif name == "rewind_marker" and isinstance(target, int):
            start, typing = number, False
            while turns and turns[-1][0] >= target:
                start = turns.pop()[1]
            undone = [*(span for span in undone if span.start < start), range(start, number)]
        elif name in ANSWERING:
            typing = False
    return undone
