"""Where the transcripts are: a folder per project, named by a slug that cannot be reversed."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ccfind.reading.family import orphan
from ccfind.reading.scan import Scan, Source

TRANSCRIPTS = "agent-transcripts"
SUFFIXES = (".jsonl", ".txt")
TRUST_FILE = ".workspace-trusted"


class TranscriptFiles(NamedTuple):
    project: str  # the slug
    trust_file: str | None  # names the project's folder, if the CLI was ever run there
    subagents: list[str]


def sources(scan: Scan) -> Iterator[Source]:
    root = os.path.normpath(scan.root)
    if os.path.basename(root) == TRANSCRIPTS:
        yield from _transcripts(scan, root, None)
        return
    projects = root if os.path.basename(root) == "projects" else os.path.join(root, "projects")
    for project in scan.folders(projects) or [root]:
        yield from _transcripts(scan, os.path.join(project, TRANSCRIPTS), os.path.join(project, TRUST_FILE))


def _transcripts(scan: Scan, folder: str, trust_file: str | None) -> Iterator[Source]:
    names = {entry.name for entry in scan.entries(folder) if entry.name[0] != "."}
    if not names:
        return
    project = os.path.basename(os.path.dirname(folder))
    trusted = scan.stamp(trust_file) if trust_file else "-"
    for name in sorted(names):
        path = os.path.join(folder, name)
        if name.endswith(SUFFIXES):
            id, paths = name.rpartition(".")[0], [path]
        else:
            id, paths = name, [os.path.join(path, name + suffix) for suffix in SUFFIXES]
        subagents = scan.files(os.path.join(folder, id, "subagents"), *SUFFIXES) if id in names else []
        extra = TranscriptFiles(project, trust_file, subagents)
        for path in paths:
            if source := scan.source(id, path, *subagents, extra=extra, rank=-1):
                yield source._replace(stamp=f"{source.stamp} {trusted}")
                break
        else:
            if subagents and id == name and not any(name + suffix in names for suffix in SUFFIXES):
                left = scan.source(id, *subagents, extra=extra._replace(subagents=subagents[1:]))
                if left:
                    yield orphan(left, id)


def may_be_in(project: str, folder: str) -> bool:
    return _slug(project).startswith(_slug(folder))


def folder_named(project: str, path: str) -> str | None:
    """The start of `path` that has the project's slug."""
    if not re.match(r"[/\\]|[A-Za-z]:", path) or not may_be_in(path, project):
        return None
    ends = [match.start() for match in re.finditer(r"[/\\]|$", path)]
    starts = (path[:end] for end in reversed(ends))
    return next((start for start in starts if _slug(start) == _slug(project)), None)


def existing_folder(project: str) -> str | None:
    """A folder on this machine that has the project's slug. Nothing is opened or listed to find it."""
    words = [word for word in project.split("-") if word]
    if len(words) < 2:  # a window with no folder is named by a number
        return None
    return _descend(f"{words[0].upper()}:\\", words[1:]) if os.name == "nt" else _descend("/", words)


def _descend(folder: str, words: list[str]) -> str | None:
    if not words:
        return folder
    for count in range(1, len(words) + 1):
        names = (dot + joint.join(words[:count]) for dot in ("", ".") for joint in "-_. ")
        for name in dict.fromkeys(names):
            path = os.path.join(folder, name)
            if name.strip(".") and os.path.isdir(path) and (found := _descend(path, words[count:])):
                return found
    return None


def _slug(path: str) -> str:
    """The letters and digits of a path, since builds differ in which other characters they replace."""
    return "".join(f"{word}-" for word in re.findall("[a-z0-9]+", path.lower()))
