"""Which rollout files make up which session."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from ccfind.agents.codex.names import thread_names
from ccfind.reading.family import descendants, orphan
from ccfind.reading.files import BadFile, stamp_of, unpacked_lines
from ccfind.reading.scan import Scan, Source
from ccfind.reading.values import Json, first_record, loads, obj, objects, read_json, text, unix_ms

FOLDERS = ("sessions", "archived_sessions")
SUFFIXES = (".jsonl", ".jsonl.zst")
DEPTH = len(("sessions", "year", "month", "day"))
DAY_ENDS = len("rollout-2026-03-01")
ID_STARTS = len("rollout-2026-03-01T10-00-00-")


class File(NamedTuple):
    path: str
    stamp: str
    size: int
    modified_ms: int
    id: str
    segment: str  # set in a file that continues its session after a rewind
    links: Json  # see `_links`


class RolloutPart(NamedTuple):
    """A file to read for a session."""

    path: str
    end: int | None = None  # the ordinal from which its lines belong to another conversation
    settled: str | None = None  # if it is read once and not followed: what changes when it must be read anew
    start_ms: int = 0


def sources(scan: Scan) -> Iterator[Source]:
    current: dict[str, File] = {}
    named: dict[str, File] = {}  # by the last UUID in the name, which is how a base is referred to
    for file in _files(scan, scan.root, DEPTH):
        for index, key in ((current, file.id), (named, file.segment or file.id)):
            if key not in index or _precedence(file) > _precedence(index[key]):
                index[key] = file
    children = defaultdict(list)
    for file in current.values():
        if "parent" in file.links:
            children[file.links["parent"]].append(file.id)
    names, imported = (thread_names(scan), _imported(scan)) if current else ({}, set())
    for file in current.values():
        if "parent" not in file.links:
            subagents = [current[id] for id in descendants(file.id, children)] if file.id in children else []
            yield _source(scan.root, file, names.get(file.id), file.id in imported, named, subagents)
    for parent in children.keys() - current.keys() - {""}:
        first, *rest = (current[id] for id in descendants(parent, children))
        yield orphan(_source(scan.root, first, names.get(parent), False, named, rest), parent)


def _imported(scan: Scan) -> set[str]:
    """The sessions that began as a copy of another agent's, which is still there."""
    path = os.path.join(scan.root, "external_agent_session_imports.json")
    originals = (scan.stat(path) and scan.remember(path, partial(_originals, path))) or {}
    return {id for id, original in originals.items() if os.path.isfile(original)}


def _originals(path: str) -> dict[str, str]:
    records = objects(obj(read_json(path)).get("records"))
    return {text(record.get("imported_thread_id")): text(record.get("source_path")) for record in records}


def _precedence(file: File) -> tuple[str, bool, int, int]:
    # Segments are UUIDv7, which sort by time. The time in the name is local, and can run backwards.
    # A file only grows, so of two copies the longer is the later.
    return file.segment, file.path.endswith(".jsonl"), file.size, file.modified_ms


def _source(
    root: str, file: File, name: str | None, has_original: bool, named: dict[str, File], subagents: list[File]
) -> Source:
    stamp, size = f"{file.stamp} {name}", file.size
    if has_original:
        stamp += " copy"
    if not file.links and not subagents and file.path.endswith(".jsonl"):
        return Source(file.id, root, file.path, stamp, file.modified_ms, size, (name, (), (), has_original))
    own = _chain(file, named)
    theirs = [
        (member, part)
        for child in subagents
        for member, part in _chain(child, named)
        if member.id == child.id  # what a child inherits is the parent's already
    ]
    for member, part in (*own, *theirs):
        stamp += f" {crc32(os.fsencode(member.path))}:{part.settled or member.stamp}"
        if member is not file:
            size += member.size
    extra = (name, [part for _, part in own], [part for _, part in theirs], has_original)
    return Source(file.id, root, file.path, stamp, file.modified_ms, size, extra)


def _chain(file: File, named: dict[str, File]) -> list[tuple[File, RolloutPart]]:
    """The files that hold one conversation, oldest first."""
    start_ms = file.links.get("start_ms") or 0
    chain = [
        (file, RolloutPart(file.path, None, file.stamp if file.path.endswith(".zst") else None, start_ms))
    ]
    seen, end = {file.path}, None
    while "base" in file.links:
        name, ordinal, length = file.links["base"]
        if name not in named or named[name].path in seen:
            break
        file, end = named[name], ordinal if end is None else min(end, ordinal)
        seen.add(file.path)
        # A base that grows past the fork is no change to the fork.
        settled = f"{end}:{min(file.size, length or file.size)}"
        chain.append((file, RolloutPart(file.path, end, settled, file.links.get("start_ms") or 0)))
    return chain[::-1]


def _files(scan: Scan, folder: str, depth: int) -> Iterator[File]:
    rollouts = []
    for name, path in sorted((entry.name, entry.path) for entry in scan.entries(folder)):
        if name.startswith("rollout-") and name.endswith(SUFFIXES):
            if status := scan.stat(path):
                rollouts.append((name, path, stamp_of(status), status))
        elif depth and (name.isdigit() or name in FOLDERS):
            yield from _files(scan, path, depth - 1)
    # Remembered by the day, and only for the files that have links: an entry for every file
    # would take longer to load than the files take to stat.
    for day, group in groupby(rollouts, lambda rollout: rollout[0][:DAY_ENDS]):
        of_day = list(group)
        listing = crc32(os.fsencode("".join([name + stamp for name, _, stamp, _ in of_day])))
        compute = partial(_links_by_name, folder, [rollout[0] for rollout in of_day])
        linked = scan.remember(os.path.join(folder, day), compute, str(listing)) or {}
        for name, path, stamp, status in of_day:
            links = linked.get(name, {})
            if links is None:
                links = scan.remember(path, partial(_links, path), stamp) or {}
            id, segment = _ids_in(name)
            if id := links.get("id", id):
                yield File(path, stamp, status.st_size, status.st_mtime_ns // 1_000_000, id, segment, links)


def id_of(path: str) -> str:
    return _ids_in(os.path.basename(path))[0]


def _ids_in(name: str) -> tuple[str, str]:
    id, _, segment = name[ID_STARTS : name.rindex(".jsonl")].partition("_")
    return id, segment


def _links_by_name(folder: str, names: list[str]) -> dict[str, Json | None]:
    """The links of each file that has any. None marks an unreadable file, to be reported by itself."""
    found: dict[str, Json | None] = {}
    for name in names:
        try:
            if links := _links(os.path.join(folder, name)):
                found[name] = links
        except (OSError, BadFile):
            found[name] = None
    return found


def _links(path: str) -> Json:
    """Read what only a file's first line says: another id, a parent, or a base to continue."""
    first = _first_record(path)
    header = obj(first, "payload") if first.get("type") == "session_meta" else {}
    links: Json = {}
    id = text((header if "type" in first else first).get("id"))
    if id and id != _ids_in(os.path.basename(path))[0]:
        links["id"] = id
    if "subagent" in obj(header, "source") or header.get("thread_source") == "subagent":
        spawn = obj(header, "source", "subagent", "thread_spawn")
        named = (header.get("parent_thread_id"), spawn.get("parent_thread_id"), header.get("session_id"))
        links["parent"] = next((parent for parent in map(text, named) if parent and parent != id), "")
        links["start_ms"] = unix_ms(header.get("timestamp"))
    match header.get("history_base"):
        case {"thread_id": str(name), "end_ordinal_exclusive": int(ordinal), **rest}:
            length = rest.get("end_byte_offset")
            links["base"] = [name, ordinal, length if isinstance(length, int) else None]
    return links


def _first_record(path: str) -> Json:
    if path.endswith(".zst"):
        return obj(loads(next(unpacked_lines(path), None) or b"{}"))
    return first_record(path)
