"""OpenCode up to 1.1: a JSON file for each session, each message, and each part of a message."""

import os
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from ccfind.agents.base import Holdings
from ccfind.agents.opencode.parts import (
    PARTS,
    MessageHeader,
    facts,
    is_headless,
    v1_messages,
    with_first_record,
)
from ccfind.reading.events import Event, Facts
from ccfind.reading.family import Member, families, interleaved, orphan
from ccfind.reading.files import digest, folder_stamp, stamp_of
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, obj, read_json, text

MESSAGE_SIZE = 8192  # a guess: measuring would mean a stat for every part


def sources(scan: Scan, storage: str) -> Iterator[Source]:
    paths = {
        _id(path): path
        for project in scan.folders(storage, "session")
        for path in scan.files(project, ".json")
        if os.path.basename(path).startswith("ses_")
    }
    members = filter(None, (_member(scan, storage, id, path) for id, path in paths.items()))
    project_stamp = cache(
        lambda path: digest(scan.remember(path, lambda: obj(read_json(path)).get("worktree")))
    )
    for id, stamp, modified_ms, size, children, gone in families(members):
        stamp += f" {project_stamp(_project_file(storage, paths[id]))}"
        source = Source(id, scan.root, paths[id], stamp, modified_ms, size, (storage, children))
        yield orphan(source, gone) if gone else source


def read(source: Source, reading: Reading) -> Iterator[Event]:
    storage, children = source.extra
    session = obj(read_json(source.path))
    times = obj(session, "time")
    project = {} if session.get("directory") else obj(reading.side_json(_project_file(storage, source.path)))
    named = (session.get("title"), session.get("directory"), project.get("worktree"))
    yield facts(*named, times.get("created"), times.get("updated"))
    yield Facts(automated=is_headless(session.get("permission")) or None)
    events = partial(_events, storage, reading)
    yield from interleaved(with_first_record(events(_id(source.path))), map(events, children))


def holdings(source: Source) -> Holdings:
    storage, children = source.extra
    own, projects = [source.path], Scan(storage).folders(storage, "session")
    own += [os.path.join(project, f"{id}.json") for id in children for project in projects]
    for id in (source.id, *children):
        messages = _documents(os.path.join(storage, "message", id))
        own += [*messages, *(os.path.join(storage, "part", _id(path)) for path in messages)]
        own += [os.path.join(storage, name, f"{id}.json") for name in ("session_diff", "todo")]
    return Holdings(own, [_project_file(storage, source.path)])


def _project_file(storage: str, session: str) -> str:
    return os.path.join(storage, "project", f"{os.path.basename(os.path.dirname(session))}.json")


def _member(scan: Scan, storage: str, id: str, path: str) -> Member | None:
    """A session as listed. Only its newest messages are still being rewritten, so only they are watched."""
    status, messages = scan.stat(path), os.path.join(storage, "message", id)
    if status is None:
        return None
    stamp = f"{stamp_of(status)} {folder_stamp(messages)}"
    outline = scan.remember(path, partial(_outline, path, messages), stamp)
    if outline is None:
        return None
    parent, count, newest = outline
    watched = []
    for message in newest:
        watched += [message, *scan.files(os.path.join(storage, "part", _id(message)), ".json")]
    stamp = digest(stamp, scan.stamp(*watched))
    return Member(id, parent, stamp, status.st_mtime_ns // 1_000_000, count * MESSAGE_SIZE)


def _outline(path: str, messages: str) -> list[Any]:
    """A session's parent, how many messages it has, and the last to be made and to be written."""
    paths = _documents(messages)
    newest = {paths[-1], max(reversed(paths), key=os.path.getmtime)} if paths else set()
    return [text(obj(read_json(path)).get("parentID")), len(paths), sorted(newest)]


def _events(storage: str, reading: Reading, session: str) -> Iterator[Event]:
    paths = _documents(os.path.join(storage, "message", session))
    headings = [(MessageHeader.of(obj(reading.side_json(path))), _id(path)) for path in paths]
    headings.sort(key=lambda pair: (pair[0].time or 0, pair[1]))
    return v1_messages((heading, _parts(storage, reading, id)) for heading, id in headings)


def _parts(storage: str, reading: Reading, message: str) -> Iterator[Json]:
    for path in _documents(os.path.join(storage, "part", message)):
        part = obj(reading.side_json(path))
        reading.expect(storage, part.get("type"), PARTS, "part")
        yield part


def _documents(folder: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [os.path.join(folder, name) for name in names if name.endswith(".json") and name[0] != "."]


def _id(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")
