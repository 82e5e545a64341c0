"""OpenCode's messages and their parts, wherever they are stored."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccfind.agents.opencode.tools import TOOLS
from ccfind.model import Message, ToolCall
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import digest
from ccfind.reading.messages import command, failure, prompt, reply, summary, untyped
from ccfind.reading.values import Json, content_text, embedded, obj, objects, prose, text, unix_ms

PLACEHOLDER = r"(New|Child) session - \d{4}-\d\d-\d\dT"
SHELL_NOTICE = "The following tool was executed by the user"
REFUSAL = (
    r"(?:Error: )?The user rejected permission to use this specific tool call"
    r"(?: with the following feedback: (.*))?"
)
PARTS = frozenset({
    "agent", "compaction", "file", "patch", "reasoning", "retry", "snapshot", "step-finish", "step-start",
    "subtask", "text", "tool",
})  # fmt: skip
BRIEF_NOTICE = "You are a subagent spawned by another session.\n"


class MessageHeader(NamedTuple):
    """What a first-generation message holds besides its parts."""

    role: str
    time: int | None
    is_summary: bool
    model: str

    @classmethod
    def of(cls, message: Json, time: object = None) -> "MessageHeader":
        created = unix_ms(obj(message, "time").get("created")) or unix_ms(time)
        # On a user's message, `summary` is an object that lists diffs.
        return cls(
            text(message.get("role")), created, message.get("summary") is True, text(message.get("modelID"))
        )


def facts(title: object, directory: object, worktree: object, created: object, updated: object) -> Facts:
    """A session's facts. An old one has no directory, only a worktree, which is "/" outside git."""
    name = text(title).strip()
    return Facts(
        title="" if re.match(PLACEHOLDER, name) else name,
        cwd=text(directory) or ("" if worktree == "/" else text(worktree)),
        created_ms=unix_ms(created),
        updated_ms=unix_ms(updated),
    )


def v1_messages(messages: Iterable[tuple[MessageHeader, Iterable[Json]]]) -> Iterator[Event]:
    by_hand = False  # a `!command` is a notice from the user, then a tool call from the assistant
    for (role, time, is_summary, model), stored in messages:
        parts = list(stored)
        if role == "user":
            texts = [part for part in parts if part.get("type") == "text"]
            by_hand = any(part.get("synthetic") and part.get("text") == SHELL_NOTICE for part in texts)
            yield prompt("\n".join(filter(None, map(_spoken, texts))).strip(), time)
        elif role == "assistant" and is_summary:
            yield summary(_assistant(parts, time)[0].text)
        elif role == "assistant":
            message, *objections = _assistant(parts, time)
            if by_hand and message.tool_calls:
                call = message.tool_calls[0]
                message = command(f"!{text(obj(call.input).get('command'))}", time, call.output)
            else:
                yield Facts(model=model or None)
            by_hand = False
            yield from (message, *objections)
        yield from _unknown_parts(parts)


def v2_messages(kind: object, data: Json, parts: Iterable[Json], time: int | None) -> list[Event]:
    if kind == "user":
        return [prompt(text(data.get("text")).removeprefix(BRIEF_NOTICE).strip(), time)]
    if kind == "compaction":
        return [summary(text(data.get("summary")))]
    if kind == "shell":
        output = text(obj(data, "output").get("output")) or text(data.get("output"))
        return [command(f"!{text(data.get('command'))}", time, output)]
    parts, model = list(parts), text(obj(data, "model").get("id"))
    return [*_assistant(parts, time), *_unknown_parts(parts), Facts(model=model or None)]


def with_first_record(events: Iterable[Event]) -> Iterator[Event]:
    """Add `Facts.first_record`. A fork gives its copies new ids, but keeps their times and texts."""
    is_first = True
    for event in events:
        if is_first and isinstance(event, Message) and event.timestamp_ms:
            is_first = False
            yield Facts(first_record=f"{digest(event.text)}@{event.timestamp_ms}")
        yield event


def is_headless(permission: object) -> bool:
    """Return whether a session's rules deny what only a person can answer, as those of `opencode run` do."""
    rules = objects(embedded(permission))
    denied = {text(rule.get("permission")) for rule in rules if rule.get("action") == "deny"}
    return {"question", "plan_enter", "plan_exit"} <= denied


def _unknown_parts(parts: list[Json]) -> list[Message]:
    unknown = (prose(part) for part in parts if text(part.get("type")) not in PARTS)
    return [untyped(said) for said in unknown if said]


def _assistant(parts: Iterable[Json], time: int | None) -> list[Message]:
    """The reply, then whatever the person typed instead of approving its calls."""
    said, calls, objections = [], [], []
    for part in parts:
        if part.get("type") == "text":
            said.append(_spoken(part))
        elif part.get("type") == "tool":
            call, typed = _call(part)
            calls.append(call)
            if typed:
                objections.append(prompt(typed, time))
    return [reply("\n".join(filter(None, said)), time, calls), *objections]


def _spoken(part: Json) -> str:
    return "" if part.get("synthetic") or part.get("ignored") else text(part.get("text"))


def _call(part: Json) -> tuple[ToolCall, str]:
    state = obj(part, "state")
    printed = text(state.get("output")) or content_text(state.get("content"))
    # A command that is running, or was cut short, has its output here only.
    printed = printed or text(obj(state, "metadata").get("output"))
    error = text(state.get("error")) or text(obj(state, "error").get("message"))
    error, status, typed = failure(error, REFUSAL) if error else ("", "done", "")
    output = "\n".join(filter(None, (printed, error))) or None
    name = part.get("tool") or part.get("name")
    return TOOLS.call(name, embedded(state.get("input")), None, output, status), typed
