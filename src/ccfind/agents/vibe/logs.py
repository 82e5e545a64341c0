"""Vibe 1.x and 2.x, which store the model's chat messages as they are, with no times."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial

from ccfind.agents.vibe.tools import TOOLS
from ccfind.model import Message
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.family import if_readable
from ccfind.reading.files import BadFile
from ccfind.reading.lines import Reading
from ccfind.reading.messages import as_subagent, command, prompt, reply
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, content_text, obj, objects, read_json, text, unix_ms

DOCUMENT, FOLDER = 1, 2  # a source's rank is its generation
META, MESSAGES = "meta.json", "messages.jsonl"
NAME = re.compile(r".*_\d{8}_\d{6}_([\w-]+)(\.json)?")  # the prefix is a setting

ROLES = ("system", "user", "assistant", "tool")
SHELL_NOTICE = "Manual `!` command result from the user."
SUMMARY = "You are continuing a trajectory after a context"
UNTYPED = (SUMMARY, "<user_cancellation>", "<vibe_stop_event>", "<vibe_warning>")
V1_SUMMARY = "\n\nLast request from user was: "
ATTACHED = r"\n\n(?:file://\S+\n```|uri: file://\S+\nname: )"
SCRATCHPAD = r"\AScratchpad directory: .*\nYou can read and write files here.*\n"


def sources(scan: Scan, folder: str) -> Iterator[Source]:
    for entry in scan.entries(folder):
        if entry.name[0] == "." or not (name := NAME.fullmatch(entry.name)):
            continue
        source = _document(scan, entry.path) if name[2] else _folder(scan, entry.path, name[1])
        if source:
            yield source


def read(source: Source, reading: Reading) -> Iterator[Event]:
    def events(path: str, messages: Iterable[Json]) -> Iterator[Event]:
        for message in messages:
            yield from reading.unknown(path, message.get("role"), ROLES, message)
            yield from _events(message)

    if source.rank == DOCUMENT:
        document = obj(read_json(source.path))
        meta = obj(document, "metadata")
        own = events(source.path, _without_summary(objects(document.get("messages"))))
        yield Facts(hint="this session is from Vibe 1.x, and Vibe 3 cannot resume those")
    else:
        meta = obj(reading.side_json(os.path.join(os.path.dirname(source.path), META)))
        own = events(source.path, reading.records(source.path))
    facts = facts_in(meta)
    yield facts
    doubted = None if meta.get("title_source") == "manual" else facts.title
    for event in own:
        if doubted and isinstance(event, Message) and event.kind == "prompt":
            if doubted.endswith("…") or event.text.startswith(doubted):
                yield Facts(title="")  # only a copy of the first prompt
            doubted = None
        yield event
    for path in source.extra or ():
        yield from as_subagent(if_readable(path, reading, events(path, reading.records(path))))


def facts_in(meta: Json) -> Facts:
    title = text(meta.get("title")).strip()
    switches = [
        meta.get("auto_approve"),
        obj(meta, "config").get("bypass_tool_permissions"),
        obj(meta, "agent_profile", "overrides").get("auto_approve"),
        obj(meta, "agent_profile", "overrides").get("bypass_tool_permissions"),
    ]
    recorded = [switch for switch in switches if isinstance(switch, bool)]
    return Facts(
        title="" if title == "Untitled session" or title.startswith(SUMMARY) else title,
        cwd=text(obj(meta, "environment").get("working_directory")),
        branch=text(meta.get("git_branch")),
        created_ms=_time(meta.get("start_time")),
        updated_ms=_time(meta.get("end_time")),
        yolo=any(recorded) if recorded else None,
        model=text(obj(meta, "config").get("active_model")) or None,
        parent=text(meta.get("parent_session_id")) or None,
    )


def from_user(content: str, time: int | None = None, injected: bool = False) -> Iterator[Message]:
    if content.startswith(SHELL_NOTICE):
        if run := re.search(r"\nCommand: `(.*?)`\n\nWorking directory: ", content, re.DOTALL):
            printed = re.findall(
                r"\nStd(?:out|err):\n```text\n(.*?)\n```(?=\n\nStderr:|\Z)", content, re.DOTALL
            )
            yield command(f"!{run[1]}", time, "\n".join(printed))
    elif not injected and not content.startswith(UNTYPED):
        typed = re.split(ATTACHED, content, maxsplit=1)[0]
        yield prompt(re.sub(SCRATCHPAD, "", typed).strip(), time)


def _document(scan: Scan, path: str) -> Source | None:
    id = scan.remember(path, partial(_id_in, path, "metadata"))
    return scan.source(id, path, rank=DOCUMENT) if id else None


def _folder(scan: Scan, folder: str, short_id: str) -> Source | None:
    meta = os.path.join(folder, META)
    id = scan.remember(meta, partial(_id_in, meta)) or short_id  # `--resume` takes a prefix too
    children = scan.files_below(os.path.join(folder, "agents"), MESSAGES)
    return scan.source(id, os.path.join(folder, MESSAGES), meta, *children, extra=children, rank=FOLDER)


def _id_in(path: str, *keys: str) -> str:
    if id := text(obj(read_json(path), *keys).get("session_id")):
        return id
    raise BadFile("no session_id")


def _time(value: object) -> int | None:
    """Milliseconds since 1970 from an ISO time, which is local if it has no offset, as in Vibe 1.x."""
    with suppress(ValueError, OverflowError, OSError):
        return unix_ms(datetime.fromisoformat(text(value)).astimezone().isoformat())
    return None


def _without_summary(messages: list[Json]) -> list[Json]:
    """Remove the unmarked summary with which Vibe 1.x opens the next session after a compaction."""
    opening = next((message for message in messages if message.get("role") == "user"), {})
    is_summary = V1_SUMMARY in text(opening.get("content"))
    return [message for message in messages if not (is_summary and message is opening)]


def _events(message: Json) -> Iterator[Event]:
    content, injected = content_text(message.get("content")), message.get("injected") is True
    match message.get("role"):
        case "user":
            yield from from_user(content, injected=injected)
        case "assistant" if not injected:
            yield reply(content, None, TOOLS.functions(message.get("tool_calls")))
        case "tool":
            failed = content.startswith("<tool_error>")
            yield ToolOutput(text(message.get("tool_call_id")), content, "failed" if failed else "done")
