"""Claude Code: one JSONL transcript per session, in a folder per project."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from math import inf

from ccfind.agents.base import Agent, Holdings, Lookup, Retention, Running
from ccfind.agents.claude import desktop_app, history
from ccfind.agents.claude.tools import TOOLS
from ccfind.reading.events import Event, Facts
from ccfind.reading.files import SLUG_LIMIT, slug_of
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import first_record, obj, optional_object, text

SUMMARY = b'"summary",'
# Taking the wrapper off a paste can join two words, a commit gets a line that the file lacks,
# and a summary may be another session's title.
INDIRECT_TEXT = (b"pasted_content", b"gitoperation", SUMMARY)
DESKTOP_DAYS = "desktopSessionCleanupPeriodDays"
TITLE_FILE = "custom-title.json"
MANAGED_FOLDERS = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    r"C:\Program Files\ClaudeCode",
)


class Claude(Agent):
    tools = TOOLS
    fork_flags = ("--fork-session",)
    yolo_flags = ("--dangerously-skip-permissions",)
    resumes_anywhere = True
    appends = True
    profile = ("CLAUDE_CONFIG_DIR", ".claude")

    def sources(self, scan: Scan) -> Iterator[Source]:
        projects = os.path.join(scan.root, "projects")
        cowork: list[str] = []
        if os.path.isdir(projects):
            folders = scan.folders(projects)
        elif scan.root.endswith("projects"):
            folders = scan.folders(scan.root)
        else:  # Cowork's folder, or one project that the user named
            cowork = desktop_app.cowork_projects(scan)
            folders = cowork or [scan.root]
        folders.sort(key=os.path.islink, reverse=True)  # a link bears the project's later name
        found = [source for folder in folders for source in _project_sources(scan, folder)]
        sources, named = history.with_lost(scan, found), desktop_app.metadata_files(scan, bool(cowork))
        return (desktop_app.with_metadata(source, named) for source in sources) if named else iter(sources)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.claude.transcript import ClaudeTranscript
        from ccfind.reading.family import if_readable, merged

        if source.rank < 0:
            yield from history.read_lost(source, reading)
            return
        side = source.path.removesuffix(".jsonl")
        subagents = [path for path in source.extra if path.endswith(".jsonl") and not reading.ends_only]
        own = ClaudeTranscript(source.path, side, reading)
        streams = [own.events(is_timed=bool(subagents))]
        for path in subagents:
            streams.append(
                if_readable(path, reading, ClaudeTranscript(path, side, reading, subagent=True).events())
            )
        yield from merged(streams)
        renamed = obj(reading.side_json(os.path.join(side, TITLE_FILE))) if source.extra else {}
        yield own.facts(text(renamed.get("customTitle")) or desktop_app.title_in(source.extra, reading))
        if desktop_app.is_cowork(source.path):
            yield Facts(hint=desktop_app.COWORK_HINT)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        # Claude Code looks for an id in its own store only, but it also takes the path of a transcript.
        return ["claude", "-r", source.path if desktop_app.is_cowork(source.path) else source.id]

    def holdings(self, source: Source) -> Holdings:
        others = [path for path in source.extra if not desktop_app.is_metadata(path)]
        return Holdings([source.path, source.path.removesuffix(".jsonl"), *others])

    def has_subagents_left(self, source: Source) -> bool:
        return source.rank < 0 and bool(source.extra.subagents)

    def is_store(self, root: str) -> bool:
        return os.path.isdir(os.path.join(root, "projects")) or desktop_app.is_cowork(root)

    def may_hold(self, source: Source, words: Sequence[bytes]) -> bool:
        from ccfind.reading.sieve import may_hold_any

        spilled = os.path.join(source.path.removesuffix(".jsonl"), "tool-results")
        paths = (source.path, *source.extra, *(entry.path for entry in Scan(source.root).entries(spilled)))
        # A word at a time, because the first rules out nearly every file.
        return source.rank < 0 or all(may_hold_any(paths, (word, *INDIRECT_TEXT)) for word in words)

    def may_label(self, source: Source) -> bool:
        from ccfind.reading.sieve import may_hold_any

        return source.rank >= 0 and may_hold_any([source.path], [SUMMARY])

    def may_be_in(self, source: Source, folder: str) -> bool:
        if source.rank < 0 and not source.orphan:  # only in the history
            return True
        project = os.path.dirname(source.extra.side_folder if source.orphan else source.path)
        slug = os.path.basename(project)
        if f"{slug}-".startswith(f"{slug_of(folder).rstrip('-')}-"[:SLUG_LIMIT]):
            return True
        # Neither a link's name nor one from CLAUDE_CODE_PROJECT_DIR_NAME says where it ran.
        return not re.match("-|[A-Za-z]--", slug) or os.path.islink(project)

    def environment(self, root: str) -> dict[str, str]:
        if os.path.basename(root) == desktop_app.COWORK_SESSIONS:
            return {}
        parent, name = os.path.split(root)
        if name != "projects" and not os.path.isdir(os.path.join(root, "projects")):
            parent, name = os.path.split(parent)
        return super().environment(parent if name == "projects" else root)

    def retention(self, root: str) -> Retention | None:
        return _retention(root, []) if self.is_store(root) else None

    def project_retention(self, root: str, folder: str) -> Retention | None:
        return _retention(root, [os.path.join(folder, ".claude")]) if self.is_store(root) else None

    def running(self, root: str) -> Lookup:
        from ccfind.reading.processes import is_alive

        found = {}
        for path in Scan(root).files(os.path.join(root, "sessions"), ".json"):
            note = optional_object(path)
            pid = note.get("pid")
            if isinstance(pid, int) and is_alive(pid, path, str(note.get("procStart") or "")):
                found[text(note.get("sessionId"))] = Running(pid, text(note.get("tmux")) or None)
        return found.get


def _retention(root: str, project_folders: list[str]) -> Retention:
    """Read every settings file, in rising order of precedence: the user's, the project's, the managed."""
    names = ("settings.json", "settings.local.json")
    paths = [os.path.join(folder, name) for folder in (root, *project_folders) for name in names]
    for folder in filter(os.path.isabs, MANAGED_FOLDERS):
        paths.append(os.path.join(folder, "managed-settings.json"))
        paths += Scan(folder).files(os.path.join(folder, "managed-settings.d"), ".json")
    usual = Retention(30, f"cleanupPeriodDays in {paths[0]}", is_default=True)
    # The desktop app's sessions go once they are older than both, and its own default is never.
    desktop = Retention(inf, f"{DESKTOP_DAYS} in {paths[0]}")
    for path in filter(os.path.isfile, paths):
        settings = optional_object(path)
        days, desktop_days = settings.get("cleanupPeriodDays"), settings.get(DESKTOP_DAYS)
        if isinstance(days, int | float):
            usual = Retention(days, f"cleanupPeriodDays in {path}")
        if isinstance(desktop_days, int | float) and desktop_days > 0:
            desktop = Retention(desktop_days, f"{DESKTOP_DAYS} in {path}")
    return usual._replace(desktop=desktop if desktop.days > usual.days else None)


def _project_sources(scan: Scan, folder: str) -> list[Source]:
    names = scan.names(folder)
    others: dict[str, list[str]] = defaultdict(list)
    for name in sorted([name for name in names if name.startswith("agent-") and name.endswith(".jsonl")]):
        path = os.path.join(folder, name)
        others[scan.remember(path, partial(_parent_id, path)) or ""].append(path)
    start = os.path.join(folder, "")
    own = [name for name in names if name[-6:] == ".jsonl" and not name.startswith(("agent-", "."))]
    transcripts = {name[:-6]: start + name for name in own if name != "history.jsonl"}  # by id
    for id in [name for name in names if "." not in name or name in transcripts]:  # a side folder
        others[id] += _subagents(scan, os.path.join(folder, id))
        if id in transcripts:
            others[id].append(os.path.join(folder, id, TITLE_FILE))
    found = []
    for id, paths in others.items():
        if id in transcripts:
            source = scan.source(id, transcripts.pop(id), *paths, extra=paths)
        else:
            remains = history.LostSession([], paths, f"{start}{id}")
            source = scan.source(id, *paths, extra=remains, rank=-1) if id and paths else None
        if source:
            found.append(source)
    return found + scan.plain_sources(transcripts)


def _subagents(scan: Scan, side: str) -> list[str]:
    """The transcripts of a session's subagents. A workflow keeps its own further down, beside a journal."""
    top = os.path.join(side, "subagents")
    paths = scan.files_below(top, ".jsonl")
    return [
        path for path in paths if os.path.basename(path).startswith("agent-") or os.path.dirname(path) == top
    ]


def _parent_id(path: str) -> str:
    """The session that an old-style subagent belongs to. The client's own warm-ups belong to none."""
    first = first_record(path)
    return "" if obj(first, "message").get("content") == "Warmup" else text(first.get("sessionId"))


AGENT = Claude()
