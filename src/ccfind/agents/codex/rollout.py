"""The records of one rollout file, as messages.

Nearly everything is stored twice. What was said is taken from the events, which hold no injected text and no
compaction summaries; tool calls from the response items, which have them in every generation.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from ccfind.agents.codex.calls import OpenCalls
from ccfind.agents.codex.plans import read_plan
from ccfind.agents.codex.repeats import inherited_records, is_repeat, spoken_texts
from ccfind.agents.codex.store import RolloutPart
from ccfind.agents.codex.turns import ROLLED_BACK, has_message_events, said_in, typed_in, undone_turns
from ccfind.agents.codex.typed import AUTOMATION, INJECTED, PLAN, heartbeat_instructions, typed_part
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import BadFile, reason_for
from ccfind.reading.lines import Reading, StartOver
from ccfind.reading.messages import as_subagent, command, plan_title, prompt, reply, summary, untyped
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
    "context_compacted", "dynamic_tool_call_request", "dynamic_tool_call_response",
    "error", "exited_review_mode", "mcp_tool_call_end", "thread_rolled_back",
    "thread_settings_applied", "user_message", "view_image_tool_call", "web_search_end",
    "CollabAgentToolCall", "ContextCompaction", "ExitedReviewMode", "McpToolCall", "Reasoning", "WebSearch",
})  # fmt: skip


class Rollout:
    def __init__(self, part: RolloutPart, reading: Reading, source: Source, subagent: bool = False) -> None:
        self.part, self.reading, self.source, self.subagent = part, reading, source, subagent
        self.calls = OpenCalls(reading, part.path)
        self.at_start = not reading.marks.get(part.path, [0])[0]
        self.seen: Json = reading.state
        if subagent:
            self.seen = reading.state.setdefault("subagents", {}).setdefault(part.path, {})
        self.eventless: list[str] = reading.state.setdefault("eventless", [])  # such files, by path

    def events(self) -> Iterator[tuple[int, Event | None]]:
        """Yield each event with a time to merge it by. The times never run backwards."""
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
        """The file's records, without rolled-back turns, inherited history and the bulk that says nothing."""
        reading = self.reading
        undone, foreseen = undone_turns(self.part) if self.at_start and not reading.ends_only else (set(), 0)
        turn, live = 0, True
        inherited = self._inherited() if self.subagent and self.at_start else 0
        for number, record in enumerate(self._records()):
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
            if live and not 0 < number < inherited:  # the first record is the file's own header
                yield record

    def _inherited(self) -> int:
        """Count the records at the start of a subagent's file that are a copy of its parent's."""
        count = inherited_records(self.part.path)
        if count is None:  # its messages are compared with the parent's instead
            self.seen["repeats"] = True
        return count or 0

    @cached_property
    def _parents_texts(self) -> set[str]:
        return spoken_texts(self.source.path)

    def _is_repeat(self, said: str) -> bool:
        return self.subagent and bool(self.seen.get("repeats")) and is_repeat(said, self._parents_texts)

    def _events_of(self, record: Json, time: int | None) -> Iterator[Event]:
        payload = obj(record.get("payload"))
        at_start, self.at_start = self.at_start, False
        match record.get("type"):
            case "event_msg":
                yield from self._event(record, payload, time)
            case "response_item" if payload.get("type") == "message":
                yield from self._message(payload, time)
            case "response_item":
                yield from self.reading.unknown(self.part.path, payload.get("type"), ITEMS, payload)
                yield from self.calls.response_item(payload, time)
            case "compacted":  # empty where OpenAI's server wrote it, which encrypts it
                yield summary(
                    re.sub(r"\AAnother language model started.*\n", "", text(payload.get("message")))
                )
            case "turn_context":
                self._note_turn(payload)
                yield _turn_facts(payload)
            case "session_meta" if at_start:
                yield from self._header(payload)
            case None:
                if at_start:
                    yield from self._header(record)
            case "message":  # early files have no envelope, and no events
                yield Facts(hint=EARLY_HINT)
                yield from self._message(record, None)
            case kind if "payload" not in record:
                yield from self.reading.unknown(self.part.path, kind, ITEMS, record)
                yield from self.calls.response_item(record, None)
            case kind:
                yield from self.reading.unknown(self.part.path, kind, RECORDS, record)

    def _event(self, record: Json, event: Json, time: int | None) -> Iterator[Event]:
        item = obj(event, "item") if event.get("type") == "item_completed" else event
        match item.get("type"):
            case "user_message" | "UserMessage" if (typed := typed_in(record)) is not None:
                yield from self._prompt(typed, time)
            case "agent_message" | "AgentMessage":
                yield from self._reply(said_in(record), time)
            case "Plan":
                yield from self._reply(text(item.get("text")), time)
                yield Facts(proposed_plan=text(item.get("text")))
            case "exec_command_end" | "CommandExecution":
                yield from self.calls.command_ended(item, time)
            case "patch_apply_end" | "FileChange":
                yield from self.calls.patch_ended(item, time)
            case "thread_goal_updated":  # it comes again with each change of status
                goal = text(obj(item, "goal").get("objective")).strip()
                if goal != self.seen.get("goal"):
                    self.seen["goal"] = goal
                    yield from self._prompt(goal, time)
            case "thread_goal_cleared":
                self.seen["goal"] = None
            case "thread_name_updated":
                self.seen["name"] = text(item.get("thread_name")).strip()
            case "task_started":
                self.seen["importing"] = text(item.get("turn_id")).startswith(IMPORTED_TURN)
            case "entered_review_mode" | "EnteredReviewMode":
                self.seen["reviewing"] = True
            case "task_complete" | "turn_aborted":
                self.seen["reviewing"] = False
            case kind:
                yield from self.reading.unknown(self.part.path, kind, EVENTS, item)

    def _note_turn(self, context: Json) -> None:
        self.seen["asked model"] = text(context.get("model")) or None
        # A headless run cannot ask for approval, so a later turn that can was resumed by hand.
        if self.seen.get("headless") and self.seen.get("prompts"):
            policy = context.get("approval_policy")
            if policy and policy != "never" and self.seen.get("policy") == "never":
                self.seen["automated"] = False
        self.seen["policy"] = context.get("approval_policy")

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
        instructions = heartbeat_instructions(sent)
        if instructions is not None:
            self.seen.setdefault("automated", True)
            self.seen["has own turn"] = True
            yield untyped(instructions, time)
            return
        typed = typed_part(sent)
        if not typed or self._is_repeat(sent):
            return
        yield prompt(typed, time)
        if self.subagent:
            return
        self.seen["has own turn"] = self.seen.get("has own turn") or not self.seen.get("importing")
        self._note_sender(typed)
        plan = read_plan(self.source.root, typed, self.reading)
        if plan:
            yield untyped(plan, time)
        elif typed.startswith(PLAN):
            plan = typed.partition("\n")[2].strip()
        if "opening" not in self.seen:
            self.seen["opening"] = plan_title(plan)
            yield Facts(plan=plan or None)

    def _note_sender(self, typed: str) -> None:
        """Note whether a person sent a prompt. One who did makes the whole session theirs."""
        self.seen["prompts"] = self.seen.get("prompts", 0) + 1
        # A script gives the SDK one task. A second prompt comes from a front end in which a person types.
        is_first_task = self.seen.get("launched") and self.seen["prompts"] == 1
        if self.seen.get("headless") or is_first_task or re.match(AUTOMATION, typed):
            self.seen.setdefault("automated", True)
        elif not self.source.orphan:
            self.seen["automated"] = False

    def _reply(self, said: str, time: int | None) -> Iterator[Event]:
        yield from self.calls.settle()
        if said.strip() == IMPORTED:
            self.seen["importing"] = False
            self.seen["has own turn"] = False  # whatever came before was copied
        elif not self._is_repeat(said):
            self.seen["model"] = self.seen.get("asked model") or self.seen.get("model")
            yield reply(said, time)

    def _message(self, message: Json, time: int | None) -> Iterator[Event]:
        """The events of a message as the model saw it, which stand in only where a file has no events."""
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
        is_review = obj(header, "source").get("subagent") == "review"
        if self.subagent:
            self.seen["repeats"] = self.seen.get("repeats") or (is_review and not self.source.orphan)
            return
        is_sdk = "sdk" in text(header.get("originator"))
        self.seen["launched"] = is_sdk or header.get("thread_source") == "automation"
        self.seen["headless"] = is_review or (header.get("source") == "exec" and not is_sdk)
        if self.seen["headless"]:
            self.seen.setdefault("automated", True)
        if header.get("id") != self.source.id and not self.source.orphan:  # a fork's base has a header too
            return
        yield Facts(
            cwd=text(header.get("cwd")) or None,
            branch=text(obj(header, "git").get("branch")),
            created_ms=self.seen.setdefault("created", unix_ms(header.get("timestamp"))),
            parent=text(header.get("forked_from_id")) or None,
            repository=text(obj(header, "git").get("repository_url")) or None,
        )
        if is_review:  # `codex review` may store the reviewer's rollout alone, so nothing was lost
            yield Facts(lost=False, target=[text(header.get("id")) or self.source.id])


def _turn_facts(context: Json) -> Facts:
    approval, sandbox = context.get("approval_policy"), obj(context, "sandbox_policy")
    unconfined = "danger-full-access" in (sandbox.get("type"), sandbox.get("mode"))
    return Facts(
        cwd=text(context.get("cwd")) or None, yolo=approval == "never" and unconfined if approval else None
    )


def _environment(context: str) -> Facts:
    facts = dict(re.findall(r"<(cwd|approval_policy|sandbox_mode)>(.*?)</\1>", context))
    return _turn_facts({**facts, "sandbox_policy": {"type": facts.get("sandbox_mode")}})
