"""Where each agent's sessions are, what was skipped, and the state of ccfind's own files."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ccfind import __version__
from ccfind.agents import TABLE
from ccfind.index import Health, Index
from ccfind.model import Session
from ccfind.reading.scan import Scan
from ccfind.resume import clipboard
from ccfind.resume.status import Status
from ccfind.system import private, settings

Report = dict[str, Any]


def doctor(
    index: Index,
    fzf: Mapping[str, object] | None,
    status: Status,
    additions: Iterable[Callable[[Index, Report], None]],
) -> Report:
    """Build the report. Each of the `additions` then puts a part's fields into it."""
    sessions, health = index.sessions(), index.health()
    report: Report = {
        "version": __version__,
        "agents": [
            _agent(index, health, status, name, [s for s in sessions if s.agent == name]) for name in TABLE
        ],
        "workspace": list(index.setup.workspace) or None,
        "fzf": fzf,
        "clipboard": clipboard.methods(),
        "index": _files(index, len(sessions)),
        "vectors": None,
        "settings": _settings(index.setup.settings),
        "archive": None,
    }
    for add in additions:
        add(index, report)
    return report


def _agent(index: Index, health: Health, status: Status, name: str, sessions: list[Session]) -> Report:
    counts = Counter(index.root(session) for session in sessions if not (session.lost or session.kept))
    due = [
        session
        for session in sessions
        if (source := index.source(session))
        and status.days_left(session, source.root, source.modified_ms) is not None
    ]
    expiring = Counter(status.retention(session, index.root(session)) for session in due)
    folders = [
        {
            "path": place.root,
            "exists": place.exists(),
            "access": place.access,
            "sessions": counts[place.root],
            "not_understood": health.understood_nothing(place),
        }
        for place in index.stores.places
        if place.agent == name
    ]
    return {
        "agent": name,
        "sessions": counts.total(),
        "lost": sum(session.lost for session in sessions),
        "folders": folders,
        "skipped": [{"path": p.path, "reason": p.reason, "count": p.times} for p in health.problems[name]],
        "expiring": [
            {"sessions": count, "days": retention.days, "setting": retention.setting}
            for retention, count in expiring.items()
            if retention
        ],
        "kept": sum(session.kept for session in sessions),
        "expiring_without_copy": sum(not status.has_copy(session) for session in due),
    }


def _files(index: Index, sessions: int) -> Report:
    folder = index.setup.index_folder
    scan = Scan(folder)  # forgives a file that a builder removes meanwhile
    folders = [
        folder,
        *(part for words in scan.folders(folder) for part in scan.folders(words)),
    ]
    files = filter(None, (scan.stat(entry.path) for each in folders for entry in scan.entries(each)))
    return {
        "path": index.setup.cache_folder,
        "bytes": sum(status.st_size for status in files),
        "sessions": sessions,
        "waiting": index.waiting(),
        "building": private.is_locked(folder),
        "fault": index.fault,
    }


def _settings(chosen: settings.Settings) -> Report:
    values = chosen._asdict() | {"agents": {name: own._asdict() for name, own in chosen.agents.items()}}
    values["hosts"] = {name: own._asdict() for name, own in chosen.hosts.items()}
    return {"path": settings.settings_path(), "exists": os.path.exists(settings.settings_path()), **values}
