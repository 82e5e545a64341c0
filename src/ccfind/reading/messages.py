"""Building messages the same way for every agent, and telling a client's words from a person's."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ccfind.model import Message, Status, ToolCall
from ccfind.reading.events import Event, Facts

SLASH_COMMAND = r"/[\w:.-]+(\s|$)"  # and not a path
UUID_DIGITS = 32


def prompt(typed: str, time: int | None = None) -> Message:
    return Message("user", "prompt", typed, time)


def command(typed: str, time: int | None = None, output: str | None = None, id: str | None = None) -> Message:
    """A slash command, or a `!` command with what it printed or the id under which that will come."""
    calls = [ToolCall("shell", output=output, id=id)] if output or id else []
    return Message("user", "command", typed, time, calls)


def reply(said: str, time: int | None = None, calls: Sequence[ToolCall] = ()) -> Message:
    """A message of what the model said and did. With calls alone, it does not count as a reply."""
    return Message("assistant", "reply" if said.strip() else "tool", said, time, calls)


def summary(said: str, is_recap: bool = False) -> Message:
    """Build the message for a compaction summary, or for a recap to the person: see `Agent.summary`."""
    return Message("assistant" if is_recap else "system", "summary", said.strip())


def untyped(said: str, time: int | None = None) -> Message:
    """Text that can be found, but is neither the person's nor the model's: a scheduled task, for one."""
    return Message("system", "subagent", said, time)


def record_id(id: object, time: object) -> str | None:
    """A value for `Facts.first_record`. An id shorter than a UUID is unique only together with its time."""
    if not id or not isinstance(id, str):
        return None
    if len(id) >= UUID_DIGITS:
        return id
    return f"{id}@{time}" if time else None


def as_subagent(events: Iterable[Event]) -> Iterator[Event]:
    """A child's conversation, to be found under its parent without passing for the person's."""
    for event in events:
        if isinstance(event, Message):
            if event.kind != "summary":
                yield Message("system" if event.role == "user" else event.role, "subagent", *event[2:])
        elif not isinstance(event, Facts):
            yield event


def failure(output: str, refusal: str) -> tuple[str, Status, str]:
    """Split the output of a failed call into the client's words, the status and the person's words.

    The regex `refusal` matches the start of what the client writes when it does not make a call.
    Its group, if it has one, holds what the person typed instead of approving.
    """
    refused = re.match(refusal, output, re.DOTALL)
    if not refused:
        return output, "failed", ""
    if not refused.lastindex:
        return output, "refused", ""
    return output[: refused.start(1)].rstrip(), "refused", refused[1].strip()


def plan_title(plan: str) -> str:
    """Return a title for a session that the client opened with an accepted plan."""
    prose = re.sub(r"(?ms)^ *(```|~~~).*?^ *\1", "", plan)
    heading = re.search(r"(?m)^ {0,3}#+[ \t]+(\S.*?)(?: #+)?\r?$", prose)
    return re.sub(r"(?i)^plan\s*[:–—]\s*(?=\S)", "", heading[1] if heading else plan).strip()


def tagged(tag: str, content: str) -> str:
    """Return what lies between the first <tag> and the last </tag>."""
    return content.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def after_blocks(content: str, tags: str) -> str:
    """Remove the blocks that a client has put in front of a prompt. The same tags further on were typed."""
    opening, position = re.compile(rf"\s*<({tags})(?:\s[^<>]*)?>"), 0
    while (tag := opening.match(content, position)) and (end := content.find(f"</{tag[1]}>", tag.end())) >= 0:
        position = end + len(f"</{tag[1]}>")
    return content[position:]
