"""Antigravity's readable log, as messages."""

import re
from collections.abc import Iterable, Iterator

from ccfind.agents.antigravity.tools import TOOLS
from ccfind.model import FileTouch, Message, Status, ToolCall
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.lines import Reading
from ccfind.reading.messages import prompt, reply
from ccfind.reading.values import Json, embedded, objects, text, unix_ms, uri_path

APPENDED = re.compile(r"<(ADDITIONAL_METADATA|USER_SETTINGS_CHANGE)>")
OBJECTIVE = re.compile(r"^# USER Objective:[ \r]*\n(.*)", re.MULTILINE)
TIMING = re.compile(r"(?:(?:Created|Completed) At: .*\n?)*")
FILE_PATH = re.compile(r"^(File Path: `)file://(.*)`", re.MULTILINE)
STEPS_HELD = 32  # a line is written when its step ends, which is at most a few steps late


def read(path: str, reading: Reading) -> Iterator[Event]:
    encoded_twice = not path.endswith("_full.jsonl")
    waiting: list[str] = []  # outputs name no call, but come in the order of the calls
    title = None
    for number, step in enumerate(_in_order(reading.records(path))):
        content, time = text(step.get("content")), unix_ms(step.get("created_at"))
        match step.get("source"), step.get("type"):
            case source, "USER_INPUT" if text(source).upper().startswith("USER"):
                yield prompt(request_in(content), time)
            case _, "PLANNER_RESPONSE":
                uses = objects(step.get("tool_calls"))
                waiting = [f"{number}.{n}" for n in range(len(uses))]
                calls = [_call(use, id, encoded_twice) for use, id in zip(uses, waiting, strict=True)]
                yield reply(content, time, calls)
            case "USER_EXPLICIT", "VIEW_FILE":
                yield _pointed_at(content, time)
            case "MODEL", _:
                output = FILE_PATH.sub(
                    lambda line: f"{line[1]}{uri_path(line[2])}`", TIMING.sub("", content, 1)
                )
                status: Status = "failed" if step.get("status") == "ERROR" else "done"
                yield ToolOutput(waiting.pop(0) if waiting else "", output.strip(), status)
            case _, "CHECKPOINT" if not title and (objective := OBJECTIVE.search(content)):
                title = objective[1].strip()
                yield Facts(title=title)
            case source, kind if not text(source).upper().startswith("SYSTEM"):
                yield from reading.unknown(path, kind, ("CHECKPOINT", "CONVERSATION_HISTORY"), step)


def _pointed_at(content: str, time: int | None) -> Message:
    """The command by which the person showed the model lines of a file."""
    named = FILE_PATH.search(content)
    path = uri_path(named[2]) if named else ""
    shown = ToolCall("view_file", output=content, files=[FileTouch(path, False)] if path else ())
    return Message("user", "command", f"@{path}", time, [shown])


def request_in(content: str) -> str:
    request, closed, _ = content.partition("<USER_REQUEST>")[2].rpartition("</USER_REQUEST>")
    return (request if closed else APPENDED.split(content)[0].removeprefix("<USER_REQUEST>")).strip()


def _call(use: Json, id: str, encoded_twice: bool) -> ToolCall:
    arguments = use.get("args")
    if encoded_twice and isinstance(arguments, dict):
        arguments = {name: embedded(value) for name, value in arguments.items()}
    return TOOLS.call(use.get("name"), arguments, id)


def _in_order(steps: Iterable[Json]) -> Iterator[Json]:
    held: dict[int, Json] = {}
    for step in steps:
        index = step.get("step_index")
        if not isinstance(index, int):
            index = max(held, default=0) + 1
        # A number that comes again starts a new count: what came before stays before.
        kept = 0 if index in held else STEPS_HELD
        while len(held) > kept:
            yield held.pop(min(held))
        held[index] = step
    yield from (held[index] for index in sorted(held))
