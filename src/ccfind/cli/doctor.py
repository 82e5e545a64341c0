import os
import shutil
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ccfind import __version__, settings
from ccfind.agents import TABLE
from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.index import cache
from ccfind.index.health import Health
from ccfind.index.library import Library
from ccfind.model import Session, Trouble
from ccfind.picker import fzf
from ccfind.reading.scan import Scan
from ccfind.render.charts import size
from ccfind.render.rows import json_line
from ccfind.render.text import BOLD, DIM, RED, YELLOW, Paint, one_line
from ccfind.resume import clipboard
from ccfind.resume.status import SOON_DAYS, Status

Report = dict[str, Any]
MOST_SKIPPED = 10
ADVICE = {
    "not asked": "not read until you run `ccfind config`",
    "declined": "not read: you declined; `ccfind config` asks again",
    "disabled": "disabled; `ccfind config --enable` undoes that",
}


@options.subcommand("doctor", "ccfind doctor", "ccfind doctor --json | jq '.agents[].skipped'")
@options.as_json
@options.colour
@options.everywhere
def command(app: App, as_json: bool) -> None:
    """Explain where a session is, or why it is missing.

    For each agent: the folders checked, the sessions found, and what was skipped and why. Then fzf, the
    clipboard, the index and the settings.
    """
    library = app.reopen()
    sessions = library.sessions()
    health = library.healing(lambda: Health(library))
    report = {
        "version": __version__,
        "agents": [_agent(library, health, name, [s for s in sessions if s.agent == name]) for name in TABLE],
        "workspace": list(library.scope.workspace) or None,
        "fzf": _fzf(),
        "clipboard": clipboard.methods(),
        "index": _index(library, len(sessions)),
        "vectors": _vectors(app),
        "settings": _settings(app),
    }
    app.print([json_line(report)] if as_json else _lines(report, app.paint))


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


def _fzf() -> Report:
    try:
        return {
            "path": (path := fzf.executable()),
            "version": fzf.version(path),
            "on_path": shutil.which("fzf"),
        }
    except (Trouble, OSError) as error:
        return {"path": None, "error": str(error)}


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


def _vectors(app: App) -> str | None:
    if not app.has_vectors:
        return None
    from ccfind.search.semantic.backlog import describe

    return describe(app.library)


def _settings(app: App) -> Report:
    values = app.settings._asdict() | {
        "agents": {name: own._asdict() for name, own in app.settings.agents.items()}
    }
    return {"path": settings.settings_path(), "exists": os.path.exists(settings.settings_path()), **values}


def _lines(report: Report, paint: Paint) -> Iterator[str]:
    if report["workspace"]:
        only = f"Only the sessions of {report['workspace'][0]} are counted; --all counts every workspace's."
        yield paint(one_line(only), YELLOW)
    for agent in report["agents"]:
        is_there = any(folder["exists"] for folder in agent["folders"])
        found = f"{agent['sessions']} session{'s' * (agent['sessions'] != 1)}" if is_there else "no store"
        yield paint(f"{agent['agent']}: {found}", BOLD if is_there else DIM)
        yield from (f"  {paint(one_line(line), style)}" for line, style in _agent_lines(agent))
    tool, index, chosen = report["fzf"], report["index"], report["settings"]
    state = f"{index['waiting']} sessions to go" if index["waiting"] else "up to date"
    state = (
        f"cannot be written: {index['fault']}"
        if index["fault"]
        else state + ", being built" * index["building"]
    )
    usual = settings.Settings()._asdict()
    facts = {
        "fzf": f"{tool['version']} ({tool['path']})" if tool["path"] else tool["error"],
        "clipboard": ", ".join(report["clipboard"]),
        "index": f"{index['path']}: {size(index['bytes'])}, {state}",
        "vectors": report["vectors"] or "none; `ccfind index --semantic` turns search by meaning on",
        "settings": chosen["path"] + " (not there: the defaults apply)" * (not chosen["exists"]),
    }
    yield from ("", *(f"{paint(name + ':', BOLD)} {one_line(fact)}" for name, fact in facts.items()))
    yield from (f"  {name} = {json_line(chosen[name])}" for name in usual if chosen[name] not in (None, {}))


def _agent_lines(agent: Report) -> Iterator[tuple[str, str]]:
    for folder in agent["folders"]:
        if not folder["exists"]:
            yield f"{folder['path']}: not there", DIM
        elif folder["access"] != "allowed":
            yield f"{folder['path']}: {ADVICE[folder['access']]}", YELLOW
        elif folder["not_understood"]:
            yield f"{folder['path']}: has files, but nothing in them was understood; a new format?", RED
        else:
            yield f"{folder['path']}: {folder['sessions']}", ""
    for skipped in agent["skipped"][:MOST_SKIPPED]:
        times = f" ({skipped['count']} times)" * (skipped["count"] > 1)
        yield f"skipped in {skipped['path']}: {skipped['reason']}{times}", YELLOW
    if len(agent["skipped"]) > MOST_SKIPPED:
        yield f"and {len(agent['skipped']) - MOST_SKIPPED} more skipped; --json lists all", YELLOW
    for soon in agent["expiring"]:
        kept = f"the agent keeps them {soon['days']:g} days; to prevent that, raise {soon['setting']}"
        yield f"{soon['sessions']} will be deleted within {SOON_DAYS} days: {kept}", RED
    if agent["lost"]:
        yield f"{agent['lost']} lost, with only prompts left: `ccfind list --lost`", YELLOW
