"""Taking in one session: its reader's events become entries of text and a summary."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from ccfind import agents
from ccfind.index.blocks import WINDOW, Block, Damaged, Entry, Lane, dump_json, in_blocks
from ccfind.model import Message, ToolCall, ToolOutput, leaves
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Source

TITLE_LENGTH = 200
FIRST_PROMPT_LENGTH = 4000
MOST_FILES = 20_000
DEEPEST_INPUT = 100
TYPED = ("prompt", "command")


class Summary(NamedTuple):
    """All that the catalog holds about a session, apart from its text."""

    agent: str
    id: str
    root: str
    path: str
    stamp: str
    listed: bool = False
    title: str | None = None
    opening: str = ""  # serves as the title if there is no other
    first_prompt: str | None = None
    cwd: str | None = None
    branch: str | None = None
    created_ms: int = 0
    updated_ms: int = 0
    message_count: int = 0
    yolo: bool | None = None
    lost: bool = False
    launch: str = "{}"
    labels: str | None = None
    problems: str | None = None
    files: str = ""  # a line each: "w" if it was changed or else "r", and then the path
    anchors: str = ""


@dataclass(slots=True)
class Tally:
    messages: int = 0
    spoken: int = 0
    has_substance: bool = False
    first_prompt: str | None = None
    first_command: str | None = None
    first_ms: int | None = None
    last_ms: int | None = None
    files: dict[str, bool] = field(default_factory=dict)
    awaited: dict[str, list[int]] = field(default_factory=dict)  # call id: its message, its place there


class Intake:
    def __init__(self, agent: str, source: Source, cursor: bytes | None = None, hasty: bool = False) -> None:
        """With the `cursor` of an earlier intake, it goes on from there if the files have only grown."""
        self.agent, self.source = agent, source
        self.reading, self.tally, self.cost = Reading(hasty=hasty), Tally(), source.size
        if cursor:
            import json

            try:
                path, facts, counts = json.loads(cursor)
                earlier, tally = Reading(**facts), Tally(**counts)
                unread = earlier.unread_bytes() if path == source.path else None
            except (ValueError, TypeError, AttributeError) as error:
                raise Damaged(str(error)) from error
            if unread is not None:
                earlier.continued = True
                self.reading, self.tally, self.cost = earlier, tally, unread

    def run(self) -> None:
        """Read for the summary alone."""
        for event in agents.load(self.agent).events(self.source, self.reading):
            if isinstance(event, Message):
                self._count(event)

    def entries(self) -> Iterator[tuple[Lane, Entry, str]]:
        tally, awaited = self.tally, self.tally.awaited
        prompts, replies, tools = Lane
        for event in agents.load(self.agent).events(self.source, self.reading):
            index = tally.messages
            if isinstance(event, ToolOutput):
                call = awaited.pop(event.call_id, None)
                if call and index - call[0] <= WINDOW:
                    yield tools, [index - 1, call[0], "output", call[1]], event.text
                    continue
                if not event.text:
                    continue
                event = Message("assistant", "tool", "", None, [ToolCall("tool", None, event.text)])
            self._count(event)
            lane = prompts if event.kind in TYPED else replies if event.text else tools
            yield lane, [index, index, "message", event.role, event.kind, event.timestamp_ms], event.text
            for place, tool in enumerate(event.tool_calls):
                arguments, searched = _input_of(tool)
                yield tools, [index, index, "input", tool.name, arguments], searched
                if tool.output is not None:
                    yield tools, [index, index, "output", place], tool.output
                elif tool.id:
                    awaited[tool.id] = [index, place]
                    if len(awaited) > 16 * WINDOW:
                        del awaited[next(iter(awaited))]

    def blocks(self) -> Iterator[Block]:
        return in_blocks(self.entries())

    def cursor(self) -> bytes | None:
        """What a later intake needs to go on from here."""
        if not (agents.load(self.agent).appends and self.reading.marks):
            return None
        # Anchors are many, and the catalog adds each pass's to those that it has.
        return dump_json([self.source.path, _values(self.reading) | {"anchors": ""}, _values(self.tally)])

    def summary(self) -> Summary:
        source, reading, tally = self.source, self.reading, self.tally
        listed = tally.has_substance and not reading.hidden
        updated_ms = tally.last_ms or reading.updated_ms or source.modified_ms
        argv = agents.load(self.agent).resume(source, reading) if listed else []
        return Summary(
            *(self.agent, source.id, source.root, source.path, source.stamp, listed),
            title=_one_line(reading.title or "") or None,
            opening=_one_line(tally.first_prompt or tally.first_command or "") or "(no prompt)",
            first_prompt=tally.first_prompt,
            cwd=reading.cwd or None,
            branch=reading.branch or None,
            created_ms=min(reading.created_ms or tally.first_ms or updated_ms, updated_ms),
            updated_ms=updated_ms,
            message_count=tally.spoken,
            yolo=reading.yolo,
            lost=reading.lost,
            launch=dump_json({"argv": argv, "hint": reading.hint, "remote": reading.remote}).decode(),
            files="".join(f"{'w' if changed else 'r'}{path}\n" for path, changed in tally.files.items()),
            labels=dump_json(reading.labels).decode() if reading.labels else None,
            anchors=reading.anchors,
            problems=dump_json(reading.skipped).decode() if reading.skipped else None,
        )

    def _count(self, message: Message) -> None:
        tally, kind, time = self.tally, message.kind, message.timestamp_ms
        tally.messages += 1
        if time and (tally.first_ms is None or time < tally.first_ms):
            tally.first_ms = time
        if kind == "command":
            # Opening a chat to type /exit is no activity, and /clear ended the chat before this one.
            if tally.first_command is None and message.text.startswith("/") and message.text != "/clear":
                tally.first_command = message.text[:FIRST_PROMPT_LENGTH]
            return
        if time and time > (tally.last_ms or 0):
            tally.last_ms = time
        if kind == "prompt" and tally.first_prompt is None:
            tally.first_prompt = message.text[:FIRST_PROMPT_LENGTH]
        tally.spoken += kind == "prompt" or kind == "reply"
        tally.has_substance = tally.has_substance or kind in ("prompt", "reply", "tool")
        for call in message.tool_calls:
            for path in call.files:
                if len(tally.files) < MOST_FILES and "\n" not in path:
                    tally.files[path] = call.changes_files or tally.files.get(path, False)


def _values(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def _one_line(text: str) -> str:
    line = " ".join(text[:FIRST_PROMPT_LENGTH].split())
    return line if len(line) <= TITLE_LENGTH else f"{line[: TITLE_LENGTH - 1].rstrip()}…"


def _input_of(call: ToolCall) -> tuple[object, str]:
    """What is kept of a call's input, and what is searched."""
    try:  # nearly every input is a few named strings
        return call.input, "\n".join(call.input.values())  # type: ignore[attr-defined]
    except (AttributeError, TypeError):
        searched = leaves(call.input)
    level = [call.input]
    for _ in range(DEEPEST_INPUT):
        inner = (v.values() if isinstance(v, dict) else v for v in level if isinstance(v, dict | list))
        if not (level := [item for values in inner for item in values]):
            return call.input, searched
    return searched, searched  # nested too deep to be encoded again
