"""OpenCode's messages and their parts, wherever they are stored."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccfind.model import Message, ToolCall
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, prompt, reply, tool_call
from ccfind.reading.values import Json, content_text, embedded, obj, text, unix_ms

PLACEHOLDER = r"(New|Child) session - \d{4}-\d\d-\d\dT"
SHELL_NOTICE = "The following tool was executed by the user"
BRIEF_NOTICE = "You are a subagent spawned by another session.\n"


class Heading(NamedTuple):
    """What a first-generation message holds besides its parts."""

    role: str
    time: int | None
    is_summary: bool

    @classmethod
    def of(cls, message: Json, time: object = None) -> "Heading":
        created = unix_ms(obj(message, "time").get("created")) or unix_ms(time)
        # On a user's message, `summary` is an object that lists diffs.
        return cls(text(message.get("role")), created, message.get("summary") is True)


def note_facts(reading: Reading, title: object, directory: object, created: object, updated: object) -> None:
    name = text(title).strip()
    reading.title = name if name and not re.match(PLACEHOLDER, name) else None
    reading.cwd = text(directory) or None
    reading.created_ms, reading.updated_ms = unix_ms(created), unix_ms(updated)


def v1_messages(messages: Iterable[tuple[Heading, Iterable[Json]]]) -> Iterator[Message]:
    by_hand = False  # a `!command` is a notice from the user, then a tool call from the assistant
    for (role, time, is_summary), parts in messages:
        if role == "user":
            texts = [part for part in parts if part.get("type") == "text"]
            by_hand = any(part.get("synthetic") and part.get("text") == SHELL_NOTICE for part in texts)
            yield prompt("\n".join(filter(None, map(_spoken, texts))).strip(), time)
        elif role == "assistant" and not is_summary:
            message = _assistant(parts, time)
            if by_hand and message.tool_calls:
                call = message.tool_calls[0]
                message = command(f"!{text(obj(call.input).get('command'))}", time, call.output)
            by_hand = False
            yield message


def v2_message(kind: str, data: Json, parts: Iterable[Json], time: int | None) -> Message:
    if kind == "user":
        return prompt(text(data.get("text")).removeprefix(BRIEF_NOTICE).strip(), time)
    if kind == "shell":
        output = text(obj(data, "output").get("output")) or text(data.get("output"))
        return command(f"!{text(data.get('command'))}", time, output)
    return _assistant(parts, time)


def _assistant(parts: Iterable[Json], time: int | None) -> Message:
    said, calls = [], []
    for part in parts:
        if part.get("type") == "text":
            said.append(_spoken(part))
        elif part.get("type") == "tool":
            calls.append(_call(part))
    return reply("\n".join(filter(None, said)), time, calls)


def _spoken(part: Json) -> str:
    return "" if part.get("synthetic") or part.get("ignored") else text(part.get("text"))


def _call(part: Json) -> ToolCall:
    state = obj(part, "state")
    printed = text(state.get("output")) or content_text(state.get("content"))
    # A command that is running, or was cut short, has its output here only.
    printed = printed or text(obj(state, "metadata").get("output"))
    error = text(state.get("error")) or text(obj(state, "error").get("message"))
    output = "\n".join(filter(None, (printed, error))) or None
    return tool_call(part.get("tool") or part.get("name"), embedded(state.get("input")), output)
