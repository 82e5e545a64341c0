"""Oh My Pi: Pi's log, with a title in front and the logs of subagents in a folder of the same name."""

import os
import re
from collections.abc import Iterator
from functools import partial

from ccfind.agents import pi
from ccfind.agents.base import Agent, Holdings
from ccfind.agents.pi_builds import PiBuild
from ccfind.model import Edit
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import orphan, read_logs
from ccfind.reading.lines import Reading
from ccfind.reading.messages import command, prompt
from ccfind.reading.patches import BEGIN, hunks, patch_edits
from ccfind.reading.scan import Scan, Source
from ccfind.reading.tools import Tool, Toolbox, edits, other, reads, runs
from ccfind.reading.values import Json, content_text, obj, objects, text, unix_ms

SECTION = r"(?m)^(?:\[|¶)(.+?)#[0-9A-Fa-f]{3,8}\]?[ \t]*$"  # a path with the tag of its snapshot


def _edits(arguments: Json) -> Iterator[Edit]:
    """Return a call's edits, which may be replacements, a diff, a patch, or new lines at hashed places."""
    script = text(arguments.get("input"))
    _, *sections = re.split(SECTION, script)
    for path, body in zip(sections[::2], sections[1::2], strict=True):
        yield Edit(path, "", "\n".join(re.findall(r"(?m)^\+(.*)", body)))
    if BEGIN in script and not sections:
        yield from patch_edits(script)
    for step in objects(arguments.get("edits")) or [arguments]:
        path = text(step.get("path")) or text(arguments.get("path"))
        if path and text(step.get("diff")):
            yield from hunks(path, step["diff"])
        elif path and not script:
            removed = step.get("old_text") or step.get("oldText") or step.get("old_string")
            added = step.get("new_text") or step.get("newText") or step.get("new_string")
            yield Edit(path, text(removed), content_text(added or step.get("lines") or step.get("content")))


TOOLS = Toolbox({
    "bash": runs("command", "cwd"),
    "read ls": reads("path"),
    "grep find search glob ast_grep": reads("path paths", about="pattern"),
    "edit apply_patch": Tool("edit", ["path", "input"], parse=_edits),
    "write": edits("path", added="content"),
    "fetch web_search python eval": other("url query code"),
})  # fmt: skip
BUILD = PiBuild(
    TOOLS,
    (
        "credential_pin", "mcp_tool_selection", "mode_change", "model_usage", "reset_boundary",
        "service_tier_change", "session_init", "title", "title_change", "ttsr_injection",
    ),
    ("developer", "fileMention", "pythonExecution"),
)  # fmt: skip


class Omp(Agent):
    tools = TOOLS
    yolo_flags = ("--yolo",)
    appends = True
    profile = ("PI_CODING_AGENT_DIR", os.path.join(".omp", "agent"))

    def sources(self, scan: Scan) -> Iterator[Source]:
        for project in scan.folders(scan.part("sessions")):
            names = set(scan.names(project))
            for stem in sorted({name.removesuffix(".jsonl") for name in names}):
                if not (named := pi.FILE_NAME.fullmatch(f"{stem}.jsonl")):
                    continue
                folder = os.path.join(project, stem)
                children = _subagent_logs(scan, folder) if stem in names else []
                if source := scan.source(named[1], f"{folder}.jsonl", *children, extra=children):
                    yield source
                elif children and (left := scan.source("", *children, extra=children[1:])):
                    yield orphan(left, named[1])

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        return read_logs(source.path, source.extra, reading, partial(_events, reading))

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["omp", "--resume", source.id]

    def fork(self, resume: list[str], root: str | None) -> list[str]:
        return [resume[0], "--fork", *resume[2:]]

    def holdings(self, source: Source) -> Holdings:
        return Holdings([source.path, source.path.removesuffix(".jsonl")])

    def store_for(self, folder: str) -> str:
        below = os.path.join(folder, "agent")
        return below if os.path.isdir(os.path.join(below, "sessions")) else folder

    def environment(self, root: str) -> dict[str, str]:
        return super().environment(os.path.dirname(root) if os.path.basename(root) == "sessions" else root)


def _subagent_logs(scan: Scan, folder: str) -> list[str]:
    """Find a session's subagent logs. The folder `local` is skipped: it holds files that the model wrote."""
    scratch = os.path.join(folder, "local", "")
    return [path for path in scan.files_below(folder, ".jsonl") if not path.startswith(scratch)]


def _events(reading: Reading, path: str) -> Iterator[Event]:
    for entry, is_live in pi.tree_entries(path, reading):
        kind, message, state = entry.get("type"), obj(entry, "message"), reading.state[path]
        title = text(entry.get("title")).strip()
        # The line in front has the present title; the header may still have the first.
        if title and (kind in ("title", "title_change") or (kind == "session" and not state.get("titled"))):
            state["titled"] = True
            yield Facts(title=title)
        if not is_live or message.get("synthetic"):
            continue
        if kind == "custom_message" and entry.get("attribution") == "user":
            yield from _typed_custom(entry)
        if message.get("role") == "pythonExecution":
            typed = f"${text(message.get('code'))}"
            yield command(typed, unix_ms(entry.get("timestamp")), text(message.get("output")))
        yield from BUILD.events(entry, path, reading)


def _typed_custom(entry: Json) -> Iterator[Event]:
    """Yield a skill that the person called, or a prompt of a guest: neither is stored as a user's message."""
    details, time = obj(entry, "details"), unix_ms(entry.get("timestamp"))
    if entry.get("customType") == "skill-prompt":
        called = f"/skill:{text(details.get('name'))} {text(details.get('args'))}"
        yield command((text(details.get("prompt")) or called).strip(), time)
    elif entry.get("customType") == "collab-prompt":
        yield prompt(content_text(entry.get("content")).strip(), time)


AGENT = Omp()
