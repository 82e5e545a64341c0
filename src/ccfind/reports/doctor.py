"""Where each agent's sessions are, what was skipped, and the state of ccfind's own files."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ccfind import __version__, settings
from ccfind.agents import TABLE
from ccfind.index import cache
from ccfind.index.health import Health
from ccfind.index.library import Library
from ccfind.model import Session
from ccfind.reading.scan import Scan
from ccfind.resume import clipboard
from ccfind.resume.status import Status
from ccfind.search.upkeep import has_vectors

Report = dict[str, Any]


def doctor(library: Library, fzf: Mapping[str, object] | None) -> Report:
    sessions = library.sessions()
    health = library.healing(lambda: Health(library))
    return {
        "version": __version__,
        "agents": [_agent(library, health, name, [s for s in sessions if s.agent == name]) for name in TABLE],
        "workspace": list(library.scope.workspace) or None,
        "fzf": fzf,
        "clipboard": clipboard.methods(),
        "index": _index(library, len(sessions)),
        "vectors": _vectors(library),
        "settings": _settings(library.scope.settings),
    }


def _agent(library: Library, health: Health, name: str, sessions: list[Session]) -> Report:
    status = Status()
    counts = Counter(library.root(session) for session in sessions if not session.lost)
    expiring = Counter(
        library.root(session)
        for session in sessions
        if (source := library.source(session))
        and status.days_left(session, source.root, source.modified_ms) is not None
    )
    folders = [
        {
            "path": place.root,
            "exists": place.exists(),
            "access": place.access,
            "sessions": counts[place.root],
            "not_understood": health.understood_nothing(place),
        }
        for place in library.ledger.places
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
            for root, count in expiring.items()
            if (retention := status.retention(name, root))
        ],
    }


def _index(library: Library, sessions: int) -> Report:
    folder = library.scope.folder
    scan = Scan(folder)  # forgives a file that a builder removes meanwhile
    files = filter(None, (scan.stat(entry.path) for entry in scan.entries(folder)))
    return {
        "path": folder,
        "bytes": sum(status.st_size for status in files),
        "sessions": sessions,
        "waiting": len(library.ledger.stale),
        "building": cache.is_being_built(folder),
        "fault": library.catalog.fault,
    }


def _vectors(library: Library) -> str | None:
    if not has_vectors(library.scope):
        return None
    from ccfind.search.semantic.backlog import describe

    return describe(library)


def _settings(chosen: settings.Settings) -> Report:
    values = chosen._asdict() | {"agents": {name: own._asdict() for name, own in chosen.agents.items()}}
    return {"path": settings.settings_path(), "exists": os.path.exists(settings.settings_path()), **values}
