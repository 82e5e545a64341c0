"""Claude Code: one JSONL transcript per session, in a folder per project."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from ccfind.agents.base import Agent, Retention, Running
from ccfind.agents.claude import history
from ccfind.agents.files import slug_of
from ccfind.agents.reading import Reading
from ccfind.agents.scan import Scan, Source
from ccfind.agents.values import first_record, obj, optional_object, text
from ccfind.model import Event

SLUG_LIMIT = 200
LINKED = 1  # the rank of a session in a linked project folder, whose name says nothing of where it ran
# Taking the wrapper off a paste can join two words, and a summary may be another session's title.
DOUBTS = (b"pasted_content", b'{"type":"summary"', b'{"type": "summary"')
TITLE_FILE = "custom-title.json"


class Claude(Agent):
    fork_flags = ("--fork-session",)
    yolo_flags = ("--dangerously-skip-permissions",)
    resumes_anywhere = True
    appends = True
    profile = ("CLAUDE_CONFIG_DIR", ".claude")

    def sources(self, scan: Scan) -> Iterator[Source]:
        projects = os.path.join(scan.root, "projects")
        if os.path.isdir(projects):
            folders = scan.folders(projects)
        else:  # the user named `projects` itself, or one project in it
            folders = scan.folders(scan.root) if scan.root.endswith("projects") else [scan.root]
        found = set()
        for folder in folders:
            for source in _project_sources(scan, folder):
                found.add(source.id)
                yield source
        yield from history.lost_sources(scan, found)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.claude.transcript import Transcript
        from ccfind.agents.family import if_readable, merged

        if source.rank < 0:
            yield from history.read_lost(source, reading)
            return
        side = source.path.removesuffix(".jsonl")
        subagents = [path for path in source.extra if path.endswith(".jsonl") and not reading.hasty]
        streams = [Transcript(source.path, side, reading).events(is_timed=bool(subagents))]
        for path in subagents:
            streams.append(
                if_readable(path, reading, Transcript(path, side, reading, subagent=True).events())
            )
        yield from merged(streams)
        renamed = obj(reading.side_json(os.path.join(side, TITLE_FILE))) if source.extra else {}
        state = reading.state
        reading.title = state.get("custom-title") or text(renamed.get("customTitle")) or state.get("ai-title")
        reading.branch = state.get("branches", {}).get(reading.cwd)
        if reading.title:
            reading.anchors = ""

    def resume(self, source: Source, reading: Reading) -> list[str]:
        return ["claude", "-r", source.id]

    def is_store(self, root: str) -> bool:
        return os.path.isdir(os.path.join(root, "projects"))

    def may_hold(self, source: Source, words: Sequence[bytes]) -> bool:
        from ccfind.agents import sieve

        spilled = os.path.join(source.path.removesuffix(".jsonl"), "tool-results")
        others = (*source.extra, *(entry.path for entry in Scan(source.root).entries(spilled)))
        return source.rank < 0 or sieve.may_hold((source.path, *others), words, DOUBTS)

    def may_be_in(self, source: Source, folder: str) -> bool:
        if source.rank != 0:  # lost, or LINKED
            return True
        slug = os.path.basename(os.path.dirname(source.path))
        if not re.match("-|[A-Za-z]--", slug):
            return True  # named by CLAUDE_CODE_PROJECT_DIR_NAME
        return f"{slug}-".startswith(f"{slug_of(folder)}-"[:SLUG_LIMIT])

    def environment(self, root: str) -> dict[str, str]:
        parent, name = os.path.split(root)
        if name != "projects" and not os.path.isdir(os.path.join(root, "projects")):
            parent, name = os.path.split(parent)
        return super().environment(parent if name == "projects" else root)

    def retention(self, root: str) -> Retention | None:
        if not self.is_store(root):
            return None
        settings = os.path.join(root, "settings.json")
        days = optional_object(settings).get("cleanupPeriodDays")
        return Retention(days if isinstance(days, int | float) else 30, f"cleanupPeriodDays in {settings}")

    def running(self, root: str) -> dict[str, Running]:
        from ccfind.agents.processes import is_alive

        found = {}
        for path in Scan(root).files(os.path.join(root, "sessions"), ".json"):
            note = optional_object(path)
            pid = note.get("pid")
            if isinstance(pid, int) and is_alive(pid, str(note.get("procStart") or "")):
                found[text(note.get("sessionId"))] = Running(pid, text(note.get("tmux")) or None)
        return found


def _project_sources(scan: Scan, folder: str) -> Iterator[Source]:
    entries = scan.entries(folder)
    names = {entry.name for entry in entries}
    rank = LINKED if os.path.islink(folder) else 0
    old_subagents = defaultdict(list)
    for name in sorted(name for name in names if name.startswith("agent-") and name.endswith(".jsonl")):
        path = os.path.join(folder, name)
        old_subagents[scan.remember(path, partial(_parent_id, path))].append(path)
    for entry in entries:
        id = entry.name[:-6]
        if not entry.name.endswith(".jsonl") or id.startswith(("agent-", ".")) or id == "history":
            continue
        others = old_subagents.get(id, [])
        if id in names:
            side = entry.path[:-6]
            subagents = scan.files(os.path.join(side, "subagents"), ".jsonl")
            others = [*others, *subagents, os.path.join(side, TITLE_FILE)]
        if source := scan.source(id, entry.path, *others, extra=others, rank=rank):
            yield source


def _parent_id(path: str) -> str | None:
    """The session that an old-style subagent belongs to. The client's own warm-ups belong to none."""
    first = first_record(path)
    return None if obj(first, "message").get("content") == "Warmup" else text(first.get("sessionId"))


AGENT = Claude()
