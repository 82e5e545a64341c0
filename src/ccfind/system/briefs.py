"""The private files in which a brief waits for an agent. Any call removes those that are a day old."""

import os
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

from ccfind.model import Error

NAME = "brief.md"
LIFE_SECONDS = 86_400  # OpenCode reads the file again at every turn


def path_for(key: str) -> str:
    """Return a path for a brief, in a folder of its own, since some agents must be allowed a whole folder."""
    (folder,) = keys_by_folder([key])
    return os.path.join(_root(), folder, NAME)


def keys_by_folder(keys: Iterable[str]) -> dict[str, str]:
    """Map the name of the folder that each session's brief would have to the session's key."""
    from zlib import crc32

    home = os.path.expanduser("~")
    return {f"{crc32(os.fsencode(home + key)):08x}": key for key in keys}


def write(path: str, text: str) -> None:
    folder = os.path.dirname(path)
    for each in (os.path.dirname(folder), folder):
        with suppress(FileExistsError):
            os.mkdir(each, 0o700)
        if not _is_private(each):
            raise Error(f"{each} is not a private folder of yours; remove it, or set TMPDIR to another place")
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(f"{text}\n")
    os.utime(folder)


def remove_old() -> None:
    with suppress(OSError):
        for entry in os.scandir(_root()) if _is_private(_root()) else ():
            path = os.path.join(entry.path, NAME)
            with suppress(OSError):
                if time.time() - os.path.getmtime(path) > LIFE_SECONDS:
                    os.unlink(path)
                    os.rmdir(entry.path)


def _root() -> str:
    """Return the folder for briefs. Copilot CLI reads without asking only in the project and in temp."""
    if sys.platform == "win32":
        return os.path.join(os.environ.get("TEMP") or os.path.expanduser("~"), "ccfind-briefs")
    return os.path.join(os.path.abspath(os.environ.get("TMPDIR") or "/tmp"), f"ccfind-briefs-{os.getuid()}")


def _is_private(folder: str) -> bool:
    status = os.lstat(folder)
    is_own = sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
    return stat.S_ISDIR(status.st_mode) and is_own
