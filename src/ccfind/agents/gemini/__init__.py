"""Gemini CLI: chats in a folder per project. A session may be split or copied into several files."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from ccfind.agents.base import Agent, Holdings, Retention
from ccfind.agents.gemini import projects
from ccfind.agents.gemini.tools import TOOLS
from ccfind.model import DAY_MS
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import descendants, if_readable, interleaved, orphan
from ccfind.reading.files import BadFile, digest
from ccfind.reading.lines import Reading
from ccfind.reading.messages import summary
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, commented_object, first_record, obj, objects, read_json, text, unix_ms

SUFFIXES = (".json", ".jsonl")
DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}
SYSTEM_FOLDERS = {"darwin": "/Library/Application Support/GeminiCli", "win32": r"C:\ProgramData\gemini-cli"}


class ChatFile(NamedTuple):
    """One file of a session. When sorted, parts follow each other and a copy follows its original."""

    started_ms: int
    is_log: bool
    modified_ms: int
    path: str
    project: str


class SessionFiles(NamedTuple):
    paths: list[str]
    children: list[str]
    cwd: str | None
    commands: list[tuple[int, str]]
    is_unlogged: bool = False  # the project's input history has nothing of it


class Gemini(Agent):
    tools = TOOLS
    yolo_flags = ("--yolo",)

    def sources(self, scan: Scan) -> Iterator[Source]:
        chats: dict[str, list[ChatFile]] = defaultdict(list)
        subagents: dict[str, dict[str, str]] = defaultdict(dict)
        for project in projects.folders(scan):
            for id, chat in _chats(scan, project):
                chats[id].append(chat)
            for parent in scan.folders(project, "chats"):
                for path in scan.files(parent, *SUFFIXES):
                    subagents[os.path.basename(parent)][os.path.basename(path).partition(".")[0]] = path
        known = projects.Projects(scan)
        for id, parts in chats.items():
            parts.sort()
            paths, folders = [chat.path for chat in parts], {chat.project for chat in parts}
            family = (id, *descendants(id, subagents))
            children = [path for member in family for path in subagents.get(member, {}).values()]
            commands = known.commands(folders, id)
            extra = SessionFiles(
                paths, children, known.cwd(folders), commands, known.is_unlogged(folders, id)
            )
            if source := scan.source(id, paths[-1], *paths[:-1], *extra.children, extra=extra):
                yield source._replace(
                    stamp=f"{source.stamp} {digest(extra.cwd, commands, extra.is_unlogged)}"
                )
        for id in subagents.keys() - chats.keys() - {child for ids in subagents.values() for child in ids}:
            first, *rest = (
                path
                for member in (id, *descendants(id, subagents))
                for path in subagents.get(member, {}).values()
            )
            project = os.path.dirname(os.path.dirname(os.path.dirname(first)))
            if source := scan.source(
                id, first, *rest, extra=SessionFiles([first], rest, known.cwd({project}), [])
            ):
                yield orphan(source, id)

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.gemini.log import Log
        from ccfind.agents.gemini.turns import as_headless, events, subagent_events, with_commands

        extra: SessionFiles = source.extra
        log = Log(extra.paths, reading)
        yield Facts(
            title=text(log.header.get("summary")).strip(),
            created_ms=log.started_ms,
            updated_ms=unix_ms(log.header.get("lastUpdated")),
            target=[text(log.header.get("sessionId")) or source.id],
        )
        yield summary(log.snapshot)
        own = with_commands(events(log.records()), extra.commands)
        if extra.is_unlogged:
            own = as_headless(own)
        children = (if_readable(path, reading, subagent_events(path, reading)) for path in extra.children)
        yield from projects.with_cwd(
            interleaved(own, children), extra.cwd, text(log.header.get("projectHash"))
        )

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["gemini", "--resume", *(facts.target or [source.id])]

    def holdings(self, source: Source) -> Holdings:
        extra: SessionFiles = source.extra
        project = os.path.dirname(os.path.dirname(source.path))
        outputs = os.path.join(project, "tool-outputs", f"session-{os.path.basename(source.id)}")
        return Holdings(
            [*extra.paths, *extra.children, outputs],
            shared=[os.path.join(project, projects.MARKER)],
            excerpts=projects.history_of(project, source.id, extra.commands),
        )

    def renew(self, source: Source, retention: Retention | None, updated_ms: int) -> str | None:
        """Append a record that renews `lastUpdated`, by which Gemini CLI's clean-up goes."""
        now = datetime.now(UTC)
        if retention is None or now.timestamp() * 1000 - updated_ms < retention.days * DAY_MS * 3 / 4:
            return None
        time = now.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        for path in source.extra.paths:
            if path.endswith(".jsonl"):
                with open(path, "r+b") as log:
                    log.seek(-1, os.SEEK_END)
                    ending = b"" if log.read() == b"\n" else b"\n"
                    log.write(ending + b'{"$set":{"lastUpdated":"%s"}}\n' % time.encode())
        if source.path.endswith(".jsonl"):
            return "a line at its end renews lastUpdated, or Gemini CLI would delete it again at once"
        return "resume it before you next start Gemini CLI in that project, which would delete it again"

    def store_for(self, folder: str) -> str:
        parent, name = os.path.split(folder)  # a project's folder is recorded beside `chats` or `tmp`
        return parent if name == "chats" or (os.path.basename(parent), name) == (".gemini", "tmp") else folder

    def listed_cwd(self, source: Source) -> str | None:
        return text(source.extra.cwd)

    def environment(self, root: str) -> dict[str, str]:
        # The variable stands for the home. Under the macOS sandbox, the client picks `.cache` by itself.
        home, name = os.path.split(projects.top(root))
        usual = (os.path.realpath(os.path.expanduser(path)) for path in ("~", "~/.cache"))
        return {} if name != ".gemini" or os.path.realpath(home) in usual else {"GEMINI_CLI_HOME": home}

    def retention(self, root: str) -> Retention | None:
        return _retention(root, [])

    def project_retention(self, root: str, folder: str) -> Retention | None:
        return _retention(root, [os.path.join(folder, ".gemini", "settings.json")])


def _retention(root: str, project_files: list[str]) -> Retention | None:
    """Merge every settings file, in rising order of precedence."""
    if projects.top(root) != root:
        return None
    system_folder = SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli")
    system = os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or os.path.join(system_folder, "settings.json")
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
    defaults = defaults or os.path.join(os.path.dirname(system), "system-defaults.json")
    deciding = os.path.join(root, "settings.json")
    rule: Json = {}
    for path in filter(os.path.isfile, (defaults, deciding, *project_files, system)):
        given = obj(_settings(path), "general", "sessionRetention")
        if given.keys() & {"enabled", "maxAge", "maxCount"}:
            rule, deciding = rule | given, path
    age = re.fullmatch(r"([0-9]{1,9})([hdwm])", text(rule.get("maxAge", "30d")))
    if rule.get("enabled") is False or not age:
        return None
    setting = f"general.sessionRetention in {deciding}"
    return Retention(int(age[1]) * DAYS[age[2]], setting, from_last_message=True, is_default=not rule)


def _chats(scan: Scan, project: str) -> Iterator[tuple[str, ChatFile]]:
    for path in scan.files(os.path.join(project, "chats"), *SUFFIXES):
        file = scan.source("", path) if os.path.basename(path).startswith("session-") else None
        if file and (header := scan.remember(path, partial(_header, path), file.stamp)):
            id, started_ms = header
            yield id, ChatFile(started_ms, path.endswith(".jsonl"), file.modified_ms, path, project)


def _header(path: str) -> tuple[str, int] | None:
    """The id, of which the file's name has only the start, and when this part began."""
    header = first_record(path) if path.endswith(".jsonl") else obj(read_json(path))
    if not text(header.get("sessionId")):
        raise BadFile("no sessionId")
    # Early releases of Qwen Code wrote the same layout.
    is_foreign = any(message.get("type") == "qwen" for message in objects(header.get("messages")))
    if is_foreign or header.get("kind") == "subagent":
        return None
    return header["sessionId"], unix_ms(header.get("startTime")) or 0


def _settings(path: str) -> Json:
    try:
        return commented_object(path)
    except (OSError, BadFile):
        return {}


AGENT = Gemini()
