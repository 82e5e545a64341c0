"""Finding the files that make up a session, by their paths below its store."""

import os
from collections.abc import Iterable, Iterator

from ccfind.agents.base import Holdings
from ccfind.reading.files import Problem
from ccfind.reading.scan import Scan

# A file that marks the session as open in a process would be wrong after a restore.
LIVE_PREFIXES, LIVE_SUFFIXES = ("inuse.",), (".lock", ".pid", "-shm")


def files_of(holdings: Holdings, scan: Scan) -> dict[str, bool]:
    """Map each file's path to whether it is shared. What cannot be read goes to `scan.problems`."""
    own = {below(file, scan.root): False for file in _files(holdings.own, scan)}
    shared = {below(file, scan.root): True for file in _files(holdings.shared, scan)}
    return {path: is_shared for path, is_shared in (shared | own).items() if path}


def below(path: str, folder: str) -> str | None:
    start, path = os.path.join(os.path.normpath(folder), ""), os.path.normpath(path)
    return path[len(start) :].replace(os.sep, "/") if path.startswith(start) else None


def located(path: str, folder: str) -> str:
    return os.path.join(folder, *path.split("/"))


def _files(paths: Iterable[str], scan: Scan) -> Iterator[str]:
    """Yield the files at or below the paths. A link that merely lies in a side folder is not followed."""
    for path in paths:
        if scan.stat(path):
            yield path
            continue
        folders = [] if os.path.islink(path) else [path]
        for folder in folders:
            for entry in sorted(scan.entries(folder), key=lambda entry: entry.name):
                name = entry.name
                if folder == path and (name.startswith(LIVE_PREFIXES) or name.endswith(LIVE_SUFFIXES)):
                    continue
                if (text := name.encode(errors="replace").decode()) != name:
                    scan.problems.append(Problem(text, "name is not valid UTF-8"))
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.is_file(follow_symlinks=False):
                    yield entry.path
