"""The records of one rollout file, as messages.

Nearly everything is stored twice. What was said is taken from the events, which hold no injected text and no
compaction summaries; tool calls from the response items, which have them in every generation.
"""

import re
from collections.abc import Iterator

from ccfind.agents.codex.calls import Calls
from ccfind.agents.codex.store import Part
from ccfind.agents.codex.turns import ROLLED_BACK, has_message_events, typed_in, undone_turns
from ccfind.agents.codex.typed import INJECTED, PLAN, typed_part
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import BadFile, reason_for
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import as_subagent, command, plan_title, prompt, reply, summary
from ccfind.reading.scan import Source
from ccfind.reading.values import Json, content_text, obj, objects, text, unix_ms

SHELL_COMMAND = r"(?s)<user_shell_command>\s*<command>(.*?)</command>(.*)"
IMPORTED_TURN, IMPORTED = "external-import-turn-", "<EXTERNAL SESSION IMPORTED>"
EARLY_HINT = "this session is from an early Codex, whose files current releases cannot resume"
BULK = ("token_count", "reasoning")
RECORDS = frozenset({"session_meta", "token_usage_record", "turn_context", "world_state"})
ITEMS = frozenset({
    "compaction", "custom_tool_call", "custom_tool_call_output", "function_call", "function_call_output",
    "ghost_snapshot", "image_generation_call", "local_shell_call", "reasoning", "tool_search_call",
    "tool_search_output", "web_search_call",
})  # fmt: skip
EVENTS = frozenset({
    "agent_reasoning", "agent_reasoning_raw_content", "collab_agent_interaction_end",
    "collab_agent_spawn_end", "collab_close_end", "collab_resume_end", "collab_waiting_end",
    "context_compacted", "dynamic_tool_call_request", "dynamic_tool_call_response", "entered_review_mode",
    "error", "exited_review_mode", "mcp_tool_call_end", "task_complete", "thread_rolled_back",
    "thread_settings_applied", "turn_aborted", "user_message", "view_image_tool_call", "web_search_end",
    "CollabAgentToolCall", "ContextCompaction", "McpToolCall", "Reasoning", "WebSearch",
})  # fmt: skip


class Rollout:
    def __init__(self, part: Part, reading: Reading, source: Source, subagent: bool = False) -> None:
        self.part, self.reading, self.source, self.subagent = part, reading, source, subagent
        self.calls = Calls(reading, part.path)
        self.at_start = not reading.marks.get(part.path, [0])[0]
        self.seen: Json = {} if subagent else reading.state
        self.eventless: list[str] = reading.state.setdefault("eventless", [])  # such files, by path

    def events(self) -> Iterator[tuple[int, Event | None]]:
        """Each event after a time that never runs backwards."""
        if self.part.settled and self.reading.continued:
            return
        clock = self.part.start_ms
        yield clock, None  # a merge stops here, so that of hundreds of children few are open at once
        try:
            self._look_for_events()
            for record in self._live_records():
                time = unix_ms(record.get("timestamp"))
                clock = max(clock, time or 0)
                events = self._events_of(record, time)
                for event in as_subagent(events) if self.subagent else events:
                    yield clock, event
        except (BadFile, FileNotFoundError) as error:
            if self.part.path == self.source.path and isinstance(error, FileNotFoundError):
                raise
            self.reading.skip(self.part.path, reason_for(error))
        yield from ((clock, event) for event in self.calls.close())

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
                if reading.ends_only and reading.opened:
                    return
            yield record

    def _live_records(self) -> Iterator[Json]:
        """Without the turns that were rolled back, and without the bulk that says nothing."""
        reading = self.reading
        undone, foreseen = undone_turns(self.part) if self.at_start and not reading.ends_only else (set(), 0)
        turn, live = 0, True
        for record in self._records():
            payload = record.get("payload")
            kind = payload.get("type") if type(payload) is dict else None
            if kind in BULK:
                continue
            if kind == ROLLED_BACK:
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
            case "event_msg":
                yield from self._event(record, payload, time)
            case "response_item" if payload.get("type") == "message":
                yield from self._message(payload, time)
            case "response_item":
                self.reading.expect(self.part.path, payload.get("type"), ITEMS)
                yield from self.calls.response_item(payload, time)
            case "compacted":  # empty where OpenAI's server wrote it, which encrypts it
                yield summary(
                    re.sub(r"\AAnother language model started.*\n", "", text(payload.get("message")))
                )
            case "turn_context":
                yield _turn_facts(payload)
            case "session_meta" if at_start:
                yield from self._header(payload)
            case None:
                yield from self._header(record) if at_start else ()
            case "message":  # early files have no envelope, and no events
                yield Facts(hint=EARLY_HINT)
                yield from self._message(record, None)
            case kind if "payload" not in record:
                self.reading.expect(self.part.path, kind, ITEMS)
                yield from self.calls.response_item(record, None)
            case kind:
                self.reading.expect(self.part.path, kind, RECORDS)

    def _event(self, record: Json, event: Json, time: int | None) -> Iterator[Event]:
        item = obj(event, "item") if event.get("type") == "item_completed" else event
        match item.get("type"):
            case "user_message" | "UserMessage" if (typed := typed_in(record)) is not None:
                yield from self._prompt(typed, time)
            case "agent_message" | "AgentMessage":
                yield from self._reply(
                    text(item.get("message")) or content_text(item.get("content"), "Text", "text"), time
                )
            case "Plan":
                yield from self._reply(text(item.get("text")), time)
            case "exec_command_end" | "CommandExecution":
                yield from self.calls.command_ended(item, time)
            case "patch_apply_end" | "FileChange":
                yield from self.calls.patch_ended(item, time)
            case "thread_goal_updated":  # it comes again with each change of status
                if (goal := text(obj(item, "goal").get("objective")).strip()) != self.seen.get("goal"):
                    self.seen["goal"] = goal
                    yield from self._prompt(goal, time)
            case "thread_goal_cleared":
                self.seen["goal"] = None
            case "thread_name_updated":
                self.seen["name"] = text(item.get("thread_name")).strip()
            case "task_started":
                self.seen["importing"] = text(item.get("turn_id")).startswith(IMPORTED_TURN)
            case kind:
                self.reading.expect(self.part.path, kind, EVENTS)

    def _look_for_events(self) -> None:
        path = self.part.path
        if self.at_start and path not in self.eventless:
            self.eventless.append(path)
        if path in self.eventless and has_message_events(path):
            self.eventless.remove(path)
            if not self.at_start and self.reading.state.get("took items"):
                raise StartOver

    def _prompt(self, sent: str, time: int | None) -> Iterator[Event]:
        yield from self.calls.settle(new_turn=True)
        if typed := typed_part(sent):
            self.seen["has own turn"] = self.seen.get("has own turn") or not self.seen.get("importing")
            self.seen.setdefault(
                "opening", plan_title(typed.partition("\n")[2]) if typed.startswith(PLAN) else ""
            )
            yield prompt(typed, time)

    def _reply(self, said: str, time: int | None) -> Iterator[Event]:
        yield from self.calls.settle()
        if said.strip() == IMPORTED:
            self.seen["importing"] = False
            self.seen["has own turn"] = False  # whatever came before was copied
        else:
            yield reply(said, time)

    def _message(self, message: Json, time: int | None) -> Iterator[Event]:
        """What the model saw. It stands in for the events only in a file that has none."""
        role, content = message.get("role"), message.get("content")
        stands_in = self.part.path in self.eventless
        if role == "user" and (shell := re.match(SHELL_COMMAND, content_text(content, "input_text"))):
            output = shell[2].partition("\nOutput:\n")[2].rpartition("</result>")[0]
            yield command(f"!{shell[1].strip()}", time, output.strip())
        elif role == "user" and stands_in:
            parts = [text(part.get("text")) for part in objects(content)] or [text(content)]
            yield from (
                _environment(part) for part in parts if part.startswith("<environment_context>") and not time
            )
            if typed := "\n".join(part for part in parts if part and not part.lstrip().startswith(INJECTED)):
                self.reading.state["took items"] = True
                yield from self._prompt(typed, time)
        # The tail that a pass over the ends sees may start here, just after the reply's event.
        elif role == "assistant" and (stands_in or self.reading.ends_only):
            self.reading.state["took items"] = True
            yield from self._reply(content_text(content, "output_text"), time)

    def _header(self, header: Json) -> Iterator[Facts]:
        if header.get("id") == self.source.id or self.source.orphan:  # a fork's base has a header too
            created_ms = self.seen.setdefault("created", unix_ms(header.get("timestamp")))
            branch = text(obj(header, "git").get("branch"))
            yield Facts(cwd=text(header.get("cwd")) or None, branch=branch, created_ms=created_ms)


def _turn_facts(context: Json) -> Facts:
    approval, sandbox = context.get("approval_policy"), obj(context, "sandbox_policy")
    unconfined = "danger-full-access" in (sandbox.get("type"), sandbox.get("mode"))
    return Facts(
        cwd=text(context.get("cwd")) or None, yolo=approval == "never" and unconfined if approval else None
    )


def _environment(context: str) -> Facts:
    facts = dict(re.findall(r"<(cwd|approval_policy|sandbox_mode)>(.*?)</\1>", context))
    return _turn_facts({**facts, "sandbox_policy": {"type": facts.get("sandbox_mode")}})
