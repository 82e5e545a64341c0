"""The records of one rollout file, as messages.

Nearly everything is stored twice. What was said is taken from the events, which hold no injected text and no
compaction summaries; tool calls from the response items, which have them in every generation.
"""

import re
from collections.abc import Iterator

from ccfind.agents.codex.store import Part
from ccfind.agents.codex.tools import Tools
from ccfind.agents.codex.turns import is_rollback, typed_in, undone_turns
from ccfind.model import Event
from ccfind.reading.files import BadFile, reason_for
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import as_subagent, command, prompt, reply
from ccfind.reading.scan import Source
from ccfind.reading.values import Json, content_text, obj, objects, text, unix_ms

INJECTED = (
    "<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>",
    "<user_shell_command>", "<subagent_notification>", "<image ", "<image>", "</image>",
)  # fmt: skip
IDE_REQUEST = re.compile(r"^## My request for Codex:", re.MULTILINE)
SHELL_COMMAND = re.compile(r"<user_shell_command>\s*<command>(.*?)</command>(.*)", re.DOTALL)
HOLD_LIMIT = 64
EARLY_HINT = "this session is from an early Codex, whose files current releases cannot resume"


class Rollout:
    def __init__(self, part: Part, reading: Reading, source: Source, subagent: bool = False) -> None:
        self.part, self.reading, self.source, self.subagent = part, reading, source, subagent
        self.tools = Tools(reading, part.path)
        self.at_start = not reading.marks.get(part.path, [0])[0]

    def events(self) -> Iterator[tuple[int, Event | None]]:
        """Each event after a time that never runs backwards."""
        if self.part.settled and self.reading.continued:
            return
        clock = self.part.start_ms
        yield clock, None  # a merge stops here, so that of hundreds of children few are open at once
        held: list[tuple[int, Event | None]] = []  # a call waits for the record of the files it touched
        try:
            for record in self._live_records():
                time = unix_ms(record.get("timestamp"))
                clock = max(clock, time or 0)
                events = self._events_of(record, time)
                held += [(clock, event) for event in (as_subagent(events) if self.subagent else events)]
                if held and (not self.tools.running or len(held) > HOLD_LIMIT):
                    yield from held
                    held.clear()
                    self.tools.running.clear()
        except (BadFile, FileNotFoundError) as error:
            if self.part.path == self.source.path and isinstance(error, FileNotFoundError):
                raise
            self.reading.skip(self.part.path, reason_for(error))
        yield from held
        self.tools.save()

    def _records(self) -> Iterator[Json]:
        path, end, reading = self.part.path, self.part.end, self.reading
        if not self.part.settled:
            yield from reading.follow(path)
            return
        for number, record in enumerate(reading.records(path)):
            if end is not None:
                ordinal = record.get("ordinal")
                if (ordinal if isinstance(ordinal, int) else number) >= end:
                    return
                if reading.hasty and reading.state.get("opened"):
                    return
            yield record

    def _live_records(self) -> Iterator[Json]:
        """Without the turns that were rolled back."""
        reading = self.reading
        undone, foreseen = undone_turns(self.part) if self.at_start and not reading.hasty else (set(), 0)
        turn, live = 0, True
        for record in self._records():
            if is_rollback(record):
                live, foreseen = True, foreseen - 1
                if foreseen < 0 and reading.continued:
                    raise StartOver
                if foreseen < 0:  # written just now: the next pass must not build on this one
                    reading.state["files"] = None
            elif undone and typed_in(record) is not None:
                turn += 1
                live = turn not in undone
            if live:
                yield record

    def _events_of(self, record: Json, time: int | None) -> Iterator[Event]:
        payload = obj(record.get("payload"))
        at_start, self.at_start = self.at_start, False
        match record.get("type"):
            case "event_msg" if (typed := typed_in(record)) is not None:
                yield from self._prompt(typed, time)
            case "event_msg":
                yield from self._event(payload, time)
            case "response_item" if payload.get("type") == "message":
                yield from self._message(payload, time)
            case "response_item":
                yield from self.tools.response_item(payload, time)
            case "turn_context" if not self.subagent:
                self._note_turn(payload)
            case "session_meta" if at_start:
                self._note_header(payload)
            case None if at_start:
                self._note_header(record)
            case "message":  # early files have no envelope, and no events
                yield from self._early_message(record)
            case _ if "payload" not in record:
                yield from self.tools.response_item(record, None)

    def _event(self, event: Json, time: int | None) -> Iterator[Event]:
        match event.get("type"), obj(event, "item").get("type"):
            case "agent_message", _:
                yield reply(text(event.get("message")), time)
            case "item_completed", "AgentMessage":
                yield reply(content_text(event["item"].get("content"), "Text", "text"), time)
            case "item_completed", "Plan":
                yield reply(text(event["item"].get("text")), time)
            case "item_completed", "CommandExecution":
                yield from self.tools.command_ended(event["item"], time)
            case "item_completed", "FileChange":
                yield from self.tools.patch_ended(event["item"], time)
            case "exec_command_end", _:
                yield from self.tools.command_ended(event, time)
            case "patch_apply_end", _:
                yield from self.tools.patch_ended(event, time)

    def _prompt(self, typed: str, time: int | None) -> Iterator[Event]:
        if typed := IDE_REQUEST.split(typed, maxsplit=1)[-1].strip():
            self.reading.state["opened"] = True
            yield prompt(typed, time)

    def _message(self, message: Json, time: int | None) -> Iterator[Event]:
        if message.get("role") == "user":
            if shell := SHELL_COMMAND.match(content_text(message.get("content"), "input_text")):
                output = shell[2].partition("\nOutput:\n")[2].rpartition("</result>")[0]
                yield command(f"!{shell[1].strip()}", time, output.strip())
        elif message.get("role") == "assistant" and self.reading.hasty:
            # The tail that a hasty pass sees may start here, just after the reply's event.
            yield reply(content_text(message.get("content"), "output_text"), time)

    def _early_message(self, message: Json) -> Iterator[Event]:
        self.reading.hint = EARLY_HINT
        if message.get("role") == "assistant":
            yield reply(content_text(message.get("content"), "output_text"))
        elif message.get("role") == "user":
            parts = [text(part.get("text")) for part in objects(message.get("content"))]
            for part in parts:
                if part.startswith("<environment_context>"):
                    self._note_environment(part)
            yield from self._prompt("\n".join(p for p in parts if p and not p.startswith(INJECTED)), None)

    def _note_header(self, header: Json) -> None:
        if self.subagent or header.get("id") != self.source.id:
            return  # a fork's base has a header too
        reading = self.reading
        reading.created_ms = reading.created_ms or unix_ms(header.get("timestamp"))
        reading.cwd = text(header.get("cwd")) or reading.cwd
        reading.branch = text(obj(header, "git").get("branch")) or None

    def _note_turn(self, context: Json) -> None:
        self.reading.cwd = text(context.get("cwd")) or self.reading.cwd
        if approval := context.get("approval_policy"):
            sandbox = obj(context, "sandbox_policy")
            unconfined = "danger-full-access" in (sandbox.get("type"), sandbox.get("mode"))
            self.reading.yolo = approval == "never" and unconfined

    def _note_environment(self, context: str) -> None:
        facts = dict(re.findall(r"<(cwd|approval_policy|sandbox_mode)>(.*?)</\1>", context))
        self._note_turn({**facts, "sandbox_policy": {"type": facts.get("sandbox_mode")}})
