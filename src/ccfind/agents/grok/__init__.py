"""Grok Build: a folder per session, in a folder named after its percent-encoded workspace."""

import os
from collections.abc import Iterator
from contextlib import suppress

from ccfind.agents.base import Agent, Holdings, Retention
from ccfind.agents.grok.tools import TOOLS
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import Log, heads, read_logs, with_parent
from ccfind.reading.files import BadFile, read_text
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import items, obj, read_json, text, unix_ms

SUMMARY = "summary.json"
UPDATES = "updates.jsonl"
MODEL_VIEW = "chat_history.jsonl"  # derived and without times, but some sessions have nothing else
LONG_CWD = ".cwd"
NOBODY = ""  # as a parent: neither listed nor folded into another


class Grok(Agent):
    tools = TOOLS
    fork_flags = ("--fork-session",)
    yolo_flags = ("--always-approve",)
    profile = ("GROK_HOME", ".grok")

    def sources(self, scan: Scan) -> Iterator[Source]:
        nested = os.path.join(scan.root, "sessions")
        top = nested if os.path.isdir(nested) else scan.root
        workspaces = [top] if _is_workspace(top) else scan.folders(top)
        # A subagent may have worked in another folder than its parent.
        return heads(member for workspace in workspaces for member in _members(scan, workspace))

    def read(self, source: Source, reading: Reading) -> Iterator[Event]:
        from ccfind.agents.grok import model_view, updates

        def events(path: str) -> Iterator[Event]:
            return (updates.read if path.endswith(UPDATES) else model_view.read)(path, reading)

        folder = os.path.dirname(source.path)
        summary = obj(reading.side_json(os.path.join(folder, SUMMARY)))
        titles = (text(summary.get(key)).strip() for key in ("generated_title", "session_summary"))
        branch = text(summary.get("head_branch"))
        yield Facts(
            title=next(filter(None, titles), None),
            cwd=text(obj(summary, "info").get("cwd")) or _workspace(os.path.dirname(folder)),
            model=text(summary.get("current_model_id")) or None,
            parent=text(summary.get("parent_session_id")) or None,
            repository=next(map(text, items(summary.get("git_remotes"))), None),
            branch="" if branch == "HEAD" else branch,
            created_ms=unix_ms(summary.get("created_at")),
            updated_ms=unix_ms(summary.get("last_active_at")) or unix_ms(summary.get("updated_at")),
        )
        yield from read_logs(source.path, source.extra, reading, events)

    def resume(self, source: Source, facts: Facts) -> list[str]:
        return ["grok", "--resume", source.id]

    def holdings(self, source: Source) -> Holdings:
        folders = [os.path.dirname(log) for log in (source.path, *source.extra)]
        return Holdings(folders, shared=[os.path.join(os.path.dirname(folders[0]), LONG_CWD)])

    def listed_cwd(self, source: Source) -> str | None:
        return _named_by(os.path.dirname(os.path.dirname(source.path)))

    def environment(self, root: str) -> dict[str, str]:
        return super().environment(_home(root))

    def retention(self, root: str) -> Retention | None:
        import tomllib

        if _home(root) != root:
            return None
        settings, days = os.path.join(root, "config.toml"), None
        with suppress(OSError, BadFile, tomllib.TOMLDecodeError):
            days = obj(tomllib.loads(read_text(settings)), "storage").get("cleanup_ttl_days")
        setting = f"storage.cleanup_ttl_days in {settings}"
        if isinstance(days, int) and days > 0:
            return Retention(days, setting)
        return Retention(30, setting, is_default=True)


def _members(scan: Scan, workspace: str) -> Iterator[Log]:
    for folder in scan.folders(workspace):
        id, summary = os.path.basename(folder), os.path.join(folder, SUMMARY)
        logs = (scan.source(id, os.path.join(folder, name), extra=[]) for name in (UPDATES, MODEL_VIEW))
        if source := next((log for log in logs if log and log.size), None):
            yield with_parent(scan, source, summary, scan.stamp(summary), _parent_id)


def _parent_id(path: str) -> str | None:
    """The id of a subagent's parent. A fork names a parent too, but is a session like any other."""
    summary = obj(read_json(path))
    hidden = summary.get("hidden")
    if text(summary.get("session_kind")).startswith("subagent") and hidden is not False:
        return text(summary.get("parent_session_id")) or NOBODY
    return NOBODY if hidden is True else None


def _is_workspace(folder: str) -> bool:
    name = os.path.basename(folder)
    return name.startswith("%2F") or name[1:4] == "%3A" or os.path.isfile(os.path.join(folder, LONG_CWD))


def _named_by(workspace: str) -> str:
    from urllib.parse import unquote

    name = os.path.basename(workspace)
    return unquote(name) if "%" in name else ""


def _workspace(folder: str) -> str | None:
    """The workspace that a folder stands for. A path too long for a name is kept in a file."""
    with suppress(FileNotFoundError, BadFile):
        return read_text(os.path.join(folder, LONG_CWD)).rstrip("\r\n") or None
    return _named_by(folder) or None


def _home(root: str) -> str:
    parent, name = os.path.split(os.path.dirname(root) if _is_workspace(root) else root)
    return parent if name == "sessions" else root


AGENT = Grok()
