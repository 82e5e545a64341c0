"""The Markdown of a project's specs: all that ccfind reads on the word of a path in a session."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

# Where specs are, and the part of a folder's name that is the spec's.
PLACES = {
    ".kiro/specs": r"(\w.*)",
    "specs": r"(\d{3,}-.+)",
    "openspec/changes": r"(?!archive$)(\w.*)",
    "openspec/changes/archive": r"[\d-]{11}(.+)",
}
MOST_FILES = 20
MOST_BYTES = 16_000  # of each file: its start says what it is about


class Spec(NamedTuple):
    files: list[str]
    stamp: str

    def texts(self) -> Iterator[str]:
        for path in self.files:
            with suppress(OSError), open(path, "rb") as file:
                yield file.read(MOST_BYTES).decode(errors="replace")


def specs_in(project: str) -> dict[str, Spec]:
    """Return a project's specs by name. No symlink is followed, since it could lead anywhere."""
    if not os.path.isabs(project) or "\0" in project:
        return {}
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for place, pattern in PLACES.items():
        parent = os.path.join(os.path.realpath(project), *place.split("/"))
        for folder in _entries(parent) if os.path.realpath(parent) == parent else ():
            if folder.name.isprintable() and (name := re.fullmatch(pattern, folder.name)):
                found[name[1]] += list(_markdown_in(folder))[:MOST_FILES]
    return {
        name: Spec([path for path, _ in files], " ".join(stamp for _, stamp in files))
        for name, files in found.items()
        if files
    }


def _markdown_in(entry: os.DirEntry[str], depth: int = 0) -> Iterator[tuple[str, str]]:
    with suppress(OSError):
        if entry.is_dir(follow_symlinks=False) and depth < 4:
            for inner in _entries(entry.path):
                yield from _markdown_in(inner, depth + 1)
        elif depth and entry.name.lower().endswith(".md") and entry.is_file(follow_symlinks=False):
            yield entry.path, f"{entry.stat().st_mtime_ns}:{entry.stat().st_size}"


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []
